"""Puts the compactions of all sources into the report."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from headroom_probes.analyzer.impact.cost.prices import find_rates
from headroom_probes.analyzer.model.compactions import KIND, Compaction, ScannedCompaction, owed_tally
from headroom_probes.analyzer.model.cost import Price
from headroom_probes.analyzer.model.inventory import OneSided
from headroom_probes.analyzer.model.report import FactChoice, Group, Report
from headroom_probes.analyzer.model.verdicts import exact
from headroom_probes.analyzer.pipeline.compactions.watcher import NO_HISTORY
from headroom_probes.records.model import Gap, Usage

CAPTURED = "captured with no compressor"
_CLEARED = "the figures for results cover only the requests in which the client had cleared or cut one"


def distinct(scanned: list[ScannedCompaction]) -> list[ScannedCompaction]:
    """A resumed or forked session starts with a summary that was judged in its source's file."""
    judged = {each.summary for each in scanned if each.found.unmeasured != NO_HISTORY}
    found: dict[str, ScannedCompaction] = {}
    for each in sorted(scanned, key=lambda each: (each.found.time, each.found.session, each.found.turn)):
        if each.found.unmeasured != NO_HISTORY or each.summary not in judged:
            found.setdefault(each.found.id, each)
    return list(found.values())


def price_refetches(found: Compaction, prices: Sequence[Price]) -> None:
    """Not a part of the scan, or every worker would load the list of prices."""
    if rates := find_rates(found.model, found.tokens_after, found.time, prices):
        tokens = found.refetched_tokens
        found.refetched_cost = rates.cost(Usage(tokens, cache_write_tokens=tokens))


def add_compactions(report: Report, found: list[Compaction], listed: FactChoice, sides: OneSided) -> None:
    """A compressor's compactions count among its losses. Those of a client or a provider never do."""
    report.compactions = [
        replace(each, facts=[fact for fact in each.facts if listed in ("all", fact.verdict)])
        for each in found
    ]
    for each in found:
        if each.by == "compressor":
            names = (KIND, each.session, each.name or "unknown")
            tables = (report.by_kind, report.by_session, report.by_compressor)
            groups = [table.setdefault(name, Group()) for name, table in zip(names, tables, strict=True)]
            for group in (report.summary, *groups):
                add_to(group, [each])
    report.aggregate = exact(report.summary.dimensions)
    if (found or sides.cleared) and len(report.events) == sides.cleared:
        # No compressor was in the path, so a request with one side lacks nothing.
        report.gaps = [gap for gap in report.gaps if CAPTURED not in gap.reason]
        report.advice = None  # A client takes no exemptions.
    if sides.cleared and not found:
        report.gaps.append(Gap("notice", _CLEARED))


def add_to(group: Group, compactions: Iterable[Compaction]) -> Group:
    for each in compactions:
        group.tokens_before += each.tokens_before
        group.tokens_after += each.tokens_after
        group.distortions += len(each.distortions)
        group.unmeasured += bool(each.unmeasured)
        # Where the agent never saw the summary, its needs were counted turn by turn.
        if each.calls_after:
            group.needed.add(owed_tally([each], ["used"]))
        for dimension, tally in each.dimensions.items():
            group.dimensions[dimension].add(tally)
    return group
