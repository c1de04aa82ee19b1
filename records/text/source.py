"""A text, and the way back from its offsets to those of the text that it was decoded from."""

import functools
import re
from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate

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
        text, child._there = self.text, [start]
        pieces: list[str] = []
        for edit_start, edit_end, replacement in edits:
            pieces += (text[start:edit_start], replacement)
            child._there += (edit_start, start := edit_end)
        child._here += accumulate(map(len, pieces))
        pieces.append(text[start:end])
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
            source, (start, end) = source.parent, source._in_parent(start, end)
        return start, end

    def blanked_like(self, parent: str, blank: str) -> str:
        """This text, with `blank` wherever that copy of its parent's text has it."""
        text, here, there = self.text, [*self._here, len(self.text)], self._there
        at, stop = there[0], there[-1] + here[-1] - here[-2]
        pieces: list[str] = []
        done = 0
        # Most pieces have no blank, and are passed over.
        while (at := parent.find(blank, at, stop)) >= 0:
            piece = bisect_right(there, at) - 1
            start, end = here[piece], here[piece + 1]
            if piece & 1:
                new = blank * (end - start) if at == there[piece] else text[start:end]
                at = there[piece + 1]
            else:
                at = there[piece] + end - start
                new = parent[there[piece] : at]
            pieces += (text[done:start], new)
            done = end
        return "".join(pieces) + text[done:]

    def locate(self, start: int, end: int) -> Span:
        """The same place in the outermost text."""
        source = self
        while source.parent is not None:
            source, (start, end) = source.parent, source._in_parent(start, end)
        return start, end

    def locate_all(self, spans: list[Span]) -> list[Span]:
        """As `locate`, and quicker for many."""
        if self.parent is None:
            return spans
        here, there, found = [*self._here, len(self.text)], self._there, []
        for start, end in spans:
            following = bisect_right(here, start)
            # Nearly always, it lies within one copied piece.
            if following & 1 and start < here[-1] and end <= here[following]:
                shift = there[following - 1] - here[following - 1]
                found.append((start + shift, end + shift))
            else:
                found.append(self._in_parent(start, end))
        return self.parent.locate_all(found)

    def _in_parent(self, start: int, end: int) -> Span:
        here, there = self._here, self._there
        piece = bisect_right(here, start) - 1
        first = there[piece] if piece & 1 else there[piece] + start - here[piece]
        if end - 1 > start:
            piece = bisect_right(here, end - 1, piece) - 1
        return first, there[piece + 1] if piece & 1 else there[piece] + end - here[piece]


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
