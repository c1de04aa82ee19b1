"""A text, and the way back from its offsets to those of the text that it was decoded from."""

import functools
import re
from bisect import bisect_right
from collections.abc import Iterable

from headroom_probes.records.text.escapes import (
    ALL_ESCAPES,
    COMMON_ESCAPES,
    decode_any,
    decode_common,
    unescape,
)
from headroom_probes.records.text.spans import Span

type Edit = tuple[int, int, str]
"""A start, an end, and what to put there."""

COLOUR = re.compile(
    r"\x1b(?:\[[0-?]{0,60}[ -/]?[@-~]|\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)|[()][A-Z0-9])|\ufeff"
    r"|\^\[\[[\d;]{0,60}[mK]"
)
"""Terminal colour codes, also as saved logs spell them (`^[[31m`), hyperlinks and byte order marks."""


def may_have_colour(text: str) -> bool:
    return "\x1b" in text or "\ufeff" in text or "^[[" in text


class Source:
    """A text that was cut or decoded from its `parent`, and remembers where each piece of it came from."""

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
        escapes = ALL_ESCAPES.finditer(self.text, start, end)
        return self.rewritten(start, end, ((*each.span(), decode_any(each)) for each in escapes)).colourless()

    def colourless(self) -> "Source":
        return self.without(COLOUR, 0, len(self.text)) if may_have_colour(self.text) else self

    def without(self, pattern: re.Pattern[str], start: int, end: int) -> "Source":
        """A part of this text, with every match of the pattern taken out."""
        matches = pattern.finditer(self.text, start, end)
        return self.rewritten(start, end, ((*match.span(), "") for match in matches))

    def outermost(self) -> str:
        return self.parent.outermost() if self.parent else self.text

    def extent(self, outer: "Source") -> Span:
        """The part of an `outer` text that this one was made from."""
        source, start, end = self, 0, len(self.text)
        while source is not outer and source.parent is not None:
            step = Source("", Source(""))
            step._here, step._there = source._here, source._there
            source, (start, end) = source.parent, step.locate(start, end)
        return start, end

    def blanked_like(self, parent: str, blank: str) -> str:
        """This text, with `blank` wherever that copy of its parent's text has it."""
        pieces, ends = [], [*self._here[1:], len(self.text)]
        for piece, (start, end, there) in enumerate(zip(self._here, ends, self._there, strict=True)):
            if not piece & 1:
                pieces.append(parent[there : there + end - start])
            elif end > start:
                pieces.append(
                    blank * (end - start) if parent.startswith(blank, there) else self.text[start:end]
                )
        return "".join(pieces)

    def locate(self, start: int, end: int) -> Span:
        """The same place in the outermost text."""
        source = self
        while source.parent is not None:
            here, there = source._here, source._there
            source, following = source.parent, bisect_right(here, start)
            piece = following - 1
            if following & 1 and (following == len(here) or end <= here[following]):
                # Nearly always, it lies within one copied piece.
                shift = there[piece] - here[piece]
                start, end = start + shift, end + shift
                continue
            first = there[piece] if piece & 1 else there[piece] + start - here[piece]
            if end - 1 > start:
                piece = bisect_right(here, end - 1, piece) - 1
            start, end = first, there[piece + 1] if piece & 1 else there[piece] + end - here[piece]
        return start, end


class UnescapedLine:
    """A line with up to `levels` layers of the common escapes undone, for JSON that is quoted in JSON."""

    def __init__(self, line: str, levels: int) -> None:
        self._line = self.text = line
        self._depth = 0
        # Without a quote there is no string, and C:\new is a path.
        is_escaped = '"' in line
        while is_escaped and self._depth < levels and "\\" in self.text:
            outer, self.text = self.text, unescape(self.text)
            self._depth += 1
            is_escaped = '\\"' in outer and ('{"' in self.text or '["' in self.text)

    @functools.cached_property
    def source(self) -> Source:
        """The way back to the line's offsets. It is slow to build, and most lines never need it."""
        source = Source(self._line)
        for _ in range(self._depth):
            edits = ((*each.span(), decode_common(each)) for each in COMMON_ESCAPES.finditer(source.text))
            source = source.rewritten(0, len(source.text), edits)
        return source
