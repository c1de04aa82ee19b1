"""Prices every turn, before and after compression, and adds turns up."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter

import msgspec

from headroom_probes.analyzer.impact.cost.conversation import Conversation, TurnUsage
from headroom_probes.analyzer.impact.cost.prices import Rates, find_rates
from headroom_probes.analyzer.impact.cost.tokenizers import token_ratios
from headroom_probes.analyzer.model.cost import BillParts, CacheBreak, Cost, Price, TurnCost
from headroom_probes.analyzer.model.inventory import ScannedTurn

_CALL_TOKENS = 50
"""About what a model writes to call a tool with one short argument."""
_DIGITS = 8
"""Decimals of a dollar that are kept: less than any token costs."""


class _Bill(msgspec.Struct):
    """One priced turn. The prices of single tokens are for the compressed side."""

    before: BillParts
    after: BillParts
    ratio: float
    new_token: float
    """The price of a token that is sent for the first time."""
    old_token: float
    """The average price of one that an earlier turn brought in."""
    extra_request: float
    """The price of one more request at this turn, which calls a tool."""
    later_turns: float = 0.0
    """The price of keeping one token in the history from the next turn on."""
    retrievals: float = 0.0
    all_markers: float = 0.0
    cache_break: float | None = None


def turn_usages(turns: Sequence[ScannedTurn]) -> Iterator[tuple[int, TurnUsage, float]]:
    """Each billed turn's index, token counts and token ratio, conversation by conversation."""
    ratios = token_ratios(turns)
    conversations: dict[tuple[str, str], list[int]] = defaultdict(list)
    for index, turn in enumerate(turns):
        conversations[turn.session, turn.compressor].append(index)
    for indexes in conversations.values():
        conversation = Conversation()
        for index in indexes:
            turn = turns[index]
            ratio = ratios.get(turn.model, 1.0)
            if turn.billing and turn.billing.refused:
                conversation.skip(turn, turn.billing)
            elif turn.billing:
                yield index, conversation.add(turn, turn.billing, ratio), ratio


class Bills:
    """A turn is named by its index in `turns`, which is also its index in `Report.events`."""

    def __init__(self, turns: Sequence[ScannedTurn], prices: Sequence[Price] = ()) -> None:
        self._turns, self._prices = turns, prices
        self._bills: dict[int, _Bill] = {}
        self._unpriced: set[int] = set()
        self.cache_breaks: list[CacheBreak] = []
        """The dearest first."""
        continued: list[tuple[_Bill, _Bill]] = []
        last: tuple[tuple[str, str], _Bill, int] | None = None
        for index, usage, ratio in turn_usages(turns):
            if bill := self._add(index, usage, ratio):
                conversation = (turns[index].session, turns[index].compressor)
                # A request of under half the size has a new history, as after a compaction.
                size = max(usage.before.input_tokens, usage.after.input_tokens)
                if last and last[0] == conversation and 2 * size > last[2]:
                    continued.append((last[1], bill))
                last = (conversation, bill, size)
        for bill, following in reversed(continued):
            bill.later_turns = following.old_token + following.later_turns
        self.cache_breaks.sort(key=lambda each: (-(each.cost or 0.0), -each.tokens, each.event))

    def price_of_tokens(self, turn: int, tokens: int, *, kept: bool = True) -> float | None:
        """The price of adding this many of our tokens at a turn, and if `kept` of resending them."""
        bill = self._bills.get(turn)
        return tokens * bill.ratio * (bill.new_token + kept * bill.later_turns) if bill else None

    def price_of_fetching(self, turn: int, tokens: int) -> float | None:
        """The same for a tool result, with the further request that calls the tool."""
        text = self.price_of_tokens(turn, tokens + _CALL_TOKENS)
        return None if text is None else text + self._bills[turn].extra_request

    def add_retrieval(self, turn: int, tokens: int) -> None:
        """Notes that the agent would have had to retrieve a text of this size at this turn."""
        if price := self.price_of_fetching(turn, tokens):
            self._bills[turn].retrievals += price

    def add_marker(self, turn: int, tokens: int) -> None:
        """Notes that a marker for a text of this size is first sent at this turn."""
        if price := self.price_of_fetching(turn, tokens):
            self._bills[turn].all_markers += price

    def of_turn(self, turn: int) -> TurnCost | None:
        if not (bill := self._bills.get(turn)):
            return None
        before, after = _total(bill.before), _total(bill.after)
        return TurnCost(*(round(each, _DIGITS) for each in (before, after, after + bill.retrievals)))

    def of_turns(self, turns: Iterable[int]) -> Cost | None:
        """None if none of them has a price."""
        turns = list(turns)
        priced = [(self._turns[turn].billing, self._bills[turn]) for turn in turns if turn in self._bills]
        if not priced:
            return None
        bills = [bill for _, bill in priced]
        before, after = _added(bill.before for bill in bills), _added(bill.after for bill in bills)
        estimated = [_total(bill.before) for billing, bill in priced if not (billing and billing.usage)]
        saved, all_markers = _total(before) - _total(after), sum(bill.all_markers for bill in bills)
        breaks = [bill.cache_break for bill in bills if bill.cache_break is not None]
        is_anchored = len(estimated) < len(bills) and 2 * sum(estimated) <= _total(before)
        return Cost(
            round(_total(before), _DIGITS),
            round(_total(after), _DIGITS),
            round(_total(after) + sum(bill.retrievals for bill in bills), _DIGITS),
            basis="usage" if is_anchored else "estimate",
            requests=len(bills),
            estimated_requests=len(estimated),
            unpriced_requests=len(self._unpriced.intersection(turns)),
            before_parts=before,
            after_parts=after,
            retrievals_known=any(self._turns[turn].live or self._turns[turn].shows_needs for turn in turns),
            break_even=round(saved / all_markers, 4) if saved > 0 and all_markers else None,
            cache_breaks=len(breaks),
            cache_break_cost=round(sum(breaks), _DIGITS),
        )

    @property
    def unpriced_models(self) -> dict[str, int]:
        """By model, the requests that have no price."""
        models: dict[str, int] = defaultdict(int)
        for turn in sorted(self._unpriced):
            models[self._turns[turn].model or "unknown"] += 1
        return dict(models)

    def _add(self, index: int, usage: TurnUsage, ratio: float) -> _Bill | None:
        turn = self._turns[index]
        assert turn.billing
        sides = (usage.before, usage.after)
        before, after = (find_rates(turn.model, side.input_tokens, turn.time, self._prices) for side in sides)
        bill = None
        if before and after:
            bill = self._bills[index] = _priced(usage, before, after, ratio)
            # The provider billed its own summaries too, and the requests that the compressor made by itself.
            summaries = list(map(after.parts, turn.billing.summaries))
            bill.before = _added([bill.before, *summaries]) if summaries else bill.before
            bill.after = _added([bill.after, *summaries, *map(after.parts, turn.billing.followups)])
        else:
            self._unpriced.add(index)
        if rewrite := usage.rewrite:
            if bill and after:
                bill.cache_break = round(rewrite.tokens * (bill.new_token - after.cache_read), _DIGITS)
            self.cache_breaks.append(
                CacheBreak(
                    event=index,
                    session=turn.session,
                    compressor=turn.compressor,
                    changed=rewrite.changed,
                    tool_call_id=rewrite.call_id,
                    tokens=rewrite.tokens,
                    cost=bill.cache_break if bill else None,
                )
            )
        return bill


def _priced(usage: TurnUsage, before: Rates, after: Rates, ratio: float) -> _Bill:
    sent = usage.after
    new = (after.cache_write_1h if usage.for_an_hour else after.cache_write) if usage.writes else after.input
    hit = min(1.0, sent.cache_read_tokens / usage.history) if usage.history else 0.0
    again = after.cache_read if usage.writes or sent.cache_read_tokens else after.input
    return _Bill(
        before.parts(usage.before),
        after.parts(sent),
        ratio,
        new_token=new,
        old_token=hit * after.cache_read + (1 - hit) * new,
        extra_request=sent.input_tokens * again + _CALL_TOKENS * after.output,
    )


def _total(parts: BillParts) -> float:
    return parts.cache_reads + parts.cache_writes + parts.input + parts.output


def _added(parts: Iterable[BillParts]) -> BillParts:
    parts = list(parts)
    return BillParts(
        *(round(sum(map(attrgetter(name), parts)), _DIGITS) for name in BillParts.__struct_fields__)
    )
