"""Replies that were already paid for, one private file each."""

import contextlib
import hashlib
import json
import os
import tempfile
from pathlib import Path

import msgspec

from headroom_probes.records.model import Reply


class Answered(msgspec.Struct, frozen=True):
    reply: Reply
    model: str
    """The model that the provider says answered."""


def cache_key(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


class ReplyCache:
    """With no folder, replies last for this run only."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._held: dict[str, Answered] = {}
        if folder is not None:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def get(self, key: str) -> Answered | None:
        if key in self._held or self._folder is None:
            return self._held.get(key)
        try:
            return msgspec.convert(json.loads((self._folder / key).read_bytes()), Answered)
        except (OSError, ValueError):
            return None

    def hold(self, key: str, answered: Answered) -> None:
        self._held[key] = answered

    def put(self, key: str, answered: Answered) -> None:
        self.hold(key, answered)
        if self._folder is None:
            return
        # A full disk costs a later run some calls. It must not cost this run its answer.
        with contextlib.suppress(OSError):
            handle, draft = tempfile.mkstemp(dir=self._folder, suffix=".part")
            with os.fdopen(handle, "w") as file:
                json.dump(msgspec.to_builtins(answered), file)
            Path(draft).replace(self._folder / key)
