"""Reads a record file, yielding the records of every intact commit, and a gap for what it skipped."""

from collections.abc import Iterator

import msgspec

from headroom_probes.records.model import (
    Attachment,
    ContextEdit,
    Exchange,
    Followup,
    Gap,
    Lookup,
    Message,
    Record,
    Reply,
    Request,
    Tool,
    ToolCall,
    Usage,
)
from headroom_probes.records.storage import endings, frames, schema
from headroom_probes.records.storage.differences import restored
from headroom_probes.records.storage.schema import from_bytes

_COMMITS = msgspec.msgpack.Decoder(schema.Commit)


def read_record_file(data: bytes, name: str, *, being_written: bool = False) -> Iterator[Record]:
    """A file with no end lacks whatever its writer had still to do, unless it is `being_written`."""
    unfinished = Gap("dropped", endings.NEVER_CLOSED, 1, name)
    decoder = _Decoder(name)
    expected, closed, explained = 0, False, False
    for item in frames.unpack(data, name):
        if isinstance(item, frames.Skipped):
            where = f"{name}, byte {item.offset}"
            if item.torn and being_written:
                continue
            if item.torn:
                yield Gap("damaged", endings.CUT_OFF, 1, where)
            else:
                yield Gap("damaged", f"skipped {item.size} damaged bytes", 1, where)
            explained = True
            continue
        number, payload = item
        if number < expected:
            # Files were joined end to end, and each numbers its own texts.
            decoder = _Decoder(name)
            if not closed and not explained:
                yield unfinished
        elif number > expected and not explained:
            yield Gap("damaged", "commits are missing from the file", number - expected, name)
        expected, explained = number + 1, False
        try:
            commit = _COMMITS.decode(payload)
            records = decoder.records(commit)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            yield Gap("damaged", f"commit {number} cannot be decoded: {error}", 1, name)
            continue
        closed = commit.closed
        yield from records
    if not closed and not explained:
        yield Gap("notice", "the file is still being written", 1, name) if being_written else unfinished


class _Decoder:
    def __init__(self, name: str) -> None:
        self._name = name
        self._texts: dict[int, str] = {0: ""}
        self._messages: dict[schema.MessageRow, Message] = {}

    def records(self, commit: schema.Commit) -> list[Record]:
        self._texts.update(enumerate(map(from_bytes, commit.texts), commit.first_text))
        records: dict[int, Record] = {}
        for index, row in enumerate(commit.rows):
            record = self._record(row)
            if isinstance(row, schema.ExchangeRow) and row.kept:
                base = records.get(row.kept.row)
                if not (isinstance(base, Exchange) and isinstance(record, Exchange)):
                    raise msgspec.DecodeError("an exchange continues one that is not there")
                record = restored(record, base, row.kept)
            records[index] = record
        return list(records.values())

    def _record(self, row: schema.RecordRow) -> Record:
        if isinstance(row, schema.ExchangeRow):
            return self._exchange(row)
        if isinstance(row, schema.GapRow):
            return Gap(row.kind, from_bytes(row.reason), row.count, from_bytes(row.where))
        if row.text is not None and row.text not in self._texts:
            return Gap("damaged", "a marker's stored text was in a damaged commit", 1, self._name)
        return Lookup(from_bytes(row.handle), None if row.text is None else self._texts[row.text], row.time)

    def _label(self, number: int) -> str:
        """A lost id still pairs the two sides, since both name it by the same number."""
        return self._texts.get(number, f"(damaged {number})")

    def _calls(self, rows: tuple[schema.CallRow, ...]) -> tuple[ToolCall, ...]:
        return tuple(ToolCall(self._label(i), self._label(n), self._texts.get(a, "")) for i, n, a in rows)

    def _message(self, row: schema.MessageRow) -> Message:
        message = self._messages[row] = Message(
            row.role,
            self._texts.get(row.text, ""),
            self._calls(row.calls),
            self._label(row.call_id),
            row.is_error,
            tuple(Attachment(self._label(kind), size, self._label(h)) for kind, size, h in row.attachments),
            damaged=row.damaged or row.text not in self._texts,
            compaction=row.compaction,
        )
        return message

    def _request(self, row: schema.RequestRow) -> Request:
        known, texts = self._messages.get, self._texts
        messages = tuple([known(message) or self._message(message) for message in row.messages])
        if row.tools is None:
            return Request(messages, None, row.positions)
        tools = tuple(
            Tool(
                self._label(name),
                texts.get(definition, ""),
                damaged=index in row.damaged_tools or name not in texts or definition not in texts,
            )
            for index, (name, definition) in enumerate(row.tools)
        )
        return Request(messages, tools, row.positions)

    def _reply(self, row: schema.ReplyRow | None) -> Reply | None:
        if row is None:
            return None
        usage = Usage(*row.usage, row.cache_write_1h_tokens) if row.usage else None
        edits = tuple(map(self._edit, row.edits))
        return Reply(self._texts.get(row.text, ""), self._calls(row.calls), usage, row.status, edits)

    def _edit(self, row: schema.EditRow) -> ContextEdit:
        kind, summary, counts, tokens, count, calls = row
        usage = Usage(*counts[: len(Usage.__struct_fields__)]) if counts else None
        call_ids = tuple(map(self._label, calls))
        return ContextEdit(from_bytes(kind), self._texts.get(summary, ""), usage, tokens, count, call_ids)

    def _pairs(self, rows: list[tuple[int, int]]) -> dict[str, str]:
        return {self._label(key): self._label(value) for key, value in rows}

    def _exchange(self, row: schema.ExchangeRow) -> Exchange:
        return Exchange(
            id=from_bytes(row.id),
            time=row.time,
            mode=row.mode,
            provider=from_bytes(row.provider),
            model=from_bytes(row.model),
            session=from_bytes(row.session),
            compressor=from_bytes(row.compressor),
            note=from_bytes(row.note),
            transforms=tuple(map(from_bytes, row.transforms)),
            tokens_before=row.tokens_before,
            tokens_after=row.tokens_after,
            original=self._request(row.original) if row.original else None,
            compressed=self._request(row.compressed) if row.compressed else None,
            reply=self._reply(row.reply),
            followups=tuple(Followup(self._request(sent), self._reply(got)) for sent, got in row.followups),
            result_transforms=self._pairs(row.result_transforms),
            failures=self._pairs(row.failures),
            client=from_bytes(row.client),
            client_version=from_bytes(row.client_version),
            compressor_seconds=row.compressor_seconds,
        )
