"""`report`: saved benchmark results."""

from pathlib import Path

import click

from headroom_probes.cli.benchmarking import ci_option, show, strict_option
from headroom_probes.cli.options import output_option


@click.command("report")
@click.option("-i", "--input", "path", required=True, metavar="FILE", help="A results.json, or its folder.")
@output_option("Also write report_card.md, results.json and report.html here.")
@ci_option
@strict_option
def command(path: str, output: Path | None, ci: bool, strict: bool) -> None:
    """Print saved benchmark results. With --ci or --strict, exit with the run's status.

    \b
    Example:
      headroom-probes report -i results/results.json
    """
    from headroom_probes.benchmarks.tiers.reports import load_results, save_reports

    result = load_results(path)
    show(result)
    if output:
        save_reports(result, output)
    if ci or strict:
        raise click.exceptions.Exit(result.exit_code(ci=ci, strict=strict))
