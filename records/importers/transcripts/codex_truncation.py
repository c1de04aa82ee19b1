"""Codex stores a tool's output whole, and shortens it before sending. This gives what was sent.

Its limit is in tokens, or in bytes for a model that its catalog lacks or marks so. Versions from 0.155 on
turn either into tokens, and store that with each output. Versions from about 0.80 to 0.131 store the limit
with each turn. The others do not store it.
"""

import math
from typing import Any, NamedTuple

from headroom_probes.records.importers.transcripts.entries import version_numbers
from headroom_probes.records.protocols.bodies import Object, count, mapping, string
from headroom_probes.records.storage.schema import to_bytes

_BYTES_PER_TOKEN = 4
"""Codex's own estimate, which its limits and its notices use."""
_POLICY_MARGIN = 1.2
"""Codex lets an output in the history be this much longer than the turn's truncation policy says."""
_SMALLEST_DEFAULT = 12_000
"""The bytes that Codex allows for a model that it does not know."""
_LAST_UNCUT_VERSION = (0, 50)


class Limit(NamedTuple):
    amount: int
    in_bytes: bool = False

    @property
    def room(self) -> int:
        """In bytes."""
        return self.amount if self.in_bytes else self.amount * _BYTES_PER_TOKEN

    def after(self, text: str) -> "Limit":
        used = len(to_bytes(text))
        used = used if self.in_bytes else math.ceil(used / _BYTES_PER_TOKEN)
        return Limit(self.amount - used, self.in_bytes)


def turn_limit(context: Object) -> Limit | None:
    policy = mapping(context.get("truncation_policy"))
    if policy.get("mode") not in ("tokens", "bytes") or not count(policy.get("limit")):
        return None
    return Limit(math.ceil(count(policy["limit"]) * _POLICY_MARGIN), policy["mode"] == "bytes")


def own_limit(metadata: Object) -> Limit | None:
    tokens = count(metadata.get("fallback_token_limit_override"))
    return Limit(tokens) if tokens else None


def size(output: Any) -> int:
    """The bytes of an output's text."""
    texts = [mapping(part).get("text") for part in output] if isinstance(output, list) else [output]
    return sum(len(to_bytes(string(text))) for text in texts)


def may_have_been_cut(output: Any, version: str) -> bool:
    """For an output whose limit is not stored."""
    # The earliest versions do not name themselves, and one built from source is 0.0.0.
    cuts = version_numbers(version)[:2] > _LAST_UNCUT_VERSION or version == "0.0.0"
    return cuts and size(output) > _SMALLEST_DEFAULT


def as_sent(output: Any, limit: Limit) -> Any:
    """An output, a text or a list of parts, within `limit`. The parts share the limit in order."""
    if isinstance(output, str):
        return _without_middle(output, limit)
    if not isinstance(output, list):
        return output
    parts, omitted = [], 0
    for part in output:
        if mapping(part).get("type") != "input_text":
            parts.append(part)
        elif limit.amount > 0:
            text = string(part.get("text"))
            parts.append(part | {"text": _without_middle(text, limit)})
            limit = limit.after(text)
        else:
            omitted += 1
    if omitted:
        parts.append({"type": "input_text", "text": f"[omitted {omitted} text items ...]"})
    return parts


def _without_middle(text: str, limit: Limit) -> str:
    data, room = to_bytes(text), limit.room
    if len(data) <= room:
        return text
    # A character that a cut divides is left out.
    start, end = (part.decode(errors="ignore") for part in (data[: room // 2], data[room // 2 - room :]))
    if limit.in_bytes:
        return f"{start}…{len(text) - len(start) - len(end)} chars truncated…{end}"
    return f"{start}…{math.ceil((len(data) - room) / _BYTES_PER_TOKEN)} tokens truncated…{end}"
