"""`suite`: the benchmark tiers."""

import functools
from typing import Any

import click

from headroom_probes.cli import benchmarking


@click.command("suite")
@click.option(
    "--tier",
    type=click.IntRange(1, 3),
    metavar="1|2|3",
    help="Run this tier and those below it. Default: 1, or all with --offline.",
)
@click.option("--offline", is_flag=True, help="Only the benchmarks that need no model or API key.")
@benchmarking.cases_option("Cases for each benchmark. Default: see `list`.")
@benchmarking.data_option
@benchmarking.run_code_option
@benchmarking.run_options
def command(tier: int | None, offline: bool, **options: Any) -> None:
    """Run a standard set of benchmarks. They are grouped in three tiers, which `list` shows.

    \b
    Examples:
      headroom-probes suite --offline --ci
      headroom-probes suite --tier 1 --dry-run
      headroom-probes suite --tier 1 --run-code --budget 3 --ci -o results
    """
    from headroom_probes.benchmarks.tiers.catalog import in_tiers
    from headroom_probes.benchmarks.tiers.suite import run_benchmarks

    tiers = range(1, tier + 1) if tier else None
    benchmarking.run_and_report(
        functools.partial(run_benchmarks, in_tiers(tiers, offline=offline)), **options
    )
