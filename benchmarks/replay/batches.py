"""Replays conversations side by side, in batches that each write record files of their own.

The batches, and the order of their files, depend only on the conversations, so `--jobs` changes no report.
"""

import contextlib
import dataclasses
import os
import secrets
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from headroom_probes.analyzer.model.config import Config
from headroom_probes.analyzer.pipeline.workers import Workers, before_exit, start_workers
from headroom_probes.benchmarks.replay.conversations import Conversation, Workload
from headroom_probes.benchmarks.replay.crashes import Crash, distinct
from headroom_probes.benchmarks.replay.turns import Replayer
from headroom_probes.compressors import Compressor, CompressorError
from headroom_probes.compressors.names import load_compressor
from headroom_probes.compressors.protecting import Exemptions, protecting
from headroom_probes.compressors.protocol import DEFAULT_TIMEOUT, Forgetful, runs_in_parallel
from headroom_probes.compressors.worker import kill_all
from headroom_probes.records.model import Gap
from headroom_probes.records.storage.writer import NumberedWriter, WriteError, file_stamp

_MOST_BATCHES = 256
"""Enough to keep a large machine busy to the end, without a file for each short conversation."""
_LEAST_TURNS = 20
"""A smaller batch is not worth a process."""
_NO_EXEMPTIONS = Exemptions()

_loaded = threading.local()
"""In a worker, its copy of the compressor. A Dask worker has several threads."""


class Named(NamedTuple):
    """A compressor, and what another process needs to load a copy."""

    compressor: Compressor
    name: str
    """As the user gave it. The compressor's own name leaves out credentials."""
    timeout: float
    exemptions: Exemptions = _NO_EXEMPTIONS

    @classmethod
    def load(
        cls, name: str, timeout: float = DEFAULT_TIMEOUT, exemptions: Exemptions = _NO_EXEMPTIONS
    ) -> "Named":
        # Workers load copies of their own, so this one may never be used.
        compressor = load_compressor(name, timeout, lazy=True)
        return cls(protecting(compressor, exemptions), name, timeout, exemptions)


class _Batch(NamedTuple):
    number: int
    conversations: list[Conversation]

    @property
    def turn_count(self) -> int:
        return sum(each.turn_count for each in self.conversations)


class _Done(NamedTuple):
    notices: list[Gap]
    crashes: list[Crash]
    files: dict[str, bytes]
    """By name, those that a worker on another machine could not put in the folder."""


def replay_all(
    workload: Workload,
    named: Named,
    folder: Path,
    config: Config,
    workers: Workers,
    progress: Callable[[int, int], None],
) -> list[Crash]:
    """Writes the new recording. `progress` is told the turns done, and the turns in all."""
    # Longest first, so that no worker is left with a long tail.
    batches = sorted(_batches(workload.conversations), key=lambda batch: -batch.turn_count)
    stamp, total = file_stamp(), sum(batch.turn_count for batch in batches)
    with contextlib.ExitStack() as stack:
        if not runs_in_parallel(named.compressor):
            workers = stack.enter_context(start_workers(1, None))
            batches.sort(key=lambda batch: batch.number)
        scratch = tempfile.TemporaryDirectory(prefix="headroom-probes-", ignore_cleanup_errors=True)
        # A byte is added for each turn, so the size tells how far all the processes have got.
        counter = Path(stack.enter_context(scratch), "turns")
        counter.touch()

        def show() -> None:
            progress(counter.stat().st_size, total)

        local = None if workers.is_remote else _Local(folder, counter)
        run = _Run(named.name, named.timeout, named.exemptions, config, stamp, local, named.compressor, show)
        # This file stays open to the end, so a run that is stopped or killed says so.
        writer = stack.enter_context(NumberedWriter(folder, stamp, 0))
        for gap in workload.gaps:
            writer.write(gap)
        writer.commit()
        notices: set[Gap] = set()
        crashes: list[Crash] = []
        answers = workers.map(run.replay, batches, heavy=True, waiting=show)
        for batch, done in zip(batches, stack.enter_context(contextlib.closing(answers)), strict=True):
            crashes += done.crashes
            for notice in done.notices:
                if notice not in notices:
                    notices.add(notice)
                    writer.write(notice)
            if not local:
                _save(done.files, folder)
                os.truncate(counter, counter.stat().st_size + batch.turn_count)
            show()
    return distinct(crashes)


def _batches(conversations: list[Conversation]) -> list[_Batch]:
    size = max(sum(each.turn_count for each in conversations) // _MOST_BATCHES, _LEAST_TURNS)
    batches: list[_Batch] = []
    room = 0
    for conversation in conversations:
        if room <= 0:
            batches.append(_Batch(len(batches) + 1, []))
            room = size
        batches[-1].conversations.append(conversation)
        room -= conversation.turn_count
    return batches


def _save(files: dict[str, bytes], folder: Path) -> None:
    for name, data in files.items():
        try:
            with open(folder / Path(name).name, "xb", opener=lambda at, how: os.open(at, how, 0o600)) as file:
                file.write(data)
        except OSError as error:
            raise WriteError(f"Cannot write to {folder}: {error.strerror}.") from error


class _Local(NamedTuple):
    """Paths that only a worker on this machine can reach."""

    folder: Path
    counter: Path


@dataclasses.dataclass
class _Run:
    """What all the batches of one replay share."""

    name: str
    timeout: float
    exemptions: Exemptions
    config: Config
    stamp: str
    local: _Local | None
    compressor: Compressor | None
    """This and `on_turn` are None in a worker."""
    on_turn: Callable[[], None] | None
    id: str = dataclasses.field(default_factory=secrets.token_hex)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"compressor": None, "on_turn": None}

    def replay(self, batch: _Batch) -> _Done:
        if self.local:
            return self._write(batch, self.local.folder, self.local.counter)
        with tempfile.TemporaryDirectory(prefix="headroom-probes-") as folder:
            done = self._write(batch, Path(folder), Path(os.devnull))
            return done._replace(files={file.name: file.read_bytes() for file in Path(folder).iterdir()})

    def _write(self, batch: _Batch, folder: Path, counter: Path) -> _Done:
        compressor = self.compressor or self._own_copy()
        notices: list[Gap] = []
        crashes: list[Crash] = []
        with NumberedWriter(folder, self.stamp, batch.number) as writer, counter.open("ab", 0) as turns_done:
            for conversation in batch.conversations:
                if isinstance(compressor, Forgetful):
                    # A failure ends its process, and the next one starts afresh too.
                    with contextlib.suppress(CompressorError):
                        compressor.forget()
                replayer = Replayer(compressor, self.config.marker_set())
                for turn in conversation.turns():
                    for record in replayer.turn(turn):
                        if isinstance(record, Gap):
                            notices.append(record)
                        else:
                            writer.write(record)
                    turns_done.write(b".")
                    if self.on_turn:
                        self.on_turn()
                crashes += replayer.crashes
        return _Done(notices, distinct(crashes), {})

    def _own_copy(self) -> Compressor:
        if getattr(_loaded, "run", None) != self.id:
            if self.local:
                # A worker ends with no clean-up, so what its compressor leaves must go with the run.
                tempfile.tempdir = str(self.local.counter.parent)
                before_exit(kill_all)
            try:
                _loaded.compressor = Named.load(self.name, self.timeout, self.exemptions).compressor
            except CompressorError as error:
                raise CompressorError(f"{error} (in a worker; --jobs 1 loads it only once)") from None
            _loaded.run = self.id
        compressor: Compressor = _loaded.compressor
        return compressor
