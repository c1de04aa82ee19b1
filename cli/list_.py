"""`list`: the benchmarks and the datasets."""

from collections.abc import Sequence

import click

_METHODS = {
    "harness": "lm-eval harness",
    "before_after": "before/after",
    "judge": "model as judge",
    "compression_only": "compression only",
}


@click.command("list")
def command() -> None:
    """List the benchmarks and datasets. `benchmark --dataset` takes any of the names."""
    from headroom_probes.benchmarks.tiers.catalog import BENCHMARKS
    from headroom_probes.benchmarks.tiers.memory import locomo
    from headroom_probes.benchmarks.tiers.sources.named import DATASETS

    _table(
        ("Benchmark", "Tier", "Cases", "Method", "Title"),
        *((each.name, each.tier, each.n, _METHODS[each.method], each.title) for each in BENCHMARKS),
    )
    click.echo()
    _table(
        ("Dataset", "Cases", "About"),
        *((name, each.n, each.about) for name, each in DATASETS.items()),
        (locomo.NAME, locomo.DEFAULT_CASES, locomo.ABOUT),
    )
    click.echo("\n`benchmark --dataset` takes these names, a JSONL file or a recording.")


def _table(*rows: Sequence[object]) -> None:
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    for row in rows:
        line = "  ".join(f"{cell:{width}}" for cell, width in zip(row, widths, strict=True)).rstrip()
        click.secho(line, bold=row is rows[0] or None)
