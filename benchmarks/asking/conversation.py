"""Gives a model a question and a tool result, and serves its tool calls until it answers."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import msgspec

from headroom_probes.records.model import Message, Reply, Request, Tool, ToolCall

MAX_ROUNDS = 5
"""Allows several retrievals in a row, and limits the cost of a model that never stops calling tools."""


class Round(NamedTuple):
    request: Request
    reply: Reply


def with_context(
    question: str,
    context: str,
    *,
    system: str = "",
    tool: str = "fetch_context",
    call_id: str = "call_context",
    tools: tuple[Tool, ...] | None = (),
) -> Request:
    """A request with `context` as the result of a call to `tool`, since compressors skip user messages."""
    messages = (
        Message("user", question),
        Message("assistant", calls=(ToolCall(call_id, tool),)),
        Message("tool", context, call_id=call_id),
    )
    return Request((Message("system", system), *messages) if system else messages, tools)


def converse(
    request: Request, ask: Callable[[Request], Reply], serve: Callable[[ToolCall], Message]
) -> Iterator[Round]:
    """Yields each round, until a reply calls no tool or `MAX_ROUNDS` is reached.

    `serve` gives the result of one tool call. Nothing is served or sent until the next round is asked for,
    so a caller stops the conversation by leaving its loop.
    """
    for number in range(1, MAX_ROUNDS + 1):
        reply = ask(request)
        yield Round(request, reply)
        if not reply.calls or number == MAX_ROUNDS:
            return
        added = (Message("assistant", reply.text, reply.calls), *map(serve, reply.calls))
        request = msgspec.structs.replace(request, messages=(*request.messages, *added))
