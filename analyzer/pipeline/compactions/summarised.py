"""Tells a compressor that replaced old messages with a summary from one that changed or dropped them."""

import functools
import itertools
from typing import NamedTuple

from headroom_probes.analyzer.facts.wording import content_words
from headroom_probes.analyzer.impact.text_index import whole_text
from headroom_probes.records.markers.definitions import MarkerSet
from headroom_probes.records.model import Exchange, Message, Request

_FEWEST_REPLACED = 3
"""Fewer messages in the place of others were changed or joined, and are judged one by one."""
_MOST_IN_THEIR_PLACE = 2
"""The summary, and a reply that keeps the roles alternating."""
_FEWEST_WORDS = 5
"""A summary takes at least this many words from the messages. `[12 earlier messages removed]` does not."""
_FROM_ONE_MESSAGE = 0.9
"""A text with this share of its words from one message is that message, shortened."""
_MEMO_SIZE = 64


class Summarised(NamedTuple):
    summary: Message
    replaced: frozenset[Message]
    rest: Request
    """The original request with the summary in their place: what is left to judge in the usual way."""
    start: int
    is_new: bool


class SummaryFinder:
    def __init__(self, markers: MarkerSet) -> None:
        self._seen: set[tuple[str, str, Message, int]] = set()
        self._summarises = functools.lru_cache(maxsize=_MEMO_SIZE)(functools.partial(_is_summary_of, markers))

    def find(self, exchange: Exchange, session: str) -> Summarised | None:
        if not (exchange.original and exchange.compressed):
            return None
        before, after = exchange.original.messages, exchange.compressed.messages
        if len(after) >= len(before) or after == before[: len(after)]:
            return None
        sent, known = set(map(_identity, after)), set(map(_identity, before))
        added = [m for m in after if _identity(m) not in known and m.role != "tool" and not m.calls]
        if not added:
            return None
        is_gone = [message.role != "system" and _identity(message) not in sent for message in before]
        runs = [list(run) for gone, run in itertools.groupby(range(len(before)), is_gone.__getitem__) if gone]
        run = max(runs, key=len, default=[])
        if len(run) < _FEWEST_REPLACED:
            return None
        start, end = run[0], run[-1] + 1
        edges = {_identity(message) for message in before[end:]}
        stop = next((at for at, m in enumerate(after) if at >= start and _identity(m) in edges), len(after))
        placed = [m for m in after[max(stop - _MOST_IN_THEIR_PLACE, 0) : stop] if m in added]
        summary = max(placed, key=lambda message: len(message.text), default=None)
        if not summary or not self._summarises(summary, before[start:end]):
            return None
        key = (session, exchange.compressor, summary, end)
        is_new = key not in self._seen
        self._seen.add(key)
        rest = Request((*before[:start], *placed, *before[end:]))
        return Summarised(summary, frozenset(before[start:end]), rest, start, is_new)


def _is_summary_of(markers: MarkerSet, summary: Message, replaced: tuple[Message, ...]) -> bool:
    # What stands behind a marker is judged through that marker. One that is only quoted is none.
    if markers.added_handles("\n".join(map(whole_text, replaced)), summary.text):
        return False
    words = set(content_words(summary.text))
    shared = [words.intersection(content_words(whole_text(message))) for message in replaced]
    is_one_shortened = any(
        len(common) >= _FROM_ONE_MESSAGE * len(words) and message.role == summary.role
        for message, common in zip(replaced, shared, strict=True)
    )
    return len(set().union(*shared)) >= _FEWEST_WORDS and not is_one_shortened


def _identity(message: Message) -> object:
    """A result or a call that was only shortened is still there."""
    return message.call_id or tuple(call.id for call in message.calls) or (message.role, message.text)
