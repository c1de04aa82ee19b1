"""Checks a recording's report against floors: the least that must be saved and kept."""

import copy
from collections.abc import Iterator
from typing import Literal

import msgspec

from headroom_probes.analyzer.analysis import Analysis, has_no_compressor
from headroom_probes.analyzer.checks.policy import ALL, Floor, FloorPolicy, as_percent, found_against, reaches
from headroom_probes.analyzer.model.compactions import KIND
from headroom_probes.analyzer.model.figures import count, dollars
from headroom_probes.analyzer.model.report import Group, Report, Savings, Traffic, missing_parts
from headroom_probes.analyzer.model.selection import Selection, selected_savings
from headroom_probes.analyzer.model.verdicts import DIMENSIONS, Tally
from headroom_probes.analyzer.pipeline.compactions.totals import add_to
from headroom_probes.records.errors import ProbesError

type Status = Literal["pass", "fail", "unmeasured"]

_MEASURES = ("savings", "money", *DIMENSIONS, "needed", "turns", "distortions", "gaps")

_PARTS_OF_A_DOLLAR = 10**8
"""Shares are compared as whole numbers."""


class Check(msgspec.Struct, frozen=True):
    """One measure of one content kind, compared with its floor."""

    kind: str
    measure: str
    floor: str
    found: str
    status: Status
    detail: str


def failing(checks: list[Check]) -> list[Check]:
    return [check for check in checks if check.status != "pass"]


def check_floors(analysis: Analysis, policy: FloorPolicy, select: Selection) -> list[Check]:
    """Checks each content kind against its floors. Raises `NothingMeasured` if there is nothing to check."""
    report = analysis.report
    checks = _all_checks(_with_compactions(analysis, policy), policy, select)
    # A compressor that changed nothing was still measured: it failed its savings floor.
    if not (failing(checks) and report.summary.untouched):
        analysis.require_measured()
    return checks


def _with_compactions(analysis: Analysis, policy: FloorPolicy) -> Report:
    """The report with the clients' compactions as a kind of their own, if the floors cover them.

    `all` covers them only where there is no compressor, which must not be failed for them.
    """
    report, is_clients = analysis.report, has_no_compressor(analysis)
    found = [each for each in report.compactions if each.by != "compressor"]
    if not found or not (is_clients or policy.for_kind(KIND)):
        return report
    kinds = {**report.by_kind, KIND: add_to(copy.deepcopy(report.by_kind.get(KIND, Group())), found)}
    if not is_clients:
        return msgspec.structs.replace(report, by_kind=kinds)
    whole = add_to(copy.deepcopy(report.summary), found)
    traffic = Traffic(whole.tokens_before, whole.tokens_after)
    return msgspec.structs.replace(report, by_kind=kinds, summary=whole, traffic=traffic, by_compressor={})


def _all_checks(report: Report, policy: FloorPolicy, select: Selection) -> list[Check]:
    """What could not be measured fails."""
    if len(named := [name for name in report.by_compressor if name != "unknown"]) > 1:
        raise ProbesError(
            f"The recording mixes the compressors {', '.join(named)}, so one could hide another's "
            "failure. Name the folder of one."
        )
    if not report.by_kind:
        return [Check(ALL, "results", "1", "0", "unmeasured", "no tool result")]
    policy.require(_MEASURES, report.by_kind, noun="result", otherwise="is for `gate` alone")
    groups = {**report.by_kind, ALL: report.summary}
    savings: dict[str, Savings] = {**groups, ALL: selected_savings(report, select)}
    checks: list[Check] = []
    for floor in policy.floors:
        checks += _floor_checks(floor, groups[floor.kind], savings[floor.kind], report)
        if floor.money is not None:
            checks.append(_money(floor, report, select))
    for kind, group in report.by_kind.items():
        if group.unmeasured:
            detail = "results could not be judged"
            checks.append(_at_most(kind, "unmeasured", group.unmeasured, 0, "unmeasured", detail))
    allowed = whole.gaps if (whole := policy.for_kind(ALL)) else None
    missing = sum(gap.count for gap in missing_parts(report))
    if missing or allowed is not None:
        checks.append(
            _at_most(ALL, "gaps", missing, allowed or 0, "unmeasured", "missing from the recording")
        )
    return checks


def _floor_checks(floor: Floor, group: Group, tokens: Savings, report: Report) -> Iterator[Check]:
    if floor.savings is not None:
        detail = f"{group.untouched:,} of {group.changed + group.untouched:,} results passed through"
        yield _share(floor, "savings", tokens.tokens_saved, tokens.tokens_before, detail)
    for dimension in DIMENSIONS:
        if getattr(floor, dimension) is not None:
            yield _retention(floor, dimension, group.dimensions[dimension], "none in a changed result")
    if floor.needed is not None:
        why = "the agent used none" if report.needed_turns else "the agent must have seen the originals"
        yield _retention(floor, "needed", group.needed, why)
    if floor.turns is not None:
        turns = group.turns
        unharmed = turns.total - turns.lacking - turns.retrieving * floor.retained_only
        detail = f"{turns.lacking:,} lacking, {turns.retrieving:,} retrieving of {turns.total:,}"
        detail += f"; {turns.unmeasured:,} more unmeasured" * bool(turns.unmeasured)
        why = "the agent must have seen the originals"
        yield _share(floor, "turns", unharmed, turns.total, detail if turns.total else why)
    if floor.distortions is not None:
        detail = f"in {group.changed:,} changed results" if group.changed else ""
        yield _at_most(floor.kind, "distortions", group.distortions, floor.distortions, "fail", detail)


def _money(floor: Floor, report: Report, select: Selection) -> Check:
    cost = report.cost
    if select.tools:
        why = "the bill is for whole requests, so drop --tool"
    elif not cost or cost.unpriced_requests:
        why = f"no price for {count(sum(report.unpriced_models.values()), 'request')}"
    elif not cost.retrievals_known and report.summary.full_tally.recoverable:
        why = "retrievals are unknown: the agent must have seen the originals"
    else:
        detail = f"{dollars(cost.before)} before, {dollars(cost.after_retrievals)} after"
        saved, before = (round(amount * _PARTS_OF_A_DOLLAR) for amount in (cost.net_saved, cost.before))
        return _share(floor, "money", saved, before, detail + " (estimated)" * (cost.basis == "estimate"))
    return _share(floor, "money", 0, 0, why)


def _retention(floor: Floor, measure: str, tally: Tally, why_none: str) -> Check:
    kept = tally.retained if floor.retained_only else tally.total - tally.lost
    detail = f"{tally.lost:,} lost, {tally.recoverable:,} recoverable of {tally.total:,}"
    return _share(floor, measure, kept, tally.total, detail if tally.total else why_none)


def _share(floor: Floor, measure: str, part: int, whole: int, detail: str) -> Check:
    least = getattr(floor, measure)
    status: Status = "unmeasured" if not whole else "pass" if reaches(part, whole, least) else "fail"
    return Check(floor.kind, measure, as_percent(least), found_against(part, whole, least), status, detail)


def _at_most(kind: str, measure: str, found: int, most: int, otherwise: Status, detail: str) -> Check:
    return Check(kind, measure, f"max {most:,}", f"{found:,}", "pass" if found <= most else otherwise, detail)
