import json
import tracemalloc

import pytest

from headroom_probes.records.model import Message, Request, ToolCall
from headroom_probes.records.protocols import anthropic, detect, history, openai_chat, parse_body
from headroom_probes.records.protocols.history import History
from headroom_probes.records.protocols.reading import make_tool
from headroom_probes.records.traffic.seen import Place, SeenRequest
from tests.builders import request

CHAT, MESSAGES = "/v1/chat/completions", "/v1/messages"
CALL = {"role": "assistant", "tool_calls": [{"id": "a", "function": {"name": "run"}}]}
NO_ID = {"role": "assistant", "tool_calls": [{"function": {"name": "run"}}]}
RESULT = {"role": "tool", "content": "text"}


def encoded(*messages, **fields):
    return json.dumps({"messages": messages, **fields}).encode()


@pytest.mark.parametrize(("path", "module"), [(CHAT, openai_chat), (MESSAGES, anthropic)])
def test_a_message_is_read_once_and_as_in_a_whole_body(path, module):
    both = Message("assistant", calls=(ToolCall("x", "run", '{"a":1}'), ToolCall("y", "run")))
    answers = Message("tool", "é", call_id="y", is_error=True), Message("tool", "2", call_id="x")
    messages = Message("system", "Be brief."), *request("one").messages, both, *answers
    tools = (make_tool("run", "Runs.", {"type": "object", "minimum": 1.5}),)
    data = json.dumps(module.to_wire(Request(messages, tools)) | {"model": "m"}).encode()
    data, protocol, known = data.replace(b"1.5", b"1.50"), detect(path), History()
    (body, first), (_, second) = known.read(protocol, data), known.read(protocol, data)
    assert first == second == protocol.read_request(parse_body(data))
    assert first.messages[-1] is second.messages[-1] and body["model"] == "m"


@pytest.mark.parametrize(
    "data",
    [
        encoded(NO_ID, RESULT, NO_ID, RESULT),
        encoded(CALL, RESULT),
        encoded(NO_ID, RESULT | {"tool_call_id": "b"}),
        encoded(CALL, RESULT | {"tool_call_id": "b"}),
        encoded(CALL, {"role": "tool", "tool_call_id": "a", "content": "\ud800"}),
        encoded(CALL, temperature=float("nan"), tools=None),
        encoded(functions=[{"name": "run"}]),
    ],
)
def test_awkward_bodies_read_the_same_each_time(data):
    for _ in range(2):
        seen = SeenRequest(detect(CHAT), CHAT, {}, data, 0, Place())
        assert seen.request == seen.protocol.read_request(parse_body(data))


def test_old_messages_are_forgotten(monkeypatch):
    monkeypatch.setattr(history, "_GENERATION_BYTES", 50_000)
    known = History()
    tracemalloc.start()
    for number in range(300):
        known.read(detect(CHAT), encoded({"role": "user", "content": f"{number:10000}"}))
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 500_000
