"""Writing back changes only plain text that goes to the model, whatever else the providers' SDKs can send."""

import copy
import json
import types
import typing
from collections import abc

import pytest
import typing_extensions
from hypothesis import given, settings
from hypothesis import strategies as st

from headroom_probes.records.protocols import detect

PLAIN, SHORT = "plain text for the model", "short"
ANTHROPIC, CHAT, RESPONSES = "/v1/messages", "/v1/chat/completions", "/v1/responses"
GEMINI, BEDROCK = "/models/m:generateContent", "/model/m/converse"
DEPTH = 4
"""Some of the SDKs' types hold themselves."""


def variants(kind, depth=0):
    """A value for each member of an SDK's type, with every optional field filled."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (typing.Union, types.UnionType):
        return [value for each in arguments if each is not type(None) for value in variants(each, depth)]
    if origin is typing.Literal:
        return [arguments[0]]
    if origin in (list, abc.Iterable, abc.Sequence):
        return [variants(arguments[0], depth + 1)[:1] if depth < DEPTH else []]
    if typing_extensions.is_typeddict(kind):
        fields = typing_extensions.get_type_hints(kind) if depth < DEPTH else {}
        return [{name: variants(field, depth + 1)[0] for name, field in fields.items()}]
    return [{} if origin is dict else {int: 1, float: 0.5, bool: True}.get(kind, "other")]


def from_shape(shape, depth=0):
    """The same for one of botocore's shapes."""
    if shape.type_name == "list":
        return [from_shape(shape.member, depth + 1)]
    if shape.type_name != "structure":
        return "other"
    members = list(shape.members.items())[: 1 if shape.is_tagged_union else None] if depth < DEPTH else []
    return {name: from_shape(member, depth + 1) for name, member in members}


def anthropic_case():
    from anthropic.types.beta import BetaContentBlockParam, beta_tool_result_block_param

    def body(parts, beside):
        call = {"type": "tool_use", "id": "c", "name": "run", "input": {}}
        result = {"type": "tool_result", "tool_use_id": "c", "content": parts}
        said = [{"role": "assistant", "content": [*beside, call]}, {"role": "user", "content": [result]}]
        return {"messages": said}

    # The union also names the reply's classes, which are the same blocks again.
    blocks = [block for block in variants(BetaContentBlockParam) if isinstance(block, dict)]
    beside = [block for block in blocks if block["type"] != "tool_result"]
    mark = {"type": "text", "cache_control": {"type": "ephemeral"}}
    return body, mark, variants(beta_tool_result_block_param.Content), beside


def responses_case():
    from openai.types.responses import ResponseFunctionCallOutputItemParam, ResponseInputItemParam

    def body(parts, beside):
        call = {"type": "function_call", "call_id": "c", "name": "run", "arguments": "{}"}
        return {"input": [*beside, call, {"type": "function_call_output", "call_id": "c", "output": parts}]}

    # The outputs of the client's other tools are plain text too.
    plain = (
        "function_call_output",
        "custom_tool_call_output",
        "local_shell_call_output",
        "clock_call_output",
        "apply_patch_call_output",
    )
    beside = [item for item in variants(ResponseInputItemParam) if item.get("type") not in plain]
    # Codex sends this one, which the SDK lacks.
    parts = [
        *variants(ResponseFunctionCallOutputItemParam),
        {"type": "encrypted_content", "encrypted_content": "x"},
    ]
    return body, {"type": "input_text", "prompt_cache_breakpoint": {"mode": "explicit"}}, parts, beside


def chat_case():
    from openai.types.chat import ChatCompletionContentPartParam, ChatCompletionMessageParam

    def body(parts, beside):
        return {"messages": [*beside, {"role": "tool", "tool_call_id": "c", "content": parts}]}

    beside = [
        each for each in variants(ChatCompletionMessageParam) if each["role"] not in ("tool", "function")
    ]
    mark = {"type": "text", "prompt_cache_breakpoint": {"mode": "explicit"}}
    return body, mark, variants(ChatCompletionContentPartParam), beside


def bedrock_case():
    import botocore.session

    def blocks(name):
        shape = botocore.session.get_session().get_service_model("bedrock-runtime").shape_for(name)
        return [{key: from_shape(member)} for key, member in shape.members.items()]

    def body(parts, beside):
        result = {"toolResult": {"toolUseId": "c", "content": parts}}
        return {"messages": [{"role": "assistant", "content": beside}, {"role": "user", "content": [result]}]}

    parts = [part for part in blocks("ToolResultContentBlock") if "json" not in part]
    return body, {}, parts, blocks("ContentBlock")


def gemini_case():
    from google.genai import types as genai

    def body(parts, beside):
        [text] = [part["text"] for part in parts if "text" in part]
        binary = [part for part in parts if "text" not in part]
        result = {"functionResponse": {"name": "run", "response": {"output": text}, "parts": binary}}
        return {"contents": [{"role": "model", "parts": beside}, {"role": "user", "parts": [result]}]}

    def parts(kind):
        fields = typing.get_type_hints(kind)
        return [{name: variants(field)[0]} for name, field in fields.items() if name != "function_response"]

    return body, {}, parts(genai.FunctionResponsePartDict), parts(genai.PartDict)


def shortened(path, body):
    protocol = detect(path)
    plain = protocol.read_plain(body)
    # As a careless compressor would, this answers for results with no plain text too.
    results = [index for index, message in enumerate(plain.messages) if message.role == "tool"]
    return plain, protocol.write_request(body, plain.with_results(dict.fromkeys(results, SHORT)))


@pytest.mark.parametrize(
    ("path", "case"),
    [
        (ANTHROPIC, anthropic_case),
        (RESPONSES, responses_case),
        (CHAT, chat_case),
        pytest.param(BEDROCK, bedrock_case, marks=pytest.mark.slow),
        pytest.param(GEMINI, gemini_case, marks=pytest.mark.slow),
    ],
)
def test_only_plain_text_changes_beside_every_kind_of_block(path, case):
    make, label, parts, beside = case()
    # A text part with nothing else in it is plain text.
    parts = [part for part in parts if "text" not in part or part.get("citations")]
    assert len(parts) > 1 and len(beside) > 3

    def check(parts, beside, at):
        before, after = ([*parts[:at], label | {"text": text}, *parts[at:]] for text in (PLAIN, SHORT))
        body = make(before, beside)
        untouched = copy.deepcopy(body)
        plain, written = shortened(path, body)
        assert [m.text for m in plain.messages if m.role == "tool" and m.text] == [PLAIN]
        assert (written, body) == (make(after, beside), untouched)

    check(parts, beside, 0)
    some = given(st.lists(st.sampled_from(parts)), st.lists(st.sampled_from(beside)), st.integers(0, 3))
    settings(max_examples=25, deadline=None)(some(check))()


@pytest.mark.parametrize("caller", ["direct", "code_execution_20260120", "program"])
def test_a_result_that_goes_to_a_program_is_left_alone(caller):
    by = {"caller": {"type": caller}}
    call = {"type": "function_call", "call_id": "c", "name": "run", "arguments": "{}"}
    output = {"type": "function_call_output", "call_id": "c", "output": PLAIN}
    messages = [
        {"role": "assistant", "content": [{"type": "tool_use", "id": "c", "name": "run", "input": {}} | by]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "content": PLAIN}]},
    ]
    for path, body in [
        (ANTHROPIC, {"messages": messages}),
        (RESPONSES, {"input": [call | by, output]}),
        (RESPONSES, {"input": [output | by], "previous_response_id": "resp_1"}),
    ]:
        assert (PLAIN in json.dumps(shortened(path, body)[1])) == (caller != "direct")


def test_a_result_with_no_plain_text_is_left_alone():
    loaded = [{"type": "tool_reference", "tool_name": f"mcp_{number}"} for number in range(20)]
    result = {"type": "tool_result", "tool_use_id": "c", "content": loaded}
    image = {"inlineData": {"mimeType": "image/png", "data": "AAAA"}}
    responses = [
        {"name": "run", "response": {"log": PLAIN, "shot": image}},
        {"name": "run", "response": {"log": PLAIN, "shot": {"$ref": "a.png"}}, "parts": [image]},
    ]
    for path, body in [
        (ANTHROPIC, {"messages": [{"role": "user", "content": [result]}]}),
        (GEMINI, {"contents": [{"parts": [{"functionResponse": each} for each in responses]}]}),
    ]:
        assert shortened(path, body)[1] == body
