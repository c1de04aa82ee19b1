"""The addon in a real mitmdump, on both sides of a compressing proxy."""

import asyncio
import json
import logging
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
import zstandard
from mitmproxy import http
from mitmproxy.net import encoding
from mitmproxy.test import taddons, tflow

from headroom_probes.recorder import addon
from headroom_probes.recorder.launch import free_ports, launch
from headroom_probes.records.model import Exchange, Gap, Reply, ToolCall
from headroom_probes.records.protocols.openai_chat import to_wire
from headroom_probes.records.traffic.pairing import TAG_HEADER
from tests.builders import request
from tests.provider import USAGE, provider
from tests.recorder import clients
from tests.recorder.clients import KEY, every_client, results, streaming
from tests.recorder.middle import Tail, chain, http_client, mitmdump, records, until

CHAT = "/v1/chat/completions"
RESULT = "2 failed\nE  KeyError: 'naïve ☃'"
BODY = to_wire(request(RESULT))


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recording")
    dead = f"http://127.0.0.1:{free_ports(1)[0]}"
    with (
        provider() as mock,
        provider(default="From the other.") as other,
        chain(folder, mock.url, other.url, dead) as (recorder, compressor),
        http_client(base_url=recorder.urls[0]) as client,
    ):
        yield SimpleNamespace(**locals(), url=recorder.urls[0], tail=Tail(folder))


@pytest.fixture
def rig(running):
    running.compressor.reset()
    running.mock.received.clear()
    running.mock.encoding = None
    yield running
    running.mock.flowing.set()


@every_client
@streaming
@pytest.mark.parametrize("keeps_headers", [True, False], ids=["tagged", "headers-dropped"])
def test_each_providers_client_is_recorded_on_both_sides(rig, ask, protocol, stream, keeps_headers):
    rig.compressor.keeps_headers = keeps_headers
    assert ask(rig.url, RESULT, stream) == "Done."
    [exchange] = rig.tail.take(1)
    assert (results(exchange.original), results(exchange.compressed)) == ([RESULT], ["2 failed"])
    assert (exchange.provider, exchange.model, exchange.mode) == (protocol, "model-1", "live")
    assert [tool.name for tool in exchange.compressed.tools] == ["run"]
    assert (exchange.reply.text, exchange.reply.usage.cache_read_tokens) == ("Done.", 80)


def test_the_provider_gets_the_compressors_bytes_and_none_of_our_headers(rig):
    sent = rig.client.post(CHAT, json=BODY, headers={"x-own": "kept"}).request
    rig.tail.take(1)
    [received] = rig.mock.received
    assert received.data == rig.compressor.sent[0]
    assert {name.lower() for name in received.headers} == set(sent.headers)
    assert TAG_HEADER not in received.headers


def test_a_reply_streams_through_before_it_ends(rig):
    reply = Reply("Reading.", (ToolCall("call_9", "run", '{"path":"a.py"}'),), USAGE)
    rig.mock.script.append(reply)
    rig.mock.flowing.clear()
    with rig.client.stream("POST", CHAT, json=BODY | {"stream": True}) as response:
        chunks = response.iter_raw()
        first = next(chunks)
        assert b"[DONE]" not in first
        rig.mock.flowing.set()
        assert first + b"".join(chunks) == rig.mock.received[0].answer
    assert rig.tail.take(1)[0].reply == reply


@pytest.mark.parametrize("coding", ["gzip", "deflate", "br", "zstd"])
def test_compressed_bodies_are_read(rig, coding):
    rig.mock.encoding = coding
    data = encoding.encode(json.dumps(BODY).encode(), coding)
    with rig.client.stream("POST", CHAT, content=data, headers={"content-encoding": coding}) as response:
        assert encoding.decode(b"".join(response.iter_raw()), coding) == rig.mock.received[0].answer
    [exchange] = rig.tail.take(1)
    assert (results(exchange.original), exchange.reply.text) == ([RESULT], "Done.")


def test_several_providers_are_recorded_at_once(rig):
    rig.compressor.route = lambda path: rig.recorder.urls[1 if path == CHAT else 2]
    assert clients.chat(rig.url, RESULT, False) == "Done."
    assert clients.messages(rig.url, RESULT, False) == "From the other."
    seen = [(e.provider, e.reply.text, results(e.compressed)) for e in rig.tail.take(2)]
    assert seen == [("openai", "Done.", ["2 failed"]), ("anthropic", "From the other.", ["2 failed"])]


def test_keys_in_headers_and_queries_never_reach_the_disk(rig):
    names = ("authorization", "x-api-key", "x-goog-api-key", "api-key", "cookie", "session_id")
    headers = dict.fromkeys(names, KEY)
    contents = {"contents": [{"role": "user", "parts": [{"text": "a text to look for"}]}]}
    path = f"/v1beta/models/model-1:generateContent?key={KEY}"
    rig.mock.script.append(Reply(status=401))
    statuses = [
        rig.client.post(path, json=body, headers=headers).status_code for body in (contents, contents, [])
    ]
    assert statuses == [401, 200, 400]
    assert rig.mock.received[0].path == path and rig.mock.received[0].headers["x-api-key"] == KEY
    rig.tail.take(2), rig.tail.take(1, Gap)
    [file] = rig.folder.iterdir()
    stored = zstandard.ZstdDecompressor().stream_reader(file.read_bytes(), read_across_frames=True).read()
    assert b"a text to look for" in stored and KEY.encode() not in stored


@pytest.mark.parametrize(
    ("data", "headers", "status", "reason"),
    [
        (b'{"messages": [', {}, 400, "not JSON"),
        (b"", {}, 400, "not JSON"),
        (b'{"messages": 7}', {}, 200, '"messages" is not a list'),
        (b"plain", {"content-encoding": "gzip"}, 400, "not valid gzip"),
    ],
)
def test_an_invalid_body_goes_through_and_is_counted(rig, data, headers, status, reason):
    skipped = rig.recorder.skipped
    response = rig.client.post(CHAT, content=data, headers=headers)
    [received] = rig.mock.received
    assert (received.data, response.status_code, response.content) == (data, status, received.answer)
    [gap] = rig.tail.take(1, Gap)
    assert gap.kind == "unreadable" and reason in gap.reason
    until(lambda: rig.recorder.skipped > skipped)


def test_a_request_in_an_unknown_api_is_counted_once_at_either_listener(rig):
    for url in (rig.url, rig.recorder.urls[1]):
        assert rig.client.post(f"{url}/api/chat", content=b"{oops").status_code == 404
        # Its exchange is written after any gap of the request before it.
        rig.client.post(CHAT, json=BODY)
        rig.tail.take(1)
        assert "API that is not read" in rig.tail.take(1, Gap)[0].reason


@pytest.mark.slow
def test_a_100_mb_body_goes_through_and_is_counted(rig):
    response = rig.client.post(CHAT, json=to_wire(request("x" * 100_000_000)))
    assert response.json()["choices"][0]["message"]["content"] == "Done."
    assert len(rig.mock.received[0].body["messages"][-1]["content"]) == 100_000_000
    assert "larger than 64 MiB" in rig.tail.take(1, Gap)[0].reason


def test_a_client_that_hangs_up_in_a_reply_leaves_its_exchange(rig):
    rig.mock.flowing.clear()
    with rig.client.stream("POST", CHAT, json=BODY | {"stream": True}) as response:
        next(response.iter_raw())
    [exchange] = rig.tail.take(1)
    assert (results(exchange.compressed), exchange.reply.text) == (["2 failed"], "")


def test_a_client_that_hangs_up_in_its_request_is_counted(rig):
    with socket.create_connection(("127.0.0.1", urlsplit(rig.url).port)) as connection:
        connection.sendall(f"POST {CHAT} HTTP/1.1\r\nhost: x\r\ncontent-length: 99\r\n\r\n{{".encode())
    assert "broken off" in rig.tail.take(1, Gap)[0].reason
    assert not rig.mock.received


def test_a_dead_provider_gives_a_502_and_the_next_request_works(rig):
    rig.compressor.route = lambda path: rig.recorder.urls[3]
    assert rig.client.post(CHAT, json=BODY).status_code == 502
    rig.compressor.reset()
    assert rig.client.post(CHAT, json=BODY).status_code == 200
    failed, worked = rig.tail.take(2)
    assert (results(failed.compressed), failed.reply, worked.reply.text) == (["2 failed"], None, "Done.")
    assert any(f"Cannot reach {urlsplit(rig.dead).netloc}" in line for line in rig.recorder.warnings)


def test_a_compressor_that_goes_round_the_recorder_is_named_as_the_reason(rig):
    rig.compressor.route = lambda path: rig.mock.url
    rig.client.post(CHAT, json=BODY)
    [exchange] = rig.tail.take(1)
    assert exchange.compressed is None and "past the provider-side listener" in exchange.note


@pytest.mark.parametrize(
    "keeps_headers", [pytest.param(True, marks=pytest.mark.slow), False], ids=["tagged", "headers-dropped"]
)
def test_64_concurrent_conversations_have_no_wrong_pair(rig, keeps_headers):
    """They share their task, their calls and their ids, and all are open before any reaches the provider."""
    rig.compressor.keeps_headers = keeps_headers
    rig.compressor.before_sending = threading.Barrier(64, timeout=60).wait
    rig.mock.script.extend([lambda received: results(received.request)[-1]] * 128)

    def converse(number):
        texts = [f"job {number} step {step} ended\nwith {number * 7} rows" for step in range(2)]
        for turn in (1, 2):
            body = to_wire(request(*texts[:turn])) | {"stream": bool(number % 2)}
            assert rig.client.post(CHAT, json=body).status_code == 200

    with ThreadPoolExecutor(64) as pool:
        list(pool.map(converse, range(64)))
    exchanges = rig.tail.take(128)
    assert len({exchange.original for exchange in exchanges}) == 128
    for exchange in exchanges:
        wanted = [text.partition("\n")[0] for text in results(exchange.original)]
        assert (results(exchange.compressed), exchange.reply.text) == (wanted, wanted[-1])


@pytest.mark.slow
def test_a_stop_in_the_middle_of_a_reply_keeps_its_exchange(tmp_path):
    with provider() as mock, http_client() as client:
        mock.flowing.clear()
        with chain(tmp_path, mock.url) as (recorder, _):
            sent = client.build_request("POST", recorder.urls[0] + CHAT, json=BODY | {"stream": True})
            response = client.send(sent, stream=True)
        response.close()
    [exchange] = records(tmp_path, Exchange)
    assert (results(exchange.original), results(exchange.compressed)) == ([RESULT], ["2 failed"])
    assert (recorder.recorded, recorder.process.returncode, list(recorder.warnings)) == (1, 0, [])


@pytest.mark.slow
def test_a_dead_compressor_gives_a_502_and_is_named_as_the_reason(tmp_path):
    ports = free_ports(3)
    with (
        provider() as mock,
        http_client() as client,
        launch(tmp_path, [f"http://127.0.0.1:{ports[2]}", mock.url], ports=ports[:2]) as recorder,
    ):
        assert client.post(recorder.urls[0] + CHAT, json=BODY).status_code == 502
    assert "could not be reached" in records(tmp_path, Exchange)[0].note


@pytest.mark.slow
def test_websocket_turns_are_paired_and_carry_their_history(tmp_path):
    """The proxy between the listeners is a second mitmdump, which cuts results in each frame."""
    import openai

    script = tmp_path / "cut.py"
    script.write_text(
        "import re\n"
        "def websocket_message(flow):\n"
        "    message = flow.websocket.messages[-1]\n"
        "    message.content = re.sub(rb' and more', b'', message.content)\n"
    )
    ports = free_ports(2)
    asks = Reply(calls=(ToolCall("call_2", "run"),))
    with (
        provider(asks, "Fixed.", Reply(status=429)) as mock,
        mitmdump(tmp_path, "-s", script, mode=f"reverse:http://127.0.0.1:{ports[1]}") as between,
        launch(tmp_path / "out", [between.url, mock.url], ports=ports) as recorder,
        openai.OpenAI(base_url=f"{recorder.urls[0]}/v1", api_key=KEY).responses.connect() as connection,
    ):

        def turn(**options):
            connection.response.create(**clients.responses_options("one and more") | options)
            return next(event for event in connection if event.type in ("response.completed", "error"))

        output = {"type": "function_call_output", "call_id": "call_2", "output": "two and more"}
        assert turn(input=[output], previous_response_id=turn().response.id).response.output_text == "Fixed."
        assert turn().type == "error"
        first, second, refused = Tail(tmp_path / "out").take(3)
    assert TAG_HEADER not in mock.received[0].headers
    assert (first.reply.calls, second.reply.text, refused.reply.status) == (asks.calls, "Fixed.", 429)
    assert results(second.original) == ["one and more", "two and more"]
    assert results(second.compressed) == ["one", "two"]


@pytest.mark.parametrize(("host", "warns"), [("127.0.0.1", 0), ("::1", 0), ("0.0.0.0", 1), ("::", 1)])
def test_a_listener_beyond_loopback_is_warned_of(caplog, host, warns):
    with caplog.at_level(logging.WARNING):
        addon.warn_if_wide([("127.0.0.1", 8080), (host, 8081)])
    assert caplog.text.count("--listen-host 127.0.0.1") == warns


def test_a_fault_in_a_hook_is_counted_and_leaves_the_request_alone(tmp_path, monkeypatch):
    def broken(*_):
        raise RuntimeError(KEY)

    async def run(flow):
        recorder = addon.Recorder()
        with taddons.context(recorder) as context:
            context.configure(recorder, probes_dir=str(tmp_path))
            recorder.running()
            recorder.requestheaders(flow)
            await recorder.request(flow)
            # mitmproxy's log handler would outlive this event loop.
            await context.master.done()

    monkeypatch.setattr(addon, "SeenRequest", broken)
    monkeypatch.setattr(sys, "setswitchinterval", lambda seconds: None)
    flow = tflow.tflow(req=http.Request.make("POST", f"http://127.0.0.1{CHAT}", json.dumps(BODY)))
    before = flow.request.get_state()
    asyncio.run(run(flow))
    assert (flow.request.get_state(), flow.response, flow.error) == (before, None, None)
    assert records(tmp_path, Gap) == [Gap("unreadable", "the recorder failed on it (RuntimeError)")]
