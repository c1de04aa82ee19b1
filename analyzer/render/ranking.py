"""What leads a report, and in which order."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from headroom_probes.analyzer.model.attribution import INFERRED
from headroom_probes.analyzer.model.report import Group, NeededFact, Protection, Report, Result, Savings
from headroom_probes.analyzer.model.verdicts import VERDICTS, Dimensions, Distortion, Fact, Tally, combined
from headroom_probes.records.model import Gap

_DISTORTION_ORDER = ("false_success", "altered", "invented")
_DIMENSION_ORDER = ("errors", "artifacts", "numerics")
_ARTIFACTS = ("path", "url", "hash", "uuid")
_RATIO_NAMES = {
    "0.00-0.25": "under 25%",
    "0.25-0.50": "25 to 50%",
    "0.50-0.75": "50 to 75%",
    "0.75-1.00": "75 to 100%",
    "1.00+ (inflated)": "100% or more",
}


class Row(NamedTuple):
    name: str
    tally: Tally
    savings: Savings | None = None
    nested: bool = False
    """It is a part of the last row that is not nested."""


class Breakdown(NamedTuple):
    key: str
    title: str
    rows: list[Row]
    ranked: bool = True
    """The rows are worst first, so a view may show only the first few."""


def worst_first(report: Report) -> list[Result]:
    """Results by harm: false successes, needed facts lost, other distortions, errors lost, facts lost."""
    needed = Counter(fact.result for fact in needed_lost(report))

    def harm(result: Result) -> tuple[int, ...]:
        tally = result.tally
        return (
            any(distortion.kind == "false_success" for distortion in result.distortions),
            needed[result.id],
            bool(result.distortions),
            bool(result.dimensions["errors"].lost),
            tally.lost,
            tally.recoverable,
        )

    return sorted(report.results, key=harm, reverse=True)


def gravity(fact: Fact) -> tuple[int, int]:
    """A key that sorts the worst facts first."""
    return -VERDICTS.index(fact.verdict), _DIMENSION_ORDER.index(fact.dimension)


def urgency(finding: Fact | Distortion, *, needed: bool) -> tuple[int, ...]:
    """A key that sorts first the finding that put a result where `worst_first` has it."""
    if isinstance(finding, Distortion):
        return 0 if finding.kind == "false_success" else 2, _DISTORTION_ORDER.index(finding.kind)
    # A lost 0 or 12 is a poor example of a loss.
    return 1 if needed else 3, _DIMENSION_ORDER.index(finding.dimension), len(finding.text) < 3


def needed_lost(report: Report) -> list[NeededFact]:
    lost = (fact for fact in report.needed_facts if fact.verdict == "lost")
    return sorted(lost, key=lambda fact: _DIMENSION_ORDER.index(fact.dimension))


def needed_by_result(report: Report) -> defaultdict[str | None, list[NeededFact]]:
    found: defaultdict[str | None, list[NeededFact]] = defaultdict(list)
    for fact in needed_lost(report):
        found[fact.result].append(fact)
    return found


def distortions(report: Report) -> list[tuple[Result, Distortion]]:
    """Gravest kind first. Within a kind, results take turns, so that one cannot fill a short list."""
    found = [
        (_DISTORTION_ORDER.index(distortion.kind), turn, result, distortion)
        for result in report.results
        for turn, distortion in enumerate(result.distortions)
    ]
    return [(result, distortion) for *_, result, distortion in sorted(found, key=lambda row: row[:2])]


def protections(report: Report) -> list[Protection]:
    return [each for each in report.protect if each.lost or each.needed_lost or each.distortions]


def unmeasured_reasons(report: Report) -> list[tuple[str, str, int]]:
    """Each tool and reason, with its number of results, commonest first."""
    counts = Counter((each.tool, each.reason) for each in report.unmeasured)
    return [(tool, reason, number) for (tool, reason), number in counts.most_common()]


def gaps(report: Report) -> list[Gap]:
    return [gap for gap in report.gaps if gap.kind != "notice"]


def breakdowns(report: Report) -> list[Breakdown]:
    """Each way to slice the facts. One compressor or one conversation would only repeat the total."""
    ratios = [Row(_RATIO_NAMES.get(row.name, row.name), row.tally) for row in _rows(report.by_ratio_bucket)]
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


def _dimensions(report: Report) -> list[Row]:
    """Each dimension, with the kinds of artifact under theirs. A user's own kinds come last."""
    kinds = _ranked(Row(name, tally) for name, tally in report.by_fact_kind.items() if tally.total)
    rows = []
    for dimension, tally in report.aggregate.items():
        rows.append(Row(dimension, tally))
        if dimension == "artifacts":
            rows += [row._replace(nested=True) for row in kinds if row.name in _ARTIFACTS]
    own = [row for row in kinds if row.name not in (*_ARTIFACTS, "number", "error")]
    return rows + [row._replace(name=f"{row.name} (your pattern)") for row in own]


def _rows(table: Mapping[str, Dimensions]) -> list[Row]:
    rows = (Row(name, combined(dimensions.values())) for name, dimensions in table.items())
    return [row for row in rows if row.tally.total]


def _groups(table: Mapping[str, Group]) -> list[Row]:
    return _ranked(Row(name, group.tally, group) for name, group in table.items() if group.changed)


def _ranked(rows: Iterable[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: (-row.tally.lost, -row.tally.recoverable, -row.tally.total))
