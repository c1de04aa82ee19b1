"""OpenHands' events from version 1 on, which its agent SDK writes."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import msgspec

from headroom_probes.records.importers.transcripts.conversation import joined
from headroom_probes.records.importers.transcripts.entries import Entries, Entry, seconds
from headroom_probes.records.importers.transcripts.openhands_results import observed, within_limit
from headroom_probes.records.importers.transcripts.openhands_state import State
from headroom_probes.records.importers.transcripts.turns import (
    Turns,
    chat_tools,
    checked_parts,
    said,
    tool_call,
    tool_result,
)
from headroom_probes.records.markers.summaries import as_summary
from headroom_probes.records.model import Exchange, Message
from headroom_probes.records.protocols.bodies import Object, as_object, count, mapping, objects, string

_NOT_SENT = (
    *("CondensationRequest", "ConversationErrorEvent", "ConversationStateUpdateEvent", "HookExecutionEvent"),
    *("InterruptEvent", "LLMCompletionLogEvent", "PauseEvent", "SecurityAnalysisEvent", "TokenEvent"),
)
_ROOT = "__root__"
"""The parent of an event that starts the conversation anew."""
_NO_PARENT = "an event follows one that is missing, so the requests after it may lack some history"


def recognises(value: Any) -> bool:
    return is_event(value) and value["kind"] in ("SystemPromptEvent", "MessageEvent")


def is_event(value: Any) -> bool:
    return mapping(value).keys() >= {"kind", "id", "source", "timestamp"}


def read(stream: Iterable[Entry], entries: Entries) -> Iterator[Exchange]:
    entries.client = "openhands"
    view, state = _View(), State(entries)
    for group in _by_reply(stream):
        events = [_read_event(entry, entries) for entry in group]
        first = events[0]
        view.session = view.session or state.session(first.id)
        if first.fields.get("kind") == "SystemPromptEvent":
            with entries.skipping(group[0].line, f"event {first.id}"):
                view.tools = chat_tools([_tool(tool) for tool in objects(first.fields.get("tools"))])
        # No event descends from a state update, so it must not look like a branch that was left.
        if first.fields.get("kind") == "ConversationStateUpdateEvent":
            continue
        if view.knows(parent := string(first.fields.get("parent_id"))):
            view.go_to(parent)
        else:
            entries.report("dropped", _NO_PARENT, group[0].line)
        if pieces := [
            event.message for event in events if event.message and event.message.role == "assistant"
        ]:
            view.model, usage = state.of_reply(string(first.fields.get("llm_response_id")))
            yield view.turn(joined(pieces), seconds(first.fields.get("timestamp")), usage)
        for event in events:
            view.add(event)
    yield from view.finish()


class _Condensation(msgspec.Struct):
    forgotten_event_ids: list[str] = []
    summary: str | None = None
    summary_offset: int | None = None


class _Event(NamedTuple):
    id: str
    fields: Object
    message: Message | None

    @property
    def batch(self) -> str:
        """What the calls of one reply share."""
        return _batch(self.fields)


class _View(Turns):
    """The events that the model sees: those of the current branch, less what was condensed."""

    def __init__(self) -> None:
        super().__init__("")
        self._shown: list[_Event] = []
        self._tree: dict[str, tuple[_Event, str]] = {}
        """Each event with its parent's id."""
        self._last = ""

    def add(self, event: _Event) -> None:
        self._tree[event.id], self._last = (event, self._last), event.id
        self._apply(event)

    def knows(self, id: str) -> bool:
        return id in self._tree or id in ("", _ROOT)

    def go_to(self, id: str) -> None:
        """A branch starts at an earlier event, and has only the events that lead to it."""
        if id in ("", self._last):
            return
        self._last = id
        path: dict[str, _Event] = {}
        while id in self._tree and id not in path:
            path[id], parent = self._tree[id]
            id = parent
        self._show_only([])
        for event in reversed(path.values()):
            self._apply(event)
        self._show_only(_answered(self._shown))

    def _apply(self, event: _Event) -> None:
        if event.fields.get("kind") == "Condensation":
            self._condense(event)
        elif event.fields.get("kind") not in _NOT_SENT:
            self._show(event)

    def _condense(self, event: _Event) -> None:
        ids, summary = event.fields.get("forgotten_event_ids"), string(event.fields.get("summary"))
        forgotten = set(map(string, ids)) if isinstance(ids, list) else set()
        # Versions whose events name no parent may keep the last summary alone, without naming the others.
        if summary and "parent_id" not in event.fields:
            forgotten |= {each.id for each in self._shown if each.message and each.message.compaction}
        kept = [each for each in self._shown if each.id not in forgotten]
        if summary and (offset := event.fields.get("summary_offset")) is not None:
            kept.insert(
                count(offset), _Event(f"{event.id}-summary", {}, as_summary(Message("user", summary)))
            )
        self._show_only(kept)

    def _show_only(self, events: list[_Event]) -> None:
        self._shown, self.history = [], []
        for event in events:
            self._show(event)

    def _show(self, event: _Event) -> None:
        last = self._shown[-1] if self._shown else None
        self._shown.append(event)
        if event.message and last and last.message and event.batch and event.batch == last.batch:
            self.history[-1] = joined([self.history[-1], event.message])
        elif event.message:
            self.history.append(event.message)


def _answered(events: list[_Event]) -> list[_Event]:
    """On a new branch, a reply that has an unanswered call is left out, with its other calls' results."""
    results = {event.message.call_id for event in events if event.message}
    dropped: set[str] = set()
    for _, batch in itertools.groupby(events, lambda event: event.batch):
        calls = {call.id for event in batch if event.message for call in event.message.calls}
        dropped |= set() if calls <= results else calls
    return [event for event in events if string(event.fields.get("tool_call_id")) not in dropped]


def _batch(event: Object) -> str:
    return string(event.get("llm_response_id")) if event.get("kind") == "ActionEvent" else ""


def _by_reply(stream: Iterable[Entry]) -> Iterator[list[Entry]]:
    """Each event alone, except that one reply's calls come together, with the errors for invalid ones."""
    group: list[Entry] = []
    for entry in stream:
        event, batch = mapping(entry.value), _batch(mapping(group[0].value)) if group else ""
        # Only a reply's first call has its text.
        is_next_call = _batch(event) == batch and not event.get("thought")
        if group and not (batch and (is_next_call or event.get("kind") == "AgentErrorEvent")):
            yield group
            group = []
        group.append(entry)
    if group:
        yield group


def _read_event(entry: Entry, entries: Entries) -> _Event:
    fields, message = mapping(entry.value), None
    id = string(fields.get("id"))
    with entries.skipping(entry.line, f"event {id}"):
        message = _message(as_object(entry.value, "it"), entries)
    return _Event(id, fields, message)


def _message(event: Object, entries: Entries) -> Message | None:
    kind, call_id = event.get("kind"), event.get("tool_call_id")
    extended = objects(event.get("extended_content"))
    if kind == "Condensation":
        # The view applies it. Here a field of the wrong type becomes a gap.
        msgspec.convert(event, _Condensation)
    if kind in (*_NOT_SENT, "Condensation"):
        return None
    if kind == "SystemPromptEvent":
        return said("system", [event.get("system_prompt"), event.get("dynamic_context")])
    if kind == "MessageEvent":
        message = as_object(event.get("llm_message"), "its message")
        content = [*checked_parts(message.get("content")), *extended]
        return said("assistant" if message.get("role") == "assistant" else "user", _with_images(content))
    if kind == "ActionEvent":
        call = as_object(event.get("tool_call"), "its call")
        fields = mapping(call.get("function")) or call
        made = tool_call(call_id, fields.get("name"), fields.get("arguments"))
        return said("assistant", checked_parts(event.get("thought", [])), [made])
    if kind == "AgentErrorEvent":
        parts, failed = [{"type": "text", "text": string(event.get("error"))}], True
    elif kind == "UserRejectObservation":
        reason = string(event.get("rejection_reason"))
        parts, failed = [{"type": "text", "text": f"Action rejected: {reason}"}], False
    elif kind == "ObservationEvent":
        observation = as_object(event.get("observation"), "its observation")
        parts, failed = observed(observation, entries) + extended, observation.get("is_error") is True
    else:
        raise entries.unknown(kind)
    return tool_result(call_id, _with_images(within_limit(parts)), is_error=failed)


def _with_images(content: list[Object]) -> list[Object]:
    parts: list[Object] = []
    for part in content:
        urls = part.get("image_urls")
        parts += [{"type": "image_url", "url": url} for url in urls] if isinstance(urls, list) else [part]
    return parts


def _tool(tool: Object) -> Object:
    """The events name a tool by its title, and leave out its schema."""
    return tool if "function" in tool else {"name": tool.get("title"), "description": tool.get("description")}
