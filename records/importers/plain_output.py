"""A text file as one tool result, in a conversation of its own."""

import hashlib
from collections.abc import Iterator

from headroom_probes.records.files import read_text, utf8_blocks
from headroom_probes.records.model import Exchange, Gap, Message, Record, Request, ToolCall
from headroom_probes.records.storage.schema import to_bytes

_TOOL = "output"
"""Compressors leave the results of some tools alone, such as `Read`, so this is the name of no real tool."""


def read_output(location: str, name: str, session: str) -> Iterator[Record]:
    opening = next(utf8_blocks(location), b"")
    if not opening or b"\0" in opening:
        yield Gap("notice", f"passed over: {'not text' if opening else 'empty'}", 1, name)
        return
    text = read_text(location)
    call = ToolCall(f"call_{hashlib.sha256(to_bytes(session)).hexdigest()[:12]}", _TOOL)
    messages = (
        Message("user", "Go on."),
        Message("assistant", calls=(call,)),
        Message("tool", text, call_id=call.id),
    )
    yield Exchange(id=session, original=Request(messages), compressed=None, mode="capture", session=session)
