"""Replays the same sources through one compressor or several, and analyzes each new recording."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from headroom_probes.analyzer.analysis import Analysis, analyze
from headroom_probes.analyzer.model.config import Config
from headroom_probes.analyzer.model.figures import count
from headroom_probes.analyzer.render import tradeoff
from headroom_probes.benchmarks.replay.truncate_fit import TruncateFit
from headroom_probes.benchmarks.replay.turns import replay, write_recording
from headroom_probes.compressors import Compressor, load_router
from headroom_probes.records.errors import NothingMeasured
from headroom_probes.records.importers.sources import FORMATS, Source, find_sources, read, read_source
from headroom_probes.records.model import Exchange, Gap, Record
from headroom_probes.records.text.secrets import mask_secrets
from headroom_probes.records.text.tokens import token_counter

_FOLDER_NAME_LENGTH = 60
"""A compressor's name can be a whole shell command."""


class Experiment:
    """`on_record` is told the compressor's name, the turns so far, the files done, and the files in all.

    `options` are those of `analyze`.
    """

    def __init__(
        self, config: Config, on_record: Callable[[str, int, int, int], None], **options: Any
    ) -> None:
        self.folders: list[Path] = []
        """The recordings that were written, in order."""
        self.remarks: list[Gap] = []
        """Those of the last analysis."""
        self._config, self._on_record, self._options = config, on_record, options

    def run(self, compressor: Compressor, sources: list[Source], folder: Path) -> Analysis:
        """Writes one compressor's recording to `folder`, and analyzes it."""
        records = replay(self._read(sources, compressor.name), compressor, markers=self._config.marker_set())
        write_recording(records, folder)
        self.folders.append(folder)
        analysis = self.analyze(folder)
        self.remarks = analysis.remarks
        return analysis

    def compare(
        self, compressors: list[Compressor], sources: list[Source], root: Path
    ) -> list[tradeoff.CompressorRow]:
        """A row for each compressor, followed by one for `truncate` at the same savings."""
        reports = {}
        for compressor in compressors:
            reports[compressor.name] = self.run(compressor, sources, self._folder(root, compressor)).report
            # A transcript grows while its agent runs, and each compressor must get the same turns.
            sources = find_sources(self.folders[0])
        fit = TruncateFit(read(self.folders[0]), token_counter(self._options.get("tokenizer")))
        rows = []
        for name, report in list(reports.items()):
            rows.append(tradeoff.CompressorRow(name, report))
            if report.traffic.tokens_saved > 0 and name.partition(":")[0] != "truncate":
                baseline = load_router(f"truncate:{fit.cap(report.traffic.tokens_saved)}")
                if baseline.name not in reports:
                    reports[baseline.name] = self.run(baseline, sources, self._folder(root, baseline)).report
                rows.append(tradeoff.CompressorRow(baseline.name, reports[baseline.name], is_baseline=True))
        return rows

    def analyze(self, folder: Path) -> Analysis:
        return analyze(folder, config=self._config, **self._options)

    def _folder(self, root: Path, compressor: Compressor) -> Path:
        name = re.sub(r"[^a-z0-9.]+", "-", mask_secrets(compressor.name).lower())
        name = name[:_FOLDER_NAME_LENGTH].strip("-.") or "compressor"
        return root / (f"{name}-{len(self.folders) + 1}" if root / name in self.folders else name)

    def _read(self, sources: list[Source], name: str) -> Iterator[Record]:
        turns = 0
        for done, source in enumerate(sources):
            for record in read_source(source):
                turns += isinstance(record, Exchange)
                self._on_record(name, turns, done, len(sources))
                yield record


def require_measured(rows: list[tradeoff.CompressorRow]) -> None:
    """Raises `NothingMeasured`, with the reason, unless some changed result was judged."""
    if any(row.report.results for row in rows):
        return
    name, report, _ = next((row for row in rows if row.report.unmeasured), rows[0])
    if report.unmeasured:
        raise NothingMeasured(
            f"No changed result could be judged: {name} left {len(report.unmeasured):,} unmeasured. "
            f"First: {report.unmeasured[0].reason}."
        )
    if report.summary.untouched:
        raise NothingMeasured(
            f"{' and '.join(row.name for row in rows)} changed none of the "
            f"{count(report.summary.untouched, 'tool result')}, "
            "so nothing was saved and nothing lost."
        )
    raise NothingMeasured(
        f"Found {count(len(report.events), 'request')} and no tool result to replay. This reads {FORMATS}."
    )
