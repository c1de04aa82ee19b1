"""An index of one conversation's texts, so that looking for a value does not read them all."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from headroom_probes.analyzer.facts.spellings import index_keys
from headroom_probes.records.model import Message, Request, Tool
from headroom_probes.records.text.escapes import unescape
from headroom_probes.records.text.spans import lines_with

_GUTTER = re.compile(r"\n(?: *+\d++→|(?=[ \d]{6}\t) ++\d++\t)".encode())


class Candidates(NamedTuple):
    """The messages that may hold something, latest first. Most searches end at the first, so each is lazy."""

    results: Iterator[Message]
    others: Iterator[Message]


class TextIndex:
    """The messages and tool definitions of a conversation's latest request."""

    def __init__(self) -> None:
        self._messages: tuple[Message, ...] = ()
        self._tools: tuple[Tool, ...] | None = None
        self._by_key: dict[str, list[Message]] = defaultdict(list)
        self._indexed: dict[Message, bytes] = {}
        """Each with its text, folded for a search."""
        self._definitions = Message("system")
        self._results = 0
        self.places: dict[Message, int] = {}
        """For each result, its index among the results. For any other message, -1."""
        self.shown_by: dict[tuple[str, str], Message] = {}
        """For a dimension and a value, the message other than a result where a search last found it."""

    def follow(self, request: Request) -> None:
        """Moves on to a request. If it only adds to the last one, only the new messages are read."""
        if request.messages[: len(self._messages)] != self._messages:
            self._messages, self._tools, self._results, self.places = (), None, 0, {}
        new = list(request.messages[len(self._messages) :])
        if request.tools != self._tools:
            self.places.pop(self._definitions, None)
            self._definitions = Message("system", "\n".join(tool.definition for tool in request.tools or ()))
            new.append(self._definitions)
        self._messages, self._tools = request.messages, request.tools
        for message in new:
            self.places[message] = self._results if message.role == "tool" else -1
            self._results += message.role == "tool"
            if message not in self._indexed:
                self._add(message)

    def _add(self, message: Message) -> None:
        text = whole_text(message)
        escaped = " ".join([text[start:end] for start, end in lines_with("\\", text)])
        data = (f"{text} {unescape(escaped)}" if escaped else text).encode(errors="replace")
        self._indexed[message] = _folded(data)
        # Half the words of a file view are its line numbers, which are no source of a value.
        for key in index_keys(_GUTTER.sub(b"\n", data) if message.role == "tool" else data):
            self._by_key[key].append(message)

    def candidates(self, keys: set[str], piece: str) -> Candidates:
        """The messages that may hold all of `keys`: those that hold the rarest.

        They must also hold `piece`, which is within one line, in any case and with any commas.
        """
        rarest = min((self._by_key.get(key, []) for key in keys), key=len, default=[])
        part = _folded(piece.encode()) if piece.isascii() else b""
        places, texts = self.places, self._indexed
        return Candidates(
            (m for m in reversed(rarest) if m.role == "tool" and m in places and part in texts[m]),
            (m for m in reversed(rarest) if m.role != "tool" and m in places and part in texts[m]),
        )


def _folded(data: bytes) -> bytes:
    """ASCII in lower case, and no commas. On bytes this is several times as fast."""
    return data.lower().replace(b",", b"")


def whole_text(message: Message) -> str:
    if not message.calls:
        return message.text
    return "\n".join([message.text, *(f"{call.name} {call.arguments}" for call in message.calls)])
