"""Parses each message once, though an agent resends its whole history at every turn."""

import functools
from typing import Any

import msgspec

from headroom_probes.records.model import Message, Request
from headroom_probes.records.protocols.bodies import Object, as_object, parse
from headroom_probes.records.protocols.messages import add_message
from headroom_probes.records.protocols.protocol import Protocol
from headroom_probes.records.protocols.reading import OUTSIDE, Reading, wire_positions

_GENERATION_BYTES = 4 * 2**20
"""About a million tokens, so that a whole conversation fits."""
_ENTRY_BYTES = 500
"""Roughly Python's bytes for an entry, so that many tiny ones are bounded too."""


class History:
    """A cache of parsed messages, in two generations: when the young one fills, the old one is dropped.

    Threads may share it, since a race only makes a message be parsed twice.
    """

    def __init__(self) -> None:
        self._young: dict[bytes, tuple[Message, ...]] = {}
        self._old: dict[bytes, tuple[Message, ...]] = {}
        self._size = 0

    def read(self, protocol: Protocol, data: bytes) -> tuple[Object, Request] | None:
        """A body's other fields, and its request. None if the body has to be read as a whole."""
        if not protocol.beside_messages:
            return None
        try:
            fields = msgspec.structs.asdict(_decoder(protocol.beside_messages).decode(data))
            wire = fields.pop("messages")
            body = {name: parse(bytes(raw)) for name, raw in fields.items() if raw}
            frame = protocol.read_request(body | {"messages": []})
            messages, positions = list(frame.messages), [OUTSIDE] * len(frame.messages)
            for position, raw in enumerate(map(bytes, wire)):
                for message in self._young.get(raw) or self._learn(raw):
                    messages.append(message)
                    positions.append(position)
        except (ValueError, RecursionError):
            return None
        return body, Request(tuple(messages), frame.tools, wire_positions(positions))

    def _learn(self, raw: bytes) -> tuple[Message, ...]:
        messages = self._old.get(raw) or _read_alone(raw)
        if len(raw) < _GENERATION_BYTES:
            self._size += len(raw) + _ENTRY_BYTES
            if self._size > _GENERATION_BYTES:
                self._old, self._young, self._size = self._young, {}, len(raw)
            self._young[raw] = messages
        return messages


def _read_alone(raw: bytes) -> tuple[Message, ...]:
    reading = Reading()
    add_message(reading, as_object(parse(raw), "a message"))
    if reading.calls.lacked_an_id:
        raise ValueError("its ids depend on the messages before it")
    return tuple(reading.messages)


@functools.cache
def _decoder(names: tuple[str, ...]) -> msgspec.json.Decoder[Any]:
    others = [(name, msgspec.Raw, msgspec.Raw()) for name in names]
    return msgspec.json.Decoder(msgspec.defstruct("Body", [("messages", list[msgspec.Raw]), *others]))
