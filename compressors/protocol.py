"""What every compressor looks like to the recorder, replay, the gate and the tiers."""

from typing import Protocol

import msgspec

from headroom_probes.records.model import Request


class Compressed(msgspec.Struct, frozen=True):
    """A compressor's answer for one request."""

    request: Request
    """What the provider should get, with any retrieval tool that the compressor offers."""
    transforms: tuple[str, ...] = ()
    result_transforms: dict[str, str] = {}
    """By tool-call id, the transform that touched a result, where that is known."""
    failures: dict[str, str] = {}
    """By tool-call id, why a result could not be compressed. It keeps its text, and is unmeasured."""


class Compressor(Protocol):
    name: str

    def compress(self, request: Request, *, model: str = "") -> Compressed:
        """Compress the tool results and tool definitions of a whole request."""
        ...

    def expand(self, handle: str) -> str | None:
        """The text behind a marker's handle, or None if the compressor has none."""
        ...
