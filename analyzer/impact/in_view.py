"""Whether what an agent copied would still have been in view after compression."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from headroom_probes.analyzer.facts.spellings import has_name, holds
from headroom_probes.analyzer.impact.quotes import as_read
from headroom_probes.analyzer.model.inventory import ScannedResult, Use
from headroom_probes.analyzer.model.verdicts import EXACT, VERDICTS, Dimension, Fact, Verdict


def facts_about(facts: Iterable[Fact], dimension: Dimension, value: str) -> Iterator[Fact]:
    """The facts that hold a needed value, or are lines of a needed quote."""
    if dimension == "text":
        return (f for f in facts if f.dimension == "text" and (f.text.strip() in value or value in f.text))
    if dimension == "names":
        return (fact for fact in facts if value in fact.text and has_name(fact.text, value))
    return (fact for fact in facts if fact.dimension in EXACT and holds(fact.text, value))


def verdict_in(dimension: Dimension, value: str, facts: Sequence[Fact], compressed: str) -> Verdict:
    """The verdict on a needed value in one changed result."""
    if dimension == "text" and value in as_read(compressed):
        return "retained"
    if dimension == "names" and has_name(as_read(compressed), value):
        return "retained"
    about = facts_about(facts, dimension, value)
    # A quote needs all its lines, and their layout too, so facts that were retained do not save it.
    if dimension == "text":
        if any(fact.verdict == "lost" for fact in about):
            return "lost"
    elif verdicts := {fact.verdict for fact in about}:
        return min(verdicts, key=VERDICTS.index)
    if dimension not in ("names", "text") and has_name(as_read(compressed), value):
        return "retained"
    return "recoverable" if any(fact.verdict == "recoverable" for fact in facts) else "lost"


def judge_use(
    use: Use, results: Mapping[str, ScannedResult], verdicts_in: Callable[[str], Mapping[str, Verdict]]
) -> tuple[Verdict, ScannedResult] | None:
    """The best verdict on a used value, and the result that gives it. None if it cannot be told.

    `verdicts_in` takes a changed result's id, and gives the verdict on each used value in it.
    """
    known: list[tuple[Verdict, ScannedResult]] = []
    for result in (results[id] for id in use.result_ids):
        if result.change and (verdict := verdicts_in(result.id).get(use.value)):
            known.append((verdict, result))
        elif not (result.change or result.unmeasured):
            known.append(("retained", result))
    best = min(known, key=lambda pair: VERDICTS.index(pair[0]), default=None)
    # An unmeasured result may still have shown the value, so it cannot be called lost or recoverable.
    return best if best and (best[0] == "retained" or len(known) == len(use.result_ids)) else None
