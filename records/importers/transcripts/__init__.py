"""The transcripts that agents leave on disk, as the requests and replies that they stand for."""

import itertools
from collections.abc import Iterable, Iterator
from pathlib import PurePath

from headroom_probes.records.files import Location
from headroom_probes.records.importers.transcripts import (
    atif,
    beside,
    claude_code,
    cline,
    cline_sessions,
    codex,
    copilot_cli,
    gemini_cli,
    message_list,
    opencode,
    openhands,
    openhands_sdk,
    openhands_state,
    otel,
    pi,
)
from headroom_probes.records.importers.transcripts.entries import Entries, Entry
from headroom_probes.records.importers.transcripts.relatives import find_relative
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
    if _is_read_with_another(entries.location):
        return iter(())
    is_first_event = beside.event_number(entries.location) == 0 and _holds_openhands_event(location)
    stream = beside.event_files(entries) if is_first_event else iter(entries)
    head = []
    for entry in itertools.islice(stream, _SNIFFED_ENTRIES):
        head.append(entry)
        whole = itertools.chain(head, stream)
        for client in _CLIENTS:
            if any(client.recognises(item.value) for item in _flattened([entry])):
                return entries.with_gaps(client.read(_flattened(whole), entries))
        for client in _LISTS:
            if client.recognises(entry.value):
                return entries.with_gaps(client.read(whole, entries))
    return None


def _is_read_with_another(location: str) -> bool:
    """Whether the file is part of a conversation that is read from another file in its folder."""
    path = PurePath(location)
    if path.name in cline.COMPANIONS:
        return cline.HISTORY in beside.names_beside(location)
    if cline_sessions.is_companion(location):
        return True
    if path.name == openhands_state.STATE:
        return bool(find_relative(location, openhands_state.FIRST_EVENT))
    # OpenHands keeps a second copy of its events, in pages.
    if path.parent.name == "event_cache":
        return _holds_openhands_event(location)
    is_later_event = bool(beside.event_number(location)) and _holds_openhands_event(location)
    return is_later_event and beside.has_first_event(location)


def _holds_openhands_event(location: Location) -> bool:
    first = itertools.islice(_flattened(Entries(location)), 1)
    return any(openhands.recognises(event) or openhands_sdk.is_event(event) for event, _ in first)


def _flattened(stream: Iterable[Entry]) -> Iterator[Entry]:
    """`jq --slurp`, and Claude Code's `--output-format json`, put a client's lines in one list."""
    for entry in stream:
        if isinstance(entry.value, list):
            yield from (Entry(item, entry.line) for item in entry.value)
        else:
            yield entry
