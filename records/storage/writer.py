"""Writes records to a recording: one file at a time, append-only and private."""

import contextlib
import io
import itertools
import os
import re
import secrets
import time
from pathlib import Path
from typing import BinaryIO, Self

import msgspec
import zstandard

from headroom_probes.records.errors import ProbesError
from headroom_probes.records.model import Gap, Record
from headroom_probes.records.storage import endings, frames, locks
from headroom_probes.records.storage.encoding import COMMIT_ROWS, Encoder

DEFAULT_FILE_BYTES = 64 * 2**20
"""A reader loads a file whole, so a new one is started at this size."""
FILE_NAME = re.compile(r"probes-\d{8}T\d{6}\.\d{6}-[0-9a-f]{6}" + re.escape(frames.SUFFIX))
"""The names that a writer gives its files."""

# A reader holds one file's texts and a writer their digests, so these bound the memory of both.
_FILE_TEXT_BYTES = 128 * 2**20
_FILE_TEXTS = 40_000
# This bounds what a kill or one damaged frame can lose, when the caller does not commit.
_COMMIT_TEXT_BYTES = 4 * 2**20
_DELETED = "the file was deleted"


class WriteError(ProbesError):
    """Records could not be written. The writer starts a new file at its next write."""

    def __init__(self, message: str, reason: str = "", lost: int = 0) -> None:
        super().__init__(message)
        self.reason = reason
        """The cause alone, with no path in it."""
        self.lost = lost
        """How many of the last records that the writer was given did not reach the disk."""

    @property
    def deleted(self) -> bool:
        return self.reason == _DELETED


class Writer:
    """Appends records to `directory`. Not thread-safe. Records are safe from a kill once committed."""

    _ZSTD_LEVEL = 6

    def __init__(self, directory: str | os.PathLike[str], *, max_file_bytes: int = DEFAULT_FILE_BYTES):
        self.directory = Path(directory)
        self.path: Path | None = None
        """The file being written, or the last one."""
        self._max_file_bytes = max_file_bytes
        self._compressor = zstandard.ZstdCompressor(level=self._ZSTD_LEVEL, write_checksum=True)
        self._file: BinaryIO | None = None
        self._lock: io.FileIO | None = None
        self._is_full = False
        self._abandoned: list[tuple[Path, int, int]] = []
        """Each file that a failed commit left unclosed, with its number of commits and its size."""
        self._encoder = Encoder()
        self._commits = self._size = self._committed_text_bytes = 0
        # Open now, so that an unwritable folder fails at start-up.
        self._open()

    def write(self, record: Record) -> None:
        if self._file is None or self._is_full:
            # A full file stays open until now, so that a kill never leaves only closed files behind.
            try:
                self.close()
            except WriteError as error:
                error.lost += 1
                raise
            self._open(lost=1)
        self._encoder.add(record)
        pending = self._encoder.text_bytes - self._committed_text_bytes
        if pending >= _COMMIT_TEXT_BYTES or self._encoder.pending_rows >= COMMIT_ROWS:
            self.commit()

    def commit(self) -> None:
        if self._file is None or not self._encoder.pending_rows:
            return
        size = self._append(self._file)
        encoder = self._encoder
        self._is_full = (
            size >= self._max_file_bytes
            or encoder.text_bytes >= _FILE_TEXT_BYTES
            or encoder.text_count >= _FILE_TEXTS
        )

    def close(self) -> None:
        if self._file is not None:
            self._append(self._file, closed=True)
            self._release()

    def close_abandoned(self) -> None:
        """Closes the files that failed commits left. Call it only once what they lost is on record."""
        for entry in list(self._abandoned):
            path, commits, size = entry
            end = frames.pack(msgspec.msgpack.encode(Encoder().take(closed=True)), commits, self._compressor)
            with contextlib.suppress(OSError):
                with contextlib.suppress(FileNotFoundError), path.open("r+b", buffering=0) as file:
                    file.seek(size)
                    if file.write(end) < len(end):
                        file.truncate(size)
                        continue
                self._abandoned.remove(entry)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, stopped_by: type[BaseException] | None, *_: object) -> None:
        if stopped_by is None:
            self.close()
            return
        with contextlib.suppress(WriteError):
            self.write(Gap("dropped", endings.STOPPED))
            self.close()

    def _next_name(self) -> str:
        # Names sort by age, which is the order that readers take them in.
        now = time.time_ns()
        return f"{file_stamp(now // 10**9)}.{now % 10**9 // 1000:06}-{secrets.token_hex(3)}"

    def _open(self, lost: int = 0) -> None:
        self.path = self.directory / f"probes-{self._next_name()}{frames.SUFFIX}"
        try:
            self.directory.mkdir(mode=0o700, parents=True, exist_ok=True)
            flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | os.O_APPEND | getattr(os, "O_BINARY", 0)
            self._file = os.fdopen(os.open(self.path, flags, 0o600), "ab", buffering=0)
        except OSError as error:
            raise self._error(error, lost) from error
        self._lock, self._is_full = locks.hold(self.path), False
        self._encoder = Encoder()
        self._commits = self._size = self._committed_text_bytes = 0
        try:
            self._append(self._file)
        except WriteError as error:
            error.lost = lost
            raise

    def _append(self, file: BinaryIO, *, closed: bool = False) -> int:
        """Write what is pending as one commit, and give the file's new size."""
        commit = self._encoder.take(closed=closed)
        try:
            data = memoryview(frames.pack(msgspec.msgpack.encode(commit), self._commits, self._compressor))
            while data:
                data = data[file.write(data) :]
            status = os.fstat(file.fileno())
            if status.st_nlink == 0:
                raise OSError(_DELETED)
        except (OSError, OverflowError, TypeError) as error:
            self._abandon(file)
            raise self._error(error, len(commit.rows)) from error
        self._commits += 1
        self._size = status.st_size
        self._committed_text_bytes = self._encoder.text_bytes
        return self._size

    def _abandon(self, file: BinaryIO) -> None:
        """Give the file up after a failed commit: later ones would name texts that never reached it."""
        with contextlib.suppress(OSError):
            # Half a commit would read as damage.
            file.truncate(self._size)
        self._release()
        if self.path and self._commits <= 1:
            # On a full disk, each retry would otherwise leave a file with no record behind.
            with contextlib.suppress(OSError):
                self.path.unlink()
        elif self.path:
            self._abandoned.append((self.path, self._commits, self._size))

    def _error(self, cause: Exception, lost: int) -> WriteError:
        reason = str(getattr(cause, "strerror", None) or cause)
        return WriteError(f"Cannot write to {self.directory}: {reason}.", reason, lost)

    def _release(self) -> None:
        files, self._file, self._lock = (self._file, self._lock), None, None
        for file in filter(None, files):
            with contextlib.suppress(OSError):
                file.close()


class NumberedWriter(Writer):
    """One of several that write side by side. Their files sort by `number`, whenever each was written."""

    _ZSTD_LEVEL = 3
    """Three times as quick for an eighth more bytes. Someone waits for a replay, and few are kept."""

    def __init__(self, directory: Path, stamp: str, number: int) -> None:
        self._names = (f"{stamp}.{number:06}-{file:06x}" for file in itertools.count())
        super().__init__(directory)

    def _next_name(self) -> str:
        return next(self._names)


def file_stamp(seconds: float | None = None) -> str:
    """A time, by default the present, as it stands in a file's name."""
    return time.strftime("%Y%m%dT%H%M%S", time.gmtime(seconds))
