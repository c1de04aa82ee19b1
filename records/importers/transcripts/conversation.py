"""Cuts a conversation into turns: each reply, with the history that the model had when it gave it."""

from collections.abc import Iterable, Iterator

from headroom_probes.records.model import Exchange, Message, Reply, Request, Tool, Usage
from headroom_probes.records.protocols.reading import Reading


class Conversation:
    """Read a message into `reading`, then call `advance`, which gives the turns that it completed."""

    def __init__(self, provider: str, session: str = "") -> None:
        self.provider, self.session, self.model = provider, session, ""
        self.tools: tuple[Tool, ...] | None = None
        self.reading = Reading()
        self.history: list[Message] = []
        self._said: list[Message] = []
        self._details: tuple[float, str, Usage | None] = (0.0, "", None)
        self._time = 0.0
        self.turns = 0
        self._has_unsent_result = False

    def advance(self, time: float = 0.0, usage: Usage | None = None) -> Iterator[Exchange]:
        for message in self.take():
            if message.role == "assistant":
                # Clients write one reply as several messages.
                started, _, counted = self._details if self._said else (time, "", None)
                self._details = (started, self.model, usage or counted)
                self._said.append(message)
            else:
                yield from self._end_reply()
                self.history.append(message)
                self._has_unsent_result |= message.role == "tool"
        self._time = time or self._time

    def take(self) -> list[Message]:
        """The messages that were read since the last call."""
        # A new reading lets go of the raw messages, images and all.
        old, self.reading = self.reading, Reading()
        self.reading.calls = old.calls
        return old.messages

    def finish(self) -> Iterator[Exchange]:
        """The last turn. Call it before `history` is replaced, too."""
        yield from self._end_reply()
        if self._has_unsent_result:
            yield self._exchange(self._time, self.model, None)

    def _end_reply(self) -> Iterator[Exchange]:
        if self._said:
            time, model, usage = self._details
            said, self._said = joined(self._said), []
            yield self._exchange(time, model, Reply(said.text, said.calls, usage))
            if said.text or said.calls:
                self.history.append(said)

    def _exchange(self, time: float, model: str, reply: Reply | None) -> Exchange:
        self.turns += 1
        self._has_unsent_result = False
        return Exchange(
            id=f"{self.session}:{self.turns}",
            original=Request(tuple(self.history), self.tools),
            compressed=None,
            time=time,
            mode="capture",
            provider=self.provider,
            model=model,
            session=self.session,
            reply=reply,
        )


def joined(pieces: Iterable[Message]) -> Message:
    """The pieces of one reply as one message."""
    pieces = list(pieces)
    return Message(
        "assistant",
        "\n".join(piece.text for piece in pieces if piece.text),
        tuple(call for piece in pieces for call in piece.calls),
        attachments=tuple(found for piece in pieces for found in piece.attachments),
    )
