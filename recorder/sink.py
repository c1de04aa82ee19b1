"""Takes records from the request path and writes them on a thread of its own."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from headroom_probes.recorder.folder import Counts, Folder
from headroom_probes.recorder.lookups import Lookups, open_store
from headroom_probes.recorder.redact import Redactor
from headroom_probes.records.model import Exchange, Gap, Lookup, Record

type Item = Record | Callable[[], Iterable[Record]]

# Past either bound, items are dropped and counted, so that a slow disk cannot exhaust memory.
QUEUE_ITEMS = 10_000
QUEUE_BYTES = 256 * 2**20

_COMMIT_AFTER = 0.1
"""Seconds. A burst shares one frame, and a record is still on disk within the promised half second."""
_SLOW_BYTES = 2**20
"""An item this large is slow to parse, so what is waiting is committed first."""
_RETRY_AFTER = 1.0
"""Seconds between attempts to write to a failing disk."""


def fault_gap(error: Exception) -> Gap:
    """Counts a request that the recorder raised on. The error's message is left out: it may quote a key."""
    return Gap("unreadable", f"the recorder failed on it ({type(error).__name__})")


class _Queued(NamedTuple):
    item: Item
    size: int


class Sink:
    """Records to `folder`. Raises ProbesError at once if that is unwritable, or `store` is unusable.

    `redact` replaces secrets in content. `max_bytes` caps the folder by removing its oldest record files.
    `store` is Headroom's database or its URL, in which each new marker is looked up once.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        *,
        redact: bool = False,
        max_bytes: int | None = None,
        store: str | os.PathLike[str] | None = None,
    ) -> None:
        opened = open_store(os.fspath(store)) if store else None
        self._folder = Folder(folder, max_bytes)
        self._redactor = Redactor() if redact else None
        self._lookups = Lookups(opened, self._put_answer) if opened else None
        self._changed = threading.Condition()
        self._queue: deque[_Queued] = deque()
        self._queued_bytes = 0
        self._drops = self._expected = 0
        self._closing = False
        self._commit_at: float | None = None
        self._thread = threading.Thread(target=self._run, name="probes-writer", daemon=True)
        self._thread.start()

    @property
    def counts(self) -> Counts:
        """The exchanges that are safe on disk, and what was dropped or could not be read or written."""
        return self._folder.counts

    @property
    def files(self) -> tuple[Path, ...]:
        """The files that this sink has written and that are still there, oldest first."""
        return tuple(filter(os.path.exists, self._folder.files))

    def put(self, item: Item, *, size: int = 0) -> None:
        """Queue a record, or a function that gives records on the writer's thread. Never blocks or raises.

        `size` is the bytes that the item keeps alive while it waits.
        """
        with self._changed:
            if self._closing:
                return
            # An item of any size fits while no other bytes are waiting.
            too_large = size and self._queued_bytes and self._queued_bytes + size > QUEUE_BYTES
            if too_large or len(self._queue) >= QUEUE_ITEMS:
                self._drops += 1
            else:
                self._queue.append(_Queued(item, size))
                self._queued_bytes += size
            self._changed.notify()

    def expect(self, change: int) -> None:
        """Adds to the number of requests that are held back from `put`, so that a kill can be counted."""
        with self._changed:
            self._expected += change
            if not self._queue:
                # An item with no record, for the commit that follows it.
                self._queue.append(_Queued(list, 0))
            self._changed.notify()

    def close(self) -> None:
        """Write what is queued and close the file. Later items are ignored."""
        with self._changed:
            self._closing = True
            self._changed.notify()
        self._thread.join()

    def _put_answer(self, answer: Lookup | Gap) -> None:
        # Not `put`: `Lookups` has its own bound, and its answers must still get in while the sink closes.
        with self._changed:
            self._queue.append(_Queued(answer, 0))
            self._changed.notify()

    def _run(self) -> None:
        self._drain()
        if self._lookups:
            self._commit()
            self._lookups.close()
            self._drain()
        self._commit()
        self._folder.close()

    def _drain(self) -> None:
        while True:
            with self._changed:
                wait = None if self._commit_at is None else self._commit_at - time.monotonic()
                self._changed.wait_for(lambda: self._queue or self._drops or self._closing, wait)
                drops, self._drops = self._drops, 0
                queued = self._queue.popleft() if self._queue else None
                if queued:
                    self._queued_bytes -= queued.size
                elif self._closing and not drops:
                    return
            if drops:
                self._folder.write(Gap("dropped", "the write queue was full", drops))
            if queued and queued.size >= _SLOW_BYTES:
                self._commit()
            if queued or drops:
                self._commit_at = min(self._commit_at or float("inf"), time.monotonic() + _COMMIT_AFTER)
            if queued:
                self._take(queued.item)
                del queued
            if self._commit_at is not None and time.monotonic() >= self._commit_at:
                self._commit()

    def _commit(self) -> None:
        self._folder.commit()
        self._folder.waiting.update(self._expected)
        # The count of what a full disk cost must reach the recording even if no more traffic comes.
        self._commit_at = time.monotonic() + _RETRY_AFTER if self._folder.is_failing else None

    def _take(self, item: Item) -> None:
        try:
            for record in item() if callable(item) else (item,):
                self._folder.write(self._redactor.redact(record) if self._redactor else record)
                if self._lookups and isinstance(record, Exchange):
                    self._lookups.ask(record)
        except Exception as error:  # noqa: BLE001 - counted, and the next item goes on
            self._folder.write(fault_gap(error))
