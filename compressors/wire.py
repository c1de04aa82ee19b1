"""What Headroom's library and a `/v1/compress` server have in common: wire messages in and out."""

import functools
from collections import defaultdict, deque
from typing import Any

import msgspec

from headroom_probes.records.markers.definitions import MarkerSet
from headroom_probes.records.model import Request, Tool
from headroom_probes.records.protocols import openai_chat, read_messages

DEFAULT_MODEL = "gpt-4o"
"""For a request that names none. Headroom takes its tokenizer from the model."""
_REMEMBERED_TEXTS = 256
"""Each turn sends the earlier results again. This is about as many as one request holds changed."""


def retrieval_tool(name: str, argument: str) -> Tool:
    parameters = {"type": "object", "properties": {argument: {"type": "string"}}, "required": [argument]}
    description = "Get the whole of a tool result that was shortened."
    definition = {"name": name, "description": description, "parameters": parameters}
    return Tool(name, msgspec.json.encode(definition).decode())


def offering(request: Request, tool: Tool) -> Request:
    tools = request.tools or ()
    if any(offered.name == tool.name for offered in tools):
        return request
    return msgspec.structs.replace(request, tools=(*tools, tool))


HEADROOM_RETRIEVE = retrieval_tool("headroom_retrieve", "hash")


def with_headroom_tool(original: Request, compressed: Request) -> Request:
    """Headroom leaves it to its caller to offer the tool that follows its markers."""
    pairs = zip(original.messages, compressed.messages, strict=True)
    if any(before.text != after.text and _has_headroom_marker(after.text) for before, after in pairs):
        return offering(compressed, HEADROOM_RETRIEVE)
    return compressed


@functools.lru_cache(maxsize=_REMEMBERED_TEXTS)
def _has_headroom_marker(text: str) -> bool:
    return any(HEADROOM_RETRIEVE.name in marker.style.tools for marker in MarkerSet.builtin().find(text))


def wire_tools(request: Request) -> list[Any]:
    tools: list[Any] = openai_chat.to_wire(Request(tools=request.tools)).get("tools", [])
    return tools


def with_wire_tools(request: Request, answered: list[Any]) -> Request:
    """The request with the tools of an answer. One that came back as it was sent keeps its own text."""
    sent = wire_tools(request)
    if answered == sent:
        return request
    tools: list[Tool] = []
    for tool in answered:
        if request.tools and tool in sent:
            tools.append(request.tools[sent.index(tool)])
        else:
            tools += openai_chat.OpenAIChat().read_request({"messages": [], "tools": [tool]}).tools or ()
    return msgspec.structs.replace(request, tools=tuple(tools))


def with_wire_results(request: Request, wire_messages: list[Any]) -> Request:
    return with_results_of(request, read_messages(wire_messages))


def with_results_of(request: Request, answer: Request) -> Request:
    """The request with the tool results of an answer. One that the answer lacks was compressed to nothing."""
    found: defaultdict[str, deque[tuple[str, int]]] = defaultdict(deque)
    for index, message in enumerate(answer.messages):
        if message.role == "tool":
            found[message.call_id].append(
                (message.text, answer.positions[index] if answer.positions else index)
            )
    texts, positions = {}, [-1] * len(request.messages)
    # From the end: ids can repeat, and it is old results that get dropped.
    for index, message in reversed(list(enumerate(request.messages))):
        if message.role == "tool":
            text, positions[index] = found[message.call_id].pop() if found[message.call_id] else ("", -1)
            if text != message.text:
                texts[index] = text
    in_place = all(position in (index, -1) for index, position in enumerate(positions))
    # Pointers to earlier results count messages as the compressor saw them.
    return msgspec.structs.replace(
        request.with_results(texts), positions=() if in_place else tuple(positions)
    )
