"""Finds the prompts, answers and call arguments that a compressor changed or removed."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from rapidfuzz import fuzz

from headroom_probes.analyzer.model.inventory import ScannedResult
from headroom_probes.analyzer.pipeline.counterparts import ResultPair, same_json
from headroom_probes.records.model import Message, Request, ToolCall

_SIMILAR = 60
"""Out of 100. A new message that is less like a missing one does not stand in its place."""
_COMPARED = 2000
"""Characters: enough of two messages to tell whether one was made from the other."""


class _Part(NamedTuple):
    """A message's text, or one of its calls."""

    at: int
    """The message's index in its request."""
    message: Message
    call: ToolCall | None = None


class _Sent(NamedTuple):
    part: _Part
    result: ScannedResult
    first_turn: int


class ChangedMessages:
    """Those of one conversation's latest turn. Call `close` at the end, to add up `times_sent`."""

    def __init__(self) -> None:
        self.by_message: dict[Message, list[tuple[str, str]]] = {}
        """For each original message, the text and the id of each part that was changed."""
        self._sent: list[_Sent] = []
        self._aligned = 0
        """How many leading messages were paired by their place alone."""
        self._turns = 0

    def advance(
        self, original: Request, compressed: Request, kept: int, scan: Callable[[ResultPair], ScannedResult]
    ) -> None:
        """`kept` is how many leading messages are, on both sides, those of the turn before."""
        start = min(self._aligned, kept)
        self._keep(start)
        before, after = original.messages[start:], compressed.messages[start:]
        old, new = _parts(before, start), _parts(after, start)
        if before == after or list(map(_shape, old)) == list(map(_shape, new)):
            pairs: Sequence[tuple[_Part, _Part | None]] = list(zip(old, new, strict=True))
            self._aligned = start + len(before) if len(before) == len(after) else start
        else:
            pairs = sorted([*_pair_texts(old, new), *_pair_calls(old, new)], key=lambda pair: pair[0].at)
            self._aligned = start
        for part, counterpart in pairs:
            if pair := _as_pair(part, counterpart):
                result = scan(pair)
                self._sent.append(_Sent(part, result, self._turns))
                self.by_message.setdefault(part.message, []).append((pair.before.text, result.id))
        self._turns += 1

    def close(self) -> None:
        self._keep(0)

    def _keep(self, messages: int) -> None:
        while self._sent and self._sent[-1].part.at >= messages:
            part, result, first_turn = self._sent.pop()
            result.times_sent += self._turns - first_turn
            self.by_message[part.message].pop()
            if not self.by_message[part.message]:
                del self.by_message[part.message]


def _parts(messages: Sequence[Message], start: int) -> list[_Part]:
    parts = []
    for at, message in enumerate(messages, start):
        if message.role != "tool" and (message.text or message.attachments or message.damaged):
            parts.append(_Part(at, message))
        parts += [_Part(at, message, call) for call in message.calls]
    return parts


def _shape(part: _Part) -> tuple[int, str, str | None]:
    return part.at, part.message.role, part.call.id if part.call else None


def _as_pair(old: _Part, new: _Part | None) -> ResultPair | None:
    """None if nothing was changed."""
    if old.call:
        damaged = old.message.damaged or bool(new and new.message.damaged)
        return _call_pair(old.call, new.call if new else None, damaged=damaged)
    before, after = old.message, new.message if new else None
    if after and (before.text, before.attachments) == (after.text, after.attachments):
        return None
    name = f"{before.role}:{old.at}"
    original = Message("tool", before.text, (), name, False, before.attachments, before.damaged)
    assert before.role != "tool"
    return ResultPair(original, after, part=before.role)


def _call_pair(old: ToolCall, new: ToolCall | None, *, damaged: bool) -> ResultPair | None:
    before, after = old.arguments, new.arguments if new else ""
    if new and new.name != old.name:
        before, after = f"{old.name}\n{before}", f"{new.name}\n{after}"
    elif new and (before == after or same_json(before, after)):
        return None
    original = Message("tool", before, call_id=f"arguments:{old.id}", damaged=damaged)
    sent = Message("tool", after) if new else None
    return ResultPair(original, sent, part="arguments", call=old)


def _pair_calls(old: list[_Part], new: list[_Part]) -> Iterator[tuple[_Part, _Part | None]]:
    """A proxy that translates to another provider's format may give the calls new ids."""
    missing, added = [part for part in old if part.call], [part for part in new if part.call]
    ids = {part.call.id for part in missing if part.call}
    keys: tuple[Callable[[ToolCall], object], ...] = (
        lambda call: call,
        lambda call: call.id,
        lambda call: (call.name, call.arguments),
        lambda call: call.name,
    )
    for number, key in enumerate(keys):
        waiting: dict[object, list[_Part]] = defaultdict(list)
        for part in reversed(added):
            if part.call and (number < 2 or part.call.id not in ids):
                waiting[key(part.call)].append(part)
        found = [same.pop() if each.call and (same := waiting[key(each.call)]) else None for each in missing]
        yield from ((part, other) for part, other in zip(missing, found, strict=True) if other)
        missing = [part for part, other in zip(missing, found, strict=True) if not other]
        added = sorted((part for same in waiting.values() for part in same), key=lambda part: part.at)
    yield from ((part, None) for part in missing)


def _pair_texts(old: list[_Part], new: list[_Part]) -> Iterator[tuple[_Part, _Part | None]]:
    """The texts that were not sent as they were. One that only moved, or joined another, was."""
    old, new = [part for part in old if not part.call], [part for part in new if not part.call]
    missing, added = _without(old, new), _without(new, old)
    if _is_split_anew(missing, added):
        missing = [part for part in missing if part.message.role != "assistant"]
    joined = "\n".join(["", *(part.message.text for part in added), ""])
    missing = [
        part for part in missing if part.message.attachments or f"\n{part.message.text}\n" not in joined
    ]
    for role in dict.fromkeys(part.message.role for part in missing):
        before = [part for part in missing if part.message.role == role]
        after = [part for part in added if part.message.role == role]
        yield from (
            zip(before, after, strict=True) if len(before) == len(after) else _by_likeness(before, after)
        )


def _is_split_anew(missing: list[_Part], added: list[_Part]) -> bool:
    """Whether the model's words only stand in other pieces, as when a retrieval is put back among them."""
    sides = [
        [part.message for part in parts if part.message.role == "assistant"] for parts in (missing, added)
    ]
    if len(sides[0]) == len(sides[1]) or any(m.attachments or m.damaged for side in sides for m in side):
        return False
    before, after = ("".join(word for message in side for word in message.text.split()) for side in sides)
    return before == after


def _without(parts: list[_Part], others: list[_Part]) -> list[_Part]:
    """The parts that `others` has no copy of. Of equal ones, it is the earliest that are missing."""
    copies = Counter((part.message.text, part.message.attachments) for part in others)
    left = []
    for part in reversed(parts):
        copies[key := (part.message.text, part.message.attachments)] -= 1
        if copies[key] < 0:
            left.append(part)
    return left[::-1]


def _by_likeness(before: list[_Part], after: list[_Part]) -> Iterator[tuple[_Part, _Part | None]]:
    """Pairs from the end, since it is old messages that compressors remove."""

    def likeness(one: _Part, other: _Part) -> float:
        return fuzz.token_set_ratio(one.message.text[:_COMPARED], other.message.text[:_COMPARED])

    before = list(before)
    for new in reversed(after):
        scores = [(likeness(old, new), index) for index, old in enumerate(before)]
        score, index = max(scores, default=(0, 0))
        if score >= _SIMILAR:
            yield before.pop(index), new
    yield from ((part, None) for part in before)
