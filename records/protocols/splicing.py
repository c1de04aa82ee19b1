"""Joins several streamed replies into one stream, so that the client never sees a retrieval between them.

Thinking and text pass as they come. From a reply's first call, or its ending, the rest is held back:

    reply 1    start, "Let me look.", | retrieval, end      the part after | is discarded
    reply 2    start, "It took 3 s.", | end                 the part after | is released
    client     start, "Let me look.", "It took 3 s.", end
"""

import abc
import base64
import contextlib

from headroom_probes.records.protocols import streams
from headroom_probes.records.protocols.bodies import Object, count, dump_body, mapping, objects, parse, string
from headroom_probes.records.protocols.openai_responses import ENDINGS

_PARAGRAPH = "\n\n"


class Splicer(abc.ABC):
    _idle = b": keep-alive\n\n"

    def __init__(self, *, is_aws: bool) -> None:
        self._is_aws = is_aws
        self._unread = bytearray()
        self._held: list[bytes] = []
        self._is_first = True
        self._offset = self._blocks = 0
        """How many blocks the client got from the earlier replies, and how many so far."""
        self._has_text = self._needs_break = False

    @property
    def keep_alive(self) -> bytes:
        """Bytes that the provider's clients pass over."""
        return streams.aws_message("keepAlive", {}) if self._is_aws else self._idle

    def feed(self, chunk: bytes) -> bytes:
        """Takes the next piece of a reply, and gives what the client can have now."""
        self._unread += chunk
        ready = []
        for frame in streams.take_frames(self._unread, is_aws=self._is_aws):
            event = self._event(frame)
            if self._held or b"data: [DONE]" in frame[:16] or (event and self._holds(event)):
                self._held.append(frame)
            else:
                ready.append(self._passed(frame, event))
        return b"".join(ready)

    def release(self) -> bytes:
        """The rest of a reply that turned out to be the last."""
        return b"".join(
            self._passed(frame, self._event(frame)) for frame in [*self._held, bytes(self._unread)]
        )

    def discard(self) -> None:
        """Drops the rest of a reply. What is fed next continues the client's stream."""
        self._held, self._unread = [], bytearray()
        self._is_first, self._offset, self._needs_break = False, self._blocks, self._has_text

    @abc.abstractmethod
    def _holds(self, event: Object) -> bool:
        """Whether the event starts a call to a tool of the client's, or the reply's ending."""

    @abc.abstractmethod
    def _fit(self, event: Object) -> bool:
        """Changes the event to follow those that the client has. False if it has to be left out."""

    def _renumber(self, fields: Object, key: str) -> None:
        if key in fields:
            fields[key] = count(fields[key]) + self._offset
            self._blocks = max(self._blocks, fields[key] + 1)

    def _set_apart(self, fields: Object, key: str) -> None:
        """For a protocol with no blocks, in which two replies' texts would run together."""
        if text := string(fields.get(key)):
            fields[key] = _PARAGRAPH + text if self._needs_break else text
            self._has_text, self._needs_break = True, False

    def _event(self, frame: bytes) -> Object | None:
        with contextlib.suppress(ValueError, IndexError):
            event = (streams.aws_events if self._is_aws else streams.server_sent_events)(frame)[0]
            encoded = string(mapping(event.get("chunk")).get("bytes"))
            return mapping(parse(base64.b64decode(encoded))) if encoded else event
        return None

    def _passed(self, frame: bytes, event: Object | None) -> bytes:
        if event and not self._fit(event):
            return b""
        if not event or self._is_first:
            return frame
        if not self._is_aws:
            names = [line + b"\n" for line in frame.splitlines() if line.startswith(b"event:")]
            return b"".join([*names, b"data: ", dump_body(event), b"\n\n"])
        # Bedrock wraps each of Anthropic's events.
        if "type" in event:
            return streams.aws_message("chunk", {"bytes": base64.b64encode(dump_body(event)).decode()})
        return streams.aws_message(*next(iter(event.items())))


class _Anthropic(Splicer):
    _idle = b'event: ping\ndata: {"type": "ping"}\n\n'

    def _holds(self, event: Object) -> bool:
        block = mapping(event.get("content_block"))
        return block.get("type") == "tool_use" or event.get("type") == "message_delta"

    def _fit(self, event: Object) -> bool:
        self._renumber(event, "index")
        return self._is_first or event.get("type") != "message_start"


class _Bedrock(Splicer):
    def _holds(self, event: Object) -> bool:
        call = mapping(mapping(mapping(event.get("contentBlockStart")).get("start")).get("toolUse"))
        return "messageStop" in event or (bool(call) and call.get("type") != "server_tool_use")

    def _fit(self, event: Object) -> bool:
        for fields in event.values():
            self._renumber(mapping(fields), "contentBlockIndex")
        return self._is_first or "messageStart" not in event


class _Chat(Splicer):
    _id = ""

    def _holds(self, event: Object) -> bool:
        choices = objects(event.get("choices"))
        deltas = [mapping(choice.get("delta")) for choice in choices]
        calls = any(delta.get("tool_calls") or delta.get("function_call") for delta in deltas)
        return calls or any(choice.get("finish_reason") for choice in choices)

    def _fit(self, event: Object) -> bool:
        # Clients check that the id stays the same, and would join two roles into one word.
        if string(event.get("id")):
            self._id = event["id"] = self._id or event["id"]
        for choice in objects(event.get("choices")):
            delta = mapping(choice.get("delta"))
            self._set_apart(delta, "content")
            if self._blocks:
                delta.pop("role", None)
            self._blocks = 1
        return True


class _Responses(Splicer):
    def __init__(self, *, is_aws: bool) -> None:
        super().__init__(is_aws=is_aws)
        self._items: list[Object] = []
        self._events = 0
        self._id = ""

    def _holds(self, event: Object) -> bool:
        kind = mapping(event.get("item")).get("type")
        return kind in ("function_call", "custom_tool_call") or event.get("type") in ENDINGS

    def _fit(self, event: Object) -> bool:
        kind, response = event.get("type"), mapping(event.get("response"))
        if not self._is_first and kind in ("response.created", "response.queued", "response.in_progress"):
            return False
        # OpenAI's client refuses a stream whose id changes.
        if string(response.get("id")):
            self._id = response["id"] = self._id or response["id"]
        self._renumber(event, "output_index")
        if kind == "response.output_item.done":
            self._items.append(mapping(event.get("item")))
        if output := objects(response.get("output")):
            response["output"] = [*self._items[: self._offset], *output]
        event["sequence_number"] = self._events
        self._events += 1
        return True


class _Gemini(Splicer):
    # Google's Python client takes a comment for the start of an error.
    _idle = b"\n"

    def _holds(self, event: Object) -> bool:
        ends = any(candidate.get("finishReason") for candidate in _candidates(event))
        return ends or any("functionCall" in part for part in _parts(event))

    def _fit(self, event: Object) -> bool:
        for part in _parts(event):
            if not part.get("thought"):
                self._set_apart(part, "text")
        return True


def _candidates(event: Object) -> list[Object]:
    return objects((mapping(event.get("response")) or event).get("candidates"))


def _parts(event: Object) -> list[Object]:
    return [
        part for each in _candidates(event) for part in objects(mapping(each.get("content")).get("parts"))
    ]


SPLICERS: dict[str, type[Splicer]] = {
    "anthropic": _Anthropic,
    "bedrock": _Bedrock,
    "openai": _Chat,
    "openai-responses": _Responses,
    "gemini": _Gemini,
}
"""By the name of the protocol."""
