"""Messages in OpenAI's chat form or in Anthropic's. The forms never clash, so one reader serves both."""

from typing import Any

from headroom_probes.records.model import ContextEdit, Message, Reply, Request, Role, ToolCall, Usage
from headroom_probes.records.protocols.bodies import Object, as_object, as_objects, objects, string
from headroom_probes.records.protocols.content import Content, read_content
from headroom_probes.records.protocols.protocol import shallow_enough
from headroom_probes.records.protocols.reading import Reading, read_role
from headroom_probes.records.protocols.rewriting import ResultContent, is_from_program

_SILENCE = Content()


def read_message(raw: Object) -> tuple[Message, ...]:
    """One wire message. It becomes several where it holds several tool results."""
    return read_messages([raw]).messages


def read_messages(raw: list[Any]) -> Request:
    """A list of wire messages, as a request whose tools are unknown."""
    reading = Reading()
    reading.tools_known = False
    with shallow_enough():
        add_messages(reading, raw)
    return reading.request()


def add_messages(reading: Reading, raw: Any) -> None:
    for position, message in enumerate(as_objects(raw, '"messages"')):
        reading.position = position
        add_message(reading, message)


def add_message(reading: Reading, raw: Object) -> None:
    content = raw.get("content")
    if raw.get("role") in ("tool", "function"):
        call_id = reading.calls.answer(raw.get("tool_call_id"), raw.get("name") or raw.get("tool_name"))
        _add_result(reading, call_id, raw, writable=True)
        return
    role = read_role(raw.get("role"))
    if isinstance(content, str) or content is None:
        # Most messages are like this, and the recorder reads every one at every turn.
        text = content or raw.get("refusal")
        reading.say(role, Content(string(text)) if text else _SILENCE, _chat_calls(reading, raw))
        return
    if not isinstance(content, list | dict):
        raise ValueError("a message's content is neither text nor a list of parts")
    parts = content if isinstance(content, list) else [content or raw.get("refusal")]
    start = 0
    for index, part in enumerate(parts):
        if isinstance(part, dict) and _is_result(part):
            _add_speech(reading, role, parts[start:index], {}, even_empty=False)
            call_id = reading.calls.answer(part.get("tool_use_id"))
            # Any other kind comes from a tool that the provider ran, and must go back as it came.
            _add_result(reading, call_id, part, writable=part.get("type") == "tool_result")
            start = index + 1
        elif isinstance(part, dict) and part.get("type") == "compaction" and string(part.get("content")):
            # One with no content is a compaction that failed, which the provider ignores.
            _add_speech(reading, role, parts[start:index], {}, even_empty=False)
            reading.summary(part["content"])
            start = index + 1
    _add_speech(reading, role, parts[start:], raw, even_empty=start == 0)


def as_reply(reading: Reading, usage: Usage | None) -> Reply:
    """What the assistant said and called in the messages that were read."""
    said = [message for message in reading.messages if message.role == "assistant"]
    text = "\n".join(message.text for message in said if message.text and not message.compaction)
    edits = tuple(ContextEdit(message.compaction, message.text) for message in said if message.compaction)
    return Reply(text, tuple(call for message in said for call in message.calls), usage, edits=edits)


def _is_result(part: Object) -> bool:
    return "tool_use_id" in part or string(part.get("type")).endswith("tool_result")


def _add_result(reading: Reading, call_id: str, result: Object, *, writable: bool) -> None:
    content = result.get("content")
    failed = (
        result.get("is_error") is True
        or result.get("status") == "failed"
        or (isinstance(content, dict) and string(content.get("type")).endswith("_error"))
    )
    plain = ResultContent(result, "content", "text") if writable else None
    reading.result(call_id, read_content(content, result=True), plain, is_error=failed)


def _add_speech(reading: Reading, role: Role, parts: list[Any], raw: Object, *, even_empty: bool) -> None:
    calls = [
        reading.calls.call(part.get("id"), part.get("name"), part.get("input"))
        for part in parts
        if isinstance(part, dict) and string(part.get("type")).endswith("tool_use")
    ]
    reading.program_calls.update(string(part.get("id")) for part in objects(parts) if is_from_program(part))
    calls += _chat_calls(reading, raw)
    content = read_content(parts)
    if even_empty or calls or any(content):
        reading.say(role, content, tuple(calls))


def _chat_calls(reading: Reading, raw: Object) -> tuple[ToolCall, ...]:
    calls = as_objects(raw["tool_calls"], '"tool_calls"') if raw.get("tool_calls") else []
    if raw.get("function_call"):
        calls = [*calls, {"function": raw["function_call"]}]
    return tuple([_chat_call(reading, call) for call in calls])


def _chat_call(reading: Reading, call: Object) -> ToolCall:
    fields = as_object(call.get("function") or call.get("custom") or call, "a tool call")
    arguments = fields["arguments"] if "arguments" in fields else fields.get("input", fields.get("args"))
    return reading.calls.call(call.get("id"), fields.get("name"), arguments)
