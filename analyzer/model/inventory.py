"""What scanning one source keeps: each distinct result once, and a summary of each exchange."""

import msgspec

from headroom_probes.analyzer.model.compactions import ScannedCompaction
from headroom_probes.analyzer.model.report import Incident, Part, Traffic
from headroom_probes.analyzer.model.verdicts import Dimension, Verdict
from headroom_probes.records.model import Gap, Usage
from headroom_probes.records.text.kinds import Kind


class Texts(msgspec.Struct, array_like=True):
    """The texts that the matcher compares. They are kept packed, since they are most of a scan's size."""

    original: str
    compressed: str
    is_error: bool
    earlier: dict[int, str]


class Change(msgspec.Struct, array_like=True):
    """What is needed to judge a result that compression changed."""

    texts: bytes
    """Packed `Texts`."""
    digest: str
    handles: tuple[str, ...]
    """The handles of the markers that the compressor added."""
    tools: tuple[str, ...] | None
    """The tools that the model was offered. None if unknown, or if there is no marker to follow."""
    labels: list[str]
    """The transforms that the compressor reported, and that could have changed this result."""
    labels_certain: bool


class ScannedResult(msgspec.Struct, array_like=True):
    """One distinct result. With no `change` and no `unmeasured`, it passed through untouched."""

    id: str
    original_id: str
    call_id: str
    tool: str
    arguments: str
    call_digest: str
    """The same for every call of this tool with these arguments. Empty when the call is unknown."""
    original_key: str
    """Names its original under its compressor, to notice when that is later compressed another way."""
    turn: int
    """The index of the first turn that carries it."""
    kind: Kind
    tokens_before: int
    tokens_after: int
    change: Change | None = None
    unmeasured: str = ""
    left_call_open: bool = False
    """The compressor removed the result, but kept its call."""
    commands: tuple[str, ...] = ()
    """The first two words of each shell command in its call."""
    times_sent: int = 0
    part: Part = "result"
    incidents: list[Incident] = []


class Piece(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """A message, or the tool list, as the prompt cache sees it."""

    digest: int
    tokens: int
    blocks: int
    role: str
    call_id: str = ""


class Outline(msgspec.Struct, array_like=True):
    """A request: its tools, the first `kept` messages of the turn before, and then `new`."""

    tools: Piece
    kept: int
    new: list[Piece]


class Billing(msgspec.Struct, array_like=True):
    """What is needed to price a turn."""

    original: Outline
    compressed: Outline
    provider: str
    usage: Usage | None
    output_tokens: int
    """Our count of the reply, for a turn with no usage."""
    followups: list[Usage]
    refused: bool
    summaries: list[Usage] = []
    """What it took the provider to write summaries, which `usage` leaves out."""


class ScannedTurn(msgspec.Struct, array_like=True):
    """One exchange of which both sides were recorded."""

    id: str
    time: float
    session: str
    model: str
    compressor: str
    live: bool
    labels: list[str]
    tokens_before: int
    tokens_after: int
    ratio: float
    compressor_seconds: float | None = None
    rewrites_history: bool = False
    shows_needs: bool = False
    """Its reply was to the original request, so it shows what the agent needed."""
    client: str = ""
    billing: Billing | None = None


class Use(msgspec.Struct, array_like=True):
    """A value that the agent used, and could only have had from some results."""

    value: str
    dimension: Dimension
    turn: int
    result_ids: list[str]
    """The ids of those results, as they stood at that turn, latest first."""
    used_by: str
    used_in: str
    counts_again: bool = False
    """The compressor changed the messages that hold it, so an earlier use does not keep it in view."""
    in_summary: Verdict | None = None
    """Set if a compressor's summary replaced a message that held it. `result_ids` may then be empty."""


class Retrieval(msgspec.Struct, array_like=True):
    session: str
    call_id: str
    handle: str
    text: bytes | None
    """Packed. None when the retrieval failed."""
    is_whole: bool = True
    """False for a search or a slice, which says nothing about what it leaves out."""
    lacks_tool: bool = False
    """The client answered that it has no such tool."""


class OneSided(msgspec.Struct, array_like=True):
    """Counts of the exchanges that cannot be judged, because only one side was recorded."""

    captured: int = 0
    client_only: int = 0
    provider_only: int = 0
    cleared: int = 0
    """Captured, but judged after all: the client had cleared a result that an earlier turn shows whole."""


class SourceScan(msgspec.Struct, array_like=True):
    turns: list[ScannedTurn] = []
    results: list[ScannedResult] = []
    last_sent_as: dict[str, str] = {}
    """By `original_key`, the id of the result that the original was last sent as."""
    uses: list[Use] = []
    retrievals: list[Retrieval] = []
    lookups: dict[str, bytes | None] = {}
    traffic: Traffic = msgspec.field(default_factory=Traffic)
    one_sided: OneSided = msgspec.field(default_factory=OneSided)
    filtered_out: int = 0
    compactions: list[ScannedCompaction] = []
    gaps: list[Gap] = []
