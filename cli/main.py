"""The entry point: finds the command, and turns errors into one line and an exit status."""

import atexit
import contextlib
import gc
import importlib
import io
import os
import signal
import sys
import threading
from collections.abc import Iterator

import click

# A command's module is imported only when it runs, so that `--help` stays quick.
COMMANDS: dict[str, dict[str, tuple[str, str]]] = {
    "Record": {
        "demo": ("demo", "Record and analyze an example agent. Needs no API key."),
        "record": ("record", "Record an agent's requests before and after compression."),
        "import": ("import_", "Turn dumps, transcripts and Headroom JSONL into a recording."),
        "replay": ("replay", "Run recordings or transcripts through a compressor."),
    },
    "Analyze": {
        "analyze": ("analyze", "Report what compression saved and what it lost."),
        "show": ("show", "Show one result, original beside compressed."),
        "find": ("find", "Find a value, and show what compression did to it."),
        "extract": ("extract", "Turn one result into a regression test for its compressor."),
        "diff": ("diff", "Report what a compressed file lost from its original."),
        "compare": ("compare", "Show which facts one recording loses and another keeps."),
        "gate": ("gate", "Fail if accuracy or savings on test cases are below a minimum."),
    },
    "Benchmark": {
        "quick": ("quick", "Check a model's answers on a few built-in cases."),
        "list": ("list_", "List the benchmarks and datasets."),
        "benchmark": ("benchmark", "Run one dataset before and after compression."),
        "suite": ("suite", "Run a standard set of benchmarks."),
        "report": ("report", "Print saved benchmark results."),
    },
}
_MODULES = {name: module for section in COMMANDS.values() for name, (module, _) in section.items()}
_OBJECTS_BETWEEN_COLLECTIONS = 50_000
"""Commands make millions of small objects and few cycles, so Python's own 2,000 wastes time."""


@contextlib.contextmanager
def _stopping_cleanly() -> Iterator[None]:
    """SIGTERM and SIGHUP act as Ctrl-C does: workers end, temporary files go, and a recording says so."""
    endings = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    with contextlib.ExitStack() as restore:
        for number in endings if threading.current_thread() is threading.main_thread() else ():
            # Under nohup, SIGHUP stays ignored.
            if signal.getsignal(number) == signal.SIG_DFL:
                signal.signal(number, signal.default_int_handler)
                restore.callback(signal.signal, number, signal.SIG_DFL)
        yield


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        command: click.Command = importlib.import_module(f"headroom_probes.cli.{_MODULES[cmd_name]}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, section in COMMANDS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(9), summary) for name, (_, summary) in section.items()])

    def invoke(self, ctx: click.Context) -> object:
        from headroom_probes.records.errors import ProbesError

        try:
            with _stopping_cleanly():
                return super().invoke(ctx)
        except (click.ClickException, click.Abort, click.exceptions.Exit, BrokenPipeError):
            raise
        except KeyboardInterrupt:
            raise click.exceptions.Exit(130) from None
        except ProbesError as error:
            message = str(error)
        except MemoryError:
            message = "Ran out of memory. Give it more memory, or less input."
        except OSError as error:
            message = f"{error.filename}: {error.strerror}." if error.filename else str(error)
        except Exception as error:
            if os.environ.get("HEADROOM_PROBES_DEBUG"):
                raise
            message = (
                f"a fault in headroom-probes: {type(error).__name__}: {error}. "
                "Set HEADROOM_PROBES_DEBUG=1 for a traceback to report."
            )
        from headroom_probes.cli.console import warn

        warn(message, label="Error")
        raise click.exceptions.Exit(2)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="headroom-probes", message="%(package)s %(version)s")
def cli() -> None:
    """Find out what context compression removed from an agent's tool results.

    \b
    Examples:
      headroom-probes demo
      headroom-probes replay ~/.claude/projects --compressor headroom
      headroom-probes analyze recording/ --html report.html

    Exit status: 0 done; 1 a benchmark failed, or a result is below a minimum that you set (a floor);
    2 wrong usage, unreadable input or nothing measured.
    """


def main() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    for stream in (sys.stdout, sys.stderr):
        # Tool output can hold characters that the terminal's encoding lacks.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # Or Python would search all that is left for cycles, only to exit.
    atexit.register(gc.freeze)
    cli(prog_name="headroom-probes")
