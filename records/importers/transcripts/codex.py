"""Codex's rollout files: the items of the Responses API, among entries that only its screen uses."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from headroom_probes.records.importers.transcripts.conversation import Conversation
from headroom_probes.records.importers.transcripts.entries import Entries, Entry, seconds
from headroom_probes.records.model import Exchange, Message
from headroom_probes.records.protocols.bodies import Object, as_object, as_objects, count, mapping, string
from headroom_probes.records.protocols.content import Content
from headroom_probes.records.protocols.openai_responses import add_item

# Codex sends its environment and project notes in the user's name.
_INJECTED = re.compile(r"\s*(?:<[a-z_]+>|# AGENTS\.md)")


def recognises(value: Any) -> bool:
    entry = mapping(value)
    is_wrapped = entry.get("type") in ("session_meta", "response_item", "turn_context") and "payload" in entry
    return is_wrapped or _is_early_header(entry)


def read(stream: Iterable[Entry], entries: Entries) -> Iterator[Exchange]:
    conversation = Conversation("openai-responses")
    for value, line in stream:
        with entries.skipping(line):
            entry = as_object(value, "the entry")
            yield from _follow(conversation, entry)
            yield from conversation.advance(seconds(entry.get("timestamp")))
    yield from conversation.finish()


def _is_early_header(entry: Object) -> bool:
    """Early versions wrote this line, and then bare items."""
    return entry.keys() >= {"id", "timestamp", "instructions"} and entry.keys().isdisjoint(("type", "input"))


def _follow(conversation: Conversation, entry: Object) -> Iterator[Exchange]:
    kind = "session_meta" if _is_early_header(entry) else entry.get("type")
    payload = as_object(entry.get("payload", entry), '"payload"')
    if kind == "session_meta" and not conversation.session:
        conversation.session = string(payload.get("id"))
        instructions = mapping(payload.get("base_instructions")).get("text") or payload.get("instructions")
        conversation.reading.system(Content(string(instructions)))
    elif kind == "turn_context":
        conversation.model = string(payload.get("model"))
    elif kind == "response_item" or "payload" not in entry:
        add_item(conversation.reading, payload)
    elif kind == "compacted":
        yield from conversation.finish()
        conversation.history = _compacted(conversation, payload)
    elif payload.get("type") == "thread_rolled_back":
        yield from conversation.finish()
        history = conversation.history
        prompts = [at for at, message in enumerate(history) if _is_prompt(message)]
        if undone := min(count(payload.get("num_turns")), len(prompts)):
            del history[prompts[-undone] :]
    elif kind != "event_msg" and ("role" in payload or "output" in payload):
        raise ValueError(f"a message is in an entry of the unknown type {string(kind)[:40]!r}")


def _compacted(conversation: Conversation, payload: Object) -> list[Message]:
    history = conversation.history
    if payload.get("replacement_history") is None:
        kept = [message for message in history if message.role in ("system", "user")]
        return [*kept, Message("user", string(payload.get("message")))]
    for item in as_objects(payload["replacement_history"], '"replacement_history"'):
        add_item(conversation.reading, item)
    replacement = conversation.take()
    instructions = [first for first in history[:1] if first.role == "system" and first not in replacement]
    return instructions + replacement


def _is_prompt(message: Message) -> bool:
    return message.role == "user" and not _INJECTED.match(message.text)
