"""Facts, verdicts and reports."""

from headroom_probes.analyzer.analysis import Analysis, analyze
from headroom_probes.analyzer.assertions import assert_floors, assert_no_regression, assert_preserved
from headroom_probes.analyzer.model.config import Config, load_config
from headroom_probes.analyzer.model.report import Report, Result
from headroom_probes.analyzer.model.selection import Selection
from headroom_probes.analyzer.model.verdicts import Distortion, Fact, Tally
from headroom_probes.analyzer.plain_texts import diff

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
