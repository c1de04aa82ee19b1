"""Puts the bill into the report: for the whole, for each group of turns, and for each turn."""

from collections import defaultdict
from collections.abc import Callable, Mapping

from headroom_probes.analyzer.impact.cost.bills import Bills
from headroom_probes.analyzer.model.inventory import ScannedTurn
from headroom_probes.analyzer.model.report import Group, Report, all_judged
from headroom_probes.analyzer.pipeline.merge import MergedScan


def add_bills(report: Report, merged: MergedScan, bills: Bills) -> None:
    _add_retrievals(report, merged, bills)
    for index, event in enumerate(report.events):
        event.cost = bills.of_turn(index)
    report.cache_breaks, report.unpriced_models = bills.cache_breaks, bills.unpriced_models
    turns = merged.turns
    _price_groups(report.by_compressor, lambda turn: turn.compressor or "unknown", turns, bills)
    # The same requests under several compressors are alternatives, of which only one would be paid for.
    requests = {(turn.session, turn.id) for turn in turns}
    if len({(turn.session, turn.id, turn.compressor) for turn in turns}) > len(requests):
        return
    report.cost = report.summary.cost = bills.of_turns(range(len(turns)))
    _price_groups(report.by_session, lambda turn: turn.session, turns, bills)
    _price_groups(report.by_client, lambda turn: turn.client or "unknown", turns, bills)
    _price_groups(report.by_model, lambda turn: turn.model or "unknown", turns, bills)


def _price_groups(
    groups: dict[str, Group], name: Callable[[ScannedTurn], str], turns: list[ScannedTurn], bills: Bills
) -> None:
    members: Mapping[str, list[int]] = defaultdict(list)
    for index, turn in enumerate(turns):
        members[name(turn)].append(index)
    for key, indexes in members.items():
        if key in groups:
            groups[key].cost = bills.of_turns(indexes)


def _add_retrievals(report: Report, merged: MergedScan, bills: Bills) -> None:
    """A result is retrieved whole and once, and then stays in the history."""
    marked: set[str] = set()
    for result in all_judged(report):
        original = merged.results[result.id].original_key
        if result.full_tally.recoverable and original not in marked:
            marked.add(original)
            bills.add_marker(result.event, result.tokens_before)
    retrieved: set[str] = set()
    for fact in sorted(report.needed_facts, key=lambda fact: fact.event):
        if fact.verdict == "recoverable" and fact.result:
            scanned = merged.results[fact.result]
            if scanned.original_key not in retrieved:
                retrieved.add(scanned.original_key)
                bills.add_retrieval(fact.event, scanned.tokens_before)
