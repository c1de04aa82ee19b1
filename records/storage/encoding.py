"""Records to rows, storing each text once."""

import hashlib

from msgspec.structs import astuple

from headroom_probes.records.model import (
    ContextEdit,
    Exchange,
    Lookup,
    Message,
    Record,
    Reply,
    Request,
    ToolCall,
)
from headroom_probes.records.storage import schema
from headroom_probes.records.storage.differences import difference
from headroom_probes.records.storage.schema import to_bytes

COMMIT_ROWS = 256
"""Bounds what one damaged frame can lose, and what a reader holds at once."""
_DIGEST_SIZE = 32
"""Of SHA-256. A shorter text is its own key."""


class Encoder:
    """Builds the commits of one file."""

    def __init__(self) -> None:
        # Long texts are remembered by digest, so memory does not grow with their size.
        self._numbers: dict[bytes, int] = {b"": 0}
        self._texts: list[bytes] = []
        self._rows: list[schema.RecordRow] = []
        # The next commit is likely to repeat this one's messages, and need not hash them again.
        self._messages: dict[Message, schema.MessageRow] = {}
        self._last_messages: dict[Message, schema.MessageRow] = {}
        self._latest: dict[str, tuple[Exchange, int]] = {}
        """By conversation, its latest exchange in this commit, with the index of its row."""
        self.text_bytes = 0

    @property
    def text_count(self) -> int:
        return len(self._numbers)

    @property
    def pending_rows(self) -> int:
        return len(self._rows)

    def add(self, record: Record) -> None:
        if isinstance(record, Exchange):
            conversation = record.conversation
            self._rows.append(self._exchange(record, conversation))
            self._latest[conversation] = (record, len(self._rows) - 1)
        elif isinstance(record, Lookup):
            text = None if record.text is None else self._text(record.text)
            self._rows.append(schema.LookupRow(to_bytes(record.handle), text, record.time))
        else:
            reason, where = to_bytes(record.reason), to_bytes(record.where)
            self._rows.append(schema.GapRow(record.kind, reason, record.count, where))

    def take(self, *, closed: bool = False) -> schema.Commit:
        commit = schema.Commit(self.text_count - len(self._texts), self._texts, self._rows, closed)
        self._texts, self._rows, self._latest = [], [], {}
        self._last_messages, self._messages = self._messages or self._last_messages, {}
        return commit

    def _text(self, text: str) -> int:
        data = to_bytes(text)
        key = data if len(data) < _DIGEST_SIZE else hashlib.sha256(data).digest()
        number = self._numbers.get(key)
        if number is None:
            number = self._numbers[key] = len(self._numbers)
            self._texts.append(data)
            self.text_bytes += len(data)
        return number

    def _calls(self, calls: tuple[ToolCall, ...]) -> tuple[schema.CallRow, ...]:
        return tuple((self._text(c.id), self._text(c.name), self._text(c.arguments)) for c in calls)

    def _message(self, message: Message) -> schema.MessageRow:
        return schema.MessageRow(
            message.role,
            self._text(message.text),
            self._text(message.call_id),
            self._calls(message.calls),
            message.is_error,
            tuple((self._text(a.media_type), a.size, self._text(a.sha256)) for a in message.attachments),
            message.damaged,
            message.compaction,
        )

    def _request(self, request: Request) -> schema.RequestRow:
        rows, known = self._messages, self._last_messages.get
        messages = [rows.get(m) or rows.setdefault(m, known(m) or self._message(m)) for m in request.messages]
        if request.tools is None:
            return schema.RequestRow(messages, None, request.positions)
        tools = [(self._text(tool.name), self._text(tool.definition)) for tool in request.tools]
        damaged = tuple(index for index, tool in enumerate(request.tools) if tool.damaged)
        return schema.RequestRow(messages, tools, request.positions, damaged)

    def _reply(self, reply: Reply | None) -> schema.ReplyRow | None:
        if reply is None:
            return None
        row = schema.ReplyRow(self._text(reply.text), self._calls(reply.calls), None, reply.status)
        if used := reply.usage:
            row.usage = used.input_tokens, used.output_tokens, used.cache_read_tokens, used.cache_write_tokens
            row.cache_write_1h_tokens = used.cache_write_1h_tokens
        row.edits = tuple(map(self._edit, reply.edits))
        return row

    def _edit(self, edit: ContextEdit) -> schema.EditRow:
        usage = astuple(edit.usage) if edit.usage else ()
        calls = tuple(map(self._text, edit.call_ids))
        return to_bytes(edit.kind), self._text(edit.summary), usage, edit.tokens, edit.count, calls

    def _pairs(self, pairs: dict[str, str]) -> list[tuple[int, int]]:
        return [(self._text(key), self._text(value)) for key, value in pairs.items()]

    def _exchange(self, exchange: Exchange, conversation: str) -> schema.ExchangeRow:
        kept = None
        if base := self._latest.get(conversation):
            exchange, kept = difference(exchange, *base)
        return schema.ExchangeRow(
            id=to_bytes(exchange.id),
            time=exchange.time,
            mode=exchange.mode,
            provider=to_bytes(exchange.provider),
            model=to_bytes(exchange.model),
            session=to_bytes(conversation),
            compressor=to_bytes(exchange.compressor),
            note=to_bytes(exchange.note),
            transforms=[to_bytes(label) for label in exchange.transforms],
            tokens_before=exchange.tokens_before,
            tokens_after=exchange.tokens_after,
            original=self._request(exchange.original) if exchange.original else None,
            compressed=self._request(exchange.compressed) if exchange.compressed else None,
            reply=self._reply(exchange.reply),
            followups=[(self._request(f.request), self._reply(f.reply)) for f in exchange.followups],
            result_transforms=self._pairs(exchange.result_transforms),
            failures=self._pairs(exchange.failures),
            client=to_bytes(exchange.client),
            client_version=to_bytes(exchange.client_version),
            kept=kept,
            compressor_seconds=exchange.compressor_seconds,
        )
