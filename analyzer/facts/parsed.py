"""A text read into rows and cells, with the values that stand in them."""

import functools
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import chain

import msgspec

from headroom_probes.analyzer import formats
from headroom_probes.analyzer.facts.artifacts import ARTIFACT_KINDS
from headroom_probes.analyzer.facts.cells import values_of
from headroom_probes.analyzer.facts.errors import errors_of
from headroom_probes.analyzer.facts.values import Value
from headroom_probes.records.text.kinds import Kind
from headroom_probes.records.text.source import Source
from headroom_probes.records.text.spans import Span

_LONGEST_LABEL = 80
"""A cell that names a value may be a whole sentence, and its start is enough for a label."""


class ParsedText:
    def __init__(self, source: Source, *, is_error: bool = False, kind: Kind | None = None) -> None:
        self.text, self._is_error, self._kind = source.text, is_error, kind
        self.document = formats.read(source.colourless())
        self.rows = self.document.rows
        self.numbers: dict[int, list[Value]] = {}
        """By row."""
        values = values_of([cell for row in self.rows for cell in row.cells])
        self.artifacts = [value for value in values if value.kind in ARTIFACT_KINDS]
        for value in values:
            if value.kind == "number" and value.cell:
                self.numbers.setdefault(value.cell.row, []).append(value)
        for index, numbers in self.numbers.items():
            cells = self.rows[index].cells
            # In a table of names and values, the name is the label.
            if len(cells) == 2 and cells[1].key.lower() == "value" and not numbers[-1].at:
                numbers[-1] = msgspec.structs.replace(numbers[-1], before=cells[0].text[:_LONGEST_LABEL])

    @functools.cached_property
    def errors(self) -> list[Value]:
        return errors_of(self.document, is_error=self._is_error, kind=self._kind)

    def all_numbers(self) -> Iterator[Value]:
        return chain.from_iterable(self.numbers.values())

    def ancestors(self, index: int, most: int) -> Iterator[int]:
        while most and (index := self.rows[index].parent) >= 0:
            yield index
            most -= 1

    def row_of(self, value: Value) -> int:
        if value.cell:
            return value.cell.row
        starts, rows = self._cell_starts
        return rows[max(bisect_right(starts, value.span[1] - 1) - 1, 0)] if rows else -1

    def rows_within(self, span: Span) -> list[int]:
        """The rows that have a cell in this part of the text."""
        starts, rows = self._cell_starts
        return list(dict.fromkeys(rows[bisect_left(starts, span[0]) : bisect_left(starts, span[1])]))

    @functools.cached_property
    def _cell_starts(self) -> tuple[list[int], list[int]]:
        cells = sorted((cell.span()[0], cell.row) for row in self.rows for cell in row.cells)
        return [start for start, _ in cells], [row for _, row in cells]
