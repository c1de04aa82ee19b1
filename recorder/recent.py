"""Memory that stays bounded in a recorder that runs for weeks."""

import hashlib
from collections import OrderedDict

from headroom_probes.records.schema import to_bytes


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


def fingerprint(text: str) -> bytes:
    """Names a text without keeping it alive."""
    return hashlib.sha256(to_bytes(text)).digest()[:16]
