"""Causes in words, for every view."""

from headroom_probes.analyzer.model.causes import Cause
from headroom_probes.analyzer.model.figures import count
from headroom_probes.analyzer.model.report import Report


def extent(cause: Cause) -> str:
    """As in "82 facts lost (3 needed) and 82 distortions, in 5 results"."""
    lost = f"{count(cause.lost, 'fact')} lost" + f" ({cause.needed:,} needed)" * bool(cause.needed)
    parts = [lost] * bool(cause.lost) + [count(cause.distortions, "distortion")] * bool(cause.distortions)
    return f"{' and '.join(parts)}, in {count(cause.results, 'result')}"


def culprit(cause: Cause, report: Report) -> str:
    """The transform, and the compressor where there are several. It is users' text, and may be empty."""
    names = [cause.compressor] * (len(report.by_compressor) > 1) + [cause.transform]
    return ", ".join(dict.fromkeys(filter(None, names)))
