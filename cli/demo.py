"""`demo`: records and analyzes an example agent, with no key and no network."""

import contextlib
import tempfile
from pathlib import Path

import click

from headroom_probes.analyzer.analysis import analyze
from headroom_probes.benchmarks.demo.run import record_demo
from headroom_probes.benchmarks.demo.script import MODEL
from headroom_probes.cli import reporting
from headroom_probes.cli.compressor_options import require_no_recording
from headroom_probes.cli.options import output_option

_MONTHLY_SPEND = 1000.0
"""One short conversation costs cents, so the demo also scales its share to a made-up bill."""


@click.command("demo")
@output_option("Keep the recording here, to try the other commands on.")
def command(output: Path | None) -> None:
    """Record a scripted agent, replay it through a small compressor, and report the savings and the harm.

    The recorder and the analyzer are the real ones. Everything runs on this machine, with no API key.

    \b
    Examples:
      headroom-probes demo
      headroom-probes demo --output demo/ && headroom-probes analyze demo/ --html report.html
    """
    require_no_recording(output)
    click.echo(
        "A scripted agent debugs a slow checkout. Its requests are recorded, replayed\n"
        f"through a small compressor, and priced as {MODEL}.\n"
    )
    with contextlib.ExitStack() as stack:
        folder = output or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="headroom-probes-")))
        record_demo(folder)
        reporting.print_report(
            analyze(folder, jobs=1, cache=False), [output] if output else [], _MONTHLY_SPEND
        )
    if not output:
        program = reporting.program()
        click.echo(
            "\nNext:\n"
            f"  {program} demo --output demo/  # keep this recording, and look into it\n"
            f"  {program} replay               # try a compressor on your own sessions"
        )
