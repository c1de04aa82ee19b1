"""The tables that split a report's facts by dimension, ratio, transform, tool and so on."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from headroom_probes.analyzer.model.attribution import INFERRED
from headroom_probes.analyzer.model.report import Group, Report, Result, Savings, ratio_bucket
from headroom_probes.analyzer.model.verdicts import Dimensions, Tally, combined

_ARTIFACTS = ("path", "url", "hash", "uuid")
_RATIO_NAMES = {
    "0.00-0.25": "under 25%",
    "0.25-0.50": "25 to 50%",
    "0.50-0.75": "50 to 75%",
    "0.75-1.00": "75 to 100%",
    "1.00+ (inflated)": "100% or more",
}


class BreakdownRow(NamedTuple):
    name: str
    tally: Tally
    savings: Savings | None = None
    nested: bool = False
    """It is a part of the last row that is not nested."""


class Breakdown(NamedTuple):
    key: str
    title: str
    rows: list[BreakdownRow]
    ranked: bool = True
    """The rows are worst first, so a view may show only the first few."""


def breakdowns(report: Report) -> list[Breakdown]:
    """Every table that has rows. One with a single compressor or conversation would repeat the total."""
    ratios = [
        BreakdownRow(_RATIO_NAMES.get(row.name, row.name), row.tally) for row in _rows(report.by_ratio_bucket)
    ]
    transforms = _rows(report.by_transform)
    known = any(row.name != f"unknown{INFERRED}" for row in transforms)
    found = [
        Breakdown("compressor", "Compressor", _groups(report.by_compressor), ranked=False),
        Breakdown("dimension", "Dimension", _dimensions(report), ranked=False),
        Breakdown("ratio", "Ratio of tokens kept", ratios, ranked=False),
        Breakdown("transform", "Transform", _ranked(transforms) if known else []),
        Breakdown("kind", "Content", _groups(report.by_kind)),
        Breakdown("tool", "Tool", _groups(report.by_tool)),
        Breakdown("session", "Conversation", _groups(report.by_session)),
    ]
    return [each for each in found if len(each.rows) > (each.key in ("compressor", "session"))]


def ratio_name(result: Result) -> str:
    """The row that a result counts in, in the table by ratio."""
    return _RATIO_NAMES[ratio_bucket(result.tokens_before, result.tokens_after)]


def _dimensions(report: Report) -> list[BreakdownRow]:
    """Each dimension, with the kinds of artifact under theirs. A user's own kinds come last."""
    kinds = _ranked(BreakdownRow(name, tally) for name, tally in report.by_fact_kind.items() if tally.total)
    rows = []
    for dimension, tally in report.summary.dimensions.items():
        rows.append(BreakdownRow(dimension, tally))
        if dimension == "artifacts":
            rows += [row._replace(nested=True) for row in kinds if row.name in _ARTIFACTS]
    custom = [row for row in kinds if row.name not in (*_ARTIFACTS, "number", "error")]
    return rows + [row._replace(name=f"{row.name} (your pattern)") for row in custom]


def _rows(table: Mapping[str, Dimensions]) -> list[BreakdownRow]:
    rows = (BreakdownRow(name, combined(dimensions.values())) for name, dimensions in table.items())
    return [row for row in rows if row.tally.total]


def _groups(table: Mapping[str, Group]) -> list[BreakdownRow]:
    judged = {
        name: group for name, group in table.items() if group.changed or group.messages or group.tally.total
    }
    return _ranked(BreakdownRow(name, group.tally, group) for name, group in judged.items())


def _ranked(rows: Iterable[BreakdownRow]) -> list[BreakdownRow]:
    return sorted(rows, key=lambda row: (-row.tally.lost, -row.tally.recoverable, -row.tally.total))


def unmeasured_reasons(report: Report) -> list[tuple[str, str, int]]:
    """Each tool and reason, with its number of results, commonest first."""
    counts = Counter((each.tool, each.reason) for each in report.unmeasured)
    return [(tool, reason, number) for (tool, reason), number in counts.most_common()]
