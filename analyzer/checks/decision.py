"""Which of several compressors is worth having, judged on the conversations that they all ran on."""

from collections.abc import Callable, Sequence
from typing import Literal

import msgspec

from headroom_probes.analyzer.checks.resampling import Figure, Resampler
from headroom_probes.analyzer.checks.runs import Conversation, Run, conversations
from headroom_probes.analyzer.model.report import missing_parts
from headroom_probes.analyzer.model.selection import replayed_parts
from headroom_probes.records.errors import NothingMeasured
from headroom_probes.records.model import Gap

LEAST_SAVING = 0.01
"""Of the bill. Less is within the error of the bill's model, and no reason to run another program."""
UNNOTICED_SECONDS = 0.1
"""A model takes seconds to answer, so a smaller difference in waiting decides nothing."""

type Standing = Literal[
    "worth", "trade", "unsure", "incomplete", "beaten", "little", "dearer", "idle", "failed"
]
BEST_FIRST: tuple[Standing, ...] = Standing.__value__.__args__


class Figures(msgspec.Struct, kw_only=True):
    saved: Figure
    """A share of the bill, or of the tokens if there is no price."""
    dollars: float
    lacking: Figure
    """This and `retrieving` count turns, or lost and recoverable facts if needs are unknown."""
    retrieving: Figure
    distortions: Figure
    cache_breaks: Figure
    seconds: Figure | None
    """For a request, on average. None if it was not timed."""

    @property
    def harms(self) -> tuple[Figure, ...]:
        return self.lacking, self.retrieving, self.distortions, self.cache_breaks

    def beats(self, other: "Figures") -> bool:
        """No worse on any count in this sample, and better on one beyond chance."""
        pairs = [(self.saved, other.saved), *zip(other.harms, self.harms, strict=True)]
        slower = (
            self.seconds and other.seconds and self.seconds.value > other.seconds.value + UNNOTICED_SECONDS
        )
        no_worse = not slower and all(high.value >= low.value for high, low in pairs)
        return no_worse and any(high.clearly_above(low) for high, low in pairs)


class Row(msgspec.Struct):
    run: Run
    figures: Figures | None = None
    """None if it failed."""
    standing: Standing = "failed"
    beaten_by: str = ""
    changed: int = 0
    unmeasured: int = 0
    retrievals_unknown: bool = False
    """It hid facts, and nothing shows what asking for them would cost."""
    gaps: int = 0
    """What its recording lacks that another's has."""


class Decision(msgspec.Struct, kw_only=True):
    rows: list[Row]
    """Best first. A baseline follows the run that it was fitted to."""
    sessions: list[str]
    requests: int
    turns: int
    """Those at which the agent's needs are known. With none, facts are counted instead."""
    bill: float
    """0 if no model has a price."""
    monthly_spend: float | None
    """What the user pays with no compressor, to scale the shares to."""
    unpriced: int
    estimated: int
    """Priced requests with no recorded usage."""
    left_out: int
    """Conversations that not every run has whole."""
    shared_gaps: list[Gap]
    parts: list[str]
    """What part of their source the runs cover, if not all."""


def decide(runs: Sequence[Run], monthly_spend: float | None = None) -> Decision:
    analyses = {
        index: run.analysis for index, run in enumerate(runs) if run.analysis and run.analysis.report.events
    }
    if not analyses:
        raise NothingMeasured("None of the recordings holds a request with both its sides.")
    tables = {index: conversations(analysis) for index, analysis in analyses.items()}
    first = next(iter(tables.values()))
    sessions = sorted(
        name
        for name, each in first.items()
        if all(name in table and each.is_same_work(table[name]) for table in tables.values())
    )
    if not sessions:
        raise NothingMeasured(
            "No conversation is whole in every recording, so their figures cannot be compared. "
            "Replay the same work through each compressor, and compare those."
        )
    samples = {index: [table[name] for name in sessions] for index, table in tables.items()}
    turns = {sum(each.shows_needs for each in sample) for sample in samples.values()}
    reports = [analysis.report for analysis in analyses.values()]
    work, cost = next(iter(samples.values())), reports[0].cost
    decision = Decision(
        rows=[Row(run) for run in runs],
        sessions=sessions,
        requests=sum(each.requests for each in work),
        turns=turns.pop() if len(turns) == 1 else 0,
        bill=sum(each.bill for each in work) if all(report.cost for report in reports) else 0,
        monthly_spend=monthly_spend,
        unpriced=sum(each.unpriced for each in work),
        estimated=cost.estimated_requests if cost else 0,
        left_out=len({name for table in tables.values() for name in table}) - len(sessions),
        shared_gaps=[gap for gap in missing_parts(reports[0]) if all(gap in each.gaps for each in reports)],
        parts=list(dict.fromkeys(part for report in reports for part in replayed_parts(report.gaps))),
    )
    resampler = Resampler(len(sessions))
    for index, sample in samples.items():
        row = decision.rows[index]
        row.changed = sum(each.group.changed + each.group.messages for each in sample)
        row.changed += sum(
            each.by == "compressor" and each.session in sessions
            for each in analyses[index].report.compactions
        )
        row.unmeasured = sum(each.group.unmeasured for each in sample)
        row.gaps = sum(
            gap.count for gap in missing_parts(analyses[index].report) if gap not in decision.shared_gaps
        )
        if bill := analyses[index].report.cost:
            hidden = any(each.group.full_tally.recoverable for each in sample)
            row.retrievals_unknown = hidden and not bill.retrievals_known
        # A result that the compressor failed on keeps its text, which must not read as "no harm".
        if row.changed or row.unmeasured <= sum(each.group.untouched for each in sample):
            row.figures = _figures(sample, resampler, decision)
    for row in decision.rows:
        row.beaten_by = _beaten_by(row, decision.rows)
        row.standing = _standing(row, has_price=bool(decision.bill))
    decision.rows = _best_first(decision.rows)
    return decision


def _figures(sample: list[Conversation], resampler: Resampler, decision: Decision) -> Figures:
    def column(number: Callable[[Conversation], float]) -> list[float]:
        return list(map(number, sample))

    requests, timed = column(lambda each: each.requests), column(lambda each: each.timed)
    if decision.bill:
        saved = resampler.share(column(lambda each: each.money_saved), column(lambda each: each.bill))
    else:
        saved = resampler.share(column(lambda each: each.tokens_saved), column(lambda each: each.tokens))
    if decision.turns:
        turns = column(lambda each: each.shows_needs)
        lacking = resampler.total(column(lambda each: each.group.turns.lacking), turns)
        retrieving = resampler.total(column(lambda each: each.group.turns.retrieving), turns)
    else:
        lacking = resampler.total(column(lambda each: each.group.full_tally.lost), requests)
        retrieving = resampler.total(column(lambda each: each.group.full_tally.recoverable), requests)
    return Figures(
        saved=saved,
        dollars=sum(each.money_saved for each in sample),
        lacking=lacking,
        retrieving=retrieving,
        distortions=resampler.total(column(lambda each: each.group.distortions), requests),
        cache_breaks=resampler.total(column(lambda each: each.cache_breaks), requests),
        seconds=resampler.share(column(lambda each: each.seconds), timed) if any(timed) else None,
    )


def _beaten_by(row: Row, rows: list[Row]) -> str:
    """Only a run that was measured whole can beat another, or be beaten."""
    rivals = [
        (other.figures.saved.value, not other.run.baseline_of, other.run.name)
        for other in rows
        if row.figures
        and other.figures
        and other.changed
        and other.run.baseline_of in ("", row.run.name)
        and not (row.unmeasured or row.gaps or other.unmeasured or other.gaps or other.retrievals_unknown)
        and other.figures.beats(row.figures)
    ]
    return max(rivals)[-1] if rivals else ""


def _standing(row: Row, *, has_price: bool) -> Standing:
    figures = row.figures
    if figures is None:
        return "failed"
    if row.unmeasured or row.gaps:
        return "incomplete"
    if not row.changed:
        return "idle"
    if figures.saved.interval is None:
        return "unsure"
    low, high = figures.saved.interval
    if high < 0:
        return "dearer"
    if row.beaten_by:
        return "beaten"
    if high < LEAST_SAVING:
        return "little"
    # Tokens stand for money only while the prompt cache is kept.
    may_be_less = row.retrievals_unknown or (figures.cache_breaks.value and not has_price)
    if low <= 0 or figures.saved.value < LEAST_SAVING or may_be_less:
        return "unsure"
    return "trade" if figures.lacking.value or figures.distortions.value else "worth"


def _best_first(rows: list[Row]) -> list[Row]:
    chosen = sorted(
        (row for row in rows if not row.run.baseline_of),
        key=lambda row: (BEST_FIRST.index(row.standing), -row.figures.saved.value if row.figures else 0),
    )
    return [
        each for row in chosen for each in (row, *(it for it in rows if it.run.baseline_of == row.run.name))
    ]
