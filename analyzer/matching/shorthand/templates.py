"""Fills a template with the values that are listed for it."""

import functools
import re
from collections.abc import Iterator
from itertools import chain, islice, takewhile
from typing import NamedTuple

from headroom_probes.analyzer.matching.limits import LONGEST_LINE
from headroom_probes.analyzer.matching.shorthand.original import Original
from headroom_probes.records.text.source import Edit
from headroom_probes.records.text.spans import line_end, line_start

SLOT = re.compile(r"<(?:\*|_|[A-Za-z]{1,12}\d?|\d\d?)>|\{(?:\*|\w{0,12})\}|%[sd]|\$\d\b|[◊□§]")
_BETWEEN_VALUES = ("\t", "|", ";", ",", " ")
_BETWEEN_ROWS = [re.compile(each) for each in (r"\),? ?\(", r"\],? ?\[", "; ?", r" \| ", ", ?")]
_LIST_START = re.compile(r"(?:[:=→] ?|-> )([(\[]*+)(?=\S)")
_RANGE = re.compile(r"(\d{1,9})\.\.(\d{1,9})").fullmatch
_MOST_SEARCHES = 2000
"""Each reads the whole original."""
_PLACES_TRIED = 50
"""A short value stands in many places besides its own line."""
_LISTS_TRIED = 3
"""A template may have a few colons of its own after its last slot."""


class _Row(NamedTuple):
    values: list[str]
    end: int
    """Where the part of the text that it accounts for ends. Evidence for its line points there."""


def fill_templates(original: Original, compressed: str) -> Iterator[Edit]:
    """A line with slots is followed by its values: a row for each line, or a list for each slot.

    `job 7 took 35ms` / `job 8 took 41ms`
    `T1: job <*> took <*>` / `7, 35ms` / `8, 41ms`, or `job {} took {} [2x: (7,8; 35ms,41ms)]`
    """
    filler, done = _Filler(original, compressed), 0
    while filler.searches < _MOST_SEARCHES and (slot := SLOT.search(compressed, done)):
        start, done = line_start(compressed, slot.start()), line_end(compressed, slot.end())
        for edit in filler.fill(start, done):
            done = max(done, edit[1])
            yield edit


class _Filler:
    def __init__(self, original: Original, compressed: str) -> None:
        self._original, self._text = original, compressed
        self.searches = 0

    @functools.cached_property
    def _old_slots(self) -> set[str]:
        return set(SLOT.findall(self._original.text))

    def fill(self, start: int, end: int) -> Iterator[Edit]:
        text = self._text
        slots = list(SLOT.finditer(text, start, min(end, start + LONGEST_LINE)))
        slots = [each for each in slots if each[0] not in self._old_slots] or slots
        if not slots or self._original.has_line(text[start:end]):
            return
        edges = [start, *(edge for slot in slots for edge in slot.span()), end]
        pieces = [text[left:right] for left, right in zip(edges[::2], edges[1::2], strict=True)]
        for rows in self._lists_beside(slots[-1].end(), end, len(slots)):
            if whole := self._without_frame(pieces, rows[0].values):
                # What is no line of the original is left as it was listed.
                lines = (self._line(whole, row) or " ".join(row.values) for row in rows)
                yield from _edits(start, zip(lines, [*rows[:-1], _Row([], end)], strict=True))
                return
        for separator in _BETWEEN_VALUES:
            first = next(self._rows_below(end, separator, len(slots)), None)
            if first and "".join(whole := self._without_frame(pieces, first.values)).strip():
                below = (
                    (self._line(whole, row), row) for row in self._rows_below(end, separator, len(slots))
                )
                yield from _edits(start, takewhile(lambda each: each[0], below))
                return

    def _line(self, pieces: list[str], row: _Row) -> str:
        """The filled template, if the original has that line."""
        if len(row.values) != len(pieces) - 1:
            return ""
        line = "".join(chain(*zip(pieces, [*row.values, ""], strict=True)))
        return line if self._original.has_line(line) else ""

    def _rows_below(self, end: int, separator: str, slots: int) -> Iterator[_Row]:
        while end + 1 < len(self._text):
            start, end = end + 1, line_end(self._text, end + 1)
            line = self._text[start:end].strip()
            if len(values := _split(line, separator, slots)) != slots or SLOT.search(line):
                return
            yield _Row(values, end)

    def _lists_beside(self, start: int, end: int, slots: int) -> Iterator[list[_Row]]:
        """Each way to read the rest of the line that gives its first row a value for every slot."""
        text = self._text
        openings = list(
            islice(_LIST_START.finditer(text, start, min(end, start + LONGEST_LINE)), _LISTS_TRIED)
        )
        for opening in openings:
            brackets = len(opening[1]) + (
                text.count("[", start, opening.start()) > text.count("]", start, opening.start())
            )
            listed = re.sub(rf"[)\]]{{0,{brackets}}}\s*$", "", text[opening.end() : end], count=1)
            if rows := _by_columns(listed, slots, opening.end()):
                yield rows
            for between in _BETWEEN_ROWS:
                ends = [opening.end() + gap.start() for gap in between.finditer(listed)]
                parts = between.split(listed)
                for separator in _BETWEEN_VALUES[: 1 if slots == 1 else None] if ends else ():
                    if len(_split(parts[0], separator, slots)) == slots:
                        values = (_split(part, separator, slots) for part in parts)
                        yield list(map(_Row, values, [*ends, end]))

    def _without_frame(self, pieces: list[str], values: list[str]) -> list[str]:
        """The template without what was added at its ends. Empty unless it gives a line of the original."""
        head, *inner, tail = (re.sub(r"\s+", " ", piece) for piece in pieces)
        middle = " ".join("".join(chain(*zip(values, [*inner, ""], strict=True))).split())
        self.searches += 1
        original, end = self._original.squeezed, 0
        for _ in range(_PLACES_TRIED):
            if not middle or (at := original.find(middle, end)) < 0:
                break
            end = at + len(middle)
            before = original[max(at - LONGEST_LINE, 0) : at].rpartition("\n")[2]
            after = original[end : end + LONGEST_LINE].partition("\n")[0]
            if head.endswith(before) and tail.startswith(after):
                return [pieces[0] if head.strip() == before.strip() else before, *pieces[1:-1], after]
        return []


def _split(row: str, separator: str, slots: int) -> list[str]:
    return [value.strip() for value in (row.split(separator) if slots > 1 else [row])]


def _by_columns(listed: str, slots: int, start: int) -> list[_Row]:
    """A list for each slot. One value is that of every line, and `2..9` counts up."""
    columns = [column.strip().split(",") for column in listed.split(";")]
    if len(columns) != slots:
        return []
    for at, column in enumerate(columns):
        ends = _RANGE(column[0]) if len(column) == 1 else None
        if ends and 0 < int(ends[2]) - int(ends[1]) < len(listed):
            columns[at] = [str(each) for each in range(int(ends[1]), int(ends[2]) + 1)]
    length = max(map(len, columns))
    if length < 2 or any(len(column) not in (1, length) for column in columns):
        return []
    rows = zip(*(column * (length // len(column)) for column in columns), strict=True)
    # A line's values are spread over the lists, so each line gets an equal share of them as its evidence.
    return [_Row(list(row), start + len(listed) * at // length) for at, row in enumerate(rows, 1)]


def _edits(start: int, lines: Iterator[tuple[str, _Row]]) -> Iterator[Edit]:
    for number, (line, row) in enumerate(lines):
        yield start, row.end, "\n" * bool(number) + line
        start = row.end
