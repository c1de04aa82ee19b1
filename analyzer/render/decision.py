"""The choice between compressors in words: what the page says too, and the terminal and Markdown views."""

import textwrap
from collections.abc import Callable, Iterable
from typing import NamedTuple

from headroom_probes.analyzer.checks.decision import BEST_FIRST, Decision, Row, Standing
from headroom_probes.analyzer.checks.resampling import LEAST_CONVERSATIONS, Figure
from headroom_probes.analyzer.impact import ranking
from headroom_probes.analyzer.model.figures import count, dollars, percent
from headroom_probes.analyzer.model.report import all_judged
from headroom_probes.analyzer.pipeline.nothing_measured import all_protected
from headroom_probes.analyzer.render import markdown, sentences
from headroom_probes.analyzer.render.masking import Mask, Masked
from headroom_probes.analyzer.render.tables import text_table
from headroom_probes.records.text.printable import one_line

type Quote = Callable[[str], str]

LABELS: dict[Standing, str] = {
    "worth": "Worth having",
    "trade": "Saves, but does harm",
    "unsure": "This sample cannot tell",
    "incomplete": "Not fully measured",
    "beaten": "Beaten on every count",
    "little": "Saves next to nothing",
    "dearer": "Costs more than it saves",
    "idle": "Changed nothing",
    "failed": "Failed",
}
_WIDTH = 80
_NAME_WIDTH = 24
"""In a terminal, a longer name gets a line to itself."""
_EXAMPLE_WIDTH = 60


class Cell(NamedTuple):
    value: str
    interval: str = ""


class Column(NamedTuple):
    title: str
    meaning: str


def columns(decision: Decision) -> list[Column]:
    saved = Column(
        "Money saved", "of the provider's bill, with its prompt cache, and after paying for retrievals"
    )
    if not decision.bill:
        saved = Column("Tokens saved", "of all the text sent. No model here has a known price")
    needs = [
        Column(
            "Turns lacking", "the agent used a value, name or line that the compressor would have removed"
        ),
        Column(
            "Turns retrieving", "what it used would have been hidden, and it would have had to ask for it"
        ),
    ]
    if not decision.turns:
        needs = [
            Column("Facts lost", "values, names and lines removed. These runs do not show which were needed"),
            Column("Facts hidden", "those that were removed, but that the agent could ask for"),
        ]
    return [
        saved,
        *needs,
        Column("Distortions", "the shortened text says something that the original does not"),
        Column("Cache breaks", "text already sent was changed, so the provider charged for it again"),
        Column("Added wait", "the compressor's average time for a request, where it was run"),
    ]


def cells(row: Row) -> list[Cell]:
    if row.figures is None:
        return [Cell("-")] * 6
    figures = row.figures
    harms = [_cell(each, lambda number: f"{number:,.0f}") for each in figures.harms]
    wait = _cell(figures.seconds, _milliseconds) if figures.seconds else None
    return [
        _cell(figures.saved, _share),
        *harms,
        Cell(f"{wait.value} ms", wait.interval) if wait else Cell("not timed"),
    ]


def _share(share: float) -> str:
    return ">-0.1%" if -0.0005 < share < 0 else percent(share, 1)


def _milliseconds(seconds: float) -> str:
    return f"{1000 * seconds:,.0f}" if seconds >= 0.001 else "<1"


def _cell(figure: Figure, write: Callable[[float], str]) -> Cell:
    low, high = (write(end).removesuffix("%") for end in figure.interval or (0, 0))
    return Cell(write(figure.value), f"{low} to {high}" if low != high else "")


def answer(decision: Decision, quote: Quote) -> list[str]:
    """A sentence for each standing that some compressor has. The first is the recommendation."""
    groups: dict[Standing, list[Row]] = {standing: [] for standing in BEST_FIRST}
    for row in decision.rows:
        if not row.run.baseline_of:
            groups[row.standing].append(row)
    said = [
        f"{LABELS[standing]}: {', '.join(quote(row.run.name) + _why(row, decision, quote) for row in rows)}."
        for standing, rows in groups.items()
        if rows
    ]
    if len(worth := groups["worth"]) > 1:
        best, *others = (row.figures.saved for row in worth if row.figures)
        one, clear = quote(worth[0].run.name), all(map(best.clearly_above, others))
        said.insert(
            1,
            f"Of those, {one} saves most." if clear else "This sample cannot tell which of those saves most.",
        )
    noun = "turn" if decision.turns else "fact"
    if hiding := [
        f"{quote(row.run.name)} ({count(int(row.figures.retrieving.value), noun)})"
        for row in worth
        if row.figures and row.figures.retrieving.value
    ]:
        said.insert(
            1, f"That holds only if the agent asks for hidden text when it needs it: {', '.join(hiding)}."
        )
    if not worth:
        least = f"{LEAST_CONVERSATIONS}{' with a price' * bool(decision.bill)}"
        is_small = not any(row.figures and row.figures.saved.interval for row in decision.rows)
        said.insert(
            0,
            f"Too few conversations to choose: it takes {least}."
            if is_small
            else "None of these was shown to save without doing harm.",
        )
    return said


def _why(row: Row, decision: Decision, quote: Quote) -> str:
    if row.standing == "beaten":
        return f" (by {quote(row.beaten_by)})"
    if row.standing == "incomplete" and row.figures:
        missing = (
            count(row.unmeasured, "result") + " unmeasured" if row.unmeasured else count(row.gaps, "gap")
        )
        return f" (saves {_share(row.figures.saved.value)}, with {missing})"
    if row.figures is None or row.standing not in ("worth", "trade", "dearer"):
        return ""
    figures, whole = row.figures, "the bill" if decision.bill else "tokens"
    if row.standing == "dearer":
        return f" (adds {_share(-figures.saved.value)} to {whole})"
    lacking, distortions = int(figures.lacking.value), int(figures.distortions.value)
    said = [f"saves {_share(figures.saved.value)} of {whole}"]
    if decision.bill and decision.monthly_spend:
        said.append(f"{dollars(figures.saved.value * decision.monthly_spend)} a month")
    if lacking:
        lacked = f"{count(lacking, 'turn')} would lack something"
        said.append(lacked if decision.turns else f"loses {count(lacking, 'fact')}")
    if distortions:
        said.append(count(distortions, "distortion"))
    return f" ({', '.join(said)})"


def sample(decision: Decision) -> str:
    bill = f", and a bill of {dollars(decision.bill)} with no compressor" if decision.bill else ""
    return (
        f"Every row covers the same {count(len(decision.sessions), 'conversation')}: "
        f"{count(decision.requests, 'turn')} (requests to the model){bill}."
    )


def limits(decision: Decision) -> list[str]:
    said = [f"This covers only {part}." for part in decision.parts]
    if decision.left_out:
        said.append(
            f"Left out, since not every run has it whole: {count(decision.left_out, 'conversation')}."
        )
    if decision.bill and decision.unpriced:
        said.append(f"The bill leaves out {count(decision.unpriced, 'turn')} with no known price.")
    if decision.bill and decision.estimated:
        said.append(f"It is estimated for {count(decision.estimated, 'turn')} with no recorded usage.")
    if 0 < decision.turns < decision.requests:
        said.append(f"What the agent needed is known for {count(decision.turns, 'turn')}.")
    if decision.shared_gaps:
        said.append(f"Gaps in every recording: {sentences.gap_counts(decision.shared_gaps)}.")
    if any(row.figures and row.figures.saved.interval for row in decision.rows):
        said.append(
            "The ranges are 95% intervals, from drawing the conversations again. "
            "A zero means that none was seen here, not that none can happen."
        )
    if any(row.run.baseline_of for row in decision.rows):
        said.append("Indented rows are yardsticks: they just cut each result short, to save as many tokens.")
    return said


def remark(row: Row, decision: Decision, quote: Quote, *, mask: bool) -> str:
    """What kept a run from being measured, or else an example of its worst harm."""
    analysis = row.run.analysis
    if analysis is None or not analysis.report.events:
        return f"It could not be run: {quote(row.run.failure or 'its recording holds no request')}"
    report, sessions = analysis.report, set(decision.sessions)
    if row.unmeasured:
        first = next(each for each in report.unmeasured if each.session in sessions)
        return f"{count(row.unmeasured, 'result')} unmeasured. The first: {quote(first.reason)}"
    if row.gaps:
        return f"Its recording has {count(row.gaps, 'gap')} that the others do not."
    if row.retrievals_unknown:
        return "Its saving leaves out retrievals, since this work does not show what the agent needed."
    if row.run.baseline_of or not row.changed:
        return "" if row.changed else all_protected(report)
    hide = Mask(enabled=mask)

    def piece(text: str, result: str, session: str, side: int) -> str:
        hide.learn_conversations(analysis, {session})
        words = " ".join(Masked(analysis.texts(result)[side], hide).piece(text).split())
        return quote(one_line(words, _EXAMPLE_WIDTH))

    for result, found in ranking.distortions(report):
        if result.session in sessions:
            was = (
                f", where the original has {piece(found.before, result.id, result.session, 0)}"
                if found.before
                else ""
            )
            return f"For example, it wrote {piece(found.text, result.id, result.session, 1)}{was}."
    for fact in ranking.needed_lost(report):
        if fact.session in sessions and fact.result:
            value = piece(fact.text, fact.result, fact.session, 0)
            return f"For example, it removed {value}, which the agent then used."
    return ""


def unknown_markers(decision: Decision) -> tuple[str, list[str]]:
    reports = [row.run.analysis.report for row in decision.rows if row.run.analysis]
    return sentences.unknown_markers(result for report in reports for result in all_judged(report))


def as_text(decision: Decision) -> str:
    def quoted(text: str) -> str:
        return f"'{one_line(text)}'"

    remarks = [(row.run.name, remark(row, decision, quoted, mask=False)) for row in decision.rows]
    warning, settings = unknown_markers(decision)
    blocks = [
        _wrapped(answer(decision, one_line)),
        "\n  ".join([textwrap.fill(warning, _WIDTH), *settings]),
        _text_table(decision),
        _wrapped(f"{one_line(name)}: {said}" for name, said in remarks if said),
        _wrapped(f"{title}: {meaning}." for title, meaning in columns(decision)),
        textwrap.fill(" ".join([sample(decision), *limits(decision)]), _WIDTH),
    ]
    return "\n\n".join(filter(None, blocks))


def _wrapped(lines: Iterable[str]) -> str:
    return "\n".join(
        textwrap.fill(line, _WIDTH, subsequent_indent="  ", break_on_hyphens=False) for line in lines
    )


def _text_table(decision: Decision) -> str:
    titles = [column.title.replace("Distortions", "Distor- tions").split() for column in columns(decision)]
    lines = [["Compressor", *(title[1] for title in titles)]]
    long_names = {}
    for row in decision.rows:
        name, shown = "  " * bool(row.run.baseline_of) + one_line(row.run.name), cells(row)
        if len(name) > _NAME_WIDTH:
            long_names[len(lines) + 1], name = name, ""
        lines.append([name, *(cell.value for cell in shown)])
        if not row.run.baseline_of and any(cell.interval for cell in shown):
            lines.append(["", *(cell.interval.replace(" to ", "..") for cell in shown)])
    table = text_table(["", *(title[0] for title in titles)], lines).split("\n")
    return "\n".join(
        f"{long_names[at]}\n{line}" if at in long_names else line for at, line in enumerate(table)
    )


def markdown_table(decision: Decision, quote: Quote = markdown.code) -> str:
    lines = [
        [
            "↳ " * bool(row.run.baseline_of) + quote(row.run.name),
            "" if row.run.baseline_of else LABELS[row.standing],
            *(f"{value} ({interval})" if interval else value for value, interval in cells(row)),
        ]
        for row in decision.rows
    ]
    header = ["Compressor", "Verdict", *(column.title for column in columns(decision))]
    return markdown.table(header, lines, align="ll".ljust(len(header), "r"))


def as_markdown(decision: Decision, *, mask: bool = True) -> str:
    def quote(text: str) -> str:
        return markdown.code(text, mask=mask, width=300)

    first, *rest = answer(decision, quote)
    remarks = [(row.run.name, remark(row, decision, quote, mask=mask)) for row in decision.rows]
    warning, settings = unknown_markers(decision)
    return markdown.document(
        "## Which compressor?",
        " ".join([f"**{first}**", *rest]),
        markdown.settings(warning, map(Mask(enabled=mask), settings)),
        markdown_table(decision, quote),
        "\n".join(f"- {quote(name)}: {said}" for name, said in remarks if said),
        " ".join([sample(decision), *limits(decision)]),
        markdown.details(
            "What the columns mean",
            "\n".join(f"- **{title}:** {meaning}." for title, meaning in columns(decision)),
        ),
    )
