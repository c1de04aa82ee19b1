"""The built-in router: an outline of each large result, and a handle that gives back the whole."""

import hashlib
import json
import re
from collections.abc import Iterator
from typing import Any

import msgspec

from headroom_probes.compressors.caches import TextCache
from headroom_probes.compressors.per_result import PerResult, Shortened, call_of
from headroom_probes.compressors.protocol import Compressed
from headroom_probes.compressors.wire import offering, retrieval_tool
from headroom_probes.records.model import Message, Request
from headroom_probes.records.text.kinds import content_kind

RETRIEVE_TOOL = retrieval_tool("probes_retrieve", "handle")

_SMALLEST = 1000
"""Characters. Below this, a marker and a retrieval cost more than they save."""
_LEAST_KEPT = 400
"""Characters. A shorter outline would not tell the model whether to retrieve."""
_GAP = "…"
_FAILURE_WORDS = re.compile(r"(?i)error|exception|\bfail|fatal|panic|traceback|denied|^E {2,}")
_OUTLINE = re.compile(
    r"^[\s\d]*[:→|]?\s*(?:(?:export|pub|async|public|private)\s+)*"
    r"(?:def|class|func|fn|function|interface|struct|impl|type|const|[A-Z][A-Z_\d]+ =)\s"
)
# A line, or as much of a long one as ends at a space.
_LINE = re.compile(r"[^\n]{0,400}(?:\n|\Z)|[^\n]{1,400} |[^ \n]+[ \n]?| ")
_SENTENCE = re.compile(r"(?s).{1,400}?(?:[.!?](?:\s+|\Z)|[。！？]\s*|\n\s*\n|\Z)|\S+\s*|\s+")
# How many items of an array, and characters of a string, to keep: tried in turn until the budget is met.
_JSON_LEVELS = ((100, 2000), (40, 800), (20, 400), (12, 300), (8, 200), (5, 200), (3, 120), (2, 80))


class Reference(PerResult):
    retrieval_tool = RETRIEVE_TOOL

    def __init__(
        self, budget: float = 0.3, *, name: str = "reference", originals: TextCache[str, str] | None = None
    ) -> None:
        super().__init__(name)
        self._budget = budget
        self._originals = originals or TextCache()

    def with_budget(self, fraction: float) -> "Reference":
        return Reference(fraction, name=self.name, originals=self._originals)

    def expand(self, handle: str) -> str | None:
        return self._originals.get(handle)

    def compress(self, request: Request, *, model: str = "") -> Compressed:
        answer = super().compress(request)
        if not answer.result_transforms:
            return answer
        return msgspec.structs.replace(answer, request=offering(answer.request, RETRIEVE_TOOL))

    def results(self, request: Request, start: int) -> Iterator[tuple[int, Message]]:
        for index, message in super().results(request, start):
            # Shortening what was retrieved would only lead back to the same marker.
            if len(message.text) >= _SMALLEST and call_of(request.messages, index).name != RETRIEVE_TOOL.name:
                yield index, message

    def outcome(self, text: str) -> Shortened:
        outcome = super().outcome(text)
        if outcome.handle:
            # Again when its conversation resumes, so that a marker in use is the last to be forgotten.
            self._originals.put(outcome.handle, text, len(text))
        return outcome

    def shorten(self, text: str) -> Shortened:
        room = max(int(len(text) * self._budget), _LEAST_KEPT)
        if room >= len(text):
            return Shortened(text)
        kind = content_kind(text)
        outline = (_json_outline(text, room) if kind == "json" else None) or _text_outline(text, kind, room)
        handle = hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:16]
        marker = f"[probes: shortened from {len(text)} characters. Call probes_retrieve with handle={handle}]"
        shortened = f"{outline}\n{marker}"
        if len(shortened) >= len(text):
            return Shortened(text)
        return Shortened(shortened, f"reference:{kind}", handle=handle)


def _text_outline(text: str, kind: str, room: int) -> str:
    """The pieces that matter most, in their own order, with a mark at each gap."""
    pieces = [piece for piece in (_SENTENCE if kind == "prose" else _LINE).findall(text) if piece]

    def rank(index: int) -> tuple[bool, bool, int]:
        if kind == "prose":
            important = pieces[index - 1].endswith("\n")  # It opens a paragraph.
        else:
            important = bool((_OUTLINE if kind == "code" else _FAILURE_WORDS).search(pieces[index]))
        from_edge = min(index, len(pieces) - 1 - index)
        return from_edge > 1, not important, from_edge

    kept = []
    for index in sorted(range(len(pieces)), key=rank):
        if len(pieces[index]) <= room:
            room -= len(pieces[index])
            kept.append(index)
        elif room < _LEAST_KEPT:
            break
    parts: list[str] = []
    previous = -1
    for index in sorted(kept):
        if index != previous + 1:
            parts.append(f"{_GAP}\n" if not parts or parts[-1].endswith("\n") else f"{_GAP} ")
        parts.append(pieces[index])
        previous = index
    return "".join(parts).rstrip("\r\n")


def _json_outline(text: str, room: int) -> str | None:
    """Valid JSON with shorter arrays and strings. None when that cannot meet the budget."""

    def as_written(number: str) -> msgspec.Raw:
        return msgspec.Raw(number)

    try:
        value = json.loads(text, parse_int=as_written, parse_float=as_written, parse_constant=as_written)
        for items, characters in _JSON_LEVELS:
            outline = msgspec.json.encode(_pruned(value, items, characters)).decode()
            if len(outline) <= room:
                return outline
    except (ValueError, RecursionError):
        return None
    return outline if len(outline) <= 2 * room else None


def _pruned(value: Any, items: int, characters: int) -> Any:
    if isinstance(value, dict):
        return {key: _pruned(item, items, characters) for key, item in value.items()}
    if isinstance(value, list):
        if len(value) > items:
            middle = range(1, len(value) - 1)
            chosen = sorted(middle, key=lambda index: not _mentions_failure(value[index]))[: items - 2]
            value = [value[0], *(value[index] for index in sorted(chosen)), value[-1]]
        return [_pruned(item, items, characters) for item in value]
    if isinstance(value, str) and len(value) > characters:
        return value[: value.rfind(" ", 0, characters) + 1] + _GAP
    return value


def _mentions_failure(item: Any) -> bool:
    values = item.values() if isinstance(item, dict) else [item]
    return any(isinstance(value, str) and _FAILURE_WORDS.search(value) for value in values)
