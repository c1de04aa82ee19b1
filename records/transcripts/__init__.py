"""The transcripts that agents leave on disk, as the requests and replies that they stand for."""

import itertools
from collections.abc import Iterator

from headroom_probes.records.files import Location
from headroom_probes.records.model import Record
from headroom_probes.records.transcripts import claude_code, codex, gemini_cli, message_list
from headroom_probes.records.transcripts.entries import Entries

__all__ = ["read_transcript"]

_READERS = (claude_code, codex, gemini_cli, message_list)
_SNIFFED_ENTRIES = 100


def read_transcript(location: Location) -> Iterator[Record] | None:
    """A `capture` exchange for each turn, and a gap for what cannot be read. None if it is no transcript."""
    entries = Entries(location)
    stream = iter(entries)
    head = []
    for entry in itertools.islice(stream, _SNIFFED_ENTRIES):
        head.append(entry)
        for reader in _READERS:
            if reader.recognises(entry.value):
                return entries.with_gaps(reader.read(itertools.chain(head, stream), entries))
    return None
