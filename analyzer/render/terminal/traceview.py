"""Where a value went, for a terminal."""

from collections import Counter

from headroom_probes.analyzer.impact.in_view import facts_about
from headroom_probes.analyzer.model.figures import count
from headroom_probes.analyzer.model.report import Report, missing_parts
from headroom_probes.analyzer.render import sentences
from headroom_probes.analyzer.render.scope import Scope
from headroom_probes.analyzer.render.terminal.screen import STYLES, Screen
from headroom_probes.analyzer.render.trace import Fate, Sighting, Trace

_ROWS = 5
_STYLES = {
    **STYLES,
    "added": STYLES["distortion"],
    "gone": STYLES["lost"],
    "unmeasured": STYLES["recoverable"],
}
_MEANINGS: dict[Fate, str] = {
    "added": "The compressed text has it, and the original does not.",
    "gone": "The compressed text does not have these words. They are no fact, so no figure counts them.",
    "kept": "The compressed text has these words.",
    "untouched": "The result was sent as it was.",
}
_ROLES = {"system": "system prompt", "user": "user message", "assistant": "assistant message"}


def draw_trace(
    screen: Screen, text: str, found: Trace, report: Report, scope: Scope, *, everything: bool = False
) -> None:
    name, sightings = f'"{screen.cut(text, 40)}"', found.sightings
    fates = Counter(each.fate for each in sightings)
    tally = ", ".join(f"{fate} in {number:,}" for fate, number in fates.items())
    results = len({(each.result.id if each.result else each.session, each.call.id) for each in sightings})
    where = f"{count(results, 'result')}: {tally}" if sightings else "no recorded tool result"
    screen.say(f"{name} is in {where}", "", "bold")
    if found.loose:
        screen.say("No result has exactly this. These differ in case, or have it inside a longer value.")
    if not sightings and (report.unmeasured or missing_parts(report)):
        screen.say("The recording has gaps, so it may have been in a part that is missing.")
    if found.elsewhere:
        others = " and ".join(count(n, _ROLES[role]) for role, n in sorted(found.elsewhere.items()))
        screen.say(f"It {'also ' if sightings else ''}stands in {others}.")
    shown = sightings if everything else sightings[:_ROWS]
    for each in shown:
        _sighting(screen, each, report)
    if rest := len(sightings) - len(shown):
        screen.add()
        screen.add((f"And {rest:,} more, none worse than these. Add --all to see them.", "dim"))
    if first := next((each.result for each in sightings if each.result), None):
        screen.heading("Next")
        screen.command(scope.command("show", first.id))


def _sighting(screen: Screen, sighting: Sighting, report: Report) -> None:
    fact, result, style = sighting.fact, sighting.result, _STYLES.get(sighting.fate, STYLES["retained"])
    screen.heading(
        f"{sighting.fate}, {fact.reason}" if fact else sighting.fate,
        f"conversation {sighting.session}",
        style,
    )
    screen.call(result.id if result else "", sighting.call.name, sighting.call.arguments)
    screen.line_of(sighting.where, "", style)
    if sighting.now:
        screen.line_of(sighting.now, "compressed ", "bold")
    if fact:
        screen.say(sentences.reason(fact.reason), "    ", "dim")
    else:
        screen.say(
            _MEANINGS.get(sighting.fate) or f"It could not be judged: {sighting.problem}.", "    ", "dim"
        )
    if result and sighting.fate == "gone" and result.full_tally.recoverable:
        screen.say("The result has a marker, which may lead to them.", "    ", "dim")
    if result:
        screen.say(f"Content: {sentences.about(result)}", "    ", "dim")
    for use in report.needed_facts:
        if result and fact and use.result == result.id and any(facts_about([fact], use.dimension, use.text)):
            screen.use(use, "    ")
