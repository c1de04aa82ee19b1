"""The other files of a client that spreads one conversation over a folder. Any of them may be compressed."""

import os
import re
from pathlib import PurePath
from types import UnionType
from typing import Any

from headroom_probes.records.files import UnreadableFile, filesystem, is_url, reading, utf8_blocks
from headroom_probes.records.importers.transcripts.entries import Entries
from headroom_probes.records.protocols.bodies import parse

_PACKED_SUFFIXES = (".gz", ".zst", ".xz", ".bz2")
_EVENT = re.compile(r"(?:event-)?(\d{1,18})(?:-[\w-]+)?\.json")
_SDK_EVENT = re.compile(r"event-\d{5,}-[\w-]+\.json")


def plain_name(location: str) -> str:
    """The name that the file had before it was compressed."""
    path = PurePath(location)
    return path.stem if path.suffix in _PACKED_SUFFIXES else path.name


def event_number(location: str) -> int | None:
    """The number of a file in an OpenHands conversation's `events` folder, which holds one event a file."""
    name = plain_name(location)
    # The SDK's names are telling enough to be known in a folder that was renamed.
    is_event = PurePath(location).parent.name == "events" or _SDK_EVENT.fullmatch(name)
    found = _EVENT.fullmatch(name) if is_event else None
    return int(found[1]) if found else None


def folder_of(location: str) -> str:
    """With its last separator, so that a name can be added to it."""
    return location.removesuffix(PurePath(location).name)


def files_in(folder: str) -> list[str]:
    with reading(folder):
        if is_url(folder):
            fs, path = filesystem(folder)
            names = [name.rpartition("/")[2] for name in fs.ls(path, detail=False)]
        else:
            names = os.listdir(folder or ".")  # noqa: PTH208
    return [folder + name for name in sorted(names)]


def find_beside(location: str, name: str) -> str | None:
    """The file of this name in the same folder, or else a compressed copy of it."""
    folder = folder_of(location)
    exists = files_in(folder).__contains__ if is_url(location) else os.path.lexists
    return next(filter(exists, (folder + name + suffix for suffix in ("", *_PACKED_SUFFIXES))), None)


def read_json(location: str) -> Any:
    return parse(b"".join(utf8_blocks(location)))


def read_companion(entries: Entries, location: str | None, form: type | UnionType) -> Any:
    """The JSON in another file of the transcript. None if there is none, and with a gap if it is bad."""
    if location is None:
        return None
    try:
        if isinstance(value := read_json(location), form):
            return value
        fault = "not in the form that the client writes"
    except (UnreadableFile, ValueError) as error:
        fault = str(error)
    entries.skip(0, f"{PurePath(location).name}: {fault}")
    return None
