"""The report: the one thing that every renderer, `compare` and the floors read."""

from typing import Literal

import msgspec

from headroom_probes.analyzer.model.advice import Advice
from headroom_probes.analyzer.model.causes import Cause
from headroom_probes.analyzer.model.compactions import Compaction
from headroom_probes.analyzer.model.cost import CacheBreak, Cost, TurnCost
from headroom_probes.analyzer.model.retrievals import Retrievals
from headroom_probes.analyzer.model.verdicts import (
    Dimension,
    Dimensions,
    Distortion,
    Fact,
    Tally,
    Verdict,
    combined,
    exact,
    no_facts,
)
from headroom_probes.records.model import Gap

SCHEMA = 1
RATIO_BUCKETS = ("0.00-0.25", "0.25-0.50", "0.50-0.75", "0.75-1.00", "1.00+ (inflated)")

type FactChoice = Literal["none", "lost", "all"]
type Part = Literal["result", "system", "user", "assistant", "arguments"]


class Incident(msgspec.Struct, frozen=True):
    """Harm that no one fact shows."""

    kind: Literal["call_removed", "notice_written"]
    """The result was sent without its call, or the agent wrote this text's omission notice into a file."""
    tool_call_id: str
    """The call that was removed, or that wrote the notice."""
    text: str = ""
    """The notice."""


class Turns(msgspec.Struct):
    total: int = 0
    """The turns of which it is known what the agent needed."""
    lacking: int = 0
    """Those that used a fact which was lost."""
    retrieving: int = 0
    """Those that lacked nothing, but used a fact which was only recoverable."""
    unmeasured: int = 0
    """The turns outside `total`."""


class Result(msgspec.Struct, kw_only=True):
    """One tool result, tool definition or message that compression changed."""

    id: str
    original_id: str
    """The same for this call and original text in every recording, however it was compressed."""
    tool_call_id: str
    """For a tool definition, `definition:` and the tool's name. For a message, as `user:0` or
    `arguments:call_7`."""
    tool: str
    arguments: str
    """The call's arguments, cut at 500 characters."""
    session: str
    model: str
    compressor: str
    event: int
    """The index in `Report.events` of the first event that carries it."""
    kind: str
    transforms: list[str]
    transform_inferred: bool
    tokens_before: int
    tokens_after: int
    times_sent: int
    dimensions: Dimensions
    facts: list[Fact]
    distortions: list[Distortion]
    part: Part = "result"
    hidden_whole: bool = False
    """A marker is all that is left of it."""
    minor_lost: int = 0
    """How many of its lost facts are times, file modes and the like."""
    incidents: list[Incident] = []
    unknown_markers: list[str] = []
    """For each of its markers that no style describes, the configuration lines that would."""

    @property
    def tally(self) -> Tally:
        """The exact facts: numerics, artifacts and errors."""
        return combined(exact(self.dimensions).values())

    @property
    def full_tally(self) -> Tally:
        """Every dimension, with names and text."""
        return combined(self.dimensions.values())


class Event(msgspec.Struct, kw_only=True):
    """One exchange with both sides. Its facts are those of the results that it was first to carry."""

    request_id: str
    ratio: float
    """The share of tokens kept: the compressor's own claim where it made one."""
    transforms: list[str]
    dimensions: Dimensions
    session: str
    compressor: str
    time: float
    tokens_before: int
    tokens_after: int
    cost: TurnCost | None = None


class Savings(msgspec.Struct):
    tokens_before: int = 0
    tokens_after: int = 0

    @property
    def tokens_saved(self) -> int:
        return self.tokens_before - self.tokens_after


class Group(Savings):
    """The results of one tool, content kind, conversation, compressor, client or model.

    Tokens count every result, changed or not, each time it was sent. Facts count each changed result once.
    A result that was sent in several forms is in one of the three counts: `unmeasured` if any form was,
    else `changed` if any was.
    """

    changed: int = 0
    untouched: int = 0
    unmeasured: int = 0
    distortions: int = 0
    dimensions: Dimensions = msgspec.field(default_factory=no_facts)
    needed: Tally = msgspec.field(default_factory=Tally)
    messages: int = 0
    """Changed messages. They count in the tokens, the facts and `unmeasured`, and not in `changed`."""
    hidden_whole: int = 0
    turns: Turns = msgspec.field(default_factory=Turns)
    """For a tool or a content kind: all the turns, and those that its results harmed."""
    cost: Cost | None = None
    """The bill for its whole requests. None for a tool or a content kind."""

    @property
    def tally(self) -> Tally:
        """The exact facts: numerics, artifacts and errors."""
        return combined(exact(self.dimensions).values())

    @property
    def full_tally(self) -> Tally:
        """Every dimension, with names and text."""
        return combined(self.dimensions.values())


class Traffic(Savings):
    """Whole requests: every message and tool definition, each time that it was sent."""

    requests: int = 0
    retrievals: int = 0
    retrieval_tokens: int = 0
    """What retrievals added to the bill beyond what `tokens_after` holds."""
    net_tokens_saved: int = 0
    repeated_calls: int = 0
    """Calls made again, with the same arguments, after their result lost a fact."""
    history_rewrites: int = 0
    """Turns at which the compressor changed what it had already sent, which breaks the prompt cache."""
    calls_without_result: int = 0
    """Tool calls whose result the compressor removed from the request."""
    provider_input_tokens: int = 0
    provider_cache_read_tokens: int = 0
    provider_cache_write_tokens: int = 0


class NeededFact(msgspec.Struct, kw_only=True):
    """What the agent later copied from a tool result, or from a prompt that compression changed."""

    text: str
    dimension: Dimension
    verdict: Verdict
    """Whether it would still have been in view at the turn that used it."""
    result: str | None
    """The id of the result that held it. None when that result was untouched."""
    tool_call_id: str
    tool: str
    session: str
    used_by: str
    """The tool that was called with it, or `answer`."""
    used_in: str
    """The part of the call or answer around it."""
    event: int = 0
    """The index in `Report.events` of the turn that used it."""


class Protection(msgspec.Struct):
    """What exempting one tool from compression would cost and prevent."""

    tool: str
    tokens: int
    lost: int
    needed_lost: int
    distortions: int


class Unmeasured(msgspec.Struct):
    """A result that could not be judged."""

    tool_call_id: str
    tool: str
    session: str
    reason: str


class Report(msgspec.Struct, kw_only=True):
    schema: int = SCHEMA
    tokenizer: str
    """`estimate`, or the name of the tokenizer that gave exact counts."""
    traffic: Traffic
    summary: Group
    """All results together."""
    aggregate: Dimensions
    needed: Tally
    needed_turns: int
    """The turns at which needed facts could be looked for. With none, `needed` says nothing."""
    needed_facts: list[NeededFact]
    by_ratio_bucket: dict[str, Dimensions]
    by_transform: dict[str, Dimensions]
    """A name that ends in ` (inferred)` was worked out from the compressed text's form."""
    by_fact_kind: dict[str, Tally]
    by_reason: dict[str, int]
    by_kind: dict[str, Group]
    by_tool: dict[str, Group]
    by_session: dict[str, Group]
    by_compressor: dict[str, Group]
    protect: list[Protection]
    advice: Advice | None = None
    unmeasured: list[Unmeasured]
    gaps: list[Gap]
    """What the recording lacks: malformed lines, damage, dropped and unpaired requests."""
    skipped_lines: int
    events: list[Event]
    results: list[Result]
    messages: list[Result] = []
    compactions: list[Compaction] = []
    cost: Cost | None = None
    """None with no price, and for several compressors on the same requests: see `by_compressor`."""
    cache_breaks: list[CacheBreak] = []
    """The dearest first."""
    unpriced_models: dict[str, int] = {}
    """By model, the requests that `cost` leaves out."""
    causes: list[Cause] = []
    """Worst first."""
    by_client: dict[str, Group] = {}
    by_model: dict[str, Group] = {}
    turns: Turns = msgspec.field(default_factory=Turns)
    retrievals: Retrievals = msgspec.field(default_factory=Retrievals)


def ratio_bucket(tokens_before: int, tokens_after: int) -> str:
    quarters = 4 * tokens_after // max(tokens_before, 1)
    return RATIO_BUCKETS[min(quarters, len(RATIO_BUCKETS) - 1)]


def all_judged(report: Report) -> list[Result]:
    return [*report.results, *report.messages]


def missing_parts(report: Report) -> list[Gap]:
    """The gaps that mean that part of the recording is missing. The others are only notices."""
    return [gap for gap in report.gaps if gap.kind != "notice"]
