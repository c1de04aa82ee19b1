"""OpenAI's chat completions, which most other providers and gateways speak too."""

import re
from typing import Any

from headroom_probes.records.model import Message, Reply, Request, Usage
from headroom_probes.records.protocols.bodies import Object, as_objects, count, mapping, objects, string
from headroom_probes.records.protocols.messages import add_message, add_messages, as_reply
from headroom_probes.records.protocols.protocol import Answer, Protocol
from headroom_probes.records.protocols.reading import Reading, definition
from headroom_probes.records.protocols.streams import join_deltas


class OpenAIChat(Protocol):
    name = "openai"
    route = re.compile(r"/chat/completions$")
    beside_messages = ("model", "tools", "functions")

    def _read(self, body: Object) -> Reading:
        reading = Reading()
        add_messages(reading, body.get("messages"))
        for key in ("tools", "functions"):
            tools = as_objects(body.get(key) or [], f'"{key}"')
            for tool in tools:
                fields = mapping(tool.get("function") or tool.get("custom")) or tool
                reading.tool(tools, tool, fields, "parameters")
        return reading

    def answered(self, body: Object, whole: Object, answer: Answer) -> Object:
        def result(fields: Object) -> str:
            return answer(string(fields.get("name")), string(fields.get("arguments")))

        message = mapping(_first_choice(whole).get("message"))
        # An empty "reasoning_content" has to go back too.
        added = [{key: value for key, value in message.items() if value or value == ""}]
        for call in objects(message.get("tool_calls")):
            text = result(mapping(call.get("function")))
            added.append({"role": "tool", "tool_call_id": call.get("id"), "content": text})
        if legacy := mapping(message.get("function_call")):
            added.append({"role": "function", "name": legacy.get("name"), "content": result(legacy)})
        return body | {"messages": [*body["messages"], *added]}

    def _add_tools(self, body: Object, definitions: list[Object]) -> None:
        # The older "functions" cannot stand beside "tools".
        if body.get("functions"):
            body["functions"] += definitions
        else:
            body["tools"] = [*(body.get("tools") or []), *map(_wire_tool, definitions)]

    def _join(self, events: list[Object]) -> Object:
        deltas = [mapping(_first_choice(event).get("delta")) for event in events]
        message = _other_fields(deltas, "content", "refusal", "tool_calls", "function_call")
        message |= {"role": "assistant", "content": _joined(deltas, "content") or None}
        if refusal := _joined(deltas, "refusal"):
            message["refusal"] = refusal
        if calls := _join_calls([call for delta in deltas for call in objects(delta.get("tool_calls"))]):
            message["tool_calls"] = calls
        if legacy := objects([delta.get("function_call") for delta in deltas]):
            message["function_call"] = _join_function(legacy, "arguments")
        usage = next((event["usage"] for event in reversed(events) if event.get("usage")), None)
        return {"choices": [{"index": 0, "message": message}], "usage": usage}

    def _reply(self, whole: Object) -> Reply:
        as_objects(whole.get("choices"), 'the reply\'s "choices"')
        reading = Reading()
        add_message(reading, mapping(_first_choice(whole).get("message")) | {"role": "assistant"})
        return as_reply(reading, read_usage(whole.get("usage")))


def to_wire(request: Request) -> Object:
    """A request's `messages` and `tools`, with one wire message for each of its messages."""
    body: Object = {"messages": [_wire_message(message) for message in request.messages]}
    if request.tools:
        body["tools"] = [_wire_tool(definition(tool)) for tool in request.tools]
    return body


def read_usage(raw: Any) -> Usage | None:
    if not (usage := mapping(raw)):
        return None
    details = mapping(usage.get("prompt_tokens_details"))
    # The second of each pair is what DeepSeek and LiteLLM call it.
    read = details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens")
    written = details.get("cache_write_tokens") or usage.get("cache_creation_input_tokens")
    return Usage(*map(count, (usage.get("prompt_tokens"), usage.get("completion_tokens"), read, written)))


def _wire_message(message: Message) -> Object:
    if message.role == "tool":
        return {"role": "tool", "tool_call_id": message.call_id, "content": message.text}
    if not message.calls:
        return {"role": message.role, "content": message.text}
    calls = [
        {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
        for call in message.calls
    ]
    return {"role": message.role, "content": message.text or None, "tool_calls": calls}


def _wire_tool(fields: Object) -> Object:
    return {"type": "function", "function": fields}


def _first_choice(event: Object) -> Object:
    return next((choice for choice in objects(event.get("choices")) if not choice.get("index")), {})


def _joined(pieces: list[Object], key: str) -> str:
    return "".join(string(piece.get(key)) for piece in pieces)


def _join_calls(pieces: list[Object]) -> list[Object]:
    calls: list[list[Object]] = []
    by_index: dict[int, list[Object]] = {}
    for piece in pieces:
        index = count(piece.get("index"))
        # Some providers give every call the index 0, so a new id starts a new call too.
        if index not in by_index or piece.get("id") not in (None, "", by_index[index][0].get("id")):
            calls.append([])
            by_index[index] = calls[-1]
        by_index[index].append(piece)
    return [_join_call(call) for call in calls]


def _join_call(pieces: list[Object]) -> Object:
    kind, key = ("custom", "input") if "custom" in pieces[0] else ("function", "arguments")
    fields = _join_function([mapping(piece.get(kind)) for piece in pieces], key)
    return _other_fields(pieces, "index", kind) | {"id": pieces[0].get("id"), "type": kind, kind: fields}


def _other_fields(pieces: list[Object], *known: str) -> Object:
    """What a provider adds and wants back, such as "reasoning_content" or a signature in "extra_content"."""
    return join_deltas([{key: piece[key] for key in piece if key not in known} for piece in pieces])


def _join_function(pieces: list[Object], key: str) -> Object:
    name = next((piece["name"] for piece in pieces if piece.get("name")), "")
    return {"name": name, key: _joined(pieces, key)}
