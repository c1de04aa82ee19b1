"""Replaces secrets in records, the same way on both sides, so that no verdict changes."""

import itertools
import re
import secrets
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from headroom_probes.compressors.caches import Recent, fingerprint
from headroom_probes.recorder.handles import new_handles, with_handles
from headroom_probes.recorder.standins import KnownSecrets, stand_in
from headroom_probes.records.model import Exchange, Followup, Lookup, Record, Reply, Request, ToolCall
from headroom_probes.records.text.secrets import find_secrets, mask_secrets
from headroom_probes.records.text.spans import Span

# An agent resends its history every turn, so what was worked out for a text is remembered.
# These bound that memory.
_TEXTS = 50_000
_TEXT_BYTES = 32 * 2**20
_SECRETS = 200_000
_ENTRY_BYTES = 500
# A secret shorter than this may be ordinary text elsewhere, the more so if it is all letters.
_SHORT, _SHORT_WORD = 8, 12
_PREFIX = re.compile(r"(?:[a-z][a-z\d_-]{0,12}[_-]|AKIA|ASIA|AIza|eyJ)?")

type _Change = Callable[[str, str], str]
"""From a text, and the id of the call if it is a tool result, to the text that is written."""


class _Secrets(NamedTuple):
    """What one conversation has shown so far. `version` changes whenever the rest does."""

    version: int
    session: str
    values: frozenset[str]
    known: KnownSecrets
    handles: dict[str, str]


class Redactor:
    """Not thread-safe. Its key is never stored, so a stand-in cannot be tested against a guess."""

    def __init__(self) -> None:
        self._key = secrets.token_bytes(32)
        self._versions = itertools.count(1)
        self._nothing = _Secrets(0, "", frozenset(), KnownSecrets(()), {})
        self._conversations: Recent[str, _Secrets] = Recent(_SECRETS)
        self._spans: Recent[bytes, list[Span]] = Recent(_TEXTS)
        self._texts: Recent[tuple[object, ...], tuple[str | None]] = Recent(_TEXT_BYTES)
        self._handles: Recent[tuple[bytes, ...], dict[str, str]] = Recent(_TEXTS)
        self._sources: Recent[str, tuple[str, frozenset[str]]] = Recent(_TEXTS)
        """By handle, the conversation that its marker was in, and its result's short secrets."""

    def redact(self, record: Record) -> Record:
        if isinstance(record, Exchange):
            return self._exchange(record)
        if isinstance(record, Lookup):
            name, short = self._sources.get(record.handle) or ("", frozenset())
            seen = self._conversations.get(name) or self._nothing
            text = record.text and self._written(record.text, seen, short)
            return replace(record, handle=seen.handles.get(record.handle, record.handle), text=text)
        return replace(record, reason=mask_secrets(record.reason))

    def _exchange(self, exchange: Exchange) -> Exchange:
        name = exchange.conversation
        seen = self._conversations.get(name) or self._nothing
        first = exchange.original or exchange.compressed or Request()
        values: set[str] = set()
        short: dict[str, frozenset[str]] = {}
        for text, call_id in _texts(first, exchange.reply):
            found = {text[start:end] for start, end in self._find(text)}
            # A password such as "admin" or "test" is a common word anywhere but in its own result.
            if common := {
                value for value in found if len(value) < (_SHORT_WORD if value.isalpha() else _SHORT)
            }:
                short[call_id] = short.get(call_id, frozenset()) | common
            values |= found - common
        short.pop("", None)
        if not values <= seen.values:
            every = seen.values | values
            seen = seen._replace(version=next(self._versions), values=every, known=KnownSecrets(every))
        if changed := dict(self._changed_handles(exchange, seen, short)):
            seen = seen._replace(version=next(self._versions), handles=seen.handles | changed)

        def change(text: str, call_id: str) -> str:
            return self._written(text, seen, short.get(call_id, frozenset()))

        redacted = replace(
            exchange,
            original=exchange.original and _request(exchange.original, change),
            compressed=exchange.compressed and _request(exchange.compressed, change),
            reply=_reply(exchange.reply, change),
            followups=tuple(
                Followup(_request(f.request, change), _reply(f.reply, change)) for f in exchange.followups
            ),
            failures={call_id: change(why, call_id) for call_id, why in exchange.failures.items()},
            note=change(exchange.note, ""),
        )
        # A name that comes from the first message must not change when a secret in that is found out later.
        seen = seen._replace(session=seen.session or redacted.conversation)
        self._conversations.put(name, seen, 20 + len(seen.values) + len(seen.handles))
        return replace(redacted, session=seen.session)

    def _changed_handles(
        self, exchange: Exchange, seen: _Secrets, short: dict[str, frozenset[str]]
    ) -> Iterator[tuple[str, str]]:
        if not exchange.original or not exchange.compressed:
            return
        name = exchange.conversation
        originals: dict[str, list[str]] = {}
        for message in exchange.original.messages:
            if message.role == "tool":
                originals.setdefault(message.call_id, []).append(message.text)
        for message in exchange.compressed.messages:
            candidates = originals.get(message.call_id, [])
            in_result = short.get(message.call_id, frozenset())
            for original in () if message.text in candidates else candidates:
                redacted = self._replaced(original, seen, in_result)
                key = (fingerprint(redacted), fingerprint(message.text))
                if (handles := self._handles.get(key)) is None:
                    handles = new_handles(original, redacted, message.text)
                    self._handles.put(key, handles, 1 + len(handles))
                for old, new in handles.items():
                    self._sources.put(old, (name, in_result))
                    if new != old and new != seen.handles.get(old):
                        yield old, new

    def _find(self, text: str) -> list[Span]:
        key = fingerprint(text)
        if (spans := self._spans.get(key)) is None:
            spans = find_secrets(text)
            self._spans.put(key, spans, 1 + len(spans))
        return spans

    def _written(self, text: str, seen: _Secrets, short: frozenset[str]) -> str:
        text = self._replaced(text, seen, short)
        return self._once(("handles", seen.version), text, lambda: with_handles(text, seen.handles))

    def _replaced(self, text: str, seen: _Secrets, short: frozenset[str]) -> str:
        def work() -> str:
            return self._substitute(text, [*seen.known.find(text), *KnownSecrets(short).find(text)])

        return self._once((short, seen.version), text, work)

    def _once(self, context: tuple[object, ...], text: str, work: Callable[[], str]) -> str:
        key = (fingerprint(text), *context)
        if (held := self._texts.get(key)) is None:
            result = work()
            held = (None if result == text else result,)
            self._texts.put(key, held, _ENTRY_BYTES + len(held[0] or ""))
        return text if held[0] is None else held[0]

    def _substitute(self, text: str, places: list[tuple[Span, str]]) -> str:
        starts = {end: start for (start, end), _ in sorted(places, reverse=True)}
        for start, end in self._find(text):
            known = starts.get(start + len(text[start:end].rstrip(".…")))
            # A known key that was cut short may be found again with a prefix such as sk-. Keep one match.
            if known is None or not _PREFIX.fullmatch(text, start, max(start, known)):
                places.append(((start, end), text[start:end]))
        parts, done = [], 0
        for (start, end), secret in sorted(places, key=lambda place: (place[0][0], -place[0][1], place[1])):
            if end > done:
                start = max(start, done)
                whole = stand_in(secret, self._key)
                parts += [text[done:start], whole[len(secret) - (end - start) :]]
                done = end
        return "".join([*parts, text[done:]])


def _texts(request: Request, reply: Reply | None) -> Iterable[tuple[str, str]]:
    found: list[tuple[str, str]] = []

    def note(text: str, call_id: str) -> str:
        found.append((text, call_id))
        return text

    _request(request, note)
    _reply(reply, note)
    return found


def _request(request: Request, change: _Change) -> Request:
    messages = tuple(
        replace(message, text=change(message.text, message.call_id), calls=_calls(message.calls, change))
        for message in request.messages
    )
    tools = request.tools and tuple(replace(t, definition=change(t.definition, "")) for t in request.tools)
    return replace(request, messages=messages, tools=tools)


def _reply(reply: Reply | None, change: _Change) -> Reply | None:
    if reply is None:
        return None
    edits = tuple(replace(edit, summary=change(edit.summary, "")) for edit in reply.edits)
    return replace(reply, text=change(reply.text, ""), calls=_calls(reply.calls, change), edits=edits)


def _calls(calls: tuple[ToolCall, ...], change: _Change) -> tuple[ToolCall, ...]:
    return tuple(replace(call, arguments=change(call.arguments, "")) for call in calls)
