"""Verified recovery, from the sink through a store to the verdicts that `analyze` gives."""

import contextlib
import json
import sqlite3
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from msgspec.structs import replace

from headroom_probes.recorder.sink import Sink
from headroom_probes.records.errors import ProbesError
from headroom_probes.records.importers.sources import read
from headroom_probes.records.markers.definitions import digest
from headroom_probes.records.model import Gap, Lookup, Message, Tool, ToolCall
from tests.builders import exchange
from tests.recorder.test_sink import until

ORIGINAL = "port=8080\napi_key=Zq7Lm2Xw9Rt4Vb8N\nlog=/var/log/shop/worker.log\npid=45127"
HANDLE = digest("md5", ORIGINAL)[:24]
COMPRESSED = f"port=8080\n[4 lines compressed to 1. Retrieve more: hash={HANDLE}]"
TURN = exchange((ORIGINAL, COMPRESSED), tools=(Tool("run", "{}"), Tool("headroom_retrieve", "{}")))


def database(folder, entries, age=0):
    path = folder / "ccr_store.db"
    with contextlib.closing(sqlite3.connect(path)) as store, store:
        store.execute("CREATE TABLE ccr_entries (hash, entry_json, created_at, ttl)")
        for handle, text in entries.items():
            row = (handle, json.dumps({"original_content": text}), time.time() - age, 1800)
            store.execute("INSERT INTO ccr_entries VALUES (?, ?, ?, ?)", row)
    return path


@contextlib.contextmanager
def server(answer):
    """`answer` gives a status and a body for a path. Gives the URL, and the paths that were asked for."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            status, body = answer(self.path)
            self.send_response(status)
            self.send_header("location", "/elsewhere")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{http.server_port}", asked
        finally:
            http.shutdown()


def holding(entries):
    def answer(path):
        if (text := entries.get(path.removeprefix("/v1/retrieve/"))) is None:
            return 404, {"detail": "Entry not found (CCR TTL: 1800 seconds)"}
        return 200, {"original_content": text}

    return answer


def record(folder, store, *records, **options):
    sink = Sink(folder, store=store, **options)
    for item in records:
        sink.put(item)
    sink.close()
    return list(read(folder))


@pytest.fixture
def verdict(tmp_path, cli):
    """Records, and gives what `analyze` says of the pid that the marker covers."""

    def run(store, *records, **options):
        record(tmp_path / "recording", store, *records, **options)
        report = json.loads(cli("analyze", tmp_path / "recording", "--json-output", "--facts", "all").stdout)
        (result,) = (result for result in report["results"] if result["tool_call_id"] == "call_0")
        (fact,) = (fact for fact in result["facts"] if fact["text"] == "45127")
        return fact["verdict"], fact["reason"]

    return run


def after_retrieving(got, sent=None, *, is_error=False):
    """The next turn, in which the agent has asked for the handle itself."""
    call = Message("assistant", calls=(ToolCall("get", "headroom_retrieve", json.dumps({"hash": HANDLE})),))

    def side(request, text):
        answer = Message("tool", text, call_id="get", is_error=is_error)
        return replace(request, messages=(*request.messages, call, answer))

    return replace(
        TURN, id="r2", original=side(TURN.original, got), compressed=side(TURN.compressed, sent or got)
    )


GOOD, DANGLING = {HANDLE: ORIGINAL}, ("lost", "dangling")
CASES = {
    "the store holds the original": (GOOD, [TURN], ("recoverable", "verified")),
    "the entry is under another key": ({digest("sha256", ORIGINAL)[:24]: ORIGINAL}, [TURN], DANGLING),
    "the store is empty": ({}, [TURN], DANGLING),
    "the store holds another marker": ({HANDLE: "<<ccr:0123456789ab,string,71B>>"}, [TURN], DANGLING),
    "the store holds a shortened copy": ({HANDLE: ORIGINAL[:-3]}, [TURN], DANGLING),
    "the agent's call failed": (GOOD, [TURN, after_retrieving("Timed out.", is_error=True)], DANGLING),
    "the answer was compressed again": (GOOD, [TURN, after_retrieving(ORIGINAL, COMPRESSED)], DANGLING),
    "no tool": (GOOD, [exchange((ORIGINAL, COMPRESSED), tools=(Tool("run", "{}"),))], ("lost", "no_tool")),
}


@pytest.mark.parametrize("redact", [False, True], ids=["plain", "redacted"])
@pytest.mark.parametrize(("entries", "turns", "expected"), CASES.values(), ids=CASES)
def test_the_database_decides_a_marker(tmp_path, verdict, entries, turns, expected, redact):
    path = database(tmp_path, entries)
    before = path.read_bytes()
    assert verdict(path, *turns, redact=redact) == expected
    assert path.read_bytes() == before
    assert ("Zq7Lm2Xw9Rt4Vb8N" in repr(list(read(tmp_path / "recording")))) is not redact


@pytest.mark.parametrize(("entries", "turns", "expected"), CASES.values(), ids=CASES)
def test_the_retrieve_url_decides_a_marker(verdict, entries, turns, expected):
    with server(holding(entries)) as (url, _):
        assert verdict(url, *turns) == expected


def test_with_no_store_a_marker_is_only_claimed(verdict):
    assert verdict(None, TURN) == ("recoverable", "claimed")


def test_an_expired_entry_is_dangling_though_its_row_is_there(tmp_path, verdict):
    assert verdict(database(tmp_path, GOOD, age=1801), TURN) == DANGLING


def test_a_database_that_a_restart_replaced_is_read_afresh(tmp_path):
    path = database(tmp_path, GOOD)
    sink = Sink(tmp_path / "recording", store=path)
    path.unlink()
    database(tmp_path, {})
    sink.put(TURN)
    sink.close()
    assert [r.text for r in read(tmp_path / "recording") if isinstance(r, Lookup)] == [None]


@pytest.mark.parametrize(
    "answer", [(404, {"detail": "Not Found"}), (500, {}), (302, {}), (200, "a page"), (200, {"ok": True})]
)
def test_a_server_that_is_not_the_store_proves_nothing(tmp_path, verdict, answer):
    with server(lambda _: answer) as (url, asked):
        assert verdict(url, TURN) == ("recoverable", "claimed")
    assert asked == [f"/v1/retrieve/{HANDLE}"]
    (gap,) = (record for record in read(tmp_path / "recording") if isinstance(record, Gap))
    assert "could not be looked up" in gap.reason


def test_a_database_that_headroom_never_made_proves_nothing(tmp_path, verdict):
    assert verdict(tmp_path / ".headroom" / "ccr_store.db", TURN) == ("recoverable", "claimed")
    assert not (tmp_path / ".headroom").exists()


@pytest.mark.parametrize("ending", ["", "/", "/v1", "/v1/retrieve", "/v1/retrieve/"])
def test_a_marker_is_looked_up_once(tmp_path, ending):
    again = exchange((ORIGINAL, f"{COMPRESSED}\n"), task="Another task")
    with server(holding(GOOD)) as (url, asked):
        records = record(tmp_path, url + ending, TURN, TURN, again)
    assert asked == [f"/v1/retrieve/{HANDLE}"]
    assert [(r.handle, r.text) for r in records if isinstance(r, Lookup)] == [(HANDLE, ORIGINAL)]


def test_a_slow_store_holds_up_no_commit(tmp_path):
    answered = threading.Event()
    with server(lambda path: answered.wait(30) and holding(GOOD)(path)) as (url, asked):
        sink = Sink(tmp_path, store=url)
        sink.put(TURN)
        until(lambda: asked)
        sink.put(replace(TURN, id="r2"))
        until(lambda: sink.counts.recorded == 2)
        answered.set()
        sink.close()
    assert list(read(tmp_path))[-1].text == ORIGINAL


def test_text_in_a_result_opens_no_file_and_no_address(tmp_path, monkeypatch):
    private = tmp_path / "private.txt"
    private.write_text("not to be read")
    with server(holding(GOOD)) as (url, asked), server(holding(GOOD)) as (other, asked_of_other):
        monkeypatch.setenv("HTTP_PROXY", other)
        monkeypatch.setenv("NO_PROXY", "")
        texts = [
            f"[full output: {private}]",
            f"Full output saved to: {other}/file",
            "[Retrieve more: hash=../../stats]",
            "[+3 hidden: rtk recall 0123456789abcdef]",
        ]
        quoted = "grep found <<ccr:0123456789ab 3_rows_offloaded>>"
        turn = exchange(*((ORIGINAL, text) for text in texts), (f"{quoted}\nand more", quoted))
        records = record(tmp_path / "recording", url, turn, TURN)
    assert (asked, asked_of_other) == ([f"/v1/retrieve/{HANDLE}"], [])
    assert "not to be read" not in repr(records)


@pytest.mark.parametrize(
    "name", ["missing.db", "no/ccr_store.db", "notes.txt", "other.db", ".", "ftp://127.0.0.1", "http://"]
)
def test_an_unusable_store_fails_at_once_and_leaves_no_recording(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("not a database, but long enough to be read as one")
    sqlite3.connect("other.db").execute("CREATE TABLE other (x)").connection.close()
    with pytest.raises(ProbesError, match="Give Headroom's"):
        Sink("recording", store=name)
    assert not (tmp_path / "recording").exists()
