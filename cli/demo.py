"""`demo`: records and analyzes an example agent, with no key and no network."""

import contextlib
import tempfile
from pathlib import Path

import click

from headroom_probes.analyzer.analysis import analyze
from headroom_probes.benchmarks.demo.run import record_demo
from headroom_probes.cli import reporting
from headroom_probes.cli.compressor_options import require_no_recording
from headroom_probes.cli.options import output_option


@click.command("demo")
@output_option("Keep the recording here, to try the other commands on.")
def command(output: Path | None) -> None:
    """Record a scripted agent through a small compressing proxy, and report what the proxy lost.

    The recorder and the analyzer are the real ones. Everything runs on this machine, with no API key.

    \b
    Examples:
      headroom-probes demo
      headroom-probes demo --output demo/ && headroom-probes analyze demo/ --html report.html
    """
    require_no_recording(output)
    click.echo(
        "A scripted agent debugs a slow checkout, through a proxy that compresses its tool results.\n"
        "  agent -> recorder -> compressing proxy -> recorder -> scripted provider\n"
    )
    with contextlib.ExitStack() as stack:
        folder = output or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="headroom-probes-")))
        record_demo(folder)
        reporting.print_report(analyze(folder, jobs=1, cache=False), [output] if output else [])
    if not output:
        click.echo(
            "\nNext:\n"
            "  headroom-probes demo --output demo/        keep this recording, and look into it\n"
            "  headroom-probes replay ~/.claude/projects  see what compression would do to your own sessions"
        )
