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
    """The first format's opening is known to match."""
    text = document.page.source.text
    for each in formats:
        may_open = each is formats[0] or each.opening.match(text, start)
        if may_open and (stop := each.read(document, start, place)) > start:
            return stop
    return start


def _read_page(document: Document) -> None:
    """Offers each line to the formats, and gives it to the outline if none of them takes it."""
    text, outline = document.page.source.text, Outline(document)
    find_opening, read_line = _ANY_OPENING.match, outline.read_line
    start = 0
    while start <= len(text):
        end = line_end(text, start)
        if not (rest := text[start:end].lstrip()):
            outline.end_record()
            start = end + 1
            continue
        stop, indent = start, end - start - len(rest)
        if opening := find_opening(text, start):
            formats = _FORMATS_FROM[opening.lastgroup]
            if (stop := _read_block(document, start, outline.parent_of(indent), formats)) > start:
                outline.close_to(indent)
        if stop <= start:
            stop = read_line(rest.rstrip(), start + indent, indent)
        start = end + 1 if stop == end else _read_rest(outline, max(stop, start + 1))


def _read_rest(outline: Outline, stop: int) -> int:
    """A reader may stop in the middle of a line, as after inline JSON. Gives where the next line starts."""
    text = outline.source.text
    while True:
        end = line_end(text, stop)
        if not (rest := text[stop:end].lstrip()):
            return end + 1
        stop = max(outline.read_line(rest.rstrip(), end - len(rest), end - len(rest) - stop), stop + 1)
