"""OpenHands' folder of events, one a file. The whole folder is read with the first file that holds one."""

import functools
import itertools
from collections.abc import Iterator
from pathlib import Path

from headroom_probes.records.files import UnreadableFile, is_url, reading
from headroom_probes.records.importers.transcripts import openhands, openhands_sdk
from headroom_probes.records.importers.transcripts.beside import (
    event_number,
    files_in,
    folder_of,
    plain_name,
    read_companion,
)
from headroom_probes.records.importers.transcripts.entries import Entries, Entry, flattened


def holds_event(location: str) -> bool:
    first = itertools.islice(flattened(Entries(location)), 1)
    return any(openhands.recognises(event) or openhands_sdk.is_event(event) for event, _ in first)


def first_beside(location: str) -> str | None:
    """The file that this one is read with. None if this one is no event."""
    if event_number(location) is None or not holds_event(location):
        return None
    folder = folder_of(location)
    with reading(folder):
        stamp = str(hash(tuple(files_in(folder))) if is_url(folder) else Path(folder).stat().st_mtime_ns)
    return _first_in(folder, stamp)


def read_all(entries: Entries) -> Iterator[Entry]:
    """Every event in the folder, in order."""
    files = _numbered(folder_of(entries.location))
    numbers = {number for number, _ in files}
    if missing := max(numbers, default=-1) + 1 - len(numbers):
        entries.skip(0, f"{missing} of the events in its folder are missing")
    if len(files) > len(numbers):
        entries.skip(0, "events in its folder share a number, so they may be of several conversations")
    for _, file in files:
        if (event := read_companion(entries, file, dict | list)) is not None:
            yield Entry(event, 0)


@functools.lru_cache(maxsize=8)
def _first_in(folder: str, stamp: str) -> str | None:
    """Each of a folder's thousands of files asks, so the answer is kept until the folder's stamp changes."""
    for _, file in _numbered(folder):
        try:
            if holds_event(file):
                return file
        except UnreadableFile:
            # `read_all` counts it.
            continue
    return None


def _numbered(folder: str) -> list[tuple[int, str]]:
    # A compressed copy beside its original is left out.
    files = {plain_name(file): file for file in reversed(files_in(folder))}.values()
    return sorted((number, file) for file in files if (number := event_number(file)) is not None)
