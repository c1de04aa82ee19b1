"""A short Markdown summary of a report, for a pull request or a CI job."""

import shlex
from collections.abc import Callable

from headroom_probes.analyzer.analysis import Analysis
from headroom_probes.analyzer.impact import ranking
from headroom_probes.analyzer.model.figures import count, percent
from headroom_probes.analyzer.model.report import Report, Result, all_judged, missing_parts
from headroom_probes.analyzer.model.verdicts import Fact
from headroom_probes.analyzer.render import advice, causes, excerpts, markdown, sentences, shared_compactions
from headroom_probes.analyzer.render.breakdowns import breakdowns, unmeasured_reasons
from headroom_probes.analyzer.render.masking import Mask, Masked
from headroom_probes.analyzer.render.scope import Scope

_ROWS = 5
_EXAMPLES = 2
_CELL = 80

type Quote = Callable[[str], str]
type MaskedTexts = dict[str, tuple[Masked, Masked]]


def summary(analysis: Analysis, scope: Scope, *, mask: bool = True, appendix: str = "") -> str:
    """Its length is bounded whatever the recording holds. `appendix` is Markdown that follows the answer."""
    report = analysis.report
    if report.compactions and not report.events:
        told = shared_compactions.as_markdown(analysis, Mask(enabled=mask), is_alone=True)
        return markdown.document(told, appendix.strip())
    worst = ranking.worst_first(report)
    with_losses = [result for result in worst if result.full_tally.lost]
    quoted = [result.id for result, _ in ranking.distortions(report)[:_ROWS]]
    quoted += [fact.result for fact in ranking.needed_lost(report)[:_ROWS] if fact.result]
    quoted += [result.id for result in with_losses[:_ROWS]]
    quoted += [cause.result for cause in report.causes[:_ROWS]]
    texts = {result_id: analysis.texts(result_id) for result_id in quoted}
    hide = Mask(enabled=mask)
    hide.learn_conversations(analysis, {result.session for result in worst if result.id in texts})
    hide.learn(*(text for pair in texts.values() for text in pair), *(each.arguments for each in worst))
    masked = {id: (Masked(before, hide), Masked(after, hide)) for id, (before, after) in texts.items()}

    def quote(text: str) -> str:
        return _code(hide(text))

    look = scope.command("show", worst[0].id) if worst and scope.paths else ""
    return markdown.document(
        f"### {scope.headline(report)}",
        _answer(report, scope, quote),
        _unknown_markers(report, hide),
        appendix.strip(),
        _bill(report, scope, quote),
        _causes(report, masked, quote),
        _distortions(report, masked, quote),
        _needed(report, masked, quote),
        _unmeasured(report, quote),
        _losses(analysis, with_losses, masked, hide),
        _advice(report, hide),
        shared_compactions.as_markdown(analysis, hide),
        _breakdowns(report, quote),
        look and f"To see a result: {markdown.code(hide(look), mask=False, width=2000)}",
    )


def _code(text: str) -> str:
    """For text that is already masked."""
    return markdown.code(text, mask=False, width=_CELL)


def _section(title: str, table: str, whole: int, shown: int = _ROWS) -> str:
    rest = f"\n\nAnd {whole - shown:,} more." if whole > shown else ""
    return f"#### {title}\n\n{table}{rest}" if whole else ""


def _answer(report: Report, scope: Scope, quote: Quote) -> str:
    lines = {
        "Filters": quote(shlex.join(scope.filters())),
        "Bill": " ".join(scope.bill(report, quote)),
        "Tokens": scope.tokens(report),
        "Results": sentences.results(report),
        "Facts": f"{sentences.facts(report)}. {sentences.recoveries(report)}".rstrip(". "),
        "Needed facts": sentences.needed(report) if report.needed_turns else "",
        "Net savings": " ".join(sentences.costs(report)),
    }
    return "\n".join(f"- **{name}:** {line}" for name, line in lines.items() if line)


def _unknown_markers(report: Report, hide: Mask) -> str:
    warning, lines = sentences.unknown_markers(all_judged(report))
    return markdown.settings(warning, map(hide, lines))


def _bill(report: Report, scope: Scope, quote: Quote) -> str:
    tables = []
    for header, rows in scope.bill_tables(report):
        tables.append(markdown.table(header, [(quote(name), *cells) for name, *cells in rows[:_ROWS]]))
        tables += [f"And {len(rows) - _ROWS:,} more."] * (len(rows) > _ROWS)
    if breaks := scope.cache_breaks(report)[:_ROWS]:
        dearest = [(quote(each.session), each.turn, each.price, each.changed) for each in breaks]
        tables.append(
            markdown.table(("Dearest cache breaks", "Turn", "Cost", "Cause"), dearest, align="lrrl")
        )
    return markdown.details("The bill in detail", "\n\n".join(tables)) if tables else ""


def _causes(report: Report, masked: MaskedTexts, quote: Quote) -> str:
    rows = []
    for cause in report.causes[:_ROWS]:
        sides = zip(masked[cause.result], (cause.before, cause.after), strict=True)
        example = " → ".join(_code(text.piece(piece)) for text, piece in sides if piece)
        what = f"{cause.description} {quote(causes.culprit(cause, report))}".strip()
        rows.append((what, causes.extent(cause), example, _code(cause.result)))
    table = markdown.table(("What the compressor did", "Harm", "For example", "Result"), rows, align="llll")
    return _section(count(len(report.causes), "cause"), table, len(report.causes))


def _distortions(report: Report, masked: MaskedTexts, quote: Quote) -> str:
    found = ranking.distortions(report)
    rows = []
    for result, each in found[:_ROWS]:
        original, compressed = masked[result.id]
        texts = _code(original.piece(each.before)), _code(compressed.piece(each.text, each.spans))
        rows.append((sentences.DISTORTIONS[each.kind], *texts, quote(result.tool), _code(result.id)))
    table = markdown.table(("Kind", "Original", "Compressed", "Tool", "Result"), rows, align="lllll")
    return _section(count(len(found), "distortion"), table, len(found))


def _needed(report: Report, masked: MaskedTexts, quote: Quote) -> str:
    lost = ranking.needed_lost(report)
    rows = []
    for fact in lost[:_ROWS]:
        value = _code(masked[fact.result][0].piece(fact.text)) if fact.result else quote(fact.text)
        rows.append((value, quote(fact.tool), quote(fact.used_by), _code(fact.result or "")))
    table = markdown.table(("Value", "From", "Used by", "Result"), rows, align="llll")
    return _section(f"{count(len(lost), 'needed fact')} lost", table, len(lost))


def _unmeasured(report: Report, quote: Quote) -> str:
    reasons = unmeasured_reasons(report)
    lines = [
        f"- {count(number, 'result')} of {quote(tool)}: {quote(reason)}"
        for tool, reason, number in reasons[:_ROWS]
    ]
    if rest := sum(number for *_, number in reasons[_ROWS:]):
        lines.append(f"- {rest:,} more for other reasons")
    if gaps := missing_parts(report):
        lines.append(f"- Gaps in the recording: {sentences.gap_counts(gaps)}")
    return "\n".join(["#### Not measured", "", *lines]) if lines else ""


def _losses(analysis: Analysis, with_losses: list[Result], masked: MaskedTexts, hide: Mask) -> str:
    rows, needed = [], ranking.needed_by_result(analysis.report)
    for result in with_losses[:_ROWS]:
        original, facts = masked[result.id][0], result.facts or analysis.facts(result.id)
        chosen = excerpts.examples(facts, needed[result.id], original.plain, _EXAMPLES)
        examples = [_example(fact, original) for fact in chosen]
        call = f"{_code(hide(result.tool))} {_code(sentences.arguments(hide(result.arguments)))}".strip()
        score = f"{result.full_tally.lost:,} of {result.full_tally.total:,}"
        rows.append((call, score, "<br>".join(examples), _code(result.id)))
    table = markdown.table(("Call", "Lost", "For example", "Result"), rows, align="lrll")
    return _section("Worst losses", table, len(with_losses))


def _example(fact: Fact, original: Masked) -> str:
    found = excerpts.excerpt(original.text, fact.spans[0]).within(24, 16)
    said = f"line {found.line:,}: {_code(found.value)}"
    if found.needs_its_line:
        said += f" in {_code(found.before + found.value + found.after)}"
    return f"{said} ({reason})" if (reason := sentences.unusual(fact)) else said


def _advice(report: Report, hide: Mask) -> str:
    blocks = sentences.repairs(report)
    if said := advice.worded(report, hide):
        rows = [(_code(name), *rest) for name, *rest in said.rows]
        blocks += [said.sentence, markdown.table(advice.HEADER, rows, align="lrl")]
        blocks += [
            f"{purpose}: {markdown.code(flags, mask=False, width=2000)}" for purpose, flags in said.steps
        ]
    return "\n\n".join(["#### What to change", *blocks]) if blocks else ""


def _breakdowns(report: Report, quote: Quote) -> str:
    tables = []
    for breakdown in breakdowns(report):
        shown = breakdown.rows[: _ROWS if breakdown.ranked else 4 * _ROWS]
        rows = [
            (
                "↳ " * nested + quote(name),
                f"{tally.total:,}",
                *(percent(part, tally.total) for part in (tally.retained, tally.recoverable, tally.lost)),
                sentences.saved(savings) if savings else "",
            )
            for name, tally, savings, nested in shown
        ]
        header = (breakdown.title, "Facts", "Retained", "Recoverable", "Lost", "Saved")
        columns = len(header) - (breakdown.rows[0].savings is None)
        tables.append(markdown.table(header[:columns], (row[:columns] for row in rows)))
        if rest := len(breakdown.rows) - len(shown):
            tables.append(f"And {rest:,} more.")
    return markdown.details("Retention in detail", "\n\n".join(tables))
