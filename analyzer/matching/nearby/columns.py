"""Matches the numbers of a table that no reader knows, by their place under its header."""

import csv
import re
from collections.abc import Iterator

from headroom_probes.analyzer.facts.values import Value
from headroom_probes.analyzer.formats.document import Cell
from headroom_probes.analyzer.matching.limits import LONGEST_LINE, MOST_CELLS
from headroom_probes.analyzer.matching.matches import Findings, Match
from headroom_probes.analyzer.matching.numbers.in_row import RowSearch
from headroom_probes.analyzer.matching.terms import name
from headroom_probes.analyzer.model.verdicts import Span

_DELIMITERS = "|\t,;"
_LINE = re.compile(rf"^.{{3,{LONGEST_LINE}}}$", re.MULTILINE)
_LINE_NUMBER = re.compile(r" *+\d++[:\t ] *+")

type _Field = tuple[str, str]
"""A key and its value."""


def match_in_columns(search: RowSearch) -> Findings:
    """A line lists the original's keys, whatever stands around them, and the lines under it their values.

    `{"host": "elm", "cpu": 3}` / `{"host": "oak", "cpu": 7}`
    `2 objects with cpu|host` / `3|elm` / `7|oak`
    """
    original, matches = search.original, search.matches
    news = [new for new in search.compressed.all_numbers() if new not in matches]
    if not any(new.cell and not new.cell.key for new in news):
        return
    left: dict[Cell, list[Value]] = {}
    for old in original.all_numbers():
        if old not in matches and old.cell and old.cell.key:
            left.setdefault(old.cell, []).append(old)
    rows = [original.rows[row].cells[:MOST_CELLS] for row in original.numbers] if left else []
    keys = {name(cell.key) for cells in rows for cell in cells} - {""}
    if not keys or not (lines := list(_rows(search.compressed.text, keys))):
        return
    cells: dict[_Field, dict[int, list[Cell]]] = {}
    for cell in (cell for each in rows for cell in each):
        cells.setdefault((name(cell.key), cell.text), {}).setdefault(cell.row, []).append(cell)
    for fields, span in lines:
        known = sorted((cells[field] for field in fields if field in cells), key=len)
        # One value that only this record has, and no other that belongs to another.
        if len(known) > 1 and len(known[0]) == 1 and all((row := min(known[0])) in each for each in known):
            for same in (each[row] for each in known):
                olds = left.get(same[0], []) if len(same) == 1 else []
                yield from (Match(old, "reformatted", span) for old in olds if old not in matches)


def _rows(text: str, keys: set[str]) -> Iterator[tuple[list[_Field], Span]]:
    """The fields of each line that has as many as the last header."""
    columns: list[str] = []
    delimiter, is_numbered = "", False
    for line in _LINE.finditer(text):
        if header := next(filter(None, (_header(line[0], each, keys) for each in _DELIMITERS)), None):
            (delimiter, columns), is_numbered = header, bool(re.match(r" *+\d++[:\t ] *+\S++$", line[0]))
        elif columns and "\r" not in (row := line[0].rstrip("\r")):
            gutter = _LINE_NUMBER.match(row) if is_numbered else None
            values = next(csv.reader([row[gutter.end() :] if gutter else row], delimiter=delimiter), [])
            if len(values) == len(columns):
                yield list(zip(columns, map(str.strip, values), strict=True)), line.span()


def _header(line: str, delimiter: str, keys: set[str]) -> tuple[str, list[str]] | None:
    """The longest run of keys in a line."""
    if delimiter not in line:
        return None
    key = r"[^\W\d][\w.-]*+"
    runs = re.findall(rf"(?<![\w.-]){key}(?: ?{re.escape(delimiter)} ?{key})++", line)
    columns = [name(each) for each in max(runs, key=len, default="").split(delimiter)]
    return (delimiter, columns) if len(columns) > 1 and keys.issuperset(columns) else None
