"""Checks for a compressor's own tests. Each failure says what the matching command would print."""

from collections.abc import Collection

import msgspec

from headroom_probes.analyzer.analysis import analyze
from headroom_probes.analyzer.model.config import Config
from headroom_probes.analyzer.model.figures import count
from headroom_probes.analyzer.model.report import Result
from headroom_probes.analyzer.model.selection import Selection
from headroom_probes.analyzer.model.verdicts import Distortion, Fact
from headroom_probes.analyzer.plain_texts import Expand, diff
from headroom_probes.records.errors import NothingMeasured, ProbesError
from headroom_probes.records.files import Location

_WIDTH = 100


def assert_preserved(
    original: str,
    compressed: str,
    *,
    facts: Collection[str] | None = None,
    expand: Expand | None = None,
    config: Config | None = None,
) -> Result:
    """Raises `AssertionError` if a fact is lost or distorted, or is behind a marker that was not followed.

    `facts` are the texts of the only facts to check. `expand` gives the text behind a marker's handle.
    """
    __tracebackhide__ = True
    if isinstance(facts, str):
        raise ProbesError(f"facts takes a list of texts. Write facts=[{facts!r}].")
    result = diff(original, compressed, config=config, expand=expand)
    checked, distortions = result.facts, result.distortions
    if facts is not None:
        wanted = set(facts)
        if unknown := wanted - {fact.text for fact in checked}:
            raise ProbesError(f"{min(unknown)!r} is not a fact of the original. diff(...).facts lists them.")
        checked = [fact for fact in checked if fact.text in wanted]
        distortions = [each for each in distortions if each.before in wanted]
    if not checked:
        raise NothingMeasured("There is no fact to check, so the assertion could not fail.")
    failed = [fact for fact in checked if fact.verdict == "lost" or fact.reason == "claimed"]
    if failed or distortions:
        raise AssertionError(_failure(result, (original, compressed), failed, distortions))
    return result


def assert_no_regression(before: Location, after: Location, *, config: Config | None = None) -> None:
    """Raises `AssertionError` where `compare --fail-on-regression` would fail on the two recordings."""
    __tracebackhide__ = True
    from headroom_probes.analyzer.checks.compare import compare
    from headroom_probes.analyzer.render.comparison import as_text

    comparison = compare(*(analyze(path, config=config, jobs=1) for path in (before, after)))
    if comparison.regressed:
        raise AssertionError(as_text(comparison, ("before", "after")))


def assert_floors(recording: Location, floors: Location, *, config: Config | None = None) -> None:
    """Raises `AssertionError` where `analyze --floors` would fail on the recording."""
    __tracebackhide__ = True
    from headroom_probes.analyzer.checks.floors import check_floors, failing
    from headroom_probes.analyzer.checks.policy import load_floors
    from headroom_probes.analyzer.render.floors import as_text

    policy = load_floors(floors)
    checks = check_floors(analyze(recording, facts="none", config=config, jobs=1), policy, Selection())
    if failing(checks):
        raise AssertionError(f"A floor was not met.\n\n{as_text(checks)}")


def _failure(result: Result, texts: tuple[str, str], facts: list[Fact], distortions: list[Distortion]) -> str:
    from headroom_probes.analyzer.render.terminal import resultview
    from headroom_probes.analyzer.render.terminal.screen import Screen

    lost = sum(fact.verdict == "lost" for fact in facts)
    unchecked = len(facts) - lost
    said = {
        f"{count(lost, 'fact')} lost": lost,
        count(len(distortions), "distortion"): len(distortions),
        f"{count(unchecked, 'fact')} behind a marker that no expand= could follow": unchecked,
    }
    screen = Screen(_WIDTH)
    screen.add(", ".join(phrase for phrase, number in said.items() if number))
    resultview.draw_result(screen, msgspec.structs.replace(result, distortions=distortions), texts, facts)
    return "\n".join(line.plain for line in screen.lines if not line.plain.startswith("Add --all"))
