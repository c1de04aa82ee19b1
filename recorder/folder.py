"""Keeps a recording going through a full disk and a deleted folder, and under its cap."""

import contextlib
import logging
import os
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from headroom_probes.records.errors import ProbesError
from headroom_probes.records.model import Exchange, Gap, GapKind, Record
from headroom_probes.records.storage.unwritten import UnwrittenCount
from headroom_probes.records.storage.writer import DEFAULT_FILE_BYTES, FILE_NAME, WriteError, Writer

# The cap removes whole files, so each is a small part of it.
_FILES_UNDER_CAP = 8

_log = logging.getLogger(__name__)


class Counts(NamedTuple):
    recorded: int = 0
    skipped: int = 0


class Folder:
    """A writer that never raises once it is open, and records what it lost. Not thread-safe."""

    def __init__(self, path: str | os.PathLike[str], max_bytes: int | None) -> None:
        if max_bytes is not None and max_bytes <= 0:
            raise ProbesError(f"The cap on disk use must be more than 0 bytes, not {max_bytes}.")
        self._max_bytes = max_bytes
        file_bytes = DEFAULT_FILE_BYTES if max_bytes is None else max_bytes // _FILES_UNDER_CAP
        self._writer = Writer(
            Path(path).expanduser().absolute(), max_file_bytes=min(file_bytes, DEFAULT_FILE_BYTES)
        )
        self._lost = UnwrittenCount(self._writer.directory, "lost")
        self.waiting = UnwrittenCount(self._writer.directory, "waiting")
        self._pending: list[Record] = []
        # Gaps are added up, so that a long fault costs one row and no memory.
        self._gaps: Counter[tuple[GapKind, str, str]] = Counter()
        self._older: tuple[Path | None, int] = (None, 0)
        """The file that was being written when the others were last measured, and their size."""
        self._newest: Path | None = None
        """The file with the last exchange, which is never deleted to make room."""
        self._warned = False
        self.counts = Counts()
        self.files: tuple[Path, ...] = ()
        self._note_file()
        self.is_failing = False

    def write(self, record: Record) -> None:
        if isinstance(record, Gap):
            self._gaps[record.kind, record.reason, record.where] += record.count
            if record.kind != "notice":
                self.counts = self.counts._replace(skipped=self.counts.skipped + record.count)
            return
        try:
            self._append(record)
        except WriteError as error:
            self._pending.append(record)
            self._recover(error)
        else:
            self._pending.append(record)

    def commit(self) -> None:
        try:
            self._writer.commit()
        except WriteError as error:
            self._recover(error)
        self._count_committed(len(self._pending))
        self._write_gaps()
        self._keep_under_cap()

    def close(self) -> None:
        self.commit()
        self._write_gaps()
        with contextlib.suppress(WriteError):
            self._writer.close()
        self._lost.close()
        self.waiting.close()

    def _append(self, record: Record) -> None:
        try:
            self._writer.write(record)
        finally:
            self._note_file()

    def _note_file(self) -> None:
        if (path := self._writer.path) and path not in self.files[-1:]:
            self.files = (*filter(os.path.exists, self.files), path)

    def _recover(self, error: WriteError) -> None:
        """Writes a failed commit's records again, to a new file, in case the old one was deleted."""
        self._count_committed(len(self._pending) - error.lost)
        if error.deleted:
            self.write(Gap("notice", "the file being written was deleted, and a new one was started"))
        while self._pending:
            try:
                self._append(self._pending[0])
                self._writer.commit()
            except WriteError as again:
                if isinstance(self._pending.pop(0), Exchange):
                    self.write(Gap("dropped", f"could not be written: {again.reason}"))
                self._fail(again)
            else:
                self._count_committed(1)

    def _count_committed(self, committed: int) -> None:
        if recorded := sum(isinstance(record, Exchange) for record in self._pending[:committed]):
            self.counts = self.counts._replace(recorded=self.counts.recorded + recorded)
            self._newest, self._warned = self._writer.path, False
        del self._pending[:committed]

    def _write_gaps(self) -> None:
        try:
            for (kind, reason, where), count in list(self._gaps.items()):
                self._append(Gap(kind, reason, count, where))
                self._writer.commit()
                del self._gaps[kind, reason, where]
        except WriteError as error:
            self._fail(error)
        else:
            self.is_failing = False
            self._writer.close_abandoned()
        self._lost.update(sum(count for (kind, _, _), count in self._gaps.items() if kind != "notice"))

    def _fail(self, error: WriteError) -> None:
        if not self._warned:
            _log.warning("%s Requests still go through, and those not recorded are counted.", error)
        self.is_failing = self._warned = True

    def _keep_under_cap(self) -> None:
        current = self._writer.path
        if self._max_bytes is None or current is None:
            return
        with contextlib.suppress(OSError):
            room = self._max_bytes - current.stat().st_size
            if self._older[0] == current and self._older[1] <= room:
                return
            older = sorted(_record_files(current))
            total = sum(size for _, size, _ in older)
            for _, size, file in older:
                if total <= room or file == self._newest:
                    break
                file.unlink(missing_ok=True)
                total -= size
                self.write(Gap("notice", "an older file was removed to stay under the cap on disk use"))
            self._older = (current, total)


def _record_files(current: Path) -> list[tuple[int, int, Path]]:
    """When each other file that a writer made here was last written, and its size."""
    found = []
    for file in current.parent.iterdir():
        if file != current and FILE_NAME.fullmatch(file.name):
            with contextlib.suppress(FileNotFoundError):
                status = file.lstat()
                found.append((status.st_mtime_ns, status.st_size, file))
    return found
