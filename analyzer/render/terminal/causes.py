"""Causes for a terminal, each with an example."""

from collections.abc import Sequence

from rich.cells import cell_len

from headroom_probes.analyzer.model.causes import Cause
from headroom_probes.analyzer.model.figures import count
from headroom_probes.analyzer.model.report import Report, all_judged
from headroom_probes.analyzer.render import causes, sentences
from headroom_probes.analyzer.render.terminal.screen import STYLES, Screen

_ROWS = 5
_INDENT = "    "


def draw_causes(screen: Screen, report: Report, *, everything: bool = False) -> None:
    shown: Sequence[Cause] = report.causes if everything else report.causes[:_ROWS]
    if not shown:
        return
    cut_short = f" (first {_ROWS})" * (len(shown) < len(report.causes))
    screen.heading(count(len(report.causes), "cause"), f"what the compressor did, worst first{cut_short}")
    results = {result.id: result for result in all_judged(report)}
    for cause in shown:
        style = STYLES["distortion" if cause.distortions else "lost"]
        screen.say(cause.description, style=f"bold {style}")
        by = causes.culprit(cause, report)
        screen.say(causes.extent(cause) + f", by {screen.shorten(by, screen.width // 2)}" * bool(by), _INDENT)
        _example(screen, cause)
        result = results[cause.result]
        start = f"{_INDENT}in {result.id}  "
        call = f"{result.tool}  {sentences.arguments(result.arguments)}"
        screen.add((start + screen.cut(call, screen.width - len(start)), "dim"))


def _example(screen: Screen, cause: Cause) -> None:
    """Before and after share a line if they fit."""
    start = f"{_INDENT}such as "
    room = screen.width - len(start)
    sides = [screen.cut(text, room) for text in (cause.before, cause.after) if text]
    if cell_len(both := f" {screen.arrow} ".join(sides)) <= room:
        screen.add((start, "dim"), both)
    else:
        screen.add((start, "dim"), sides[0])
        screen.add((f"{screen.arrow} ".rjust(len(start)), "dim"), sides[1])
