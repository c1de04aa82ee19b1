"""Finds the files that a transcript refers to, such as the session that it was forked from."""

import glob
import posixpath
import re
from pathlib import Path

from headroom_probes.records.files import filesystem, is_url, reading

_ID = re.compile(r"[\w-]{1,200}")


def find_relative(location: str, pattern: str, *ids: str) -> str | None:
    """Another file that matches `pattern`, which starts at the folder of `location` and has a `{}` an id."""
    return min(find_relatives(location, pattern, *ids), default=None)


def find_relatives(location: str, pattern: str, *ids: str) -> list[str]:
    # The ids come from the file, and must not lead anywhere else.
    if not all(map(_ID.fullmatch, ids)):
        return []
    pattern = pattern.format(*ids)
    with reading(location):
        if is_url(location):
            fs, path = filesystem(location)
            names = fs.glob(posixpath.normpath(f"{glob.escape(posixpath.dirname(path))}/{pattern}"))
            found = [fs.unstrip_protocol(name) for name in names if name != path]
        else:
            own = Path(location).resolve()
            files = (file.resolve() for file in own.parent.glob(pattern) if file.is_file())
            found = [str(file) for file in files if file != own]
    return sorted(found)


def missing_parent(id: str) -> str:
    return (
        f"the history that it took from session {id[:80]!r} was not found, so its requests lack their start"
    )
