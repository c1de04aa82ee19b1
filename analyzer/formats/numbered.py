"""A file shown with line numbers, as by `cat -n` and agents' read tools."""

from headroom_probes.analyzer.formats.document import Document, Format, Place
from headroom_probes.records.text.gutters import ANY_SEPARATOR
from headroom_probes.records.text.source import Edit
from headroom_probes.records.text.spans import line_end


def _read(document: Document, start: int, place: Place) -> int:
    source = document.page.source
    text, at, end = source.text, start, start
    first = ANY_SEPARATOR.match(text, start)
    if not first or not first[3] or not document.can_nest() or document.page.is_view:
        return start
    edits: list[Edit] = []
    expected = int(first[2])
    while (gutter := ANY_SEPARATOR.match(text, at)) and int(gutter[2]) == expected:
        edits.append((at, gutter.end(), ""))
        end = line_end(text, at)
        at, expected = end + 1, expected + 1
    # Sizes and counts also stand before a tab or a bar, but they do not count up by one.
    is_certain = first[3] == "→" or (first[3] == "\t" and len(first[1] + first[2]) == 6 and first[1])
    if len(edits) < (1 if is_certain else 2 if first[3].strip(" ") in ("\t", "|", "│") else 4):
        return start
    document.add_page(source.rewritten(start, end, edits), place, is_view=True)
    return end


FORMAT = Format(ANY_SEPARATOR, _read)
