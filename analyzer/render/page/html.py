"""The report as one HTML file that needs nothing else."""

import functools
import shlex

import jinja2
import msgspec

from headroom_probes.analyzer.analysis import Analysis, has_no_compressor
from headroom_probes.analyzer.checks.runs import holds_alternatives
from headroom_probes.analyzer.impact import ranking
from headroom_probes.analyzer.model.figures import count, percent
from headroom_probes.analyzer.model.report import NeededFact, all_judged, missing_parts
from headroom_probes.analyzer.model.selection import replayed_parts
from headroom_probes.analyzer.model.verdicts import Span
from headroom_probes.analyzer.pipeline.workers import Progress
from headroom_probes.analyzer.render import (
    advice,
    causes,
    compactions,
    excerpts,
    sentences,
    shared_compactions,
)
from headroom_probes.analyzer.render.breakdowns import unmeasured_reasons
from headroom_probes.analyzer.render.masking import Mask, Masked
from headroom_probes.analyzer.render.page import pagedata
from headroom_probes.analyzer.render.page.inlining import ASSETS, asset, content_hash
from headroom_probes.analyzer.render.page.overview import overview
from headroom_probes.analyzer.render.scope import Scope
from headroom_probes.records.text.printable import one_line

_SCRIPTS = (
    *("dom", "data", "address", "search", "filters", "results"),
    *("texts", "stops", "viewer", "axes", "charts", "tables", "main"),
)
_OPEN_ROWS = 3
_ROWS = 100
_QUOTE = 240


def page(
    analysis: Analysis,
    scope: Scope,
    *,
    mask: bool = True,
    progress: Progress = lambda task, done, total: None,
) -> str:
    report = analysis.report
    worst = ranking.worst_first(report)
    distortions, needed = ranking.distortions(report), ranking.needed_lost(report)
    hide = Mask(enabled=mask)
    hide.learn_conversations(analysis, {result.session for result in worst})
    quoted = [result.id for result, _ in distortions[:_ROWS]] + [fact.result or "" for fact in needed[:_ROWS]]
    quoted += [cause.result for cause in report.causes[:_ROWS]]
    texts = pagedata.choose_texts(analysis, worst, hide, quoted)

    def quote(text: str, width: int = _QUOTE) -> str:
        return one_line(hide(text), width)

    @functools.cache
    def masked(result_id: str, index: int) -> Masked:
        """A result's original (0) or compressed (1) text."""
        return Masked(analysis.texts(result_id)[index], hide)

    def quote_from(text: str, result_id: str, index: int, spans: tuple[Span, ...] = ()) -> str:
        return one_line(masked(result_id, index).piece(text, spans), _QUOTE)

    def quote_use(fact: NeededFact) -> list[str]:
        return excerpts.use(fact, masked(fact.result or "", 0), hide)

    style = "\n".join(map(asset, ["page.css", "viewer.css", *_sections(".css")]))
    script = '"use strict";\n' + "\n".join(asset(f"{name}.js") for name in _SCRIPTS)
    details, extras = pagedata.details(analysis, texts, hide, progress)
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(asset),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(quote=quote, quote_from=quote_from, quote_use=quote_use)
    environment.filters.update(call=lambda result: pagedata.call(result, hide))
    environment.filters.update(number="{:,}".format, percent=percent, count=count)
    sections, compactions_lead = _sections(".html"), bool(report.compactions) and has_no_compressor(analysis)
    if compactions_lead:
        sections.sort(key=lambda name: "compactions" not in name)
    return environment.get_template("page.html").render(
        sections=sections[:1] if compactions_lead and not report.events else sections,
        compactions=shared_compactions.sections(analysis, hide),
        compactions_lead=compactions_lead,
        compaction_limits=compactions.LIMITS,
        report=report,
        alternatives=holds_alternatives(report),
        scope=scope,
        filters=shlex.join(scope.filters()),
        replayed_parts=replayed_parts(report.gaps),
        tally=report.summary.tally,
        sentences=sentences,
        causes=causes,
        unknown_markers=sentences.unknown_markers(all_judged(report)),
        reasons=unmeasured_reasons(report),
        gaps=missing_parts(report),
        advice=advice.worded(report, hide),
        advice_header=advice.HEADER,
        distortions=distortions,
        needed=needed,
        needed_numbers=ranking.needed_by_result(report),
        open_rows=_OPEN_ROWS,
        most_rows=_ROWS,
        sources=", ".join(sentences.place(path) for path in scope.paths),
        masked=mask,
        left_out=len(worst) - len(details),
        style=style,
        script=script,
        style_hash=content_hash(style),
        script_hash=content_hash(script),
        overview=_inert(overview(report, worst, extras, scope, hide)),
        details=_inert(details),
    )


def _sections(suffix: str) -> list[str]:
    """The sections' templates or styles. The number in a file's name is its place on the page."""
    names = (file.name for file in (ASSETS / "sections").iterdir())
    return sorted(f"sections/{name}" for name in names if name.endswith(suffix))


def _inert(data: object) -> str:
    """JSON that cannot end its script element, nor open a comment in it."""
    return msgspec.json.encode(data).replace(b"<", b"\\u003c").decode()
