"""Tells a user whose recording gave no verdict what to check."""

import shlex

from headroom_probes.analyzer.model.figures import count
from headroom_probes.analyzer.model.report import Report
from headroom_probes.analyzer.pipeline.merge import MergedScan
from headroom_probes.compressors.protecting import KEPT_WHOLE
from headroom_probes.records.importers.sources import FORMATS


def all_protected(report: Report) -> str:
    """For a report with no changed result: the reason, if it is that protection undid every change."""
    if not any(gap.reason == KEPT_WHOLE for gap in report.gaps):
        return ""
    return (
        "Protection left nothing to compress: it covers every result that the compressor would have changed. "
        "Protect less, such as one command in place of the whole shell."
    )


def why_nothing_was_measured(report: Report, merged: MergedScan) -> str:
    summary, one_sided, paths = report.summary, merged.one_sided, merged.paths
    where = shlex.join(paths) or "DIR"
    requests = count(len(report.events), "request")
    if report.unmeasured:
        first = report.unmeasured[0].reason
        return f"Nothing was judged: {count(summary.unmeasured, 'result')} unmeasured. The first: {first}."
    if reason := all_protected(report):
        return reason
    if report.compactions and not report.events:
        number, reason = count(len(report.compactions), "compaction"), report.compactions[0].unmeasured
        return (
            f"Found {number}, and could judge none. The first: {reason}. To see what a compressor would do "
            f"to these conversations, run:\n  headroom-probes replay {where} --compressor reference"
        )
    if summary.untouched:
        return (
            f"Compression changed none of the {count(summary.untouched, 'tool result')} in {requests}. "
            "Check that the compressor is on and in the path, and that the results are large enough for it."
        )
    if merged.results or merged.filtered_out:
        return "Nothing that was recorded matches the filters."
    if clients := one_sided.captured + one_sided.client_only:
        advice = (
            f"Only the client's side of {count(clients, 'request')} was captured, so there is nothing to "
            "compare, and no conversation was compacted. To see what a compressor would do to them, run:\n"
            f"  headroom-probes replay {where} --compressor reference"
        )
        if one_sided.client_only:
            advice += "\nTo record a live compressor, give it the provider-side URL that `record` prints."
        return advice
    if one_sided.provider_only:
        return (
            f"Only the provider's side of {count(one_sided.provider_only, 'request')} was captured, so the "
            "originals are unknown. Give the agent the client-side URL that this prints:\n"
            "  headroom-probes record"
        )
    if report.events:
        return f"The {requests} held no tool result. Record an agent that calls tools."
    return (
        f"No request was found in {', '.join(paths) or 'the records'}. Check that the agent's traffic "
        f"reached the recorder, and that this is the folder that it wrote to. This reads {FORMATS}."
    )
