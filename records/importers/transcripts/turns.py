"""Makes exchanges for the clients that store each reply whole, so that its end need not be looked for."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import Any

from headroom_probes.records.model import Exchange, Message, Reply, Request, Role, Tool, ToolCall, Usage
from headroom_probes.records.protocols.bodies import Object, as_objects, compact, count, string
from headroom_probes.records.protocols.content import read_content
from headroom_probes.records.protocols.openai_chat import OpenAIChat
from headroom_probes.records.storage.schema import to_bytes


class Turns:
    """One conversation. A reader keeps `history` as the client did, and calls `reply` for each reply."""

    def __init__(self, session: str) -> None:
        self.session, self.model = session, ""
        self.tools: tuple[Tool, ...] | None = None
        self.history: list[Message] = []
        self._count = 0
        self._id, self._time = session, 0.0

    def reply(self, said: Message, time: float, usage: Usage | None = None) -> Exchange:
        """The turn that gave `said`, which then joins the history."""
        exchange = self.turn(said, time, usage)
        if said.text or said.calls:
            self.history.append(said)
        return exchange

    def turn(self, said: Message, time: float, usage: Usage | None = None) -> Exchange:
        self._count += 1
        # A fork copies its source's turns under new ids. Named by time and content, each counts once.
        mark = compact([time or [self.session, self._count], said.text, [call.id for call in said.calls]])
        self._id, self._time = hashlib.sha256(to_bytes(mark)).hexdigest()[:16], time
        return self._exchange(self._id, Reply(said.text, said.calls, usage))

    def finish(self) -> Iterator[Exchange]:
        """One more turn, with no reply, if the conversation ends on tool results."""
        if next((m.role for m in reversed(self.history) if m.role in ("assistant", "tool")), "") == "tool":
            yield self._exchange(f"{self._id}:end", None)

    def _exchange(self, id: str, reply: Reply | None) -> Exchange:
        return Exchange(
            id=id,
            original=Request(tuple(self.history), self.tools),
            compressed=None,
            time=self._time,
            mode="capture",
            model=self.model,
            session=self.session,
            reply=reply,
        )


def checked_parts(content: Any) -> list[Object]:
    """Content that must be a list of parts. `said` would leave out a damaged one without a word."""
    parts = as_objects(content, "its content")
    if not all(isinstance(part.get("text"), str) for part in parts if part.get("type") == "text"):
        raise ValueError("a text part holds no text")
    return parts


def said(role: Role, content: Any, calls: Iterable[ToolCall] = ()) -> Message:
    text, attachments = read_content(content)
    return Message(role, text, tuple(calls), attachments=attachments)


def tool_call(id: Any, name: Any, arguments: Any) -> ToolCall:
    if not string(id):
        raise ValueError("a tool call has no id")
    return ToolCall(id, string(name), arguments if isinstance(arguments, str) else compact(arguments or {}))


def tool_result(id: Any, content: Any, *, is_error: bool = False) -> Message:
    if not string(id):
        raise ValueError("a tool result names no call")
    text, attachments = read_content(content, result=True)
    return Message("tool", text, (), id, is_error, attachments)


def chat_tools(definitions: list[Object]) -> tuple[Tool, ...] | None:
    return OpenAIChat().read_request({"messages": [], "tools": definitions}).tools or None


def usage_apart(fresh: Any, output: Any, read: Any, written: Any) -> Usage | None:
    """Usage from a client whose count of input leaves out the cached tokens."""
    total = count(fresh) + count(read) + count(written)
    return Usage(total, count(output), count(read), count(written)) if total else None


def from_milliseconds(value: Any) -> float:
    return count(value) / 1000
