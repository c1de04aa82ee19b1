"""`replay`: what a compressor would have done to recorded work."""

import contextlib
import importlib
import tempfile
from pathlib import Path
from typing import Any

import click

from headroom_probes.analyzer.model.config import load_config
from headroom_probes.analyzer.model.selection import Selection
from headroom_probes.analyzer.pipeline.workers import start_workers
from headroom_probes.analyzer.render import sentences
from headroom_probes.analyzer.render.scope import Scope
from headroom_probes.benchmarks.replay import overwriting
from headroom_probes.benchmarks.replay.batches import Named
from headroom_probes.benchmarks.replay.conversations import Choice, read_workload
from headroom_probes.cli import reporting
from headroom_probes.cli.checking import Checker, check_options
from headroom_probes.cli.compressor_options import (
    NAMES,
    protect_command_option,
    protect_option,
    require_distinct,
    require_no_recording,
    timeout_option,
)
from headroom_probes.cli.console import progress, warn
from headroom_probes.cli.options import (
    config_option,
    jobs_option,
    output_option,
    require_writable,
    scheduler_option,
    since_option,
    tokenizer_option,
    until_option,
)
from headroom_probes.cli.pace import Pace
from headroom_probes.compressors.protecting import Exemptions
from headroom_probes.compressors.protocol import runs_in_parallel
from headroom_probes.records.importers.selection import select_sources
from headroom_probes.records.text.tokens import token_counter

_QUICKER = "For a quicker answer, stop it and add --sample 20, or --since 7d."


@click.command("replay")
@click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path(readable=False))
@click.option(
    "--compressor",
    "names",
    multiple=True,
    default=["reference"],
    metavar="NAME",
    help=f"{NAMES} Repeat it to compare several.  [default: reference]",
)
@protect_option
@protect_command_option
@click.option("--plain", is_flag=True, help="Read each text file as one tool result, whatever it looks like.")
@output_option("Save the new recording in this folder. With several compressors, each gets a subfolder.")
@click.option("--overwrite", is_flag=True, help="Replace the earlier replay in the --output folder.")
@since_option
@until_option
@click.option(
    "--sample", type=click.IntRange(min=1), metavar="N", help="Only N conversations, drawn at random."
)
@click.option(
    "--seed",
    type=click.IntRange(0, 2**64),
    default=0,
    metavar="N",
    help="Draws another sample.  [default: 0]",
)
@timeout_option
@reporting.output_options
@reporting.all_option
@check_options
@reporting.monthly_spend_option
@config_option
@tokenizer_option
@jobs_option
@scheduler_option
def command(
    paths: tuple[str, ...],
    names: tuple[str, ...],
    plain: bool,
    output: Path | None,
    overwrite: bool,
    timeout: float,
    config: str | None,
    everything: bool,
    monthly_spend: float | None,
    **options: Any,
) -> None:
    """Run recordings or transcripts through a compressor, turn by turn, and report what it would lose.

    PATH is a file or a folder. It can hold recordings, lists of messages, ATIF trajectories, OpenTelemetry
    traces, or transcripts from Claude Code, Codex, Gemini CLI, opencode, Copilot CLI, Cline, Roo Code, pi,
    OpenHands or SWE-agent. In a folder with none of these, each text file is one tool result. With no PATH,
    the clients' usual folders are read. No proxy or API key is needed.

    \b
    Examples:
      headroom-probes replay ~/.claude/projects --compressor headroom
      headroom-probes replay capture/ --compressor 'cmd:head -n 50' --output trial/
      headroom-probes replay capture/ --compressor headroom --compressor mask
      headroom-probes replay capture/ --compressor py:my:shrink --baseline accepted.txt

    Exit status: 0 done; 1 a floor or the baseline failed; 2 wrong usage, unreadable input or
    nothing measured.
    """
    if overwrite and not output:
        raise click.UsageError("--overwrite needs --output DIR.")
    checker = Checker(options)
    if checker.is_wanted and len(set(names)) > 1:
        raise click.UsageError("--floors and --baseline check one compressor. Replay each by itself.")
    files = {name: options.pop(name) for name in ("json_output", "html", "markdown")}
    mask = options.pop("mask")
    choice = Choice(*(options.pop(name) for name in Choice._fields))
    exemptions = Exemptions(options.pop("protect"), options.pop("protect_command"))
    quiet = reporting.takes_stdout(checker.junit, *files.values())
    if not (output or everything or checker.is_wanted or any(files.values())) and len(set(names)) == 1:
        # The plain report only counts the facts, and a list of them can run to millions.
        options["facts"] = "none"
    settings = load_config(config)
    token_counter(options["tokenizer"])
    if output and overwrite:
        require_writable(output)
    else:
        require_no_recording(output, or_else="add --overwrite")
    sources, remarks = select_sources(paths, plain=plain)
    earlier = overwriting.earlier_replay(output, sources) if output and overwrite else []
    for remark in remarks:
        warn(remark, label="Reading")
    compressors = [Named.load(name, timeout, exemptions) for name in dict.fromkeys(names)]
    require_distinct([each.compressor.name for each in compressors])

    with contextlib.ExitStack() as stack:
        root = output or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="headroom-probes-")))
        with start_workers(options["jobs"], options["scheduler"]) as workers, progress() as update:
            pace = Pace(update, _QUICKER)
            workload = read_workload(sources, choice, workers, pace, meanwhile=_load_the_analyzer)
            from headroom_probes.analyzer.analysis import Analysis
            from headroom_probes.analyzer.checks.runs import Run
            from headroom_probes.benchmarks.replay.experiment import Experiment, require_measured
            from headroom_probes.cli.crashes import show_crashes

            # Only now, so that a compressor that does not load, or a bad input, costs nothing.
            overwriting.remove(earlier, root)
            if workers.count > 1 and len(workload.conversations) > 1:
                _note_serial(compressors)
            # Without --output, nothing of the user's texts may stay on disk, so the cache is off.
            experiment = Experiment(
                workload, settings, workers, pace, pace.expect, cache=bool(output), **options
            )
            analysis: Analysis | None
            if len(compressors) == 1:
                runs, analysis = None, experiment.run(compressors[0], root)
            else:
                runs = experiment.compare(compressors, root)
                analysis = experiment.analyze(root) if files["json_output"] else None
        scope = Scope([output] if output else [], config, monthly_spend=monthly_spend)
        for failed in experiment.crashes:
            show_crashes(failed, is_kept=bool(output), timeout=timeout)

        if runs is None:
            assert analysis
            reporting.warn_about(analysis)
            if not checker.has_floors:
                require_measured([Run(compressors[0].compressor.name, analysis)])
            checked = checker.check(analysis, Selection(), everything=everything)
            reporting.write_outputs(analysis, scope, mask=mask, appendix=checked.markdown, **files)
            if not quiet:
                reporting.print_terminal_report(analysis, scope, page=files["html"], everything=everything)
            reporting.keep_until_exit(analysis)
        else:
            from headroom_probes.cli.deciding import show_decision, warn_of_all_gaps

            warn_of_all_gaps([run.analysis.report for run in runs if run.analysis], experiment.remarks)
            require_measured(runs)
            json_output = files.pop("json_output")
            if analysis:
                reporting.write_outputs(analysis, scope, json_output=json_output)
            show_decision(runs, mask=mask, quiet=quiet, monthly_spend=monthly_spend, **files)
            if output and not quiet:
                look = sentences.command("analyze", experiment.folders[:1])
                click.echo(f"\nEach has a report of its own, as in:\n  {look}")
    if not output and not quiet:
        click.echo(
            "\nThe recording was not kept. Add --output DIR to look into it with show, find or compare."
        )
    if checker.is_wanted:
        checker.finish(checked, quiet=quiet)


def _load_the_analyzer() -> None:
    """Its rules are slow to compile, so that is done while files are read, and once for all workers."""
    from headroom_probes.analyzer.facts.failures import find_errors

    importlib.import_module("headroom_probes.benchmarks.replay.experiment")
    find_errors("")


def _note_serial(compressors: list[Named]) -> None:
    for compressor, *_ in compressors:
        if not runs_in_parallel(compressor):
            warn(
                f"{compressor.name} cannot run twice at once, so it gets one conversation at a time.",
                label="Note",
            )
