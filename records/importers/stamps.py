"""Some transcripts are read with the files beside them, so a change to any of those must void the cache."""

import contextlib
import hashlib
import os
import re
from pathlib import Path

from headroom_probes.records.files import filesystem, is_url, reading

# Not taken from the readers, which are imported only when a file needs them.
_HISTORY = re.compile(r"(?:[/\\]api_conversation_history|\.messages)\.json(?:\.\w+)?\Z")
_EVENT = re.compile(r"[/\\](?:events[/\\]\d+|event-\d+(?:-[\w-]+)?)\.json(?:\.\w+)?\Z")
_LAST_PART = re.compile(r"[^/\\]+[/\\]?\Z")


def folders_read_with(location: str) -> list[str]:
    """For a history of Cline or Roo Code its folder, and for OpenHands' event the one above too."""
    if _EVENT.search(location):
        return [folder := _LAST_PART.sub("", location), _LAST_PART.sub("", folder)]
    return [_LAST_PART.sub("", location)] if _HISTORY.search(location) else []


def folder_stamp(folder: str) -> str:
    """Changes when a file in the folder is added, changed or removed."""
    stamps = []
    if is_url(folder):
        with reading(folder):
            fs, path = filesystem(folder)
            stamps = [repr(details) for details in fs.ls(path, detail=True)]
    else:
        # The reader reports a folder or a file that cannot be read.
        with contextlib.suppress(OSError), os.scandir(folder) as files:
            for file in files:
                with contextlib.suppress(OSError):
                    stamps.append(f"{file.name!a}:{file_stamp(Path(file).stat())}")
    return hashlib.sha256(ascii(sorted(stamps)).encode()).hexdigest()


def log_stamp(path: Path) -> str:
    """While an SQLite database is in use, as opencode's is, its latest changes are only in its log."""
    try:
        return file_stamp(Path(f"{path}-wal").stat())
    except OSError:
        return ""


def file_stamp(status: os.stat_result) -> str:
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}"
