"""The results for a terminal. The caller prints them."""

from collections.abc import Iterable, Iterator

from rich.console import RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from headroom_probes.analyzer.model.figures import percent
from headroom_probes.benchmarks.tiers.render import captions
from headroom_probes.benchmarks.tiers.results import BenchmarkResult, BenchmarkVerdict, SuiteResult

_STYLES: dict[BenchmarkVerdict, str] = {
    "pass": "bold green",
    "fail": "bold red",
    "unmeasured": "bold red",
    "inconclusive": "yellow",
    "not_exercised": "dim",
    "skipped": "dim",
}
_LOSSES_SHOWN = 3
_SENTENCE = 500


def terminal(result: SuiteResult, width: int) -> Iterator[RenderableType]:
    yield Text(captions.headline(result), "bold")
    yield _pairs(captions.run_details(result), _SENTENCE)
    if not result.benchmarks:
        return
    yield ""
    if result.dry_run:
        yield _pairs(((b.title, b.reason) for b in result.benchmarks), _SENTENCE)
        return
    yield _table(result.benchmarks, width)
    yield ""
    said = [(benchmark.title, captions.explanation(benchmark)) for benchmark in result.benchmarks]
    if len(said) == 1 and (preserved := result.benchmarks[0].accuracy_preserved) is not None:
        said.append(("", f"accuracy_preserved (any metric; decides nothing): {percent(preserved, 1)}"))
    yield _pairs(said, _SENTENCE)
    # Failed benchmarks come first, and each shows one lost case before any shows a second.
    ranked = sorted(result.benchmarks, key=lambda benchmark: benchmark.verdict != "fail")
    lost = sorted(
        ((place, case) for benchmark in ranked for place, case in enumerate(captions.losses(benchmark))),
        key=lambda each: each[0],
    )
    for _, case in lost[:_LOSSES_SHOWN]:
        yield Text(f"\nLost: {captions.quote(case.session or case.case_id, 100)}", "bold")
        yield Padding(_pairs(captions.loss(case)[:4], 160), (0, 0, 0, 2), expand=False)
    if len(lost) > _LOSSES_SHOWN:
        yield Text(f"\n{len(lost) - _LOSSES_SHOWN:,} more were lost; results.json (-o DIR) has all.", "dim")


def _table(benchmarks: list[BenchmarkResult], width: int) -> Table:
    rows = [(captions.quote(title, 30), *cells) for b in benchmarks for title, *cells in captions.rows(b)]
    styles = [_STYLES[benchmark.verdict] for benchmark in benchmarks for _ in captions.rows(benchmark)]
    needed = sum(max(map(len, column)) + 2 for column in zip(captions.COLUMNS, *rows, strict=True))
    gap = 2 if needed <= width else 1
    table = Table(box=None, padding=(0, gap, 0, 0), pad_edge=False, header_style="dim")
    for place, column in enumerate(captions.COLUMNS):
        edge = place in (0, len(captions.COLUMNS) - 1)
        table.add_column(column, justify="left" if edge else "right", no_wrap=place > 0, overflow="fold")
    for style, (*cells, verdict) in zip(styles, rows, strict=True):
        table.add_row(*map(Text, cells), Text(verdict, style))
    return table


def _pairs(pairs: Iterable[tuple[str, str]], width: int) -> Table:
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="dim", no_wrap=True)
    grid.add_column(overflow="fold")
    for label, text in pairs:
        grid.add_row(Text(captions.quote(label, 30)), Text(captions.quote(text, width)))
    return grid
