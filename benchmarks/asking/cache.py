"""Replies that were already paid for, one private file each."""

import contextlib
import hashlib
import json
import os
import tempfile
from pathlib import Path

import msgspec

from headroom_probes.records.model import Reply


class ModelReply(msgspec.Struct, frozen=True):
    reply: Reply
    model: str
    """The model that the provider says answered."""


def cache_key(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


class ReplyCache:
    """With no folder, replies last for this run only."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._in_memory: dict[str, ModelReply] = {}
        if folder is not None:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def get(self, key: str) -> ModelReply | None:
        if key in self._in_memory or self._folder is None:
            return self._in_memory.get(key)
        try:
            return msgspec.convert(json.loads((self._folder / key).read_bytes()), ModelReply)
        except (OSError, ValueError):
            return None

    def remember(self, key: str, answered: ModelReply) -> None:
        """Keeps the reply for this run only."""
        self._in_memory[key] = answered

    def put(self, key: str, answered: ModelReply) -> None:
        self.remember(key, answered)
        if self._folder is None:
            return
        # Failing to save, as on a full disk, must not lose the reply. A later run just asks again.
        with contextlib.suppress(OSError):
            handle, draft = tempfile.mkstemp(dir=self._folder, suffix=".part")
            with os.fdopen(handle, "w") as file:
                json.dump(msgspec.to_builtins(answered), file)
            Path(draft).replace(self._folder / key)
