"""Errors: the lines and fields of a text that say that something failed. `failures/` has the wording."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from headroom_probes.analyzer.facts.failures import find_errors, is_error_field
from headroom_probes.analyzer.facts.values import Value
from headroom_probes.analyzer.formats.document import Cell, Document, Row
from headroom_probes.records.text.kinds import Kind
from headroom_probes.records.text.source import Source

_MESSAGE_KEYS = frozenset(("message", "msg", "text", "event", "log", "body", "detail"))
_LEVEL_KEY = re.compile(r"(?i)level|lvl|severity")
_AUDIT_ROW = re.compile(r"│ ++(?i:critical|high|moderate|medium|low) |[│|].{0,200} (?:CVE|GHSA)-")
"""A finding is an error by its wording, though it stands in a table."""
_SHORTEST_MESSAGE = 3
"""In words. `failed` or `exit_code: 1` says nothing without its row."""
_BETWEEN_CELLS = "\n\0\n"
"""Keeps an error from running on into the next cell, when all cells are searched as one text."""


def errors_of(document: Document, *, is_error: bool, kind: Kind | None = None) -> list[Value]:
    """If the client flagged the result and nothing in it reads as an error, its first message is one."""
    errors = [*_error_lines(document, kind), *_error_cells(document.rows)]
    return errors if errors or not is_error else list(_first_message(document))


def _first_message(document: Document) -> Iterator[Value]:
    rows, pages = document.rows, document.pages
    is_data = bool(rows) and rows[0].is_data
    cells = [cell for row in rows if row.is_data for cell in row.cells if " " in cell.text]
    source = pages[1 if is_data and len(pages) > 1 else 0].source
    without_rules = re.sub(r"(?m)^[^\w\n]++$", lambda rule: " " * len(rule[0]), source.text)
    if cells and is_data:
        yield _error_in(cells[0])
    elif line := re.search(r"[^\w\n]*+\w.*", without_rules):
        start = line.end() - len(line[0].lstrip())
        yield _error_at(source, start, start + len(line[0].strip()))


def _error_lines(document: Document, kind: Kind | None) -> Iterator[Value]:
    for page in document.pages:
        text = page.source.text
        if page.is_view or sum(end - start for start, end in page.data) >= len(text.strip()):
            continue
        starts = [start for start, _ in page.data]
        for start, end in find_errors(text, kind=None if page.source.parent else kind):
            at = bisect_right(starts, start) - 1
            if at < 0 or end > page.data[at][1] + 1 or _AUDIT_ROW.match(text, start, end):
                yield _error_at(page.source, start, end)


def _error_cells(rows: list[Row]) -> Iterator[Value]:
    sentences: dict[str, list[Cell]] = {}
    for row in rows:
        if row.is_data:
            failed = _failed_fields(row)
            yield from map(_error_in, failed)
            for cell in row.cells:
                if " " in cell.text and cell.role != "name" and cell not in failed:
                    sentences.setdefault(cell.text, []).append(cell)
    texts = list(sentences)
    ends = list(accumulate(len(text) + len(_BETWEEN_CELLS) for text in texts))
    for index in sorted({bisect_right(ends, start) for start, _ in find_errors(_BETWEEN_CELLS.join(texts))}):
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
