"""The addon with a compressor of its own: in line, and in shadow."""

import json
import re
import socket
import sys
import time
from types import SimpleNamespace

import pytest
from mitmproxy.net import encoding

from headroom_probes.recorder.inline import RETRIEVAL_ROUNDS
from headroom_probes.recorder.launch import launch
from headroom_probes.records.model import Exchange, Gap, Lookup, Reply, ToolCall
from headroom_probes.records.protocols.openai_chat import to_wire
from tests.builders import request
from tests.provider import provider
from tests.recorder import clients
from tests.recorder.clients import KEY, every_client, results, streaming
from tests.recorder.middle import Tail, http_client, records, until

pytestmark = pytest.mark.slow

CHAT = "/v1/chat/completions"
LONG = "\n".join(f"worker {number} took {number * 37} ms" for number in range(200))
BODY = to_wire(request(LONG))


def retrieve(received, *others):
    [handle] = re.findall(r"handle=(\w+)", results(received.request)[0])
    call = ToolCall(f"get_{len(received.data)}", "probes_retrieve", json.dumps({"handle": handle}))
    return Reply("Let me look.", (*others, call))


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recording")
    with (
        provider() as mock,
        launch(folder, [mock.url], options={"probes_compressor": "reference"}) as recorder,
        http_client(base_url=recorder.urls[0]) as client,
    ):
        yield SimpleNamespace(**locals(), url=recorder.urls[0], tail=Tail(folder))


@pytest.fixture
def rig(running):
    running.mock.received.clear()
    running.mock.script.clear()
    running.mock.encoding = None
    yield running
    running.mock.flowing.set()


@every_client
@streaming
def test_a_retrieval_is_served_and_the_client_never_sees_it(rig, ask, protocol, stream):
    rig.mock.script.extend([retrieve, "Worker 100 took 3700 ms."])
    said = ask(rig.url, LONG, stream).replace("\n\n", "")
    # What the model says before it retrieves has already been streamed.
    assert said == "Let me look." * stream + "Worker 100 took 3700 ms."
    first, second = (received.request for received in rig.mock.received)
    assert "worker 100 " not in results(first)[0] and results(second) == [results(first)[0], LONG]
    assert second.messages[-2].text == "Let me look."
    assert second.messages[-1].call_id == second.messages[-2].calls[0].id
    [exchange] = rig.tail.take(1)
    assert (results(exchange.original), exchange.compressed) == ([LONG], first)
    assert (exchange.provider, exchange.mode, exchange.compressor) == (protocol, "live", "reference")
    assert [(f.request, f.reply.text) for f in exchange.followups] == [(second, "Worker 100 took 3700 ms.")]


def test_a_model_may_take_its_time_after_a_retrieval(rig):
    def slowly(_):
        # Longer than httpx waits by default.
        time.sleep(5.5)
        return "Worth the wait."

    rig.mock.script.extend([retrieve, slowly])
    response = rig.client.post(CHAT, json=BODY)
    rig.tail.take(1)
    assert "Worth the wait." in response.text and len(rig.mock.received) == 2


def test_a_new_marker_is_looked_up_once(rig):
    text = LONG + "\nonly here"
    for _ in range(2):
        rig.client.post(CHAT, json=to_wire(request(text)))
    rig.tail.take(2)
    assert len(until(lambda: [found for found in records(rig.folder, Lookup) if found.text == text])) == 1


def test_a_request_that_is_not_changed_keeps_its_bytes_and_streams(rig):
    data = json.dumps({"messages": [{"role": "user", "content": "Hi."}], "stream": True}, indent=3).encode()
    rig.mock.flowing.clear()
    with rig.client.stream("POST", CHAT, content=data) as response:
        chunks = response.iter_raw()
        assert b"[DONE]" not in next(chunks)
        rig.mock.flowing.set()
        list(chunks)
    assert rig.mock.received[0].data == data
    assert rig.tail.take(1)[0].reply.text == "Done."


def test_encoded_bodies_and_keys_carry_through_a_retrieval(rig):
    rig.mock.encoding = "br"
    rig.mock.script.append(retrieve)
    data = encoding.encode(json.dumps(BODY).encode(), "zstd")
    headers = {"content-encoding": "zstd", "authorization": KEY}
    response = rig.client.post(f"{CHAT}?version=1", content=data, headers=headers)
    assert response.json()["choices"][0]["message"]["content"] == "Done."
    assert [(r.path, r.headers["authorization"]) for r in rig.mock.received] == [
        (f"{CHAT}?version=1", KEY)
    ] * 2
    assert len(rig.tail.take(1)[0].followups) == 1


def test_a_call_beside_a_retrieval_and_an_unknown_handle_get_answers(rig):
    others = (ToolCall("a", "run"), ToolCall("b", "probes_retrieve", '{"handle": "0000000000000000"}'))
    rig.mock.script.append(lambda received: retrieve(received, *others))
    assert "tool_calls" not in rig.client.post(CHAT, json=BODY).json()["choices"][0]["message"]
    _, not_run, unknown, whole = results(rig.tail.take(1)[0].followups[0].request)
    assert "not run" in not_run and unknown.startswith("Error") and whole == LONG


def test_a_model_that_keeps_retrieving_gets_the_original(rig):
    rig.mock.script.extend([retrieve] * (RETRIEVAL_ROUNDS + 1))
    response = rig.client.post(CHAT, json=BODY)
    assert response.json()["choices"][0]["message"]["content"] == "Done."
    assert rig.mock.received[-1].data == response.request.content
    assert len(rig.tail.take(1)[0].followups) == RETRIEVAL_ROUNDS + 1


def test_a_compressed_request_that_is_refused_is_sent_again_as_it_was(rig):
    rig.mock.script.append(Reply(status=400))
    response = rig.client.post(CHAT, json=BODY)
    assert (response.status_code, rig.mock.received[1].data) == (200, response.request.content)
    [exchange] = rig.tail.take(1)
    assert (exchange.mode, exchange.reply.text) == ("shadow", "Done.")
    until(lambda: any("refused" in gap.reason for gap in records(rig.folder, Gap)))


def test_the_providers_other_errors_reach_the_client(rig):
    rig.mock.script.append(Reply(status=429))
    assert (rig.client.post(CHAT, json=BODY).status_code, len(rig.mock.received)) == (429, 1)
    assert rig.tail.take(1)[0].reply.status == 429


def test_codex_is_asked_to_use_http_and_not_its_websocket(rig):
    headers = {"connection": "upgrade", "upgrade": "websocket", "x-codex-turn-metadata": "{}"}
    assert rig.client.get("/v1/responses", headers=headers).status_code == 426


def test_an_invalid_body_goes_through(rig):
    assert rig.client.post(CHAT, content=b"{oops").status_code == 400
    assert [received.data for received in rig.mock.received] == [b"{oops"]
    until(lambda: any(gap.kind == "unreadable" for gap in records(rig.folder, Gap)))


def test_a_signed_request_is_only_shadowed(rig):
    assert clients.bedrock(rig.url, LONG, False, signed=True) == "Done."
    [exchange] = rig.tail.take(1)
    assert (results(rig.mock.received[0].request), exchange.mode) == ([LONG], "shadow")
    assert "handle=" in results(exchange.compressed)[0]


@pytest.mark.parametrize(
    ("path", "body"),
    [("/v1/responses", clients.responses_options(LONG) | {"background": True}), (CHAT, BODY | {"n": 2})],
)
def test_a_request_whose_retrievals_could_not_be_served_is_only_shadowed(rig, path, body):
    sent = rig.client.post(path, json=body).request.content
    [exchange] = rig.tail.take(1)
    assert (rig.mock.received[0].data, exchange.mode) == (sent, "shadow")
    assert "handle=" in results(exchange.compressed)[0]


def test_shadow_leaves_alone_what_goes_to_a_program_or_is_not_plain_text(rig):
    cited = {"type": "input_text", "text": LONG, "annotations": [{"start_index": 0}]}
    items = []
    for id, (caller, output) in enumerate([("program", LONG), ("direct", [cited]), ("direct", LONG)]):
        call = {"call_id": str(id), "name": "run", "arguments": "{}", "caller": {"type": caller}}
        result = {"type": "function_call_output", "call_id": str(id), "output": output}
        items += [{"type": "function_call", **call}, result]
    rig.client.post("/v1/responses", json={"model": "m", "input": items, "background": True})
    for_program, with_citations, plain = results(rig.tail.take(1)[0].compressed)
    assert (for_program, with_citations) == (LONG, LONG) and "handle=" in plain


def test_a_header_that_cannot_be_sent_is_not_quoted(rig):
    data = json.dumps(BODY)
    head = f"POST {CHAT} HTTP/1.1\r\nhost: a\r\nx-key: hunter2\r\n more\r\ncontent-length: {len(data)}"
    with socket.create_connection(("127.0.0.1", rig.client.base_url.port)) as client:
        client.sendall(f"{head}\r\n\r\n{data}".encode())
        assert b" 502 " in client.recv(100)
    rig.tail.take(1)
    [reason] = [gap.reason for gap in records(rig.folder, Gap) if "could not be reached" in gap.reason]
    assert "hunter2" not in reason


def test_a_compressor_that_removes_messages_is_told_that_it_cannot(tmp_path, rig):
    with launch(tmp_path, [rig.mock.url], options={"probes_compressor": "last:2"}) as recorder:
        rig.client.post(recorder.urls[0] + CHAT, json=to_wire(request("one", "two")))
    assert results(rig.mock.received[0].request) == ["", "two"]
    assert "only tool results and definitions" in recorder.warnings[0]
    assert not any("only tool results" in warning for warning in rig.recorder.warnings)


def test_a_websocket_turn_is_only_shadowed(rig):
    import openai

    with openai.OpenAI(base_url=f"{rig.url}/v1", api_key=KEY).responses.connect() as connection:
        connection.response.create(**clients.responses_options(LONG))
        next(event for event in connection if event.type == "response.completed")
    [exchange] = rig.tail.take(1)
    assert (results(rig.mock.received[0].request), exchange.mode) == ([LONG], "shadow")
    assert "handle=" in results(exchange.compressed)[0]


@pytest.mark.parametrize(("code", "reason"), [("exit(3)", "3"), ("import time; time.sleep(20)", "no answer")])
def test_a_compressor_that_fails_or_hangs_leaves_the_request_as_it_was(tmp_path, code, reason):
    options = {"probes_compressor": f"cmd:{sys.executable} -c '{code}'", "probes_timeout": 3}
    with (
        provider() as mock,
        http_client() as client,
        launch(tmp_path, [mock.url], options=options) as recorder,
    ):
        response = client.post(recorder.urls[0] + CHAT, json=BODY)
    assert (response.status_code, mock.received[0].data) == (200, response.request.content)
    assert reason in records(tmp_path, Exchange)[0].failures["call_0"]
    assert "compressor failed" in recorder.warnings[0]


def test_in_shadow_the_provider_gets_the_original_without_waiting_for_the_compressor(tmp_path):
    gate, script = tmp_path / "gate", tmp_path / "slow.py"
    script.write_text(
        f"import os, sys, time\nwhile not os.path.exists({str(gate)!r}): time.sleep(0.02)\n"
        "sys.stdout.write(sys.stdin.read()[:8])"
    )
    options = {"probes_compressor": f"cmd:{sys.executable} {script}", "probes_shadow": True}
    folder = tmp_path / "out"
    with provider() as mock, http_client() as client, launch(folder, [mock.url], options=options) as recorder:
        response = client.post(recorder.urls[0] + CHAT, json=BODY)
        assert (mock.received[0].data, response.content) == (
            response.request.content,
            mock.received[0].answer,
        )
        gate.touch()
    [exchange] = records(folder, Exchange)
    assert (exchange.mode, results(exchange.compressed), exchange.reply.text) == (
        "shadow",
        ["worker 0"],
        "Done.",
    )
