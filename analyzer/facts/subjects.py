"""Says what a value belongs to, so that a person can recognise it in a list of losses."""

import re

from headroom_probes.analyzer.facts.values import Value
from headroom_probes.analyzer.formats.document import Row

_NAMES_ITS_ROW = re.compile(r"(?i)(?:.*[_ ])?(?:name|package|title|host|file|path|job|user|id)").fullmatch
_PACKAGE = re.compile(r"(@?[A-Za-z][\w./-]*+)(?:@|[=~<>]=|\ v?)[\^~]?$")
_STATUS = re.compile(r" ?([MADRCU?!]{1,2})\s++$").match
_LONGEST = 60
"""The most characters of a subject. A longer cell is a sentence and not a name."""
_CELLS_READ = 12
"""A record's name is among its first fields."""


def subject_of(value: Value, rows: list[Row]) -> str:
    """`pip` for the version in `pip  26.1` or `pip@26.1`, and `src/` or `M` for a file in a listing."""
    if not (cell := value.cell) or cell.row < 0:
        return ""
    if cell.folder not in ("", "./"):
        return cell.folder[-_LONGEST:]
    if value.kind == "path" and (status := _STATUS(cell.text[: cell.text.find(value.text)])):
        return status[1]
    if value.kind == "number" and "." in value.text and not value.before and not value.key:
        package = _PACKAGE.search(cell.text, max(value.at - _LONGEST, 0), value.at)
        if package:
            return package[1]
    row = rows[cell.row]
    if not row.is_record or not cell.key:
        return ""
    cells = [
        each for each in row.cells[:_CELLS_READ] if each.path == cell.path and len(each.text) <= _LONGEST
    ]
    first = cells[0] if row.header and cells and cells[0].text[:1].isalpha() else None
    named = next((each for each in cells if _NAMES_ITS_ROW(each.key)), first)
    return named.text if named and named is not cell else ""
