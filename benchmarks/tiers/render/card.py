"""The report card, in Markdown."""

import re

from headroom_probes.analyzer.render.markdown import code, details, document, table
from headroom_probes.benchmarks.tiers.render import captions
from headroom_probes.benchmarks.tiers.results import BenchmarkResult, SuiteResult

_LOSSES_SHOWN = 5
_SENTENCE = 500
_NO_MARKUP = re.compile(r"[A-Za-z0-9](?:[A-Za-z0-9 ,;%()-]|[.:](?![A-Za-z0-9]))*")


def report_card(result: SuiteResult) -> str:
    benchmarks = result.benchmarks
    rows = [(_text(title), *cells) for each in benchmarks for title, *cells in captions.rows(each)]
    metrics = [
        (_text(title), *cells) for title, *cells in filter(None, map(captions.metrics_row, benchmarks))
    ]
    alike = document(captions.METRIC_LEGEND, table(captions.METRIC_COLUMNS, metrics))
    step = captions.next_step(result)
    return document(
        f"# {captions.headline(result)}",
        f"To see which facts went: {code(step, mask=False, width=_SENTENCE)}" if step else "",
        "\n".join(f"- {label}: {_text(text)}" for label, text in captions.run_details(result)),
        table(captions.COLUMNS, rows, align="lrrrrrl"),
        captions.legend(result),
        "\n".join(f"- {_text(b.title)}: {_text(captions.explanation(b))}" for b in benchmarks),
        *map(_losses, benchmarks),
        details("Metrics", alike) if metrics else "",
    )


def _text(text: str) -> str:
    """Titles and reasons can quote a user's file or a provider."""
    return captions.quote(text, _SENTENCE) if _NO_MARKUP.fullmatch(text) else code(text, width=_SENTENCE)


def _losses(benchmark: BenchmarkResult) -> str:
    if not (cases := captions.losses(benchmark)):
        return ""
    lines = []
    for case in cases[:_LOSSES_SHOWN]:
        lines.append(f"- {code(case.case_id)}")
        lines += [f"  - {label}: {code(text)}" for label, text in captions.loss(case)[:_LOSSES_SHOWN]]
    more = f"\n\nresults.json has all {len(cases):,}." if len(cases) > _LOSSES_SHOWN else ""
    return f"## Lost in {_text(benchmark.title)}\n\n" + "\n".join(lines) + more
