"""The bill in words and in rows, for every view."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import msgspec

from headroom_probes.analyzer.model.cost import CacheBreak, Cost
from headroom_probes.analyzer.model.figures import count, dollars, percent
from headroom_probes.analyzer.model.report import Group, Report

_COLUMNS = ("Before", "After", "Saved", "Turns lacking")
_PARTS = ("cache reads", "cache writes", "plain input", "output")
_MODELS_NAMED = 3


class Table(NamedTuple):
    header: tuple[str, ...]
    rows: list[tuple[str, ...]]
    """The first cell of each can be users' text."""


class BreakRow(NamedTuple):
    session: str
    turn: int
    """Its number in its conversation, from 1."""
    price: str
    changed: str
    tool_call_id: str


def headline(report: Report) -> str:
    """`Saves $41 of $310 (13%).` Empty where there is no one bill."""
    if not (cost := report.cost):
        return ""
    said = f"{'Saves' if cost.saved >= 0 else 'Adds'} {_change(cost.saved, cost)}"
    if cost.after_retrievals > cost.after:
        net = f"{dollars(abs(cost.net_saved))} ({percent(abs(cost.net_saved), cost.before)})"
        verb = "adds " * (cost.net_saved < 0 <= cost.saved)
        said += f", {'but' if verb else 'or'} {verb}{net} after retrievals"
    limits = ["by estimate"] * (cost.basis == "estimate")
    limits += [f"leaving out {count(cost.unpriced_requests, 'unpriced request')}"] * bool(
        cost.unpriced_requests
    )
    return ", ".join([said, *limits]) + "."


def bill(report: Report, monthly_spend: float | None = None) -> list[str]:
    """The sentences under the headline. None of them holds users' text."""
    if not (cost := report.cost):
        return []
    said = [f"{dollars(cost.before)} before, {dollars(cost.after)} after, {_basis(cost)}."]
    if monthly_spend is not None and cost.before:
        said.append(monthly(cost, monthly_spend))
    if not cost.retrievals_known and report.summary.full_tally.recoverable:
        said.append("Retrievals are left out: the agent must have seen the originals.")
    if cost.break_even is not None:
        said.append(
            f"The saving is gone if the agent follows {percent(cost.break_even, 1)} of the markers."
            if cost.break_even <= 1
            else "Some of the saving stays even if the agent follows every marker."
        )
    return said


def monthly(cost: Cost, spend: float) -> str:
    change = spend * cost.net_saved / cost.before
    return f"On {dollars(spend)} a month, that is {dollars(abs(change))} {'less' if change >= 0 else 'more'}."


def unpriced(report: Report, quote: Callable[[str], str]) -> str:
    """Names the models with no price, each through `quote`."""
    if not (models := report.unpriced_models):
        return ""
    names = ", ".join(map(quote, list(models)[:_MODELS_NAMED]))
    names += f" and {len(models) - _MODELS_NAMED:,} more" * (len(models) > _MODELS_NAMED)
    requests = count(sum(models.values()), "request")
    if list(models) == ["unknown"]:
        return f"No price for {requests} with no model named."
    return f"No price for {names} ({requests}): add one under prices in headroom-probes.toml."


def tables(report: Report) -> list[Table]:
    """The bill's parts, and then its clients and its models, the dearest first."""
    if not (cost := report.cost):
        return []
    sides = (msgspec.structs.astuple(side) for side in (cost.before_parts, cost.after_parts))
    amounts = [*zip(_PARTS, *sides, strict=True), ("retrievals", 0.0, cost.after_retrievals - cost.after)]
    parts = [(name, dollars(old), dollars(new)) for name, old, new in amounts if old or new]
    found = [Table(("Bill", *_COLUMNS[:2]), [*parts])]
    for title, groups in (("Client", report.by_client), ("Model", report.by_model)):
        if list(groups) != ["unknown"]:
            ranked = sorted(groups.items(), key=lambda pair: -(pair[1].cost.before if pair[1].cost else 0))
            found.append(Table((title, *_COLUMNS), [(name, *_cells(group)) for name, group in ranked]))
    return found


def cache_breaks(report: Report) -> str:
    """How often the compressor broke the cache, at what price, and how. Empty if it never did."""
    if not (breaks := report.cache_breaks):
        return ""
    said = f"The compressor broke the prompt cache at {count(len(breaks), 'turn')}"
    if report.cost and report.cost.cache_breaks:
        said += f", which cost {dollars(report.cost.cache_break_cost)}"
    causes = Counter(each.changed for each in breaks).most_common()
    return f"{said}: {', '.join(f'{what} ({times:,})' for what, times in causes)}."


def break_rows(report: Report) -> list[BreakRow]:
    seen: Counter[tuple[str, str]] = Counter()
    numbers = []
    for event in report.events:
        seen[event.session, event.compressor] += 1
        numbers.append(seen[event.session, event.compressor])
    return [
        BreakRow(each.session, numbers[each.event], _price_of_break(each), each.changed, each.tool_call_id)
        for each in report.cache_breaks
    ]


def _price_of_break(each: CacheBreak) -> str:
    tokens = count(each.tokens, "token")
    return tokens if each.cost is None else f"{dollars(each.cost)} for {tokens}"


def _change(amount: float, cost: Cost) -> str:
    share = percent(abs(amount), cost.before)
    relation = "of" if amount >= 0 else "to a bill of"
    return f"{dollars(abs(amount))} {relation} {dollars(cost.before)} ({share})"


def _basis(cost: Cost) -> str:
    if cost.estimated_requests == cost.requests:
        return "estimated with no recorded usage"
    estimated = f" ({count(cost.estimated_requests, 'request')} estimated)" * bool(cost.estimated_requests)
    return f"from the recorded usage{estimated}"


def _cells(group: Group) -> tuple[str, ...]:
    """The money is after retrievals."""
    turns = f"{group.turns.lacking:,} of {group.turns.total:,}" if group.turns.total else "-"
    if not (cost := group.cost):
        return ("no price", "", "", turns)
    return (dollars(cost.before), dollars(cost.after_retrievals), percent(cost.net_saved, cost.before), turns)
