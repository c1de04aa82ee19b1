"""Adds verdicts up into the report."""

from collections import Counter, defaultdict
from collections.abc import Mapping

import msgspec

from headroom_probes.analyzer.impact.advice import protections
from headroom_probes.analyzer.model import attribution
from headroom_probes.analyzer.model.inventory import Seen, Turn, Use
from headroom_probes.analyzer.model.report import (
    RATIO_BUCKETS,
    Event,
    Group,
    NeededFact,
    Report,
    Result,
    Traffic,
    Unmeasured,
)
from headroom_probes.analyzer.model.selection import Selection
from headroom_probes.analyzer.model.verdicts import VERDICTS, Dimensions, Tally, Verdict, no_facts
from headroom_probes.analyzer.pipeline.jobs import Outcome
from headroom_probes.analyzer.pipeline.merge import Ledger
from headroom_probes.records.model import Gap


def is_remark_on_files(gap: Gap) -> bool:
    """A stray or still open file is worth a word, but must not change the report."""
    return gap.kind == "notice" and bool(gap.where)


def build_report(
    ledger: Ledger, outcomes: Mapping[str, Outcome], select: Selection, tokenizer: str
) -> Report:
    """`outcomes` holds, by id, each selected result that was changed."""
    tallies = _Tallies(ledger, outcomes)
    chosen = [seen for seen in ledger.results.values() if select.admits_tool(seen.tool)]
    for seen in chosen:
        tallies.add_result(seen)
    for use in ledger.uses.values():
        tallies.add_use(use, select)
    gaps = [gap for gap in ledger.gaps if not is_remark_on_files(gap)]
    return Report(
        tokenizer=tokenizer,
        traffic=_traffic(ledger, chosen, {result.id: result for result in tallies.results}),
        summary=tallies.summary,
        aggregate=tallies.summary.dimensions,
        needed=tallies.summary.needed,
        needed_turns=ledger.needed_turns,
        needed_facts=sorted(tallies.needed, key=lambda fact: -VERDICTS.index(fact.verdict)),
        by_ratio_bucket=tallies.by_ratio,
        by_transform=_sorted(tallies.by_transform),
        by_fact_kind=_sorted(tallies.by_fact_kind),
        by_reason=_sorted(tallies.by_reason),
        by_kind=_sorted(tallies.by_kind),
        by_tool=_sorted(tallies.by_tool),
        by_session=dict(tallies.by_session),
        by_compressor=dict(tallies.by_compressor),
        protect=protections(tallies.by_tool),
        unmeasured=tallies.unmeasured,
        gaps=gaps,
        skipped_lines=sum(gap.count for gap in gaps if gap.kind == "malformed"),
        events=tallies.events,
        results=tallies.results,
    )


class _Tallies:
    def __init__(self, ledger: Ledger, outcomes: Mapping[str, Outcome]) -> None:
        self._ledger, self._outcomes = ledger, outcomes
        self.events = [_event(turn) for turn in ledger.turns]
        self.results: list[Result] = []
        self.unmeasured: list[Unmeasured] = []
        self.needed: list[NeededFact] = []
        self.summary = Group()
        self.by_ratio = {bucket: no_facts() for bucket in RATIO_BUCKETS}
        self.by_transform: dict[str, Dimensions] = defaultdict(no_facts)
        self.by_fact_kind: dict[str, Tally] = defaultdict(Tally)
        self.by_reason: Counter[str] = Counter()
        self.by_kind: dict[str, Group] = defaultdict(Group)
        self.by_tool: dict[str, Group] = defaultdict(Group)
        self.by_session: dict[str, Group] = defaultdict(Group)
        self.by_compressor: dict[str, Group] = defaultdict(Group)

    def add_result(self, seen: Seen) -> None:
        turn, outcome = self._ledger.turns[seen.turn], self._outcomes.get(seen.id)
        result = self._judged(seen, turn, outcome) if outcome and not outcome.unmeasured else None
        reason = (outcome.unmeasured if outcome else "") or seen.unmeasured
        if reason:
            self.unmeasured.append(Unmeasured(seen.call_id, seen.tool, turn.session, reason))
        for group in self._groups(seen):
            group.tokens_before += seen.tokens_before * seen.times_sent
            group.tokens_after += seen.tokens_after * seen.times_sent
            group.unmeasured += bool(reason)
            group.untouched += not (result or reason)
            if result:
                group.changed += 1
                group.distortions += len(result.distortions)
                _add_dimensions(group.dimensions, result.dimensions)

    def add_use(self, use: Use, select: Selection) -> None:
        holders = [self._ledger.results[id] for id in use.holders]
        verdicts = [(self._verdict_on(use, seen), seen) for seen in holders]
        known = [(verdict, seen) for verdict, seen in verdicts if verdict]
        if not known:
            return
        verdict, seen = min(known, key=lambda pair: VERDICTS.index(pair[0]))
        # An unmeasured result, which the report shows as such, may still have had the value in view.
        if (len(known) < len(verdicts) and verdict != "retained") or not select.admits_tool(seen.tool):
            return
        for group in self._groups(seen):
            group.needed.count(verdict)
        self.needed.append(
            NeededFact(
                text=use.value,
                dimension=use.dimension,
                verdict=verdict,
                result=seen.id if seen.change else None,
                tool_call_id=seen.call_id,
                tool=seen.tool,
                session=self._ledger.turns[use.turn].session,
                used_by=use.used_by,
                used_in=use.used_in,
            )
        )

    def _verdict_on(self, use: Use, seen: Seen) -> Verdict | None:
        if seen.change:
            return self._outcomes[seen.id].wanted.get(use.value)
        return None if seen.unmeasured else "retained"

    def _groups(self, seen: Seen) -> tuple[Group, ...]:
        turn = self._ledger.turns[seen.turn]
        return (
            self.summary,
            self.by_kind[seen.kind],
            self.by_tool[seen.tool],
            self.by_session[turn.session],
            self.by_compressor[turn.compressor or "unknown"],
        )

    def _judged(self, seen: Seen, turn: Turn, outcome: Outcome) -> Result:
        assert seen.change
        dimensions = no_facts()
        for dimension, kind, verdict, reason, count in outcome.counts:
            dimensions[dimension].count(verdict, count)
            self.by_fact_kind[kind].count(verdict, count)
            self.by_reason[reason] += count
        transforms, inferred = attribution.attribute(
            seen.change.labels, certain=seen.change.labels_certain, kind=seen.kind, form=outcome.form
        )
        for name in transforms:
            _add_dimensions(self.by_transform[name + attribution.INFERRED * inferred], dimensions)
        _add_dimensions(self.by_ratio[_bucket(seen)], dimensions)
        _add_dimensions(self.events[seen.turn].dimensions, dimensions)
        result = Result(
            id=seen.id,
            original_id=seen.original_id,
            tool_call_id=seen.call_id,
            tool=seen.tool,
            arguments=seen.arguments,
            session=turn.session,
            model=turn.model,
            compressor=turn.compressor,
            event=seen.turn,
            kind=seen.kind,
            transforms=transforms,
            transform_inferred=inferred,
            tokens_before=seen.tokens_before,
            tokens_after=seen.tokens_after,
            times_sent=seen.times_sent,
            dimensions=dimensions,
            facts=outcome.facts,
            distortions=outcome.distortions,
        )
        self.results.append(result)
        return result


def _event(turn: Turn) -> Event:
    return Event(
        request_id=turn.id,
        ratio=turn.ratio,
        transforms=turn.labels,
        dimensions=no_facts(),
        session=turn.session,
        compressor=turn.compressor,
        time=turn.time,
        tokens_before=turn.tokens_before,
        tokens_after=turn.tokens_after,
    )


def _traffic(ledger: Ledger, chosen: list[Seen], judged: dict[str, Result]) -> Traffic:
    before = sum(turn.tokens_before for turn in ledger.turns)
    after = sum(turn.tokens_after for turn in ledger.turns)
    return msgspec.structs.replace(
        ledger.traffic,
        tokens_before=before,
        tokens_after=after,
        requests=len(ledger.turns),
        retrievals=ledger.retrievals,
        net_tokens_saved=before - after - ledger.traffic.retrieval_tokens,
        repeated_calls=_repeated_calls(ledger, chosen, judged),
        history_rewrites=sum(turn.rewrites_history for turn in ledger.turns),
        calls_without_result=sum(seen.left_call_open for seen in chosen),
    )


def _repeated_calls(ledger: Ledger, chosen: list[Seen], judged: dict[str, Result]) -> int:
    """Calls that the model made again after it was shown their result with a fact taken out."""
    first_loss: dict[tuple[str, str], int] = {}
    originals: set[str] = set()
    repeats = 0
    for seen in chosen:
        turn = ledger.turns[seen.turn]
        if not turn.live or not seen.call_digest:
            continue
        call = (turn.session, seen.call_digest)
        if seen.original_id not in originals:
            originals.add(seen.original_id)
            repeats += first_loss.get(call, seen.turn) < seen.turn
        if (result := judged.get(seen.id)) and result.tally.retained < result.tally.total:
            first_loss.setdefault(call, seen.turn)
    return repeats


def _bucket(seen: Seen) -> str:
    quarters = 4 * seen.tokens_after // max(seen.tokens_before, 1)
    return RATIO_BUCKETS[min(quarters, len(RATIO_BUCKETS) - 1)]


def _add_dimensions(total: Dimensions, part: Dimensions) -> None:
    for dimension, tally in part.items():
        total[dimension].add(tally)


def _sorted[T](table: Mapping[str, T]) -> dict[str, T]:
    return {name: table[name] for name in sorted(table)}
