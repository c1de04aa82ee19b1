"""The rows as they are stored. Every `Text` is the number of a text that the file holds once.

Rows are arrays, so a later format may only add fields, with defaults, at the end.
"""

import msgspec

from headroom_probes.records.model import GapKind, Mode, Role, SummaryKind

type Text = int
type CallRow = tuple[Text, Text, Text]  # id, name, arguments
type AttachmentRow = tuple[Text, int, Text]  # media type, size, SHA-256
type EditRow = tuple[bytes, Text, tuple[int, ...], int, int, tuple[Text, ...]]
"""Kind, summary, usage (empty for none), tokens, count, call ids."""
type ToolRow = tuple[Text, Text]  # name, definition
type KeptOfRequest = tuple[int, int, int]  # messages, tools, positions


class MessageRow(msgspec.Struct, array_like=True, frozen=True, omit_defaults=True):
    role: Role
    text: Text
    call_id: Text
    calls: tuple[CallRow, ...] = ()
    is_error: bool = False
    attachments: tuple[AttachmentRow, ...] = ()
    damaged: bool = False
    compaction: SummaryKind = ""


class RequestRow(msgspec.Struct, array_like=True):
    messages: list[MessageRow]
    tools: list[ToolRow] | None
    positions: tuple[int, ...]
    damaged_tools: tuple[int, ...] = ()


class ReplyRow(msgspec.Struct, array_like=True):
    text: Text
    calls: tuple[CallRow, ...]
    usage: tuple[int, int, int, int] | None  # input, output, cache read, cache write
    status: int
    cache_write_1h_tokens: int = 0
    edits: tuple[EditRow, ...] = ()


class Kept(msgspec.Struct, array_like=True):
    """How many leading items of each list are those of an earlier exchange. The row holds only the rest."""

    row: int
    """The earlier exchange's index in this commit, so that damage to another commit cannot reach it."""
    original: KeptOfRequest
    compressed: KeptOfRequest
    result_transforms: int
    failures: int


class ExchangeRow(msgspec.Struct, array_like=True, tag="exchange"):
    # Short labels are stored in the row, not by number, so damage to another commit cannot lose them.
    id: bytes
    time: float
    mode: Mode
    provider: bytes
    model: bytes
    session: bytes
    compressor: bytes
    note: bytes
    transforms: list[bytes]
    tokens_before: int | None
    tokens_after: int | None
    original: RequestRow | None
    compressed: RequestRow | None
    reply: ReplyRow | None
    followups: list[tuple[RequestRow, ReplyRow | None]]
    result_transforms: list[tuple[Text, Text]]
    failures: list[tuple[Text, Text]]
    client: bytes = b""
    client_version: bytes = b""
    kept: Kept | None = None
    """Since format 2."""
    compressor_seconds: float | None = None


class LookupRow(msgspec.Struct, array_like=True, tag="lookup"):
    handle: bytes
    text: Text | None
    time: float


class GapRow(msgspec.Struct, array_like=True, tag="gap"):
    kind: GapKind
    reason: bytes
    count: int
    where: bytes


type RecordRow = ExchangeRow | LookupRow | GapRow


class Commit(msgspec.Struct, array_like=True):
    first_text: Text
    """The number of `texts[0]`. Text 0 is the empty text, and is never stored."""
    texts: list[bytes]
    rows: list[RecordRow]
    closed: bool = False


def to_bytes(text: str) -> bytes:
    """UTF-8 that keeps lone surrogates, which real tool output holds and msgspec rejects."""
    return text.encode("utf-8", "surrogatepass")


def from_bytes(data: bytes) -> str:
    return data.decode("utf-8", "surrogatepass")
