"""The other files of a client that spreads one conversation over a folder."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from headroom_probes.records.files import UnreadableFile, filesystem, is_url, reading, utf8_blocks
from headroom_probes.records.importers.transcripts.entries import Entries, Entry
from headroom_probes.records.protocols.bodies import parse

_EVENT = re.compile(r"(?:event-)?(\d+)(?:-[\w-]+)?\.json")


def event_number(location: str) -> int | None:
    """The number of a file in an OpenHands conversation's `events` folder, which holds one event a file."""
    path = Path(location)
    found = _EVENT.fullmatch(path.name) if path.parent.name == "events" else None
    return int(found[1]) if found else None


def event_files(entries: Entries) -> Iterator[Entry]:
    """Every event in the folder, in order."""
    numbered = {
        int(found[1]): found[0] for found in map(_EVENT.fullmatch, names_beside(entries.location)) if found
    }
    if missing := max(numbered) + 1 - len(numbered):
        entries.skip(0, f"{missing} of the events in its folder are missing")
    for _, name in sorted(numbered.items()):
        if (event := read_beside(entries, name)) is not None:
            yield Entry(event, 0)


def has_first_event(location: str) -> bool:
    return any(found and int(found[1]) == 0 for found in map(_EVENT.fullmatch, names_beside(location)))


def names_beside(location: str) -> list[str]:
    with reading(location):
        if is_url(location):
            fs, path = filesystem(location)
            return [name.rpartition("/")[2] for name in fs.ls(path.rpartition("/")[0], detail=False)]
        return [path.name for path in Path(location).parent.iterdir()]


def read_beside(entries: Entries, name: str) -> Any:
    """The JSON in a file of the transcript's folder. None, with a gap, if it cannot be read."""
    location = entries.location.removesuffix(Path(entries.location).name) + name
    try:
        return parse(b"".join(utf8_blocks(location)))
    except (UnreadableFile, ValueError) as error:
        entries.skip(0, f"{name}: {error}")
        return None
