"""The JSON values in a transcript, whether it is JSON Lines or one document, and what was wrong in it."""

import contextlib
import itertools
import json
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any, NamedTuple

import msgspec

from headroom_probes.records.files import Location, UnreadableFile, read_lines, utf8_blocks
from headroom_probes.records.importers.transcripts.usage_check import UsageCheck
from headroom_probes.records.model import Exchange, Gap, GapKind, Record
from headroom_probes.records.protocols.bodies import Object, parse, string
from headroom_probes.records.protocols.protocol import shallow_enough

_SNIFFED_BYTES = 2**16
"""Enough to reach the first message behind a document's settings."""
_SNIFFED_LINES = 20
"""JSON Lines is still recognised if its first few lines are damaged."""
_OBJECT_LINES = re.compile(rb'[^\n]*\n\s*\{\s*"[^\n]*\s*(?:\{|\Z)')
_CONVERSATION = re.compile(
    rb'"role"\s*:\s*"(?:system|user|assistant)"|"ATIF-v1'
    rb'|"(?:projectHash|trajectory|resourceSpans|scopeSpans|traceID|tool_call_metadata)"\s*:'
)
# An indented document closes in the first column, so this finds the seams in the output of `jq .`.
_BETWEEN_DOCUMENTS = re.compile(rb"(?<=\n[}\]])\s+(?=[{\[])")
_TELLING_KEY = re.compile(r"content|message|text|summary|output|role|uuid|ids$|ordinal|turns", re.IGNORECASE)
_LONGEST_LABEL = 40


class Entry(NamedTuple):
    value: Any
    line: int
    """0 in a document, whose parts have no line of their own."""


class Entries:
    def __init__(self, location: Location) -> None:
        self.location = str(location)
        self.client = self.version = ""
        """The program that wrote the file. A reader sets these, and its exchanges and gaps then name it."""
        self._gaps: list[Gap] = []
        self._counted: dict[tuple[GapKind, str], Gap] = {}

    def __iter__(self) -> Iterator[Entry]:
        opening = next(utf8_blocks(self.location), b"")[:_SNIFFED_BYTES].lstrip()
        may_be_document = opening.startswith((b"{", b"["))
        # `tail -c` tears the first line, but text that merely quotes a message is no transcript.
        if not may_be_document and not _OBJECT_LINES.match(opening):
            return
        lines = self._lines()
        head = list(itertools.islice(lines, _SNIFFED_LINES))
        if may_be_document and head and not _is_json(head[0][1]):
            try:
                yield from self._documents()
                return
            except ValueError as error:
                if not any(line.startswith(b"{") and _is_json(line) for _, line in head):
                    if _CONVERSATION.search(opening):
                        raise UnreadableFile(f"{self.location} is cut off or damaged: {error}.") from error
                    return
        for number, line in itertools.chain(head, lines):
            try:
                yield Entry(parse(line), number)
            except ValueError as error:
                values, rest = _joined_objects(line)
                yield from (Entry(value, number) for value in values)
                if rest:
                    self.skip(number, str(error))

    def skip(self, line: int, reason: str) -> None:
        self._gaps.append(Gap("malformed", reason, 1, self._where(line)))

    def report(self, kind: GapKind, reason: str, line: int = 0) -> None:
        """Counts something that can recur all through a file: one gap, at the first place."""
        gap = self._counted.get((kind, reason)) or Gap(kind, reason, 0, self._where(line))
        self._counted[kind, reason] = msgspec.structs.replace(gap, count=gap.count + 1)

    def unknown(self, kind: Any) -> ValueError:
        """The error for an entry that may hold a message or change the history, and is not understood."""
        return ValueError(f"an entry has the unknown type {str(kind)[:_LONGEST_LABEL]!r}{self._written_by()}")

    def report_unknown(self, line: int, kind: Any) -> None:
        self.report("malformed", str(self.unknown(kind)), line)

    @contextlib.contextmanager
    def skipping(self, line: int, part: str = "") -> Iterator[None]:
        """Counts an entry, or a part of one, that cannot be read, and goes on with the next."""
        try:
            with shallow_enough():
                yield
        except ValueError as error:
            self.skip(line, f"{part}: {error}" if part else str(error))

    def with_gaps(self, records: Iterator[Record]) -> Iterator[Record]:
        """A reader's records with the client's name, and then all that was wrong in the file."""
        check = UsageCheck()
        for record in records:
            if isinstance(record, Exchange):
                if self.client and not record.client:
                    record = msgspec.structs.replace(record, client=self.client, client_version=self.version)
                if fault := check.fault(record):
                    self.report("notice", f"in this transcript{self._written_by()}, {fault}")
            yield record
        yield from self._gaps
        yield from self._counted.values()

    def _where(self, line: int) -> str:
        return f"{self.location}, line {line}" if line else self.location

    def _written_by(self) -> str:
        writer = f"{self.client[:_LONGEST_LABEL]} {self.version[:_LONGEST_LABEL]}".strip()
        return f", written by {writer}" if writer else ""

    def _lines(self) -> Iterator[tuple[int, bytes]]:
        number = 0
        try:
            for number, line in enumerate(read_lines(self.location), 1):
                # A crash can leave zeros where the file system had not yet written.
                if line := line.strip(b"\0\r").removeprefix(b"\xef\xbb\xbf").rstrip():
                    yield number, line
        except UnreadableFile as error:
            if not number:
                raise
            # The turns before the cut in a compressed file are still good.
            self._gaps.append(Gap("damaged", str(error), 1, f"{self.location}, line {number + 1}"))

    def _documents(self) -> list[Entry]:
        data = b"".join(utf8_blocks(self.location))
        try:
            return [Entry(parse(data), 0)]
        except ValueError:
            parts = _BETWEEN_DOCUMENTS.split(data)
            if len(parts) == 1:
                raise
            return [Entry(parse(part), 0) for part in parts]


def flattened(stream: Iterable[Entry]) -> Iterator[Entry]:
    """`jq --slurp`, and Claude Code's `--output-format json`, put a client's lines in one list."""
    for entry in stream:
        if isinstance(entry.value, list):
            yield from (Entry(item, entry.line) for item in entry.value)
        else:
            yield entry


def seconds(timestamp: Any) -> float:
    """An ISO 8601 time in seconds since the epoch, or 0."""
    try:
        moment = datetime.fromisoformat(string(timestamp))
    except ValueError:
        return 0.0
    return max((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp(), 0.0)


def version_numbers(version: str) -> tuple[int, ...]:
    """`3.0.76-beta.1` as (3, 0, 76), which can be compared."""
    return tuple(map(int, re.findall(r"\d{1,9}", version)[:3]))


def could_matter(fields: Object) -> bool:
    """Whether an unknown entry could hold a message or name one. A title, a mode or a count cannot."""
    return any(
        value and (isinstance(value, dict | list) or _TELLING_KEY.search(key))
        for key, value in fields.items()
    )


def _joined_objects(line: bytes) -> tuple[list[Object], bool]:
    """The whole objects that a line starts with, as two writers can leave it, and whether more follows."""
    values = []
    with contextlib.suppress(ValueError, RecursionError):
        text, decoder, at = line.decode(), json.JSONDecoder(), 0
        while text.startswith("{", at):
            value, at = decoder.raw_decode(text, at)
            values.append(value)
        # Anything else after them means that they were parts of an entry whose start is lost.
        return (values, False) if at == len(text) else ([], True)
    return values, True


def _is_json(line: bytes) -> bool:
    try:
        parse(line)
    except ValueError:
        return not _joined_objects(line)[1]
    return True
