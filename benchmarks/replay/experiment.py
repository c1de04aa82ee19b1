"""Replays the same sources through one compressor or several, and analyzes each new recording."""

import functools
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from headroom_probes.analyzer.analysis import Analysis, all_results, analyze
from headroom_probes.analyzer.checks.decision import LEAST_SAVING
from headroom_probes.analyzer.checks.runs import Run
from headroom_probes.analyzer.model.config import Config
from headroom_probes.analyzer.model.figures import count
from headroom_probes.analyzer.pipeline.nothing_measured import all_protected
from headroom_probes.analyzer.pipeline.workers import Progress, Workers
from headroom_probes.benchmarks.replay.batches import Named, replay_all
from headroom_probes.benchmarks.replay.conversations import Workload
from headroom_probes.benchmarks.replay.crashes import Crash
from headroom_probes.benchmarks.replay.overwriting import subfolder_name
from headroom_probes.benchmarks.replay.run_notices import run_notices
from headroom_probes.benchmarks.replay.truncate_fit import TruncateFit
from headroom_probes.benchmarks.replay.turns import write_recording
from headroom_probes.compressors import Compressor, CompressorError
from headroom_probes.records.errors import NothingMeasured
from headroom_probes.records.importers.sources import FORMATS, read
from headroom_probes.records.model import Gap
from headroom_probes.records.text.tokens import token_counter

_ANALYSIS_SECONDS_PER_BYTE = 3e-6
"""Of one core, for each byte of a packed workload. It is rough, and serves only to warn of a long run."""


class Crashed(NamedTuple):
    """A replay in which the compressor raised."""

    name: str
    crashes: list[Crash]
    analysis: Analysis
    folder: Path

    def result_of(self, crash: Crash) -> str | None:
        """The id of the result that the compressor was given."""
        events, results = self.analysis.report.events, all_results(self.analysis)
        failed = (each for each in results if each.unmeasured and each.call_id == crash.call_id)
        return next((each.id for each in failed if events[each.turn].session == crash.session), None)


class Experiment:
    """`expect` is told how many seconds of work follow the task in hand. `options` are those of `analyze`."""

    def __init__(
        self,
        workload: Workload,
        config: Config,
        workers: Workers,
        progress: Progress,
        expect: Callable[[float], None],
        **options: Any,
    ) -> None:
        self.folders: list[Path] = []
        """The recordings that were written, in order."""
        self.crashes: list[Crashed] = []
        self.remarks: list[Gap] = []
        """Those of the last analysis."""
        self._workload, self._config, self._workers = workload, config, workers
        self._progress, self._expect, self._options = progress, expect, options

    def run(self, named: Named, folder: Path) -> Analysis:
        """Writes one compressor's recording to `folder`, and analyzes it."""
        size = sum(len(part.packed) for each in self._workload.conversations for part in each.parts)
        self._expect(size * _ANALYSIS_SECONDS_PER_BYTE / self._workers.count)
        progress = functools.partial(self._progress, f"Replaying turns through {named.compressor.name[:30]}")
        crashes = replay_all(self._workload, named, folder, self._config, self._workers, progress)
        if notices := run_notices(named, folder, self._config.marker_set()):
            write_recording((Gap("notice", notice) for notice in notices), folder)
        self.folders.append(folder)
        self._expect(0)
        analysis = self.analyze(folder)
        self.remarks = analysis.remarks
        if crashes:
            self.crashes.append(Crashed(named.compressor.name, crashes, analysis, folder))
        return analysis

    def compare(self, compressors: list[Named], root: Path) -> list[Run]:
        """A run for each compressor, and for `truncate` at the same savings. One that fails keeps its run."""
        runs = [self._attempt(each, root) for each in compressors]
        done = {run.name: run.analysis for run in runs if run.analysis}
        if not done:
            raise CompressorError(runs[0].failure)
        fit = TruncateFit(read(self.folders[0]), token_counter(self._options.get("tokenizer")))
        for name, analysis in list(done.items()):
            saved, sent = analysis.report.traffic.tokens_saved, analysis.report.traffic.tokens_before
            if saved > LEAST_SAVING * sent and not re.match(r"truncate(?:[: ]|$)", name):
                baseline = Named.load(f"truncate:{fit.cap(saved)}")
                if baseline.name not in done:
                    done[baseline.name] = self.run(baseline, self._folder(root, baseline.compressor))
                runs.append(Run(baseline.name, done[baseline.name], baseline_of=name))
        return runs

    def _attempt(self, named: Named, root: Path) -> Run:
        try:
            return Run(named.compressor.name, self.run(named, self._folder(root, named.compressor)))
        except CompressorError as error:
            return Run(named.compressor.name, None, str(error))

    def analyze(self, folder: Path) -> Analysis:
        return analyze(folder, config=self._config, progress=self._progress, **self._options)

    def _folder(self, root: Path, compressor: Compressor) -> Path:
        name = subfolder_name(compressor.name)
        return root / (f"{name}-{len(self.folders) + 1}" if root / name in self.folders else name)


def require_measured(runs: list[Run]) -> None:
    """Raises `NothingMeasured`, with the reason, unless some changed result was judged."""
    reports = {run.name: run.analysis.report for run in runs if run.analysis}
    if any(report.results or report.messages for report in reports.values()):
        return
    if any(each.by == "compressor" for report in reports.values() for each in report.compactions):
        return
    name, report = max(reports.items(), key=lambda each: bool(each[1].unmeasured))
    if report.unmeasured:
        raise NothingMeasured(
            f"No changed result could be judged: {name} left {len(report.unmeasured):,} unmeasured. "
            f"First: {report.unmeasured[0].reason}."
        )
    if reason := all_protected(report):
        raise NothingMeasured(reason)
    if report.summary.untouched:
        raise NothingMeasured(
            f"{' and '.join(reports)} changed none of the "
            f"{count(report.summary.untouched, 'tool result')}, "
            "so nothing was saved and nothing lost."
        )
    raise NothingMeasured(
        f"Found {count(len(report.events), 'request')} and no tool result to replay. This reads {FORMATS}."
    )
