"""Compactions for a terminal: the report's section, one in full, and where a value went."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence

from rich.cells import cell_len

from headroom_probes.analyzer.analysis import Analysis, all_compactions
from headroom_probes.analyzer.model.compactions import Compaction, OwedFact
from headroom_probes.analyzer.model.figures import count
from headroom_probes.analyzer.model.report import missing_parts
from headroom_probes.analyzer.render import compactions, excerpts, sentences
from headroom_probes.analyzer.render.scope import Scope
from headroom_probes.analyzer.render.terminal.report import draw_distortion, draw_report
from headroom_probes.analyzer.render.terminal.screen import STYLES, Screen
from headroom_probes.records.text.presence import word_pattern
from headroom_probes.records.text.printable import printable

_COMPACTIONS = 3
_EXAMPLES = 3
_ROWS = 10
_LABEL_WIDTH = 15


def draw_compactions(screen: Screen, analysis: Analysis, scope: Scope, *, everything: bool = False) -> None:
    for title, found in compactions.by_maker(all_compactions(analysis)):
        if screen.lines:
            screen.heading(title)
        _section(screen, found, scope, everything)


def draw_transcripts(
    screen: Screen, analysis: Analysis, scope: Scope, page: str | None, *, everything: bool
) -> None:
    """The report where no compressor took part: the compactions, then the results that were cleared."""
    report = analysis.report
    draw_compactions(screen, analysis, scope, everything=everything)
    if report.results:
        screen.heading(compactions.cleared(report))
        if everything:
            draw_report(screen, analysis, scope, everything=everything)
        else:
            screen.say(f"Their exact facts: {sentences.verdicts(report.summary.tally)}. Add --all for more.")
    if gaps := missing_parts(report):
        screen.add()
        screen.say(f"Gaps in what was read: {sentences.gap_counts(gaps)}.", "")
    if page:
        screen.add()
        screen.say(f"Open {page} in a browser.", "")


def draw_compaction(screen: Screen, each: Compaction, texts: tuple[str, str], *, everything: bool) -> None:
    rows = None if everything else _ROWS
    screen.say(compactions.headline([each]), "", "bold")
    screen.add()
    _row(screen, "Made by", f"{compactions.maker(each)}, at turn {each.turn:,} of {each.session}")
    for label, sentence in compactions.overview([each]):
        _row(screen, label, sentence)
    if each.transcript:
        _row(screen, "Transcript", each.transcript)
    if each.unmeasured:
        _row(screen, "Not judged", each.unmeasured)
    if each.distortions:
        screen.heading("Not supported by the history", style=STYLES["distortion"])
    for distortion in each.distortions[:rows]:
        draw_distortion(screen, distortion, "  ")
        screen.line_of(excerpts.excerpt(texts[1], distortion.spans[0]), "", STYLES["distortion"])
    screen.more(len(each.distortions[:rows]), len(each.distortions))
    for owed, group in itertools.groupby(compactions.left_out(each), lambda fact: fact.owed):
        facts = list(group)
        screen.heading(f"Left out: {compactions.LABELS[owed].lower()}")
        _facts(screen, facts, rows, "  ")
    for title, repeats in (("Fetched again", each.refetches), ("Failed again", each.mistakes)):
        if repeats:
            screen.heading(title)
        for repeat in repeats:
            screen.call("", repeat.tool, repeat.arguments)
            screen.say(repeat.error or count(repeat.tokens, "token"), "    ", "dim")
    if everything:
        screen.heading("What the model had afterwards")
        for line in printable(texts[1]).split("\n"):
            screen.add("  ", line)
    else:
        screen.add()
        screen.add(("Add --all to see every fact, and the summary itself.", "dim"))


def fates_in_compactions(text: str, analysis: Analysis) -> list[tuple[Compaction, str, excerpts.Excerpt]]:
    """For each compaction that met the text: what it did with it, and the line that held it."""
    found = []
    for loose in (False, True):
        pattern = word_pattern(text, loose=loose)
        for each in all_compactions(analysis):
            if fate := _fate(each, pattern, *analysis.texts(each.id)):
                found.append((each, *fate))
        if found:
            break
    return sorted(found, key=lambda one: one[1] == "kept it")


def draw_fates(
    screen: Screen,
    fates: Sequence[tuple[Compaction, str, excerpts.Excerpt]],
    scope: Scope,
    *,
    everything: bool,
) -> None:
    shown = fates if everything else fates[:_ROWS]
    for each, fate, where in shown:
        if screen.lines:
            screen.add()
        screen.say(f"The compaction at {compactions.title(each)} {fate}.", "", "bold")
        screen.line_of(where, "", "bold")
        if each.transcript and fate == "left it out":
            screen.say(
                "Its summary points to the full transcript, where the agent can look it up.", "    ", "dim"
            )
        screen.command("  " + scope.command("show", each.id))
    screen.more(len(shown), len(fates), "")


def _fate(
    each: Compaction, pattern: re.Pattern[str], history: str, view: str
) -> tuple[str, excerpts.Excerpt] | None:
    before, after = pattern.search(history), pattern.search(view)
    facts = [fact for fact in each.facts if pattern.fullmatch(fact.text)]
    if wrong := next((one for one in each.distortions if pattern.fullmatch(one.text)), None):
        fate = (
            f"put it in the place of {wrong.before}"
            if wrong.before
            else "states it, and its history does not"
        )
        return fate, excerpts.excerpt(view, wrong.spans[0])
    # A number that stands in the summary beside something else was still left out.
    if gone := next((fact for fact in facts if fact.verdict != "retained" and fact.spans), None):
        return "left it out", excerpts.excerpt(history, gone.spans[0])
    if after:
        return "kept it", excerpts.excerpt(view, after.span())
    if not before:
        return None
    fate = f"could not be judged: {each.unmeasured}" if each.unmeasured else "left it out"
    return "kept it in other words" if facts else fate, excerpts.excerpt(history, before.span())


def _section(screen: Screen, found: list[Compaction], scope: Scope, everything: bool) -> None:
    is_first = not screen.lines
    screen.say(compactions.headline(found), "" if is_first else "  ", "bold" if is_first else "")
    screen.add()
    for label, sentence in compactions.overview(found):
        _row(screen, label, sentence)
    for reason, number in Counter(each.unmeasured for each in found if each.unmeasured).items():
        _row(screen, "Not judged", f"{count(number, 'compaction')}: {reason}")
    harmful = [
        e for e in compactions.worst_first(found) if e.distortions or compactions.left_out(e) or e.mistakes
    ]
    shown = harmful if everything else harmful[:_COMPACTIONS]
    for each in shown:
        screen.heading(each.id, compactions.title(each))
        for distortion in each.distortions[:_EXAMPLES]:
            draw_distortion(screen, distortion, "  ")
        screen.more(_EXAMPLES, len(each.distortions))
        _facts(screen, compactions.left_out(each), _EXAMPLES, "  left out  ")
        for mistake in each.mistakes[:1]:
            screen.say(screen.cut(mistake.error, screen.width - 16), "  failed again  ")
    if rest := len(harmful) - len(shown):
        screen.add()
        screen.add((f"And {rest:,} more, none worse than these. Add --all to see them.", "dim"))
    screen.add()
    screen.say(compactions.LIMITS, "", "dim")
    if scope.paths:
        screen.say("To see one in full:", "", "dim")
        screen.command(scope.command("show", (harmful or found)[0].id))


def _row(screen: Screen, label: str, sentence: str) -> None:
    screen.say(sentence, f"  {label:{_LABEL_WIDTH}}")


def _facts(screen: Screen, facts: list[OwedFact], most: int | None, start: str) -> None:
    """The facts of one sentence share a row."""
    groups = [list(group) for _, group in itertools.groupby(facts, lambda fact: (fact.owed, fact.line))]
    for group in groups[:most]:
        fact, indent = group[0], " " * len(start)
        values = screen.shorten(", ".join(each.text for each in group), screen.width - len(start))
        screen.add((start, "dim"), (values, STYLES[fact.verdict]))
        lead = f"{indent}  {compactions.LEADS[fact.owed]} "
        at, room = max(fact.line.find(fact.text), 0), screen.width - cell_len(lead)
        skipped = at - room // 3 if at + len(fact.text) > room and at > room // 3 else 0
        line = "" if fact.owed == "edited" else screen.ellipsis * bool(skipped) + fact.line[skipped:]
        screen.add((lead + screen.cut(line, room), "dim"))
    screen.more(sum(map(len, groups[:most])), len(facts))
