"""One of the two texts: its structure, its values and its errors."""

import functools
import re
from bisect import bisect_right
from collections.abc import Iterator

from headroom_probes.analyzer import formats
from headroom_probes.analyzer.facts.failures import find_errors, is_error_field
from headroom_probes.analyzer.facts.values import Value, values_of
from headroom_probes.analyzer.formats.document import Cell, Row
from headroom_probes.analyzer.formats.source import Source

_MESSAGE_KEYS = frozenset(("message", "msg", "text", "event", "log", "body", "detail"))
_LEVEL_KEY = re.compile(r"(?i)level|lvl|severity")
_SHORTEST_MESSAGE = 3
"""In words. `failed` or `exit_code: 1` says nothing without its row."""


class Side:
    def __init__(self, source: Source) -> None:
        self.document = formats.read(source)
        self.rows = self.document.rows
        self.numbers: dict[int, list[Value]] = {}
        """By row."""
        self.artifacts: list[Value] = []
        for index, row in enumerate(self.rows):
            values: list[Value] = []
            for cell in row.cells:
                values_of(cell, values)
            if values:
                numbers = [value for value in values if value.kind == "number"]
                if numbers:
                    if len(row.cells) == 2 and row.cells[1].key.lower() == "value" and not numbers[-1].at:
                        numbers[-1].before = row.cells[0].text[:80]
                    self.numbers[index] = numbers
                if len(numbers) < len(values):
                    self.artifacts += [value for value in values if value.kind != "number"]

    def all_numbers(self) -> Iterator[Value]:
        for numbers in self.numbers.values():
            yield from numbers

    def ancestors(self, index: int, most: int = 4) -> Iterator[int]:
        while most and (index := self.rows[index].parent) >= 0:
            yield index
            most -= 1

    def row_of(self, value: Value) -> int:
        if value.cell:
            return value.cell.row
        starts, rows = self._cell_starts
        return rows[max(bisect_right(starts, value.span[1] - 1) - 1, 0)] if rows else -1

    @functools.cached_property
    def _cell_starts(self) -> tuple[list[int], list[int]]:
        cells = sorted((cell.span()[0], cell.row) for row in self.rows for cell in row.cells)
        return [start for start, _ in cells], [row for _, row in cells]

    @functools.cached_property
    def errors(self) -> list[Value]:
        """An error that has a `key` is a field, which means something only in its row."""
        return [*self._error_lines(), *self._error_cells()]

    def flag(self) -> None:
        """The client called the result an error: if nothing in it reads as one, its first message is."""
        if self.errors:
            return
        cells = [cell for row in self.rows if row.is_data for cell in row.cells if " " in cell.text]
        pages = self.document.pages
        if cells and self.rows[0].is_data:
            self.errors.append(_error_in(cells[0]))
        else:
            source = pages[len(pages) > 1 and self.rows[:1] != [] and self.rows[0].is_data].source
            if line := re.search(r"[^\w\n]*+\w.*", re.sub(r"(?m)^[^\w\n]++$", _blank, source.text)):
                start = line.end() - len(line[0].lstrip())
                self.errors.append(_error_at(source, start, start + len(line[0].strip())))

    def _error_lines(self) -> Iterator[Value]:
        for page in self.document.pages:
            text = page.source.text
            if page.is_view or sum(end - start for start, end in page.data) >= len(text.strip()):
                continue
            starts = [start for start, _ in page.data]
            for start, end in find_errors(text):
                at = bisect_right(starts, start) - 1
                if at < 0 or end > page.data[at][1] + 1:
                    yield _error_at(page.source, start, end)

    def _error_cells(self) -> Iterator[Value]:
        sentences: dict[str, list[Cell]] = {}
        for row in self.rows:
            if row.is_data:
                failed = _failed_fields(row)
                yield from map(_error_in, failed)
                for cell in row.cells:
                    if " " in cell.text and cell.role != "name" and not (failed and cell in failed):
                        sentences.setdefault(cell.text, []).append(cell)
        # One search for all. The line between two cells keeps an error from running on into the next.
        texts, starts, at = list(sentences), [], 0
        for text in texts:
            starts.append(at)
            at += len(text) + 3
        for index in sorted(
            {bisect_right(starts, start) - 1 for start, _ in find_errors("\n\0\n".join(texts))}
        ):
            yield from map(_error_in, sentences[texts[index]])


def _failed_fields(row: Row) -> dict[Cell, None]:
    failed = {
        cell: None
        for cell in row.cells
        if cell.key and is_error_field(f"{cell.path[-1]}.{cell.key}" if cell.path else cell.key, cell.text)
    }
    # A log record's level only says that its message is an error.
    for level in [cell for cell in failed if _LEVEL_KEY.search(cell.key)][:1]:
        for cell in row.cells:
            if cell.key.lower() in _MESSAGE_KEYS:
                failed.pop(level, None)
                failed[cell] = None
    return failed


def _error_in(cell: Cell) -> Value:
    key = cell.key if cell.text.count(" ") + 1 < _SHORTEST_MESSAGE and cell.text.isascii() else ""
    return Value("error", cell.text, " ".join(cell.text.split()), cell.span(), cell, key)


def _error_at(source: Source, start: int, end: int) -> Value:
    text = source.text[start:end]
    return Value("error", text, " ".join(text.split()), source.locate(start, end))


def _blank(match: re.Match[str]) -> str:
    return " " * len(match[0])
