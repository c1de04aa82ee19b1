"""Matches the numbers of an entry of several lines, such as a commit, that became one line."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from headroom_probes.analyzer.facts.values import Value
from headroom_probes.analyzer.matching.limits import LONGEST_CONTEXT, MOST_NUMBERS
from headroom_probes.analyzer.matching.matches import Findings, is_kept
from headroom_probes.analyzer.matching.numbers.in_row import RowSearch

_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_DATE = re.compile(r"(\d{4})-(0[1-9]|1[0-2])-0?(\d\d?)").fullmatch
_MOST_ROWS = 60
"""An entry has at most this many lines."""


def match_joined_entries(search: RowSearch) -> Findings:
    """A number now stands on the line of the id that headed its entry, beside the word that it stood by.

    `commit 4be19d07a3c5` / `Date: Mar 3 10:11:12` / `2 files changed`
    `4be19d0 (Mar 3 10:11:12) 2 files`
    """
    original, compressed, matches = search.original, search.compressed, search.matches
    if all(new in matches for new in compressed.all_numbers()):
        return
    times = Counter(old.exact for old in original.artifacts)
    ids = [old for old in original.artifacts if old.kind in ("hash", "uuid") and times[old.exact] == 1]
    now = {new.span: compressed.row_of(new) for new in compressed.artifacts}
    starts = [*map(original.row_of, ids), len(original.rows)]
    for head, (start, end) in zip(ids, pairwise(starts), strict=True):
        if not is_kept(head, matches) or (row := now.get(matches[head].evidence)) is None:
            continue
        rows = range(start + 1, min(end, start + _MOST_ROWS))
        olds = [old for each in rows for old in original.numbers.get(each, [])[:MOST_NUMBERS]]
        for new in compressed.numbers.get(row, [])[:MOST_NUMBERS]:
            same = (old for old in olds if old.text == new.text and old not in matches)
            if new not in matches and (old := next(_with_its_neighbour(same, new), None)):
                yield from search.keep(old, new)
            elif new not in matches:
                for old in _parts_of_date(olds, new):
                    yield from search.keep(old, new)


def _parts_of_date(olds: list[Value], new: Value) -> tuple[Value, ...]:
    """The day and year of `Mar 3 10:11:12 2031`, for `2031-03-03`."""
    if date := _DATE(new.text):
        for at, day in enumerate(olds):
            if day.exact == date[3] and day.before == _MONTHS[int(date[2]) - 1]:
                for year in olds[at + 1 : at + 3]:
                    if year.exact == date[1] and year.cell is day.cell:
                        return day, year
    return ()


def _with_its_neighbour(olds: Iterator[Value], new: Value) -> Iterator[Value]:
    for old in olds:
        if old.after:
            if old.after == new.after:
                yield old
        elif (before := _before(old)) and before == _before(new):
            yield old


def _before(number: Value) -> list[str]:
    """The word or number in front of it."""
    text = number.cell.text[max(number.at - LONGEST_CONTEXT, 0) : number.at] if number.cell else ""
    return text.split()[-1:]
