"""Orders results, facts and distortions by harm, so that every view starts with the worst."""

from collections import Counter, defaultdict

from headroom_probes.analyzer.model.report import NeededFact, Report, Result
from headroom_probes.analyzer.model.verdicts import VERDICTS, Distortion, Fact

_DISTORTION_ORDER = ("false_success", "altered", "invented")
_DIMENSION_ORDER = ("errors", "artifacts", "numerics")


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


def severity(fact: Fact) -> tuple[int, int]:
    """A key that sorts the worst facts first."""
    return -VERDICTS.index(fact.verdict), _DIMENSION_ORDER.index(fact.dimension)


def harm_order(finding: Fact | Distortion, *, needed: bool) -> tuple[int, ...]:
    """A key that sorts one result's findings by harm, in the order that `worst_first` uses for results."""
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
    """Worst kind first. Within a kind, results alternate, so that one result cannot fill a short list."""
    found = [
        (_DISTORTION_ORDER.index(distortion.kind), index, result, distortion)
        for result in report.results
        for index, distortion in enumerate(result.distortions)
    ]
    return [(result, distortion) for *_, result, distortion in sorted(found, key=lambda row: row[:2])]
