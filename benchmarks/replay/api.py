"""Replay for Python callers."""

import os
from collections.abc import Iterable
from pathlib import Path

from headroom_probes.analyzer.analysis import Analysis
from headroom_probes.analyzer.model.config import Config
from headroom_probes.analyzer.pipeline.workers import start_workers
from headroom_probes.benchmarks.replay.batches import Named
from headroom_probes.benchmarks.replay.conversations import Choice, read_workload
from headroom_probes.benchmarks.replay.experiment import Experiment
from headroom_probes.benchmarks.replay.overwriting import require_no_records
from headroom_probes.records.errors import ProbesError
from headroom_probes.records.files import Location
from headroom_probes.records.importers.selection import select_sources


def replay_recording(
    paths: Location | Iterable[Location],
    compressor: str,
    output: str | os.PathLike[str],
    *,
    config: Config | None = None,
    jobs: int | None = 1,
) -> Analysis:
    """Runs what `replay` reads through the named compressor, into a new recording, and analyzes that."""
    names = [os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    if not names:
        raise ProbesError("Name a recording, a transcript or a folder of tool outputs to replay.")
    require_no_records(Path(output))
    sources, _ = select_sources(names)
    named = Named.load(compressor)
    with start_workers(jobs, None) as workers:
        workload = read_workload(sources, Choice(), workers, _ignore)
        return Experiment(workload, config or Config(), workers, _ignore, _ignore, jobs=jobs).run(
            named, Path(output)
        )


def _ignore(*progress: object) -> None:
    """Library code shows no progress."""
