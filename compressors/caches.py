"""Caches of bounded size, so that a compressor or a recorder can run for weeks."""

import hashlib
import threading
from collections import OrderedDict

from headroom_probes.records.storage.schema import to_bytes

DEFAULT_CHARACTERS = 256 * 2**20
"""Far more than the tool results of the conversations that are in use at one time."""
_ENTRY_OVERHEAD = 200
"""Roughly Python's bytes for an entry, so that many tiny ones are bounded too."""


class Recent[K, V]:
    """A mapping that forgets what was used longest ago, once the weights of its values pass `limit`."""

    def __init__(self, limit: int) -> None:
        self._room = limit
        self._entries: OrderedDict[K, tuple[V, int]] = OrderedDict()

    def get(self, key: K) -> V | None:
        if (entry := self._entries.get(key)) is None:
            return None
        self._entries.move_to_end(key)
        return entry[0]

    def put(self, key: K, value: V, weight: int = 1) -> None:
        if old := self._entries.pop(key, None):
            self._room += old[1]
        self._entries[key] = (value, weight)
        self._room -= weight
        while self._room < 0 and len(self._entries) > 1:
            self._room += self._entries.popitem(last=False)[1][1]


class TextCache[K, V]:
    """A thread-safe `Recent` that holds about `limit` characters."""

    def __init__(self, limit: int = DEFAULT_CHARACTERS) -> None:
        self._recent: Recent[K, V] = Recent(limit)
        self._lock = threading.Lock()

    def get(self, key: K) -> V | None:
        with self._lock:
            return self._recent.get(key)

    def put(self, key: K, value: V, characters: int) -> None:
        with self._lock:
            self._recent.put(key, value, characters + _ENTRY_OVERHEAD)


def fingerprint(text: str) -> bytes:
    """A cache key for a text, which does not keep the text in memory."""
    return hashlib.sha256(to_bytes(text)).digest()[:16]
