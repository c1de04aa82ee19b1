"""The report for a terminal: the answer, the harm, the breakdowns, and what to type next."""

from collections.abc import Sequence

from rich.cells import cell_len

from headroom_probes.analyzer.analysis import Analysis
from headroom_probes.analyzer.render import ranking, words
from headroom_probes.analyzer.render.screen import STYLES, Screen
from headroom_probes.analyzer.report import Report, Result
from headroom_probes.analyzer.shares import percent
from headroom_probes.analyzer.verdicts import Distortion
from headroom_probes.records.files import Location
from headroom_probes.records.printable import one_line

_ROWS = 5
_RESULTS = 3
_FACTS = 3
_NUMBERS_WIDTH = 47


def draw_report(screen: Screen, analysis: Analysis) -> None:
    report = analysis.report
    _answer(screen, report)
    _distortions(screen, report)
    _needed(screen, report)
    _unmeasured(screen, report)
    _breakdowns(screen, report)
    _advice(screen, report)
    _losses(screen, analysis, [result for result in ranking.worst_first(report) if result.tally.lost])


def draw_next(
    screen: Screen, report: Report, paths: Sequence[Location], options: Sequence[str], page: str | None
) -> None:
    """The commands to type next. `page` is the page, if one was written."""
    if not report.results or not (paths or page):
        return
    screen.heading("Next")
    if paths:
        screen.command(words.command("show", paths, ranking.worst_first(report)[0].id, *options))
    if page:
        screen.add(f"  Open {one_line(page)} in a browser.")
    else:
        screen.command(words.command("analyze", paths, *options, "--html", "report.html"))


def _unmeasured(screen: Screen, report: Report) -> None:
    reasons = ranking.unmeasured_reasons(report)
    gaps = ranking.gaps(report)
    if not reasons and not gaps:
        return
    screen.heading("Not measured", "none of this counts as retained", STYLES["recoverable"])
    for tool, reason, number in reasons[:_ROWS]:
        screen.say(f"{words.count(number, 'result')} of {tool}: {reason}")
    screen.more(_ROWS, len(reasons))
    if gaps:
        screen.say(f"Gaps in the recording: {words.gap_counts(gaps)}.")


def describe_distortion(screen: Screen, distortion: Distortion, width: int) -> str:
    if not distortion.before:
        return screen.cut(distortion.text, width)
    room = width - len(screen.arrow) - 2
    after = screen.cut(distortion.text, max(room // 2, room - cell_len(distortion.before)))
    return f"{screen.cut(distortion.before, room - cell_len(after))} {screen.arrow} {after}"


def _answer(screen: Screen, report: Report) -> None:
    tally, traffic = report.summary.tally, report.traffic
    screen.add((words.headline(traffic, tally), "bold"))
    screen.add()
    requests = words.count(traffic.requests, "request")
    screen.say(f"{words.tokens(traffic, report.tokenizer)}, in {requests}", "  Tokens   ")
    screen.say(words.results(report), "  Results  ")
    screen.say(f"{tally.total:,} in changed results: {words.verdicts(tally)}", "  Facts    ")
    if report.needed_turns:
        screen.say(words.needed(report), "  Needed   ")
    if caveat := words.recoveries(report):
        screen.say(caveat, " " * 11, "dim")


def _distortions(screen: Screen, report: Report) -> None:
    found = ranking.distortions(report)
    if not found:
        return
    title = words.count(len(found), "distortion")
    screen.heading(title, "the compressed text says what the original does not", STYLES["distortion"])
    shown = found[:_ROWS]
    kind_width = max(len(words.DISTORTIONS[distortion.kind]) for _, distortion in shown)
    tool_width = min(max(4, *(cell_len(result.tool) for result, _ in shown)), screen.width // 6)
    for result, distortion in shown:
        room = screen.width - len(result.id) - tool_width - kind_width - 8
        screen.add(
            (f"  {result.id}  ", "dim"),
            screen.cell(result.tool, tool_width),
            (f"  {words.DISTORTIONS[distortion.kind]:{kind_width}}  ", STYLES["distortion"]),
            describe_distortion(screen, distortion, room),
        )
    screen.more(_ROWS, len(found))


def _needed(screen: Screen, report: Report) -> None:
    lost = ranking.needed_lost(report)
    if not lost:
        return
    title = f"{words.count(len(lost), 'needed fact')} lost"
    screen.heading(title, "the agent went on to use these values", STYLES["lost"])
    for fact in lost[:_ROWS]:
        start = f"  {fact.result or ''}  "
        room = screen.width - len(start)
        tool = screen.cut(fact.tool, screen.width // 6)
        screen.add(
            (start, "dim"), tool, "  ", (screen.cut(fact.text, room - cell_len(tool) - 2), STYLES["lost"])
        )
        screen.add(" " * len(start), (screen.cut(words.use(fact), room), "dim"))
    screen.more(_ROWS, len(lost))


def _breakdowns(screen: Screen, report: Report) -> None:
    tables = [(each, each.rows[:_ROWS] if each.ranked else each.rows) for each in ranking.breakdowns(report)]
    room = min(screen.width, 120) - _NUMBERS_WIDTH
    longest = max(cell_len(row.name) + 2 for _, rows in tables for row in rows)
    name_width = min(max(longest, 20), room if room < 30 else room - 9)
    bar_width = min(room - name_width - 1, 24)
    bar_width = bar_width if bar_width >= 8 else 0
    gap = " " * (bar_width + 1) if bar_width else ""
    key = {
        verdict: f"{shade} {verdict}" if bar_width else verdict for verdict, shade in screen.shades.items()
    }
    screen.add()
    screen.add(
        " " * name_width + gap,
        (f"{'facts':>8}", "dim"),
        (f"{key['retained']:>11}", STYLES["retained"]),
        (f"{key['recoverable']:>14}", STYLES["recoverable"]),
        (f"{key['lost']:>7}", STYLES["lost"]),
        (f"{'saved':>7}", "dim"),
    )
    for breakdown, rows in tables:
        screen.add((breakdown.title, "bold"))
        for name, tally, savings in rows:
            screen.add(
                f"  {screen.cell(name or '(unnamed)', name_width - 2)}",
                *((" ", screen.bar(tally, bar_width)) if bar_width else ()),
                f"{tally.total:>8,}{percent(tally.retained, tally.total):>11}",
                f"{percent(tally.recoverable, tally.total):>14}",
                (f"{percent(tally.lost, tally.total):>7}", STYLES["lost"] if tally.lost else ""),
                f" {words.saved(savings):>6}" if savings else "",
            )
        screen.more(len(rows), len(breakdown.rows))


def _advice(screen: Screen, report: Report) -> None:
    if costs := words.costs(report):
        screen.heading("Net savings")
        for sentence in costs:
            screen.say(sentence)
    if protections := ranking.protections(report):
        screen.heading("What to protect", "if a tool's results were left uncompressed")
        for protection in protections[:_RESULTS]:
            screen.say(f"{protection.tool}: {words.protection(protection)}")
        screen.more(_RESULTS, len(protections))


def _losses(screen: Screen, analysis: Analysis, results: list[Result]) -> None:
    if not results:
        return
    screen.heading("Worst losses", f"{words.count(len(results), 'result')} lost facts")
    for result in results[:_RESULTS]:
        tally = result.tally
        start = f"  {result.id}  "
        score = f"  {tally.lost:,} of {tally.total:,} lost  "
        tool = screen.cut(result.tool, screen.width // 3)
        room = screen.width - len(start) - cell_len(tool) - len(score)
        screen.add((start, "dim"), (tool, "bold"), score, (screen.cut(result.arguments, room), "dim"))
        facts = ranking.worst_facts(result.facts or analysis.facts(result.id))
        for fact in facts[:_FACTS]:
            kind = f"    {screen.cell(fact.kind, 7)} {fact.reason:9}"
            screen.add((kind, "dim"), (screen.cut(words.fact(fact), screen.width - 21), STYLES["lost"]))
