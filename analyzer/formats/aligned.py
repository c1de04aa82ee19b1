"""Tables whose columns are lined up, or only separated, with spaces: ps, kubectl, pandas."""

import re
from bisect import bisect_right

from headroom_probes.analyzer.formats.document import Cell, Document, Format, Place
from headroom_probes.analyzer.formats.layouts import TABLE
from headroom_probes.records.text.spans import Span, line_end

_NAME = r"[#%]?(?:[^\W\d]|\d[^\W\d])[\w/%()#.+\[\]-]{0,40}+"
_WORD = re.compile(r"\S+")
_RULE = re.compile(r"[-=─━+ \t]++\r?(?:\n|\Z)")
_NUMBER = re.compile(r"[-+$]?\d")
_CODE = re.compile(r"[;{}=]\s*$| = |^\s*(?://|/?\*)")
_SAMPLED_ROWS = 4
"""The rows under a header that decide where its columns are."""
_ROWS_THAT_MUST_FIT = 2
"""One line fits a header by chance, and a later one may already be a footer."""
_CODE_ENDING = 200
"""Characters at the end of the first row in which signs of code are looked for."""


def _read(document: Document, start: int, place: Place) -> int:
    source = document.page.source
    text = source.text
    end = line_end(text, start)
    header = Cell(text[start:end], source, start, place.row)
    rule = _RULE.match(text, end + 1)
    lines = _following_lines(text, rule.end() if rule else end + 1)
    layout = _layout(header.text, [text[a:b] for a, b in lines])
    if layout is None:
        return start
    names = document.add_row(place.row, TABLE, is_record=False, line=header.text)
    document.add_text(source, start, end, Place(names), "name")
    start = lines[0][0]
    while start < len(text):
        line = text[start : line_end(text, start)]
        cells = layout.cells(line)
        if cells is None:
            break
        row = document.add_row(place.row, TABLE, line=line)
        document.rows[row].header = header
        if len(cells) < len(layout.names):
            shifted = (a for place, (column, (a, _)) in enumerate(cells.items()) if column != place)
            document.rows[row].after_gap = next((start + a for a in shifted), 0)
        for column, (a, b) in cells.items():
            document.add_value(source, (start + a, start + b), row, place.path, layout.names[column], "field")
        end = start + len(line)
        start = end + 1
    return end


def _following_lines(text: str, start: int) -> list[Span]:
    lines: list[Span] = []
    while len(lines) < _SAMPLED_ROWS and text[start : (end := line_end(text, start))].strip():
        lines.append((start, end))
        start = end + 1
    return lines


class _Layout:
    def __init__(self, header: str, columns: list[Span], is_lined_up: bool) -> None:
        self.names = [header[start:end] for start, end in columns]
        self.starts = [start for start, _ in columns]
        self.ends = [end for _, end in columns]
        self.is_lined_up = is_lined_up

    def cells(self, line: str) -> dict[int, Span] | None:
        """By column, where each cell of a line stands. None if the line is not a row."""
        words = [word.span() for word in _WORD.finditer(line)]
        if len(words) == len(self.names) and (not self.is_lined_up or words[0][1] > self.starts[0]):
            is_squeezed = not self.is_lined_up or "  " not in line.strip()
            if is_squeezed or all(b > a for (_, b), a in zip(words, self.starts, strict=True)):
                return dict(enumerate(words))
        if not self.is_lined_up:
            return None
        cells: dict[int, Span] = {}
        last = len(self.names) - 1
        for start, end in words:
            column = self._column(start, end)
            cells[column] = (cells[column][0] if column in cells else start, end)
            if column == last:
                cells[column] = (cells[column][0], words[-1][1])
                break
        # Most cells of a real row start or end where their heading does.
        on_an_edge = sum(
            a == self.starts[column] or b == self.ends[column] for column, (a, b) in cells.items()
        )
        return cells if len(cells) > 1 and 2 * on_an_edge > len(cells) else None

    def _column(self, start: int, end: int) -> int:
        """The column of the word at these offsets."""
        left = bisect_right(self.starts, end - 1) - 1
        if left > 0 and end != self.ends[left] and start <= self.starts[left - 1]:
            return left - 1
        return max(left, 0)


def _layout(header: str, lines: list[str]) -> _Layout | None:
    if not lines or _CODE.search(lines[0][-_CODE_ENDING:]):
        return None
    words = [word.span() for word in _WORD.finditer(header)]
    if "  " not in header.strip():
        # With single spaces, only numbers under words tell a table from a sentence.
        rows = [line.split() for line in lines[:_ROWS_THAT_MUST_FIT]]
        fits = all(len(row) == len(words) and any(map(_NUMBER.match, row)) for row in rows)
        is_sentence = any(word in rows[0] for word in header.split()) or header.rstrip().endswith(".")
        return _Layout(header, words, is_lined_up=False) if fits and not is_sentence else None
    if words[0][0] > 1 and all(line[:1].strip() and len(line.split()) == len(words) + 1 for line in lines):
        # The first column has no name, as an index has none.
        words.insert(0, (0, 0))
    columns = words[:1]
    for start, end in words[1:]:
        # Two words are one name unless each row has a cell of its own under the second.
        if start - columns[-1][1] == 1 and not all(_has_a_cell_at(line, start, end) for line in lines):
            columns[-1] = (columns[-1][0], end)
        else:
            columns.append((start, end))
    if all(len(line.split()) == len(words) for line in lines):
        columns = words
    layout = _Layout(header, columns, is_lined_up=True)
    is_table = len(columns) > 1 and all(layout.cells(line) for line in lines[:_ROWS_THAT_MUST_FIT])
    has_values = header.isupper() or any(character.isdigit() for character in lines[0])
    return layout if is_table and has_values else None


def _has_a_cell_at(line: str, start: int, end: int) -> bool:
    """Whether a word of the line starts or ends where the heading at these offsets does."""
    padded = f" {line}".ljust(end + 2)
    starts_here = padded[start] == " " != padded[start + 1]
    ends_here = padded[end] != " " == padded[end + 1] and " " in padded[start - 1 : end]
    return starts_here or ends_here


FORMAT = Format(re.compile(rf"[ ]*+{_NAME}(?:[ ]++{_NAME})++[ \r]*+\n"), _read)
