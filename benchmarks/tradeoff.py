"""Savings against retention for several compressors, each beside `truncate` at the same savings."""

import bisect
import textwrap
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from headroom_probes.analyzer.render import markdown
from headroom_probes.analyzer.report import Report
from headroom_probes.analyzer.shares import percent
from headroom_probes.benchmarks.tables import text_table
from headroom_probes.compressors.baselines import head_and_tail
from headroom_probes.records.model import Exchange, Record

HEADER = (
    "Compressor",
    "Saved",
    "Retained",
    "Recoverable",
    "Lost",
    "Needed lost",
    "Distortions",
    "Unmeasured",
)
_LEGEND = (
    "Saved is a share of all tokens sent. Retained, recoverable and lost are shares of the facts in the "
    "results that each compressor changed, so compare the counts."
)
_BASELINE_LEGEND = "Under each compressor stands truncate, with the cap in characters that saves as much."


class Row(NamedTuple):
    name: str
    report: Report
    is_baseline: bool = False


class TruncateFit:
    """Finds the cap at which `truncate` saves a given number of tokens on some requests."""

    def __init__(self, records: Iterable[Record], count_tokens: Callable[[str], int]) -> None:
        sendings: Counter[str] = Counter()
        for record in records:
            if isinstance(record, Exchange) and record.original:
                sendings.update(m.text for m in record.original.messages if m.role == "tool")
        self._texts = [(text, count_tokens(text), times) for text, times in sendings.items()]
        self._count_tokens = count_tokens

    def cap(self, tokens_saved: int) -> int:
        caps = range(1, max((len(text) for text, _, _ in self._texts), default=1) + 1)
        first_short = bisect.bisect(caps, -tokens_saved, key=lambda cap: -self._saved(cap))
        neighbours = caps[max(first_short - 1, 0) : first_short + 1]
        return min(neighbours, key=lambda cap: abs(self._saved(cap) - tokens_saved))

    def _saved(self, cap: int) -> int:
        return sum(
            times * (tokens - self._count_tokens(head_and_tail(text, cap)))
            for text, tokens, times in self._texts
            if len(text) > cap
        )


def cells(report: Report) -> list[str]:
    """One row of the table, without its name."""
    summary, facts, needed = report.summary, report.summary.tally, report.needed
    return [
        percent(report.traffic.tokens_saved, report.traffic.tokens_before),
        percent(facts.retained, facts.total),
        percent(facts.recoverable, facts.total),
        f"{facts.lost:,} ({percent(facts.lost, facts.total)})" if facts.total else "-",
        f"{needed.lost:,} of {needed.total:,}" if needed.total else "-",
        f"{summary.distortions:,}" if summary.changed else "-",
        f"{summary.unmeasured:,}",
    ]


def as_text(rows: Sequence[Row]) -> str:
    table = text_table(HEADER, [["  " * row.is_baseline + row.name, *cells(row.report)] for row in rows])
    return f"{table}\n\n{textwrap.fill(_legend(rows), 100)}"


def as_markdown(rows: Sequence[Row]) -> str:
    lines = [["↳ " * row.is_baseline + markdown.code(row.name), *cells(row.report)] for row in rows]
    return markdown.document("## Savings against retention", markdown.table(HEADER, lines), _legend(rows))


def _legend(rows: Sequence[Row]) -> str:
    return f"{_LEGEND} {_BASELINE_LEGEND}" if any(row.is_baseline for row in rows) else _LEGEND
