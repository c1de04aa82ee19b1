"""Chooses what `replay` reads: the paths given, the clients' usual folders, or plain tool outputs."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from headroom_probes.records.errors import NothingMeasured, ProbesError
from headroom_probes.records.files import is_url
from headroom_probes.records.importers.sources import NOT_RECOGNISED, Source, find_sources, read_source
from headroom_probes.records.importers.transcripts import otel
from headroom_probes.records.importers.usual_folders import usual_places
from headroom_probes.records.model import Gap


class Selection(NamedTuple):
    sources: list[Source]
    remarks: list[str]
    """Each choice that was made for the user, to be shown before the work starts."""


def select_sources(paths: Sequence[str], *, plain: bool = False) -> Selection:
    if not paths:
        if plain:
            raise ProbesError("--plain needs a PATH: the folder of tool outputs.")
        return _usual()
    sources = find_sources(paths)
    if not plain and any(source.named or _is_recognised(source) for source in sources):
        return Selection(sources, [])
    why = "" if plain else f" No recording or transcript is in {', '.join(paths)}."
    remark = f"{_files(len(sources))} as plain tool output, each text file as one result.{why}"
    return Selection(_as_plain(sources, paths), [remark])


def _as_plain(sources: list[Source], paths: Sequence[str]) -> list[Source]:
    """Named by their paths inside the folder, so that a baseline holds wherever that folder is."""
    local = [Path(path).absolute() for path in paths if not is_url(path)]
    root = Path(os.path.commonpath(local) if local else os.sep)
    folder = root if root.is_dir() else root.parent
    names = (each.name if is_url(each.location) else os.path.relpath(each.name, folder) for each in sources)
    return [msgspec.structs.replace(each, plain=name) for each, name in zip(sources, names, strict=True)]


def _usual() -> Selection:
    places = usual_places()
    found = [(place, files) for place in dict.fromkeys(places) if (files := place.files())]
    if not found:
        clients = ", ".join(dict.fromkeys(place.client for place in places))
        raise NothingMeasured(f"No transcripts are in the usual folders of {clients}. Give a PATH.")
    sources = find_sources(file for _, files in found for file in files)
    return Selection(
        # The user named none of them, so one that cannot be read is counted, and does not end the run.
        [msgspec.structs.replace(source, named=False) for source in sources],
        [f"{place.folder} ({place.client}, {_files(len(files))})" for place, files in found],
    )


def _is_recognised(source: Source) -> bool:
    """A damaged transcript, an empty recording and an archive count: none is a tool's output."""
    match next(read_source(source), None):
        case Gap(kind="notice", reason=reason):
            return reason not in (NOT_RECOGNISED, otel.NO_REQUEST)
    return True


def _files(number: int) -> str:
    return f"{number:,} file{'' if number == 1 else 's'}"
