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
        self._indexed: set[Message] = set()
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
                self._indexed.add(message)
                text = whole_text(message)
                for key in index_keys(f"{text} {unescape(text)}" if "\\" in text else text):
                    self._by_key[key].append(message)

    def candidates(self, keys: set[str]) -> list[Message]:
        """The messages that may hold all of `keys`, latest first: those that hold the rarest."""
        rarest = min((self._by_key.get(key, []) for key in keys), key=len, default=[])
        return [message for message in reversed(rarest) if message in self.places]


def whole_text(message: Message) -> str:
    if not message.calls:
        return message.text
    return "\n".join([message.text, *(f"{call.name} {call.arguments}" for call in message.calls)])
