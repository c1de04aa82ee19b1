"""`import`: other tools' recordings and transcripts, as one of ours."""

import contextlib
import signal
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import urlsplit

import click
import msgspec

from headroom_probes.analyzer.model.figures import count
from headroom_probes.analyzer.render import sentences
from headroom_probes.cli.compressor_options import require_no_recording
from headroom_probes.cli.console import progress, warn
from headroom_probes.recorder.redact import Redactor
from headroom_probes.records.errors import NothingMeasured, ProbesError
from headroom_probes.records.files import is_url
from headroom_probes.records.importers.repeats import without_repeats
from headroom_probes.records.importers.sources import FORMATS, Source, find_sources, read_source
from headroom_probes.records.model import Exchange, Gap, Record
from headroom_probes.records.storage.writer import Writer
from headroom_probes.records.text.printable import printable

_WARNINGS = 20


@click.command("import")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...", type=click.Path(readable=False))
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="The folder for the new recording.",
)
@click.option("--redact", is_flag=True, help="Replace what looks like a secret in the messages.")
def command(paths: tuple[str, ...], output: Path, redact: bool) -> None:
    """Turn Headroom JSONL, mitmproxy dumps, HAR files and agent transcripts into a recording.

    PATH is a file or a folder, and each file's format is told by its content. The recording gives the same
    report as its source. It holds each text once, and no headers or URLs, so no API keys.

    \b
    Examples:
      headroom-probes import traffic.har --output recording/
      headroom-probes import ~/.claude/projects --output sessions/ --redact

    Exit status: 0 done; 2 wrong usage, unreadable input or no request found.
    """
    require_no_recording(output)
    sources = find_sources(paths)
    tally = _Tally()
    redactor = Redactor() if redact else None
    # Files move into place at the end, so that half an import is never taken for a whole one.
    with _staging(output) as staging:
        with progress() as update, Writer(staging) as writer:
            for record in without_repeats(tally.read(sources, update)):
                tally.count(record)
                writer.write(redactor.redact(record) if redactor else record)
        tally.warn()
        if not tally.requests:
            raise NothingMeasured(f"No request to a model in {', '.join(paths)}. This reads {FORMATS}.")
        size = sum(file.rename(output / file.name).stat().st_size for file in sorted(Path(staging).iterdir()))

    click.echo(
        f"Imported {count(tally.requests, 'request')} "
        f"from {count(len(tally.used), 'file')} "
        f"({_size(sum(source.size for source in tally.used))}) into {printable(str(output))} ({_size(size)})."
    )
    if tally.paired:
        click.echo(f"\nWhat compression lost:\n  {sentences.command('analyze', [output])}")
    if tally.paired < tally.requests:
        unpaired = tally.requests - tally.paired
        click.echo(
            f"\n{unpaired:,} of them {'has' if unpaired == 1 else 'have'} one side only. "
            f"What a compressor would lose:\n  {sentences.command('replay', [output])} --compressor reference"
        )


class _Tally:
    def __init__(self) -> None:
        self.requests = self.paired = 0
        self.used: set[Source] = set()
        self._gaps: Counter[Gap] = Counter()

    def read(self, sources: list[Source], update: Callable[[str, int, int], None]) -> Iterator[Record]:
        for done, source in enumerate(sources):
            for record in read_source(source):
                if isinstance(record, Exchange):
                    self.used.add(source)
                    update(f"Importing request {self.requests + 1:,}; files", done, len(sources))
                elif isinstance(record, Gap):
                    record = _without_credentials(record, source.name)
                    self._gaps[msgspec.structs.replace(record, count=1)] += record.count
                yield record

    def count(self, record: Record) -> None:
        if isinstance(record, Exchange):
            self.requests += 1
            self.paired += bool(record.original and record.compressed)

    def warn(self) -> None:
        gaps = [msgspec.structs.replace(gap, count=count) for gap, count in self._gaps.items()]
        losses = [gap for gap in gaps if gap.kind != "notice"]
        for gap in losses[:_WARNINGS]:
            warn(sentences.gap(gap))
        if rest := losses[_WARNINGS:]:
            warn(f"and {sentences.gap_counts(rest)} more, which the recording keeps.")
        # A folder of transcripts holds many stray files, which get one line between them.
        for reason in dict.fromkeys(gap.reason for gap in gaps if gap.kind == "notice"):
            first, *others = (gap for gap in gaps if gap.reason == reason)
            place = f"{first.where} and {count(len(others), 'other file')}" if others else first.where
            warn(sentences.gap(msgspec.structs.replace(first, where=place)), label="Note")


@contextlib.contextmanager
def _staging(output: Path) -> Iterator[str]:
    try:
        output.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder = tempfile.TemporaryDirectory(prefix=".importing-", dir=output)
    except OSError as error:
        raise ProbesError(f"Cannot write to {output}: {error.strerror}.") from error
    # Being told to stop must clean up as Ctrl-C does.
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with folder as name:
            yield name
    finally:
        signal.signal(signal.SIGTERM, before)


def _without_credentials(gap: Gap, name: str) -> Gap:
    """A gap names its file, and a URL can hold a password or a signed query."""
    if not is_url(name):
        return gap
    url = urlsplit(name)
    bare = f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}"
    return Gap(gap.kind, gap.reason.replace(name, bare), gap.count, gap.where.replace(name, bare))


def _size(size: int) -> str:
    return f"{size / 1e6:,.1f} MB" if size >= 1e6 else f"{max(size / 1e3, 1):.0f} kB"
