"""Counts the retrievals that failed, and says whose fault each was."""

from collections.abc import Iterable, Mapping, Sequence

from headroom_probes.analyzer.model.inventory import Retrieval, ScannedResult, ScannedTurn
from headroom_probes.analyzer.model.report import Result
from headroom_probes.analyzer.model.retrievals import FailedRetrieval, Fault, Retrievals


def judge_retrievals(
    made: Iterable[Retrieval],
    scanned: Iterable[ScannedResult],
    turns: Sequence[ScannedTurn],
    judged: Mapping[str, Result],
    dangling: set[str],
) -> Retrievals:
    """`scanned` are the selected results, and `dangling` the ids of those with a dangling fact."""
    holders: dict[tuple[str, str], ScannedResult] = {}
    first_sent: dict[tuple[str, str], str] = {}
    for result in scanned:
        if (turn := turns[result.turn]).live:
            first_sent.setdefault((turn.session, result.call_id), result.id)
            for handle in result.change.handles if result.change else ():
                holders.setdefault((turn.session, handle), result)
    made = list(made)
    asked = {(each.session, each.handle) for each in made}
    refused = {(each.session, each.handle) for each in made if each.is_whole and each.text is None}
    failures = []
    for each in made:
        holder = holders.get((each.session, each.handle))
        answer = judged.get(first_sent.get((each.session, each.call_id), ""))
        others = {(each.session, h) for h in holder.change.handles} if holder and holder.change else set()
        # With several markers in one result, the one that was refused explains its losses.
        fell_short = bool(holder and holder.id in dangling and not others & refused)
        if fault := _fault(each, answer, fell_short):
            failures.append(FailedRetrieval(fault, each.session, each.call_id, holder.id if holder else None))
    return Retrievals(len(made), len(failures), len(holders), len(holders.keys() - asked), failures)


def _fault(retrieval: Retrieval, answer: Result | None, fell_short: bool) -> Fault | None:
    """`answer` is the retrieval's own result, if the compressor changed it."""
    if retrieval.lacks_tool:
        return "client"
    if answer and answer.full_tally.retained < answer.full_tally.total:
        return "compressed_again"
    return "store" if retrieval.is_whole and (retrieval.text is None or fell_short) else None
