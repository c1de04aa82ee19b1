"""Which exchanges a report covers."""

import re

import msgspec

from headroom_probes.analyzer.model.report import Report, Savings
from headroom_probes.records.model import Exchange, Gap

# A recording is outside text, and what this matches is shown as it is, so it allows no markup.
_PARTIAL = re.compile(r"replayed only ([A-Za-z0-9 ,:-]{1,200})")


class Selection(msgspec.Struct, frozen=True):
    """Filters. An empty one lets everything through."""

    since: float | None = None
    """Seconds since the epoch, inclusive."""
    until: float | None = None
    """Seconds since the epoch, exclusive."""
    sessions: tuple[str, ...] = ()
    """Conversations, by the start of their names."""
    tools: tuple[str, ...] = ()
    """Only these tools' results. The figures for whole requests still cover whole requests."""
    models: tuple[str, ...] = ()
    compressors: tuple[str, ...] = ()

    def admits(self, exchange: Exchange, session: str) -> bool:
        return (
            (self.since is None or exchange.time >= self.since)
            and (self.until is None or exchange.time < self.until)
            and (not self.sessions or session.startswith(tuple(self.sessions)))
            and (not self.models or exchange.model in self.models)
            and (not self.compressors or (exchange.compressor or "unknown") in self.compressors)
        )

    def admits_tool(self, tool: str) -> bool:
        return not self.tools or tool in self.tools


def selected_savings(report: Report, select: Selection) -> Savings:
    """The savings on whole requests, or on the selected tools' results if only those were judged."""
    return report.summary if select.tools else report.traffic


def partial_replay(part: str) -> Gap:
    """The notice with which a recording says that it covers only this part of its source."""
    return Gap("notice", f"replayed only {part}")


def replayed_parts(gaps: list[Gap]) -> list[str]:
    """The parts that the notices of `partial_replay` name."""
    return [match[1] for gap in gaps if gap.kind == "notice" and (match := _PARTIAL.fullmatch(gap.reason))]
