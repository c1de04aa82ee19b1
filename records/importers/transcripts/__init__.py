"""The transcripts that agents leave on disk, as the requests and replies that they stand for."""

import itertools
from collections.abc import Iterable, Iterator

from headroom_probes.records.files import Location
from headroom_probes.records.importers.transcripts import claude_code, codex, gemini_cli, message_list
from headroom_probes.records.importers.transcripts.entries import Entries, Entry
from headroom_probes.records.model import Record

__all__ = ["read_transcript"]

_CLIENTS = (claude_code, codex, gemini_cli)
_SNIFFED_ENTRIES = 100
"""A transcript can open with many entries that do not tell which client wrote it."""


def read_transcript(location: Location) -> Iterator[Record] | None:
    """A `capture` exchange for each turn, and a gap for what cannot be read. None if it is no transcript."""
    entries = Entries(location)
    stream = iter(entries)
    head = []
    for entry in itertools.islice(stream, _SNIFFED_ENTRIES):
        head.append(entry)
        whole = itertools.chain(head, stream)
        for client in _CLIENTS:
            if any(client.recognises(item.value) for item in _flattened([entry])):
                return entries.with_gaps(client.read(_flattened(whole), entries))
        if message_list.recognises(entry.value):
            return entries.with_gaps(message_list.read(whole, entries))
    return None


def _flattened(stream: Iterable[Entry]) -> Iterator[Entry]:
    """`jq --slurp`, and Claude Code's `--output-format json`, put a client's lines in one list."""
    for value, line in stream:
        yield from (Entry(item, line) for item in (value if isinstance(value, list) else [value]))
