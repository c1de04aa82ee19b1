"""A marker's handle is the hash of what it stands for. When redaction changes that, it gets a new one."""

import contextlib
import hashlib
import json
import re
from collections.abc import Iterator
from typing import Any

from headroom_probes.records.markers.definitions import Digest, MarkerSet, digest, is_digest
from headroom_probes.records.protocols.bodies import compact, parse
from headroom_probes.records.storage.schema import to_bytes

_HEX = re.compile(r"(?<![0-9a-f])[0-9a-f]{8,64}(?![0-9a-f])")
_LINE_OF_JSON = re.compile(r"^[ \t]*+(?=[\[{])", re.MULTILINE)
_EMBEDDED_TRIED = 100
"""Lines of a text at which JSON is tried. Each failed try can read to the text's end."""
_RUN_BYTES_TRIED = 128 * 2**20
"""Bytes to hash in search of a run of lines: every run in about 500 lines, in under a second."""
_BYTES_A_TRY = 1000
"""What one try costs beside its line, in bytes hashed."""


def new_handles(original: str, redacted: str, compressed: str) -> dict[str, str]:
    """For each marker in `compressed`, its handle once `original` has become `redacted`."""
    markers = [m for m in MarkerSet.builtin().added(original, compressed) if is_digest(m.handle)]
    handles = {marker.handle: marker.handle for marker in markers}
    shapes = {(algorithm, len(marker.handle)) for marker in markers for algorithm in marker.style.digests}
    unknown = set(handles)
    with contextlib.suppress(RecursionError):
        parts = zip(_parts(original), _parts(redacted), strict=False)
        for before, after in parts if markers and original != redacted else ():
            for algorithm, length in shapes:
                if (old := digest(algorithm, before)[:length]) in unknown:
                    unknown.remove(old)
                    handles[old] = digest(algorithm, after)[:length]
    if unknown and original != redacted:
        for algorithm in {name for m in markers if m.handle in unknown for name in m.style.digests}:
            handles.update(_runs(original.split("\n"), redacted.split("\n"), algorithm, unknown))
    return handles


def with_handles(text: str, handles: dict[str, str]) -> str:
    return _HEX.sub(lambda match: handles.get(match[0], match[0]), text) if handles else text


def _runs(
    before: list[str], after: list[str], algorithm: Digest, wanted: set[str]
) -> Iterator[tuple[str, str]]:
    """The old and new handles of markers that stand for a run of lines, found by hashing each run."""
    changed = [at for at, (old, new) in enumerate(zip(before, after, strict=False)) if old != new]
    lines = [to_bytes(line) for line in before]
    lengths, room = {len(handle) for handle in wanted}, _RUN_BYTES_TRIED
    for start in range(changed[-1] if changed else -1, -1, -1):
        state = hashlib.new(algorithm, usedforsecurity=False)
        for end in range(start, len(lines)):
            if (room := room - len(lines[end]) - _BYTES_A_TRY) < 0:
                return
            state.update(lines[end])
            whole = state.hexdigest()
            for old in (whole[:length] for length in lengths if whole[:length] in wanted):
                yield old, digest(algorithm, "\n".join(after[start : end + 1]))[: len(old)]
            state.update(b"\n")


def _parts(text: str) -> Iterator[str]:
    """Whatever a marker may stand for: the text, and each array and string of the JSON in it."""
    yield text
    if text.lstrip().startswith(("[", "{", '"')):
        with contextlib.suppress(ValueError):
            yield from _json_parts(parse(text))
            return
    end = 0
    for _, line in zip(range(_EMBEDDED_TRIED), _LINE_OF_JSON.finditer(text), strict=False):
        with contextlib.suppress(ValueError):
            if line.end() >= end:
                end = json.JSONDecoder().raw_decode(text, line.end())[1]
                yield from _json_parts(parse(text[line.end() : end]))


def _json_parts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield from _parts(value)
    elif isinstance(value, dict):
        for item in value.values():
            yield from _json_parts(item)
    elif isinstance(value, list):
        # With its numbers as they were written, and as a parser writes them again.
        yield compact(value)
        yield json.dumps(value, separators=(",", ":"), ensure_ascii=False)
        for item in value:
            yield from _json_parts(item)
