"""A task of Cline or of its fork Roo Code: `api_conversation_history.json`, and the files beside it.

The history is stored whole. What was left out of each request, and what each cost, is in the other files.
"""

import bisect
import dataclasses
import hashlib
import re
from collections.abc import Iterable, Iterator
from pathlib import PurePath
from typing import Any

import msgspec

from headroom_probes.records.importers.transcripts import text_results
from headroom_probes.records.importers.transcripts.beside import find_beside, plain_name, read_companion
from headroom_probes.records.importers.transcripts.cline_screen import Screen
from headroom_probes.records.importers.transcripts.conversation import joined
from headroom_probes.records.importers.transcripts.entries import Entries, Entry
from headroom_probes.records.importers.transcripts.turns import Turns, from_milliseconds, usage_apart
from headroom_probes.records.markers.summaries import as_summary
from headroom_probes.records.model import Exchange, Message, Usage
from headroom_probes.records.protocols.bodies import (
    Object,
    as_object,
    compact,
    count,
    mapping,
    objects,
    parse,
    string,
)
from headroom_probes.records.protocols.messages import add_message
from headroom_probes.records.protocols.reading import Reading
from headroom_probes.records.storage.schema import to_bytes

HISTORY = "api_conversation_history.json"
_SCREEN, _EDITS, _METADATA = "ui_messages.json", "context_history.json", "task_metadata.json"
COMPANIONS = {_SCREEN: list, _EDITS: list, _METADATA: dict}

_NO_SCREEN = f"without its {_SCREEN}, a task has no usage and may be read uncut: savings may be too high"
_ROOS_MODEL = re.compile(r"# Current Mode\n<slug>.*?<model>(.*?)</model>", re.DOTALL)
_SUMMARIES = ("[summarize_task] Result:", "[condense] Result:")
_KEPT_BY_ROO = 3
"""Roo's older summaries were put in front of the last three messages, which stayed."""


def recognises(value: Any) -> bool:
    first = mapping(value[0]) if isinstance(value, list) and value else {}
    return first.get("role") == "user" and bool(_environment(first))


def read(stream: Iterable[Entry], entries: Entries) -> Iterator[Exchange]:
    for value, line in stream:
        if isinstance(value, list):
            yield from _Task(value, entries, line).turns()
        else:
            entries.skip(line, "not a list of messages")


def _environment(message: Object) -> str:
    texts = (string(mapping(block).get("text")) for block in text_results.blocks(message))
    return next((text for text in texts if text.startswith("<environment_details>")), "")


@dataclasses.dataclass
class _Sent:
    """The history as it was sent, while Cline's dropped range and the number of Roo's cuts stay the same."""

    dropped: range = range(0)
    cuts: int = 0
    end: int = 0
    """The index of the first stored message that it does not cover."""
    messages: list[Message] = dataclasses.field(default_factory=list)
    calls: list[str] = dataclasses.field(default_factory=list)
    ends_on_summary: bool = False

    def add(self, part: list[Message], *, makes_up_results: bool) -> None:
        """Cline makes up a result for a call that the next message does not answer."""
        if makes_up_results and part[0].role != "assistant":
            answered = {message.call_id for message in part}
            self.messages += [
                Message("tool", "result missing", call_id=id) for id in self.calls if id not in answered
            ]
        self.calls = [call.id for message in part for call in message.calls]
        self.messages += part


class _Task:
    def __init__(self, stored: list[Any], entries: Entries, line: int) -> None:
        self._stored, self._entries = [mapping(message) for message in stored], entries
        self._is_roo = "# Current Mode\n<slug>" in _environment(self._stored[0] if stored else {})
        entries.client = "roo-code" if self._is_roo else "cline"
        path = PurePath(entries.location)
        is_in_folder = plain_name(entries.location) == HISTORY
        files = {name: find_beside(entries.location, name) for name in COMPANIONS if is_in_folder}
        beside = {name: read_companion(entries, file, COMPANIONS[name]) for name, file in files.items()}
        if not files.get(_SCREEN):
            entries.report("notice", _NO_SCREEN)
        self._screen = Screen(objects(beside.get(_SCREEN)))
        self._models = objects(mapping(beside.get(_METADATA)).get("model_usage"))
        digest = hashlib.sha256(to_bytes(compact(stored))).hexdigest()[:6]
        self._turns = Turns(path.parent.name if is_in_folder else f"{path.name.partition('.')[0]}-{digest}")
        self._messages: list[list[Message]] = [[] for _ in stored]
        reading = Reading()
        for at, message in enumerate(stored):
            with entries.skipping(line, f"message {at + 1}"):
                self._messages[at] = self._read(as_object(message, "it"), at, reading)
        self._edits: list[tuple[float, int, int, str]] = []
        with entries.skipping(0, _EDITS):
            self._edits = _edits(beside.get(_EDITS) or [])
        self._hidden_from = self._roos_cuts()
        self._cut_places = sorted(self._hidden_from.values())
        self._sent = _Sent()

    def turns(self) -> Iterator[Exchange]:
        for at, message in enumerate(self._stored):
            if model := _ROOS_MODEL.search(_environment(message)):
                self._turns.model = model[1]
            if message.get("role") != "assistant" or _is_inserted(message) or not self._messages[at]:
                continue
            request = self._screen.request_for(at, count(message.get("ts")))
            time = count(request.get("ts") or message.get("ts"))
            self._turns.model = self._clines_model(message, time) or self._turns.model
            self._turns.history = self._history(at, time or float("inf"))
            yield self._turns.turn(joined(self._messages[at]), from_milliseconds(time), self._usage(request))
        self._turns.history = self._history(len(self._stored), float("inf"))
        yield from self._turns.finish()

    def _read(self, message: Object, at: int, reading: Reading) -> list[Message]:
        if message.get("type") == "reasoning":
            return []
        if "role" not in message:
            raise self._entries.unknown(message.get("type"))
        before = next((m for m in map(self._stored.__getitem__, range(at - 1, -1, -1)) if _is_said(m)), {})
        after = next(filter(_is_said, map(self._stored.__getitem__, range(at + 1, len(self._stored)))), {})
        start = len(reading.messages)
        add_message(
            reading, message if _is_inserted(message) else text_results.as_blocks(message, before, after)
        )
        read = reading.messages[start:]
        if message.get("isSummary"):
            return [as_summary(each) if each.role != "tool" and each.text else each for each in read]
        return read

    def _history(self, end: int, time: float) -> list[Message]:
        """The messages that were sent with the request for the reply at index `end`."""
        cuts = bisect.bisect_right(self._cut_places, end)
        dropped, sent = self._screen.dropped_before(end), self._sent
        is_edited = self._apply_edits(time)
        # Otherwise the history only grew, and a long task must not be gone through again for each turn.
        if is_edited or (dropped, cuts) != (sent.dropped, sent.cuts):
            sent = self._sent = _Sent(dropped, cuts)
        for at in range(sent.end, end):
            if at not in dropped and not self._hidden_by_roo(at, end):
                self._send(at)
        sent.end = end
        return sent.messages

    def _send(self, at: int) -> None:
        sent, role = self._sent, self._stored[at].get("role")
        # The call before a dropped range has lost its result, and the result after it its call.
        is_edge = bool(sent.dropped) and at in (sent.dropped.start - 1, sent.dropped.stop)
        is_edge |= sent.ends_on_summary and role == "user"
        sent.ends_on_summary = False
        if self._stored[at].get("isSummary"):
            sent.messages = list(self._messages[0]) if role == "assistant" else []
            sent.calls, sent.ends_on_summary, is_edge = [], role != "assistant", False
        if part := self._at_edge(at) if is_edge else self._messages[at]:
            sent.add(part, makes_up_results=not self._is_roo)

    def _apply_edits(self, time: float) -> bool:
        """Whether any was made before this time."""
        due = bisect.bisect_left(self._edits, time, key=lambda edit: edit[0])
        for _, at, block, text in self._edits[:due]:
            self._edit(at, block, text)
        del self._edits[:due]
        return due > 0

    def _at_edge(self, at: int) -> list[Message]:
        """Calls and results in the text stay text. A result that is a block of its own is not sent."""
        if not self._messages[at]:
            return []
        blocks = [b for b in text_results.blocks(self._stored[at]) if mapping(b).get("type") != "tool_result"]
        add_message(reading := Reading(), self._stored[at] | {"content": blocks})
        return [as_summary(m) if m.text.startswith(_SUMMARIES) else m for m in reading.messages]

    def _edit(self, at: int, block: int, text: str) -> None:
        """Cline replaces a block's text with a note, as when a later read of the same file follows."""
        with self._entries.skipping(0, _EDITS):
            content = list(text_results.blocks(self._stored[at])) if 0 <= at < len(self._stored) else []
            if not 0 <= block < len(content):
                raise ValueError(f"it edits a block of message {at + 1} that is not there")
            old = mapping(content[block])
            content[block] = old | {"content" if old.get("type") == "tool_result" else "text": text}
            self._stored[at] = self._stored[at] | {"content": content}
            edited = self._read(self._stored[at], at, Reading())
            if len(edited) != len(self._messages[at]):
                raise ValueError(f"its edit of message {at + 1} changes more than a text")
            pairs = zip(self._messages[at], edited, strict=True)
            self._messages[at] = [msgspec.structs.replace(old, text=new.text) for old, new in pairs]

    def _hidden_by_roo(self, at: int, end: int) -> bool:
        message = self._stored[at]
        if _is_inserted(message) and end < self._hidden_from[_cut_id(message) or str(at)]:
            return True
        cuts = (string(message.get(key)) for key in ("condenseParent", "truncationParent"))
        return any(cut in self._hidden_from and end >= self._hidden_from[cut] for cut in cuts)

    def _roos_cuts(self) -> dict[str, int]:
        """For each summary and truncation, the index of the first message that was written after it."""
        shown = {
            _cut_id(mapping(line.get("contextCondense") or line.get("contextTruncation"))): count(
                line.get("ts")
            )
            for line in self._screen.lines
        }
        cuts = {}
        for at, message in enumerate(self._stored):
            if not _is_inserted(message):
                continue
            first = at + 1 + (_KEPT_BY_ROO if message.get("role") == "assistant" else 0)
            if (id := _cut_id(message)) and shown.get(id):
                later = (
                    n
                    for n in range(at + 1, len(self._stored))
                    if count(self._stored[n].get("ts")) > shown[id]
                )
                first = next(later, len(self._stored))
            elif message.get("isTruncationMarker"):
                self._entries.skip(0, f"message {at + 1} marks a truncation, whose time is not in {_SCREEN}")
            cuts[id or str(at)] = first
        return cuts

    def _clines_model(self, message: Object, time: int) -> str:
        chosen = [use for use in self._models if count(use.get("ts")) <= time] or self._models[:1]
        named = mapping(message.get("modelInfo")).get("modelId") or (chosen and chosen[-1].get("model_id"))
        return string(named)

    def _usage(self, request: Object) -> Usage | None:
        counts: Object = {}
        with self._entries.skipping(0, _SCREEN):
            counts = mapping(parse(string(request.get("text")) or "{}"))
        fresh, output, read, written = (
            count(counts.get(key)) for key in ("tokensIn", "tokensOut", "cacheReads", "cacheWrites")
        )
        # Roo's later versions count the cached tokens as input, as Cline does for OpenAI-compatible servers.
        includes_cache = self._is_roo or mapping(request.get("modelInfo")).get("providerId") == "openai"
        if includes_cache and fresh >= read + written:
            fresh -= read + written
        return usage_apart(fresh, output, read, written)


def _is_inserted(message: Object) -> bool:
    return bool(message.get("isSummary") or message.get("isTruncationMarker"))


def _is_said(message: Object) -> bool:
    return "role" in message and not _is_inserted(message)


def _cut_id(fields: Object) -> str:
    return string(fields.get("condenseId") or fields.get("truncationId"))


def _edits(saved: Any) -> list[tuple[float, int, int, str]]:
    """Cline's edits in the order of their times, each with the message, the block and the new text."""
    form = list[tuple[int, tuple[int, list[tuple[int, list[tuple[float, str, list[str], Any]]]]]]]
    return sorted(
        (time, at, block, "".join(texts[:1]))
        for at, (_, edited) in msgspec.convert(saved, form)
        for block, changes in edited
        for time, _, texts, _ in changes
    )
