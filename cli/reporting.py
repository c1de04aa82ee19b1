"""Prints a report and writes its files, for every command that ends in one."""

import contextlib
import math
import re
import shlex
import shutil
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from headroom_probes.cli.console import console, progress, warn
from headroom_probes.cli.options import require_writable, write_output
from headroom_probes.records.files import Location, UnreadableFile

if TYPE_CHECKING:
    from headroom_probes.analyzer.analysis import Analysis
    from headroom_probes.analyzer.model.report import Report
    from headroom_probes.analyzer.render.scope import Scope
    from headroom_probes.analyzer.render.terminal.screen import Screen

_PROGRAM = "headroom-probes"
_WARNINGS = 20
_NOTES = 5
_REPORT_START = re.compile(rb'\{"schema":\d+,"tokenizer":')
_INPUT_SUFFIXES = (".hrp", ".jsonl", ".ndjson", ".gz", ".zst", ".har", ".flow", ".mitm", ".traj", ".toml")


class OutputFile(click.Path):
    """A file to write, or `-`. It is checked before the work starts."""

    def __init__(self) -> None:
        super().__init__(dir_okay=False, allow_dash=True)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        path = Path(value)
        # `--json-output` takes the next word as its file, even one that was meant as a recording.
        if path.is_dir() or (path.is_file() and _is_input(path)):
            what = "is a folder" if path.is_dir() else "looks like a file to read, and would be overwritten"
            self.fail(f"{value!r} {what}. Name a file to write, and put paths to read before the options.")
        if value != "-":
            require_writable(path)
        return str(value)


def _is_input(path: Path) -> bool:
    if path.suffix != ".json":
        return path.suffix in _INPUT_SUFFIXES
    from headroom_probes.records.importers.transcripts import read_transcript

    with contextlib.suppress(UnreadableFile, OSError), path.open("rb") as file:
        # An earlier report is the usual case, and would be slow to parse.
        return not _REPORT_START.match(file.peek()) and read_transcript(path) is not None
    return False


json_option = click.option(
    "--json-output",
    type=OutputFile(),
    is_flag=False,
    flag_value="-",
    metavar="[FILE]",
    help="Write the report as JSON. With no FILE, standard output gets JSON and nothing else.",
)
facts_option = click.option(
    "--facts",
    type=click.Choice(["none", "lost", "all"]),
    default="lost",
    show_default=True,
    help="Which facts the JSON lists.",
)
html_option = click.option(
    "--html", type=OutputFile(), help="Write the report as one HTML file that works offline."
)
markdown_option = click.option(
    "--markdown", type=OutputFile(), help="Write a Markdown summary, for a pull request."
)
mask_option = click.option(
    "--mask/--no-mask",
    default=True,
    help="Mask what looks like a secret in HTML and Markdown.  [default: mask]",
)
all_option = click.option(
    "--all", "everything", is_flag=True, help="Show every row and line, not only the worst few."
)


def _finite(_context: click.Context, _parameter: click.Parameter, value: float | None) -> float | None:
    if value is not None and not math.isfinite(value):
        raise click.BadParameter("give an amount in dollars, such as 2500.")
    return value


monthly_spend_option = click.option(
    "--monthly-spend",
    type=click.FloatRange(min=0, min_open=True),
    callback=_finite,
    metavar="USD",
    help="What you pay in a month with no compressor. The report scales the share saved to it.",
)


def program() -> str:
    """How to start this program again: by its name, or as it was started if that is not on the PATH."""
    is_unlisted = Path(sys.argv[0]).stem == _PROGRAM and not shutil.which(_PROGRAM)
    return shlex.quote(sys.argv[0]) if is_unlisted else _PROGRAM


def output_options[F: Callable[..., Any]](function: F) -> F:
    """Adds `facts`, which is for the analysis, and the keywords of `write_outputs`."""
    for option in (mask_option, markdown_option, html_option, facts_option, json_option):
        function = option(function)
    return function


def takes_stdout(*files: str | None) -> bool:
    """Whether one of the output files is standard output, which must then hold nothing else."""
    if files.count("-") > 1:
        raise click.UsageError("Only one output can go to standard output. Give the others a file.")
    if len({Path(file).absolute() for file in files if file}) < sum(map(bool, files)):
        raise click.UsageError("Two outputs name the same file. Give each its own.")
    return "-" in files


def keep_until_exit(analysis: "Analysis") -> None:
    """Freeing a large report is slow. A cycle is not freed at exit, since `main` stops the collector."""
    cycle: list[object] = [analysis]
    cycle.append(cycle)


def write_outputs(
    analysis: "Analysis",
    scope: "Scope",
    *,
    json_output: str | None = None,
    html: str | None = None,
    markdown: str | None = None,
    mask: bool = True,
    appendix: str = "",
) -> None:
    """Writes the files that were asked for. `appendix` is Markdown that follows the summary's headline."""
    if json_output:
        from headroom_probes.analyzer.render.jsonreport import to_json

        write_output(json_output, to_json(analysis.report))
    if html:
        from headroom_probes.analyzer.render.page.html import page

        with progress() as update:
            text = page(analysis, scope, mask=mask, progress=update)
        write_output(html, text)
    if markdown:
        from headroom_probes.analyzer.render.summary import summary

        write_output(markdown, summary(analysis, scope, mask=mask, appendix=appendix))


def print_report(
    analysis: "Analysis", paths: Sequence[Location] = (), monthly_spend: float | None = None
) -> None:
    """Warns of gaps and prints the report. `paths` is where the recording is kept, for the next commands."""
    from headroom_probes.analyzer.render.scope import Scope

    warn_about(analysis)
    analysis.require_measured()
    print_terminal_report(analysis, Scope(paths, monthly_spend=monthly_spend))


def print_terminal_report(
    analysis: "Analysis", scope: "Scope", *, page: str | None = None, everything: bool = False
) -> None:
    from headroom_probes.analyzer.analysis import has_no_compressor
    from headroom_probes.analyzer.render.terminal.compactions import draw_compactions, draw_transcripts
    from headroom_probes.analyzer.render.terminal.report import draw_next, draw_report

    screen = new_screen()
    if analysis.report.compactions and has_no_compressor(analysis):
        draw_transcripts(screen, analysis, scope, page, everything=everything)
    else:
        draw_report(screen, analysis, scope, everything=everything)
        draw_compactions(screen, analysis, scope, everything=everything)
        draw_next(screen, analysis.report, scope, page, program())
    print_screen(screen)


def look_at(paths: Sequence[Location], config: str | None, tokenizer: str | None = None) -> "Analysis":
    """Analyzes for `show` and `find`. The report lists no facts, since they need those of few results."""
    from headroom_probes.analyzer.analysis import analyze
    from headroom_probes.analyzer.model.config import load_config

    with progress() as update:
        analysis = analyze(
            paths, facts="none", config=load_config(config), tokenizer=tokenizer, progress=update
        )
    warn_about(analysis)
    return analysis


def warn_about(analysis: "Analysis") -> None:
    """Says on standard error what the recording lacks, and which files were passed over or are still open."""
    from headroom_probes.analyzer.model.figures import count
    from headroom_probes.analyzer.render import sentences

    warn_of_gaps(analysis.report)
    remarks = analysis.remarks
    for remark in remarks[:_NOTES]:
        warn(sentences.gap(remark), label="Note")
    if rest := remarks[_NOTES:]:
        warn(f"and {count(len(rest), 'more such note')}.", label="Note")


def warn_of_gaps(report: "Report") -> None:
    from headroom_probes.analyzer.render import sentences

    for gap in report.gaps[:_WARNINGS]:
        warn(sentences.gap(gap), label="Note" if gap.kind == "notice" else "Warning")
    if rest := report.gaps[_WARNINGS:]:
        warn(f"and {sentences.gap_counts(rest)} more, which --json-output lists under 'gaps'.")


def new_screen() -> "Screen":
    from headroom_probes.analyzer.render.terminal.screen import Screen

    out = console()
    colour = out.color_system is not None and not out.no_color
    return Screen(out.width, unicode=not out.options.ascii_only, colour=colour)


def print_screen(screen: "Screen") -> None:
    if not screen.colour:
        sys.stdout.writelines(f"{line.plain}\n" for line in screen.lines)
        sys.stdout.flush()
        return
    out = console()
    for line in screen.lines:
        out.print(line, soft_wrap=True)
