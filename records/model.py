"""What a recording holds, in terms that belong to no one provider."""

import hashlib
from collections.abc import Mapping
from typing import Literal

import msgspec

type Role = Literal["system", "user", "assistant", "tool"]
type Mode = Literal["live", "capture", "shadow", "replay"]
type SummaryKind = Literal["", "summary", "encrypted_summary"]
type GapKind = Literal["malformed", "damaged", "dropped", "unpaired", "unreadable", "notice"]


class ToolCall(msgspec.Struct, frozen=True):
    id: str
    name: str
    arguments: str = "{}"
    """JSON text, or free text for a tool that takes no JSON."""


class Attachment(msgspec.Struct, frozen=True):
    """An image or another binary part: noted, never stored."""

    media_type: str
    size: int
    sha256: str


class Message(msgspec.Struct, frozen=True, cache_hash=True):
    """One message. Each tool result is a message of its own, with the role `tool`."""

    role: Role
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    call_id: str = ""
    """For a tool result, the call that it answers."""
    is_error: bool = False
    """The client flagged this tool result as an error."""
    attachments: tuple[Attachment, ...] = ()
    damaged: bool = False
    """The text was in a damaged part of the record file, so it is unknown."""
    compaction: SummaryKind = ""
    """Set on a provider's summary of the conversation before it. An encrypted one has no text."""


class Tool(msgspec.Struct, frozen=True, cache_hash=True):
    name: str
    definition: str
    """Compact JSON of `{"name", "description", "parameters"}`, whichever provider it was written for."""
    damaged: bool = False


class Request(msgspec.Struct, frozen=True):
    messages: tuple[Message, ...] = ()
    tools: tuple[Tool, ...] | None = None
    """None when the tool list was not recorded; empty when no tool was offered."""
    positions: tuple[int, ...] = ()
    """Each message's index on the wire, which pointers refer to. Empty when it is its index here."""

    def with_results(self, texts: Mapping[int, str]) -> "Request":
        """This request with new texts for the messages at the given indexes."""
        messages = tuple(
            msgspec.structs.replace(message, text=texts[index]) if index in texts else message
            for index, message in enumerate(self.messages)
        )
        return msgspec.structs.replace(self, messages=messages)


class Usage(msgspec.Struct, frozen=True):
    """The provider's own counts. `input_tokens` includes both kinds of cached tokens."""

    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    cache_write_1h_tokens: int = 0
    """The part of `cache_write_tokens` that is kept for an hour, at a higher price."""


class ContextEdit(msgspec.Struct, frozen=True):
    """Something that the provider did to shorten the conversation, as its reply says."""

    kind: str
    """`summary`, `encrypted_summary`, or the provider's name for a clearing, such as `clear_tool_uses`."""
    summary: str = ""
    usage: Usage | None = None
    """What writing the summary took, where the reply's own usage leaves that out."""
    tokens: int = 0
    """How many tokens were cleared."""
    count: int = 0
    """How many tool uses or turns of thinking were cleared."""
    call_ids: tuple[str, ...] = ()
    """The calls whose results were cleared. Empty where that is not known."""


class Reply(msgspec.Struct, frozen=True):
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    usage: Usage | None = None
    status: int = 200
    edits: tuple[ContextEdit, ...] = ()


class Followup(msgspec.Struct, frozen=True):
    """A further request that the compressor made by itself, as when it serves a retrieval."""

    request: Request
    reply: Reply | None = None


class Exchange(msgspec.Struct, frozen=True, kw_only=True):
    """Both sides of a request, before and after compression, with its reply."""

    id: str
    original: Request | None
    """None when only the provider's side was seen."""
    compressed: Request | None
    """None when only the client's side was seen, or there was no compressor."""
    time: float = 0.0
    """Seconds since the epoch; 0 when unknown."""
    mode: Mode = "live"
    """In `live` the model saw `compressed`. In every other mode it saw `original`."""
    provider: str = ""
    model: str = ""
    session: str = ""
    """The conversation, where the source names one. See `conversation`."""
    compressor: str = ""
    reply: Reply | None = None
    """The reply to this request. Replies to the compressor's own further requests are in `followups`."""
    followups: tuple[Followup, ...] = ()
    transforms: tuple[str, ...] = ()
    """The compressor's labels for the request as a whole."""
    result_transforms: dict[str, str] = {}
    """By tool-call id, the transform that touched a result, where that is known."""
    failures: dict[str, str] = {}
    """By tool-call id, why the compressor gave no answer for a result. Those are unmeasured."""
    tokens_before: int | None = None
    """This and `tokens_after` are what the compressor reported, unchecked."""
    tokens_after: int | None = None
    note: str = ""
    """Why a side is missing, where that is known."""
    client: str = ""
    """The program that sent the request, such as `claude-code`, where that is known."""
    client_version: str = ""
    compressor_seconds: float | None = None
    """How long the compressor took over this request. None where it was not timed."""
    uncut: dict[str, str] = {}
    """By tool-call id, the whole of each result that the client cut before it first sent it.
    Only a transcript can have these, and the record file does not keep them."""

    @property
    def conversation(self) -> str:
        """The session, or else a name derived from the first user message."""
        if self.session:
            return self.session
        request = self.original or self.compressed or Request()
        opening = next((message.text for message in request.messages if message.role == "user"), "")
        return hashlib.sha256(opening.encode("utf-8", "surrogatepass")).hexdigest()[:12]


class Lookup(msgspec.Struct, frozen=True):
    """What a compressor's store held for a marker's handle."""

    handle: str
    text: str | None
    """None when the store answered that it has no such entry."""
    time: float = 0.0


class Gap(msgspec.Struct, frozen=True):
    """Something that is missing from a recording, and why. A `notice` is a remark: nothing is missing."""

    kind: GapKind
    reason: str
    count: int = 1
    where: str = ""
    """The file, and the line or byte in it, for a gap that a reader found."""


type Record = Exchange | Lookup | Gap
