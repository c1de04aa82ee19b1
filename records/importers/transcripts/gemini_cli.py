"""Gemini CLI's session files: one document, or in later versions a log of changes to one.

A message is written again each time that it grows, so messages are read only when the history is about to
change, and at the end. A change holds for the turns after it.
"""

import dataclasses
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from headroom_probes.records.importers.transcripts.conversation import Conversation
from headroom_probes.records.importers.transcripts.entries import Entries, Entry, seconds
from headroom_probes.records.model import Exchange, Message, Request, Usage
from headroom_probes.records.prefixes import shared_start
from headroom_probes.records.protocols.bodies import Object, as_object, as_objects, count, mapping, string
from headroom_probes.records.protocols.gemini import add_content
from headroom_probes.records.protocols.reading import Reading

_SCREEN_ONLY = ("info", "warning", "error")
_PATCH_KEYS = {"id", "content", "toolCalls", "updates", "removeIds", "orderIds"}
_COPIED = "a turn that was copied from another session is read as history, and not as a turn of its own"


@dataclasses.dataclass(slots=True, eq=False)
class _Stored:
    fields: Object
    line: int
    messages: list[Message] | None = None
    """What the model saw of it, once that has been worked out."""


def recognises(value: Any) -> bool:
    entry = mapping(value)
    return entry.keys() >= {"sessionId", "projectHash"} or (entry.get("type") == "gemini" and "id" in entry)


def read(stream: Iterable[Entry], entries: Entries) -> Iterator[Exchange]:
    entries.client = "gemini-cli"
    log = _Log(entries)
    for value, line in stream:
        with entries.skipping(line):
            yield from log.follow(as_object(value, "the entry"), line)
    yield from log.finish()


class _Log:
    def __init__(self, entries: Entries) -> None:
        self._entries = entries
        self._conversation = Conversation("gemini")
        self._stored: dict[str, _Stored] = {}
        self._unread: list[str] = []
        self._started = 0.0
        # As of the last change: the stored messages, the history that they gave, and where each starts in it.
        self._assembled: list[_Stored] = []
        self._history: list[Message] = []
        self._starts: list[int] = []
        self._unsent: Exchange | None = None
        """A request that ends on results and has no reply. A later turn that holds them takes its place."""

    def follow(self, entry: Object, line: int) -> Iterator[Exchange]:
        fields = mapping(entry.get("$set")) or entry
        if not self._conversation.session:
            self._conversation.session = string(fields.get("sessionId"))
            self._started = seconds(fields.get("startTime"))
        if "$rewindTo" in entry:
            yield from self.finish()
            # Back to before the message, or to the start if it is unknown.
            while self._stored and self._stored.popitem()[0] != entry["$rewindTo"]:
                pass
            self._set_history(list(self._stored.values()))
        elif "$patch" in entry:
            yield from self._read_turns()
            self._patch(as_object(entry["$patch"], '"$patch"'), line)
        elif "messages" in fields:
            listed = enumerate(as_objects(fields["messages"], '"messages"'))
            replacement = {string(new.get("id")) or f"{line}:{at}": new for at, new in listed}
            yield from self._read_turns() if self._stored.keys() <= replacement.keys() else self.finish()
            known = [id for id in replacement if id in self._stored]
            for id, message in replacement.items():
                self._store(id, message, line)
            self._set_history([self._stored[id] for id in known])
            self._stored = {id: self._stored[id] for id in replacement}
        elif "type" in entry:
            self._store(string(entry.get("id")) or str(line), entry, line)
        elif "$set" not in entry and "sessionId" not in entry and entry:
            self._entries.report_unknown(line, next(iter(entry)))

    def finish(self) -> Iterator[Exchange]:
        yield from self._read_turns()
        unsent, self._unsent = self._unsent, None
        if unsent:
            yield msgspec.structs.replace(unsent, original=Request(tuple(self._conversation.history)))

    def _store(self, id: str, message: Object, line: int) -> None:
        if id not in self._stored:
            self._unread.append(id)
        if id not in self._stored or self._stored[id].fields != message:
            self._stored[id] = _Stored(message, line)

    def _patch(self, patch: Object, line: int) -> None:
        for key in sorted(patch.keys() - _PATCH_KEYS):
            self._entries.report_unknown(line, f"$patch.{key}")
        for update in [patch, *as_objects(patch.get("updates") or [], '"updates"')]:
            if old := self._stored.get(id := string(update.get("id"))):
                self._stored[id] = _Stored(_updated(old.fields, update), line)
        removed, ordered = _ids(patch.get("removeIds")), _ids(patch.get("orderIds"))
        for id in removed:
            self._stored.pop(id, None)
        for id in filter(self._stored.__contains__, ordered):
            self._stored[id] = self._stored.pop(id)
        self._set_history(list(self._stored.values()))

    def _set_history(self, stored: list[_Stored]) -> None:
        # Start at the reply before the first change, whose results a later message may have replaced.
        kept = max(shared_start(self._assembled, stored) - 1, 0)
        while kept and stored[kept].fields.get("type") != "gemini":
            kept -= 1
        history = self._history
        del history[self._starts[kept] if kept else 0 :], self._starts[kept:]
        for each in stored[kept:]:
            self._starts.append(len(history))
            history += [new for new in self._messages(each) if not _replace_result(history, new)]
        self._assembled, self._conversation.history = stored, history.copy()

    def _read_turns(self) -> Iterator[Exchange]:
        for exchange in self._exchanges():
            self._unsent = None if exchange.reply else exchange
            if exchange.reply:
                yield exchange

    def _exchanges(self) -> Iterator[Exchange]:
        conversation = self._conversation
        unread, self._unread = self._unread, []
        for stored in map(self._stored.__getitem__, unread):
            fields, time = stored.fields, seconds(stored.fields.get("timestamp"))
            is_reply = fields.get("type") == "gemini"
            is_copied = is_reply and stored.line > 1 and 0 < time < self._started
            if is_copied:
                self._entries.report("notice", _COPIED)
            if is_copied or (is_reply and _is_made_up(fields)):
                yield from conversation.finish()
                conversation.history += self._messages(stored)
                continue
            conversation.model = string(fields.get("model")) or conversation.model
            messages = [
                m for m in self._messages(stored) if is_reply or not _replace_result(conversation.history, m)
            ]
            conversation.reading.messages += messages
            yield from conversation.advance(time, _usage(fields))
        yield from conversation.finish()

    def _messages(self, stored: _Stored) -> list[Message]:
        if stored.messages is None:
            stored.messages = []
            kind = stored.fields.get("type")
            if kind in ("user", "gemini"):
                reading = Reading()
                reading.calls = self._conversation.reading.calls
                with self._entries.skipping(stored.line, f"message {string(stored.fields.get('id'))[:40]!r}"):
                    _add(reading, stored.fields)
                    stored.messages = reading.messages
            elif kind not in _SCREEN_ONLY:
                self._entries.report_unknown(stored.line, kind)
        return stored.messages


def _is_made_up(reply: Object) -> bool:
    """Whether Gemini CLI wrote this reply itself, as it does for the history that follows a summary."""
    return isinstance(reply.get("content"), list) and reply.keys().isdisjoint(
        ("model", "tokens", "toolCalls")
    )


def _replace_result(history: list[Message], message: Message) -> bool:
    """A result is kept with its call, and again in the message that carried it, which is what was sent."""
    for at in reversed(range(len(history) if message.role == "tool" else 0)):
        if history[at].role == "assistant":
            break
        if history[at].call_id == message.call_id:
            history[at] = message
            return True
    return False


def _ids(value: Any) -> list[str]:
    return list(map(string, value)) if isinstance(value, list) else []


def _updated(message: Object, update: Object) -> Object:
    changes = {
        string(call.get("id")): call for call in as_objects(update.get("toolCalls") or [], '"toolCalls"')
    }
    calls = [call | changes.get(string(call.get("id")), {}) for call in _calls(message)]
    content = update.get("content", message.get("content"))
    return message | {"content": content, "toolCalls": calls}


def _calls(message: Object) -> list[Object]:
    return as_objects(message.get("toolCalls") or [], '"toolCalls"')


def _add(reading: Reading, message: Object) -> None:
    parts = _parts(message.get("content"))
    if message.get("type") == "user":
        if parts:
            add_content(reading, {"role": "user", "parts": parts})
        return
    calls = list(map(_with_wire_id, _calls(message)))
    if not any("functionCall" in part for part in parts):
        parts += [{"functionCall": call} for call in calls]
    add_content(reading, {"role": "model", "parts": parts})
    if results := {_answers(part) or id(part): part for call in calls for part in _results(call)}:
        add_content(reading, {"role": "user", "parts": list(results.values())})


def _results(call: Object) -> list[Object]:
    parts = _parts(call.get("result"))
    if not parts or any("functionResponse" in part for part in parts):
        return parts
    text = "\n".join(string(part["text"]) for part in parts if "text" in part)
    response = {"error" if call.get("status") == "error" else "output": text}
    answer = {"id": call.get("id"), "name": call.get("name"), "response": response, "parts": parts}
    return [{"functionResponse": answer}]


def _answers(part: Object) -> str:
    return string(mapping(part.get("functionResponse")).get("id"))


def _parts(content: Any) -> list[Object]:
    listed = content if isinstance(content, list) else [content] if content else []
    parts = as_objects([{"text": part} if isinstance(part, str) else part for part in listed], "its content")
    return [{key: _with_wire_id(value) for key, value in part.items()} for part in parts]


def _with_wire_id(value: Any) -> Any:
    """Gemini CLI stores a call's id behind its tool's name, and sends it without."""
    if not (id := string(mapping(value).get("id"))):
        return value
    return value | {"id": id.removeprefix(f"{string(value.get('name'))}__")}


def _usage(message: Object) -> Usage | None:
    if not (tokens := mapping(message.get("tokens"))):
        return None
    output = count(tokens.get("output")) + count(tokens.get("thoughts"))
    return Usage(count(tokens.get("input")), output, count(tokens.get("cached")))
