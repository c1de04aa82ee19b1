"""`record`: mitmdump with the addon, on loopback."""

import contextlib
import os
import shlex
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from headroom_probes.cli import reporting
from headroom_probes.cli.compressor_options import NAMES, timeout_option
from headroom_probes.cli.console import progress, warn
from headroom_probes.cli.options import config_option
from headroom_probes.records.errors import NothingMeasured, ProbesError
from headroom_probes.records.text.printable import printable

if TYPE_CHECKING:
    from headroom_probes.analyzer.model.config import Config
    from headroom_probes.recorder.launch import Running

_HEADROOM = "http://127.0.0.1:8787"
_PORT = 8788
_POLL_SECONDS = 0.2
_ENDING = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


@click.command("record", context_settings={"allow_interspersed_args": False})
@click.argument("agent", nargs=-1, metavar="[-- COMMAND...]", type=click.UNPROCESSED)
@click.option("--proxy", metavar="URL", help=f"The compressing proxy.  [default: {_HEADROOM}]")
@click.option("--capture", is_flag=True, help="Use no compressor, and record for a later replay.")
@click.option("--compressor", metavar="NAME", help=f"Compress in line, with no proxy: {NAMES}")
@click.option("--shadow", is_flag=True, help="Send the original, and only record what --compressor makes.")
@timeout_option
@click.option(
    "--upstream",
    "upstreams",
    multiple=True,
    metavar="[NAME=]URL",
    help="A provider: anthropic, openai, gemini or bedrock. Repeatable.  [default: the first three]",
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    help=f"The first listener's port; the others follow it. 0 picks free ones.  [default: {_PORT}]",
)
@click.option(
    "-o",
    "--output",
    metavar="DIR",
    help="The recording.  [default: $HEADROOM_PROBE_RECORD_DIR, or ~/.headroom/probe-recordings]",
)
@click.option("--redact", is_flag=True, help="Replace secrets in what is recorded.")
@click.option("--max-disk", metavar="SIZE", help="Remove the oldest record files above this, as 500m or 2g.")
@click.option("--store", metavar="PATH|URL", help="Look each marker up in Headroom's database or at its URL.")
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
    """Record an agent's traffic around a compressor.

    Prints the base URLs to use, and records until Ctrl-C. With a COMMAND, runs it with those URLs set and
    prints the report when it ends.

    \b
    Examples:
      headroom-probes record
      headroom-probes record --compressor headroom --shadow -- claude
      headroom-probes record --capture --output recording/ -- python agent.py

    Exit status: 0 done; 2 wrong usage or nothing measured. A COMMAND that fails passes its own status on.
    """
    from headroom_probes.recorder.launch import launch
    from headroom_probes.recorder.providers import PROVIDERS, agent_command, agent_url, upstream_urls
    from headroom_probes.recorder.settings import parse_size, recording_folder

    direct = options["capture"] or options["compressor"] is not None
    if sum((proxy is not None, options["capture"], options["compressor"] is not None)) > 1:
        raise click.UsageError("Choose one of --proxy, --capture and --compressor.")
    if not options["compressor"] and (options["shadow"] or options["compressor"] == ""):
        raise click.UsageError("Name a compressor, as in --compressor reference.")
    parse_size(options["max_disk"] or "")
    settings = None
    if agent:
        from headroom_probes.analyzer.model.config import load_config

        if not shutil.which(agent[0]):
            raise ProbesError(f"Cannot run {agent[0]!r}: there is no such program, or it is not executable.")
        # Now, so that a mistake in it does not cost the report.
        settings = load_config(config)

    urls = upstream_urls(upstreams, direct=direct)
    targets = list(dict.fromkeys(urls.values()))
    first = [] if direct else [proxy or _HEADROOM]
    # Only a compressor that is started by hand needs to know the ports beforehand.
    port = (0 if direct and agent else _PORT) if port is None else port
    ports = range(port, port + len(first) + len(targets)) if port else ()
    folder = recording_folder(output)
    named = {f"probes_{name}": value for name, value in options.items()}

    with launch(folder, first + targets, ports=ports, options=named) as recorder:
        listeners = {name: recorder.urls[len(first) + targets.index(url)] for name, url in urls.items()}
        for_agent = {
            PROVIDERS[name].agent_variable: agent_url(name, listener if direct else recorder.urls[0])
            for name, listener in listeners.items()
        }
        if "anthropic" in urls:
            # Claude Code turns its tool search off behind any other base URL than Anthropic's.
            for_agent["ENABLE_TOOL_SEARCH"] = os.environ.get("ENABLE_TOOL_SEARCH", "true")
        say = _speaker(to_stderr=bool(agent))
        with _signals(lambda *_: None, signal.SIGINT) if agent else _until_stopped() as stopped:
            say(f"Recording to {folder}")
            for target in targets:
                say(f"  {', '.join(name for name in urls if urls[name] == target)}: {target}")
            if not direct:
                say(f"\nStart the compressor at {first[0]} with:")
                say(_exports({PROVIDERS[name].headroom_variable: url for name, url in listeners.items()}))
            if stopped:
                say(f"\nStart the agent with:\n{_exports(for_agent)}")
                if "openai" in urls:
                    say(f"or, for Codex:\n  {shlex.join(agent_command(['codex'], for_agent))}")
                say("\nCtrl-C stops the recording.")
                _watch(recorder, stopped)
            status = _run(agent_command(agent, for_agent), for_agent) if agent else 0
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


def _run(agent: list[str], variables: dict[str, str]) -> int:
    """Ctrl-C is the agent's to handle, since many use it to interrupt a turn."""
    process = subprocess.Popen(agent, env=os.environ | variables)
    with _signals(lambda number, _: process.send_signal(number), *_ENDING):
        status = process.wait()
    return 128 - status if status < 0 else status


def _watch(recorder: "Running", stopped: threading.Event) -> None:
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


@contextlib.contextmanager
def _until_stopped() -> Iterator[threading.Event]:
    stopped = threading.Event()
    with _signals(lambda *_: stopped.set(), signal.SIGINT, *_ENDING):
        yield stopped


@contextlib.contextmanager
def _signals(handler: Callable[[int, Any], None], *numbers: int) -> Iterator[None]:
    # Under nohup, a hang-up stays ignored.
    wanted = [n for n in numbers if n == signal.SIGINT or signal.getsignal(n) != signal.SIG_IGN]
    before = {number: signal.signal(number, handler) for number in wanted}
    try:
        yield
    finally:
        for number, old in before.items():
            signal.signal(number, old)


def _speaker(*, to_stderr: bool) -> Callable[[str], None]:
    return lambda text: click.echo(printable(text), err=to_stderr)


def _exports(variables: dict[str, str]) -> str:
    return "\n".join(f"  export {name}={shlex.quote(value)}" for name, value in variables.items())


def _counts(recorder: "Running") -> str:
    return f"{recorder.recorded} recorded, {recorder.skipped} skipped"


def _print_warnings(recorder: "Running") -> None:
    while recorder.warnings:
        warn(recorder.warnings.popleft())
