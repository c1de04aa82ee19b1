"""The report for a terminal: the answer, the harm, the breakdowns, and what to do next."""

import shlex

from rich.cells import cell_len

from headroom_probes.analyzer.analysis import Analysis
from headroom_probes.analyzer.impact import ranking
from headroom_probes.analyzer.model.figures import count, percent
from headroom_probes.analyzer.model.report import Report, all_judged, missing_parts
from headroom_probes.analyzer.model.verdicts import Distortion
from headroom_probes.analyzer.render import advice, excerpts, sentences
from headroom_probes.analyzer.render.breakdowns import breakdowns, unmeasured_reasons
from headroom_probes.analyzer.render.scope import Scope
from headroom_probes.analyzer.render.terminal.bill import draw_bill
from headroom_probes.analyzer.render.terminal.causes import draw_causes
from headroom_probes.analyzer.render.terminal.markers import draw_unknown_markers
from headroom_probes.analyzer.render.terminal.screen import STYLES, Screen
from headroom_probes.records.text.printable import one_line

_ROWS = 3
_EXAMPLES = 2
_NUMBERS_WIDTH = 46
_BAR_WIDTHS = range(12, 31)


def draw_report(screen: Screen, analysis: Analysis, scope: Scope, *, everything: bool = False) -> None:
    report, rows = analysis.report, None if everything else _ROWS
    _answer(screen, report, scope)
    draw_unknown_markers(screen, all_judged(report))
    draw_bill(screen, report, scope, rows)
    draw_causes(screen, report, everything=everything)
    if everything:
        _distortions(screen, report)
    _needed(screen, report, rows)
    _unmeasured(screen, report, rows)
    _breakdowns(screen, report, rows)
    if everything:
        _losses(screen, analysis)
    _advice(screen, report)


def draw_next(
    screen: Screen, report: Report, scope: Scope, page: str | None, program: str = "headroom-probes"
) -> None:
    """The commands to type next. `page` is the page, if one was written."""
    if not all_judged(report) or not (scope.paths or page):
        return

    def suggest(name: str, *arguments: str) -> None:
        screen.command(program + scope.command(name, *arguments).removeprefix("headroom-probes"))

    screen.heading("Next")
    if scope.paths:
        suggest("show", ranking.worst_first(report)[0].id)
        failed = (each.tool_call_id for each in report.unmeasured if "compressor failed" in each.reason)
        if fault := next(failed, "") or next((cause.result for cause in report.causes), ""):
            suggest("extract", fault, "--output", "regression")
    if page:
        screen.add(f"  Open {one_line(page)} in a browser.")
    else:
        suggest("analyze", *scope.filters(), "--html", "report.html")


def draw_distortion(screen: Screen, distortion: Distortion, start: str) -> None:
    """Before and after share a line if they fit. `start` is what stands before them."""
    kind = f"{sentences.DISTORTIONS[distortion.kind]}  "
    lead = ((start, "dim"), (kind, STYLES["distortion"]))
    room = screen.width - len(start) - len(kind)
    before, after = screen.cut(distortion.before, room), screen.cut(distortion.text, room)
    if not before:
        screen.add(*lead, after)
    elif cell_len(both := f"{before} {screen.arrow} {after}") <= room:
        screen.add(*lead, both)
    else:
        screen.add(*lead, before)
        screen.add(f"{screen.arrow} ".rjust(screen.width - room), after)


def _answer(screen: Screen, report: Report, scope: Scope) -> None:
    for sentence in scope.answer(report):
        screen.say(sentence, "", "bold")
    screen.add()
    if filters := scope.filters():
        screen.say(shlex.join(filters), "  Filters  ")
    for number, sentence in enumerate(scope.bill(report)):
        screen.say(sentence, " " * 11 if number else "  Bill     ")
    screen.say(scope.tokens(report), "  Tokens   ")
    screen.say(sentences.results(report), "  Results  ")
    screen.say(sentences.facts(report), "  Facts    ")
    if caveat := sentences.recoveries(report):
        screen.say(caveat, " " * 11, "dim")
    if report.needed_turns:
        screen.say(sentences.needed(report), "  Needed   ")
    for number, sentence in enumerate(sentences.costs(report)):
        screen.say(sentence, " " * 11 if number else "  Net      ")


def _heading(screen: Screen, title: str, remark: str, whole: int, rows: int | None, style: str = "") -> None:
    cut_short = rows is not None and whole > rows
    screen.heading(title, f"{remark} (first {rows})" if cut_short else remark, style)


def _distortions(screen: Screen, report: Report) -> None:
    if found := ranking.distortions(report):
        title, remark = count(len(found), "distortion"), "the compressed text says what the original does not"
        screen.heading(title, remark, STYLES["distortion"])
    last = None
    for result, distortion in found:
        if result is not last:
            screen.call(result.id, result.tool, result.arguments)
        last = result
        draw_distortion(screen, distortion, "    ")


def _needed(screen: Screen, report: Report, rows: int | None) -> None:
    if lost := ranking.needed_lost(report):
        title = f"{count(len(lost), 'needed fact')} lost"
        _heading(screen, title, "the agent went on to copy these", len(lost), rows, STYLES["lost"])
    for fact in lost[:rows]:
        start, source = f"  {fact.result or ''}  ", f"  from {screen.cut(fact.tool, screen.width // 3)}"
        first, *rest = fact.text.strip().split("\n")
        source = f" (and {count(len(rest), 'more line')})" * bool(rest) + source
        value = screen.shorten(first, screen.width - len(start) - cell_len(source))
        screen.add((start, "dim"), (value, STYLES["lost"]), (source, "dim"))
        screen.use(fact, "    ")


def _unmeasured(screen: Screen, report: Report, rows: int | None) -> None:
    reasons, gaps = unmeasured_reasons(report), missing_parts(report)
    if reasons or gaps:
        remark = "none of this counts as retained"
        _heading(screen, "Not measured", remark, len(reasons), rows, STYLES["recoverable"])
    for tool, reason, number in reasons[:rows]:
        screen.say(f"{count(number, 'result')} of {tool}: {reason}")
    if gaps:
        screen.say(f"Gaps in the recording: {sentences.gap_counts(gaps)}.")


def _breakdowns(screen: Screen, report: Report, rows: int | None) -> None:
    tables = [
        (each, each.rows[:rows] if each.ranked and len(each.rows) > _ROWS + 1 else each.rows)
        for each in breakdowns(report)
        # A conversation's name is seldom more than a hash, which says little until one is looked for.
        if rows is None or each.key != "session"
    ]
    room = screen.width - _NUMBERS_WIDTH
    longest = max(cell_len(one_line(row.name)) + 2 + 2 * row.nested for _, shown in tables for row in shown)
    name_width = min(max(longest, 22), room)
    bar_width = min(room - name_width - 1, _BAR_WIDTHS[-1])
    bar_width *= bar_width in _BAR_WIDTHS
    screen.add()
    for number, (breakdown, shown) in enumerate(tables):
        title = breakdown.title
        part = f" ({len(shown)} of {len(breakdown.rows):,})" if len(shown) < len(breakdown.rows) else ""
        gap = " " * (name_width + bar_width + bool(bar_width) - len(title))
        columns = (
            (f"{gap}{'facts':>10}", "dim"),
            (f"{'retained':>9}", STYLES["retained"]),
            (f"{'recoverable':>12}", STYLES["recoverable"]),
            (f"{'lost':>7}", STYLES["lost"]),
            (f"{'saved':>8}", "dim"),
        )
        screen.add((title, "bold"), *([(part, "dim")] if number else columns))
        for name, tally, savings, nested in shown:
            indent = "    " if nested else "  "
            label = indent + screen.shorten(name or "(unnamed)", name_width - len(indent))
            screen.add(
                label + " " * (name_width - cell_len(label)),
                *((" ", screen.bar(tally, bar_width)) if bar_width else ()),
                f"{tally.total:>10,}{percent(tally.retained, tally.total):>9}",
                f"{percent(tally.recoverable, tally.total):>12}",
                (f"{percent(tally.lost, tally.total):>7}", STYLES["lost"] if tally.lost else ""),
                f" {sentences.saved(savings):>7}" if savings else "",
            )


def _losses(screen: Screen, analysis: Analysis) -> None:
    results = [result for result in ranking.worst_first(analysis.report) if result.full_tally.lost]
    needed = ranking.needed_by_result(analysis.report)
    if results:
        screen.heading("Worst losses", f"{count(len(results), 'result')} lost facts")
    for result in results:
        screen.call(result.id, result.tool, result.arguments)
        screen.add("    ", screen.shorten(sentences.loss(result), screen.width - 4))
        original, _ = analysis.texts(result.id)
        facts = result.facts or analysis.facts(result.id)
        for fact in excerpts.examples(facts, needed[result.id], original, _EXAMPLES):
            screen.excerpt(excerpts.excerpt(original, fact.spans[0]), STYLES["lost"], sentences.unusual(fact))


def _advice(screen: Screen, report: Report) -> None:
    said, repairs = advice.worded(report), sentences.repairs(report)
    if said or repairs:
        screen.heading("What to change")
    for sentence in repairs:
        screen.say(sentence)
    if not said:
        return
    screen.say(said.sentence)
    for name, price, prevented in said.rows:
        start = f"  {price:>7}  {screen.shorten(name, screen.width // 3)}: "
        screen.say(prevented, start, label_style="")
    for purpose, flags in said.steps:
        screen.say(f"{purpose}:")
        screen.command(f"  {flags}")
