"""Search hits, each behind its file name or under it as a heading: grep and ripgrep."""

import re

from headroom_probes.analyzer.formats.document import Document, Format, Place
from headroom_probes.analyzer.formats.layouts import HEADING, SEARCH
from headroom_probes.records.text.spans import line_end, trimmed

_PIECE = r"[\w\\~@+\[\]()-]{0,400}+"
_FILE = rf"(?:[A-Za-z]:)?(?:{_PIECE}[./]){{0,100}}?{_PIECE}(?<=[\w\])])(?:\.[A-Za-z]\w{{0,11}}|/[A-Za-z]\w*+)"
_HIT = re.compile(
    rf"[ \t]*+(?:(?P<file>{_FILE})(?=[:-]))?"
    rf"(?(file)(?P<mark>[:-])(?P<number>\d{{1,7}}+)(?P=mark)|L?(?P<alone>\d{{1,7}}+)[:-])"
)
_CLOCK_OR_DATE = re.compile(r"\d\d?:\d\d\b|\d+-\d|\d+-[A-Z][a-z]{2}-")
_COLUMN = re.compile(r"(\d{1,5}):")
_KEY_AND_NUMBER = re.compile(r"[ \t]*+\d++: [-+]?[\d.]++[ \r]*+$")
COUNT = r"(?: ?[(\[]\d++(?: \w++)?[)\]])?"
"""As in `app.py (3 matches)`, after a heading."""


def add_hit(document: Document, start: int, end: int, place: Place, folder: str = "") -> bool:
    """Adds a line like `src/app.py:12:text` or `12:text`, if it is one."""
    source = document.page.source
    hit = _HIT.match(source.text, start, end)
    if not hit or (hit["alone"] and _CLOCK_OR_DATE.match(source.text, hit.start("alone"))):
        return False
    row = document.add_row(place.row, SEARCH, is_record=False, line=source.text[start:end])
    if hit["file"]:
        document.add_text(source, *hit.span("file"), Place(row), "name").folder = folder
    number = hit.span("number" if hit["file"] else "alone")
    document.add_text(source, *number, Place(row), "gutter").key = "line"
    if column := _COLUMN.match(source.text, hit.end(), end):
        document.add_text(source, *column.span(1), Place(row), "gutter").key = "column"
    document.add_text(source, *trimmed(source.text, (column or hit).end(), end), Place(row, place.path))
    return True


def _read_hit(document: Document, start: int, place: Place) -> int:
    text = document.page.source.text
    end = line_end(text, start)
    is_hit = not _KEY_AND_NUMBER.match(text, start, end) and add_hit(document, start, end, place)
    return end if is_hit else start


def _read_file_heading(document: Document, start: int, place: Place) -> int:
    """A file's name, then its hits."""
    source = document.page.source
    end = line_end(source.text, start)
    heading = document.add_row(place.row, HEADING, is_record=False, line=source.text[start:end])
    document.add_text(source, *trimmed(source.text, start, end), Place(heading))
    while hit := _HIT.match(source.text, end + 1, next_end := line_end(source.text, end + 1)):
        if hit["file"] or not add_hit(document, end + 1, next_end, Place(heading, place.path)):
            break
        end = next_end
    return end


ONE_A_LINE = Format(
    re.compile(r"[ \t]*+(?:\d{1,7}+[:-]|(?:[A-Za-z]:)?(?:[^\s:-]*+-){0,100}?[^\s:-]*+[:-]\d{1,7}+[:-])"),
    _read_hit,
)
UNDER_A_HEADING = Format(
    re.compile(rf"[ \t]*+(?:📄 )?(?=[^\s]++{COUNT}:?\r?\n[ \t]*+L?\d{{1,7}}+[:-]){_FILE}:?{COUNT}:?\r?\n"),
    _read_file_heading,
)
