"""Reads a compressed text as the model would: notices set aside, and pointers and repeats followed."""

import functools
import json
import re
from bisect import bisect_right

from headroom_probes.analyzer.matching.limits import TooMuchWork
from headroom_probes.analyzer.matching.pointers import PointerResolver
from headroom_probes.analyzer.matching.shorthand import written_out
from headroom_probes.analyzer.model.verdicts import Span
from headroom_probes.records.markers.definitions import Marker, MarkerSet
from headroom_probes.records.markers.pointers import Pointer, pointers
from headroom_probes.records.text.presence import first_places
from headroom_probes.records.text.source import Edit, Source

_BLOCK_REPEAT = re.compile(r"repeats (\d+) lines from (\d+) lines back")
_TO_A_CUT = re.compile(
    r"((?:(?!\.\.\.|\\n|n\\)[^\n…])*?)(?:\s|\\n|n\\){0,4}+(?:([\[\]]?(?:\.\.\.|…|\\u2026))|\Z)"
)
_LISTED = re.compile(r": ++([A-Za-z_./][\w./@-]*+)[\w./@:-]*+(?:, ?[\w./@:-]++)*+[^\w]*+$")
_MOST_SEARCHES = 1000
"""Each reads the whole original."""
_CUT = "…"
"""Stands where a notice was in the middle of a line."""
_LONGEST_PIECE = 400
"""A cut that is more characters than this from a value did not clip it."""
_DEEPEST_INDENT = 80
"""How far back to look, to tell whether a notice starts its line."""
_MOST_GROWTH, _SPARE_ROOM = 2, 1000
"""Following notices cannot honestly give more than the original had. This leaves room for line numbers."""


@functools.lru_cache(maxsize=1)
def added_markers(original: str, compressed: str, styles: MarkerSet) -> tuple[Marker, ...]:
    """The last answer is kept, since it is needed again once the result has been judged."""
    return tuple(styles.added_of_any_style(original, compressed))


class ExpandedText:
    """`text` is the compressed text as it was sent, and `source` what it amounts to."""

    def __init__(self, original: str, compressed: str, styles: MarkerSet, earlier: dict[int, str]) -> None:
        added = added_markers(original, compressed, styles)
        # A piece of the original's own notice is content, not a new notice.
        notices = (compressed[each.start : each.end] for each in added if not each.handle)
        old = set(first_places(notices, original))
        self.markers = [each for each in added if compressed[each.start : each.end] not in old]
        self.repeats = [marker for marker in self.markers if marker.style.name == "repeat"]
        old = {original[each.start : each.end] for each in pointers(original)}
        self.pointers = [new for new in pointers(compressed) if compressed[new.start : new.end] not in old]
        self.text = compressed
        self._resolver = PointerResolver(original, earlier)
        self._budget = _MOST_GROWTH * len(original) + _SPARE_ROOM
        self._original, self._searches_left = original, _MOST_SEARCHES
        self._lines: list[str] = []
        edits = self._edits()
        source = Source(compressed)
        self.source = source.rewritten(0, len(compressed), edits) if edits else source
        self.has_shorthand = False
        self._pointer_starts = [pointer.start for pointer in self.pointers]

    def write_out_shorthand(self, original: str) -> bool:
        """Replaces aliases, templates and the like in `source`. Returns whether there were any."""
        short, self.source = self.source, written_out(original, self.source)
        self.has_shorthand = self.source is not short
        return self.has_shorthand

    def is_pointer(self, span: Span) -> bool:
        at = bisect_right(self._pointer_starts, span[0]) - 1
        return at >= 0 and span[0] < self.pointers[at].end

    def is_cut_from(self, original: str) -> bool:
        """Whether this is the original, with a notice in each place where a stretch of it was cut out."""
        if not self.markers or self.repeats or self.pointers:
            return False
        starts = [0, *(marker.end for marker in self.markers)]
        ends = [*(marker.start for marker in self.markers), len(self.text)]
        head, *middle, tail = (self.text[start:end].strip() for start, end in zip(starts, ends, strict=True))
        original, at = original.strip(), len(head)
        if not (original.startswith(head) and original.endswith(tail)):
            return False
        for piece in middle:
            if (at := original.find(piece, at)) < 0:
                return False
            at += len(piece)
        return at <= len(original) - len(tail)

    def piece_at_a_cut(self, span: Span) -> str:
        """A span with the rest of its line up to an ellipsis or a notice, if one cuts that line."""
        (start, end), text = span, self.text
        if "..." in text[start:end]:
            return max(text[start:end].split("..."), key=len)
        at = bisect_right(self.markers, start, key=lambda marker: marker.start)
        low, high = max(start - _LONGEST_PIECE, 0), end + _LONGEST_PIECE
        near = text[low:high]
        has_a_notice = any(low < m.end and m.start < high for m in self.markers[max(at - 1, 0) : at + 1])
        if not (has_a_notice or "..." in near or "…" in near or "\\u2026" in near):
            return ""
        stop = min([high, *(each.start for each in self.markers[at : at + 1])])
        if (tail := _TO_A_CUT.match(text, end, stop)) and (tail[2] or stop < high):
            return text[start:end] + tail[1]
        stop = max([low, *(each.end for each in self.markers[max(at - 1, 0) : at])])
        head = _TO_A_CUT.match(text[stop:start][::-1])
        if head and (head[2] or stop > low):
            return head[1][::-1] + text[start:end]
        return ""

    def _edits(self) -> list[Edit]:
        text, at = self.text, 0
        edits: list[Edit] = []
        notices: list[Marker | Pointer] = [*self.markers, *self.pointers]
        for notice in sorted(notices, key=lambda each: each.start):
            start, end = notice.start, notice.end
            if start < at:
                continue
            if self.repeats:
                self._lines += [line for line in text[at:start].strip("\n").split("\n") if start > at + 1]
            is_escaped = text[max(start - 2, 0) : start] == "\\n" or text[start - 1 : start] == '"'
            in_front = text[max(start - _DEEPEST_INDENT, 0) : start].rpartition("\n")[2]
            starts_line = is_escaped or not in_front.strip()
            if isinstance(notice, Pointer):
                filler = self._within_budget(self._resolver.follow(notice, text[at:start]))
                filler = json.dumps(filler, ensure_ascii=False)[1:-1] if is_escaped else filler
            elif notice.style.name == "repeat":
                filler = self._repeated(text[start:end])
            elif not notice.handle and (listed := self._listed_in(text[start:end])):
                end, filler = start + listed, "" if starts_line else _CUT
            else:
                filler = "" if starts_line and text[end : end + 1] in '\r\n"\\' else _CUT
            edits.append((start, end, filler))
            at = end
        return edits

    def _listed_in(self, notice: str) -> int:
        """Where a list of the original's own names starts in a notice, as in `(2 more: a.py, b.py)`, or 0."""
        listed = _LISTED.search(notice)
        if not listed or self._searches_left <= 0:
            return 0
        self._searches_left -= 1
        return listed.start(1) if listed[1] in self._original else 0

    def _within_budget(self, lines: list[str]) -> str:
        self._budget -= sum(map(len, lines)) + len(lines)
        if self._budget < 0:
            raise TooMuchWork("its pointers and repeats stand for more than twice the original")
        return "\n".join(lines)

    def _repeated(self, notice: str) -> str:
        block = _BLOCK_REPEAT.search(notice)
        if not block or not 0 < int(block[2]) <= len(self._lines):
            return ""
        first = len(self._lines) - int(block[2])
        lines = self._lines[first : first + int(block[1])]
        self._lines += lines
        return self._within_budget(lines)
