"""TOON: JSON written with indentation, counted lists and tables. It is read into the rows that JSON gives.

    hosts[2]{name,limits{cpu,ram}}:
      elm,2,8
      oak,4,16
    ports[2:]{open}:
      http: 80
      ssh: 22

A text with no list or table reads the same as YAML, and is left to the outline.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from headroom_probes.analyzer.formats.document import Cell, Document, Format, Path, Place, Role, extended
from headroom_probes.analyzer.formats.layouts import TABLE, YAML
from headroom_probes.records.text.spans import Span, trimmed

_STRING = r'"(?:[^"\\\n]++|\\.)*+"'
_KEY = rf"{_STRING}|[^\W\d][\w.-]*+"
_LIST = rf"""\[\#?(?P<count>\d{{1,9}}+)(?P<keyed>:)?(?P<delimiter>[|\t])?\]
    (?:\{{(?P<columns>(?:{_STRING}|[^":\n])+)\}})?"""
_LINE = re.compile(
    rf"""(?x) (?P<indent>\ *+) (?P<dash>-(?:\ |(?=\r?$)))?
    (?: (?P<key>{_KEY})? (?:{_LIST})? (?<=[\w"\]}}.-]) (?P<colon>:) (?:\ |(?=\r?$)) )? (?P<rest>.*)""",
    re.MULTILINE,
)
_HAS_A_LIST = re.compile(r"\[#?\d++:?[|\t]?\][:{]")
_COLUMN = re.compile(rf"{_STRING}|[{{}}]|[^,|\t{{}}]++")
_QUOTED = re.compile(_STRING)
_CELLS = {mark: re.compile(rf" *+(?:{_STRING})?[^{mark}\n]*+") for mark in ",|\t"}
_DASH = 2
"""What follows a dash stands this much further in."""


class _Level(NamedTuple):
    """An object, list or table that further lines may belong to."""

    indent: int
    place: Place
    key: str = ""
    """The name of a list or table."""
    opening: re.Match[str] | None = None
    columns: tuple[tuple[Path, str], ...] = ()
    header: Cell | None = None


def _read(document: Document, start: int, place: Place) -> int:
    text = document.page.source.text
    if start == 0 and not _HAS_A_LIST.search(text):
        return start
    lines = _lines(text, start)
    if not lines:
        return start
    first_row = len(document.rows)
    reader = _Reader(document, Place(document.add_row(place.row, YAML), place.path))
    for line in lines:
        reader.read(line)
    document.mark_data(start, lines[-1].end(), first_row)
    return lines[-1].end()


def _lines(text: str, start: int) -> list[re.Match[str]]:
    """The run of lines that is TOON. Empty unless one of them opens a list as nothing else would."""
    lines: list[re.Match[str]] = []
    is_certain, table, at = False, -1, start
    while at < len(text) and (line := _LINE.match(text, at)):
        at = line.end() + 1
        if not line[0].strip():
            continue
        indent = len(line["indent"])
        if lines and indent < len(lines[0]["indent"]):
            break
        if 0 <= table < indent:
            is_certain = True
        else:
            is_item = line["dash"] and lines and indent > len(lines[0]["indent"])
            if not (is_item or (line["colon"] and not line["dash"])):
                break
            table = indent + _DASH * bool(line["dash"]) if line["columns"] else -1
            is_certain |= bool(is_item and lines[-1]["count"]) or _is_counted(line)
            # Only the top of a page is read ahead, so that no line is read many times.
            if start and not is_certain and (lines or line["rest"].strip()):
                break
        lines.append(line)
    return lines if is_certain else []


def _is_counted(line: re.Match[str]) -> bool:
    """Whether the number in brackets counts the values after it. In `sshd[2]: bye, bye` it does not."""
    if not line["count"] or not line["rest"].strip() or (int(line["count"]) < 2 and line["key"]):
        return False
    cells = list(_cells(line.string, *line.span("rest"), line["delimiter"]))
    is_spaced = any(line.string[start - 1] == " " for start, _ in cells[1:])
    return len(cells) == int(line["count"]) and not is_spaced


def _cells(text: str, start: int, end: int, delimiter: str | None) -> Iterator[Span]:
    while start <= end and (cell := _CELLS[delimiter or ","].match(text, start, end)):
        yield trimmed(text, *cell.span())
        start = cell.end() + 1


class _Reader:
    def __init__(self, document: Document, place: Place) -> None:
        self.document, self.source = document, document.page.source
        self.levels = [_Level(-1, place)]

    def read(self, line: re.Match[str]) -> None:
        indent, levels = len(line["indent"]), self.levels
        while levels[-1].indent >= indent:
            levels.pop()
        outer = levels[-1]
        if outer.opening and outer.columns:
            return self._read_row(line, outer, outer.opening)
        place, key = outer.place, outer.key
        rest = trimmed(line.string, *line.span("rest"))
        if not line["colon"]:
            return self._add(rest, place, key, "item")
        if line["dash"]:
            place = Place(self.document.add_row(place.row, YAML), place.path)
            if line["key"]:
                place = place.under(key)
                levels.append(_Level(indent, place))
                indent += _DASH
        if line["key"]:
            key = self._key(line.span("key"), place.row)
        if line["columns"]:
            header = Cell(line[0], self.source, line.start(), place.row)
            columns = tuple(self._columns(line, place.row))
            levels.append(_Level(indent, place, key, line, columns, header))
        elif rest[0] >= rest[1]:
            levels.append(_Level(indent, place, key) if line["count"] else _Level(indent, place.under(key)))
        elif line["count"]:
            for cell in _cells(line.string, *rest, line["delimiter"]):
                self._add(cell, place, key, "item")
        elif line["rest"].strip() != "[]":
            self._add(rest, place, key, "field")
        return None

    def _read_row(self, line: re.Match[str], table: _Level, opening: re.Match[str]) -> None:
        place, start = table.place.under(table.key), line.end("indent")
        if not opening["keyed"]:
            place = Place(self.document.add_row(place.row, TABLE, line=line[0]), place.path)
            self.document.rows[place.row].header = table.header
        elif line["key"]:
            place, start = place.under(self._key(line.span("key"), place.row)), line.start("rest")
        cells = _cells(line.string, start, line.end(), opening["delimiter"])
        for (groups, column), cell in zip(table.columns, cells, strict=False):
            inner = place
            for group in groups:
                inner = inner.under(group)
            self._add(cell, inner, column, "field")

    def _columns(self, line: re.Match[str], row: int) -> Iterator[tuple[Path, str]]:
        """Each column's name, with the groups that it stands in: `a{b,c}` has two."""
        groups: list[Path] = [()]
        name = ""
        for token in _COLUMN.finditer(line.string, *line.span("columns")):
            if token[0] == "{":
                groups.append(extended(groups[-1], name))
            elif token[0] == "}":
                groups = groups if len(groups) == 1 else groups[:-1]
            else:
                name = self._key(trimmed(line.string, *token.span()), row)
                if not line.string.startswith("{", token.end()):
                    yield groups[-1], name

    def _key(self, span: Span, row: int) -> str:
        source, (start, end) = self.source, span
        if _QUOTED.fullmatch(source.text, start, end):
            start, end = start + 1, end - 1
            if "\\" in source.text[start:end]:
                source = source.unescaped(start, end)
                start, end = 0, len(source.text)
        self.document.add_key(source, start, end, row)
        return source.text[start:end]

    def _add(self, span: Span, place: Place, key: str, role: Role) -> None:
        (start, end), row, text = span, place.row, self.source.text
        if role == "item" and " " in text[start:end]:
            # A sentence in a list is a line of its own.
            row = self.document.add_row(row, YAML, is_record=False)
        if is_quoted := bool(_QUOTED.fullmatch(text, start, end)):
            span, role = (start + 1, end - 1), "string"
        self.document.add_value(self.source, span, row, place.path, key, role, is_quoted)


FORMAT = Format(
    re.compile(
        r"""\A (?:"[^\n]*?"|[\w.-]++) (?=[:\[])
        | \ *+ (?:"[^"\n]*+"|[\w.-]*+) \[\#?\d++:?[|\t]?\][:{]""",
        re.VERBOSE,
    ),
    _read,
)
