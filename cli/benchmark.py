"""`benchmark`: one source of cases, before and after compression."""

import functools
from typing import Any

import click

from headroom_probes.cli import benchmarking


@click.command("benchmark")
@click.option(
    "--dataset",
    required=True,
    metavar="NAME|PATH",
    help="A name from `list`, a JSONL file of your own cases, or a recording.",
)
@benchmarking.cases_option("How many cases. Default: see `list`; all of your own file; 100 from a recording.")
@benchmarking.data_option
@click.option(
    "--offline", is_flag=True, help="Ask no model. For locomo, check that the evidence stayed in view."
)
@benchmarking.run_code_option
@benchmarking.run_options
def command(dataset: str, offline: bool, **options: Any) -> None:
    """Run one dataset before and after compression.

    \b
    Examples:
      headroom-probes benchmark --dataset squad -n 200 --compressor headroom
      headroom-probes benchmark --dataset cases.jsonl
      headroom-probes benchmark --dataset recording/
      headroom-probes benchmark --dataset locomo --data locomo10.json --compressor last:50
    """
    from headroom_probes.benchmarks.tiers.suite import run_source

    benchmarking.run_and_report(functools.partial(run_source, dataset, offline=offline), **options)
