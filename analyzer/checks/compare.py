"""Two recordings of the same work: what the second newly lost, and what it won back."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import NamedTuple

import msgspec

from headroom_probes.analyzer.analysis import Analysis, all_compactions, all_results
from headroom_probes.analyzer.impact.ranking import severity
from headroom_probes.analyzer.model.report import NeededFact, Result, all_judged, missing_parts
from headroom_probes.analyzer.model.verdicts import Distortion, Fact
from headroom_probes.analyzer.pipeline.counterparts import DEFINITION
from headroom_probes.records.errors import NothingMeasured, ProbesError
from headroom_probes.records.storage.endings import UNFINISHED


class InResult[T](NamedTuple):
    """A fact or a distortion, and the result that lost or stated it."""

    result: Result
    item: T


class Losses(msgspec.Struct, frozen=True):
    """The losses and distortions that one recording has and the other does not."""

    needed: list[NeededFact]
    facts: list[InResult[Fact]]
    distortions: list[InResult[Distortion]]

    def __bool__(self) -> bool:
        return bool(self.needed or self.facts or self.distortions)


class Comparison(msgspec.Struct, frozen=True, kw_only=True):
    before: Analysis
    after: Analysis
    worse: Losses
    better: Losses
    summaries: list[str]
    """The ids of the second compressor's summaries that forget or distort what the first's did not."""
    compared: int
    """The tool results that both recordings hold, and measured."""
    missing: int
    """In the first recording only."""
    added: int
    """In the second only."""
    unmeasured: int
    """In both, but unmeasured in the second, or harmed in the second and unmeasured in the first."""
    gaps: int
    """How many more requests and lines the second recording lacks, plus the unfinished runs in either."""

    @property
    def regressed(self) -> bool:
        """True also if something could not be compared, since a regression could hide there."""
        return bool(self.worse or self.summaries or self.missing or self.unmeasured or self.gaps)


def compare(before: Analysis, after: Analysis) -> Comparison:
    """Pairs results by conversation, call and original text. A fact lost in any turn counts as lost."""
    old, new = _Recording(before, "first"), _Recording(after, "second")
    # A tool definition or a message is listed only where it was changed, so the other left it untouched.
    for one, other in ((old, new), (new, old)):
        one.originals |= {id for id, session in other.only_if_changed.items() if session in one.sessions}
    shared = old.originals & new.originals
    if not shared:
        raise NothingMeasured(
            f"The recordings share no tool result: the first has {len(old.originals):,}, and the second "
            f"{len(new.originals):,}. Replay the same work through each compressor, and compare those."
        )
    measured = shared - old.unmeasured - new.unmeasured
    if not measured:
        raise NothingMeasured(
            f"Of the results that they share ({len(shared):,}), none was measured in both recordings."
        )
    harmed = {r.original_id for r in all_judged(after.report) if r.full_tally.lost or r.distortions}
    return Comparison(
        before=before,
        after=after,
        worse=new.losses_beyond(old, measured),
        better=old.losses_beyond(new, measured),
        summaries=list(
            dict.fromkeys(id for harm, id in new.in_summaries.items() if harm not in old.in_summaries)
        ),
        compared=len(measured),
        missing=len(old.originals - shared),
        added=len(new.originals - shared),
        unmeasured=len(shared & (new.unmeasured | (old.unmeasured & harmed))) + new.unmeasured_summaries,
        gaps=max(new.gaps - old.gaps, 0) + _unfinished(old, new),
    )


class _Recording:
    def __init__(self, analysis: Analysis, which: str) -> None:
        self._report = report = analysis.report
        if len(report.by_compressor) > 1:
            raise ProbesError(
                f"The {which} recording mixes the compressors {', '.join(report.by_compressor)}. "
                "Name the folder of one."
            )
        self.unfinished = {gap for gap in missing_parts(report) if gap.reason in UNFINISHED}
        self.gaps = sum(gap.count for gap in missing_parts(report) if gap not in self.unfinished)
        scanned = all_results(analysis)
        judged = {result.id for result in all_judged(report)}
        self.sessions = {event.session for event in report.events}
        self.originals = {each.original_id for each in scanned}
        self.unmeasured = {
            each.original_id for each in scanned if each.unmeasured or (each.change and each.id not in judged)
        }
        summaries = [each for each in all_compactions(analysis) if each.by == "compressor"]
        self.unmeasured_summaries = sum(bool(each.unmeasured) for each in summaries)
        self.in_summaries: dict[tuple[str, ...], str] = {}
        for each in summaries:
            harms = [(fact.owed, fact.text) for fact in each.facts if fact.verdict == "lost"]
            for harm in (*harms, *((d.kind, d.text, d.before) for d in each.distortions)):
                self.in_summaries.setdefault((each.session, *harm), each.id)
        self.only_if_changed = {
            each.original_id: report.events[each.turn].session
            for each in scanned
            if each.part != "result" or each.call_id.startswith(DEFINITION)
        }

    def losses_beyond(self, other: "_Recording", originals: set[str]) -> Losses:
        results = [result for result in all_judged(self._report) if result.original_id in originals]
        theirs = all_judged(other._report)
        in_view = {(f.session, f.text) for f in other._report.needed_facts if f.verdict != "lost"}
        facts = _beyond(results, theirs, _lost, lambda fact: ((fact.text, span) for span in fact.spans))
        return Losses(
            [f for f in self._report.needed_facts if f.verdict == "lost" and (f.session, f.text) in in_view],
            sorted(facts, key=lambda found: severity(found.item)),
            list(_beyond(results, theirs, lambda r: r.distortions, lambda d: [(d.kind, d.text, d.before)])),
        )


def _unfinished(old: _Recording, new: _Recording) -> int:
    """One unfinished run does not excuse another, unless both were replayed from the same unfinished file."""
    inherited = {gap for gap in old.unfinished & new.unfinished if gap.where}
    return sum(gap.count for each in (old, new) for gap in each.unfinished - inherited)


def _lost(result: Result) -> list[Fact]:
    return [fact for fact in result.facts if fact.verdict == "lost"]


def _beyond[T](
    ours: list[Result],
    theirs: list[Result],
    items: Callable[[Result], list[T]],
    keys: Callable[[T], Iterable[Hashable]],
) -> Iterator[InResult[T]]:
    """The items in `ours` that `theirs` lacks for the same original, each once. `keys` identifies them."""
    known: dict[str, set[Hashable]] = defaultdict(set)
    for result in theirs:
        known[result.original_id].update(key for item in items(result) for key in keys(item))
    for result in ours:
        for item in items(result):
            if fresh := set(keys(item)) - known[result.original_id]:
                known[result.original_id] |= fresh
                yield InResult(result, item)
