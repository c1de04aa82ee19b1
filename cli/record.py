"""`record`: mitmdump with the addon, on loopback."""

import contextlib
import shlex
import shutil
import sys
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from headroom_probes.cli import reporting
from headroom_probes.cli.compressor_options import (
    NAMES,
    protect_command_option,
    protect_option,
    timeout_option,
)
from headroom_probes.cli.console import progress, warn
from headroom_probes.cli.options import config_option
from headroom_probes.recorder.agent import ignoring_ctrl_c, run_agent, until_stopped
from headroom_probes.recorder.launch import RecorderProcess, launch
from headroom_probes.recorder.plan import DEFAULT_PORT, DEFAULT_PROXY, Plan
from headroom_probes.recorder.providers import agent_command
from headroom_probes.recorder.settings import parse_size, recording_folder
from headroom_probes.records.errors import NothingMeasured, ProbesError
from headroom_probes.records.text.printable import printable

if TYPE_CHECKING:
    from headroom_probes.analyzer.model.config import Config

_POLL_SECONDS = 0.2
"""Often enough for the counts to look live."""


@click.command("record", context_settings={"allow_interspersed_args": False})
@click.argument("agent", nargs=-1, metavar="[-- COMMAND...]", type=click.UNPROCESSED)
@click.option(
    "--proxy", metavar="URL", help=f"The proxy that compresses, such as Headroom.  [default: {DEFAULT_PROXY}]"
)
@click.option("--capture", is_flag=True, help="Record without compressing, to replay later.")
@click.option(
    "--compressor", metavar="NAME", help=f"Compress requests in the recorder itself, with no proxy: {NAMES}"
)
@click.option(
    "--shadow", is_flag=True, help="Send requests unchanged, and only record what --compressor would do."
)
@protect_option
@protect_command_option
@timeout_option
@click.option(
    "--upstream",
    "upstreams",
    multiple=True,
    metavar="[NAME=]URL",
    help="Forward to this provider: anthropic, openai, gemini or bedrock. Repeatable.  "
    "[default: the first three]",
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    help=f"The first of the consecutive ports to listen on. 0 picks free ones.  [default: {DEFAULT_PORT}]",
)
@click.option(
    "-o",
    "--output",
    metavar="DIR",
    help="The folder to record in.  [default: $HEADROOM_PROBE_RECORD_DIR, or ~/.headroom/probe-recordings]",
)
@click.option("--redact", is_flag=True, help="Replace secrets in what is recorded.")
@click.option(
    "--max-disk",
    metavar="SIZE",
    help="Delete the oldest record files to stay under this size, such as 500m or 2g.",
)
@click.option(
    "--store",
    metavar="PATH|URL",
    help="Check that each marker can be retrieved, in Headroom's database or at its URL.",
)
@config_option
def command(
    *,
    agent: tuple[str, ...],
    proxy: str | None,
    upstreams: tuple[str, ...],
    port: int | None,
    output: str | None,
    config: str | None,
    **options: Any,
) -> None:
    """Record an agent's requests before and after compression.

    Prints the base URLs to use, and records until Ctrl-C. With a COMMAND, runs it with those URLs set and
    prints the report when it ends.

    \b
    Examples:
      headroom-probes record
      headroom-probes record --compressor headroom --shadow -- claude
      headroom-probes record --capture --output recording/ -- python agent.py

    Exit status: 0 done; 2 wrong usage or nothing measured. If COMMAND fails, its exit status.
    """
    direct = options["capture"] or options["compressor"] is not None
    if sum((proxy is not None, options["capture"], options["compressor"] is not None)) > 1:
        raise click.UsageError("Choose one of --proxy, --capture and --compressor.")
    if not options["compressor"] and (options["shadow"] or options["compressor"] == ""):
        raise click.UsageError("Name a compressor, as in --compressor reference.")
    if not options["compressor"] and (options["protect"] or options["protect_command"]):
        raise click.UsageError(
            "--protect and --protect-command need --compressor. Headroom's proxy has --protect-tool-results."
        )
    parse_size(options["max_disk"] or "")
    settings = None
    if agent:
        from headroom_probes.analyzer.model.config import load_config

        if not shutil.which(agent[0]):
            raise ProbesError(f"Cannot run {agent[0]!r}: there is no such program, or it is not executable.")
        # Read before the agent runs, so that a mistake in it does not show only at the end.
        settings = load_config(config)

    plan = Plan(None if direct else proxy or DEFAULT_PROXY, upstreams, port, runs_agent=bool(agent))
    folder = recording_folder(output)
    named = {f"probes_{name}": value for name, value in options.items()}

    def say(text: str) -> None:
        # Standard output is the agent's, when there is one.
        click.echo(printable(text), err=bool(agent))

    with launch(folder, plan.targets, ports=plan.ports, options=named) as recorder:
        for_agent = plan.agent_variables(recorder.urls)
        with ignoring_ctrl_c() if agent else until_stopped() as stopped:
            say(f"Recording to {folder}")
            for target in dict.fromkeys(plan.upstreams.values()):
                say(f"  {', '.join(name for name, url in plan.upstreams.items() if url == target)}: {target}")
            if plan.proxy:
                say(f"\nStart the compressor at {plan.proxy} with:")
                say(_exports(plan.proxy_variables(recorder.urls)))
            if stopped:
                say(f"\nStart the agent with:\n{_exports(for_agent)}")
                if "openai" in plan.upstreams:
                    say(f"or, for Codex:\n  {shlex.join(agent_command(['codex'], for_agent))}")
                say("\nCtrl-C stops the recording.")
                _watch(recorder, stopped)
            status = run_agent(agent, for_agent) if agent else 0
    _print_warnings(recorder)
    say(_counts(recorder))
    if recorder.process.returncode:
        raise ProbesError(f"The recorder ended early. What it had written is in {folder}.")
    if settings is None:
        after = "replay {} --compressor reference" if options["capture"] else "analyze {}"
        say(f"Next: headroom-probes {after.format(shlex.quote(str(folder)))}")
        return
    # The folder may hold other runs, which this report is not about.
    alone = len(list(folder.glob("*"))) == len(recorder.files)
    paths = [folder] if alone else recorder.files
    _report(paths, settings, status, captured=options["capture"] and recorder.recorded > 0)


def _report(paths: list[Path], config: "Config", status: int, *, captured: bool) -> None:
    # Imported here, since recording alone should not wait for the analyzer to load.
    from headroom_probes.analyzer.analysis import analyze

    if status:
        warn(f"The command ended with status {status}.")
    if captured:
        click.echo(
            f"Next: headroom-probes replay {shlex.join(map(str, paths))} --compressor reference", err=True
        )
    else:
        try:
            with progress() as update:
                analysis = analyze(paths, config=config, progress=update)
            reporting.print_report(analysis, paths)
        except NothingMeasured as error:
            if not status:
                raise
            warn(str(error))
    raise click.exceptions.Exit(status)


def _watch(recorder: RecorderProcess, stopped: threading.Event) -> None:
    shown, live = "", sys.stderr.isatty()
    erase = "\r\x1b[K" if live else ""
    while not stopped.wait(_POLL_SECONDS) and recorder.process.poll() is None:
        if recorder.warnings or _counts(recorder) != shown:
            click.echo(erase, err=True, nl=False)
            _print_warnings(recorder)
            shown = _counts(recorder)
            click.echo(shown, err=True, nl=not live)
    with contextlib.suppress(OSError):
        click.echo(erase, err=True, nl=False)


def _exports(variables: dict[str, str]) -> str:
    return "\n".join(f"  export {name}={shlex.quote(value)}" for name, value in variables.items())


def _counts(recorder: RecorderProcess) -> str:
    return f"{recorder.recorded} recorded, {recorder.skipped} skipped"


def _print_warnings(recorder: RecorderProcess) -> None:
    while recorder.warnings:
        warn(recorder.warnings.popleft())
