"""Matches the numbers of an entry of several lines, such as a commit, that became one line."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from headroom_probes.analyzer.facts.values import Value
from headroom_probes.analyzer.matching.limits import LONGEST_CONTEXT, MOST_NUMBERS
from headroom_probes.analyzer.matching.matches import Findings, is_kept
from headroom_probes.analyzer.matching.nearby.dates import match_dates
from headroom_probes.analyzer.matching.numbers.in_row import RowSearch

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
    if not ids:
        return
    breaks = [found.start() for found in re.finditer("\n", compressed.text)]

    def line_of(value: Value) -> tuple[int, int]:
        """A long line of text was read as a row for each sentence."""
        row, cell = compressed.row_of(value), value.cell
        if cell and cell.source.text is compressed.text and not compressed.rows[row].is_record:
            return -1, bisect_left(breaks, cell.start)
        return row, -1

    now = {new.span: line_of(new) for new in compressed.artifacts}
    heads = {compressed.row_of(new): now[new.span] for new in compressed.artifacts if new.kind == "hash"}
    on_line: dict[tuple[int, int], list[Value]] = {}
    for new in compressed.all_numbers():
        on_line.setdefault(line_of(new), []).append(new)
        # What is indented under that line belongs to the entry too.
        if (parent := compressed.rows[compressed.row_of(new)].parent) in heads:
            on_line.setdefault(heads[parent], []).append(new)
    starts = [*map(original.row_of, ids), len(original.rows)]
    for head, (start, end) in zip(ids, pairwise(starts), strict=True):
        if not is_kept(head, matches) or (line := now.get(matches[head].evidence)) is None:
            continue
        rows = range(start + 1, min(end, start + _MOST_ROWS))
        olds = [old for each in rows for old in original.numbers.get(each, [])[:MOST_NUMBERS]]
        news = on_line.get(line, [])[:MOST_NUMBERS]
        for new in news:
            same = (old for old in olds if old.text == new.text and old not in matches)
            if new not in matches and (old := next(_with_its_neighbour(same, new), None)):
                yield from search.keep(old, new)
        yield from match_dates(olds, news, matches)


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
