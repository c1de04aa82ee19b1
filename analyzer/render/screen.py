"""Lines for a terminal of a given width. Users' text enters only through `Screen.cut` and `Screen.say`."""

import textwrap

from rich.cells import cell_len, set_cell_size
from rich.text import Text

from headroom_probes.analyzer.verdicts import VERDICTS, Tally
from headroom_probes.records.printable import one_line

# Blue, yellow and red differ in lightness too, and every verdict also has a word or a shape.
STYLES = {"retained": "blue", "recoverable": "yellow", "lost": "red", "distortion": "magenta"}
_NARROWEST, _WIDEST = 60, 200


class Screen:
    def __init__(self, width: int = 80, *, unicode: bool = True, colour: bool = False) -> None:
        self.width = min(max(width, _NARROWEST), _WIDEST)
        self.colour = colour
        self.lines: list[Text] = []
        self.shades = dict(zip(VERDICTS, "█▒░" if unicode else "#+.", strict=True))
        self.ellipsis, self.arrow, self.rule, self.divider = "…→─│" if unicode else ("...", "->", "-", "|")

    def add(self, *parts: str | Text | tuple[str, str]) -> None:
        line = Text.assemble(*parts)
        line.rstrip()
        self.lines.append(line)

    def heading(self, title: str, remark: str = "", style: str = "") -> None:
        if self.lines:
            self.add()
        self.add(
            (title, f"bold {style}".strip()), (f"  {self.cut(remark, self.width - len(title) - 2)}", "dim")
        )

    def say(self, sentence: str, label: str = "  ", style: str = "") -> None:
        """A sentence, wrapped beside its label."""
        lines = textwrap.wrap(one_line(sentence, 2000), self.width - len(label), break_on_hyphens=False)
        for number, line in enumerate(lines):
            self.add((" " * len(label) if number else label, "dim"), (line, style))

    def command(self, line: str) -> None:
        """Never wrapped or cut, so that it can be copied."""
        self.add("  ", (one_line(line), "cyan"))

    def more(self, shown: int, whole: int, indent: str = "  ") -> None:
        if whole > shown:
            self.add((f"{indent}and {whole - shown:,} more", "dim"))

    def cut(self, text: str, width: int) -> str:
        """Users' text on one line of at most `width` cells."""
        width = max(width, 4)
        line = one_line(text[: 2 * width])
        if cell_len(line) <= width and len(text) <= 2 * width:
            return line
        return set_cell_size(line, width - len(self.ellipsis)).rstrip() + self.ellipsis

    def cell(self, text: str, width: int) -> str:
        return set_cell_size(self.cut(text, width), width)

    def bar(self, tally: Tally, width: int) -> Text:
        """A stacked bar in which any verdict that occurs gets at least one cell."""
        if not tally.total:
            return Text(" " * width)
        facts = {verdict: getattr(tally, verdict) for verdict in VERDICTS}
        cells = {verdict: max(round(width * n / tally.total), n > 0) for verdict, n in facts.items()}
        cells[max(cells, key=cells.__getitem__)] += width - sum(cells.values())
        return Text.assemble(*((self.shades[verdict] * n, STYLES[verdict]) for verdict, n in cells.items()))
