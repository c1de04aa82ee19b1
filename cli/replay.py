"""`replay`: what a compressor would have done to recorded work."""

import contextlib
import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import click
import msgspec

from headroom_probes.analyzer.analysis import Analysis, analyze
from headroom_probes.analyzer.model.config import Config, load_config
from headroom_probes.analyzer.model.figures import count
from headroom_probes.analyzer.render import sentences, tradeoff
from headroom_probes.benchmarks.replay.turns import replay, write_recording
from headroom_probes.cli import reporting
from headroom_probes.cli.compressor_options import NAMES, require_no_recording, timeout_option
from headroom_probes.cli.console import progress, warn
from headroom_probes.cli.options import config_option, jobs_option, tokenizer_option, write_output
from headroom_probes.compressors import Compressor, load_router
from headroom_probes.records.errors import NothingMeasured
from headroom_probes.records.importers.sources import FORMATS, Source, find_sources, read, read_source
from headroom_probes.records.model import Exchange, Gap, Record
from headroom_probes.records.text.secrets import mask_secrets
from headroom_probes.records.text.tokens import token_counter

_LOG_EVERY_SECONDS = 30


@click.command("replay")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...", type=click.Path(readable=False))
@click.option(
    "--compressor",
    "names",
    multiple=True,
    default=["reference"],
    metavar="NAME",
    help=f"{NAMES} Repeat it to compare several.  [default: reference]",
)
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Keep the new recording here. Several compressors get a folder each.",
)
@timeout_option
@reporting.output_options
@reporting.all_option
@config_option
@tokenizer_option
@jobs_option
def command(
    paths: tuple[str, ...],
    names: tuple[str, ...],
    output: Path | None,
    timeout: float,
    config: str | None,
    everything: bool,
    **options: Any,
) -> None:
    """Run recordings or transcripts through a compressor, turn by turn, and report what it would lose.

    PATH is a file or folder of recordings, or of transcripts from Claude Code, Codex, Gemini CLI or
    SWE-agent, or of plain message lists. It needs no proxy and no key.

    \b
    Examples:
      headroom-probes replay ~/.claude/projects --compressor headroom
      headroom-probes replay capture/ --compressor 'cmd:head -n 50' --output trial/
      headroom-probes replay capture/ --compressor headroom --compressor mask

    Exit status: 0 done; 2 wrong usage, unreadable input or nothing measured.
    """
    files = {name: options.pop(name) for name in ("json_output", "html", "markdown")}
    mask = options.pop("mask")
    quiet = reporting.takes_stdout(*files.values())
    settings = load_config(config)
    token_counter(options["tokenizer"])
    require_no_recording(output)
    sources = find_sources(paths)
    compressors = [load_router(name, timeout=timeout) for name in dict.fromkeys(names)]

    with contextlib.ExitStack() as stack:
        root = output or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="headroom-probes-")))
        with progress() as update:
            # What is not kept must leave nothing behind, in the cache either.
            run = _Run(settings, update, {**options, "cache": output is not None})
            analysis: Analysis | None
            if len(compressors) == 1:
                rows, analysis = None, run.one(compressors[0], sources, root)
            else:
                rows = run.several(compressors, sources, root)
                analysis = run.analyze(root) if files["json_output"] or files["html"] else None
        kept = [output] if output else []

        if rows is None:
            assert analysis
            reporting.warn_about(analysis)
            _require_measured([tradeoff.CompressorRow(compressors[0].name, analysis.report)])
            reporting.write_outputs(analysis, kept, mask=mask, config=config, **files)
            if not quiet:
                reporting.print_terminal_report(
                    analysis, kept, config=config, page=files["html"], everything=everything
                )
        else:
            _warn_once(rows, run.remarks)
            _require_measured(rows)
            if markdown := files.pop("markdown"):
                write_output(markdown, tradeoff.as_markdown(rows))
            if analysis:
                reporting.write_outputs(analysis, kept, mask=mask, config=config, **files)
            if not quiet:
                click.echo(tradeoff.as_text(rows))
                if output:
                    click.echo(f"\nThe facts behind it:\n  {sentences.command('compare', run.folders[:2])}")
    if not output and not quiet:
        click.echo(
            "\nThe recording was not kept. Add --output DIR to look into it with show, find or compare."
        )


class _Run:
    def __init__(
        self, config: Config, update: Callable[[str, int, int], None], options: dict[str, Any]
    ) -> None:
        self.folders: list[Path] = []
        self.remarks: list[Gap] = []
        self._config, self._update, self._options = config, update, options
        self._logged = time.monotonic()

    def one(self, compressor: Compressor, sources: list[Source], folder: Path) -> Analysis:
        records = replay(self._read(sources, compressor.name), compressor, markers=self._config.marker_set())
        write_recording(records, folder)
        self.folders.append(folder)
        analysis = self.analyze(folder)
        self.remarks = analysis.remarks
        return analysis

    def several(
        self, compressors: list[Compressor], sources: list[Source], root: Path
    ) -> list[tradeoff.CompressorRow]:
        reports = {}
        for compressor in compressors:
            reports[compressor.name] = self.one(compressor, sources, self._folder(root, compressor)).report
            # A transcript grows while its agent runs, and each compressor must get the same turns.
            sources = find_sources(self.folders[0])
        fit = tradeoff.TruncateFit(read(self.folders[0]), token_counter(self._options["tokenizer"]))
        rows = []
        for name, report in list(reports.items()):
            rows.append(tradeoff.CompressorRow(name, report))
            if report.traffic.tokens_saved > 0 and name.partition(":")[0] != "truncate":
                baseline = load_router(f"truncate:{fit.cap(report.traffic.tokens_saved)}")
                if baseline.name not in reports:
                    reports[baseline.name] = self.one(baseline, sources, self._folder(root, baseline)).report
                rows.append(tradeoff.CompressorRow(baseline.name, reports[baseline.name], is_baseline=True))
        return rows

    def analyze(self, folder: Path) -> Analysis:
        return analyze(folder, config=self._config, progress=self._update, **self._options)

    def _folder(self, root: Path, compressor: Compressor) -> Path:
        name = (
            re.sub(r"[^a-z0-9.]+", "-", mask_secrets(compressor.name).lower())[:60].strip("-.")
            or "compressor"
        )
        return root / (f"{name}-{len(self.folders) + 1}" if root / name in self.folders else name)

    def _read(self, sources: list[Source], name: str) -> Iterator[Record]:
        turns = 0
        for done, source in enumerate(sources):
            for record in read_source(source):
                turns += isinstance(record, Exchange)
                self._update(f"Replaying turn {turns:,} through {name[:30]}; files", done, len(sources))
                # A log gets no bar, but should not look hung either.
                if time.monotonic() - self._logged > _LOG_EVERY_SECONDS and not sys.stderr.isatty():
                    self._logged = time.monotonic()
                    warn(f"{name}: turn {turns:,}, file {done + 1:,} of {len(sources):,}.", label="Replaying")
                yield record


def _warn_once(rows: list[tradeoff.CompressorRow], remarks: list[Gap]) -> None:
    """Every compressor's recording has the gaps of the source."""
    gaps = list(dict.fromkeys(gap for row in rows for gap in row.report.gaps))
    reporting.warn_of_gaps(msgspec.structs.replace(rows[0].report, gaps=gaps + remarks))
    for name, report, _ in rows:
        if report.unmeasured:
            warn(f"{name}: {len(report.unmeasured):,} unmeasured. First: {report.unmeasured[0].reason}.")


def _require_measured(rows: list[tradeoff.CompressorRow]) -> None:
    if any(row.report.results for row in rows):
        return
    name, report, _ = next((row for row in rows if row.report.unmeasured), rows[0])
    if report.unmeasured:
        raise NothingMeasured(
            f"No changed result could be judged: {name} left {len(report.unmeasured):,} unmeasured. "
            f"First: {report.unmeasured[0].reason}."
        )
    if report.summary.untouched:
        raise NothingMeasured(
            f"{' and '.join(row.name for row in rows)} changed none of the "
            f"{count(report.summary.untouched, 'tool result')}, "
            "so nothing was saved and nothing lost."
        )
    raise NothingMeasured(
        f"Found {count(len(report.events), 'request')} and no tool result to replay. This reads {FORMATS}."
    )
