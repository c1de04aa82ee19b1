"""`quick`: a few built-in cases, before and after compression."""

import functools
from typing import Any

import click

from headroom_probes.cli.benchmarking import cases_option, run_and_report, run_options


@click.command("quick")
@cases_option("How many cases. Default: 8.", 8)
@run_options
def command(**options: Any) -> None:
    """Check a model's answers on a few built-in tool outputs, before and after compression.

    A few cases can reveal a large loss of accuracy. To pass, a compressor needs at least 92 cases (-n 100).

    \b
    Example:
      headroom-probes quick -n 8 --provider openai --model gpt-6-luna
    """
    from headroom_probes.benchmarks.tiers.suite import run_source

    run_and_report(functools.partial(run_source, "tool_outputs"), **options)
