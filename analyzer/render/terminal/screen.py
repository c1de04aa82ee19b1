"""Lines for a terminal of a given width. Users' text must not go straight into `Screen.add`."""

from rich.cells import cell_len, chop_cells, set_cell_size
from rich.text import Text

from headroom_probes.analyzer.model.report import NeededFact
from headroom_probes.analyzer.model.verdicts import VERDICTS, Tally
from headroom_probes.analyzer.render import excerpts, sentences
from headroom_probes.analyzer.render.excerpts import Excerpt
from headroom_probes.records.text.printable import one_line

# Cyan, yellow and red differ in lightness too, and every verdict also has a word or a shape.
STYLES = {"retained": "cyan", "recoverable": "yellow", "lost": "red", "distortion": "magenta"}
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

    def say(self, sentence: str, label: str = "  ", style: str = "", *, label_style: str = "dim") -> None:
        """A sentence, wrapped beside its label."""
        indent = cell_len(label)
        for number, line in enumerate(_wrapped(one_line(sentence, 2000), max(self.width - indent, 12))):
            self.add((" " * indent if number else label, label_style), (line, style))

    def call(self, result_id: str, tool: str, arguments: str) -> None:
        start, name = f"  {result_id}  " if result_id else "  ", self.cut(tool, self.width // 3)
        room = self.width - len(start) - cell_len(name) - 2
        given = sentences.arguments(arguments)
        self.add(
            (start, "dim"), (name, "bold"), "  ", (self.cut if " " in given else self.shorten)(given, room)
        )

    def excerpt(self, found: Excerpt, style: str, remark: str = "") -> None:
        """A value on its line. With no colour to pick it out, the value is named first."""
        start, end = f"    line {found.line:,}: ", f" ({remark})" if remark else ""
        room = self.width - len(start) - len(end)
        if self.colour:
            line = self._around(found, room, style)
        elif found.needs_its_line:
            named = f"{self.cut(found.value, room // 2)}  in  "
            line = Text(named) + self._around(found, room - cell_len(named), style)
        else:
            line = Text(
                self.cut(found.value, room) if " " in found.value else self.shorten(found.value, room)
            )
        self.add((start, "dim"), line, (end, "dim"))

    def line_of(self, found: Excerpt, side: str, style: str) -> None:
        """The line around a value, without naming the value first."""
        start = f"    {side}line {found.line:,}: "
        room = self.width - len(start)
        self.add((start, "dim"), self._around(found, room, style))

    def use(self, fact: NeededFact, indent: str) -> None:
        """The call or answer that used a needed fact."""
        user = f"{indent}used by {self.cut(sentences.user(fact), self.width // 4)}: "
        found = excerpts.of_use(fact, fact.used_in)
        self.add((user, "dim"), self._around(found, self.width - cell_len(user), "bold"))

    def command(self, line: str) -> None:
        """Never wrapped or cut, so that it can be copied."""
        self.add("  ", (one_line(line), "bold"))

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

    def shorten(self, text: str, width: int) -> str:
        """The same, cut in the middle: paths and transforms differ at their ends."""
        if cell_len(line := one_line(text)) <= width:
            return line
        head = self.cut(text, width // 3 + len(self.ellipsis))
        return head + _tail(line, width - cell_len(head))

    def _around(self, found: Excerpt, width: int, style: str) -> Text:
        """A value, and as much of what stands on either side of it as fits."""
        shown, before, after = self.cut(found.value, width), one_line(found.before), one_line(found.after)
        room = width - cell_len(shown)
        if room < 8 and cell_len(before + after) > room:
            return Text(shown, style)
        if cell_len(before) > (left := max(room // 2, room - cell_len(after))):
            before = self.ellipsis + _tail(before, left - len(self.ellipsis))
        return Text.assemble(before, (shown, style), self.cut(after, room - cell_len(before)))

    def bar(self, tally: Tally, width: int) -> Text:
        """A stacked bar in which any verdict that occurs gets at least one cell."""
        if not tally.total:
            return Text(" " * width)
        facts = {verdict: getattr(tally, verdict) for verdict in VERDICTS}
        cells = {verdict: max(round(width * n / tally.total), n > 0) for verdict, n in facts.items()}
        cells[max(cells, key=cells.__getitem__)] += width - sum(cells.values())
        return Text.assemble(*((self.shades[verdict] * n, STYLES[verdict]) for verdict, n in cells.items()))


def _tail(line: str, width: int) -> str:
    line = line[-width:] if width > 0 else ""
    while line and cell_len(line) > width:
        line = line[1:]
    return line


def _wrapped(line: str, width: int) -> list[str]:
    """By cells, as `textwrap` would overrun with wide characters."""
    rows: list[str] = []
    for word in line.split(" "):
        if rows and cell_len(rows[-1]) + 1 + cell_len(word) <= width:
            rows[-1] += f" {word}"
        else:
            rows += chop_cells(word, width)
    return rows
