"""A value with the line that it stands on."""

from collections.abc import Iterable
from typing import NamedTuple

from headroom_probes.analyzer.render import ranking
from headroom_probes.analyzer.verdicts import Fact, Span

_REACH = 200


class Excerpt(NamedTuple):
    line: int
    before: str
    value: str
    after: str


def excerpt(text: str, span: Span) -> Excerpt:
    start, end = span
    before = text[max(start - _REACH, 0) : start].rpartition("\n")[2]
    after = text[end : end + _REACH].partition("\n")[0]
    return Excerpt(text.count("\n", 0, start) + 1, before.lstrip(), text[start:end], after.rstrip())


def examples(facts: Iterable[Fact], original: str, most: int) -> list[Fact]:
    """The worst lost facts, each from a different stretch of the original, in the order that they stand."""
    chosen: list[Fact] = []
    for fact in ranking.worst_facts(facts):
        if len(chosen) == most:
            break
        if fact.spans and not any(_are_neighbours(original, fact, other) for other in chosen):
            chosen.append(fact)
    return sorted(chosen, key=lambda fact: fact.spans[0])


def _are_neighbours(text: str, one: Fact, other: Fact) -> bool:
    (_, end), (start, _) = sorted((one.spans[0], other.spans[0]))
    return one.text == other.text or (start - end < _REACH and "\n" not in text[end:start])
