"""Whether a model still answers correctly after compression."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from headroom_probes.benchmarks.tiers.cases import EvalCase, EvalSuite
    from headroom_probes.benchmarks.tiers.offline.runner import CompressionOnlyRunner
    from headroom_probes.benchmarks.tiers.reports import save_reports
    from headroom_probes.benchmarks.tiers.results import EvalResult
    from headroom_probes.benchmarks.tiers.suite import SuiteRunner

__all__ = ["CompressionOnlyRunner", "EvalCase", "EvalResult", "EvalSuite", "SuiteRunner", "save_reports"]

_MODULES = {
    "CompressionOnlyRunner": "offline.runner",
    "EvalCase": "cases",
    "EvalResult": "results",
    "EvalSuite": "cases",
    "SuiteRunner": "suite",
    "save_reports": "reports",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
