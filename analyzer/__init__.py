"""Facts, verdicts and reports."""

from headroom_probes.analyzer.analysis import Analysis, analyze
from headroom_probes.analyzer.config import Config, load_config
from headroom_probes.analyzer.report import Report, Result
from headroom_probes.analyzer.selection import Selection
from headroom_probes.analyzer.texts import diff
from headroom_probes.analyzer.verdicts import Distortion, Fact, Tally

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
    "diff",
    "load_config",
]
