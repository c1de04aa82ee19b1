"""What a scan keeps of a turn so that it can be priced: no text, and only what is new in it."""

import functools
import hashlib
from collections.abc import Callable

from headroom_probes.analyzer.model.inventory import Billing, Outline, Piece
from headroom_probes.records.markers.definitions import MarkerSet
from headroom_probes.records.model import Exchange, Message, Reply, Request, Tool

RETRIEVAL = "retrieval"
"""The role of a piece that is there only because the client followed a marker."""
_MEMO_SIZE = 8192
"""More messages than a long conversation holds."""
_TOOL_LISTS = 64


class Outliner:
    def __init__(
        self, text_tokens: Callable[[str], int], message_tokens: Callable[[Message], int], markers: MarkerSet
    ) -> None:
        self._markers, self._message_tokens = markers, message_tokens
        self._message = functools.lru_cache(_MEMO_SIZE)(functools.partial(_message_piece, message_tokens))
        self._tools = functools.lru_cache(_TOOL_LISTS)(functools.partial(_tools_piece, text_tokens))

    def billing(self, exchange: Exchange, kept_original: int, kept_compressed: int) -> Billing:
        """The counts are of the leading messages that each side shares with the turn before."""
        original, compressed = exchange.original or Request(), exchange.compressed or Request()
        # If only one side recorded its tool list, counting it would look like a change by the compressor.
        before = original.tools if compressed.tools is not None else None
        after = compressed.tools if original.tools is not None or exchange.mode == "replay" else None
        reply = exchange.reply or Reply()
        usage = reply.usage if reply.usage and reply.usage.input_tokens > 0 else None
        followups = exchange.followups if exchange.mode == "live" else ()
        outline = self._outline(before, original, kept_original)
        if exchange.mode == "live":
            self._empty_retrievals(outline, original)
        return Billing(
            outline,
            self._outline(after, compressed, kept_compressed),
            exchange.provider,
            usage,
            0 if usage else self._message_tokens(Message("assistant", reply.text, reply.calls)),
            [each.reply.usage for each in followups if each.reply and each.reply.usage],
            refused=reply.status >= 400 and not usage,
            summaries=[edit.usage for edit in reply.edits if edit.usage],
        )

    def _outline(self, tools: tuple[Tool, ...] | None, request: Request, kept: int) -> Outline:
        return Outline(self._tools(tools or ()), kept, list(map(self._message, request.messages[kept:])))

    def _empty_retrievals(self, outline: Outline, request: Request) -> None:
        """With no compressor the client would have retrieved nothing, so those messages are empty."""
        asked: set[str] = set()
        for index, message in enumerate(request.messages[outline.kept :]):
            calls = {call.id for call in message.calls if self._markers.retrieval(call)}
            asked |= calls
            if message.call_id in asked or 0 < len(calls) == len(message.calls):
                outline.new[index] = Piece(outline.new[index].digest + 1, 0, 1, RETRIEVAL)


def _message_piece(count_tokens: Callable[[Message], int], message: Message) -> Piece:
    calls = (text for call in message.calls for text in (call.id, call.name, call.arguments))
    images = (attachment.sha256 for attachment in message.attachments)
    digest = _digest(message.role, message.call_id, message.text, *calls, *images)
    blocks = max(1, bool(message.text) + len(message.calls))
    return Piece(digest, count_tokens(message), blocks, message.role, message.call_id)


def _tools_piece(count_tokens: Callable[[str], int], tools: tuple[Tool, ...]) -> Piece:
    definitions = [tool.definition for tool in tools]
    return Piece(_digest(*definitions), sum(map(count_tokens, definitions)), len(tools), "tools")


def _digest(*texts: str) -> int:
    data = "\0".join(texts).encode("utf-8", "surrogatepass")
    return int.from_bytes(hashlib.sha256(data).digest()[:7])
