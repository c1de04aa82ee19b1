"""Savings against retention for several compressors, each beside `truncate` at the same savings."""

import bisect
import textwrap
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from headroom_probes.analyzer.model.figures import count, percent
from headroom_probes.analyzer.model.report import Report
from headroom_probes.analyzer.render import markdown
from headroom_probes.analyzer.render.tables import text_table
from headroom_probes.compressors.baselines import head_and_tail
from headroom_probes.records.model import Exchange, Record
from headroom_probes.records.text.printable import one_line

_LEGEND = (
    "Saved is a share of all tokens sent. Retained is a share of the facts in the results that a compressor "
    "changed; recoverable and lost count the others. Needed: lost, of the values that the agent later used."
)
_BASELINE_LEGEND = "Under each compressor stands truncate, with the cap in characters that saves as much."


class CompressorRow(NamedTuple):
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


def header(first: str = "Compressor") -> list[str]:
    return [first, "Saved", "Retained", "Recoverable", "Lost", "Needed", "Distortions"]


def cells(report: Report) -> list[str]:
    """One row of the table, without its name."""
    summary, facts, needed = report.summary, report.summary.tally, report.needed
    return [
        percent(report.traffic.tokens_saved, report.traffic.tokens_before),
        percent(facts.retained, facts.total),
        f"{facts.recoverable:,}",
        f"{facts.lost:,}",
        f"{needed.lost:,}/{needed.total:,}" if needed.total else "-",
        f"{summary.distortions:,}",
    ]


def as_text(rows: Sequence[CompressorRow]) -> str:
    table = text_table(header(), [["  " * row.is_baseline + row.name, *cells(row.report)] for row in rows])
    return f"{table}\n\n{textwrap.fill(_legend(rows, one_line), 80)}"


def as_markdown(rows: Sequence[CompressorRow]) -> str:
    lines = [["↳ " * row.is_baseline + markdown.code(row.name), *cells(row.report)] for row in rows]
    table = markdown.table(header(), lines)
    return markdown.document("## Savings against retention", table, _legend(rows, markdown.code))


def _legend(rows: Sequence[CompressorRow], quote: Callable[[str], str]) -> str:
    said = [_LEGEND, _BASELINE_LEGEND] if any(row.is_baseline for row in rows) else [_LEGEND]
    said += [
        f"Unmeasured, and so not in its row: {count(unmeasured, 'result')} of {quote(row.name)}."
        for row in rows
        if (unmeasured := row.report.summary.unmeasured)
    ]
    return " ".join(said)
