"""Finds the lines that were edited rather than removed, and lines up their fields.

`{"id": 7, "zone": "eu", "cpu": 12}`
`{"id": 7,               "cpu": 12}`: the two are a pair, and the second gets a gap.
"""

import bisect
import re
from collections import defaultdict
from collections.abc import Iterator

from rapidfuzz.distance import LCSseq
from rich.cells import cell_len

from headroom_probes.analyzer.render.sidebyside import Block, Fold, Line
from headroom_probes.records.text.printable import printable

type Gaps = dict[int, int]
"""By offset in the text, the number of blank columns to draw before it."""

_FIELD = re.compile(r"[^\s,|:=\[\]{}]+")
_LEAST_SHARED = 0.6
"""The share of a compressed line's fields, weighing rare ones more, that its original must have."""
_CANDIDATES = 12
"""How many lines are tried for each, so that the work grows only with the length of the text."""
_TAB = 4
"""As `tab-size` in the page's styles."""


def split(block: Block, original: str, compressed: str) -> Iterator[tuple[Block, bool]]:
    """The block in parts, each with whether it is one line and its edited form."""
    i = j = 0
    if not block.same and block.left and block.right:
        for x, y in _rising(_origins(_fields(block.left, original), _fields(block.right, compressed))):
            if (x, y) != (i, j):
                yield Block(False, block.left[i:x], block.right[j:y]), False
            yield Block(False, [block.left[x]], [block.right[y]]), True
            i, j = x + 1, y + 1
    if (i, j) != (len(block.left), len(block.right)):
        yield Block(block.same, block.left[i:], block.right[j:]), False


def gaps(left: Line, right: Line, original: str, compressed: str) -> tuple[Gaps, Gaps]:
    """The gaps that put each field that both lines have in the same column."""
    sides = _Side(left, original), _Side(right, compressed)
    for run in LCSseq.opcodes(sides[0].names, sides[1].names).as_matching_blocks():
        for step in range(run.size):
            column = max(sides[0].move_to(run.a + step), sides[1].move_to(run.b + step))
            for side in sides:
                side.pad_to(column)
    return sides[0].gaps, sides[1].gaps


class _Side:
    def __init__(self, line: Line, text: str) -> None:
        self._fields = list(_FIELD.finditer(text, line.start, line.end))
        self._text, self._at, self._column = text, line.start, 0
        self.names = [_name(field[0]) for field in self._fields]
        self.gaps: Gaps = {}

    def move_to(self, field: int) -> int:
        """The column at which this field starts."""
        start = self._fields[field].start()
        first, *after_tabs = map(cell_len, printable(self._text[self._at : start]).split("\t"))
        self._at, self._column = start, self._column + first
        for width in after_tabs:
            self._column += _TAB - self._column % _TAB + width
        return self._column

    def pad_to(self, column: int) -> None:
        if column > self._column:
            self.gaps[self._at], self._column = column - self._column, column


def _name(field: str) -> str:
    return field.strip("\"'\\")


def _fields(lines: list[Line | Fold], text: str) -> list[set[str]]:
    return [
        set(map(_name, _FIELD.findall(text, line.start, line.end))) if isinstance(line, Line) else set()
        for line in lines
    ]


def _origins(left: list[set[str]], right: list[set[str]]) -> Iterator[tuple[int, int]]:
    """For each right line that is much like a left one, the index of that one and its own."""
    holders = defaultdict(list)
    for index, fields in enumerate(left):
        for field in fields:
            holders[field].append(index)
    following = 0
    for index, fields in enumerate(right):
        known = sorted((len(holders[field]), field) for field in fields if field in holders)
        if not known:
            continue
        candidates = set()
        for _, field in known[:2]:
            start = min(bisect.bisect_left(holders[field], following), len(holders[field]) - 1)
            candidates.update(holders[field][start : start + _CANDIDATES])
        weights = {field: lines**-0.5 for lines, field in known}
        shared = {
            each: sum(weights[field] for field in weights if field in left[each]) for each in candidates
        }
        best = max(sorted(candidates), key=shared.__getitem__)
        # A new field counts as much as a typical known one.
        if shared[best] / sum(weights.values()) * len(known) / len(fields) >= _LEAST_SHARED:
            following = best + 1
            yield best, index


def _rising(pairs: Iterator[tuple[int, int]]) -> list[tuple[int, int]]:
    """The longest run of these pairs in which the left index rises too."""
    ends: list[tuple[int, int]] = []
    before: dict[tuple[int, int], tuple[int, int] | None] = {}
    for pair in pairs:
        length = bisect.bisect_left(ends, pair[0], key=lambda end: end[0])
        before[pair] = ends[length - 1] if length else None
        ends[length : length + 1] = [pair]
    run, last = [], ends[-1] if ends else None
    while last:
        run.append(last)
        last = before[last]
    return run[::-1]
