"""Stretches of a text, as offsets into it."""

from collections.abc import Iterator

type Span = tuple[int, int]
"""A start and an end, in code points."""


def line_start(text: str, at: int) -> int:
    return text.rfind("\n", 0, at) + 1


def line_end(text: str, at: int) -> int:
    """Where the next line feed is, or the end of the text."""
    end = text.find("\n", at)
    return len(text) if end < 0 else end


def lines_with(part: str, text: str) -> Iterator[Span]:
    at = text.find(part)
    while at >= 0:
        end = line_end(text, at)
        yield line_start(text, at), end
        at = text.find(part, end + 1)


def trimmed(text: str, start: int, end: int) -> Span:
    """The same stretch without the white space around it."""
    piece = text[start:end]
    rest = piece.lstrip()
    start += len(piece) - len(rest)
    return start, start + len(rest.rstrip())
