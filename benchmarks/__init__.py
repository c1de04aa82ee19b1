"""Replay, the gate and the benchmark tiers."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from headroom_probes.benchmarks.gate.asking import ModelSolver
    from headroom_probes.benchmarks.gate.cases import Answer, CompressionCase, CompressionFixtures, Solver
    from headroom_probes.benchmarks.gate.defaults import DEFAULT_FIXTURES, DEFAULT_FLOORS
    from headroom_probes.benchmarks.gate.files import load_fixtures
    from headroom_probes.benchmarks.gate.measure import measure_compression
    from headroom_probes.benchmarks.gate.reading import ReadingSolver
    from headroom_probes.benchmarks.gate.report import CompressionReport
    from headroom_probes.benchmarks.policy import EvalIncompleteError, Floor, FloorPolicy, load_floors
    from headroom_probes.benchmarks.replay import write_recording
    from headroom_probes.benchmarks.tiers.cases import EvalCase, EvalSuite
    from headroom_probes.benchmarks.tiers.offline.runner import CompressionOnlyRunner
    from headroom_probes.benchmarks.tiers.reports import save_reports
    from headroom_probes.benchmarks.tiers.results import EvalResult
    from headroom_probes.benchmarks.tiers.suite import SuiteRunner

# Each name is imported when it is first used, so that a command loads only what it needs.
_HOMES = {
    "gate.asking": ("ModelSolver",),
    "gate.cases": ("Answer", "CompressionCase", "CompressionFixtures", "Solver"),
    "gate.defaults": ("DEFAULT_FIXTURES", "DEFAULT_FLOORS"),
    "gate.files": ("load_fixtures",),
    "gate.measure": ("measure_compression",),
    "gate.reading": ("ReadingSolver",),
    "gate.report": ("CompressionReport",),
    "policy": ("EvalIncompleteError", "Floor", "FloorPolicy", "load_floors"),
    "replay": ("write_recording",),
    "tiers.cases": ("EvalCase", "EvalSuite"),
    "tiers.offline.runner": ("CompressionOnlyRunner",),
    "tiers.reports": ("save_reports",),
    "tiers.results": ("EvalResult",),
    "tiers.suite": ("SuiteRunner",),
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
    "save_reports",
    "write_recording",
]


def __getattr__(name: str) -> object:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"{__name__}.{home}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
