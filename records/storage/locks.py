"""Tells a file whose writer is still running from one whose writer is gone.

A writer holds a lock, which the system releases however the writer ends. A copy of the file has no lock,
nor has one in an object store or on Windows, so those are never taken to have a running writer.
"""

import contextlib
import io
import os
import sys
import weakref
from pathlib import Path

_held: weakref.WeakSet[io.FileIO] = weakref.WeakSet()


def hold(path: Path) -> io.FileIO | None:
    """Locks the file until what this returns is closed. None where the filesystem has no locks."""
    if sys.platform == "win32":
        return None
    import fcntl

    with contextlib.suppress(OSError), contextlib.ExitStack() as on_failure:
        lock = on_failure.enter_context(io.FileIO(path, "r+"))
        fcntl.flock(lock, fcntl.LOCK_EX)
        on_failure.pop_all()
        _held.add(lock)
        return lock
    return None


def is_held(path: Path) -> bool:
    if sys.platform == "win32":
        return False
    import fcntl

    try:
        with io.FileIO(path) as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def _close_in_child() -> None:
    """A forked child shares its parent's locks, and would make a killed writer look alive."""
    for lock in list(_held):
        lock.close()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_close_in_child)
