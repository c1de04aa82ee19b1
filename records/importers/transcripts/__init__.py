"""The transcripts that agents leave on disk, as the requests and replies that they stand for."""

import itertools
from collections.abc import Iterator

from headroom_probes.records.files import Location
from headroom_probes.records.importers.transcripts import (
    atif,
    claude_code,
    cline,
    cline_sessions,
    codex,
    copilot_cli,
    event_files,
    gemini_cli,
    message_list,
    opencode,
    openhands,
    openhands_sdk,
    otel,
    pi,
)
from headroom_probes.records.importers.transcripts.companions import is_companion
from headroom_probes.records.importers.transcripts.entries import Entries, flattened
from headroom_probes.records.model import Record

__all__ = ["read_transcript"]

_CLIENTS = (
    *(claude_code, codex, gemini_cli, opencode, copilot_cli, pi, cline_sessions),
    *(openhands, openhands_sdk, atif, otel),
)
_LISTS = (cline, message_list)
"""For these, a JSON list is one conversation."""
_SNIFFED_ENTRIES = 100
"""A transcript can open with many entries that do not tell which client wrote it."""


def read_transcript(location: Location) -> Iterator[Record] | None:
    """A `capture` exchange for each turn, and a gap for what cannot be read. None if it is no transcript."""
    entries = Entries(location)
    if opencode.is_store(location):
        return entries.with_gaps(opencode.read(opencode.exports(entries), entries))
    first_event = event_files.first_beside(entries.location)
    if first_event not in (None, entries.location) or is_companion(entries.location):
        return iter(())
    stream = event_files.read_all(entries) if first_event else iter(entries)
    head = []
    for entry in itertools.islice(stream, _SNIFFED_ENTRIES):
        head.append(entry)
        whole = itertools.chain(head, stream)
        for client in _CLIENTS:
            if any(client.recognises(item.value) for item in flattened([entry])):
                return entries.with_gaps(client.read(flattened(whole), entries))
        for client in _LISTS:
            if client.recognises(entry.value):
                return entries.with_gaps(client.read(whole, entries))
    return None
