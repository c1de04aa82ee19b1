"""Counts the requests that a recorder has not written, in the name of an empty file.

Renaming takes no room on a full disk, and the name is still there after a kill.
"""

import contextlib
import io
import re
import secrets
from pathlib import Path
from typing import Literal

from headroom_probes.records.model import Gap
from headroom_probes.records.storage import locks

FILE_NAME = re.compile(r"probes-[0-9a-f]{12}\.(?P<count>\d{1,12})\.(?P<state>lost|waiting)")


class UnwrittenCount:
    """`lost` requests will never be written. `waiting` ones will be, unless the recorder is killed."""

    def __init__(self, directory: Path, state: Literal["lost", "waiting"]) -> None:
        self._directory, self._state, self._id = directory, state, secrets.token_hex(6)
        self._count = 0
        self._lock: io.FileIO | None = None

    def update(self, count: int) -> None:
        """Never raises: what fails is tried again at the next call. With 0 there is no file."""
        if count == self._count:
            return
        with contextlib.suppress(OSError):
            if not self._path(self._count).exists():
                self._release()
                self._path(self._count).touch(0o600)
                self._lock = locks.hold(self._path(self._count))
            if count:
                self._path(self._count).rename(self._path(count))
            else:
                self._path(self._count).unlink()
                self._release()
            self._count = count

    def close(self) -> None:
        self._release()

    def _path(self, count: int) -> Path:
        return self._directory / f"probes-{self._id}.{count}.{self._state}"

    def _release(self) -> None:
        if self._lock:
            self._lock.close()


def counted_gap(name: re.Match[str], where: str, *, being_written: bool) -> Gap:
    """What a file whose name matches `FILE_NAME` stands for."""
    count = int(name["count"])
    if not count or (being_written and name["state"] == "waiting"):
        return Gap("notice", "requests are still waiting to be recorded", count, where)
    if name["state"] == "lost":
        return Gap("dropped", "the recorder could not write to its disk", count, where)
    return Gap("dropped", "still waiting for the compressor when the recorder was killed", count, where)
