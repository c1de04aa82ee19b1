"""Whole conversations in line: the providers' own clients, mitmdump, and a mock that checks reasoning."""

import json
import re
import secrets
import socket
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from types import SimpleNamespace

import httpx
import pytest

from headroom_probes.analyzer.analysis import analyze
from headroom_probes.compressors import Compressed
from headroom_probes.compressors.recording import with_retrieval_tool
from headroom_probes.compressors.reference import Reference
from headroom_probes.recorder.launch import launch
from headroom_probes.recorder.relay import KEEP_ALIVE_SECONDS
from headroom_probes.records.model import Exchange, Gap, Reply, ToolCall
from headroom_probes.records.protocols.openai_chat import to_wire
from tests.builders import request
from tests.provider import provider
from tests.reasoning import CLAUDE, DEEPSEEK, GEMINI, GPT
from tests.recorder import clients
from tests.recorder.clients import results, streaming
from tests.recorder.middle import http_client, records, until
from tests.recorder.sdk_agents import Chat, Converse, Gemini, Messages, MessagesOnBedrock, Responses

pytestmark = pytest.mark.slow

CHAT = "/v1/chat/completions"
LONG = "\n".join(f"worker {number} took {number * 37} ms" for number in range(200))
OTHER = LONG.replace("worker", "shard")
REFERENCE = {"probes_compressor": "reference"}
AGENTS = [
    (Messages, CLAUDE),
    (MessagesOnBedrock, f"anthropic.{CLAUDE}"),
    (Converse, CLAUDE),
    (Gemini, GEMINI),
    (Chat, GEMINI),
    (Chat, DEEPSEEK),
    (Responses, GPT),
]


def run(_):
    return Reply("Running.", (ToolCall(secrets.token_hex(4), "run"),))


def retrieve(received):
    handle = re.findall(r"handle=(\w+)", "\n".join(results(received.request)))[-1]
    call = ToolCall(secrets.token_hex(4), "probes_retrieve", json.dumps({"handle": handle}))
    return Reply("Let me look.", (call,))


def after(seconds, step):
    def slowly(received):
        time.sleep(seconds)
        return step(received) if callable(step) else step

    return slowly


def assert_only_grew(mock):
    assert mock.refused == []
    for before, later in pairwise(received.request for received in mock.received):
        assert (later.tools, later.messages[: len(before.messages)]) == (before.tools, before.messages)


def notices(folder):
    return " ".join(gap.reason for gap in records(folder, Gap))


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recording")
    with provider() as mock, launch(folder, [mock.url], options=REFERENCE) as recorder:
        yield SimpleNamespace(mock=mock, url=recorder.urls[0], folder=folder)


@pytest.fixture
def rig(running):
    for kept in (running.mock.received, running.mock.script, running.mock.refused):
        kept.clear()
    yield running
    running.mock.flowing.set()


@pytest.mark.parametrize(("kind", "model"), AGENTS)
@streaming
def test_what_the_provider_has_seen_never_changes(rig, kind, model, stream):
    rig.mock.script.extend([run, retrieve, run, retrieve, retrieve, "Found it.", "Bye."])
    said = kind(rig.url, model, stream, secrets.token_hex()).run(LONG, OTHER, None, None)
    assert_only_grew(rig.mock)
    looked = "Let me look." if stream else ""
    wanted = ["Running.", f"{looked}Running.", f"{looked * 2}Found it.", "Bye."]
    assert [text.replace("\n\n", "") for text in said] == wanted
    last = results(rig.mock.received[-1].request)
    assert ["handle=" in text for text in last] == [True, False, True, False, False]
    assert [last[1], *last[3:]] == [LONG, OTHER, OTHER]


@pytest.mark.parametrize(("kind", "model"), AGENTS)
def test_the_mock_refuses_what_the_provider_does(kind, model):
    with provider(run) as mock:
        agent = kind(mock.url, model, False, "Fix it.")
        agent.run(LONG, None)
        body, path = mock.received[-1].data.decode(), mock.received[-1].path
        broken = re.sub("Fix it|thoughtSignature|extra_content|reasoning_content|rs_", "changed", body)
        with http_client() as client:
            assert [client.post(mock.url + path, content=each).status_code for each in (body, broken)] == [
                200,
                400,
            ]


@pytest.mark.parametrize(("kind", "model"), [(Chat, DEEPSEEK), (Gemini, GEMINI)])
def test_a_reply_that_is_put_back_in_its_pieces_is_no_changed_message(tmp_path, kind, model):
    with provider(run, retrieve, run) as mock, launch(tmp_path, [mock.url], options=REFERENCE) as recorder:
        kind(recorder.urls[0], model, True, "Fix it.").run(LONG, OTHER, None)
    report = analyze(tmp_path).report
    assert (len(report.results), list(report.messages)) == (2, [])


def test_a_client_that_stays_connected_hears_something_all_the_while():
    """Each client gives up on a silence that is shorter than the retrieval takes."""
    patience = KEEP_ALIVE_SECONDS * 2

    def step(received):
        found = results(received.request)
        return (run if not found else retrieve if len(found) == 1 else after(patience + 1, "Worth it."))(
            received
        )

    def converse(case):
        (kind, model), stream = case
        return kind(url, model, stream, secrets.token_hex(), timeout=patience).run(LONG, None)[-1]

    cases = [(agent, stream) for agent in AGENTS for stream in (False, True)]
    with (
        tempfile.TemporaryDirectory() as folder,
        provider(default=step) as mock,
        launch(folder, [mock.url], options=REFERENCE) as recorder,
        ThreadPoolExecutor(len(cases)) as pool,
    ):
        url = recorder.urls[0]
        assert all(text.endswith("Worth it.") for text in pool.map(converse, cases))


def test_text_streams_while_a_retrieval_is_on_offer(rig):
    rig.mock.flowing.clear()
    with (
        http_client() as client,
        client.stream("POST", rig.url + CHAT, json=to_wire(request(LONG)) | {"stream": True}) as response,
    ):
        chunks = response.iter_raw()
        first = next(chunks)
        assert first.startswith(b"data: ")
        rig.mock.flowing.set()
        assert first + b"".join(chunks) == rig.mock.received[0].answer
    assert "handle=" in results(rig.mock.received[0].request)[0]


@streaming
def test_nothing_more_is_sent_after_the_client_hangs_up(rig, stream):
    rig.mock.script.extend([retrieve, *[after(0.5, retrieve)] * 4])
    data = json.dumps(to_wire(request(LONG, task=f"Hang up {stream}")) | {"stream": stream}).encode()
    with socket.create_connection(("127.0.0.1", httpx.URL(rig.url).port)) as client:
        client.sendall(
            f"POST {CHAT} HTTP/1.1\r\nhost: a\r\ncontent-length: {len(data)}\r\n\r\n".encode() + data
        )
        until(lambda: len(rig.mock.received) == 2)
    [exchange] = until(
        lambda: [
            e for e in records(rig.folder, Exchange) if f"Hang up {stream}" in e.original.messages[0].text
        ]
    )
    time.sleep(1)
    assert (len(rig.mock.received), len(exchange.followups)) == (2, 1)


def test_an_error_after_the_stream_has_begun_is_tried_again(rig):
    rig.mock.script.extend([run, retrieve, Reply(status=529), "Found it."])
    assert Messages(rig.url, CLAUDE, True, "Overloaded.").run(LONG, None)[-1] == "Let me look.Found it."


def test_an_error_that_lasts_breaks_the_stream_and_is_never_a_whole_reply(rig):
    rig.mock.script.extend([retrieve, *[Reply(status=500)] * 3])
    with http_client() as client, pytest.raises(httpx.RemoteProtocolError):
        client.post(rig.url + CHAT, json=to_wire(request(LONG)) | {"stream": True})


def test_a_stored_conversation_keeps_the_tool_and_goes_on_from_the_last_reply(rig):
    rig.mock.script.append(retrieve)
    with http_client(base_url=rig.url) as client:
        stream = client.post("/v1/responses", json=clients.responses_options(LONG) | {"stream": True})
        first, last = re.findall(r'"(resp_\d+)"', stream.text)
        client.post("/v1/responses", json={"model": "m", "input": "More?", "previous_response_id": first})
    body = rig.mock.received[-1].body
    assert (first, last, body["previous_response_id"]) == ("resp_1", "resp_1", "resp_2")
    assert [tool["name"] for tool in body["tools"]] == ["probes_retrieve"]


@streaming
def test_an_agent_lives_through_a_restart_of_the_recorder(tmp_path, stream):
    with provider(run, retrieve, run, run, run, "Found it.") as mock:
        agent = Messages("", CLAUDE, stream, "Fix it.")
        for turns in ([LONG, OTHER], [LONG, OTHER, None]):
            with launch(tmp_path, [mock.url], options=REFERENCE) as recorder:
                agent.url = recorder.urls[0]
                said = agent.run(*turns)
    assert (said[-1], len(mock.refused)) == ("Found it.", 1)
    assert all("handle=" in text for text in results(mock.received[-1].request))
    # Only the thinking that came after the forgotten retrieval was lost.
    kept = [m["content"][0]["type"] for m in mock.received[-1].body["messages"] if m["role"] == "assistant"]
    assert kept == ["thinking", "text", "thinking", "thinking"]
    assert "refused thinking" in notices(tmp_path)


def test_reasoning_that_led_to_a_forgotten_retrieval_is_left_out(tmp_path):
    def in_silence(received):
        return Reply(calls=retrieve(received).calls)

    with provider(run, in_silence, run, run, "Found it.") as mock:
        agent = Responses("", GPT, True, "Fix it.")
        for turns in ([LONG, OTHER], [LONG, None]):
            with launch(tmp_path, [mock.url], options=REFERENCE) as recorder:
                agent.url = recorder.urls[0]
                said = agent.run(*turns)
    assert (said[-1], len(mock.refused)) == ("Found it.", 1)


def test_an_agent_lives_when_the_compressor_means_to_change_its_history(tmp_path):
    with (
        provider(run, run, run) as mock,
        launch(tmp_path, [mock.url], options={"probes_compressor": "mask:1"}) as r,
    ):
        assert Messages(r.urls[0], CLAUDE, True, "Fix it.").run(LONG, LONG, OTHER, None)[-1] == "Done."
    assert results(mock.received[-1].request) == ["[Old tool result content cleared]"] * 2 + [OTHER]
    assert {exchange.mode for exchange in records(tmp_path, Exchange)} == {"live"}


class FailsOnce(Reference):
    def fail(self):
        raise RuntimeError("out of order")

    def compress(self, request, *, model=""):
        if results(request)[-1:] == [OTHER]:
            self.fail()
        return (
            super().compress(request) if results(request) else with_retrieval_tool(Compressed(request), self)
        )


class HangsOnce(FailsOnce):
    def fail(self):
        time.sleep(30)


@pytest.mark.parametrize(
    ("name", "timeout", "reason"), [("FailsOnce", 60, "out of order"), ("HangsOnce", 4, "no answer")]
)
def test_a_compressor_that_fails_at_a_later_turn_changes_nothing_that_was_sent(
    tmp_path, name, timeout, reason
):
    options = {"probes_compressor": f"py:{__name__}:{name}", "probes_timeout": timeout}
    with provider(run, retrieve, run, run) as mock, launch(tmp_path, [mock.url], options=options) as recorder:
        Messages(recorder.urls[0], CLAUDE, True, "Fix it.").run(LONG, OTHER, LONG + "!", None)
    assert_only_grew(mock)
    first, retrieved, failed_on, last = results(mock.received[-1].request)
    assert (retrieved, failed_on) == (LONG, OTHER) and "handle=" in first and "handle=" in last
    report = analyze(tmp_path).report
    assert (len(report.results), [reason in each.reason for each in report.unmeasured]) == (2, [True])
