"""Unified and normal diffs."""

import re

from headroom_probes.analyzer.formats.document import Document, Format, Place
from headroom_probes.analyzer.formats.layouts import DIFF
from headroom_probes.records.text.spans import line_end, trimmed

_HUNK = re.compile(r"@@+ -\d[-+\d, ]*+@@+|\d++(?:,\d++)?[acd]\d++(?:,\d++)?\r?$", re.MULTILINE)
_FILE_LINE = re.compile(r"diff --git |--- \S.*+\n\+\+\+ |\+\+\+ [^\s+]")
_SIDE_PREFIX = re.compile(r"(?<=[ \"])[ab]/")
_DETAIL = re.compile(r"index |(?:new|deleted) file|(?:old|new) mode|similarity|rename |\\ No newline")
_SIDES = {"+": "+", "-": "-", ">": "+", "<": "-", " ": " "}


def _read(document: Document, start: int, place: Place) -> int:
    source = document.page.source
    text, end, file = source.text, start, place.row
    marks = "+- "
    while start < len(text):
        next_end = line_end(text, start)
        line = text[start:next_end]
        if _FILE_LINE.match(text, start):
            file = document.add_row(place.row, DIFF, is_record=False, line=line)
            names = source.without(_SIDE_PREFIX, start, next_end)
            document.add_text(names, 0, len(names.text), Place(file, place.path))
        elif hunk := _HUNK.match(line):
            marks = "+- " if line[0] == "@" else "<>-"
            row = document.add_row(file, DIFF, is_record=False, line=line)
            document.add_text(source, start, start + hunk.end(), Place(row), "gutter")
            document.add_text(source, *trimmed(text, start + hunk.end(), next_end), Place(row, place.path))
        elif _DETAIL.match(line):
            row = document.add_row(file, DIFF, is_record=False, line=line)
            document.add_text(source, start, next_end, Place(row, place.path))
        elif line.strip():
            if line[0] not in marks:
                break
            row = document.add_row(file, DIFF, is_record=False, line=line)
            document.rows[row].side = _SIDES[line[0]]
            document.add_text(source, *trimmed(text, start + 1, next_end), Place(row, place.path))
        end, start = next_end, next_end + 1
    return end


FORMAT = Format(re.compile(rf"{_FILE_LINE.pattern}|{_HUNK.pattern}", re.MULTILINE), _read)
