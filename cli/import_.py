"""`import`: other tools' recordings and transcripts, as one of ours."""

from pathlib import Path

import click
import msgspec

from headroom_probes.analyzer.model.figures import count
from headroom_probes.analyzer.render import sentences
from headroom_probes.cli.compressor_options import require_no_recording
from headroom_probes.cli.console import progress, warn
from headroom_probes.cli.options import output_option
from headroom_probes.recorder.redact import Redactor
from headroom_probes.records.errors import NothingMeasured
from headroom_probes.records.importers.convert import Conversion
from headroom_probes.records.importers.sources import FORMATS, find_sources
from headroom_probes.records.model import Gap
from headroom_probes.records.text.printable import printable

_MOST_WARNINGS = 20
"""About a screenful. The rest are counted in one line."""


@click.command("import")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...", type=click.Path(readable=False))
@output_option("The folder for the new recording.", required=True)
@click.option("--redact", is_flag=True, help="Replace what looks like a secret in the messages.")
def command(paths: tuple[str, ...], output: Path, redact: bool) -> None:
    """Turn Headroom JSONL, mitmproxy dumps, HAR files and agent transcripts into a recording.

    PATH is a file or a folder. Formats are recognised by content. The recording gives the same report as
    its source. It stores each text once, and leaves out headers and URLs, where API keys are sent.

    \b
    Examples:
      headroom-probes import traffic.har --output recording/
      headroom-probes import ~/.claude/projects --output sessions/ --redact

    Exit status: 0 done; 2 wrong usage, unreadable input or no request found.
    """
    require_no_recording(output)
    sources = find_sources(paths)
    with progress() as update:
        imported = Conversion(sources, update)
        imported.write(output, Redactor().redact if redact else None)
    _warn_of(imported.gaps)
    if not imported.requests:
        raise NothingMeasured(f"No request to a model in {', '.join(paths)}. This reads {FORMATS}.")

    requests, files = (
        count(imported.requests, "request"),
        count(len(imported.used), "file"),
    )
    size_in, size_out = _size(sum(source.size for source in imported.used)), _size(imported.bytes_written)
    click.echo(f"Imported {requests} from {files} ({size_in}) into {printable(str(output))} ({size_out}).")
    if imported.paired:
        click.echo(f"\nWhat compression lost:\n  {sentences.command('analyze', [output])}")
    if unpaired := imported.requests - imported.paired:
        click.echo(
            f"\n{unpaired:,} of them {'has' if unpaired == 1 else 'have'} one side only. "
            f"What a compressor would lose:\n  {sentences.command('replay', [output])} --compressor reference"
        )


def _warn_of(gaps: list[Gap]) -> None:
    losses = [gap for gap in gaps if gap.kind != "notice"]
    for gap in losses[:_MOST_WARNINGS]:
        warn(sentences.gap(gap))
    if rest := losses[_MOST_WARNINGS:]:
        warn(f"and {sentences.gap_counts(rest)} more, which the recording keeps.")
    # A folder of transcripts holds many stray files, so those with the same reason share one line.
    for reason in dict.fromkeys(gap.reason for gap in gaps if gap.kind == "notice"):
        first, *others = (gap for gap in gaps if gap.reason == reason)
        place = f"{first.where} and {count(len(others), 'other file')}" if others else first.where
        warn(sentences.gap(msgspec.structs.replace(first, where=place)), label="Note")


def _size(size: int) -> str:
    return f"{size / 1e6:,.1f} MB" if size >= 1e6 else f"{max(size / 1e3, 1):.0f} kB"
