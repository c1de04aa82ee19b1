"""One result for a terminal: original beside compressed, with each fact marked in place."""

import itertools
from collections.abc import Iterator, Sequence

from rich.cells import cell_len, get_character_cell_size
from rich.text import Text

from headroom_probes.analyzer.impact import ranking
from headroom_probes.analyzer.model.figures import count
from headroom_probes.analyzer.model.report import NeededFact, Result, Savings
from headroom_probes.analyzer.model.retrievals import FailedRetrieval
from headroom_probes.analyzer.model.verdicts import DIMENSIONS, EXACT, VERDICTS, Distortion, Fact
from headroom_probes.analyzer.render import retrievals, sentences, sidebyside
from headroom_probes.analyzer.render.sidebyside import Finding, Fold, Line, Status
from headroom_probes.analyzer.render.terminal.markers import draw_unknown_markers
from headroom_probes.analyzer.render.terminal.report import draw_distortion
from headroom_probes.analyzer.render.terminal.screen import STYLES, Screen
from headroom_probes.records.text.printable import printable

_SIDE_CHARACTERS = 8000
_ROWS = 10
_UNDERLINES: dict[Status, str] = {"retained": " ", "recoverable": "~", "lost": "^", "distortion": "!"}
_MARKS: dict[Status, str] = {
    "retained": STYLES["retained"],
    "recoverable": f"italic {STYLES['recoverable']}",
    "lost": f"bold underline {STYLES['lost']}",
    "distortion": f"bold reverse {STYLES['distortion']}",
}

type _ScreenLine = tuple[Text, str]
"""A row of one side, and the signs under it that stand in for colour."""


def draw_result(
    screen: Screen,
    result: Result,
    texts: tuple[str, str],
    facts: Sequence[Fact],
    needed: Sequence[NeededFact] = (),
    *,
    everything: bool = False,
) -> None:
    findings: list[Finding] = [*result.distortions, *facts]
    uses = sidebyside.uses(findings, needed)
    budget = None if everything else _SIDE_CHARACTERS
    blocks = sidebyside.align(*texts, findings, budget=budget, fold_same=not everything, first=uses)
    draw_unknown_markers(screen, [result])
    _distortions(screen, result.distortions, texts[1], everything)
    _facts(screen, findings, uses, texts[0], everything)
    screen.add()
    _Columns(screen, texts, findings).draw(blocks)
    if any(isinstance(line, Fold) for block in blocks for line in (*block.left, *block.right)):
        screen.add()
        screen.add(("Add --all to see every line and every fact.", "dim"))


def draw_answer(screen: Screen, result: Result, tokenizer: str) -> None:
    savings = Savings(result.tokens_before, result.tokens_after)
    screen.say(sentences.headline(savings, result.dimensions, len(result.distortions)), "", "bold")
    screen.add()
    screen.say(sentences.tokens(savings, tokenizer), "  Tokens   ")
    screen.say(sentences.verdicts(result.tally), "  Facts    ")
    for dimension in DIMENSIONS:
        if dimension not in EXACT and result.dimensions[dimension].total:
            screen.say(sentences.verdicts(result.dimensions[dimension]), f"  {dimension.title():9}")
    screen.say(sentences.about(result), "  Content  ")


def draw_origin(screen: Screen, result: Result, failures: Sequence[FailedRetrieval]) -> None:
    screen.say(f"{result.tool}  {sentences.arguments(result.arguments)}", "  Call     ")
    sent = count(result.times_sent, "time")
    screen.say(f"{result.tool_call_id} in conversation {result.session}, sent {sent}", "  From     ")
    for incident in result.incidents:
        screen.say(sentences.incident(incident), "  Harm     ")
    for failure in [each for each in failures if each.result == result.id][:_ROWS]:
        screen.say(retrievals.failure(failure), "  Marker   ")


def _distortions(screen: Screen, found: list[Distortion], compressed: str, everything: bool) -> None:
    if not found:
        return
    title = count(len(found), "distortion")
    screen.heading(title, "by line of the compressed text", STYLES["distortion"])
    shown = found if everything else found[:_ROWS]
    for each, number in zip(shown, sidebyside.line_numbers(compressed, shown), strict=True):
        draw_distortion(screen, each, f"    line {number:,}: ")
    screen.more(len(shown), len(found), "    ")


def _facts(
    screen: Screen, findings: list[Finding], uses: dict[int, NeededFact], original: str, everything: bool
) -> None:
    """Lists facts under their verdict and reason, which the columns have no room for."""
    groups: dict[tuple[str, str], list[Fact]] = {}
    used = {findings[index]: use for index, use in uses.items()}
    facts = [each for each in findings if isinstance(each, Fact)]
    facts.sort(key=lambda fact: ranking.harm_order(fact, original, needed=fact in used))
    for fact in sorted(facts, key=lambda fact: -VERDICTS.index(fact.verdict)):
        groups.setdefault((fact.verdict, fact.reason), []).append(fact)
    for (verdict, reason), group in groups.items():
        if verdict == "retained" and not everything:
            continue
        screen.heading(f"{len(group):,} {verdict}, {reason}", style=STYLES[verdict])
        screen.say(sentences.reason(reason), style="dim")
        shown = group if everything else group[: _ROWS if verdict == "lost" else _ROWS // 3]
        for fact, number in zip(shown, sidebyside.line_numbers(original, shown), strict=True):
            start = f"    line {number:,}: "
            screen.add((start, "dim"), screen.cut(sentences.fact(fact), screen.width - len(start)))
            if use := used.get(fact):
                screen.use(use, " " * len(start))
        screen.more(len(shown), len(group), "    ")


class _Columns:
    def __init__(self, screen: Screen, texts: tuple[str, str], findings: list[Finding]) -> None:
        self._screen = screen
        self._texts = texts
        self._statuses = [sidebyside.status(finding) for finding in findings]
        self._digits = max(len(str(text.count("\n") + 1)) for text in texts)
        self._half = (screen.width - 3) // 2
        self._room = self._half - self._digits - 2

    def draw(self, blocks: list[sidebyside.Block]) -> None:
        screen = self._screen
        if screen.colour:
            key = [Text(name, style) for name, style in _MARKS.items()]
        else:
            key = [Text(f"{sign * 3} {name}") for name, sign in _UNDERLINES.items() if sign.strip()]
        screen.add(Text("   ").join(key))
        self._row(Text("Original", "bold"), Text("Compressed", "bold"))
        screen.add((screen.rule * (2 * self._half + 3), "dim"))
        for block in blocks:
            left = self._side(block.left, self._texts[0], " " if block.same else "-")
            right = self._side(block.right, self._texts[1], " " if block.same else "+")
            for (before, under), (after, below) in itertools.zip_longest(left, right, fillvalue=(Text(), "")):
                self._row(before, after)
                if not screen.colour and (under + below).strip():
                    self._row(Text(under), Text(below))

    def _row(self, left: Text, right: Text) -> None:
        padding = " " * (self._half - cell_len(left.plain))
        self._screen.add(left, padding, (f" {self._screen.divider} ", "dim"), right)

    def _side(self, lines: list[Line | Fold], text: str, sign: str) -> Iterator[_ScreenLine]:
        margin = " " * (self._digits + 2)
        for line in lines:
            if isinstance(line, Fold):
                fold = f"{margin}[{sentences.fold(line.lines, line.characters, same=sign == ' ')}]"
                yield Text(self._screen.cut(fold, self._half), "dim italic"), ""
                continue
            gutter = margin if line.continued else f"{line.number:>{self._digits}}{sign} "
            for row in self._wrapped(line, text):
                shown, under = Text.assemble((gutter, "dim")), margin
                for status, run in itertools.groupby(row, lambda cell: cell[1]):
                    piece = "".join(character for character, _ in run)
                    shown.append(piece, _MARKS[status] if status else "")
                    under += (_UNDERLINES[status] if status else " ") * cell_len(piece)
                yield shown, under
                gutter = margin

    def _wrapped(self, line: Line, text: str) -> Iterator[list[tuple[str, Status | None]]]:
        row: list[tuple[str, Status | None]] = []
        cells = 0
        for piece, finding in line.pieces(text):
            status = None if finding is None else self._statuses[finding]
            for character in printable(piece).replace("\t", "    "):
                size = get_character_cell_size(character)
                if cells + size > self._room:
                    # After a space if there is one near, so that a value stays in one piece.
                    spaces = [at + 1 for at, (each, _) in enumerate(row) if each == " " and 2 * at > len(row)]
                    end = spaces[-1] if spaces else len(row)
                    yield row[:end]
                    row = row[end:]
                    cells = sum(get_character_cell_size(each) for each, _ in row)
                row.append((character, status))
                cells += size
        yield row
