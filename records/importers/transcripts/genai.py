"""The request and the reply in a span, in each form that OpenTelemetry's GenAI conventions have had."""

import re
from collections import defaultdict
from typing import Any

from headroom_probes.records.importers.transcripts.entries import Entries
from headroom_probes.records.importers.transcripts.turns import chat_tools
from headroom_probes.records.model import Reply, Request, Usage
from headroom_probes.records.protocols.bodies import (
    Object,
    as_objects,
    count,
    mapping,
    objects,
    parse,
    string,
)
from headroom_probes.records.protocols.content import read_content
from headroom_probes.records.protocols.messages import add_message, as_reply
from headroom_probes.records.protocols.reading import Reading

type Events = list[tuple[str, Object]]

_OPERATIONS = ("chat", "generate_content", "text_completion", "completion")
_MESSAGE_EVENTS = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}
_INPUT = re.compile(r"gen_ai\.(input\.messages|prompt|prompt\.\d+\..*)")
_PART_TYPES = ("text", "tool_use", "tool_result", "image", "image_url", "thinking")


def operation(attributes: Object) -> str:
    return string(attributes.get("gen_ai.operation.name") or attributes.get("llm.request.type"))


def asks_a_model(attributes: Object) -> bool:
    if named := operation(attributes):
        return named in _OPERATIONS
    return bool(model(attributes)) or has_messages(attributes, [])


def model(attributes: Object) -> str:
    return string(attributes.get("gen_ai.response.model") or attributes.get("gen_ai.request.model"))


def has_messages(attributes: Object, events: Events) -> bool:
    return any(
        value and _INPUT.fullmatch(key) for key, value in _with_events(attributes, events).items()
    ) or any(name in _MESSAGE_EVENTS for name, _ in events)


def read(attributes: Object, events: Events, entries: Entries) -> tuple[Request, Reply | None]:
    if not has_messages(attributes, events):
        raise ValueError("it holds no GenAI messages: turn on the instrumentation's capture of content")
    fields = _with_events(attributes, events)
    asked = _listed(fields, "gen_ai.input.messages", "gen_ai.prompt") or [
        {"role": _MESSAGE_EVENTS[name], "tool_call_id": event.get("id")} | event
        for name, event in events
        if name in _MESSAGE_EVENTS
    ]
    answered = _listed(fields, "gen_ai.output.messages", "gen_ai.completion") or [
        _choice(event.get("message")) for name, event in events if name == "gen_ai.choice"
    ]
    reading = Reading()
    if instructions := _json_or_text(fields.get("gen_ai.system_instructions")):
        reading.system(read_content([_part(part, entries) for part in objects(instructions)] or instructions))
    for message in asked:
        add_message(reading, _as_chat(message, entries))
    tools = _listed(fields, "gen_ai.tool.definitions", "llm.request.functions")
    tools = [tool | {"parameters": _json_or_text(tool.get("parameters"))} for tool in tools]
    request = Request(tuple(reading.messages), chat_tools(tools))
    reading.messages.clear()
    # Further messages are other choices, which the agent did not go on with.
    for message in answered[:1]:
        add_message(reading, _as_chat(message | {"role": "assistant"}, entries))
    usage = _usage(fields)
    return request, as_reply(reading, usage) if answered or usage else None


def _with_events(attributes: Object, events: Events) -> Object:
    """Some instrumentations put the attributes that hold content on an event."""
    return {key: value for _, event in events for key, value in event.items()} | attributes


def _listed(fields: Object, key: str, older_key: str) -> list[Object]:
    """A list that is one attribute, or is spread over many: `gen_ai.prompt.0.role` and so on."""
    if whole := fields.get(key) or fields.get(older_key):
        try:
            return as_objects(parse(whole) if isinstance(whole, str) else whole, "it")
        except ValueError as error:
            raise ValueError(f"{key} cannot be read, and may have been cut to a limit: {error}") from error
    return _numbered(fields, older_key)


def _numbered(fields: Object, prefix: str) -> list[Object]:
    items: defaultdict[int, Object] = defaultdict(dict)
    for key, value in fields.items():
        if key.startswith(f"{prefix}."):
            number, _, rest = key[len(prefix) + 1 :].partition(".")
            if number.isdecimal():
                items[int(number)][rest] = value
    # An SDK drops attributes past its limit, which is 128 by default.
    if sorted(items) != list(range(len(items))):
        raise ValueError(f"some of {prefix} is missing: raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT")
    return [items[number] for number in range(len(items))]


def _choice(message: Any) -> Object:
    found = _json_or_text(message)
    return found if mapping(found).keys() & {"content", "tool_calls"} else {"content": message}


def _as_chat(message: Object, entries: Entries) -> Object:
    if "parts" in message:
        parts = [_part(part, entries) for part in as_objects(message["parts"], '"parts"')]
        has_results = any(part.get("type") == "tool_result" for part in parts)
        return {"role": "user" if has_results else message.get("role"), "content": parts}
    content = message.get("content")
    # A list of parts is stored as JSON text. A tool's own JSON must stay as it was written.
    if message.get("role") != "tool" and string(content).startswith("[{"):
        parts = objects(_json_or_text(content))
        if parts and all(part.get("type") in _PART_TYPES for part in parts):
            content = parts
        elif parts and any(part.keys() & {"toolUse", "toolResult"} for part in parts):
            raise entries.unknown("Bedrock content")
    calls = _json_or_text(message.get("tool_calls")) or _numbered(message, "tool_calls")
    if any(mapping(part).get("type") == "tool_use" for part in objects(content)):
        calls = []
    return message | {"content": content, "tool_calls": calls}


def _part(part: Object, entries: Entries) -> Object:
    """A part of a message, in Anthropic's form."""
    match part.get("type"):
        case "text":
            return {"type": "text", "text": part.get("content", part.get("text"))}
        case "tool_call" | "server_tool_call":
            return part | {"type": "tool_use", "input": part.get("arguments")}
        case "tool_call_response" | "server_tool_call_response":
            content = part.get("response", part.get("result", part.get("server_tool_call_response")))
            return {"type": "tool_result", "tool_use_id": part.get("id"), "content": content}
        case "blob" | "uri" | "file":
            return part | {"type": "file", "data": part.get("content"), "url": part.get("uri")}
        case "reasoning" | "thinking":
            return {"type": "reasoning"}
    raise entries.unknown(part.get("type"))


def _json_or_text(value: Any) -> Any:
    try:
        return parse(value) if string(value).startswith(("[", "{")) else value
    except ValueError:
        return value


def _usage(fields: Object) -> Usage | None:
    def first(*names: str) -> int:
        values = (fields.get(f"gen_ai.usage.{name}") for name in names)
        return next(filter(None, (count(int(str(v)) if string(v).isdecimal() else v) for v in values)), 0)

    total = first("input_tokens", "prompt_tokens")
    read = first("cache_read.input_tokens", "cache_read_input_tokens")
    written = first("cache_creation.input_tokens", "cache_write.input_tokens", "cache_creation_input_tokens")
    # The conventions count cached tokens as input. Some instrumentations of Anthropic do not.
    total += read + written if total < read + written else 0
    return Usage(total, first("output_tokens", "completion_tokens"), read, written) if total else None
