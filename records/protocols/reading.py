"""Collects a request as a protocol walks its body, and remembers where each result and tool stood."""

from typing import Any, NamedTuple

import msgspec

from headroom_probes.records.model import Message, Request, Role, SummaryKind, Tool, ToolCall
from headroom_probes.records.protocols.bodies import Object, as_object, compact, parse, string
from headroom_probes.records.protocols.calls import Calls
from headroom_probes.records.protocols.content import Content
from headroom_probes.records.protocols.rewriting import PlainText, result_texts

OUTSIDE = -1
"""The position of a message that is not in the body's list, such as Anthropic's `system`."""

_ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "assistant": "assistant",
    "model": "assistant",
}


class _WireTool(NamedTuple):
    tool: Tool
    siblings: list[Object]
    entry: Object
    fields: Object
    schema_key: str
    schema_in: Object


class Reading:
    def __init__(self) -> None:
        self.messages: list[Message] = []
        self.calls = Calls()
        self.position = OUTSIDE
        """Where on the wire the messages now being added stand."""
        self.tools_known = True
        self.program_calls: set[str] = set()
        """The ids of calls whose results go to code that the provider runs."""
        self._positions: list[int] = []
        self._writers: list[tuple[int, PlainText | None]] = []
        self._tools: list[_WireTool] = []

    def say(self, role: Role, content: Content, calls: tuple[ToolCall, ...] = ()) -> None:
        if role == "user":
            self.calls.end_turn()
        self._add(Message(role, content.text, calls, "", False, content.attachments))

    def summary(self, text: str, kind: SummaryKind = "summary") -> None:
        """Add the provider's summary of the conversation so far."""
        self._add(Message("assistant", text, compaction=kind))

    def call(self, call: ToolCall) -> None:
        """Add a call that stands alone on the wire to the assistant's message before it."""
        if self.messages and (last := self.messages[-1]).role == "assistant" and not last.compaction:
            self.messages[-1] = msgspec.structs.replace(last, calls=(*last.calls, call))
        else:
            self.say("assistant", Content(), (call,))

    def system(self, content: Content) -> None:
        if any(content):
            self.say("system", content)

    def result(
        self, call_id: str, content: Content, plain: PlainText | None, *, is_error: bool = False
    ) -> None:
        """Add a tool result. `plain` is None if it must reach the provider as it is."""
        message = Message("tool", content.text, (), call_id, is_error, content.attachments)
        self._writers.append((len(self.messages), None if call_id in self.program_calls else plain))
        self._add(message)

    def tool(
        self,
        siblings: list[Object],
        entry: Object,
        fields: Object,
        schema_key: str,
        schema_in: Object | None = None,
    ) -> None:
        """Add the tool `entry` of the list `siblings`.

        Its name and description are in `fields`. So is its schema, unless `schema_in` is given.
        """
        schema_in = fields if schema_in is None else schema_in
        # A provider's own tool may have only a type, or only a key. Its settings can hold credentials.
        name = string(fields.get("name")) or string(entry.get("type")) or next(iter(entry), "")
        tool = make_tool(name, string(fields.get("description")), schema_in.get(schema_key))
        self._tools.append(_WireTool(tool, siblings, entry, fields, schema_key, schema_in))

    def request(self) -> Request:
        tools = tuple(wire.tool for wire in self._tools)
        positions = wire_positions(self._positions)
        return Request(tuple(self.messages), tools if tools or self.tools_known else None, positions)

    def plain_request(self) -> Request:
        return self.request().with_results({at: plain.read() if plain else "" for at, plain in self._writers})

    def write_results(self, compressed: Request) -> None:
        texts = result_texts(self.messages, compressed)
        for index, plain in self._writers:
            text = texts[index]
            if plain and text != self.messages[index].text and plain.read() not in (text, ""):
                plain.write(text)

    def write_tools(self, tools: tuple[Tool, ...]) -> list[Object]:
        """Change or remove the body's tools to match `tools`. Gives the definitions that it still lacks."""
        wanted = list(tools)
        for wire in self._tools:
            same_name = [tool for tool in wanted if tool.name == wire.tool.name]
            if not same_name:
                wire.siblings.remove(wire.entry)
                continue
            wanted.remove(same_name[0])
            old, new = definition(wire.tool), definition(same_name[0])
            if new["description"] != old["description"]:
                wire.fields["description"] = new["description"]
            if new["parameters"] != old["parameters"]:
                wire.schema_in[wire.schema_key] = new["parameters"]
        return [definition(tool) for tool in wanted]

    def _add(self, message: Message) -> None:
        self.messages.append(message)
        self._positions.append(self.position)


def wire_positions(positions: list[int]) -> tuple[int, ...]:
    """A request's `positions`, which is empty when each message stands at its own index."""
    return () if positions == list(range(len(positions))) else tuple(positions)


def read_role(value: Any) -> Role:
    if not (value and isinstance(value, str)):
        raise ValueError("a message has no role")
    if value not in _ROLES:
        raise ValueError(f"a message has the unknown role {value[:40]!r}")
    return _ROLES[value]


def make_tool(name: str, description: str, parameters: Any) -> Tool:
    return Tool(name, compact({"name": name, "description": description, "parameters": parameters or {}}))


def definition(tool: Tool) -> Object:
    fields = as_object(parse(tool.definition), "a tool definition")
    return {
        "name": tool.name,
        "description": string(fields.get("description")),
        "parameters": fields.get("parameters") or {},
    }
