"""What `replay` and `gate` share: naming a compressor, and a folder for the recording."""

from pathlib import Path

import click

from headroom_probes.benchmarks.replay.overwriting import require_no_records
from headroom_probes.cli.options import require_writable
from headroom_probes.records.errors import ProbesError

NAMES = (
    "reference, headroom, truncate, mask, last:N, passthrough, a URL that speaks /v1/compress, "
    "cmd:COMMAND, py:module:attr, or a plugin's name."
)

timeout_option = click.option(
    "--timeout",
    type=click.FloatRange(min=0, max=86400, min_open=True),
    default=60,
    metavar="SECONDS",
    help="Give up on a call to the compressor after this long. Its results are unmeasured.  [default: 60]",
)

protect_option = click.option(
    "--protect",
    multiple=True,
    metavar="TOOL",
    help="Leave this tool's results uncompressed. A name or a glob. Repeatable.",
)
protect_command_option = click.option(
    "--protect-command",
    multiple=True,
    metavar="GLOB",
    help="Leave the output of shell commands that start like this uncompressed: sed, 'git diff'. Repeatable.",
)


def require_distinct(names: list[str]) -> None:
    """Reports tell compressors apart by their names, from which credentials and queries are left out."""
    if repeated := next((name for name in names if names.count(name) > 1), None):
        raise ProbesError(
            f"With credentials and queries left out, two compressors are both named {repeated}. "
            "Replay each by itself with --output, and use compare."
        )


def require_no_recording(output: Path | None, *, or_else: str = "delete that one") -> None:
    """The folder must be writable and hold no recording: two runs in it would be added up as one."""
    if output is None:
        return
    require_writable(output)
    require_no_records(output, or_else=or_else)
