"""Each protocol against its provider's own client: we read what it sends, and see in a reply what it sees."""

import base64
import hashlib
import json

import msgspec
import pytest

from headroom_probes.records.model import Attachment, Message, Reply, ToolCall, Usage
from headroom_probes.records.protocols import detect, parse_body
from headroom_probes.records.protocols.reading import make_tool
from headroom_probes.records.traffic.seen import Place, SocketSplitter
from tests.provider import USAGE, provider

PNG = b"\x89PNG\r\n\x1a\n\xfb\xff\xfe not much of a picture"
PNG_TEXT = base64.b64encode(PNG).decode()
PICTURE = Attachment("image/png", len(PNG), hashlib.sha256(PNG).hexdigest())
SCHEMA = {"type": "object", "properties": {"path": {"type": "string"}}}
TOOL = make_tool("read", "Read a file.", SCHEMA)
CALL = ToolCall("call_1", "read", '{"path":"a.py"}')
REPLY = Reply(
    "Two more files: naïve ☃.",
    (ToolCall("call_2", "read", '{"path":"b.py"}'), ToolCall("call_3", "read", '{"path":"ü/c.py"}')),
    USAGE,
)
streaming = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])


def conversation(result="line 1\nline 2", **fields):
    return (
        Message("system", "Be brief."),
        Message("user", "Fix it.", attachments=(PICTURE,)),
        Message("assistant", "Reading.", (CALL,)),
        Message("tool", result, call_id=CALL.id, **fields),
    )


def read(received):
    protocol = detect(received.path)
    body = parse_body(received.data)
    assert protocol.model(body, received.path).endswith("model-1")
    return protocol.read_request(body), protocol.read_reply(received.answer, received.answer_type, 200)


def call(id, name, arguments):
    if not isinstance(arguments, str):
        arguments = json.dumps(arguments, separators=(",", ":"), ensure_ascii=False)
    return ToolCall(id, name, arguments)


@streaming
def test_openai_chat(stream):
    import openai

    image = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{PNG_TEXT}"}}
    asked = {"id": "call_1", "type": "function", "function": {"name": "read", "arguments": CALL.arguments}}
    options = {
        "model": "model-1",
        "tools": [{"type": "function", "function": json.loads(TOOL.definition)}],
        "messages": [
            {"role": "developer", "content": "Be brief."},
            {"role": "user", "content": [{"type": "text", "text": "Fix it."}, image]},
            {"role": "assistant", "content": "Reading.", "tool_calls": [asked]},
            {"role": "tool", "tool_call_id": "call_1", "content": "line 1\nline 2"},
        ],
    }
    with provider(REPLY) as mock, openai.OpenAI(base_url=f"{mock.url}/v1", api_key="key") as client:
        if stream:
            with client.chat.completions.stream(**options) as events:
                seen = events.get_final_completion()
        else:
            seen = client.chat.completions.create(**options)
    request, reply = read(mock.received[0])
    assert (request.messages, request.tools, request.positions) == (conversation(), (TOOL,), ())
    message, details = seen.choices[0].message, seen.usage.prompt_tokens_details
    calls = tuple(call(c.id, c.function.name, c.function.arguments) for c in message.tool_calls)
    counts = (seen.usage.prompt_tokens, seen.usage.completion_tokens)
    usage = Usage(*counts, details.cached_tokens, details.cache_write_tokens)
    assert reply == Reply(message.content, calls, usage) == REPLY


RESPONSES_OPTIONS = {
    "model": "model-1",
    "instructions": "Be brief.",
    "tools": [{"type": "function", **json.loads(TOOL.definition)}],
    "input": [
        {
            "role": "user",
            "content": [
                {"type": "input_text", "text": "Fix it."},
                {"type": "input_image", "image_url": f"data:image/png;base64,{PNG_TEXT}"},
            ],
        },
        {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "opaque"},
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Reading."}]},
        {"type": "function_call", "call_id": "call_1", "name": "read", "arguments": CALL.arguments},
        {"type": "function_call_output", "call_id": "call_1", "output": "line 1\nline 2"},
    ],
}


@streaming
def test_openai_responses(stream):
    import openai

    with provider(REPLY) as mock, openai.OpenAI(base_url=f"{mock.url}/v1", api_key="key") as client:
        if stream:
            with client.responses.stream(**RESPONSES_OPTIONS) as events:
                seen = events.get_final_response()
        else:
            seen = client.responses.create(**RESPONSES_OPTIONS)
    request, reply = read(mock.received[0])
    assert (request.messages, request.tools, request.positions) == (conversation(), (TOOL,), (-1, 0, 2, 4))
    calls = tuple(call(item.call_id, item.name, item.arguments) for item in seen.output[1:])
    details = seen.usage.input_tokens_details
    counts = (seen.usage.input_tokens, seen.usage.output_tokens)
    usage = Usage(*counts, details.cached_tokens, details.cache_write_tokens)
    assert reply == Reply(seen.output_text, calls, usage) == REPLY


@pytest.mark.slow
def test_openai_responses_socket_turns_carry_the_history():
    import openai

    def finish(connection):
        return next(event.response for event in connection if event.type == "response.completed")

    outputs = [{"type": "function_call_output", "call_id": c.id, "output": c.id * 2} for c in REPLY.calls]
    with provider(REPLY, "Fixed.") as mock:
        client = openai.OpenAI(base_url=f"{mock.url}/v1", api_key="key")
        with client.responses.connect() as connection:
            connection.response.create(**RESPONSES_OPTIONS)
            previous = finish(connection).id
            connection.response.create(
                **RESPONSES_OPTIONS | {"input": outputs}, previous_response_id=previous
            )
            assert finish(connection).output_text == "Fixed."
    socket, turns = SocketSplitter("/v1/responses", {}, Place()), []
    for received in mock.received:
        turn = socket.sent(received.data, 0)
        *during, ended = [socket.received(frame, 0) for frame in received.answer.splitlines()]
        assert not any(during) and ended is turn
        turns.append((turn.request.messages, turn.reply()))
    results = tuple(Message("tool", c.id * 2, call_id=c.id) for c in REPLY.calls)
    history = (*conversation(), Message("assistant", REPLY.text, REPLY.calls), *results)
    assert turns == [(conversation(), REPLY), (history, Reply("Fixed.", usage=USAGE))]


@streaming
@pytest.mark.parametrize("host", ["Anthropic", pytest.param("AnthropicBedrock", marks=pytest.mark.slow)])
def test_anthropic(stream, host):
    import anthropic

    image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": PNG_TEXT}}
    thought = {"type": "thinking", "thinking": "Hm.", "signature": "opaque"}
    asked = {"type": "tool_use", "id": "call_1", "name": "read", "input": {"path": "a.py"}}
    content = [{"type": "text", "text": "line 1"}, image, {"type": "text", "text": "line 2"}]
    result = {"type": "tool_result", "tool_use_id": "call_1", "is_error": True, "content": content}
    options = {
        "model": "us.anthropic.model-1",
        "max_tokens": 100,
        "system": [{"type": "text", "text": "Be brief.", "cache_control": {"type": "ephemeral"}}],
        "tools": [{"name": "read", "description": "Read a file.", "input_schema": SCHEMA}],
        "messages": [
            {"role": "user", "content": [{"type": "text", "text": "Fix it."}, image]},
            {"role": "assistant", "content": [thought, {"type": "text", "text": "Reading."}, asked]},
            {"role": "user", "content": [result]},
        ],
    }
    keys = {"api_key": "key"} | ({"aws_region": "us-east-1"} if host == "AnthropicBedrock" else {})
    with provider(REPLY) as mock, getattr(anthropic, host)(base_url=mock.url, **keys) as client:
        if stream:
            with client.messages.stream(**options) as events:
                seen = events.get_final_message()
        else:
            seen = client.messages.create(**options)
    request, reply = read(mock.received[0])
    assert request.messages == conversation(is_error=True, attachments=(PICTURE,))
    assert (request.tools, request.positions) == ((TOOL,), (-1, 0, 1, 2))
    calls = tuple(call(block.id, block.name, block.input) for block in seen.content[1:])
    cached = (seen.usage.cache_read_input_tokens, seen.usage.cache_creation_input_tokens)
    usage = Usage(seen.usage.input_tokens + sum(cached), seen.usage.output_tokens, *cached)
    assert reply == Reply(seen.content[0].text, calls, usage) == REPLY


@pytest.mark.slow
@streaming
def test_gemini(stream):
    from google import genai
    from google.genai import types

    asked = types.Part(function_call=types.FunctionCall(id="call_1", name="read", args={"path": "a.py"}))
    contents = [
        types.UserContent(
            [types.Part(text="Fix it."), types.Part.from_bytes(data=PNG, mime_type="image/png")]
        ),
        types.ModelContent([types.Part(text="Hm.", thought=True), types.Part(text="Reading."), asked]),
        types.UserContent([types.Part.from_function_response(name="read", response={"inode": 2**70})]),
    ]
    declared = types.FunctionDeclaration(
        name="read", description="Read a file.", parameters_json_schema=SCHEMA
    )
    config = {"system_instruction": "Be brief.", "tools": [types.Tool(function_declarations=[declared])]}
    with provider(REPLY) as mock, genai.Client(api_key="key", http_options={"base_url": mock.url}) as client:
        generate = client.models.generate_content_stream if stream else client.models.generate_content
        seen = generate(model="model-1", contents=contents, config=config)
        chunks = list(seen) if stream else [seen]
    request, reply = read(mock.received[0])
    assert (request.messages, request.tools) == (conversation(f'{{"inode":{2**70}}}'), (TOOL,))
    text = "".join(part.text or "" for chunk in chunks for part in chunk.parts)
    calls = tuple(call(c.id, c.name, c.args) for c in chunks[-1].function_calls)
    counts = chunks[-1].usage_metadata
    usage = Usage(counts.prompt_token_count, counts.candidates_token_count, counts.cached_content_token_count)
    assert reply == Reply(text, calls, usage) == msgspec.structs.replace(REPLY, usage=Usage(120, 30, 80))


@pytest.mark.slow
@streaming
def test_bedrock(stream):
    import boto3

    image = {"image": {"format": "png", "source": {"bytes": PNG}}}
    asked = {"toolUse": {"toolUseId": "call_1", "name": "read", "input": {"path": "a.py"}}}
    result = {"toolUseId": "call_1", "status": "error", "content": [{"json": {"inode": 2**70}}, image]}
    spec = {"name": "read", "description": "Read a file.", "inputSchema": {"json": SCHEMA}}
    cache_point = {"cachePoint": {"type": "default"}}
    options = {
        "modelId": "arn:aws:bedrock:us-east-1:1:inference-profile/model-1",
        "system": [{"text": "Be brief."}, cache_point],
        "toolConfig": {"tools": [{"toolSpec": spec}, cache_point]},
        "messages": [
            {"role": "user", "content": [{"text": "Fix it."}, image]},
            {"role": "assistant", "content": [{"text": "Reading."}, asked]},
            {"role": "user", "content": [{"toolResult": result}, cache_point]},
        ],
    }
    keys = {"aws_access_key_id": "id", "aws_secret_access_key": "key", "region_name": "us-east-1"}
    with provider(REPLY) as mock:
        client = boto3.client("bedrock-runtime", endpoint_url=mock.url, **keys)
        if stream:
            events = list(client.converse_stream(**options)["stream"])
            deltas = [event["contentBlockDelta"]["delta"] for event in events if "contentBlockDelta" in event]
            text, counts = "".join(delta.get("text", "") for delta in deltas), events[-1]["metadata"]["usage"]
        else:
            seen = client.converse(**options)
            text, counts = seen["output"]["message"]["content"][0]["text"], seen["usage"]
    request, reply = read(mock.received[0])
    assert request.messages == conversation(f'{{"inode":{2**70}}}', is_error=True, attachments=(PICTURE,))
    assert request.tools == (TOOL,)
    assert reply == REPLY
    assert (text, counts["cacheReadInputTokens"]) == (reply.text, reply.usage.cache_read_tokens)
    assert counts["totalTokens"] == reply.usage.input_tokens + reply.usage.output_tokens
