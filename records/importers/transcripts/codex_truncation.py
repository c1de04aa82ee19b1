"""Codex stores a tool's output whole, and shortens it before sending. This gives what was sent."""

import math
from typing import Any

from headroom_probes.records.protocols.bodies import mapping, string
from headroom_probes.records.storage.schema import to_bytes

_BYTES_PER_TOKEN = 4
"""Codex's own estimate, which its limits and its notices use."""


def as_sent(output: Any, limit: int) -> Any:
    """An output, a text or a list of parts, within `limit` tokens. The parts share the limit in order."""
    if isinstance(output, str):
        return _without_middle(output, limit)
    if not isinstance(output, list):
        return output
    parts, omitted = [], 0
    for part in output:
        if mapping(part).get("type") != "input_text":
            parts.append(part)
        elif limit > 0:
            text = string(part.get("text"))
            parts.append(part | {"text": _without_middle(text, limit)})
            limit -= math.ceil(len(to_bytes(text)) / _BYTES_PER_TOKEN)
        else:
            omitted += 1
    if omitted:
        parts.append({"type": "input_text", "text": f"[omitted {omitted} text items ...]"})
    return parts


def _without_middle(text: str, limit: int) -> str:
    data, room = to_bytes(text), limit * _BYTES_PER_TOKEN
    if len(data) <= room:
        return text
    # A character that a cut divides is left out.
    start, end = (part.decode(errors="ignore") for part in (data[: room // 2], data[-(room // 2) :]))
    return f"{start}…{math.ceil((len(data) - room) / _BYTES_PER_TOKEN)} tokens truncated…{end}"
