"""Gemini CLI's session files: one document, or in later versions a log of changes to one."""

from collections.abc import Iterable, Iterator
from typing import Any

from headroom_probes.records.importers.transcripts.conversation import Conversation
from headroom_probes.records.importers.transcripts.entries import Entries, Entry, seconds
from headroom_probes.records.model import Exchange, Usage
from headroom_probes.records.protocols.bodies import Object, as_object, as_objects, count, mapping, string
from headroom_probes.records.protocols.gemini import add_content

_SCREEN_ONLY = ("info", "warning", "error")


def recognises(value: Any) -> bool:
    entry = mapping(value)
    return entry.keys() >= {"sessionId", "projectHash"} or (entry.get("type") == "gemini" and "id" in entry)


def read(stream: Iterable[Entry], entries: Entries) -> Iterator[Exchange]:
    turns = 0
    already_read: set[str] = set()
    for session, messages in _states(stream, entries):
        conversation = Conversation("gemini", session)
        answered: set[str] = set()
        is_past = True
        for number, (id, (message, line)) in enumerate(messages.items(), 1):
            if is_past and id not in already_read:
                # Turns that an earlier state already gave are not given again.
                is_past = False
                list(conversation.finish())
                conversation.turns = turns
            with entries.skipping(line, f"message {number}"):
                _add(conversation, message, answered)
            completed = list(conversation.advance(seconds(message.get("timestamp")), _usage(message)))
            yield from () if is_past else completed
        if not is_past:
            yield from conversation.finish()
            turns = conversation.turns
        already_read.update(messages)


def _states(stream: Iterable[Entry], entries: Entries) -> Iterator[tuple[str, dict[str, Entry]]]:
    """The session and its messages by id: before each rewind or compression, and at the end."""
    session = ""
    # A message is written again each time that it grows, and its last form holds.
    messages: dict[str, Entry] = {}
    for value, line in stream:
        with entries.skipping(line):
            entry = as_object(value, "the entry")
            fields = mapping(entry.get("$set")) or entry
            session = session or string(fields.get("sessionId"))
            if "$rewindTo" in entry:
                yield session, messages
                ids, target = list(messages), entry["$rewindTo"]
                messages = {id: messages[id] for id in ids[: ids.index(target) if target in ids else 0]}
            elif "messages" in fields:
                listed = enumerate(as_objects(fields["messages"], '"messages"'))
                replacement = {
                    string(new.get("id")) or f"{line}:{at}": Entry(new, line) for at, new in listed
                }
                if not messages.keys() <= replacement.keys():
                    yield session, messages
                messages = replacement
            elif "type" in entry:
                messages[string(entry.get("id")) or str(line)] = Entry(entry, line)
    yield session, messages


def _add(conversation: Conversation, message: Object, answered: set[str]) -> None:
    parts = _parts(message.get("content"))
    if message.get("type") == "user":
        # Some versions keep a result both with its call and in the message that carried it.
        if parts := [part for part in parts if _answers(part) not in answered]:
            add_content(conversation.reading, {"role": "user", "parts": parts})
    elif message.get("type") == "gemini":
        conversation.model = string(message.get("model")) or conversation.model
        calls = as_objects(message.get("toolCalls") or [], '"toolCalls"')
        if calls:
            parts = [part for part in parts if "functionCall" not in part]
        parts += [{"functionCall": call} for call in calls]
        add_content(conversation.reading, {"role": "model", "parts": parts})
        results = {_answers(part) or id(part): part for call in calls for part in _results(call)}
        if results:
            add_content(conversation.reading, {"role": "user", "parts": list(results.values())})
            answered.update(key for key in results if isinstance(key, str))
    elif message.get("type") not in _SCREEN_ONLY:
        raise ValueError(f"it has the unknown type {string(message.get('type'))[:40]!r}")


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
    return as_objects([{"text": part} if isinstance(part, str) else part for part in listed], "its content")


def _usage(message: Object) -> Usage | None:
    if not (tokens := mapping(message.get("tokens"))):
        return None
    output = count(tokens.get("output")) + count(tokens.get("thoughts"))
    return Usage(count(tokens.get("input")), output, count(tokens.get("cached")))
