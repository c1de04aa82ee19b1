"""The real Headroom proxy between the real clients and a scripted provider, recorded in both ways at once:
by a listener on each side of it, and by the hook inside it."""

import contextlib
import hashlib
import json
import re
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import httpx
import pytest

from headroom_probes.analyzer.analysis import analyze
from headroom_probes.recorder.launch import free_ports, launch
from headroom_probes.records.importers.sources import read
from headroom_probes.records.model import Exchange, Lookup, Reply, ToolCall
from tests.headroom_proxy import headroom_proxy
from tests.provider import USAGE, provider
from tests.recorder.agent import API_KEY, ROUTES, ask, conversation
from tests.recorder.test_sink import until

pytestmark = pytest.mark.slow

SECRET = "Zq7Lm2Xw9Rt4Vb8N"
BOTH = pytest.mark.parametrize("recorder", ["listeners", "hook"])
DANGLING = {("lost", "dangling")}


def log(name):
    """Headroom keeps its ends and its error, and puts the rest behind a marker that is `name`'s alone."""
    lines = [f"2026-01-05 10:{n // 60:02}:{n % 60:02} INFO worker handled job={7000 + n}" for n in range(240)]
    lines[60] += f" file=/srv/data/{name}.bin api_key={SECRET}"
    lines[150] = "2026-01-05 10:02:30 ERROR shard 17 is unreachable"
    return "\n".join(lines)


def listing():
    """Headroom makes a table of this, and loses nothing."""
    return json.dumps(
        [{"sku": f"A-{n}", "stock": 31000 + n * 7, "state": "open"} for n in range(40)], indent=2
    )


def handle_in(received):
    return re.search(r"hash=([0-9a-f]{24})", received.data.decode())[1]


def change_store(path, statement, *values):
    with contextlib.closing(sqlite3.connect(path, timeout=30)) as store, store:
        assert store.execute(statement, values).rowcount == 1


def break_markers(mock, store, url):
    """Each way for a marker to fail. The provider's turn comes after compression and before the lookup."""

    def run(name, *steps):
        mock.script.extend(steps)
        ask("anthropic", url, conversation(log(name)), session=name)

    def tamper(statement, *values):
        return lambda received: change_store(store, statement, *values, handle_in(received)) or "Done."

    def retrieve(received):
        arguments = json.dumps({"hash": handle_in(received)})
        return Reply(calls=(ToolCall("toolu_get", "headroom_retrieve", arguments),))

    hide = tamper("UPDATE ccr_entries SET hash = 'x' || hash WHERE hash = ?")
    restore = tamper("UPDATE ccr_entries SET hash = substr(hash, 2) WHERE hash = 'x' || ?")
    hold = "UPDATE ccr_entries SET entry_json = json_set(entry_json, '$.original_content', ?) WHERE hash = ?"
    run("wiped", tamper("DELETE FROM ccr_entries WHERE hash = ?"))
    run("another-key", hide)
    run("another-marker", tamper(hold, "<<ccr:0123456789ab,string,397B>>"))
    run("shortened", tamper(hold, log("shortened")[:1000]))
    run("retrieved", retrieve)
    run("retrieval-failed", lambda received: hide(received) and retrieve(received), restore)


@pytest.fixture(scope="module")
def chain(tmp_path_factory):
    """The listeners look markers up in the database. The hook redacts, and asks at the retrieve URL."""
    folders = {name: tmp_path_factory.mktemp(name) for name in ("listeners", "hook")}
    *ports, port = free_ports(3)
    settings = {
        "HEADROOM_PROBES_DIR": str(folders["hook"]),
        "HEADROOM_PROBES_REDACT": "1",
        "HEADROOM_PROBES_MAX_DISK": "1g",
        "HEADROOM_PROBES_STORE": f"http://127.0.0.1:{port}",
    }
    arguments = (f"http://127.0.0.1:{ports[1]}", "--mode", "token", "--proxy-extension", "probes")
    with provider() as mock, headroom_proxy(*arguments, env=settings, port=port) as proxy:
        options = {"probes_store": proxy.store}
        with launch(folders["listeners"], [proxy.url, mock.url], ports=ports, options=options) as recorder:
            url, answers = recorder.urls[0], []
            for client, stream in ROUTES:
                name = f"{client}-{stream}"
                answers.append(
                    ask(client, url, conversation(log(name), listing()), session=name, stream=stream)
                )
            break_markers(mock, proxy.store, url)
            until(lambda: sum(isinstance(record, Lookup) for record in read(folders["hook"])) >= 9)
    reports = {name: analyze(folder, facts="all", cache=False).report for name, folder in folders.items()}
    return SimpleNamespace(folders=folders, reports=reports, answers=answers, received=mock.received)


def verdicts(report, session, text, call="call_0"):
    (result,) = (r for r in report.results if (r.session, r.tool_call_id) == (session, call))
    facts = [fact for fact in result.facts if fact.text == text or (" " in text and text in fact.text)]
    return {(fact.verdict, fact.reason) for fact in facts}


def exchanges(folder):
    return {record.session: record for record in read(folder) if isinstance(record, Exchange)}


@BOTH
@pytest.mark.parametrize(("client", "stream"), ROUTES)
def test_named_facts_get_their_verdicts(chain, recorder, client, stream):
    report, name = chain.reports[recorder], f"{client}-{stream}"
    # Headroom offers its retrieval tool on every route but this one.
    behind_marker = (
        ("lost", "no_tool") if (client, stream) == ("openai", True) else ("recoverable", "verified")
    )
    assert verdicts(report, name, "shard 17 is unreachable") == {("retained", "verbatim")}
    assert verdicts(report, name, "7151") == {("retained", "verbatim")}
    assert verdicts(report, name, "7060") == {behind_marker}
    assert verdicts(report, name, f"/srv/data/{name}.bin") == {behind_marker}
    assert {verdict for verdict, _ in verdicts(report, name, "31140", "call_1")} == {"retained"}


@BOTH
@pytest.mark.parametrize("name", ["wiped", "another-key", "another-marker", "shortened", "retrieval-failed"])
def test_a_broken_marker_is_dangling(chain, recorder, name):
    assert verdicts(chain.reports[recorder], name, "7060") == DANGLING


@BOTH
def test_a_retrieval_that_headroom_serves_is_recorded(chain, recorder):
    (followup,) = exchanges(chain.folders[recorder])["retrieved"].followups
    assert "/srv/data/retrieved.bin" in followup.request.messages[-1].text
    assert verdicts(chain.reports[recorder], "retrieved", "7060") == {("recoverable", "verified")}
    assert chain.reports[recorder].traffic.retrievals == 2


@BOTH
def test_every_request_is_paired_with_its_reply_and_the_file_is_closed(chain, recorder):
    report = chain.reports[recorder]
    assert (report.traffic.requests, report.gaps, report.unmeasured) == (10, [], [])
    for client, stream in ROUTES:
        exchange = exchanges(chain.folders[recorder])[f"{client}-{stream}"]
        assert (exchange.provider, exchange.reply.text, exchange.reply.usage) == (client, "Done.", USAGE)


def test_redaction_changes_no_verdict(chain):
    plain, redacted = (
        {
            (result.session, result.tool_call_id): [(f.spans, f.verdict, f.reason) for f in result.facts]
            for result in chain.reports[name].results
        }
        for name in ("listeners", "hook")
    )
    assert plain == redacted
    assert SECRET in repr(list(read(chain.folders["listeners"])))
    assert SECRET not in repr(list(read(chain.folders["hook"])))


def test_the_client_gets_its_answer_and_its_key_reaches_only_the_provider(chain):
    assert chain.answers == ["Done."] * len(ROUTES)
    for received in chain.received:
        assert API_KEY in str(received.headers)
        assert "probes" not in str(received.headers).lower()
    assert API_KEY not in repr(list(read(chain.folders.values())))


@pytest.fixture(scope="module")
def hook_alone(tmp_path_factory):
    folder, seen = tmp_path_factory.mktemp("alone"), SimpleNamespace()
    settings = {"HEADROOM_PROBES_DIR": str(folder), "HEADROOM_PROXY_EXTENSIONS": "probes"}
    with provider() as mock, headroom_proxy(mock.url, env=settings) as proxy:
        for stream in (False, True):
            name = f"responses-{stream}"
            ask("responses", proxy.url, conversation(log(name)), session=name, stream=stream)

        with httpx.Client(base_url=proxy.url, trust_env=False, timeout=60) as client:
            client.headers.update({"x-headroom-session-id": "gemini"})
            body = {"contents": [{"role": "user", "parts": [{"text": "Hello"}]}]}
            client.post(f"/v1beta/models/gemini-2.5-pro:generateContent?key={API_KEY}", json=body)
            client.headers.update({"x-headroom-session-id": "hang-up", "authorization": "Bearer key"})
            seen.invalid = client.post("/v1/chat/completions", content=b"{not JSON").status_code
            mock.flowing.clear()
            body = {"model": "gpt-4.1", "messages": conversation(log("hang-up")), "stream": True}
            with client.stream("POST", "/v1/chat/completions", json=body) as response:
                seen.first_event = next(response.iter_lines())
            mock.flowing.set()

        # No reply leaves until all eight requests are open.
        together = threading.Barrier(8, timeout=120)
        mock.default = lambda received: (together.wait(), handle_in(received))[1]
        with ThreadPoolExecutor(8) as pool:
            names = [f"busy-{number}" for number in range(8)]
            answers = pool.map(
                lambda name: ask("openai", proxy.url, conversation(log(name)), session=name), names
            )
            seen.answers = dict(zip(names, answers, strict=True))
    seen.folder, seen.report = folder, analyze(folder, facts="all", cache=False).report
    return seen


@pytest.mark.parametrize("stream", [False, True])
def test_the_hook_alone_records_responses(hook_alone, stream):
    name = f"responses-{stream}"
    assert exchanges(hook_alone.folder)[name].reply.text == "Done."
    assert verdicts(hook_alone.report, name, "7151") == {("retained", "verbatim")}
    assert verdicts(hook_alone.report, name, "7060") == {("lost", "no_tool")}


def test_the_hook_alone_records_gemini_without_the_key_in_its_query(hook_alone):
    exchange = exchanges(hook_alone.folder)["gemini"]
    assert (exchange.model, exchange.compressed.messages[-1].text) == ("gemini-2.5-pro", "Hello")
    assert API_KEY not in repr(list(read(hook_alone.folder)))


def test_the_hook_alone_pairs_requests_that_overlap(hook_alone):
    for name, answer in hook_alone.answers.items():
        exchange = exchanges(hook_alone.folder)[name]
        assert answer == exchange.reply.text == hashlib.md5(log(name).encode()).hexdigest()[:24]
        assert answer in exchange.compressed.messages[-1].text
        assert verdicts(hook_alone.report, name, f"/srv/data/{name}.bin") == {("recoverable", "claimed")}


def test_the_hook_alone_streams_and_outlasts_a_hang_up_and_an_invalid_body(hook_alone):
    assert hook_alone.first_event.startswith("data: ")
    assert exchanges(hook_alone.folder)["hang-up"].compressed is not None
    assert hook_alone.invalid == 400
    assert [gap.count for gap in hook_alone.report.gaps if gap.kind == "unreadable"] == [1]
