"""Real and broken bodies through every protocol."""

import contextlib
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from headroom_probes.records.model import Reply, ToolCall
from headroom_probes.records.protocols import detect, dump_body, parse_body
from headroom_probes.records.protocols.reading import make_tool
from tests import wire
from tests.provider import USAGE

CALL = {"name": "run", "arguments": "{}"}
BODIES = {
    "/v1/chat/completions": {
        "messages": [
            {"role": "user", "content": [{"type": "text", "text": "Go."}]},
            {"role": "assistant", "tool_calls": [{"id": "c", "type": "function", "function": CALL}]},
            {"role": "tool", "tool_call_id": "c", "content": "whole"},
        ],
        "tools": [{"type": "function", "function": {"name": "run"}}],
    },
    "/v1/responses": {
        "input": [
            {"role": "user", "content": "Go."},
            {"type": "function_call", "call_id": "c", **CALL},
            {"type": "function_call_output", "call_id": "c", "output": "whole"},
        ],
        "tools": [{"type": "function", "name": "run"}],
    },
    "/v1/messages": {
        "system": "Be brief.",
        "messages": [
            {"role": "assistant", "content": [{"type": "tool_use", "id": "c", "name": "run", "input": {}}]},
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "content": "whole"}]},
        ],
        "tools": [{"name": "run", "input_schema": {}}],
    },
    "/v1beta/models/m:generateContent": {
        "contents": [
            {"role": "model", "parts": [{"functionCall": {"name": "run", "args": {}}}]},
            {"parts": [{"functionResponse": {"name": "run", "response": {"output": "whole"}}}]},
        ],
        "tools": [{"functionDeclarations": [{"name": "run"}]}],
    },
    "/model/m/converse": {
        "messages": [
            {"role": "assistant", "content": [{"toolUse": {"toolUseId": "c", "name": "run", "input": {}}}]},
            {"role": "user", "content": [{"toolResult": {"toolUseId": "c", "content": [{"text": "whole"}]}}]},
        ],
        "toolConfig": {"tools": [{"toolSpec": {"name": "run", "inputSchema": {"json": {}}}}]},
    },
}
FORMS = dict(zip(BODIES, (wire.chat, wire.responses, wire.anthropic, wire.gemini, wire.bedrock), strict=True))
REPLY = Reply("Reading it now.", (ToolCall("d", "run", '{"path":"a.py"}'),), USAGE)
ODD = [None, True, 7, "", "text", [], [7], [[]], [{}], {}, {"type": []}, {"type": "text", "text": {}}]
every_protocol = pytest.mark.parametrize("path", BODIES)


def with_one_value_changed(value):
    yield from ODD
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        for changed in with_one_value_changed(value[key]):
            copy = value.copy()
            copy[key] = changed
            yield copy


def stream(path):
    frame = wire.aws_message if "converse" in path else wire.server_sent
    return b"".join(map(frame, FORMS[path](REPLY)[1]))


@every_protocol
@settings(max_examples=15, deadline=None)
@given(text=st.text(st.characters(exclude_categories=())))
def test_a_written_result_reads_back_and_nothing_else_changes(path, text):
    # Halves of a pair that stand side by side are one character in JSON.
    text = json.loads(json.dumps(text))
    protocol = detect(path)
    body = parse_body(
        json.dumps(BODIES[path]).encode()[:-1] + b', "seed": 12345678901234567890123, "t": 0.50}'
    )
    original = protocol.read_request(body)
    wanted = original.with_results({len(original.messages) - 1: text})
    added = make_tool("get", "Get it.", {"type": "object"})
    written = dump_body(protocol.write_request(body, type(wanted)(wanted.messages, (*wanted.tools, added))))
    again = protocol.read_request(parse_body(written))
    assert (again.messages, again.tools) == (wanted.messages, (*original.tools, added))
    assert written.endswith(b'"seed":12345678901234567890123,"t":0.50}')
    assert protocol.read_request(body) == original


@every_protocol
def test_a_request_of_any_other_shape_is_read_or_raises_value_error(path):
    protocol, read = detect(path), 0
    for body in with_one_value_changed(BODIES[path]):
        with contextlib.suppress(ValueError):
            request = protocol.read_request(body)
            assert all(type(m.text) is type(m.call_id) is str for m in request.messages)
            protocol.write_request(body, request.with_results(dict.fromkeys(range(9), "short")))
            read += 1
    assert read > 50


@every_protocol
def test_a_reply_of_any_other_shape_is_read_or_raises_value_error(path):
    protocol, read = detect(path), 0
    whole, events = FORMS[path](REPLY)
    for body in (*with_one_value_changed(whole), *with_one_value_changed(events)):
        with contextlib.suppress(ValueError):
            reply = protocol.read_reply(json.dumps(body).encode())
            assert all(
                type(part) is str for call in reply.calls for part in (call.id, call.name, call.arguments)
            )
            read += type(reply.text) is str
    assert read > 50


@every_protocol
def test_a_stream_cut_anywhere_gives_the_start_of_its_text(path):
    data, texts = stream(path), set()
    for end in range(0, len(data) + 13, 13):
        with contextlib.suppress(ValueError):
            texts.add(detect(path).read_reply(data[:end]).text)
    assert texts - {""} == {"Reading", "Reading it now", "Reading it now."}


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("/openai/deployments/d/chat/completions?api-version=1", "openai"),
        ("/backend-api/codex/responses", "openai-responses"),
        ("/v1/messages?beta=true", "anthropic"),
        ("/v1/projects/p/locations/l/publishers/anthropic/models/m:streamRawPredict", "anthropic"),
        ("/v1internal:streamGenerateContent?alt=sse", "gemini"),
        ("/v1/messages/count_tokens", None),
        ("/v1/threads/t/messages", None),
        ("/search?next=/v1/messages", None),
    ],
)
def test_routes(path, name):
    assert getattr(detect(path), "name", None) == name
