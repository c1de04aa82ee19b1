"""Facts, verdicts and reports."""

from typing import TYPE_CHECKING

from headroom_probes.records.lazy import lazy_names

if TYPE_CHECKING:
    from headroom_probes.analyzer.analysis import Analysis, analyze
    from headroom_probes.analyzer.assertions import assert_floors, assert_no_regression, assert_preserved
    from headroom_probes.analyzer.model.config import Config, load_config
    from headroom_probes.analyzer.model.report import Report, Result
    from headroom_probes.analyzer.model.selection import Selection
    from headroom_probes.analyzer.model.verdicts import Distortion, Fact, Tally
    from headroom_probes.analyzer.plain_texts import diff

_HOMES = {
    "analyzer.analysis": ("Analysis", "analyze"),
    "analyzer.assertions": ("assert_floors", "assert_no_regression", "assert_preserved"),
    "analyzer.model.config": ("Config", "load_config"),
    "analyzer.model.report": ("Report", "Result"),
    "analyzer.model.selection": ("Selection",),
    "analyzer.model.verdicts": ("Distortion", "Fact", "Tally"),
    "analyzer.plain_texts": ("diff",),
}

__all__ = [
    "Analysis",
    "Config",
    "Distortion",
    "Fact",
    "Report",
    "Result",
    "Selection",
    "Tally",
    "analyze",
    "assert_floors",
    "assert_no_regression",
    "assert_preserved",
    "diff",
    "load_config",
]

__getattr__ = lazy_names(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__
