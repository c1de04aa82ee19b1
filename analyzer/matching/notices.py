"""Reads a compressed text as the model would: notices set aside, and pointers and repeats followed."""

import json
import re
from bisect import bisect_right

from headroom_probes.analyzer.formats.source import Edit, Source
from headroom_probes.analyzer.verdicts import Span
from headroom_probes.records.markers import Marker, MarkerSet, Pointer, pointers

_BLOCK_REPEAT = re.compile(r"repeats (\d+) lines from (\d+) lines back")
_GUTTER = re.compile(r"\s*+(\d{1,9})(?:[\t:→]| ?\|)")
_GAP = re.compile(r"(?:[\s./:-]|\\n)*+")
_ELLIPSIS_AFTER = re.compile(r"(?:[\s/:,-]|\\n){0,3}\[?(?:\.\.\.|…|\\u2026)")
_ELLIPSIS_BEFORE = re.compile(r"(?:\.\.\.|…)[\s\]]{0,2}.{0,3}\Z")
_ANCHORS_TRIED = 20
_CUT = "…"
"""Stands where a notice was in the middle of a line."""


class Shown:
    """The text that a compressed result amounts to."""

    def __init__(self, original: str, compressed: str, styles: MarkerSet, earlier: dict[int, str]) -> None:
        self.markers = styles.added(original, compressed)
        self.repeats = [marker for marker in self.markers if marker.style.name == "repeat"]
        self.pointers = [
            each for each in pointers(compressed) if compressed[each.start : each.end] not in original
        ]
        self.text, self._original, self._earlier = compressed, original, earlier
        # Following a notice can never show more than the original had.
        self._budget = 2 * len(original) + 1000
        self._lines: list[str] = []
        edits = self._edits()
        source = Source(compressed)
        self.source = source.rewritten(0, len(compressed), edits) if edits else source
        self._pointer_starts = [pointer.start for pointer in self.pointers]

    def is_pointer(self, span: Span) -> bool:
        at = bisect_right(self._pointer_starts, span[0]) - 1
        return at >= 0 and span[0] < self.pointers[at].end

    def is_at_a_cut(self, span: Span) -> bool:
        """Whether an ellipsis or a notice stands right before or after a span."""
        start, end = span
        if _ELLIPSIS_AFTER.match(self.text, end) or _ELLIPSIS_BEFORE.search(
            self.text, max(start - 6, 0), start + 3
        ):
            return True
        at = bisect_right(self.markers, start, key=lambda marker: marker.start)
        gaps = [(end, each.start) for each in self.markers[at : at + 1]]
        gaps += [(each.end, start) for each in self.markers[max(at - 1, 0) : at]]
        return any(b - a < 8 and _GAP.fullmatch(self.text, a, b) for a, b in gaps)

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
            starts_line = is_escaped or not text[max(start - 80, 0) : start].rpartition("\n")[2].strip()
            if isinstance(notice, Pointer):
                filler = self._within_budget(self._pointed_at(notice))
                filler = json.dumps(filler, ensure_ascii=False)[1:-1] if is_escaped else filler
            elif notice.style.name == "repeat":
                filler = self._repeated(text[start:end])
            else:
                filler = "" if starts_line and text[end : end + 1] in '\r\n"\\' else _CUT
            edits.append((start, end, filler))
            at = end
        return edits

    def _within_budget(self, lines: list[str]) -> str:
        self._budget -= sum(map(len, lines)) + len(lines)
        return "\n".join(lines) if self._budget >= 0 else ""

    def _repeated(self, notice: str) -> str:
        block = _BLOCK_REPEAT.search(notice)
        if not block or self._budget < 0 or not 0 < int(block[2]) <= len(self._lines):
            return ""
        first = len(self._lines) - int(block[2])
        lines = self._lines[first : first + int(block[1])]
        self._lines += lines
        return self._within_budget(lines)

    def _pointed_at(self, pointer: Pointer) -> list[str]:
        earlier = self._earlier.get(pointer.message, "")
        anchor = pointer.anchor.removesuffix("...").strip()
        options: list[list[str]] = []
        at = earlier.find(anchor)
        while at >= 0 and len(options) < _ANCHORS_TRIED and self._budget >= 0:
            start = end = earlier.rfind("\n", 0, at) + 1
            for _ in range(pointer.lines):
                end = earlier.find("\n", end) + 1 or len(earlier) + 1
                if end > len(earlier):
                    break
            options.append([_shifted(line, pointer.shift) for line in earlier[start : end - 1].split("\n")])
            at = earlier.find(anchor, earlier.find("\n", at) + 1 or len(earlier) + 1)
        if len(options) == 1:
            return options[0]
        # An anchor is short, and may fit several places. The pointer means the one that the original repeats.
        return next((lines for lines in options if "\n".join(lines[:20]).strip() in self._original), [])


def _shifted(line: str, shift: int) -> str:
    if shift and (gutter := _GUTTER.match(line)):
        return f"{line[: gutter.start(1)]}{int(gutter[1]) + shift}{line[gutter.end(1) :]}"
    return line
