"""Orders results, facts and distortions by harm, so that every view starts with the worst."""

from collections import Counter, defaultdict

from headroom_probes.analyzer.impact.minor import is_minor, is_minor_distortion
from headroom_probes.analyzer.model.report import NeededFact, Report, Result, all_judged
from headroom_probes.analyzer.model.verdicts import VERDICTS, Distortion, Fact

_DISTORTION_ORDER = ("false_success", "altered", "invented")
_DIMENSION_ORDER = ("errors", "artifacts", "names", "numerics", "text")
_NEEDED_ORDER = ("errors", "text", "artifacts", "names", "numerics")
"""An edit whose text was lost fails for certain, while a value may be guessed."""
_FALSE_SUCCESS, _NEEDED, _DISTORTED, _ERROR, _OTHER, _MINOR = range(6)


def worst_first(report: Report) -> list[Result]:
    """Results and messages by harm. Times, file modes and the like only break ties."""
    needed = Counter(fact.result for fact in needed_lost(report))

    def harm(result: Result) -> tuple[int, ...]:
        tally = result.full_tally
        return (
            any(distortion.kind == "false_success" for distortion in result.distortions),
            any(incident.kind == "notice_written" for incident in result.incidents),
            needed[result.id],
            bool(result.incidents),
            not all(map(is_minor_distortion, result.distortions)),
            bool(result.dimensions["errors"].lost or (result.part in ("system", "user") and tally.lost)),
            tally.lost - result.minor_lost,
            tally.lost,
            tally.recoverable,
        )

    return sorted(all_judged(report), key=harm, reverse=True)


def severity(fact: Fact) -> tuple[int, bool, int]:
    """A key that sorts the worst facts first."""
    is_grave = fact.dimension == "errors" or fact.reason == "altered"
    return -VERDICTS.index(fact.verdict), not is_grave, _DIMENSION_ORDER.index(fact.dimension)


def harm_order(finding: Fact | Distortion, original: str, *, needed: bool) -> tuple[int, ...]:
    """A key that sorts one result's findings by harm, in the order that `worst_first` uses for results."""
    if isinstance(finding, Distortion):
        return _distortion_order(finding)
    if needed:
        level = _NEEDED
    elif is_minor(finding, original):
        level = _MINOR
    else:
        level = _ERROR if finding.dimension == "errors" or finding.reason == "altered" else _OTHER
    # A lost 0 or 12 is a poor example of a loss.
    return level, len(finding.text) < 3, _DIMENSION_ORDER.index(finding.dimension)


def needed_lost(report: Report) -> list[NeededFact]:
    """Worst kind first. Turns alternate, so that one turn cannot fill a short list."""
    lost = [fact for fact in report.needed_facts if fact.verdict == "lost"]
    lost.sort(key=lambda fact: _NEEDED_ORDER.index(fact.dimension))
    seen: Counter[int] = Counter()

    def place_in_turn(fact: NeededFact) -> int:
        seen[fact.event] += 1
        return seen[fact.event]

    return sorted(lost, key=place_in_turn)


def needed_by_result(report: Report) -> defaultdict[str | None, list[NeededFact]]:
    found: defaultdict[str | None, list[NeededFact]] = defaultdict(list)
    for fact in needed_lost(report):
        found[fact.result].append(fact)
    return found


def distortions(report: Report) -> list[tuple[Result, Distortion]]:
    """Worst kind first. Within a kind, results alternate, so that one result cannot fill a short list."""
    found = [
        (_distortion_order(distortion), index, result, distortion)
        for result in all_judged(report)
        for index, distortion in enumerate(result.distortions)
    ]
    return [(result, distortion) for *_, result, distortion in sorted(found, key=lambda row: row[:2])]


def _distortion_order(distortion: Distortion) -> tuple[int, int]:
    level = _FALSE_SUCCESS if distortion.kind == "false_success" else _DISTORTED
    return _MINOR if is_minor_distortion(distortion) else level, _DISTORTION_ORDER.index(distortion.kind)
