"""A short Markdown summary of a report, for a pull request or a CI job."""

from collections.abc import Callable, Sequence

from headroom_probes.analyzer.analysis import Analysis
from headroom_probes.analyzer.render import markdown, ranking, words
from headroom_probes.analyzer.render.masking import Mask
from headroom_probes.analyzer.report import Report, Result
from headroom_probes.analyzer.shares import percent
from headroom_probes.records.files import Location

_ROWS = 5
_TABLE_ROWS = 10
_FACTS = 3

type Quote = Callable[[str], str]


def summary(
    analysis: Analysis, paths: Sequence[Location] = (), *, mask: bool = True, appendix: str = ""
) -> str:
    """Its length is bounded whatever the recording holds. `appendix` is Markdown that follows the answer."""
    report = analysis.report
    worst = ranking.worst_first(report)
    losers = [result for result in worst if result.tally.lost]
    hide = Mask(enabled=mask)
    quoted = [result.id for result, _ in ranking.distortions(report)[:_ROWS]]
    quoted += [fact.result for fact in ranking.needed_lost(report)[:_ROWS] if fact.result]
    quoted += [result.id for result in losers[:_ROWS]]
    for result_id in dict.fromkeys(quoted if mask else ()):
        hide.learn(*analysis.texts(result_id))

    def quote(text: str) -> str:
        return markdown.code(hide(text), mask=False)

    look = words.command("show", paths, worst[0].id) if worst else ""
    return markdown.document(
        f"### {words.headline(report.traffic, report.summary.tally)}",
        _answer(report),
        appendix.strip(),
        _distortions(report, quote),
        _needed(report, quote),
        _unmeasured(report, quote),
        _losses(analysis, losers, quote),
        "\n".join(f"- {sentence}" for sentence in words.costs(report)),
        _protections(report, quote),
        _breakdowns(report, quote),
        look and f"To see a result: {markdown.code(hide(look), mask=False, width=2000)}",
    )


def _section(title: str, table: str, whole: int, shown: int = _ROWS) -> str:
    rest = f"\n\nAnd {whole - shown:,} more." if whole > shown else ""
    return f"#### {title}\n\n{table}{rest}" if whole else ""


def _answer(report: Report) -> str:
    tally = report.summary.tally
    lines = [
        f"**Tokens:** {words.tokens(report.traffic, report.tokenizer)}",
        f"**Results:** {words.results(report)}",
        f"**Facts:** {words.verdicts(tally)}. {words.recoveries(report)}".rstrip(". "),
        f"**Distortions:** {report.summary.distortions:,}",
        f"**Needed facts:** {words.needed(report)}",
    ]
    return "\n".join(f"- {line}" for line in lines)


def _distortions(report: Report, quote: Quote) -> str:
    found = ranking.distortions(report)
    rows = [
        (
            words.DISTORTIONS[each.kind],
            quote(each.before),
            quote(each.text),
            quote(result.tool),
            f"`{result.id}`",
        )
        for result, each in found[:_ROWS]
    ]
    table = markdown.table(("Kind", "Original", "Compressed", "Tool", "Result"), rows, align="lllll")
    return _section(words.count(len(found), "distortion"), table, len(found))


def _needed(report: Report, quote: Quote) -> str:
    lost = ranking.needed_lost(report)
    rows = [
        (
            quote(fact.text),
            quote(fact.tool),
            quote(fact.used_by),
            markdown.code(fact.result or "", mask=False),
        )
        for fact in lost[:_ROWS]
    ]
    table = markdown.table(("Value", "From", "Used by", "Result"), rows, align="llll")
    return _section(f"{words.count(len(lost), 'needed fact')} lost", table, len(lost))


def _unmeasured(report: Report, quote: Quote) -> str:
    reasons = ranking.unmeasured_reasons(report)
    lines = [
        f"- {words.count(number, 'result')} of {quote(tool)}: {quote(reason)}"
        for tool, reason, number in reasons[:_ROWS]
    ]
    if rest := sum(number for *_, number in reasons[_ROWS:]):
        lines.append(f"- {rest:,} more for other reasons")
    if gaps := ranking.gaps(report):
        lines.append(f"- Gaps in the recording: {words.gap_counts(gaps)}")
    return "\n".join(["#### Not measured", "", *lines]) if lines else ""


def _losses(analysis: Analysis, losers: list[Result], quote: Quote) -> str:
    rows = []
    for result in losers[:_ROWS]:
        facts = ranking.worst_facts(result.facts or analysis.facts(result.id))[:_FACTS]
        examples = "<br>".join(quote(words.fact(fact)) for fact in facts)
        score = f"{result.tally.lost:,} of {result.tally.total:,}"
        rows.append((quote(result.tool), score, examples, f"`{result.id}`"))
    table = markdown.table(("Tool", "Lost", "For example", "Result"), rows, align="lrll")
    return _section("Worst losses", table, len(losers))


def _protections(report: Report, quote: Quote) -> str:
    lines = [
        f"- {quote(each.tool)}: {words.protection(each)}" for each in ranking.protections(report)[:_ROWS]
    ]
    return markdown.details("What to protect", "\n".join(lines)) if lines else ""


def _breakdowns(report: Report, quote: Quote) -> str:
    tables = []
    for breakdown in ranking.breakdowns(report):
        rows = [
            (
                quote(name),
                f"{tally.total:,}",
                *(percent(part, tally.total) for part in (tally.retained, tally.recoverable, tally.lost)),
                words.saved(savings) if savings else "",
            )
            for name, tally, savings in breakdown.rows[:_TABLE_ROWS]
        ]
        header = (breakdown.title, "Facts", "Retained", "Recoverable", "Lost", "Saved")
        columns = len(header) - (breakdown.rows[0].savings is None)
        tables.append(markdown.table(header[:columns], (row[:columns] for row in rows)))
        if rest := len(breakdown.rows[_TABLE_ROWS:]):
            tables.append(f"And {rest:,} more.")
    return markdown.details("Retention in detail", "\n\n".join(tables))
