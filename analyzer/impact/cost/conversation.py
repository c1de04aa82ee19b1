"""The provider's token counts for both sides of each turn of one conversation.

The provider saw one side, and its recorded usage stands as it is. The other side is that usage plus the
difference that compression makes. With no usage, both sides come from the cache's rules.
"""

import bisect
from typing import NamedTuple

import msgspec

from headroom_probes.analyzer.impact.cost.outlines import RETRIEVAL
from headroom_probes.analyzer.impact.cost.prompt import Prompt
from headroom_probes.analyzer.impact.cost.rules import HOUR, CacheRules, cache_rules
from headroom_probes.analyzer.model.inventory import Billing, Piece, ScannedTurn
from headroom_probes.records.model import Usage

_SLACK = 0.02
"""A recorded read within this share of the request from a modelled one is the same read."""
_NAMES = {
    "tools": "the tool list",
    "system": "a system message",
    "user": "a user message",
    "assistant": "an assistant message",
    "tool": "a tool result",
}


class Rewrite(NamedTuple):
    """The compressor changed something that it had already sent."""

    changed: str
    call_id: str
    tokens: int
    """The provider's tokens that were not read from the cache because of it."""


class TurnUsage(NamedTuple):
    before: Usage
    after: Usage
    rewrite: Rewrite | None
    expected_read: int
    """The cache read that the rules alone give, on the side that the provider saw."""
    history: int
    """The provider's tokens of the compressed request that an earlier turn had already brought in."""
    for_an_hour: bool
    writes: bool
    """New tokens are billed as cache writes."""


class Conversation:
    """Give it the turns in order."""

    def __init__(self) -> None:
        self._original, self._compressed = Prompt(), Prompt()
        self._seen = self._original
        self._models: dict[str, int] = {}
        self._ratio = 1.0
        self._unseen: dict[int, float] = {}
        """By prefix of the original, the provider's tokens in it that the recording does not show."""
        self._head: float | None = None
        """Those of the first turn. It is negative where the provider counts a prompt as less than we do."""
        self._sent_as: dict[int, tuple[int, int]] = {}
        """By prefix that was a whole original request, the end and the prefix of its compressed form."""
        self._hour_share = 0.0
        self._time = 0.0

    def add(self, turn: ScannedTurn, billing: Billing, ratio: float) -> TurnUsage:
        """`ratio` is the provider's tokens for one of ours."""
        original, compressed, usage = self._original, self._compressed, billing.usage
        self._advance(turn, billing)
        self._ratio, rules = ratio, cache_rules(turn.model, billing.provider)
        seen, other = (compressed, original) if turn.live else (original, compressed)
        self._seen = seen
        self._place_unseen(usage.input_tokens - ratio * seen.tokens[-1] if usage else None)
        if usage and usage.cache_write_tokens:
            self._hour_share = min(1.0, usage.cache_write_1h_tokens / usage.cache_write_tokens)

        earlier = self._earlier_request()
        is_rewritten = earlier >= 0 and not compressed.holds(*self._sent_as[original.prefixes[earlier]])
        seen_hit = seen.cached(rules, turn.time)
        expected = self._read(seen, seen_hit, rules)
        # A recorded read beyond the expected one shows that the cache outlived its promise.
        outlived = usage and usage.cache_read_tokens > expected + _SLACK * usage.input_tokens
        other_hit = other.cached(rules, turn.time, turn.time - self._time if outlived else 0.0)
        other_read = self._read(other, other_hit, rules)
        if usage is None:
            usage = self._modelled(seen, expected, rules, billing.output_tokens)
            derived = self._modelled(other, other_read, rules, billing.output_tokens)
        elif usage.input_tokens < rules.minimum and not usage.cache_read_tokens + usage.cache_write_tokens:
            # Too short to be cached, so its usage says nothing of the cache.
            derived = self._modelled(other, other_read, rules, usage.output_tokens)
        else:
            derived = self._derived(
                usage, seen, other, rules, (expected, other_read) if is_rewritten else None
            )
        before, after = (self._unretrieved(derived, billing), usage) if turn.live else (usage, derived)

        rewrite = self._rewrite(before, after) if is_rewritten else None
        history = self._size(compressed, self._across(original, compressed, earlier))
        lifetime = HOUR if self._hour_share else rules.lifetime
        seen.send(rules, turn.time, lifetime, seen_hit)
        other.send(rules, turn.time, lifetime, other_hit)
        self._sent_as[original.prefixes[-1]] = (compressed.end, compressed.prefixes[-1])
        self._time = turn.time
        writes = bool(after.cache_write_tokens or (rules.breakpoints and after.cache_read_tokens))
        return TurnUsage(before, after, rewrite, expected, history, self._hour_share > 0.5, writes)

    def skip(self, turn: ScannedTurn, billing: Billing) -> None:
        """For a request that the provider refused: it is neither billed nor cached."""
        self._advance(turn, billing)
        self._place_unseen(None)

    def _advance(self, turn: ScannedTurn, billing: Billing) -> None:
        model = self._models.setdefault(turn.model, len(self._models))
        self._original.advance(billing.original, model)
        self._compressed.advance(billing.compressed, model)

    def _unretrieved(self, usage: Usage, billing: Billing) -> Usage:
        """With no compressor the model would have answered at once, with no request for a retrieval."""
        new = self._original.pieces[self._original.kept :]
        if new and all(piece.role == RETRIEVAL for piece in new):
            usage = Usage(output_tokens=usage.output_tokens)
        if billing.followups:
            return msgspec.structs.replace(usage, output_tokens=billing.followups[-1].output_tokens)
        return usage

    @property
    def _floor(self) -> float:
        """Fewer unseen tokens than this mean that the recording holds text which was not sent."""
        return min(self._head or 0.0, 0.0)

    def _place_unseen(self, total: float | None) -> None:
        """What the first turn lacks is at its start. What later turns add (reasoning) is at their ends."""
        prompt = self._original
        if self._head is None and total is not None:
            self._head = total
        unseen = self._unseen[prompt.prefixes[prompt.kept - 1]] if prompt.kept else self._head or 0.0
        if total is not None:
            unseen = min(unseen, max(total, self._floor))
        for prefix in prompt.prefixes[prompt.kept :]:
            unseen = self._unseen.setdefault(prefix, unseen)
        if total is not None:
            self._unseen[prompt.prefixes[-1]] = total

    def _earlier_request(self) -> int:
        """The place at which the latest request ends that this original begins with, or -1."""
        place = self._original.last_sent()
        while place >= 0 and self._original.prefixes[place] not in self._sent_as:
            place -= 1
        return place

    def _across(self, source: Prompt, target: Prompt, place: int) -> int:
        """The same place on the other side, counted from the end: messages mostly come and go early."""
        return place if place <= 0 else max(0, place + target.end - source.end)

    def _size(self, prompt: Prompt, place: int) -> int:
        """The provider's tokens up to a place."""
        if place < 0:
            return 0
        unseen = self._unseen[self._original.prefixes[self._across(prompt, self._original, place)]]
        if unseen < self._floor and (ours := self._seen.tokens[self._across(prompt, self._seen, place)]):
            # The provider counted less than the recording holds, so every part of it shrinks alike.
            unseen = self._floor + (unseen - self._floor) * prompt.tokens[place] / ours
        return max(0, round(unseen + self._ratio * prompt.tokens[place]))

    def _carried_over(self, tokens: int, source: Prompt, target: Prompt) -> int:
        """The size on the other side of the prefix that has this size."""
        total = self._size(source, source.end)
        if not tokens or tokens >= total:
            return tokens and self._size(target, target.end)
        place = bisect.bisect_left(range(source.end), tokens, key=lambda at: self._size(source, at))
        start, end = (self._size(source, at) for at in (place - 1, place))
        there = [self._size(target, self._across(source, target, at)) for at in (place - 1, place)]
        share = min(1.0, max(0.0, (tokens - start) / (end - start))) if end > start else 1.0
        return tokens + round((there[0] - start) * (1 - share) + (there[1] - end) * share)

    def _read(self, prompt: Prompt, place: int, rules: CacheRules) -> int:
        size = min(self._size(prompt, place), self._size(prompt, prompt.end))
        return size - size % rules.step if size >= rules.minimum else 0

    def _modelled(self, prompt: Prompt, read: int, rules: CacheRules, output: int) -> Usage:
        total = self._size(prompt, prompt.end)
        written = total - read if rules.breakpoints and total >= rules.minimum else 0
        return Usage(total, output, read, written, round(written * self._hour_share))

    def _derived(
        self, usage: Usage, seen: Prompt, other: Prompt, rules: CacheRules, reads: tuple[int, int] | None
    ) -> Usage:
        """The other side's usage. After a rewrite, `reads` are what the rules give for each side."""
        if seen.prefixes[-1] == other.prefixes[-1] and not reads:
            return usage
        total = self._size(other, other.end)
        # A miss that the rules do not explain is the client's own, so the read ends at the same place.
        read = self._carried_over(usage.cache_read_tokens, seen, other)
        if reads:
            # Where a rewritten request's read ends is only estimated, so only a clear miss is the client's.
            is_explained = 2 * usage.cache_read_tokens >= reads[0]
            read = max(read, reads[1]) if other is self._original and is_explained else min(read, reads[1])
        # Reads and writes together end at the client's last breakpoint.
        cached = self._carried_over(usage.cache_read_tokens + usage.cache_write_tokens, seen, other)
        if not (rules.breakpoints or usage.cache_write_tokens):
            cached = read
        cached = min(cached, total)
        read = min(read, cached)
        # A recorded prefix below the documented minimum shows that this model has a lower one.
        recorded = usage.cache_read_tokens or usage.cache_write_tokens
        minimum = rules.minimum if recorded == 0 or recorded >= rules.minimum else 0
        read, cached = (size if size >= minimum else 0 for size in (read, cached))
        return Usage(
            total, usage.output_tokens, read, cached - read, round((cached - read) * self._hour_share)
        )

    def _rewrite(self, before: Usage, after: Usage) -> Rewrite | None:
        prompt = self._compressed
        missed = (
            self._carried_over(before.cache_read_tokens, self._original, prompt) - after.cache_read_tokens
        )
        missed = min(missed, after.input_tokens - after.cache_read_tokens)
        if missed <= 0:
            return None
        return Rewrite(*_change(*prompt.first_difference()), missed)


def _change(old: Piece | None, new: Piece | None) -> tuple[str, str]:
    """What it means that one piece stands in another's place, and the call's id if it is a tool result."""
    if old and new and (old.role, old.call_id) == (new.role, new.call_id):
        piece, verb = new, "changed"
    elif new and (not old or new.role == "system"):
        piece, verb = new, "added"
    elif old:
        piece, verb = old, "removed or moved"
    else:
        return "the history cut short", ""
    return f"{_NAMES[piece.role]} {verb}", piece.call_id
