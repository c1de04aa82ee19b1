"""What every compressor looks like to the recorder, replay, the gate and the tiers."""

from collections.abc import Iterable
from typing import Protocol, runtime_checkable

import msgspec

from headroom_probes.records.errors import ProbesError
from headroom_probes.records.model import Exchange, Request, ToolCall

DEFAULT_TIMEOUT = 60.0
"""Seconds that one call to a compressor may take."""


class CompressorError(ProbesError):
    """A compressor could not be loaded, or gave no answer."""

    def __init__(self, *args: object, traceback: str = "") -> None:
        super().__init__(*args)
        self.traceback = traceback
        """Of the compressor's own exception, which was raised in another process."""


class CompressorTimeout(CompressorError):
    def __init__(self, seconds: float) -> None:
        super().__init__(f"no answer in {seconds:g} s")


class Compressed(msgspec.Struct, frozen=True):
    """A compressor's answer for one request."""

    request: Request
    """What the provider should get, with any retrieval tool that the compressor offers."""
    transforms: tuple[str, ...] = ()
    result_transforms: dict[str, str] = {}
    """By tool-call id, the transform that touched a result, where that is known."""
    failures: dict[str, str] = {}
    """By tool-call id, why a result could not be compressed. It keeps its text, and is unmeasured.

    Where the request has no result, the reason stands under the empty id.
    """
    notices: tuple[str, ...] = ()
    """What a reader of the figures should know, such as that a model was missing."""
    timed_out: bool = False
    """Time ran out during this call."""
    tracebacks: dict[str, str] = {}
    """By tool-call id, where the compressor raised during this call."""


class Compressor(Protocol):
    name: str

    def compress(self, request: Request, *, model: str = "") -> Compressed:
        """Compress the tool results and tool definitions of a whole request."""
        ...

    def expand(self, handle: str) -> str | None:
        """The text behind a marker's handle, or None if the compressor has none.

        Raises when the store cannot be asked, which says nothing about the marker.
        """
        ...


@runtime_checkable
class Budgeted(Protocol):
    """A compressor that can be told how much to keep."""

    def with_budget(self, fraction: float) -> Compressor:
        """One that aims to keep this share of each result, and whose handles this one can expand."""
        ...


@runtime_checkable
class Forgetful(Protocol):
    """A compressor that learns from what it sees, and can be made to start afresh."""

    def forget(self) -> None: ...


@runtime_checkable
class TurnAware(Protocol):
    """A compressor whose work depends on more than the request, such as the client's protocol."""

    def for_turn(self, source: Exchange) -> Compressor:
        """The compressor to give this turn's request to."""
        ...


@runtime_checkable
class Surveying(Protocol):
    """A compressor that has something to say about a replay as a whole."""

    def survey(self, calls: Iterable[ToolCall]) -> list[str]:
        """Notices, given the call of each tool result once."""
        ...


def runs_in_parallel(compressor: Compressor) -> bool:
    """Whether copies of it may share out the conversations, and give the same answers as one would."""
    return getattr(compressor, "parallel", False) is True
