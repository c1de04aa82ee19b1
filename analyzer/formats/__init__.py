"""Reads a text as rows and cells, whatever formats it mixes. To add a format, add a file and list it here."""

import re

from headroom_probes.analyzer.formats import (
    aligned,
    delimited,
    diffs,
    flattened,
    folders,
    hits,
    literals,
    markup,
    numbered,
    toon,
)
from headroom_probes.analyzer.formats.document import Document, Format, Place
from headroom_probes.analyzer.formats.outline import Outline
from headroom_probes.records.text.source import Source
from headroom_probes.records.text.spans import line_end

_FORMATS = (
    diffs.FORMAT,
    numbered.FORMAT,
    toon.FORMAT,
    flattened.FORMAT,
    literals.FORMAT,
    delimited.FORMAT,
    markup.FORMAT,
    hits.UNDER_A_HEADING,
    hits.ONE_A_LINE,
    folders.FORMAT,
    aligned.FORMAT,
)
"""Where two could start on a line, the first that reads anything wins."""
_ANY_OPENING = re.compile(
    "|".join(
        f"(?{'x' if each.opening.flags & re.VERBOSE else ''}:{each.opening.pattern})(?P<format{index}>)"
        for index, each in enumerate(_FORMATS)
    ),
    re.MULTILINE,
)
_FORMATS_FROM: dict[str | None, tuple[Format, ...]] = {
    f"format{at}": _FORMATS[at:] for at in range(len(_FORMATS))
}
"""By the group that marks the first opening to match, the formats that are left to try."""


def read(source: Source) -> Document:
    document = Document(source)
    # Reading a page may add more.
    for page in document.pages:
        document.page = page
        _read_page(document)
    return document


def _read_block(document: Document, start: int, place: Place, formats: tuple[Format, ...]) -> int:
    text = document.page.source.text
    for each in formats:
        if each.opening.match(text, start) and (stop := each.read(document, start, place)) > start:
            return stop
    return start


def _read_page(document: Document) -> None:
    """Offers each line to the formats, and gives it to the outline if none of them takes it."""
    text, outline = document.page.source.text, Outline(document)
    start, end = 0, -1
    while start < len(text):
        is_line_start = start > end
        if is_line_start:
            end = line_end(text, start)
        line = text[start:end]
        content = line.strip()
        stop = start
        if not content:
            outline.end_record()
            stop = end
        else:
            indent = len(line) - len(line.lstrip())
            if is_line_start and (opening := _ANY_OPENING.match(text, start)):
                stop = _read_block(
                    document, start, outline.parent_of(indent), _FORMATS_FROM[opening.lastgroup]
                )
                if stop > start:
                    outline.close_to(indent)
            if stop <= start:
                stop = outline.read_line(start + indent, start + indent + len(content), indent)
        if stop > end:
            end = line_end(text, stop)
        # A reader may stop in the middle of a line, as after inline JSON. Then the rest is read next.
        start = end + 1 if stop >= end or not text[stop:end].strip() else max(stop, start + 1)
