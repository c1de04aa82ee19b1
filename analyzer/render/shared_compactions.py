"""Compactions for the page and for Markdown, which get shared, so that every quoted text is masked."""

from collections import Counter
from typing import NamedTuple

from headroom_probes.analyzer.analysis import Analysis, all_compactions
from headroom_probes.analyzer.model.compactions import Compaction
from headroom_probes.analyzer.model.figures import count
from headroom_probes.analyzer.render import compactions, excerpts, markdown, sentences
from headroom_probes.analyzer.render.masking import Mask, Masked
from headroom_probes.records.text.printable import one_line

_MOST_ROWS = 50
"""Of one compaction. `show` lists the rest."""
_PAGE_COMPACTIONS = 100
_MARKDOWN_COMPACTIONS, _MARKDOWN_ROWS = 3, 5
_QUOTE = 240


class Row(NamedTuple):
    style: str
    what: str
    text: str
    why: str
    context: str


class Listed(NamedTuple):
    id: str
    title: str
    headline: str
    rows: list[Row]
    more: int


class Section(NamedTuple):
    title: str
    headline: str
    overview: list[tuple[str, str]]
    listed: list[Listed]
    more: int


def sections(analysis: Analysis, hide: Mask, most: int = _PAGE_COMPACTIONS) -> list[Section]:
    found = []
    for title, group in compactions.by_maker(all_compactions(analysis)):
        reasons = Counter(each.unmeasured for each in group if each.unmeasured)
        overview = compactions.overview(group)
        overview += [("Not judged", f"{count(n, 'compaction')}: {reason}") for reason, n in reasons.items()]
        worst = compactions.worst_first(group)
        listed = [_listed(each, analysis.texts(each.id), hide) for each in worst[:most]]
        found.append(Section(title, compactions.headline(group), overview, listed, len(worst[most:])))
    return found


def as_markdown(analysis: Analysis, hide: Mask, *, is_alone: bool = False) -> str:
    """`is_alone` if nothing else was judged, so that it opens the document."""
    blocks = []
    for section in sections(analysis, hide, _MARKDOWN_COMPACTIONS):
        blocks.append(
            f"### {section.headline}" if is_alone else f"#### {section.title}\n\n{section.headline}"
        )
        blocks.append("\n".join(f"- **{label}:** {sentence}" for label, sentence in section.overview))
        rows = [
            (_code(each.id), row.what, _code(row.text), f"{row.why} {_code(row.context)}".strip())
            for each in section.listed
            for row in each.rows[:_MARKDOWN_ROWS]
        ]
        if rows:
            blocks.append(
                markdown.table(("Compaction", "Worst findings", "Value", "Where"), rows, align="llll")
            )
        blocks.append(compactions.LIMITS)
    return "\n\n".join(filter(None, blocks))


def _code(text: str) -> str:
    return markdown.code(text, mask=False)


def _listed(each: Compaction, texts: tuple[str, str], hide: Mask) -> Listed:
    hide.learn(*texts)
    history, view = (Masked(text, hide) for text in texts)
    rows = []
    for one in each.distortions:
        line = "".join(excerpts.excerpt(view.text, one.spans[0]).within(60, 60)[1:])
        why, context = (
            ("the history has", history.piece(one.before)) if one.before else ("only in the summary:", line)
        )
        rows.append(
            Row("distortion", sentences.DISTORTIONS[one.kind], view.piece(one.text, one.spans), why, context)
        )
    for fact in compactions.left_out(each)[:_MOST_ROWS]:
        line = "" if fact.owed == "edited" else history.piece(fact.line)
        rows.append(
            Row(
                fact.verdict,
                "left out",
                history.piece(fact.text, fact.spans),
                compactions.LEADS[fact.owed],
                line,
            )
        )
    for what, repeats in (("failed again", each.mistakes), ("fetched again", each.refetches)):
        for repeat in repeats:
            call = f"{hide(repeat.tool)} {sentences.arguments(hide(repeat.arguments))}"
            rows.append(Row("recoverable", what, call, count(repeat.tokens, "token"), hide(repeat.error)))
    shown = [
        row._replace(text=one_line(row.text, _QUOTE), context=one_line(row.context, _QUOTE))
        for row in rows[:_MOST_ROWS]
    ]
    whole = len(each.distortions) + len(compactions.left_out(each)) + len(each.mistakes) + each.refetched
    title = one_line(hide(compactions.title(each)), _QUOTE)
    return Listed(each.id, title, compactions.outcome([each]).capitalize(), shown, whole - len(shown))
