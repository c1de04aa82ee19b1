"""The warning about unknown markers, for a terminal."""

from collections.abc import Iterable

from headroom_probes.analyzer.model.report import Result
from headroom_probes.analyzer.render import sentences
from headroom_probes.analyzer.render.terminal.screen import STYLES, Screen


def draw_unknown_markers(screen: Screen, judged: Iterable[Result]) -> None:
    warning, lines = sentences.unknown_markers(judged)
    if warning:
        screen.add()
        screen.say(warning, "", STYLES["recoverable"])
        for line in lines:
            screen.command(line)
