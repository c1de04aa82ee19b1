"""Counts the turns that compression would have harmed."""

from collections.abc import Iterable

from headroom_probes.analyzer.model.report import Turns
from headroom_probes.analyzer.model.verdicts import Verdict


def count_turns(measurable: int, others: int, verdicts: Iterable[set[Verdict | None]]) -> Turns:
    """`verdicts` has a set for each measurable turn that needed anything. None is a fact left unjudged."""
    turns = Turns(total=measurable, unmeasured=others)
    for found in verdicts:
        if "lost" in found:
            turns.lacking += 1
        elif None in found:
            turns.total -= 1
            turns.unmeasured += 1
        elif "recoverable" in found:
            turns.retrieving += 1
    return turns
