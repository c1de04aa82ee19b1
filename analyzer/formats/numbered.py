"""A file shown with line numbers, as by `cat -n` and agents' read tools."""

import re

from headroom_probes.analyzer.formats.document import Document, Format, Place
from headroom_probes.records.text.gutters import ANY_SEPARATOR
from headroom_probes.records.text.source import Edit

_NUMBERED_LINE = re.compile(f"{ANY_SEPARATOR.pattern}.*+", ANY_SEPARATOR.flags)
_CAT_WIDTH = 6
"""`cat -n` pads its numbers to this width, so one such line is enough."""
_FEWEST_LINES, _FEWEST_WITH_A_WEAK_SEPARATOR = 2, 4
"""Lines that must count up by one, as sizes and counts do not. Lists also put `: ` or spaces there."""


def _read(document: Document, start: int, place: Place) -> int:
    source = document.page.source
    text, at, end = source.text, start, start
    first = ANY_SEPARATOR.match(text, start)
    if not first or not first[3] or not document.can_nest() or document.page.is_view:
        return start
    edits: list[Edit] = []
    expected = int(first[2])
    while (gutter := _NUMBERED_LINE.match(text, at)) and int(gutter[2]) == expected:
        edits.append((at, gutter.end(3), ""))
        end = gutter.end()
        at, expected = end + 1, expected + 1
    padding, number, separator = first.groups()
    is_certain = separator == "→" or (separator == "\t" and padding and len(padding + number) == _CAT_WIDTH)
    fewest = _FEWEST_LINES if separator.strip(" ") in ("\t", "|", "│") else _FEWEST_WITH_A_WEAK_SEPARATOR
    if len(edits) < fewest and not is_certain:
        return start
    document.add_page(source.rewritten(start, end, edits), place, is_view=True)
    return end


FORMAT = Format(ANY_SEPARATOR, _read)
