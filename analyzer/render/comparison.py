"""A comparison in words, for the terminal and for a pull request."""

import itertools
import textwrap
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from headroom_probes.analyzer.analysis import Analysis
from headroom_probes.analyzer.checks.compare import Comparison, InResult, Losses
from headroom_probes.analyzer.model.figures import count, percent
from headroom_probes.analyzer.model.report import Report, Result, all_judged
from headroom_probes.analyzer.model.verdicts import Distortion, Fact
from headroom_probes.analyzer.render import excerpts, markdown, sentences
from headroom_probes.analyzer.render.masking import Mask, Masked
from headroom_probes.analyzer.render.tables import text_table
from headroom_probes.records.text.printable import one_line

_WIDTH = 80
_RESULTS, _ITEMS = 5, 3
"""How many results a section shows, and how many facts of each."""
_HEADER = ("Recording", "Saved", "Retained", "Recoverable", "Lost", "Needed", "Turns", "Distortions")
_WORSE_TITLES = ("Needed facts newly lost", "Newly lost", "New distortions")
_BETTER_TITLES = ("Needed facts won back", "Won back, and how they had been lost", "Distortions gone")


class _Entry(NamedTuple):
    result: str
    tool: str
    about: str
    items: list[tuple[str, str]]
    """Our word for what happened, and the user's text."""
    more: int = 0


class _Section(NamedTuple):
    title: str
    entries: list[_Entry]
    more: int


def as_text(comparison: Comparison, names: Sequence[str], *, everything: bool = False) -> str:
    blocks = [
        textwrap.fill(_headline(comparison), _WIDTH),
        text_table(_HEADER, _rows(comparison, names)),
        textwrap.fill(_coverage(comparison), _WIDTH),
    ]
    warning, settings = _unknown_markers(comparison)
    if warning:
        blocks.insert(1, "\n  ".join([textwrap.fill(warning, _WIDTH), *settings]))
    for section in _sections(comparison, Mask(enabled=False), everything=everything):
        lines = [section.title]
        for entry in section.entries:
            lines.append(one_line(f"  {entry.result}  {entry.tool}  {entry.about}", _WIDTH).rstrip())
            width = None if everything else _WIDTH
            lines += [one_line(f"    {word}  {text}", width) for word, text in entry.items]
            lines += [f"    and {entry.more:,} more"] if entry.more else []
        lines += [f"  and {section.more:,} more; --all lists them"] if section.more else []
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks)


def as_markdown(comparison: Comparison, names: Sequence[str], *, mask: bool = True) -> str:
    hide = Mask(enabled=mask)
    for losses, analysis in ((comparison.worse, comparison.after), (comparison.better, comparison.before)):
        sessions = {result.session for result, _ in (*losses.facts, *losses.distortions)}
        hide.learn_conversations(analysis, sessions | {fact.session for fact in losses.needed})

    def code(text: str) -> str:
        return markdown.code(hide(text), mask=False)

    sections = []
    # As a list, so that the mask has learned from every text before any is written.
    for section in list(_sections(comparison, hide, everything=False)):
        lines = []
        for entry in section.entries:
            lines.append(f"- `{entry.result}` {code(entry.tool)} {code(entry.about)}".rstrip())
            lines += [f"  - {word}: {code(text)}" for word, text in entry.items]
            lines += [f"  - and {entry.more:,} more"] if entry.more else []
        lines += [f"- and {section.more:,} more"] if section.more else []
        sections.append(markdown.details(section.title, "\n".join(lines)))
    warning, settings = _unknown_markers(comparison)
    rows = [[code(name), *cells] for name, *cells in _rows(comparison, names)]
    return markdown.document(
        "## Compression, before and after",
        f"**{_headline(comparison)}**",
        markdown.settings(warning, map(hide, settings)),
        markdown.table(_HEADER, rows),
        _coverage(comparison),
        *sections,
    )


def _rows(comparison: Comparison, names: Sequence[str]) -> list[list[str]]:
    recordings = zip(names, (comparison.before, comparison.after), strict=True)
    return [[name, *_cells(analysis.report)] for name, analysis in recordings]


def _unknown_markers(comparison: Comparison) -> tuple[str, list[str]]:
    sides = (comparison.before, comparison.after)
    return sentences.unknown_markers(result for side in sides for result in all_judged(side.report))


def _cells(report: Report) -> list[str]:
    summary, facts, needed = report.summary, report.summary.tally, report.needed
    return [
        sentences.saved(report.traffic),
        percent(facts.retained, facts.total),
        f"{facts.recoverable:,}",
        f"{facts.lost:,}",
        f"{needed.lost:,}/{needed.total:,}" if needed.total else "-",
        f"{report.turns.lacking:,}+{report.turns.retrieving:,}" if report.turns.total else "-",
        f"{summary.distortions:,}",
    ]


def _headline(comparison: Comparison) -> str:
    worse, better = comparison.worse, comparison.better
    said = [f"{count(len(worse.facts), 'fact')} newly lost", f"{len(better.facts):,} won back"]
    if worse.needed:
        said.insert(0, f"{count(len(worse.needed), 'needed fact')} newly out of view")
    if worse.distortions:
        said.append(count(len(worse.distortions), "new distortion"))
    if ids := comparison.summaries:
        said.append(f"{count(len(ids), 'compaction')} with new losses or distortions, such as {ids[0]}")
    if blind := comparison.missing + comparison.unmeasured:
        said.append(f"{count(blind, 'result')} not compared")
    if comparison.gaps:
        said.append(f"{count(comparison.gaps, 'new gap')} in the recording")
    verdict = "Regression" if worse or ids else "Incomplete" if comparison.regressed else "No regression"
    return f"{verdict}: {', '.join(said)}."


def _coverage(comparison: Comparison) -> str:
    rest = {
        "only in the first recording": comparison.missing,
        "only in the second": comparison.added,
        "unmeasured": comparison.unmeasured,
    }
    others = ", ".join(f"{number:,} {what}" for what, number in rest.items() if number)
    return f"Compared {count(comparison.compared, 'result')}." + (f" Left out: {others}." if others else "")


def _sections(comparison: Comparison, hide: Mask, *, everything: bool) -> Iterator[_Section]:
    results, items = (None, None) if everything else (_RESULTS, _ITEMS)
    worse, better = (comparison.worse, comparison.after), (comparison.better, comparison.before)
    for (losses, analysis), titles in ((worse, _WORSE_TITLES), (better, _BETTER_TITLES)):
        parts = (
            (len(losses.needed), len(losses.needed), _needed(losses, analysis, hide)),
            _grouped(losses.facts, analysis, hide, items, _fact),
            _grouped(losses.distortions, analysis, hide, items, _distortion),
        )
        for title, (total, groups, entries) in zip(titles, parts, strict=True):
            if shown := list(itertools.islice(entries, results)):
                yield _Section(f"{title}: {total:,}", shown, groups - len(shown))


def _needed(losses: Losses, analysis: Analysis, hide: Mask) -> Iterator[_Entry]:
    for fact in losses.needed:
        original, _ = _texts(analysis, fact.result or "", hide)
        use = "".join(excerpts.use(fact, original, hide)).removeprefix("used by ")
        yield _Entry(
            fact.result or "", fact.tool, "", [("value", original.piece(fact.text)), ("used by", use)]
        )


def _grouped[T](
    found: list[InResult[T]],
    analysis: Analysis,
    hide: Mask,
    most: int | None,
    describe: Callable[[T, Masked, Masked], tuple[str, str]],
) -> tuple[int, int, Iterator[_Entry]]:
    """How many items and results there are, and an entry for each result."""
    groups: dict[str, tuple[Result, list[T]]] = {}
    for result, item in found:
        groups.setdefault(result.id, (result, []))[1].append(item)

    def entries() -> Iterator[_Entry]:
        for result, items in groups.values():
            texts = _texts(analysis, result.id, hide)
            shown = [describe(item, *texts) for item in items[:most]]
            call = sentences.arguments(hide(result.arguments))
            yield _Entry(result.id, result.tool, call, shown, len(items) - len(shown))

    return len(found), len(groups), entries()


def _texts(analysis: Analysis, result: str, hide: Mask) -> tuple[Masked, Masked]:
    original, compressed = analysis.texts(result)
    hide.learn(original, compressed)
    return Masked(original, hide), Masked(compressed, hide)


def _fact(fact: Fact, original: Masked, _: Masked) -> tuple[str, str]:
    text = original.piece(fact.text, fact.spans)
    return fact.reason, sentences.labelled(text, fact.label, original.piece(fact.subject))


def _distortion(distortion: Distortion, original: Masked, compressed: Masked) -> tuple[str, str]:
    text = compressed.piece(distortion.text, distortion.spans)
    was = f" (was {original.piece(distortion.before)})" if distortion.before else ""
    return sentences.DISTORTIONS[distortion.kind], text + was
