"""Looks each new marker up once in the store that the user named, and nowhere else."""

import contextlib
import json
import logging
import queue
import re
import sqlite3
import threading
import time
from collections.abc import Callable
from pathlib import Path

from headroom_probes.compressors.caches import Recent, fingerprint
from headroom_probes.records.errors import ProbesError
from headroom_probes.records.markers.definitions import MarkerSet, is_digest
from headroom_probes.records.model import Exchange, Gap, Lookup

_TIMEOUT = 5.0
"""Seconds for one lookup, and for those left at shutdown. The store is normally on this machine."""
_WAITING = 10_000
"""Lookups that may queue behind a slow store. Further markers stay unverified."""
_REMEMBERED = 50_000
"""Handles and texts that are not looked at twice. It bounds memory in a long run."""
_DATABASE_NAME = "ccr_store.db"
# Headroom refuses an expired entry, though the row stays until its next purge.
_ENTRY = "SELECT entry_json FROM ccr_entries WHERE hash = ? AND created_at + ttl >= ?"

_log = logging.getLogger(__name__)


class NoAnswer(Exception):
    """The store did not say whether it holds the entry, which is no evidence against the marker."""


type Store = _Database | _Server
"""`get` gives what the store holds, or None when it says that it has no such entry."""


def open_store(name: str) -> Store:
    return _Server(name) if re.match(r"(?i)[a-z][a-z0-9+.-]+://", name) else _Database(name)


class _Database:
    def __init__(self, name: str) -> None:
        self._path = Path(name).expanduser().absolute()
        advice = f"Give Headroom's database, usually ~/.headroom/{_DATABASE_NAME}, or its URL."
        try:
            # Headroom starts after the recorder, and makes its database when it first needs it.
            folder = self._path.parent
            is_expected = (folder.parent if folder.name == ".headroom" else folder).is_dir()
            if self._path.name == _DATABASE_NAME and is_expected and not self._path.exists():
                return
            self.get("")
        except (NoAnswer, OSError) as error:
            raise ProbesError(f"Cannot use {name} as the store: {error}. {advice}") from error

    def get(self, handle: str) -> str | None:
        try:
            if not self._path.is_file():
                raise NoAnswer("there is no such file")
            # A connection that stayed open would go on reading a file that Headroom has since replaced.
            uri = f"{self._path.as_uri()}?mode=ro"
            with contextlib.closing(sqlite3.connect(uri, uri=True, timeout=_TIMEOUT)) as database:
                row = database.execute(_ENTRY, (handle, time.time())).fetchone()
            return None if row is None else _content(row[0])
        except (sqlite3.Error, OSError) as error:
            raise NoAnswer(str(error)) from error

    def close(self) -> None:
        """Nothing stays open."""


class _Server:
    def __init__(self, name: str) -> None:
        import httpx

        advice = "Give Headroom's own address, such as http://127.0.0.1:8787, or its database."
        try:
            url = httpx.URL(name)
        except httpx.InvalidURL as error:
            raise ProbesError(f"Cannot use that URL as the store: {error}. {advice}") from error
        if url.scheme not in ("http", "https") or not url.host or url.query or url.fragment:
            raise ProbesError(f"The store's URL must be HTTP, with a host and no query. {advice}")
        self._base = re.sub(r"(/v1(/retrieve)?)?/*$", "", str(url), count=1)
        # A proxy from the environment, or a redirect, would be an address that the user did not name.
        self._client = httpx.Client(timeout=_TIMEOUT, trust_env=False, follow_redirects=False)

    def get(self, handle: str) -> str | None:
        import httpx

        try:
            response = self._client.get(f"{self._base}/v1/retrieve/{handle}")
        except (httpx.HTTPError, UnicodeError, OverflowError) as error:
            raise NoAnswer(f"it could not be reached ({type(error).__name__})") from error
        if response.status_code == 200:
            return _content(response.content)
        # Any server answers 404 to a wrong address, and Headroom does to a peer that is not on loopback.
        if response.status_code == 404 and re.search(rb"Entry (not found|expired)", response.content):
            return None
        raise NoAnswer(f"it answered {response.status_code}, and not as Headroom's store does")

    def close(self) -> None:
        self._client.close()


def _content(entry: str | bytes) -> str:
    with contextlib.suppress(ValueError, TypeError, KeyError, RecursionError):
        if isinstance(content := json.loads(entry)["original_content"], str):
            return content
    raise NoAnswer("its entry is not in Headroom's format")


class Lookups:
    """Asks on a thread of its own, so that a slow store delays no commit."""

    def __init__(self, store: Store, answer: Callable[[Lookup | Gap], None]) -> None:
        self._store = store
        self._answer = answer
        # Another compressor's marker is not in Headroom's store, so a miss there would prove nothing.
        self._markers = MarkerSet(s for s in MarkerSet.builtin().styles if "headroom_retrieve" in s.tools)
        self._asked: Recent[str, bool] = Recent(_REMEMBERED)
        self._searched: Recent[bytes, list[str]] = Recent(_REMEMBERED)
        self._waiting: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._deadline = float("inf")
        self._thread = threading.Thread(target=self._run, name="probes-lookups", daemon=True)
        self._thread.start()

    def ask(self, exchange: Exchange) -> None:
        for handle in self._handles(exchange):
            if self._asked.get(handle):
                continue
            self._asked.put(handle, True)
            if self._waiting.qsize() < _WAITING:
                self._waiting.put(handle)
            else:
                self._answer(_unverified("too many lookups were waiting"))

    def close(self) -> None:
        self._deadline = time.monotonic() + _TIMEOUT
        self._waiting.put(None)
        self._thread.join()
        self._store.close()

    def _handles(self, exchange: Exchange) -> list[str]:
        if exchange.original is None or exchange.compressed is None:
            return []
        originals = {message.call_id: message.text for message in exchange.original.messages}
        unchanged = {message.text for message in exchange.original.messages}
        handles = []
        for message in exchange.compressed.messages:
            if message.role == "tool" and message.text not in unchanged:
                key = fingerprint(message.text)
                if (found := self._searched.get(key)) is None:
                    added = self._markers.added(originals.get(message.call_id, ""), message.text)
                    found = [marker.handle for marker in added if is_digest(marker.handle)]
                    self._searched.put(key, found)
                handles += found
        return handles

    def _run(self) -> None:
        warned = ""
        while (handle := self._waiting.get()) is not None:
            try:
                if time.monotonic() > self._deadline:
                    raise NoAnswer("the recorder was stopped first")
                self._answer(Lookup(handle, self._store.get(handle), time.time()))
            except NoAnswer as error:
                self._answer(_unverified(str(error)))
                if warned != str(error):
                    warned = str(error)
                    _log.warning("A marker could not be looked up in the store: %s.", error)


def _unverified(reason: str) -> Gap:
    return Gap("notice", f"a marker could not be looked up in the store, and stays claimed: {reason}")
