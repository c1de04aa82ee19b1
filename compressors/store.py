"""A map that forgets, so that a compressor can run for weeks."""

import threading
from collections import OrderedDict

DEFAULT_CHARACTERS = 256 * 2**20
_ENTRY_OVERHEAD = 200


class Store[K, V]:
    """Thread-safe. Past `limit` characters, the entries that were used longest ago go."""

    def __init__(self, limit: int = DEFAULT_CHARACTERS) -> None:
        self._entries: OrderedDict[K, tuple[V, int]] = OrderedDict()
        self._room = limit
        self._lock = threading.Lock()

    def get(self, key: K) -> V | None:
        with self._lock:
            if key not in self._entries:
                return None
            self._entries.move_to_end(key)
            return self._entries[key][0]

    def put(self, key: K, value: V, characters: int) -> None:
        size = characters + _ENTRY_OVERHEAD
        with self._lock:
            if key in self._entries:
                self._room += self._entries.pop(key)[1]
            self._entries[key] = (value, size)
            self._room -= size
            while self._room < 0 and len(self._entries) > 1:
                self._room += self._entries.popitem(last=False)[1][1]
