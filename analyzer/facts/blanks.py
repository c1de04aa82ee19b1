"""Blanks out what other facts hold, so that names and text are only what is left."""

from collections.abc import Iterable

from headroom_probes.records.text.source import Source
from headroom_probes.records.text.spans import Span

BLANK = "\0"


def blanked(text: str, spans: Iterable[Span], blank: str = BLANK) -> str:
    """The text with these parts blanked. Its length stays the same."""
    pieces: list[str] = []
    at = 0
    for start, end in sorted(spans):
        if end > at:
            if start > at:
                pieces.append(text[at:start])
                at = start
            pieces.append(blank * (end - at))
            at = end
    pieces.append(text[at:])
    return "".join(pieces)


class BlankedTexts(dict[Source, str]):
    """For each text that was decoded from one original, a copy with the same parts blanked."""

    def __init__(self, original: str, spans: Iterable[Span]) -> None:
        self.original = blanked(original, spans)

    def __missing__(self, source: Source) -> str:
        text = source.blanked_like(self[source.parent], BLANK) if source.parent else self.original
        self[source] = text
        return text
