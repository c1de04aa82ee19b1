"""Splits a streamed reply into its events. A stream that was cut off gives the events before the cut."""

import re
import struct
import zlib
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from headroom_probes.records.protocols.bodies import Object, dump_body, objects, parse

_PRELUDE = struct.Struct(">III")  # total length, length of the headers, checksum of those two
_CHECKSUM_SIZE = 4
_HEADER_SIZES = {0: 0, 1: 0, 2: 1, 3: 2, 4: 4, 5: 8, 8: 8, 9: 16}  # by type; 6 and 7 state their own
_EVENT_END = re.compile(rb"\r?\n\r?\n|\r\r")
_STRING_HEADER = 7
_LABELS = ("type", "id", "format")
"""Each piece repeats these, so they are not joined."""


def server_sent_events(data: bytes) -> list[Object]:
    payloads: list[list[bytes]] = [[]]
    for line in data.splitlines():
        if line.startswith(b"data:"):
            payloads[-1].append(line[5:].removeprefix(b" "))
        elif not line:
            payloads.append([])
    events = []
    for lines in payloads:
        if not lines or lines == [b"[DONE]"]:
            continue
        try:
            events.append(parse(b"\n".join(lines)))
        except ValueError:
            if lines is not payloads[-1]:
                raise
    return objects(events)


def join_deltas(deltas: list[Object]) -> Object:
    """What a stream's pieces add up to: {"a": "x"} and {"a": "y", "b": 1} give {"a": "xy", "b": 1}."""
    values: dict[str, list[Any]] = {}
    for delta in deltas:
        for key, value in delta.items():
            if value is not None:
                values.setdefault(key, []).append(value)
    return {key: pieces[-1] if key in _LABELS else _join_values(pieces) for key, pieces in values.items()}


def _join_values(pieces: list[Any]) -> Any:
    if all(isinstance(piece, str) for piece in pieces):
        return "".join(pieces)
    if all(isinstance(piece, dict) for piece in pieces):
        return join_deltas(pieces)
    if not all(isinstance(piece, list) for piece in pieces):
        return pieces[-1]
    items = [item for piece in pieces for item in piece]
    if not all(isinstance(item, dict) and "index" in item for item in items):
        return items
    return [
        join_deltas(list(run)) for _, run in groupby(items, lambda item: (item["index"], item.get("type")))
    ]


def aws_events(data: bytes) -> list[Object]:
    """Each message of an AWS event stream, as {its event type: its payload}."""
    events = []
    start = 0
    while start + _PRELUDE.size <= len(data):
        size, header_size, checksum = _PRELUDE.unpack_from(data, start)
        headers_end = _PRELUDE.size + header_size
        if zlib.crc32(data[start : start + 8]) != checksum or size < headers_end + _CHECKSUM_SIZE:
            raise ValueError("the event stream is damaged")
        message = data[start : start + size]
        if len(message) < size:
            break
        if zlib.crc32(message[:-_CHECKSUM_SIZE]) != int.from_bytes(message[-_CHECKSUM_SIZE:]):
            raise ValueError("the event stream is damaged")
        if kind := dict(_headers(message[_PRELUDE.size : headers_end])).get(b":event-type"):
            events.append({kind.decode(errors="replace"): parse(message[headers_end:-_CHECKSUM_SIZE])})
        start += size
    return events


def aws_message(kind: str, payload: Object) -> bytes:
    fields = {
        b":event-type": kind.encode(),
        b":content-type": b"application/json",
        b":message-type": b"event",
    }
    headers = b"".join(
        bytes([len(name), *name, _STRING_HEADER]) + len(value).to_bytes(2) + value
        for name, value in fields.items()
    )
    data = dump_body(payload)
    sizes = struct.pack(">II", _PRELUDE.size + len(headers) + len(data) + _CHECKSUM_SIZE, len(headers))
    message = sizes + zlib.crc32(sizes).to_bytes(_CHECKSUM_SIZE) + headers + data
    return message + zlib.crc32(message).to_bytes(_CHECKSUM_SIZE)


def take_frames(unread: bytearray, *, is_aws: bool) -> Iterator[bytes]:
    """Takes the bytes of each whole event off the front of a stream that is still coming."""
    while True:
        if is_aws:
            size = max(int.from_bytes(unread[:4]), _PRELUDE.size)
        else:
            size = end.end() if (end := _EVENT_END.search(unread)) else 0
        if not 0 < size <= len(unread):
            return
        frame = bytes(unread[:size])
        del unread[:size]
        yield frame


def _headers(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    while data:
        name, data = data[1 : 1 + data[0]], data[1 + data[0] :]
        kind, data = int.from_bytes(data[:1]), data[1:]
        if (size := _HEADER_SIZES.get(kind)) is None:
            size, data = int.from_bytes(data[:2]), data[2:]
        yield name, data[:size]
        data = data[size:]
