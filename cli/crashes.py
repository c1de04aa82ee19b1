"""Shows where a compressor raised, and how to get the input that made it."""

import click

from headroom_probes.analyzer.model.figures import count
from headroom_probes.analyzer.render import sentences
from headroom_probes.benchmarks.replay.experiment import Crashed
from headroom_probes.cli.console import warn
from headroom_probes.records.text.printable import one_line

_SHOWN = 3


def show_crashes(run: Crashed, *, is_kept: bool, timeout: float) -> None:
    name, crashes, _, folder = run
    for crash in crashes[:_SHOWN]:
        warn(f"{name} failed:")
        click.echo(crash.traceback, err=True)
        if is_kept and (result := run.result_of(crash)):
            # Each try at a smaller text could take the whole timeout.
            options = ["--timeout", f"{timeout:g}"] if crash.is_timeout else ["--minimize"]
            extract = sentences.command(
                "extract", [folder], result, "--output", f"case-{result}", *options, "--compressor", name
            )
            click.echo(f"To get the input that it failed on, with a test:\n  {one_line(extract)}\n", err=True)
    if rest := crashes[_SHOWN:]:
        warn(f"{name} failed at {count(len(rest), 'more place')}.")
    if not is_kept:
        click.echo("Add --output DIR for a command that extracts the input that it failed on.\n", err=True)
