"""Which exchanges a report covers."""

import msgspec

from headroom_probes.analyzer.model.report import Report, Savings
from headroom_probes.records.model import Exchange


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

    def admits(self, exchange: Exchange, session: str) -> bool:
        return (
            (self.since is None or exchange.time >= self.since)
            and (self.until is None or exchange.time < self.until)
            and (not self.sessions or session.startswith(tuple(self.sessions)))
            and (not self.models or exchange.model in self.models)
        )

    def admits_tool(self, tool: str) -> bool:
        return not self.tools or tool in self.tools


def selected_savings(report: Report, select: Selection) -> Savings:
    """The savings on whole requests, or on the selected tools' results if only those were judged."""
    return report.summary if select.tools else report.traffic
