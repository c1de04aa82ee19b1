"""The compression-only benchmarks: as the suite runs them, and by themselves from Python."""

from collections.abc import Iterable, Mapping
from typing import Any

import msgspec

from headroom_probes.benchmarks.tiers.offline.case import PlantedCase
from headroom_probes.benchmarks.tiers.offline.needles import needle_cases
from headroom_probes.benchmarks.tiers.offline.planted import planted_cases
from headroom_probes.benchmarks.tiers.offline.survival import survival
from headroom_probes.benchmarks.tiers.results import BenchmarkResult
from headroom_probes.benchmarks.tiers.run import BenchmarkRun
from headroom_probes.benchmarks.tiers.verdicts import conclude
from headroom_probes.compressors import Compressor, load_router
from headroom_probes.records.errors import ProbesError
from headroom_probes.records.model import Gap, Record

_NEEDLES = ("ccr_needles", "CCR Needle Retention")
_PLANTED = ("info_retention", "Info Retention")


def needle_retention(run: BenchmarkRun, n: int) -> BenchmarkResult:
    return _in_run(run, *_NEEDLES, needle_cases(n, run.settings.seed))


def info_retention(run: BenchmarkRun, n: int) -> BenchmarkResult:
    return _in_run(run, *_PLANTED, planted_cases(n, run.settings.seed))


def _in_run(run: BenchmarkRun, name: str, title: str, cases: list[PlantedCase]) -> BenchmarkResult:
    def write(record: Record) -> None:
        if isinstance(record, Gap) and record.kind == "notice":
            run.note(record.reason)
        else:
            run.write(record)

    results = []
    for case in cases:
        results.append(survival(name, case, run.compressor, write))
        run.progress(title, len(results), len(cases))
    return conclude(name, title, "compression_only", results, source="built in")


class CompressionOnlyRunner:
    """CCR Needle Retention for one compressor, given by name or as an object. It needs no model."""

    def __init__(self, compressor: str | Compressor = "reference") -> None:
        self._compressor = load_router(compressor) if isinstance(compressor, str) else compressor

    def generate_ccr_test_cases(self, n: int = 50) -> list[dict[str, Any]]:
        """The same `n` JSON arrays every time, each with its `id`, `content` and `needles`."""
        return [msgspec.structs.asdict(case) for case in needle_cases(n)]

    def evaluate_ccr_lossless(self, cases: Iterable[Mapping[str, Any]]) -> BenchmarkResult:
        """Passes when every needle survives, and every marker gives back what it stands for.

        No cases, a compressor that fails, and one that changes nothing do not pass.
        """
        try:
            checked = msgspec.convert(list(cases), list[PlantedCase])
        except msgspec.ValidationError as error:
            raise ProbesError(f"A case needs `id`, `content` and a list of `needles`: {error}.") from None
        results = [survival(_NEEDLES[0], case, self._compressor, lambda record: None) for case in checked]
        return conclude(*_NEEDLES, "compression_only", results)
