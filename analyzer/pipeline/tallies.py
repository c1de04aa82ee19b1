"""Adds verdicts up into the report."""

from collections import Counter, defaultdict
from collections.abc import Mapping

import msgspec

from headroom_probes.analyzer.impact.advice import advise, protections
from headroom_probes.analyzer.impact.causes.totals import add_up
from headroom_probes.analyzer.impact.cost.bills import Bills
from headroom_probes.analyzer.impact.in_view import judge_use
from headroom_probes.analyzer.impact.repeats import repeated_calls
from headroom_probes.analyzer.impact.retrievals import judge_retrievals
from headroom_probes.analyzer.impact.turns import count_turns
from headroom_probes.analyzer.model import attribution
from headroom_probes.analyzer.model.compactions import KIND
from headroom_probes.analyzer.model.inventory import ScannedResult, ScannedTurn, Use
from headroom_probes.analyzer.model.report import (
    RATIO_BUCKETS,
    Event,
    Group,
    NeededFact,
    Report,
    Result,
    Traffic,
    Unmeasured,
    ratio_bucket,
)
from headroom_probes.analyzer.model.selection import Selection
from headroom_probes.analyzer.model.verdicts import (
    EXACT,
    VERDICTS,
    Dimensions,
    Tally,
    Verdict,
    exact,
    no_exact_facts,
    no_facts,
)
from headroom_probes.analyzer.pipeline.billing import add_bills
from headroom_probes.analyzer.pipeline.jobs import Outcome
from headroom_probes.analyzer.pipeline.merge import MergedScan

_STATES = ("untouched", "changed", "messages", "unmeasured")
"""The counts of a `Group`, from best to worst."""


def build_report(
    merged: MergedScan, outcomes: Mapping[str, Outcome], select: Selection, tokenizer: str, bills: Bills
) -> Report:
    """`outcomes` holds, by id, each selected result that was changed."""
    tallies = _Tallies(merged, outcomes)
    chosen = [scanned for scanned in merged.results.values() if select.admits_tool(scanned.tool)]
    for scanned in chosen:
        tallies.add_result(scanned)
    for use in merged.uses.values():
        tallies.add_use(use, select)
    tallies.count_turns()
    gaps = merged.gaps(remarks=False)
    report = Report(
        tokenizer=tokenizer,
        traffic=_traffic(merged, chosen, tallies.results),
        summary=tallies.summary,
        aggregate=exact(tallies.summary.dimensions),
        needed=tallies.summary.needed,
        needed_turns=sum(turn.shows_needs for turn in merged.turns),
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
        advice=advise(
            merged.results, tallies.results, tallies.lost_uses, shows_needs=bool(tallies.summary.turns.total)
        ),
        unmeasured=tallies.unmeasured,
        gaps=gaps,
        skipped_lines=sum(gap.count for gap in gaps if gap.kind == "malformed"),
        events=tallies.events,
        results=[each for each in tallies.results if each.part == "result"],
        messages=[each for each in tallies.results if each.part != "result"],
        turns=tallies.summary.turns,
        causes=add_up(((each, outcomes[each.id].causes) for each in tallies.results), tallies.needed),
        by_client=_sorted(tallies.by_client),
        by_model=_sorted(tallies.by_model),
    )
    dangling = {id for id, outcome in outcomes.items() if any(row[3] == "dangling" for row in outcome.counts)}
    made, judged = merged.retrieval_calls.values(), {each.id: each for each in tallies.results}
    report.retrievals = judge_retrievals(made, chosen, merged.turns, judged, dangling)
    add_bills(report, merged, bills)
    return report


class _Tallies:
    def __init__(self, merged: MergedScan, outcomes: Mapping[str, Outcome]) -> None:
        self._merged, self._outcomes = merged, outcomes
        self._counted: dict[str, tuple[str, tuple[Group, ...]]] = {}
        self.events = [_event(turn) for turn in merged.turns]
        self.results: list[Result] = []
        self.unmeasured: list[Unmeasured] = []
        self.needed: list[NeededFact] = []
        self.lost_uses: list[Use] = []
        self.summary = Group()
        # By the identity of a group and then by turn, the verdicts on the needed facts.
        self._needs: dict[int, dict[int, set[Verdict | None]]] = defaultdict(lambda: defaultdict(set))
        self._hidden: set[str] = set()
        self.by_ratio = {bucket: no_exact_facts() for bucket in RATIO_BUCKETS}
        self.by_transform: dict[str, Dimensions] = defaultdict(no_exact_facts)
        self.by_fact_kind: dict[str, Tally] = defaultdict(Tally)
        self.by_reason: Counter[str] = Counter()
        self.by_kind: dict[str, Group] = defaultdict(Group)
        self.by_tool: dict[str, Group] = defaultdict(Group)
        self.by_session: dict[str, Group] = defaultdict(Group)
        self.by_compressor: dict[str, Group] = defaultdict(Group)
        # A client or a model has a row even if its turns brought no new result, as it has a bill.
        self.by_client = {turn.client or "unknown": Group() for turn in merged.turns}
        self.by_model = {turn.model or "unknown": Group() for turn in merged.turns}

    def add_result(self, scanned: ScannedResult) -> None:
        turn, outcome = self._merged.turns[scanned.turn], self._outcomes.get(scanned.id)
        result = self._judged(scanned, turn, outcome) if outcome and not outcome.unmeasured else None
        reason = (outcome.unmeasured if outcome else "") or scanned.unmeasured
        if reason:
            self.unmeasured.append(Unmeasured(scanned.call_id, scanned.tool, turn.session, reason))
        changed = "changed" if scanned.part == "result" else "messages"
        if reason or result or scanned.part == "result":
            self._count(scanned, "unmeasured" if reason else changed if result else "untouched")
        if result and result.hidden_whole and scanned.original_key not in self._hidden:
            self._hidden.add(scanned.original_key)
            for group in self._groups(scanned):
                group.hidden_whole += scanned.part == "result"
        for group in self._groups(scanned):
            group.tokens_before += scanned.tokens_before * scanned.times_sent
            group.tokens_after += scanned.tokens_after * scanned.times_sent
            if result:
                group.distortions += len(result.distortions)
                _add_dimensions(group.dimensions, result.dimensions)

    def add_use(self, use: Use, select: Selection) -> None:
        judged = judge_use(use, self._merged.results, lambda result: self._outcomes[result].needed)
        if use.in_summary and (not use.result_ids or (use.in_summary == "retained" and not select.tools)):
            if not select.tools:
                self._count_need(use, use.in_summary, (self.by_kind[KIND], *self._turn_groups(use.turn)))
            return
        verdict, scanned = judged or (None, self._merged.results[use.result_ids[0]])
        if not select.admits_tool(scanned.tool):
            return
        self._count_need(use, verdict, self._groups(scanned, use.turn))
        if not verdict:
            return
        self.needed.append(
            NeededFact(
                text=use.value,
                dimension=use.dimension,
                verdict=verdict,
                result=scanned.id if scanned.change else None,
                tool_call_id=scanned.call_id,
                tool=scanned.tool,
                session=self._merged.turns[use.turn].session,
                used_by=use.used_by,
                used_in=use.used_in,
                event=use.turn,
            )
        )

    def _count_need(self, use: Use, verdict: Verdict | None, groups: tuple[Group, ...]) -> None:
        if verdict == "lost":
            self.lost_uses.append(use)
        for group in groups:
            self._needs[id(group)][use.turn].add(verdict)
            if verdict:
                group.needed.count(verdict)

    def count_turns(self) -> None:
        """Call it after the last `add_use`."""
        turns = self._merged.turns
        sessions = Counter((turn.session, turn.shows_needs) for turn in turns)
        compressors = Counter((turn.compressor or "unknown", turn.shows_needs) for turn in turns)
        clients = Counter((turn.client or "unknown", turn.shows_needs) for turn in turns)
        models = Counter((turn.model or "unknown", turn.shows_needs) for turn in turns)
        whole = Counter(turn.shows_needs for turn in turns)
        for group in (self.summary, *self.by_kind.values(), *self.by_tool.values()):
            group.turns = count_turns(whole[True], whole[False], self._needs[id(group)].values())
        for table, counts in (
            (self.by_session, sessions),
            (self.by_compressor, compressors),
            (self.by_client, clients),
            (self.by_model, models),
        ):
            for name, group in table.items():
                needs = self._needs[id(group)].values()
                group.turns = count_turns(counts[name, True], counts[name, False], needs)

    def _count(self, scanned: ScannedResult, state: str) -> None:
        """Counts a tool result once, under the worst state of all the forms that it was sent in."""
        earlier, groups = self._counted.get(scanned.original_key, ("", ()))
        if earlier and _STATES.index(earlier) >= _STATES.index(state):
            return
        for group in groups:
            setattr(group, earlier, getattr(group, earlier) - 1)
        groups = self._groups(scanned)
        for group in groups:
            setattr(group, state, getattr(group, state) + 1)
        self._counted[scanned.original_key] = (state, groups)

    def _groups(self, scanned: ScannedResult, at: int | None = None) -> tuple[Group, ...]:
        """Those of a result at a turn, by default its first. The model can change within a conversation."""
        of_turn = self._turn_groups(scanned.turn if at is None else at)
        return (self.by_kind[scanned.kind], self.by_tool[scanned.tool], *of_turn)

    def _turn_groups(self, at: int) -> tuple[Group, ...]:
        turn = self._merged.turns[at]
        return (
            self.summary,
            self.by_session[turn.session],
            self.by_compressor[turn.compressor or "unknown"],
            self.by_client[turn.client or "unknown"],
            self.by_model[turn.model or "unknown"],
        )

    def _judged(self, scanned: ScannedResult, turn: ScannedTurn, outcome: Outcome) -> Result:
        assert scanned.change
        dimensions = no_facts()
        for dimension, kind, verdict, reason, count in outcome.counts:
            dimensions[dimension].count(verdict, count)
            if dimension in EXACT:
                self.by_fact_kind[kind].count(verdict, count)
                self.by_reason[reason] += count
        transforms, inferred = attribution.attribute(
            scanned.change.labels, certain=scanned.change.labels_certain, kind=scanned.kind, form=outcome.form
        )
        for name in transforms:
            _add_dimensions(self.by_transform[name + attribution.INFERRED * inferred], dimensions)
        _add_dimensions(self.by_ratio[ratio_bucket(scanned.tokens_before, scanned.tokens_after)], dimensions)
        _add_dimensions(self.events[scanned.turn].dimensions, dimensions)
        result = Result(
            id=scanned.id,
            original_id=scanned.original_id,
            tool_call_id=scanned.call_id,
            tool=scanned.tool,
            arguments=scanned.arguments,
            session=turn.session,
            model=turn.model,
            compressor=turn.compressor,
            event=scanned.turn,
            kind=scanned.kind,
            transforms=transforms,
            transform_inferred=inferred,
            tokens_before=scanned.tokens_before,
            tokens_after=scanned.tokens_after,
            times_sent=scanned.times_sent,
            dimensions=dimensions,
            facts=outcome.facts,
            distortions=outcome.distortions,
            part=scanned.part,
            hidden_whole=outcome.hidden_whole,
            minor_lost=outcome.minor_lost,
            incidents=scanned.incidents,
            unknown_markers=outcome.unknown_markers,
        )
        self.results.append(result)
        return result


def _event(turn: ScannedTurn) -> Event:
    return Event(
        request_id=turn.id,
        ratio=turn.ratio,
        transforms=turn.labels,
        dimensions=no_exact_facts(),
        session=turn.session,
        compressor=turn.compressor,
        time=turn.time,
        tokens_before=turn.tokens_before,
        tokens_after=turn.tokens_after,
    )


def _traffic(merged: MergedScan, chosen: list[ScannedResult], judged: list[Result]) -> Traffic:
    before = sum(turn.tokens_before for turn in merged.turns)
    after = sum(turn.tokens_after for turn in merged.turns)
    return msgspec.structs.replace(
        merged.traffic,
        tokens_before=before,
        tokens_after=after,
        requests=len(merged.turns),
        retrievals=len(merged.retrieval_calls),
        net_tokens_saved=before - after - merged.traffic.retrieval_tokens,
        repeated_calls=repeated_calls(merged.turns, chosen, judged),
        history_rewrites=sum(turn.rewrites_history for turn in merged.turns),
        calls_without_result=sum(scanned.left_call_open for scanned in chosen),
    )


def _add_dimensions(total: Dimensions, part: Dimensions) -> None:
    for dimension, tally in total.items():
        tally.add(part[dimension])


def _sorted[T](table: Mapping[str, T]) -> dict[str, T]:
    return {name: table[name] for name in sorted(table)}
