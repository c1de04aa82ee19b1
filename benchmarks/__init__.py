"""Replay, the gate and the benchmark tiers."""

from typing import TYPE_CHECKING

from headroom_probes.records.lazy import lazy_names

if TYPE_CHECKING:
    from headroom_probes.analyzer.checks.policy import EvalIncompleteError, Floor, FloorPolicy, load_floors
    from headroom_probes.benchmarks.gate.cases import Answer, CompressionCase, CompressionFixtures, Solver
    from headroom_probes.benchmarks.gate.defaults import DEFAULT_FIXTURES, DEFAULT_FLOORS
    from headroom_probes.benchmarks.gate.files import load_fixtures
    from headroom_probes.benchmarks.gate.measure import measure_compression
    from headroom_probes.benchmarks.gate.model_solver import ModelSolver
    from headroom_probes.benchmarks.gate.reading import ReadingSolver
    from headroom_probes.benchmarks.gate.report import CompressionReport
    from headroom_probes.benchmarks.replay.api import replay_recording
    from headroom_probes.benchmarks.replay.turns import write_recording
    from headroom_probes.benchmarks.tiers.cases import EvalCase, EvalSuite
    from headroom_probes.benchmarks.tiers.offline.runner import CompressionOnlyRunner
    from headroom_probes.benchmarks.tiers.reports import save_reports
    from headroom_probes.benchmarks.tiers.results import EvalResult
    from headroom_probes.benchmarks.tiers.suite import SuiteRunner

_HOMES = {
    "benchmarks.gate.model_solver": ("ModelSolver",),
    "benchmarks.gate.cases": ("Answer", "CompressionCase", "CompressionFixtures", "Solver"),
    "benchmarks.gate.defaults": ("DEFAULT_FIXTURES", "DEFAULT_FLOORS"),
    "benchmarks.gate.files": ("load_fixtures",),
    "benchmarks.gate.measure": ("measure_compression",),
    "benchmarks.gate.reading": ("ReadingSolver",),
    "benchmarks.gate.report": ("CompressionReport",),
    "analyzer.checks.policy": ("EvalIncompleteError", "Floor", "FloorPolicy", "load_floors"),
    "benchmarks.replay.api": ("replay_recording",),
    "benchmarks.replay.turns": ("write_recording",),
    "benchmarks.tiers.cases": ("EvalCase", "EvalSuite"),
    "benchmarks.tiers.offline.runner": ("CompressionOnlyRunner",),
    "benchmarks.tiers.reports": ("save_reports",),
    "benchmarks.tiers.results": ("EvalResult",),
    "benchmarks.tiers.suite": ("SuiteRunner",),
}

__all__ = [
    "DEFAULT_FIXTURES",
    "DEFAULT_FLOORS",
    "Answer",
    "CompressionCase",
    "CompressionFixtures",
    "CompressionOnlyRunner",
    "CompressionReport",
    "EvalCase",
    "EvalIncompleteError",
    "EvalResult",
    "EvalSuite",
    "Floor",
    "FloorPolicy",
    "ModelSolver",
    "ReadingSolver",
    "Solver",
    "SuiteRunner",
    "load_fixtures",
    "load_floors",
    "measure_compression",
    "replay_recording",
    "save_reports",
    "write_recording",
]


__getattr__ = lazy_names(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__
