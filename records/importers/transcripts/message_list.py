"""Plain lists of messages in any provider's form: bare, in a request body, or one a line."""

import hashlib
import itertools
from collections.abc import Iterable, Iterator
from pathlib import PurePath
from typing import Any

from headroom_probes.records.importers.transcripts import swe_agent, text_results
from headroom_probes.records.importers.transcripts.conversation import Conversation
from headroom_probes.records.importers.transcripts.entries import Entries, Entry
from headroom_probes.records.model import Exchange, Request
from headroom_probes.records.protocols.anthropic import Anthropic
from headroom_probes.records.protocols.bodies import Object, as_object, mapping, objects, string
from headroom_probes.records.protocols.gemini import Gemini, add_content
from headroom_probes.records.protocols.messages import add_message
from headroom_probes.records.protocols.openai_chat import OpenAIChat
from headroom_probes.records.protocols.openai_responses import OpenAIResponses, add_item
from headroom_probes.records.protocols.reading import Reading
from headroom_probes.records.storage.schema import to_bytes

_LIST_KEYS = ("messages", "history", "input", "contents", "conversation", "traj")
_ROLES = ("system", "developer", "user", "assistant", "model", "tool", "function")
_CONTENT_KEYS = ("content", "parts", "tool_calls", "function_call")


def recognises(value: Any) -> bool:
    return _is_message(value) or any(_listed(item) for item in _conversations(value))


def read(stream: Iterable[Entry], entries: Entries) -> Iterator[Exchange]:
    conversation, told = Conversation(""), list[Any]()
    for body, messages in _lists(stream, entries):
        # In a log of requests, each repeats the one before it.
        values = [message.value for message in messages]
        if not told or values[: len(told)] != told:
            yield from conversation.finish()
            conversation, told = _start(body, messages, entries), []
        for at in range(len(told), len(messages)):
            value, line = messages[at]
            with entries.skipping(line, f"message {at + 1}"):
                before, after = (mapping(values[n]) if 0 <= n < len(values) else {} for n in (at - 1, at + 1))
                message = text_results.as_blocks(as_object(value, "it"), before, after)
                _add(conversation.reading, swe_agent.as_chat(message, before, after))
            yield from conversation.advance()
        told = values
    yield from conversation.finish()


def _is_message(value: Any) -> bool:
    message = mapping(value)
    return message.get("role") in _ROLES and any(key in message for key in _CONTENT_KEYS)


def _listed(value: Any) -> list[Any] | None:
    """The messages of a conversation, which is their list or holds it."""
    for found in (value, *map(mapping(value).get, _LIST_KEYS)):
        if isinstance(found, list) and any(map(_is_message, found)):
            return found
    return None


def _conversations(value: Any) -> list[Any]:
    return value if isinstance(value, list) and not _listed(value) else [value]


def _lists(stream: Iterable[Entry], entries: Entries) -> Iterator[tuple[Object, list[Entry]]]:
    """Each conversation: the object that holds it, and its messages."""
    loose: list[Entry] = []
    for entry in stream:
        if _is_message(entry.value) or (loose and not _listed(entry.value)):
            loose.append(entry)
            continue
        for item in _conversations(entry.value):
            if messages := _listed(item):
                yield mapping(item), [Entry(message, entry.line) for message in messages]
            else:
                entries.skip(entry.line, "neither a message nor a list of messages")
    if loose:
        yield {}, loose


def _start(body: Object, messages: list[Entry], entries: Entries) -> Conversation:
    values = objects([message.value for message in messages])
    # Runs of one task share their opening and often their file's name, so neither will do alone.
    digest = hashlib.sha256()
    for value in values:
        digest.update(to_bytes(string(value.get("content")) or string(value.get("output"))))
    name = PurePath(entries.location).name.partition(".")[0]
    protocol = _protocol(body, values)
    conversation = Conversation(protocol.name, f"{name}-{digest.hexdigest()[:6]}")
    conversation.model = string(body.get("model"))
    preamble = Request()
    with entries.skipping(messages[0].line, "the system prompt or the tools"):
        preamble = protocol.read_request(body | {"messages": [], "input": [], "contents": []})
    conversation.history += preamble.messages
    conversation.tools = preamble.tools or None
    return conversation


def _protocol(body: Object, messages: list[Object]) -> Anthropic | Gemini | OpenAIChat | OpenAIResponses:
    if any("parts" in message for message in messages):
        return Gemini()
    if "input" in body or any("call_id" in message for message in messages):
        return OpenAIResponses()
    parts = itertools.chain(objects(body.get("tools")), *(objects(m.get("content")) for m in messages))
    if "system" in body or any("input_schema" in part or part.get("type") == "tool_use" for part in parts):
        return Anthropic()
    return OpenAIChat()


def _add(reading: Reading, message: Object | None) -> None:
    if message is None:
        return
    if "parts" in message and "content" not in message:
        add_content(reading, message)
    elif "role" not in message and "type" in message:
        add_item(reading, message)
    else:
        add_message(reading, message)
