"""Finds the markers and notices that compressors leave."""

import functools
import hashlib
import re
import tomllib
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

import msgspec
import regex
from rapidfuzz.distance import Postfix, Prefix

from headroom_probes.records.markers import retrievals
from headroom_probes.records.markers.shapes import Shape, marker_shapes
from headroom_probes.records.model import ToolCall
from headroom_probes.records.text.escapes import unescape
from headroom_probes.records.text.source import UnescapedLine
from headroom_probes.records.text.spans import Span, line_end, line_start, lines_with

type Way = Literal["tool", "shell", "file", "none"]
type Digest = Literal["sha256", "md5", "sha1"]

_WORD = re.compile("[0-9A-Za-z]+")
_FEW_MARKERS = 10
"""Up to this many, each one is searched for in the original. With more, that would be quadratic."""
_DEEPEST_QUOTING = 3
"""Layers of escapes to look through: JSON in a cell, in a tool's JSON, in a client's wrapper."""


class MarkerStyle(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One compressor's way of saying that it left something out."""

    name: str
    pattern: str
    """A regular expression. Its group `handle` is what the model must ask for; a notice has none."""
    way: Way = "none"
    """What the model needs to follow the marker."""
    tools: tuple[str, ...] = ()
    """The retrieval tools that take the handle."""
    command: str = ""
    """A regular expression, with a group `handle`, for the shell command that retrieves."""
    hints: tuple[str, ...] = ()
    """Only lines that hold one of these are searched. With none, every line is."""
    digests: tuple[Digest, ...] = ("sha256", "md5", "sha1")
    """The hashes that the handle may be the start of."""
    reach: tuple[int, int] | None = None
    """How far a match can stretch before and after a hint. None: over the whole line."""


class Marker(msgspec.Struct, frozen=True):
    start: int
    end: int
    handle: str
    """Empty for a notice with no way back."""
    style: MarkerStyle
    is_unknown: bool = False
    """It was recognised by its shape, and its style is a guess."""


class MarkerSet:
    """The styles to look for. Where two matches overlap, the earlier style wins."""

    def __init__(self, styles: Iterable[MarkerStyle]) -> None:
        self.styles = tuple(styles)
        self._ranks_by_hint: dict[str, list[int]] = {}
        for rank, style in enumerate(self.styles):
            for hint in style.hints or ("",):
                self._ranks_by_hint.setdefault(hint, []).append(rank)

    @staticmethod
    @functools.cache
    def builtin() -> "MarkerSet":
        data = tomllib.loads(Path(__file__).with_name("markers.toml").read_text(encoding="utf-8"))
        return MarkerSet(msgspec.convert(data["markers"], list[MarkerStyle]))

    def extended(self, styles: Iterable[MarkerStyle]) -> "MarkerSet":
        """This set with more styles, which take precedence."""
        return MarkerSet((*styles, *self.styles))

    def find(self, text: str) -> list[Marker]:
        """The markers and notices in a text, in order, also where they stand escaped in a JSON string."""
        return self._find_on_lines(text, None)

    def _find_on_lines(self, text: str, only: set[str] | None) -> list[Marker]:
        searched = text if only is None else "\n".join(only)
        lines: dict[Span, set[int]] = {}
        for hint in [hint for hint in self._ranks_by_hint if hint in searched]:
            for line in lines_with(hint, text):
                lines.setdefault(line, set()).update(self._ranks_by_hint[hint])
        found: list[Marker] = []
        for (start, end), wanted in sorted(lines.items()):
            if only is None or text[start:end] in only:
                found += _find_in_line(text[start:end], start, [self.styles[at] for at in sorted(wanted)])
        return found

    def added(self, original: str, compressed: str) -> list[Marker]:
        """The markers and notices in `compressed` that the compressor put there."""
        return self._added(original, compressed, _new_lines(original, compressed))

    def _added(self, original: str, compressed: str, new_lines: set[str]) -> list[Marker]:
        found = self._find_on_lines(compressed, new_lines)
        many = len(found) > _FEW_MARKERS
        # Letters and digits read the same however they are escaped, so a marker is new if the original
        # lacks one of its words. For any other marker, the original's own markers must be found.
        maybe_old = {
            marker.style
            for marker in found
            if many or all(word in original for word in _WORD.findall(_identity(marker, compressed)))
        }
        if not maybe_old:
            return found
        styles = MarkerSet(style for style in self.styles if style in maybe_old)
        before = {_identity(marker, original) for marker in styles.find(original)}
        return [marker for marker in found if _identity(marker, compressed) not in before]

    def added_of_any_style(self, original: str, compressed: str) -> list[Marker]:
        """What `added` gives, and the markers that no style describes."""
        new_lines = _new_lines(original, compressed)
        known = self._added(original, compressed, new_lines)
        # A built-in notice such as `[9 lines omitted, see k7f3a9c2]` may hold a handle. A user's is final.
        built_in = MarkerSet.builtin().styles
        final = [marker for marker in known if marker.style.way != "none" or marker.style not in built_in]
        if final:
            compressed = _blanked(compressed, final)
            new_lines = _new_lines(original, compressed)
        handles = {marker.handle for marker in final}
        unknown = [
            Marker(shape.start, shape.end, shape.handle, _guessed_style(shape), is_unknown=True)
            for shape in marker_shapes(original, compressed, new_lines)
            if shape.handle not in handles and not _overlaps(shape, final)
        ]
        kept = [marker for marker in known if not _overlaps(marker, unknown)]
        return sorted(kept + unknown, key=lambda marker: marker.start)

    def added_handles(self, original: str, compressed: str) -> set[str]:
        """The handles of the markers that the compressor added. Quicker, as it looks for no notice."""
        return {marker.handle for marker in self._with_handles.added_of_any_style(original, compressed)} - {
            ""
        }

    def store_handles(self, original: str, compressed: str) -> list[str]:
        """The added handles that a retrieval tool takes, not those that lead to a file or a shell command."""
        added = self._with_handles.added_of_any_style(original, compressed)
        # How an unknown marker is followed is a guess, so the store is asked for each, after the known ones.
        known = [m.handle for m in added if m.handle and m.style.way == "tool" and not m.is_unknown]
        return known + [marker.handle for marker in added if marker.is_unknown]

    @functools.cached_property
    def _with_handles(self) -> "MarkerSet":
        return MarkerSet(style for style in self.styles if style.way != "none")

    def retrieval(self, call: ToolCall) -> str | None:
        """The handle whose whole content a call asks for, or None for any other call."""
        if any(retrievals.is_named(call.name, tool) for style in self.styles for tool in style.tools):
            return retrievals.handle_argument(call)
        if retrievals.is_shell(call.name):
            command = retrievals.shell_command(call)
            for style in self.styles:
                if style.command and (match := _compiled(style.command).fullmatch(command)):
                    return match["handle"]
        return None


def can_follow(marker: Marker, tool_names: Iterable[str] | None) -> bool:
    """Whether one of the tools on offer leads to what the marker stands for. None: the tools are unknown."""
    style = marker.style
    if not marker.handle:
        return False
    if tool_names is None:
        return True
    return any(
        any(retrievals.is_named(name, tool) for tool in style.tools)
        or (marker.is_unknown and retrievals.may_retrieve(name))
        or (style.way in ("shell", "file") and retrievals.is_shell(name))
        or (style.way == "file" and retrievals.reads_files(name))
        for name in tool_names
    )


def configuration(style: MarkerStyle) -> str:
    """A guessed style, as the lines that describe it in `headroom-probes.toml`."""
    way = f'way = "{style.way}"'
    if style.command:
        way = f"command = '{style.command}'"
    elif style.tools:
        way = f'tools = ["{style.tools[0]}"]  # the tool that takes the handle'
    return f"[[markers]]\nname = \"{style.name}\"\npattern = '{style.pattern}'\n{way}"


def digest(algorithm: Digest, text: str) -> str:
    return hashlib.new(algorithm, text.encode("utf-8", "surrogatepass"), usedforsecurity=False).hexdigest()


def is_digest(handle: str) -> bool:
    """Whether a handle can be the start of a hash, and is long enough not to match one by chance."""
    return re.fullmatch("[0-9a-fA-F]{8,64}", handle) is not None


def stands_for(marker: Marker, candidate_text: str) -> bool:
    """Whether the marker's handle is the start of the candidate's hash."""
    return is_digest(marker.handle) and any(
        digest(algorithm, candidate_text).startswith(marker.handle.lower())
        for algorithm in marker.style.digests
    )


@functools.cache
def _compiled(pattern: str) -> regex.Pattern[str]:
    return regex.compile(pattern, regex.MULTILINE)


def _guessed_style(shape: Shape) -> MarkerStyle:
    if shape.is_file:
        return MarkerStyle("custom", shape.pattern, "file")
    if shape.command:
        return MarkerStyle("custom", shape.pattern, "shell", command=shape.command)
    return MarkerStyle("custom", shape.pattern, "tool", (shape.tool or "retrieve",))


def _new_lines(original: str, compressed: str) -> set[str]:
    # Most of a text that was cut is the original's own start and end.
    start = line_start(compressed, Prefix.similarity(original, compressed))
    end = line_end(compressed, len(compressed) - Postfix.similarity(original, compressed))
    lines = set(compressed[start:end].split("\n")) if start <= end else set()
    if len(lines) > _FEW_MARKERS:
        return lines.difference(original.split("\n"))
    framed = f"\n{original}\n"
    return {line for line in lines if f"\n{line}\n" not in framed}


def _blanked(text: str, markers: list[Marker]) -> str:
    """The text with spaces in place of these markers."""
    pieces, at = [], 0
    for marker in markers:
        pieces += [text[at : marker.start], " " * (marker.end - marker.start)]
        at = marker.end
    return "".join(pieces) + text[at:]


def _overlaps(one: Marker | Shape, markers: list[Marker]) -> bool:
    at = bisect_right(markers, one.start, key=lambda marker: marker.end)
    return at < len(markers) and markers[at].start < one.end


def _find_in_line(raw: str, offset: int, styles: list[MarkerStyle]) -> list[Marker]:
    line = UnescapedLine(raw.removesuffix("\r"), levels=_DEEPEST_QUOTING)
    taken = bytearray(len(line.text))
    found = []
    for style in styles:
        pattern = _compiled(style.pattern)
        windows = _windows(style, line.text)
        for match in (each for window in windows for each in pattern.finditer(line.text, *window)):
            start, end = match.span()
            if start < end and taken.find(1, start, end) < 0:
                taken[start:end] = b"\1" * (end - start)
                handle = "" if style.way == "none" else match["handle"] or ""
                start, end = line.source.locate(start, end)
                found.append(Marker(offset + start, offset + end, handle, style))
    return sorted(found, key=lambda marker: marker.start)


def _windows(style: MarkerStyle, line: str) -> list[Span]:
    """The stretches of a line in which a style can match. JSON makes lines of megabytes."""
    if not (style.reach and style.hints):
        return [(0, len(line))]
    before, after = style.reach
    windows: list[Span] = []
    for at in sorted(found for hint in style.hints for found in _places(hint, line)):
        start = windows.pop()[0] if windows and at - before <= windows[-1][1] else max(at - before, 0)
        windows.append((start, at + after))
    return windows


def _places(hint: str, text: str) -> Iterator[int]:
    at = -1
    while (at := text.find(hint, at + 1)) >= 0:
        yield at


def _identity(marker: Marker, text: str) -> str:
    """What stays the same when a marker is only escaped another way."""
    return marker.handle or " ".join(_WORD.findall(unescape(text[marker.start : marker.end])))
