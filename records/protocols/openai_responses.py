"""OpenAI's Responses API, over HTTP and over its WebSocket."""

import re
from collections import defaultdict
from typing import Any

import msgspec

from headroom_probes.records.model import Message, Reply, Request, Tool, Usage
from headroom_probes.records.protocols.bodies import (
    Object,
    as_objects,
    count,
    mapping,
    objects,
    string,
)
from headroom_probes.records.protocols.content import (
    Content,
    attachment,
    read_content,
    read_json,
)
from headroom_probes.records.protocols.messages import add_message, as_reply
from headroom_probes.records.protocols.protocol import Answer, Protocol, shallow_enough
from headroom_probes.records.protocols.reading import OUTSIDE, Reading
from headroom_probes.records.protocols.rewriting import ResultContent, is_from_program

_ARGUMENT_KEYS = ("arguments", "input", "action", "actions", "operation", "queries", "code")
# A tool that the provider runs has its result inside the item of its call.
_HOSTED_RESULT_KEYS = ("error", "output", "outputs", "results")
_LABELS = ("type", "id", "call_id", "status")
_STORED = ("prompt", "previous_response_id", "conversation")
_TOOL_ITEMS = ("additional_tools", "tool_search_output")
ENDINGS = ("response.completed", "response.incomplete", "response.failed", "response.done")


class OpenAIResponses(Protocol):
    name = "openai-responses"
    route = re.compile(r"/responses$")

    def previous_id(self, body: Object) -> str | None:
        return string(body.get("previous_response_id")) or (None if body.get("store") is False else "")

    def _read(self, body: Object) -> Reading:
        reading = Reading()
        reading.system(read_content(body.get("instructions")))
        for position, item in enumerate(_items(body)):
            reading.position = position
            add_item(reading, item)
        _add_item_tools(reading, body)
        _add_tool_list(reading, body)
        # What the provider has stored can bring tools of its own.
        reading.tools_known = not any(body.get(key) for key in _STORED)
        return reading

    def answered(self, body: Object, whole: Object, answer: Answer) -> Object:
        said = objects(whole.get("output"))
        if body.get("store") is False:
            # Reasoning with no encrypted content is only an id, which the provider has not stored.
            said = [item for item in said if item.get("type") != "reasoning" or item.get("encrypted_content")]
        results = [
            {
                "type": f"{item['type']}_output",
                "call_id": item.get("call_id"),
                "output": answer(string(item.get("name")), string(item.get("arguments"))),
            }
            for item in said
            if item.get("type") in ("function_call", "custom_tool_call")
        ]
        # A stored conversation already holds what was sent and said.
        earlier = [] if body.get("conversation") else [*_items(body), *said]
        return body | {"input": [*earlier, *results]}

    def _add_tools(self, body: Object, definitions: list[Object]) -> None:
        if body.get("prompt") and "tools" not in body:
            raise ValueError("a tool cannot be added to those of a stored prompt")
        added = [{"type": "function", **fields, "strict": False} for fields in definitions]
        body["tools"] = [*(body.get("tools") or []), *added]

    def _join(self, events: list[Object]) -> Object:
        response: Object = {}
        items: dict[int, Object] = {}
        pieces: defaultdict[int, list[str]] = defaultdict(list)
        for event in events:
            kind, index = event.get("type"), count(event.get("output_index"))
            response = mapping(event.get("response")) or response
            if kind in ("response.output_item.added", "response.output_item.done"):
                items[index] = mapping(event.get("item"))
                pieces.pop(index, None)
            elif kind in ("response.output_text.delta", "response.function_call_arguments.delta"):
                pieces[index].append(string(event.get("delta")))
        # Pieces are left only for the items that a cut-off stream never finished.
        for index, texts in pieces.items():
            item = items.setdefault(index, {"role": "assistant"})
            item["arguments" if "call_id" in item else "content"] = "".join(texts)
        # The backend of a ChatGPT login leaves the output out of its last event.
        return response | {"output": response.get("output") or list(items.values())}

    def _reply(self, whole: Object) -> Reply:
        reading = Reading()
        for item in as_objects(whole.get("output"), 'the reply\'s "output"'):
            add_item(reading, item)
        return as_reply(reading, read_usage(whole.get("usage")))


class ResponsesCompact(OpenAIResponses):
    """Asks for a conversation's encrypted summary."""

    route = re.compile(r"/responses/compact$")

    def _reply(self, whole: Object) -> Reply:
        # The output repeats the items that were kept, which the model did not say now.
        return msgspec.structs.replace(super()._reply(whole), text="", calls=())


def add_item(reading: Reading, item: Object) -> None:
    kind = string(item.get("type"))
    if kind.endswith("_output"):
        _add_output(reading, item)
    elif kind.endswith("_call"):
        _add_call(reading, item, kind)
    elif kind == "compaction":
        reading.summary("", "encrypted_summary")
    elif kind == "message" or (not kind and "role" in item):
        add_message(reading, item)
    elif kind == "agent_message":
        # Another agent's task or answer, which the model reads as it does a prompt.
        add_message(reading, item | {"role": "user"})


def read_usage(raw: Any) -> Usage | None:
    if not (usage := mapping(raw)):
        return None
    details = mapping(usage.get("input_tokens_details"))
    cached = (details.get("cached_tokens"), details.get("cache_write_tokens"))
    return Usage(*map(count, (usage.get("input_tokens"), usage.get("output_tokens"), *cached)))


def _items(body: Object) -> list[Object]:
    items = body.get("input")
    if isinstance(items, str):
        return [{"role": "user", "content": items}]
    if items is None and any(key in body for key in _STORED):
        return []
    return as_objects(items, '"input"')


def _add_call(reading: Reading, item: Object, kind: str) -> None:
    arguments = next((item[key] for key in _ARGUMENT_KEYS if key in item), None)
    name = item.get("name") or kind.removesuffix("_call")
    call = reading.calls.call(item.get("call_id") or item.get("id"), name, arguments)
    reading.call(call)
    if is_from_program(item):
        reading.program_calls.add(call.id)
    if key := next((key for key in _HOSTED_RESULT_KEYS if item.get(key)), None):
        content = Content(item[key]) if isinstance(item[key], str) else read_json(item[key])
        reading.result(reading.calls.answer(call.id), content, None, is_error=key == "error")


def _add_output(reading: Reading, item: Object) -> None:
    output = item.get("output", {key: value for key, value in item.items() if key not in _LABELS})
    screenshot = attachment(output)
    content = Content("", (screenshot,)) if screenshot else read_content(output, result=True)
    # Other tools' outputs have a fixed structure, which a text cannot stand in for.
    writable = isinstance(output, str) or item["type"] in ("function_call_output", "custom_tool_call_output")
    call_id = reading.calls.answer(item.get("call_id") or item.get("id"))
    plain = ResultContent(item, "output", "input_text") if writable and not is_from_program(item) else None
    reading.result(call_id, content, plain, is_error=item.get("status") == "failed")


def item_tools(body: Object) -> tuple[Tool, ...]:
    """The tools that stand in the input, as Codex's do. Unlike the others, they last into later turns."""
    reading = Reading()
    with shallow_enough():
        _add_item_tools(reading, body)
    return reading.request().tools or ()


def _add_item_tools(reading: Reading, body: Object) -> None:
    for item in _items(body):
        if item.get("type") in _TOOL_ITEMS:
            _add_tool_list(reading, item)


def _add_tool_list(reading: Reading, body_or_item: Object) -> None:
    tools = as_objects(body_or_item.get("tools") or [], '"tools"')
    for tool in tools:
        if objects(tool.get("tools")):
            _add_tool_list(reading, tool)
        else:
            reading.tool(tools, tool, tool, "parameters")


def _instruction_count(request: Request) -> int:
    return int(request.positions[:1] == (OUTSIDE,) and request.messages[0].role == "system")


def continued(earlier: Request, reply: Reply, new: Request, lasting: tuple[Tool, ...]) -> Request:
    """All that the model sees of a request that names the reply to `earlier` as its previous response."""
    # Instructions are the one thing that a response does not pass on.
    history = earlier.messages[_instruction_count(earlier) :]
    for edit in reply.edits:
        if edit.kind == "summary":
            history += (Message("assistant", edit.summary, compaction="summary"),)
        elif edit.kind == "encrypted_summary":
            history += (Message("assistant", compaction="encrypted_summary"),)
    if reply.text or reply.calls:
        history += (Message("assistant", reply.text, reply.calls),)
    start = _instruction_count(new)
    positions = new.positions or tuple(range(len(new.messages)))
    return msgspec.structs.replace(
        new,
        tools=lasting + tuple(tool for tool in new.tools or () if tool not in lasting),
        messages=new.messages[:start] + history + new.messages[start:],
        positions=positions[:start] + (OUTSIDE,) * len(history) + positions[start:],
    )
