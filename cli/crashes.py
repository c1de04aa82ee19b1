"""Shows where a compressor raised, and how to get the input that made it."""

import click

from headroom_probes.analyzer.model.figures import count
from headroom_probes.analyzer.render import sentences
from headroom_probes.benchmarks.replay.crashes import Crashed, result_of
from headroom_probes.cli.console import warn
from headroom_probes.records.text.printable import one_line

_SHOWN = 3


def show_crashes(run: Crashed, *, is_kept: bool) -> None:
    name, crashes, analysis, folder = run
    for crash in crashes[:_SHOWN]:
        warn(f"{name} failed:")
        click.echo(crash.traceback, err=True)
        if is_kept and (result := result_of(crash, analysis)):
            extract = sentences.command(
                "extract", [folder], result, "--output", f"case-{result}", "--minimize", "--compressor", name
            )
            click.echo(f"To get the input that raised it, with a test:\n  {one_line(extract)}\n", err=True)
    if rest := crashes[_SHOWN:]:
        warn(f"{name} failed at {count(len(rest), 'more place')}.")
    if not is_kept:
        click.echo("Add --output DIR for a command that extracts the input that raised it.\n", err=True)
