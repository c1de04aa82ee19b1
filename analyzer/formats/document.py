"""A text as the readers leave it: cells, grouped in rows, each row under a parent row."""

import functools
import re
import zlib
from collections.abc import Callable
from typing import Literal

import msgspec

from headroom_probes.analyzer.formats.layouts import Layout
from headroom_probes.records.text.source import Source
from headroom_probes.records.text.spans import Span

type Path = tuple[str, ...]
type Role = Literal["text", "field", "string", "item", "name", "gutter"]
"""Running text; a value under a key, bare or in quotes; one value of a list; a key; a line number."""

NO_ROW = -1
_LONGEST_PATH = 12
"""The keys further up are folded into one checksum, so that deep nesting stays cheap."""
_DEEPEST_PAGE = 8
"""Texts nested in texts. Real output has two or three levels; anything deeper is read as plain text."""
_HOLDS_STRUCTURE = re.compile(
    r"""\s*+(?:\{\s*+\\?["']|\[\s*+(?:[\[{"']|\\"|-?\d[\d.]*+\s*+[,\]])|<\?xml|<html)"""
)
_MAY_BE_A_VALUE = re.compile(r"[/\\.]|^\d|[0-9a-f]{7}")


class Place(msgspec.Struct, frozen=True, gc=False):
    """Where in a document something is being read."""

    row: int = NO_ROW
    path: Path = ()

    def under(self, key: str) -> "Place":
        return Place(self.row, extended(self.path, key))


class Cell(msgspec.Struct, gc=False, eq=False):
    """A piece of text with no structure of its own."""

    text: str
    source: Source
    start: int
    row: int
    path: Path = ()
    """The keys of the objects that hold it, outermost first."""
    key: str = ""
    role: Role = "text"
    folder: str = ""
    """For a file name in a listing, the folder that it stands under."""

    def span(self) -> Span:
        return self.source.locate(self.start, self.start + len(self.text))


class Row(msgspec.Struct, gc=False, eq=False):
    """A line of text, or a record: a table row, or an object with all that is nested in it but arrays."""

    parent: int
    layout: Layout
    is_record: bool
    cells: list[Cell]
    line: str = ""
    """The line that it was read from, if it is all on one."""
    header: Cell | None = None
    """The line that names its columns."""
    side: str = ""
    """In a diff: `+`, `-` or a space."""
    is_data: bool = False
    """It is structured data, so errors are found by its keys and not by its wording."""
    after_gap: int = 0
    """In a table lined up with spaces, the offset of the first cell after an empty one. Else 0."""


class Page(msgspec.Struct, eq=False):
    """A text to read line by line: the whole of it, or one that was nested in it."""

    source: Source
    place: Place
    depth: int
    is_view: bool = False
    """It repeats lines of its parent page, without their line numbers."""
    data: list[Span] = []
    """The parts that are structured data, as in `Row.is_data`."""


class Document:
    def __init__(self, source: Source) -> None:
        self.text = source.text
        self.rows: list[Row] = []
        """Parents come before their children."""
        self.pages = [Page(source, Place(), 0)]
        self.page = self.pages[0]
        """The one being read."""
        self.arrays: list[tuple[Source, int, int]] = []
        """Where each JSON array stands, since a marker may stand for one."""

    def add_row(self, parent: int, layout: Layout, *, is_record: bool = True, line: str = "") -> int:
        self.rows.append(Row(parent, layout, is_record, [], line))
        return len(self.rows) - 1

    def add_text(self, source: Source, start: int, end: int, place: Place, role: Role = "text") -> Cell:
        cell = Cell(source.text[start:end], source, start, place.row, place.path, "", role)
        self.rows[place.row].cells.append(cell)
        return cell

    def add_value(
        self, source: Source, span: Span, row: int, path: Path, key: str, role: Role, is_escaped: bool = False
    ) -> None:
        """Adds a value as a cell, or as a page to read later if it has lines or structure of its own."""
        start, end = span
        text = source.text[start:end]
        if is_escaped and "\\" in text:
            source = source.unescaped(start, end)
            text, start, end = source.text, 0, len(source.text)
        is_nested = "\n" in text or (text[:1] in "[{< " and _HOLDS_STRUCTURE.match(text))
        if is_nested and self.can_nest():
            self.add_page(source.rewritten(start, end), Place(row, extended(path, key)))
        elif text:
            if "." in key:
                *above, key = _parts(key)
                path = _folded((*path, *above))
            self.rows[row].cells.append(Cell(text, source, start, row, path, key, role))

    def add_key(self, source: Source, start: int, end: int, row: int) -> None:
        """Keeps a key that may be a fact itself, as where paths map to sizes."""
        if _may_be_a_value(source.text[start:end]):
            self.add_text(source, start, end, Place(row), "name")

    def add_page(self, source: Source, place: Place, *, is_view: bool = False) -> None:
        self.pages.append(Page(source, place, self.page.depth + 1, is_view))

    def mark_data(self, start: int, end: int, first_row: int) -> None:
        """Marks a part of the page, and the rows from `first_row` on, as structured data."""
        self.page.data.append((start, end))
        if not self.page.is_view:
            for row in self.rows[first_row:]:
                row.is_data = True

    def can_nest(self) -> bool:
        return self.page.depth < _DEEPEST_PAGE


class Format(msgspec.Struct, frozen=True):
    """A reader for a block of lines."""

    opening: re.Pattern[str]
    """Matches the start of a line where such a block may begin. It runs on every line."""
    read: Callable[[Document, int, Place], int]
    """Reads from that line of the page. Returns where it stopped, or the same offset if it read nothing."""


def extended(path: Path, key: str) -> Path:
    return _folded((*path, *_parts(key))) if key else path


def _folded(path: Path) -> Path:
    if len(path) <= _LONGEST_PATH:
        return path
    far, near = path[: 1 - _LONGEST_PATH], path[1 - _LONGEST_PATH :]
    # One key at a time, so that nested and dotted keys give the same checksum.
    return (functools.reduce(lambda a, b: f"#{zlib.crc32(ascii((a, b)).encode()):x}", far), *near)


@functools.lru_cache(4096)
def _may_be_a_value(key: str) -> bool:
    return _MAY_BE_A_VALUE.search(key) is not None


@functools.lru_cache(4096)
def _parts(key: str) -> Path:
    return tuple(part for part in key.split(".") if part) or (key,)
