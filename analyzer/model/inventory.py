"""What one pass over a source keeps: each distinct result once, and a line for each exchange."""

import msgspec

from headroom_probes.analyzer.model.report import Traffic
from headroom_probes.analyzer.model.verdicts import Dimension
from headroom_probes.records.model import Gap


class Texts(msgspec.Struct, array_like=True):
    """What there is to judge. It is kept packed, since these are nearly all of a scan's size."""

    original: str
    compressed: str
    is_error: bool
    earlier: dict[int, str]


class Change(msgspec.Struct, array_like=True):
    texts: bytes
    digest: str
    handles: tuple[str, ...]
    """Of the markers that the compressor added."""
    tools: tuple[str, ...] | None
    labels: list[str]
    labels_certain: bool


class Seen(msgspec.Struct, array_like=True):
    """One distinct result. With no `change` and no `unmeasured`, it passed through untouched."""

    id: str
    original_id: str
    call_id: str
    tool: str
    arguments: str
    call_digest: str
    """The same for every call of this tool with these arguments. Empty when the call is unknown."""
    turn: int
    """The index of the first turn that carries it."""
    kind: str
    tokens_before: int
    tokens_after: int
    change: Change | None = None
    unmeasured: str = ""
    left_call_open: bool = False
    times_sent: int = 0


class Turn(msgspec.Struct, array_like=True):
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
    rewrites_history: bool = False
    fingerprint: str = ""
    """The same for this exchange in any copy of its file."""


class Use(msgspec.Struct, array_like=True):
    """A value that the agent used, and could only have had from some results."""

    value: str
    dimension: Dimension
    turn: int
    holders: list[str]
    """The ids of those results, as they stood at that turn, latest first."""
    used_by: str
    used_in: str


class Retrieval(msgspec.Struct, array_like=True):
    session: str
    call_id: str
    handle: str
    text: bytes | None
    """Packed. None when the retrieval failed."""


class OneSided(msgspec.Struct, array_like=True):
    """Counts of the exchanges that cannot be judged for want of a side."""

    captured: int = 0
    client_only: int = 0
    provider_only: int = 0


class Scan(msgspec.Struct, array_like=True):
    turns: list[Turn] = []
    results: list[Seen] = []
    last_forms: dict[str, str] = {}
    """By compressor and original, the id of the result that it was last sent as."""
    uses: list[Use] = []
    needed_turns: int = 0
    retrievals: list[Retrieval] = []
    lookups: dict[str, bytes | None] = {}
    traffic: Traffic = msgspec.field(default_factory=Traffic)
    one_sided: OneSided = msgspec.field(default_factory=OneSided)
    filtered_out: int = 0
    gaps: list[Gap] = []


def form_key(compressor: str, seen: Seen) -> str:
    return f"{seen.original_id}:{compressor}"
