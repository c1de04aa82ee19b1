"""Blanks out what other facts hold, so that names and text are only what is left."""

from collections.abc import Iterable

from headroom_probes.records.text.source import Source
from headroom_probes.records.text.spans import Span

BLANK = "\0"


def blanked(text: str, spans: Iterable[Span]) -> str:
    """The text with these parts blanked. Its length stays the same."""
    pieces: list[str] = []
    at = 0
    for start, end in sorted(spans):
        if end > at:
            if start > at:
                pieces.append(text[at:start])
                at = start
            pieces.append(BLANK * (end - at))
            at = end
    pieces.append(text[at:])
    return "".join(pieces)


def gaps(spans: Iterable[Span], length: int) -> list[Span]:
    """The parts of a text that none of the spans covers. A single character between two is a separator."""
    found, at = [], 0
    for start, end in (*sorted(spans), (length + 1, length)):
        if start > at + 1:
            found.append((at, start))
        at = max(at, end)
    return found


class BlankedTexts(dict[Source, str]):
    """For each text that was decoded from one original, a copy with the same parts blanked."""

    def __init__(self, original: str, spans: Iterable[Span]) -> None:
        self.original = blanked(original, spans)

    def __missing__(self, source: Source) -> str:
        text = source.blanked_like(self[source.parent], BLANK) if source.parent else self.original
        self[source] = text
        return text
