"""A text, and the way back from its offsets to those of the text that it was decoded from."""

import re
from bisect import bisect_right
from collections.abc import Iterable

from headroom_probes.analyzer.model.verdicts import Span

type Edit = tuple[int, int, str]
"""A start, an end, and what to put there."""

COLOUR = re.compile(
    r"\x1b(?:\[[0-?]{0,60}[ -/]?[@-~]|\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)|[()][A-Z0-9])|\ufeff"
)
_ESCAPE = re.compile(
    r"\\(?:u([dD][89abAB][0-9a-fA-F]{2})\\u([dD][c-fC-F][0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})"
    r"""|([nrtbf"'/\\]))"""
)
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f"}


class Source:
    __slots__ = ("_here", "_there", "parent", "text")

    def __init__(self, text: str, parent: "Source | None" = None) -> None:
        self.text = text
        self.parent = parent
        # Where each piece starts, here and in the parent. Even pieces are copied, odd ones replaced.
        self._here = [0]
        self._there = [0]

    def rewritten(self, start: int, end: int, edits: Iterable[Edit] = ()) -> "Source":
        """A part of this text, with edits that are in order and do not overlap."""
        child = Source("", self)
        child._there[0] = start
        pieces: list[str] = []
        length = 0
        for edit_start, edit_end, replacement in edits:
            pieces += (self.text[start:edit_start], replacement)
            length += edit_start - start
            child._here += (length, length + len(replacement))
            child._there += (edit_start, edit_end)
            length += len(replacement)
            start = edit_end
        pieces.append(self.text[start:end])
        child.text = "".join(pieces)
        return child

    def unescaped(self, start: int, end: int) -> "Source":
        """The value of the string literal whose inside is at these offsets."""
        edits = ((*match.span(), _character(match)) for match in _ESCAPE.finditer(self.text, start, end))
        return self.rewritten(start, end, edits).colourless()

    def colourless(self) -> "Source":
        if "\x1b" not in self.text and "\ufeff" not in self.text:
            return self
        return self.rewritten(
            0, len(self.text), ((*match.span(), "") for match in COLOUR.finditer(self.text))
        )

    def locate(self, start: int, end: int) -> Span:
        """The same place in the outermost text."""
        source = self
        while source.parent is not None:
            here, there = source._here, source._there
            piece = bisect_right(here, start) - 1
            first = there[piece] if piece & 1 else there[piece] + start - here[piece]
            piece = bisect_right(here, max(start, end - 1)) - 1
            end = there[piece + 1] if piece & 1 else there[piece] + end - here[piece]
            start, source = first, source.parent
        return start, end


def _character(escape: re.Match[str]) -> str:
    if plain := escape[5]:
        # A carriage return alone ends a line.
        is_alone = plain == "r" and not escape.string.startswith(("\\n", "\\r"), escape.end())
        return "\n" if is_alone else _CONTROLS.get(plain, plain)
    if escape[1]:
        return chr(0x10000 + ((int(escape[1], 16) & 0x3FF) << 10 | int(escape[2], 16) & 0x3FF))
    return chr(int(escape[3] or escape[4], 16))
