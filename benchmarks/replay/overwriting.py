"""Finds the files of an earlier replay, which a new one may replace."""

import contextlib
import re
from collections.abc import Iterable
from pathlib import Path

from headroom_probes.records.errors import ProbesError
from headroom_probes.records.files import open_raw
from headroom_probes.records.importers.sources import Source, read
from headroom_probes.records.model import Exchange, Gap
from headroom_probes.records.storage.frames import MAGIC, SUFFIX
from headroom_probes.records.storage.locks import is_held
from headroom_probes.records.text.secrets import mask_secrets

_FOLDER_NAME_LENGTH = 60
"""A compressor's name can be a whole shell command."""


def subfolder_name(compressor: str) -> str:
    """Where a replay of several compressors puts this one's recording. A number follows if it is taken."""
    name = re.sub(r"[^a-z0-9.]+", "-", mask_secrets(compressor).lower())
    return name[:_FOLDER_NAME_LENGTH].strip("-.") or "compressor"


def require_no_records(folder: Path, *, or_else: str = "delete that one") -> None:
    """Two runs in one folder would be added up as one."""
    if any(folder.rglob(f"*{SUFFIX}")):
        raise ProbesError(f"{folder} already holds a recording. Name another folder, or {or_else}.")


def earlier_replay(folder: Path, inputs: Iterable[Source]) -> list[Path]:
    """The record files in `folder`. Raises unless every one can be removed, and made again by a replay."""
    being_read = {Path(source.location).resolve() for source in inputs}
    files = sorted(folder.rglob(f"*{SUFFIX}"))
    for file in files:
        if reason := _why_it_must_stay(file, folder, being_read):
            raise ProbesError(f"Cannot overwrite {folder}: {file} {reason}. Name another folder.")
    return files


def remove(files: list[Path], folder: Path) -> None:
    """Also removes each compressor's subfolder, if that leaves it empty."""
    for file in files:
        try:
            file.unlink(missing_ok=True)
        except OSError as error:
            raise ProbesError(f"Cannot remove {file}: {error.strerror}.") from error
    for subfolder in {file.parent for file in files} - {folder}:
        with contextlib.suppress(OSError):
            subfolder.rmdir()


def _why_it_must_stay(file: Path, folder: Path, being_read: set[Path]) -> str:
    if file.resolve() in being_read:
        return "is part of the input"
    if file.is_symlink() or not file.is_file() or folder not in file.parents[:2]:
        return "was not put there by a replay"
    with open_raw(file) as raw:
        head = raw.read(len(MAGIC))
    if not MAGIC.startswith(head):
        return "is not a record file"
    if is_held(file):
        return "is still being written"
    compressors, is_damaged = set(), False
    for record in read(file) if head == MAGIC else ():
        if isinstance(record, Exchange):
            if record.mode != "replay":
                return "holds recorded traffic, which no replay can make again"
            compressors.add(record.compressor)
        is_damaged |= isinstance(record, Gap) and record.kind != "notice" and str(file) in record.where
    if is_damaged and not compressors:
        return "is damaged, and may hold recorded traffic"
    names = {file.parent.name, re.sub(r"-\d+$", "", file.parent.name)}
    if file.parent != folder and any(subfolder_name(each) not in names for each in compressors):
        return "belongs to another replay, which has a folder of its own"
    return ""
