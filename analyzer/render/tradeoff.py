"""Savings against retention for several compressors, each beside `truncate` at the same savings."""

import textwrap
from collections.abc import Callable, Sequence
from typing import NamedTuple

from headroom_probes.analyzer.model.figures import count, percent
from headroom_probes.analyzer.model.report import Report, all_judged
from headroom_probes.analyzer.model.selection import replayed_parts
from headroom_probes.analyzer.render import markdown, sentences
from headroom_probes.analyzer.render.tables import text_table
from headroom_probes.records.text.printable import one_line
from headroom_probes.records.text.secrets import mask_secrets

_LEGEND = (
    "Saved is a share of all tokens sent. Retained is a share of the facts in the results that a compressor "
    "changed; recoverable and lost count the others. Needed: lost, of the values that the agent later used. "
    "Turns: those that lacked one of them, plus those that needed a retrieval."
)
_BASELINE_LEGEND = "Under each compressor stands truncate, with the cap in characters that saves as much."


class CompressorRow(NamedTuple):
    name: str
    report: Report
    is_baseline: bool = False


def header(first: str = "Compressor") -> list[str]:
    return [first, "Saved", "Retained", "Recoverable", "Lost", "Needed", "Turns", "Distortions"]


def cells(report: Report) -> list[str]:
    """One row of the table, without its name."""
    summary, facts, needed = report.summary, report.summary.tally, report.needed
    return [
        sentences.saved(report.traffic),
        percent(facts.retained, facts.total),
        f"{facts.recoverable:,}",
        f"{facts.lost:,}",
        f"{needed.lost:,}/{needed.total:,}" if needed.total else "-",
        f"{report.turns.lacking:,}+{report.turns.retrieving:,}" if report.turns.total else "-",
        f"{summary.distortions:,}",
    ]


def as_text(rows: Sequence[CompressorRow]) -> str:
    table = text_table(header(), [["  " * row.is_baseline + row.name, *cells(row.report)] for row in rows])
    warning, settings = _unknown_markers(rows)
    blocks = [
        "\n  ".join([textwrap.fill(warning, 80), *settings]),
        table,
        textwrap.fill(_legend(rows, one_line), 80),
    ]
    return "\n\n".join(filter(None, blocks))


def as_markdown(rows: Sequence[CompressorRow]) -> str:
    lines = [["↳ " * row.is_baseline + markdown.code(row.name), *cells(row.report)] for row in rows]
    table = markdown.table(header(), lines)
    warning, settings = _unknown_markers(rows)
    unknown = markdown.settings(warning, map(mask_secrets, settings))
    return markdown.document("## Savings against retention", unknown, table, _legend(rows, markdown.code))


def _unknown_markers(rows: Sequence[CompressorRow]) -> tuple[str, list[str]]:
    return sentences.unknown_markers(result for row in rows for result in all_judged(row.report))


def _legend(rows: Sequence[CompressorRow], quote: Callable[[str], str]) -> str:
    said = [_LEGEND, _BASELINE_LEGEND] if any(row.is_baseline for row in rows) else [_LEGEND]
    said += [f"This covers only {part}." for part in replayed_parts(rows[0].report.gaps)]
    said += [
        f"Unmeasured, and so not in its row: {count(unmeasured, 'result')} of {quote(row.name)}."
        for row in rows
        if (unmeasured := row.report.summary.unmeasured)
    ]
    return " ".join(said)
