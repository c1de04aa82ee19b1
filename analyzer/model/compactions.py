"""What the analyzer says about a compaction: a conversation's history, replaced by a summary."""

from collections.abc import Iterable
from typing import Literal

import msgspec

from headroom_probes.analyzer.model.verdicts import (
    Dimension,
    Dimensions,
    Distortion,
    Reason,
    Span,
    Tally,
    Verdict,
    combined,
    no_facts,
)

type Owed = Literal["user", "edited", "error", "used"]
"""Why a summary should hold a fact: the user said it, it is a file that the agent edited, it is an error
that was still open, or the agent went on to use it."""
type Maker = Literal["client", "provider", "compressor"]

OWED: tuple[Owed, ...] = ("error", "edited", "user", "used")
"""Most harmful to forget first."""
KIND = "compaction"
"""What compactions are listed under, where results are listed under their kind of content."""
CALLS_AFTER = 20
"""How many calls after a compaction count as its aftermath. Later ones are mostly new work."""


class OwedFact(msgspec.Struct, frozen=True, kw_only=True):
    """A fact of the history that the summary should hold, and what became of it."""

    owed: Owed
    dimension: Dimension
    kind: str
    text: str
    spans: tuple[Span, ...]
    """Code-point offsets in the history, as `Analysis.texts` gives it."""
    line: str
    """The sentence that held it, or the call that edited it, failed with it or used it."""
    verdict: Verdict = "lost"
    reason: Reason = "dropped"


class Repeat(msgspec.Struct, frozen=True):
    """A call after a compaction that brought back what the history had held."""

    tool_call_id: str
    tool: str
    arguments: str
    tokens: int
    error: str = ""
    """For a mistake that was made again, its message."""


class Compaction(msgspec.Struct, kw_only=True):
    id: str
    session: str
    by: Maker
    name: str
    """Of the client, provider or compressor that made it, where that is known."""
    model: str
    turn: int
    """The first turn of its conversation that had the summary, counting from 1."""
    time: float
    tokens_before: int
    tokens_after: int
    unmeasured: str = ""
    """Why the summary could not be judged. Its aftermath may still be known."""
    transcript: str = ""
    """The full transcript that the summary points to, which makes what it left out recoverable."""
    owed: dict[Owed, Tally] = {}
    dimensions: Dimensions = msgspec.field(default_factory=no_facts)
    facts: list[OwedFact] = []
    distortions: list[Distortion] = []
    unchecked: int = 0
    """Values of the summary that may come from a prompt which the recording lacks."""
    calls_after: int = 0
    """The calls that followed it, up to `CALLS_AFTER`."""
    refetched: int = 0
    """Those of them that fetched again what had been in view, and had not changed."""
    refetched_tokens: int = 0
    refetched_cost: float | None = None
    """US dollars to send those tokens once. None if the model has no price."""
    refetches: list[Repeat] = []
    mistakes: list[Repeat] = []
    calls_elsewhere: int = 0
    """The calls in the history before it, less the first `CALLS_AFTER`."""
    refetched_elsewhere: int = 0


class ScannedCompaction(msgspec.Struct, array_like=True):
    """A compaction with all its facts, as a scan keeps it."""

    found: Compaction
    texts: bytes
    """Packed: the history, and what the model had in its place."""
    summary: str
    """A digest of the summary."""


def owed_tally(compactions: Iterable[Compaction], kinds: Iterable[Owed] = OWED) -> Tally:
    kinds = tuple(kinds)
    return combined(tally for each in compactions for owed, tally in each.owed.items() if owed in kinds)
