"""Finds the markers and notices that compressors leave, and reads the calls that follow them."""

import bisect
import functools
import hashlib
import json
import re
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal

import msgspec
import regex

from headroom_probes.records.files import parse_json
from headroom_probes.records.model import Message, ToolCall

type Way = Literal["tool", "shell", "file", "none"]
type Digest = Literal["sha256", "md5", "sha1"]

_FEW_MARKERS = 10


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
        lines: dict[tuple[int, int], set[int]] = {}
        for hint, ranks in self._ranks_by_hint.items():
            for line in _lines_with(hint, text):
                lines.setdefault(line, set()).update(ranks)
        found: list[Marker] = []
        for (start, end), wanted in sorted(lines.items()):
            found += _find_in_line(text[start:end], start, [self.styles[rank] for rank in sorted(wanted)])
        return found

    def added(self, original: str, compressed: str) -> list[Marker]:
        """The markers and notices in `compressed` that the compressor put there."""
        found = self.find(compressed)
        # One search for each of many handles would be quadratic.
        many = len(found) > _FEW_MARKERS
        # A handle of letters and digits reads the same however it is escaped.
        doubtful = {m.style for m in found if many or not m.handle.isalnum() or m.handle in original}
        if not doubtful:
            return found
        styles = MarkerSet(style for style in self.styles if style in doubtful)
        before = {_identity(marker, original) for marker in styles.find(original)}
        return [marker for marker in found if _identity(marker, compressed) not in before]

    def added_handles(self, original: str, compressed: str) -> set[str]:
        """The handles of the markers that the compressor added. Quicker, as it looks for no notice."""
        return {marker.handle for marker in self._with_handles.added(original, compressed)} - {""}

    @functools.cached_property
    def _with_handles(self) -> "MarkerSet":
        return MarkerSet(style for style in self.styles if style.way != "none")

    def retrieval(self, call: ToolCall) -> str | None:
        """The handle whose whole content a call asks for, or None for any other call."""
        if any(_is_named(call.name, tool) for style in self.styles for tool in style.tools):
            return _handle_argument(_arguments(call))
        if _SHELL_TOOL.search(_snake_case(call.name)):
            command = _command(_arguments(call))
            for style in self.styles:
                if style.command and (match := _compiled(style.command).fullmatch(command)):
                    return match["handle"]
        return None


_SHELL_TOOL = re.compile(
    r"(?:^|_)(?:bash|shell|sh|zsh|powershell|pwsh|terminal|cmd|commands?|ipython|python|interpreter)(?:_|$)"
    r"|(?:^|__|container_|unified_|code_)(?:run|exec|execute|execution)(?:_code|_process|_script)?$"
)
_FILE_TOOL = re.compile(
    r"(?:^|_)(?:read|view|open|get|cat|show)_(?:[a-z]+_)?files?(?:_|$)"
    r"|(?:^|__|file_|fs_|ctx_)(?:read|view|viewer|open|cat|grep)$|editor$|edit_tool$"
)


def can_follow(marker: Marker, tool_names: Iterable[str] | None) -> bool:
    """Whether one of the tools on offer leads to what the marker stands for. None: the tools are unknown."""
    style = marker.style
    if not marker.handle:
        return False
    if tool_names is None:
        return True
    return any(
        any(_is_named(name, tool) for tool in style.tools)
        or (style.way in ("shell", "file") and _SHELL_TOOL.search(_snake_case(name)))
        or (style.way == "file" and _FILE_TOOL.search(_snake_case(name)))
        for name in tool_names
    )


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


_REFUSAL = re.compile(
    r"\W{0,3}(?:(?:tool_use_)?error\b|(?:\w+ ){0,3}(?:failed|unknown (?:hash|handle|key|id|ref)))"
    r"|.{0,120}\b(?:not found|no such|no longer available|(?:has|have|or|is) expired|no (?:entry|content))\b",
    re.IGNORECASE,
)
_LONGEST_REFUSAL = 500


def retrieved_text(result: Message) -> str | None:
    """The content that a retrieval gave, out of its wrapper. None when the retrieval failed."""
    text = result.text.strip()
    if result.is_error or not text:
        return None
    wrapper = _json(text) if text.startswith("{") else None
    if isinstance(wrapper, dict):
        if "original_content" in wrapper:
            content = wrapper["original_content"]
            return content if content is None or isinstance(content, str) else json.dumps(content)
        return None if wrapper.get("error") and len(text) <= 4 * _LONGEST_REFUSAL else result.text
    # Nothing this short was worth compressing, so it is the store speaking and not the content.
    is_short = len(text) <= _LONGEST_REFUSAL and text.count("\n") < 2
    return None if is_short and _REFUSAL.match(text) else result.text


class Pointer(msgspec.Struct, frozen=True):
    """Stands for lines that an earlier message of the same request shows."""

    start: int
    end: int
    message: int
    """The wire index of that message."""
    lines: int
    shift: int
    """What to add to the line numbers there to get the ones here."""
    anchor: str
    """How the first line that is not blank starts, after any line number. It ends in `...` when cut."""


_POINTER = re.compile(
    r"""\[↑(\d{1,9})L same as msg (\d{1,9})(?: ([+-]\d{1,9})L)?"""
    r"""(?:: (?:'((?:[^'\\\n]|\\.){0,200})'|"((?:[^"\\\n]|\\.){0,200})"))?\]"""
)


def pointers(text: str) -> list[Pointer]:
    """Each `[↑12L same as msg 2: '…']` in a text."""
    found = []
    for start, end in _lines_with("L same as msg ", text):
        raw = text[start:end]
        line = _Unescaped(raw, levels=0 if raw.lstrip().startswith("[↑") else 1)
        for match in _POINTER.finditer(line.text):
            anchor = _ESCAPE.sub(_character, match[4] or match[5] or "")
            span = (start + line.source(offset) for offset in match.span())
            found.append(
                Pointer(next(span), next(span), int(match[2]), int(match[1]), int(match[3] or 0), anchor)
            )
    return found


_ESCAPE = re.compile(r"""\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|([nrt"'/\\]))""")


def _character(escape: re.Match[str]) -> str:
    if code := escape[1] or escape[2]:
        return chr(int(code, 16))
    return {"n": "\n", "r": "\r", "t": "\t"}.get(escape[3], escape[3])


class _Unescaped:
    """A line with up to `levels` layers of string escapes undone, and the way back to its offsets."""

    def __init__(self, line: str, levels: int) -> None:
        self._layers: list[str] = []
        self.text = line
        # Without a quote there is no string, and C:\new is a path.
        escaped = '"' in line
        while escaped and len(self._layers) < levels and "\\" in self.text:
            self._layers.append(self.text)
            self.text = _ESCAPE.sub(_character, self.text)
            escaped = '\\"' in self._layers[-1] and ('{"' in self.text or '["' in self.text)

    @functools.cached_property
    def _shifts(self) -> list[tuple[list[int], list[int]]]:
        """For each layer, innermost first: where each escape ends, after and before it was undone."""
        shifts = []
        for layer in reversed(self._layers):
            after, before = [0], [0]
            for escape in _ESCAPE.finditer(layer):
                after.append(after[-1] + escape.start() - before[-1] + 1)
                before.append(escape.end())
            shifts.append((after, before))
        return shifts

    def source(self, offset: int) -> int:
        for after, before in self._shifts:
            index = bisect.bisect_right(after, offset) - 1
            offset += before[index] - after[index]
        return offset


def _lines_with(hint: str, text: str) -> Iterator[tuple[int, int]]:
    at = text.find(hint)
    while at >= 0:
        end = text.find("\n", at)
        end = len(text) if end < 0 else end
        yield text.rfind("\n", 0, at) + 1, end
        at = text.find(hint, end + 1)


@functools.cache
def _compiled(pattern: str) -> regex.Pattern[str]:
    return regex.compile(pattern, regex.MULTILINE)


def _find_in_line(raw: str, offset: int, styles: list[MarkerStyle]) -> list[Marker]:
    line = _Unescaped(raw.removesuffix("\r"), levels=3)
    taken = bytearray(len(line.text))
    found = []
    for style in styles:
        pattern = _compiled(style.pattern)
        for match in (
            m for window in _windows(style, line.text) for m in pattern.finditer(line.text, *window)
        ):
            start, end = match.span()
            if start < end and taken.find(1, start, end) < 0:
                taken[start:end] = b"\1" * (end - start)
                handle = "" if style.way == "none" else match["handle"] or ""
                found.append(Marker(offset + line.source(start), offset + line.source(end), handle, style))
    return sorted(found, key=lambda marker: marker.start)


def _windows(style: MarkerStyle, line: str) -> list[tuple[int, int]]:
    """The stretches of a line in which a style can match. JSON makes lines of megabytes."""
    if not (style.reach and style.hints):
        return [(0, len(line))]
    before, after = style.reach
    windows: list[tuple[int, int]] = []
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
    return marker.handle or " ".join(
        re.findall("[0-9A-Za-z]+", _ESCAPE.sub(_character, text[marker.start : marker.end]))
    )


def _is_named(name: str, tool: str) -> bool:
    """Clients put a server's name in front of its tools, as in `mcp__headroom__headroom_retrieve`."""
    return name.endswith(tool) and not name.removesuffix(tool)[-1:].isalnum()


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|\W", "_", name).lower()


def _json(text: str) -> Any:
    try:
        return parse_json(text)
    except ValueError:
        return None


def _arguments(call: ToolCall) -> dict[str, Any]:
    arguments = _json(call.arguments)
    if isinstance(arguments, dict):
        return arguments
    return {"input": arguments if isinstance(arguments, str) else call.arguments}


_HANDLE_KEYS = ("hash", "handle", "hash_key", "key", "id", "ref")
_NARROWING_KEYS = ("query", "search", "pattern", "offset", "limit", "start_line", "end_line", "head", "tail")


def _handle_argument(arguments: dict[str, Any]) -> str | None:
    # What a search or a slice leaves out says nothing about what the store holds.
    if any(arguments.get(key) for key in _NARROWING_KEYS):
        return None
    values = [arguments[key] for key in _HANDLE_KEYS if key in arguments] or list(arguments.values())
    return next((value.strip() for value in values if isinstance(value, str) and value.strip()), None)


def _command(arguments: dict[str, Any]) -> str:
    command = arguments.get("command") or arguments.get("cmd") or arguments.get("input") or ""
    if isinstance(command, list):
        words = [str(word) for word in command]
        command = words[-1] if words[-2:-1] in (["-c"], ["-lc"]) else " ".join(words)
    return str(command).strip()
