"""Pairs two rows' numbers by their order alone."""

import functools
from bisect import bisect_left
from collections.abc import Iterator

from rapidfuzz.distance import Levenshtein

from headroom_probes.analyzer.facts.values import Value
from headroom_probes.analyzer.matching.limits import LARGEST_ALIGNMENT, MOST_CANDIDATES, TooMuchWork
from headroom_probes.analyzer.matching.terms import name

_LONGEST_SHORT_ROW = 2000
"""A longer row is indexed once, since it may have been split into many parts that each need their place."""
_ANCHOR = 6
"""This many numbers in a row are seldom the same by chance, even if each is one digit."""
_SMALLEST_PART = 0.005
"""A smaller share of a long row, with no such run, has no place in the order. Only its labels match it."""

type _Pairs = Iterator[tuple[Value, Value]]
"""Each compressed number, with the original that stands at the same place in the order."""


class Order:
    """The numbers of one original row."""

    def __init__(self, olds: list[Value]) -> None:
        self._olds = olds

    def opposites(self, news: list[Value]) -> dict[Value, Value]:
        """For each compressed number, the original that stands at the same place in the order."""
        olds = self._olds
        if olds and all(each.cell and each.cell.key for each in (olds[0], olds[-1], news[0], news[-1])):
            return dict(self._by_column._pairs(sorted(news, key=_column)))
        return dict(self._pairs(news))

    @functools.cached_property
    def _by_column(self) -> "Order":
        return Order(sorted(self._olds, key=_column))

    def _pairs(self, news: list[Value]) -> _Pairs:
        olds = self._olds
        if len(olds) == len(news) and sorted(_exacts(olds)) == sorted(_exacts(news)):
            return zip(news, olds, strict=True)
        if len(olds) <= _LONGEST_SHORT_ROW:
            return _edited(olds, news)
        return self._if_only_deleted(news) or self._between_anchors(news)

    def _if_only_deleted(self, news: list[Value]) -> _Pairs | None:
        """`1 2 3 4 5 6` as `2 4 5`: each number is found after the one before."""
        found, start = [], 0
        for new in news:
            places = self._places.get(new.exact, [])
            if (at := bisect_left(places, start)) == len(places):
                return None
            found.append(self._olds[places[at]])
            start = places[at] + 1
        return zip(news, found, strict=True)

    def _between_anchors(self, news: list[Value]) -> _Pairs:
        """Finds the runs that both rows have, and aligns only what lies between them."""
        olds, exacts = self._olds, _exacts(news)
        old_done = new_done = at = 0
        while at < len(news):
            places = self._anchors.get(tuple(exacts[at : at + _ANCHOR]), [])
            first = bisect_left(places, old_done)
            runs = [(self._run(each, exacts, at), -each) for each in places[first : first + MOST_CANDIDATES]]
            if not runs:
                at += 1
                continue
            length, start = max(runs)[0], -max(runs)[1]
            if at > new_done:
                # Before the first run, what was kept stands right in front of it.
                gap = olds[old_done if new_done else max(start - at, 0) : start]
                yield from _edited(gap, news[new_done:at])
            yield from zip(news[at : at + length], olds[start : start + length], strict=True)
            old_done, new_done = start + length, at + length
            at = new_done
        rest = news[new_done:]
        if new_done:
            yield from _edited(olds[old_done : old_done + len(rest)], rest)
        elif len(rest) >= _SMALLEST_PART * len(olds):
            yield from _edited(olds, rest)

    def _run(self, start: int, exacts: list[str], at: int) -> int:
        most = min(len(self._olds) - start, len(exacts) - at)
        return next((n for n in range(most) if self._olds[start + n].exact != exacts[at + n]), most)

    @functools.cached_property
    def _places(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for at, old in enumerate(self._olds):
            found.setdefault(old.exact, []).append(at)
        return found

    @functools.cached_property
    def _anchors(self) -> dict[tuple[str, ...], list[int]]:
        exacts = _exacts(self._olds)
        found: dict[tuple[str, ...], list[int]] = {}
        for at in range(len(exacts) - _ANCHOR + 1):
            found.setdefault(tuple(exacts[at : at + _ANCHOR]), []).append(at)
        return found


def _edited(olds: list[Value], news: list[Value]) -> _Pairs:
    """Pairs by the fewest edits: `3 1 4 1 5` as `3 7 4 5` has 7 in place of the first 1."""
    if len(olds) == len(news) and len(olds) ** 2 > LARGEST_ALIGNMENT:
        yield from zip(news, olds, strict=True)  # All were changed in place, as by rounding.
        return
    if len(olds) * len(news) > LARGEST_ALIGNMENT:
        raise TooMuchWork(f"a row of {len(olds):,} numbers was both cut and changed throughout")
    for step in Levenshtein.opcodes(_exacts(olds), _exacts(news)):
        if step.tag in ("equal", "replace"):
            old_run = olds[step.src_start : step.src_end]
            yield from zip(news[step.dest_start : step.dest_end], old_run, strict=True)


def _exacts(numbers: list[Value]) -> list[str]:
    return [number.exact for number in numbers]


def _column(number: Value) -> str:
    return name(number.cell.key) if number.cell else ""
