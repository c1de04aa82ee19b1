"""Keeps scans and judgements between runs. On any error it turns itself off, and the run goes on."""

import contextlib
import functools
import hashlib
import sqlite3
import time
from collections.abc import Iterator
from pathlib import Path

import zstandard

from headroom_probes import records
from headroom_probes.records.files import cache_path

KEPT_DAYS = 7

_SETUP = """
PRAGMA auto_vacuum = FULL;
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, value BLOB);
CREATE TABLE IF NOT EXISTS uses (key TEXT PRIMARY KEY, day INTEGER) WITHOUT ROWID;
"""
_PENDING_BYTES = 16 * 2**20


@functools.cache
def rules_version() -> str:
    """A digest of the code that reads and judges, so that changing it invalidates the cache."""
    version = hashlib.sha256()
    for folder in (Path(__file__).parents[1], Path(records.__path__[0])):
        for file in sorted(folder.rglob("*")):
            if file.suffix in (".py", ".toml"):
                version.update(file.read_bytes())
    return version.hexdigest()


def cache_file() -> Path:
    return cache_path("cache.db")


class Cache:
    """Maps keys to packed values."""

    def __init__(self, *, enabled: bool) -> None:
        self._db: sqlite3.Connection | None = None
        self._used: list[str] = []
        self._pending: list[tuple[str, bytes]] = []
        self._pending_bytes = 0
        if enabled:
            with self._tolerating_faults():
                file = cache_file()
                file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                file.touch(mode=0o600)
                self._db = sqlite3.connect(file, timeout=2)
                self._db.executescript(_SETUP)

    @property
    def enabled(self) -> bool:
        return self._db is not None

    def get(self, key: str) -> bytes | None:
        if self._db:
            with self._tolerating_faults():
                key = rules_version() + key
                if row := self._db.execute("SELECT value FROM entries WHERE key = ?", (key,)).fetchone():
                    # Decompressing verifies the value's checksum. SQLite itself would not notice damage.
                    zstandard.decompress(row[0])
                    self._used.append(key)
                    return bytes(row[0])
        return None

    def put(self, key: str, value: bytes) -> None:
        if self._db:
            self._pending.append((rules_version() + key, value))
            self._pending_bytes += len(value)
            if self._pending_bytes > _PENDING_BYTES:
                self._flush()

    def close(self) -> None:
        self._flush()
        if self._db:
            self._db.close()
            self._db = None

    def _flush(self) -> None:
        if not self._db:
            return
        today = int(time.time() // 86400)
        uses = [(key, today) for key in (*self._used, *(key for key, _ in self._pending))]
        with self._tolerating_faults(), self._db as db:
            db.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?)", self._pending)
            db.executemany("INSERT OR REPLACE INTO uses VALUES (?, ?)", uses)
            stale = (today - KEPT_DAYS,)
            db.execute("DELETE FROM entries WHERE key IN (SELECT key FROM uses WHERE day < ?)", stale)
            db.execute("DELETE FROM uses WHERE day < ?", stale)
        self._used, self._pending, self._pending_bytes = [], [], 0

    @contextlib.contextmanager
    def _tolerating_faults(self) -> Iterator[None]:
        try:
            yield
        except (OSError, RuntimeError, TypeError, sqlite3.Error, zstandard.ZstdError) as error:
            if self._db:
                self._db.close()
                self._db = None
            # A busy, full or read-only database may work next time. A corrupt one is deleted.
            if not isinstance(error, OSError | RuntimeError | sqlite3.OperationalError):
                with contextlib.suppress(OSError):
                    cache_file().unlink()
