"""Options that several commands share, and the files that they name."""

import os
import re
import sys
import time
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any

import click

from headroom_probes.records.errors import ProbesError

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}


def _moment(value: str) -> float:
    if age := re.fullmatch(r"(\d+(?:\.\d+)?)([smhdw])", value):
        return max(time.time() - float(age[1]) * _SECONDS[age[2]], 0)
    try:
        return datetime.fromisoformat(value).timestamp()
    except (ValueError, OverflowError):
        advice = "Write it as 2026-03-01, 2026-03-01T14:00Z, 90m, 2h or 7d."
        raise click.BadParameter(f"{value!r} is not a time. {advice}") from None


config_option = click.option(
    "--config",
    metavar="FILE",
    help="Your own fact patterns and markers. Default: the nearest headroom-probes.toml or pyproject.toml.",
)
tokenizer_option = click.option(
    "--tokenizer", metavar="NAME", help="Count tokens exactly with this tiktoken encoding, e.g. o200k_base."
)
jobs_option = click.option(
    "--jobs", type=click.IntRange(min=1), metavar="N", help="Processes to use. Default: one for each core."
)
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at this address."
)
since_option = click.option(
    "--since",
    type=_moment,
    metavar="TIME",
    help="Only requests from this time (ISO 8601, or an age such as 2h).",
)
until_option = click.option("--until", type=_moment, metavar="TIME", help="Only requests before this time.")


def output_option(help: str, *, required: bool = False) -> Callable[[Any], Any]:
    folder = click.Path(file_okay=False, path_type=Path)
    return click.option("-o", "--output", type=folder, required=required, metavar="DIR", help=help)


def require_writable(path: Path, *, is_folder: bool = False) -> None:
    """Fails before the work starts, so that a long or paid run is not wasted."""
    nearest = next(each for each in (path, *path.parents) if each.exists())
    if (is_folder or nearest != path) and not nearest.is_dir():
        raise ProbesError(f"Cannot write to {path}: {nearest} is not a folder.")
    if not os.access(nearest, os.W_OK | os.X_OK if nearest.is_dir() else os.W_OK):
        raise ProbesError(f"Cannot write to {path}: {nearest} is read-only.")


def write_output(path: str | os.PathLike[str], data: bytes | str) -> None:
    """Writes a report that only its owner can read, as it quotes a recording. `-` is standard output."""
    if isinstance(data, str):
        data = data.encode("utf-8", "backslashreplace")
    if path == "-":
        sys.stdout.flush()
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
        return
    try:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        with open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(data)
    except OSError as error:
        raise ProbesError(f"Cannot write {path}: {error.strerror}.") from error
