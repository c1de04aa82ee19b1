"""Interactions, summaries, clearings and stored turns, as the providers' own clients send and read them."""

import contextlib
import json

import pytest

from headroom_probes.recorder.redact import Redactor
from headroom_probes.records.importers.sources import read
from headroom_probes.records.model import ContextEdit, Exchange, Message, Reply, ToolCall, Usage
from headroom_probes.records.protocols import detect
from headroom_probes.records.storage.writer import Writer
from headroom_probes.records.traffic.pairing import pair
from headroom_probes.records.traffic.seen import Place, SeenRequest, SocketSplitter
from tests import provider as mock_provider
from tests import wire
from tests.provider import USAGE, provider
from tests.records.protocols.test_clients import (
    CALL,
    PNG_TEXT,
    REPLY,
    RESPONSES_OPTIONS,
    TOOL,
    call,
    conversation,
    streaming,
)

SUMMARY = "The port is 8080."


def seen(path, body, answer, time=0, place=Place("direct"), end=0.5):  # noqa: B008 - a tuple
    one = SeenRequest(detect(path), path, {}, body, time, place)
    one.answer(200, {})
    one.receive(answer)
    one.end = time + end
    return one


def exchanges(mock):
    return list(pair(seen(got.path, got.data, got.answer, n) for n, got in enumerate(mock.received)))


@pytest.mark.slow
@streaming
def test_gemini_interactions(stream):
    from google import genai

    image = {"type": "image", "mime_type": "image/png", "data": PNG_TEXT}
    steps = [
        {"type": "user_input", "content": [{"type": "text", "text": "Fix it."}, image]},
        {"type": "thought", "signature": "b3BhcXVl"},
        {"type": "model_output", "content": [{"type": "text", "text": "Reading."}]},
        {"type": "function_call", "id": "call_1", "name": "read", "arguments": {"path": "a.py"}},
        {"type": "function_result", "call_id": "call_1", "result": "line 1\nline 2", "is_error": True},
    ]
    options = {"model": "model-1", "system_instruction": "Be brief."}
    options["tools"] = [{"type": "function", **json.loads(TOOL.definition)}]
    result = {"type": "function_result", "call_id": "call_2", "result": {"inode": 7}}
    with provider(REPLY) as mock, genai.Client(api_key="key", http_options={"base_url": mock.url}) as client:
        got = client.interactions.create(input=steps, stream=stream, **options)
        if stream:
            events = list(got)
            deltas = [event.delta for event in events if event.event_type == "step.delta"]
            text, got = (
                "".join(delta.text for delta in deltas if delta.type == "text"),
                events[-1].interaction,
            )
        else:
            text = got.steps[0].content[0].text
            assert tuple(call(step.id, step.name, step.arguments) for step in got.steps[1:]) == REPLY.calls
        client.interactions.create(input=[result], previous_interaction_id=got.id, **options)
        client.interactions.create(model="model-1", input="Hello.")
    first, second, third = exchanges(mock)
    assert (first.original.messages, first.original.tools) == (conversation(is_error=True), (TOOL,))
    assert (first.model, first.reply) == ("model-1", Reply(text, REPLY.calls, Usage(120, 30, 80)))
    assert (text, got.usage.total_cached_tokens) == (REPLY.text, 80)
    added = Message("assistant", text, REPLY.calls), Message("tool", '{"inode":7}', call_id="call_2")
    assert second.original.messages == (*first.original.messages, *added)
    assert third.original.messages == (Message("user", "Hello."),)


@pytest.mark.slow
@streaming
def test_bedrock_invoke_on_an_inference_profile(stream):
    import anthropic

    arn = "arn:aws:bedrock:us-east-1:1:application-inference-profile/a1b2c3"
    options = {"model": arn, "max_tokens": 9, "messages": [{"role": "user", "content": "Hi."}]}
    with (
        provider(REPLY) as mock,
        anthropic.AnthropicBedrock(base_url=mock.url, api_key="key", aws_region="us-east-1") as client,
    ):
        list(client.messages.create(**options, stream=stream))
    [exchange] = exchanges(mock)
    assert (exchange.model, exchange.reply) == (arn, REPLY)


def test_another_makers_body_on_a_profile_is_a_gap():
    body = {"messages": [{"role": "user", "content": [{"toolResult": {"content": [{"text": "7"}]}}]}]}
    path = "/model/arn%3Aaws%3Abedrock%3Aus-east-1%3A1%3Aapplication-inference-profile%2Fa1/invoke"
    [gap] = pair([seen(path, json.dumps(body).encode(), b"{}")])
    assert (gap.kind, "only for Anthropic's" in gap.reason) == ("unreadable", True)


def test_bedrock_says_how_much_was_cached_for_an_hour():
    details = [{"ttl": "1h", "inputTokens": 30}, {"ttl": "5m", "inputTokens": 20}]
    usage = {"inputTokens": 1, "outputTokens": 2, "cacheWriteInputTokens": 50, "cacheDetails": details}
    body = {"output": {"message": {"content": []}}, "usage": usage}
    assert detect("/model/m/converse").read_reply(json.dumps(body).encode()).usage == Usage(51, 2, 0, 50, 30)


def test_responses_compact(monkeypatch):
    import openai

    def compacted(reply, model):
        whole, events = wire.responses(reply, model)
        item = {"type": "compaction", "id": "cmp_1", "encrypted_content": "opaque"}
        return whole | {"object": "response.compaction", "output": [*whole["output"], item]}, events

    monkeypatch.setitem(mock_provider._FORMS, "openai-responses", compacted)
    with provider("Kept.") as mock, openai.OpenAI(base_url=f"{mock.url}/v1", api_key="key") as client:
        got = client.responses.compact(**RESPONSES_OPTIONS)
        client.responses.create(model="model-1", input=got.output)
    compacting, after = exchanges(mock)
    assert compacting.original.messages == conversation()
    assert compacting.reply == Reply(usage=USAGE, edits=(ContextEdit("encrypted_summary"),))
    assert after.original.messages[-1] == Message("assistant", compaction="encrypted_summary")


def edited(reply, model):
    """Anthropic's reply after a clearing and a compaction, in the shapes of its SDK's beta types."""
    whole, (start, *events, last, stop) = wire.anthropic(reply, model)
    cleared = {"type": "clear_tool_uses_20250919", "cleared_tool_uses": 1, "cleared_input_tokens": 900}
    edits = {"context_management": {"applied_edits": [cleared]}}
    cost = {"iterations": [{"type": "compaction", "input_tokens": 700, "output_tokens": 40}]}
    lifetimes = {"cache_creation": {"ephemeral_1h_input_tokens": 6, "ephemeral_5m_input_tokens": 4}}
    start["message"]["usage"] |= lifetimes
    block = {"type": "compaction", "content": SUMMARY}
    summary = [
        {"type": "content_block_start", "index": 0, "content_block": block | {"content": None}},
        {"type": "content_block_delta", "index": 0, "delta": block | {"type": "compaction_delta"}},
        {"type": "content_block_stop", "index": 0},
    ]
    later = [event | {"index": event["index"] + 1} for event in events if "index" in event]
    whole |= edits | {"content": [block, *whole["content"]], "usage": whole["usage"] | cost | lifetimes}
    return whole, [start, *summary, *later, last | edits | {"usage": last["usage"] | cost}, stop]


def use(id, name, **result):
    return [
        {"role": "assistant", "content": [{"type": "tool_use", "id": id, "name": name, "input": {}}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": id, "content": "7", **result}]},
    ]


@contextlib.contextmanager
def claude(stream, *script):
    import anthropic

    def ask(messages, **options):
        options |= {"model": "model-1", "max_tokens": 9, "messages": messages}
        if not stream:
            return client.beta.messages.create(**options)
        with client.beta.messages.stream(**options) as events:
            return events.get_final_message()

    with provider(*script) as mock, anthropic.Anthropic(base_url=mock.url, api_key="key") as client:
        yield ask, mock


@streaming
def test_anthropics_summary_and_clearing_are_recorded(monkeypatch, tmp_path, stream):
    monkeypatch.setitem(mock_provider._FORMS, "anthropic", edited)
    history = [{"role": "user", "content": "Go."}, *use("a", "memory"), *use("b", "read")]
    history += use("c", "read", status="failed")
    rules = {"edits": [{"type": "clear_tool_uses_20250919", "exclude_tools": ["memory"]}]}
    with claude(stream) as (ask, mock):
        got = ask(history, context_management=rules)
        ask([*history, {"role": "assistant", "content": got.content}, {"role": "user", "content": "On."}])
    with Writer(tmp_path) as writer:
        for exchange in exchanges(mock):
            writer.write(exchange)
    first, second = read(tmp_path)
    assert (got.content[0].content, got.context_management.applied_edits[0].cleared_tool_uses) == (SUMMARY, 1)
    assert [m.is_error for m in first.original.messages if m.role == "tool"] == [False, False, True]
    assert (first.reply.text, first.reply.usage.cache_write_1h_tokens) == ("Done.", 6)
    assert first.reply.edits == (
        ContextEdit("clear_tool_uses", tokens=900, count=1, call_ids=("b",)),
        ContextEdit("summary", SUMMARY, Usage(700, 40)),
    )
    summary = Message("assistant", SUMMARY, compaction="summary")
    assert second.original.messages[-3:-1] == (summary, Message("assistant", "Done."))


def test_a_secret_in_a_summary_is_redacted():
    key = "sk-ant-api03-" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7" * 3
    reply = Reply(edits=(ContextEdit("summary", f"The key is {key}."),))
    request = detect("/v1/messages").read_request({"messages": []})
    [edit] = Redactor().redact(Exchange(id="1", original=request, compressed=None, reply=reply)).reply.edits
    assert edit.summary.startswith("The key is ") and key not in edit.summary


@streaming
def test_a_thread_is_one_conversation(stream):
    with claude(stream, Reply(calls=(CALL,))) as (ask, mock):
        got = ask([{"role": "user", "content": "Go."}], thread={"type": "create"})
        ask(use(CALL.id, "read")[1:], thread={"type": "continue", "previous_message_id": got.id})
    first, second = exchanges(mock)
    assert [message.role for message in second.original.messages] == ["user", "assistant", "tool"]
    assert (second.conversation, second.original.tools) == (first.conversation, None)


@pytest.mark.parametrize("first_is_paired", [True, False])
def test_each_side_of_a_compressor_gets_its_own_history_or_neither_does(first_is_paired):
    def turn(number, side, text):
        body = {"input": [{"type": "function_call_output", "call_id": f"c{number}", "output": text}]}
        body["previous_response_id"] = f"r{number - 1}"
        answer = wire.responses(
            Reply(calls=(ToolCall(f"c{number + 1}", "run"),), usage=USAGE), id=f"r{number}"
        )
        start, end = (number, 0.9) if side == "client" else (number + 0.1, 0.1)
        data = (json.dumps(each).encode() for each in (body, answer[0]))
        return seen("/v1/responses", *data, start, Place(side, side, str(number)), end)

    sides = [turn(1, "client", "one two"), turn(2, "client", "three four"), turn(2, "provider", "three")]
    *_, last = pair(sides + [turn(1, "provider", "one")] * first_is_paired)
    results = [
        [m.text for m in side.messages if m.role == "tool"] for side in (last.original, last.compressed)
    ]
    whole = [["one two", "three four"], ["one", "three"]]
    assert results == (whole if first_is_paired else [["three four"], ["three"]])


def test_websocket_lanes_keep_their_own_answers_and_may_fork():
    from openai.types.responses.responses_client_event import ResponseCreate

    socket = SocketSplitter("/v1/responses", {}, Place())

    def ask(lane, text, **fields):
        event = ResponseCreate(type="response.create", stream_id=lane, input=text, **fields)
        return socket.sent(event.to_json().encode(), 0)

    def answer(lane, text, id):
        _, events = wire.responses(Reply(text, usage=USAGE), id=id)
        return [socket.received(json.dumps(event | {"stream_id": lane}).encode(), 0) for event in events][-1]

    slow, fast = ask("a", "Slow?"), ask("b", "Fast?")
    assert (answer("b", "Fast.", "r2"), answer("a", "Slow.", "r1")) == (fast, slow)
    assert (slow.reply().text, fast.reply().text, socket.waiting) == ("Slow.", "Fast.", [])
    fork = ask("c", "And?", previous_response_id="r1")
    assert [message.text for message in fork.request.messages] == ["Slow?", "Slow.", "And?"]
