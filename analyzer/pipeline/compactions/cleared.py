"""Finds the results that a client, or its provider, cleared or cut short in the course of a conversation.

A transcript has only one side of each request. The other is the result as an earlier turn had it, or as
the transcript stored it.
"""

import dataclasses

from msgspec.structs import replace

from headroom_probes.records.model import Exchange, Message, Request
from headroom_probes.records.prefixes import shared_start

_CONVERSATIONS = 64
_CLEARED = "[Cleared by context management]"
"""Stands for the provider's own placeholder, which its reply does not give."""


@dataclasses.dataclass(slots=True)
class _Conversation:
    sent: tuple[Message, ...] = ()
    whole: tuple[Message, ...] = ()
    """The same messages, with each result as it first was. The same object while none was changed."""


class Clearings:
    def __init__(self) -> None:
        self._conversations: dict[str, _Conversation] = {}

    def both_sides(self, exchange: Exchange, session: str) -> Exchange | None:
        """A captured exchange with the client as its compressor. None if every result is as it first was."""
        if exchange.mode != "capture" or not exchange.original:
            return None
        known = self._conversations.pop(session, None) or _Conversation()
        self._conversations[session] = known
        if len(self._conversations) > _CONVERSATIONS:
            del self._conversations[next(iter(self._conversations))]
        sent = exchange.original.messages
        known.sent, known.whole = sent, _restored(known, sent, exchange.uncut)
        name = exchange.client or "the client"
        if cleared := {
            id for edit in (exchange.reply.edits if exchange.reply else ()) for id in edit.call_ids
        }:
            sent = tuple(
                replace(m, text=_CLEARED, attachments=()) if m.call_id in cleared else m for m in sent
            )
            name = exchange.provider
        if sent is known.whole:
            return None
        original = Request(known.whole, exchange.original.tools, exchange.original.positions)
        compressed = replace(original, messages=sent)
        return replace(exchange, original=original, compressed=compressed, mode="live", compressor=name)


def _restored(known: _Conversation, sent: tuple[Message, ...], uncut: dict[str, str]) -> tuple[Message, ...]:
    kept = shared_start(known.sent, sent)
    if kept == len(known.sent):
        new = sent[kept:]
        whole = _made_whole(new, uncut)
        return sent if known.whole is known.sent and whole is new else known.whole + whole
    # Some clients number their calls anew in each conversation, so the call must be the same too.
    first = dict(_results(known.whole))
    longer = {
        result: earlier
        for call, result in _results(sent)
        if (earlier := first.get(call)) and len(earlier.text) > len(result.text) and not result.damaged
    }
    return _made_whole(tuple(longer.get(message, message) for message in sent) if longer else sent, uncut)


def _made_whole(messages: tuple[Message, ...], uncut: dict[str, str]) -> tuple[Message, ...]:
    """The same object if none of them was cut."""
    if not any(message.call_id in uncut for message in messages):
        return messages
    return tuple(replace(m, text=uncut[m.call_id]) if m.call_id in uncut else m for m in messages)


def _results(messages: tuple[Message, ...]) -> list[tuple[object, Message]]:
    """Each result, under its call and how often that call was made before."""
    calls: dict[str, tuple[object, int]] = {}
    found: list[tuple[object, Message]] = []
    for message in messages:
        calls.update((call.id, (call, calls.get(call.id, (None, 0))[1] + 1)) for call in message.calls)
        if message.role == "tool" and message.call_id in calls:
            found.append((calls[message.call_id], message))
    return found
