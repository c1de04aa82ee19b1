"""opencode's sessions: what `opencode export` prints, and the SQLite store that holds them all."""

import contextlib
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from headroom_probes.records.files import Location, UnreadableFile, is_url, open_raw
from headroom_probes.records.importers.transcripts.entries import Entries, Entry
from headroom_probes.records.importers.transcripts.turns import (
    Turns,
    from_milliseconds,
    said,
    tool_call,
    tool_result,
    usage_apart,
)
from headroom_probes.records.markers.summaries import as_summary
from headroom_probes.records.model import Exchange, Message, Usage
from headroom_probes.records.protocols.bodies import (
    Object,
    as_object,
    as_objects,
    count,
    mapping,
    objects,
    parse,
    string,
)

_SQLITE = b"SQLite format 3\0"
_CLEARED = "[Old tool result content cleared]"
_INTERRUPTED = "[Tool execution was interrupted]"
_STAND_INS = {
    "compaction": "What did we do so far?",
    "subtask": "The following tool was executed by the user",
}
_NOT_SENT = ("reasoning", "step-start", "step-finish", "snapshot", "patch", "agent", "retry")
_INLINED = ("text/plain", "application/x-directory")
"""Attached files of these types are sent as text parts, which stand beside them."""


class _Clearing(NamedTuple):
    time: float
    result: Message


def recognises(value: Any) -> bool:
    export = mapping(value)
    return string(mapping(export.get("info")).get("id")).startswith("ses_") and "messages" in export


def is_store(location: Location) -> bool:
    with open_raw(location) as file:
        if file.read(len(_SQLITE)) != _SQLITE:
            return False
    if is_url(location):
        raise UnreadableFile(f"{location} is an SQLite database. Copy it to this machine first.")
    with _opened(location) as store:
        tables = {name for (name,) in store.execute("SELECT name FROM sqlite_master")}
    return tables >= {"session", "message", "part"}


def exports(entries: Entries) -> Iterator[Entry]:
    """Each session in a store, in the form of its export. The tables of accounts are never read."""
    with _opened(entries.location) as store:
        sessions = store.execute("SELECT id, parent_id, version FROM session ORDER BY time_created, id")
        newer = store.execute("SELECT 1 FROM sqlite_master WHERE name = 'session_message'").fetchone()
        for id, parent, version in sessions.fetchall():
            entries.client, entries.version = "opencode", string(version)
            messages = _stored_messages(store, id, entries)
            if newer and not messages:
                kinds = store.execute("SELECT DISTINCT type FROM session_message WHERE session_id = ?", [id])
                if ("assistant",) in kinds.fetchall():
                    entries.report_unknown(0, "session_message")
            yield Entry({"info": {"id": id, "parentID": parent, "version": version}, "messages": messages}, 0)


def read(stream: Iterable[Entry], entries: Entries) -> Iterator[Exchange]:
    for value, line in stream:
        with entries.skipping(line):
            info = as_object(as_object(value, "the export").get("info"), '"info"')
            entries.client, entries.version = "opencode", string(info.get("version"))
            name = "/".join(filter(None, (string(info.get("parentID")), string(info.get("id")))))
            session = _Session(name, entries, line)
            for number, message in enumerate(as_objects(value.get("messages"), '"messages"'), 1):
                with entries.skipping(line, f"message {number} of {name}"):
                    yield from session.add(message)
            yield from session.turns.finish()


class _Session:
    def __init__(self, name: str, entries: Entries, line: int) -> None:
        self.turns = Turns(name)
        self._entries, self._line = entries, line
        self._sent: dict[str, list[Message]] = {}
        """What each stored message put into the history, by its id."""
        self._tails: dict[str, str] = {}
        """For each request for a summary, the first message that is kept beside the summary."""
        self._clearings: list[_Clearing] = []

    def add(self, message: Object) -> Iterator[Exchange]:
        info, parts = as_object(message.get("info"), '"info"'), as_objects(message.get("parts"), '"parts"')
        id = string(info.get("id"))
        for part in parts:
            if part.get("type") not in ("text", "file", "tool", *_STAND_INS, *_NOT_SENT):
                self._entries.report_unknown(self._line, part.get("type"))
            elif part["type"] == "compaction":
                self._tails[id] = string(part.get("tail_start_id"))
        sent = self._sent[id] = []
        if info.get("role") == "user":
            if content := _content(parts):
                sent.append(said("user", content))
                self.turns.history += sent
        elif info.get("role") != "assistant":
            raise self._entries.unknown(info.get("role"))
        elif parts and not _failed(info, parts):
            yield from self._add_reply(info, parts, sent)

    def _add_reply(self, info: Object, parts: list[Object], sent: list[Message]) -> Iterator[Exchange]:
        time = from_milliseconds(mapping(info.get("time")).get("created"))
        self.turns.model = string(info.get("modelID"))
        for step in _steps(parts):
            tools = [part for part in step if part.get("type") == "tool"]
            calls = [tool_call(t.get("callID"), t.get("tool"), _state(t).get("input")) for t in tools]
            reply, results = said("assistant", _content(step), calls), [_result(tool) for tool in tools]
            self._clear_results(time)
            # The request for a summary is not stored, and a command that the user ran had no request.
            if not info.get("summary") and any(part.get("type") == "step-start" for part in step):
                end = next((part for part in step if part.get("type") == "step-finish"), info)
                yield self.turns.reply(reply, time, _usage(mapping(end.get("tokens"))))
            elif reply.text or reply.calls:
                self.turns.history.append(reply)
            self.turns.history += results
            sent += [reply, *results] if reply.text or reply.calls else []
            for tool, result in zip(tools, results, strict=True):
                if cleared := from_milliseconds(mapping(_state(tool).get("time")).get("compacted")):
                    self._clearings.append(_Clearing(cleared, result))
        if info.get("summary") and info.get("finish") and not info.get("error"):
            self._compact(string(info.get("parentID")), string(info.get("id")))

    def _compact(self, request: str, summary: str) -> None:
        if request not in self._tails:
            raise ValueError("the request for this summary is missing")
        ids, tail = list(self._sent), self._tails[request]
        kept = ids[ids.index(tail) : ids.index(request)] if tail in self._sent else []
        self._sent[summary] = list(map(as_summary, self._sent[summary]))
        self.turns.history = [message for id in (request, summary, *kept) for message in self._sent[id]]

    def _clear_results(self, now: float) -> None:
        """The store keeps a cleared result whole, with the time from which it was no longer sent."""
        if due := {id(old): old for time, old in self._clearings if time <= now}:
            self._clearings = [clearing for clearing in self._clearings if clearing.time > now]
            for messages in (self.turns.history, *self._sent.values()):
                messages[:] = [tool_result(m.call_id, _CLEARED) if id(m) in due else m for m in messages]


def _failed(info: Object, parts: list[Object]) -> bool:
    """A failed reply is never sent again, unless the user stopped it after it had said something."""
    stopped = mapping(info.get("error")).get("name") == "MessageAbortedError"
    return bool(info.get("error")) and not (stopped and any(p.get("type") not in _NOT_SENT for p in parts))


def _steps(parts: list[Object]) -> list[list[Object]]:
    """Older versions keep all the requests that answer one prompt in one message."""
    steps: list[list[Object]] = []
    for part in parts:
        if not steps or part.get("type") == "step-start":
            steps.append([])
        steps[-1].append(part)
    return steps


def _content(parts: list[Object]) -> list[Any]:
    content: list[Any] = []
    for part in parts:
        kind = string(part.get("type"))
        if kind == "text" and part.get("text") and not part.get("ignored"):
            content.append(string(part["text"]))
        elif kind == "file" and part.get("mime") not in _INLINED:
            content.append(part)
        elif kind in _STAND_INS:
            content.append(_STAND_INS[kind])
    return content


def _state(tool: Object) -> Object:
    return as_object(tool.get("state"), "a tool's state")


def _result(tool: Object) -> Message:
    id, state = tool.get("callID"), _state(tool)
    if state.get("status") == "completed":
        text = {"type": "text", "text": string(state.get("output"))}
        return tool_result(id, [text, *objects(state.get("attachments"))])
    details = mapping(state.get("metadata"))
    if state.get("status") == "error" and details.get("interrupted") and "output" in details:
        return tool_result(id, details["output"])
    return tool_result(id, state.get("error") or _INTERRUPTED, is_error=True)


def _usage(tokens: Object) -> Usage | None:
    cache, output = mapping(tokens.get("cache")), count(tokens.get("output")) + count(tokens.get("reasoning"))
    return usage_apart(tokens.get("input"), output, cache.get("read"), cache.get("write"))


def _stored_messages(store: sqlite3.Connection, session: str, entries: Entries) -> list[Object]:
    parts: defaultdict[str, list[Any]] = defaultdict(list)
    query = "SELECT id, message_id, data FROM part WHERE session_id = ? ORDER BY id"
    for id, message, data in store.execute(query, [session]):
        with entries.skipping(0, f"part {id}"):
            parts[message].append(as_object(parse(string(data)), "it"))
    messages = []
    query = "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id"
    for id, data in store.execute(query, [session]):
        with entries.skipping(0, f"message {id}"):
            messages.append({"info": as_object(parse(string(data)), "it") | {"id": id}, "parts": parts[id]})
    return messages


@contextlib.contextmanager
def _opened(location: Location) -> Iterator[sqlite3.Connection]:
    path = Path(location).resolve()
    # Even a read-only connection leaves a log file beside a store that has none, unless it is immutable.
    mode = "mode=ro" if path.with_name(f"{path.name}-wal").exists() else "mode=ro&immutable=1"
    try:
        with contextlib.closing(sqlite3.connect(f"{path.as_uri()}?{mode}", uri=True)) as store:
            store.text_factory = lambda data: data.decode("utf-8", "replace")
            yield store
    except sqlite3.Error as error:
        raise UnreadableFile(f"Cannot read the database {location}: {error}.") from error
