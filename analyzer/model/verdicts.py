"""What the analyzer says about one result."""

from collections.abc import Iterable
from typing import Literal

import msgspec

from headroom_probes.records.text.kinds import Kind
from headroom_probes.records.text.spans import Span as Span

type Dimension = Literal["numerics", "artifacts", "errors", "names", "text"]
type Verdict = Literal["retained", "recoverable", "lost"]
type Reason = Literal[
    "verbatim",
    "reformatted",
    "referenced",
    "verified",
    "claimed",
    "dropped",
    "altered",
    "dangling",
    "no_tool",
    "unknown_marker",
]

EXACT: tuple[Dimension, ...] = ("numerics", "artifacts", "errors")
"""The exact facts. They keep their own figures, and are all that Headroom's JSON keys hold."""
DIMENSIONS: tuple[Dimension, ...] = (*EXACT, "names", "text")
VERDICTS: tuple[Verdict, ...] = ("retained", "recoverable", "lost")
"""Best first."""


class Fact(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """A value, name, error message or line of the original, and what became of it."""

    dimension: Dimension
    kind: str
    text: str
    spans: tuple[Span, ...]
    """Code-point offsets of each place where it stands in the original."""
    verdict: Verdict
    reason: Reason
    label: str = ""
    """A value's key, column or label."""
    evidence: Span | None = None
    """Where the compressed text shows it, its changed form, or the marker that covers it."""
    subject: str = ""
    """What a lost fact belongs to: the name of its row, its package or its folder."""


class Distortion(msgspec.Struct, frozen=True, omit_defaults=True):
    """A claim of the compressed text that has no basis in the original."""

    kind: Literal["altered", "invented", "false_success"]
    text: str
    spans: tuple[Span, ...]
    """Code-point offsets in the compressed text."""
    before: str = ""
    """What the original says instead."""


class Tally(msgspec.Struct):
    total: int = 0
    retained: int = 0
    recoverable: int = 0
    lost: int = 0

    def count(self, verdict: Verdict, facts: int = 1) -> None:
        self.total += facts
        setattr(self, verdict, getattr(self, verdict) + facts)

    def add(self, other: "Tally") -> None:
        self.total += other.total
        self.retained += other.retained
        self.recoverable += other.recoverable
        self.lost += other.lost


type Dimensions = dict[Dimension, Tally]


def no_facts() -> Dimensions:
    return {dimension: Tally() for dimension in DIMENSIONS}


def no_exact_facts() -> Dimensions:
    return {dimension: Tally() for dimension in EXACT}


def exact(dimensions: Dimensions) -> Dimensions:
    return {dimension: dimensions[dimension] for dimension in EXACT}


def combined(tallies: Iterable[Tally]) -> Tally:
    whole = Tally()
    for tally in tallies:
        whole.add(tally)
    return whole


class Context(msgspec.Struct, frozen=True):
    """What the recording shows around a result."""

    is_error: bool = False
    """The client flagged the result as an error."""
    earlier: dict[int, str] = {}
    """The compressed text of each earlier message that the result points to, by position in the request."""
    tools: frozenset[str] | None = None
    """The names of the tools on offer. None when unknown: a retrieval tool is then assumed."""
    retrieved: dict[str, str | None] = {}
    """By handle, what a retrieval or lookup gave. None when it failed or found nothing."""
    kind: Kind | None = None
    """The original's kind of content, if that was already worked out."""


class Judgement(msgspec.Struct, frozen=True):
    """The verdicts on one pair of texts."""

    facts: list[Fact] = []
    """In the order that they first stand in the original."""
    distortions: list[Distortion] = []
    form: str = ""
    """The transform that the compressed text looks like, such as `table` or `lines_dropped`."""
    unmeasured: str = ""
    """Why the pair could not be judged. Empty when it was."""
    unknown_markers: list[str] = []
    """For each marker that no style describes, the configuration lines that would."""
