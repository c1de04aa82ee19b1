"""An index of one conversation's texts, so that looking for a value does not read them all."""

from collections import defaultdict

from headroom_probes.analyzer.facts.spellings import index_keys
from headroom_probes.records.model import Message, Request, Tool
from headroom_probes.records.text.escapes import unescape


class TextIndex:
    """The messages and tool definitions of a conversation's latest request."""

    def __init__(self) -> None:
        self._messages: tuple[Message, ...] = ()
        self._tools: tuple[Tool, ...] | None = None
        self._by_key: dict[str, list[Message]] = defaultdict(list)
        self._indexed: dict[Message, str] = {}
        """Each with its distinct words, in lower case and without commas."""
        self._definitions = Message("system")
        self._results = 0
        self.places: dict[Message, int] = {}
        """For each result, its index among the results. For any other message, -1."""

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
                text = whole_text(message)
                words = " ".join(set((f"{text} {unescape(text)}" if "\\" in text else text).lower().split()))
                self._indexed[message] = words.replace(",", "")
                for key in index_keys(words):
                    self._by_key[key].append(message)

    def candidates(self, keys: set[str], piece: str = "") -> list[Message]:
        """The messages that may hold all of `keys`, latest first: those that hold the rarest.

        They must also hold the longest word of `piece`, which is in lower case and has no commas.
        """
        rarest = min((self._by_key.get(key, []) for key in keys), key=len, default=[])
        word = max(piece.split(), key=len, default="")
        return [each for each in reversed(rarest) if each in self.places and word in self._indexed[each]]


def whole_text(message: Message) -> str:
    if not message.calls:
        return message.text
    return "\n".join([message.text, *(f"{call.name} {call.arguments}" for call in message.calls)])
