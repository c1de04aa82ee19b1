"""What a report was made from, so that a view can say so and give commands that fit."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime

import msgspec

from headroom_probes.analyzer.model.figures import count
from headroom_probes.analyzer.model.report import Report, Savings
from headroom_probes.analyzer.model.selection import Selection, replayed_parts, selected_savings
from headroom_probes.analyzer.render import compactions, money, sentences
from headroom_probes.records.files import Location


class Scope(msgspec.Struct, frozen=True):
    paths: Sequence[Location] = ()
    """Empty when the recording was not kept."""
    config: str | None = None
    select: Selection = Selection()
    monthly_spend: float | None = None
    """What the user pays in a month with no compressor, to scale the share saved."""

    @property
    def shows_bill(self) -> bool:
        """The bill is for whole requests, so it says nothing of some tools' results."""
        return not self.select.tools

    def command(self, name: str, *arguments: str) -> str:
        """A command on the same recording, under the same rules."""
        config = ("--config", self.config) if self.config else ()
        return sentences.command(name, self.paths, *config, *arguments)

    def filters(self) -> list[str]:
        """The selection, as the options that make it."""
        select = self.select
        times = {"--since": select.since, "--until": select.until}
        pairs = [(flag, _moment(time)) for flag, time in times.items() if time is not None]
        names = {"--conversation": select.sessions, "--tool": select.tools, "--model": select.models}
        names["--compressor"] = select.compressors
        pairs += [(flag, name) for flag, given in names.items() for name in given]
        return [word for pair in pairs for word in pair]

    def savings(self, report: Report) -> Savings:
        return selected_savings(report, self.select)

    def headline(self, report: Report) -> str:
        return " ".join(self.answer(report))

    def answer(self, report: Report) -> list[str]:
        """The sentences that open a report: money and consequences, where known, then tokens and facts."""
        if report.compactions and not report.events:
            return [compactions.headline(report.compactions)]
        summary, savings = report.summary, self.savings(report)
        said = sentences.headline(savings, summary.dimensions, summary.distortions, summary.unmeasured)
        several = len(report.by_compressor)
        limits = replayed_parts(report.gaps) + [f"{several} compressors together"] * (several > 1)
        said = f"{said} ({'; '.join(limits)})" if limits else said
        return [
            sentence for sentence in (self.saving(report), sentences.turns(report.turns), said) if sentence
        ]

    def saving(self, report: Report) -> str:
        return money.headline(report) if self.shows_bill else ""

    def bill_tables(self, report: Report) -> list[money.Table]:
        return money.tables(report) if self.shows_bill else []

    def cache_breaks(self, report: Report) -> list[money.BreakRow]:
        return money.break_rows(report) if self.shows_bill else []

    def bill(self, report: Report, quote: Callable[[str], str] = str) -> list[str]:
        """The sentences on money that follow the answer. Models' names pass through `quote`."""
        said = (
            *money.bill(report, self.monthly_spend),
            money.cache_breaks(report),
            money.unpriced(report, quote),
        )
        return [sentence for sentence in said if sentence and self.shows_bill]

    def tokens(self, report: Report) -> str:
        where = "the chosen tools' results" if self.select.tools else None
        requests = count(report.traffic.requests, "request")
        return f"{sentences.tokens(self.savings(report), report.tokenizer)}, in {where or requests}"


def _moment(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).isoformat(timespec="seconds").replace("+00:00", "Z")
