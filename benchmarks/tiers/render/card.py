"""The report card, in Markdown."""

from headroom_probes.analyzer.render.markdown import code, details, document, table
from headroom_probes.benchmarks.tiers.render import words
from headroom_probes.benchmarks.tiers.results import BenchmarkResult, SuiteResult

_LOSSES_SHOWN = 5
_SENTENCE = 500


def report_card(result: SuiteResult) -> str:
    benchmarks = result.benchmarks
    rows = [(code(title), *cells) for title, *cells in map(words.row, benchmarks)]
    metrics = [(code(title), *cells) for title, *cells in filter(None, map(words.metrics_row, benchmarks))]
    alike = document(words.METRIC_LEGEND, table(words.METRIC_COLUMNS, metrics))
    step = words.next_step(result)
    return document(
        f"# {words.headline(result)}",
        "\n".join(f"- {label}: {code(text, width=_SENTENCE)}" for label, text in words.facts(result)),
        table(words.COLUMNS, rows, align="lrrrrrl"),
        words.LEGEND,
        "\n".join(f"- {code(b.title)}: {code(words.explanation(b), width=_SENTENCE)}" for b in benchmarks),
        *map(_losses, benchmarks),
        details("Metrics", alike) if metrics else "",
        f"To see which facts went: {code(step, mask=False, width=_SENTENCE)}" if step else "",
    )


def _losses(benchmark: BenchmarkResult) -> str:
    if not (cases := words.losses(benchmark)):
        return ""
    lines = []
    for case in cases[:_LOSSES_SHOWN]:
        lines.append(f"- {code(case.case_id)}")
        lines += [f"  - {label}: {code(text)}" for label, text in words.loss(case)[:_LOSSES_SHOWN]]
    more = f"\n\nresults.json has all {len(cases):,}." if len(cases) > _LOSSES_SHOWN else ""
    return f"## Lost in {code(benchmark.title)}\n\n" + "\n".join(lines) + more
