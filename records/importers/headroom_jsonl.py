"""Reads the JSON Lines files that Headroom's own recorder writes."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import msgspec

from headroom_probes.records.files import parse_json
from headroom_probes.records.model import Exchange, Gap, Message, Record, Request
from headroom_probes.records.protocols import read_message

_MESSAGE_KEYS = ("original_messages", "compressed_messages")
_MEMO_BYTES = 32 * 2**20
"""Bounds the cache of parsed messages, at the size of many whole conversations."""
_FIRST_EVENT = re.compile(rb'\s*(?:\[\s*)?\{[^{}]*"(?:original|compressed)_messages"\s*:')
_NOT_LINES = re.compile(rb"\s*(?:\[|\{\r?\n|[^\n\r]*\r\{)")


class _Line(msgspec.Struct):
    # Messages stay unparsed: nearly all of them were on the line before, too.
    original_messages: list[msgspec.Raw] | None = None
    compressed_messages: list[msgspec.Raw] | None = None
    ts: Any = None
    request_id: Any = None
    provider: Any = None
    model: Any = None
    tokens_before: Any = None
    tokens_after: Any = None
    transforms_applied: Any = None


_LINES = msgspec.json.Decoder(_Line)


def is_event(line: bytes) -> bool:
    if not any(key.encode() in line for key in _MESSAGE_KEYS):
        return False
    try:
        value = parse_json(line)
    except ValueError:
        return False
    return isinstance(value, dict) and any(key in value for key in _MESSAGE_KEYS)


def is_reshaped(opening: bytes) -> bool:
    """Whether a file starts with events in a JSON array, indented, or parted by carriage returns alone."""
    return bool(_FIRST_EVENT.match(opening) and _NOT_LINES.match(opening))


def read_events(lines: Iterable[bytes], place: Callable[[int], str]) -> Iterator[Record]:
    """One exchange for each line, or a gap. `place` names a line, given its index in `lines`."""
    messages = _Messages()
    for index, line in enumerate(lines):
        if not line or line.isspace():
            continue
        try:
            yield _exchange(_decode(line), messages)
        except (ValueError, RecursionError) as error:
            yield Gap("malformed", f"not a Headroom event: {error}", 1, place(index))


def _decode(line: bytes) -> _Line:
    try:
        return _LINES.decode(line)
    except (msgspec.DecodeError, UnicodeDecodeError):
        pass
    # msgspec rejects lone surrogates and NaN, both of which Python writes.
    value = json.loads(line)
    if not isinstance(value, dict):
        raise ValueError("it is not a JSON object")
    fields = {name: value.get(name) for name in _Line.__struct_fields__}
    for key in _MESSAGE_KEYS:
        if isinstance(fields[key], list):
            fields[key] = [msgspec.Raw(json.dumps(message)) for message in value[key]]
        elif fields[key] is not None:
            raise ValueError(f"{key} is not a list")
    return _Line(**fields)


class _Messages(dict[bytes, tuple[Message, ...]]):
    """Parses each distinct message once."""

    size = 0

    def __missing__(self, raw: bytes) -> tuple[Message, ...]:
        if self.size > _MEMO_BYTES:
            self.clear()
            self.size = 0
        self.size += len(raw)
        # Not orjson, which would round a long integer in a structured result.
        messages = self[raw] = read_message(json.loads(raw))
        return messages

    def request(self, wire: list[msgspec.Raw] | None) -> Request | None:
        if wire is None:
            return None
        groups = [self[bytes(raw)] for raw in wire]
        messages = tuple([message for group in groups for message in group])
        if len(messages) == len(groups) and all(groups):
            return Request(messages)
        return Request(messages, positions=tuple(at for at, group in enumerate(groups) for _ in group))


def _exchange(line: _Line, messages: _Messages) -> Exchange:
    if line.original_messages is None and line.compressed_messages is None:
        raise ValueError("it has no messages")
    labels = line.transforms_applied
    return Exchange(
        id=_label(line.request_id),
        original=messages.request(line.original_messages),
        compressed=messages.request(line.compressed_messages),
        time=float(line.ts) if _is_amount(line.ts) else 0.0,
        provider=_label(line.provider),
        model=_label(line.model),
        compressor="headroom",
        transforms=tuple(map(_label, labels)) if isinstance(labels, list) else (),
        tokens_before=int(line.tokens_before) if _is_amount(line.tokens_before) else None,
        tokens_after=int(line.tokens_after) if _is_amount(line.tokens_after) else None,
    )


def _label(value: object) -> str:
    return "" if value is None else str(value)


def _is_amount(value: object) -> bool:
    return isinstance(value, int | float) and 0 <= value < 2**53
