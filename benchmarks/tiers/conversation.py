"""Puts a context into a request as a tool result, and talks to the model until it answers."""

from collections.abc import Callable
from typing import NamedTuple

import msgspec

from headroom_probes.records.files import parse_json
from headroom_probes.records.markers.definitions import MarkerSet
from headroom_probes.records.model import Message, Reply, Request, ToolCall
from headroom_probes.records.text.tokens import estimate_tokens

_MOST_TURNS = 5
_NO_ENTRY = "Error: no such entry."
_NO_TOOL = "Error: that tool cannot be called. Answer from the results above."


class Turn(NamedTuple):
    request: Request
    reply: Reply


def with_context(
    question: str, context: str, *, system: str = "", tool: str = "fetch_context", arguments: str = "{}"
) -> Request:
    """Compressors leave a user's words alone, so context in a user message would exercise nothing."""
    messages = (
        Message("user", question),
        Message("assistant", calls=(ToolCall("call_context", tool, arguments),)),
        Message("tool", context, call_id="call_context"),
    )
    return Request((Message("system", system), *messages) if system else messages, tools=())


def request_tokens(request: Request) -> int:
    """An estimate for all that is sent: markers and the retrieval tool count too."""
    texts = [tool.definition for tool in request.tools or ()]
    for message in request.messages:
        texts += [message.text, *(part for call in message.calls for part in (call.name, call.arguments))]
    return sum(map(estimate_tokens, texts))


def converse(
    original: Request,
    sent: Request,
    ask: Callable[[Request], Reply],
    retrieve: Callable[[str], str | None],
    turns: list[Turn],
) -> int:
    """Adds each turn to `turns`, which so outlives a failure, and gives the number of retrievals.

    It ends at a text, or at calls to the task's own tools. A model that only ever retrieves has no answer.
    """
    own = {tool.name for tool in original.tools or ()}
    added = {tool.name for tool in sent.tools or ()} - own
    retrievals = 0
    while True:
        reply = ask(sent)
        turns.append(Turn(sent, reply))
        retrieving = any(call.name in added for call in reply.calls)
        if not reply.calls or (own and not retrieving) or len(turns) == _MOST_TURNS:
            return retrievals
        messages = [Message("assistant", reply.text, reply.calls)]
        for call in reply.calls:
            retrievals += call.name in added
            text = retrieve(_handle(call)) if call.name in added else None
            refusal = _NO_ENTRY if call.name in added else _NO_TOOL
            messages.append(Message("tool", text or refusal, call_id=call.id, is_error=not text))
        sent = msgspec.structs.replace(sent, messages=(*sent.messages, *messages))


def _handle(call: ToolCall) -> str:
    if handle := MarkerSet.builtin().retrieval(call):
        return handle
    try:
        arguments = parse_json(call.arguments)
    except ValueError:
        return call.arguments
    return str(next(iter(arguments.values()), "") if isinstance(arguments, dict) else arguments)
