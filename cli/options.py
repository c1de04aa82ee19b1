"""Options that several commands share, and the files that they name."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from headroom_probes.records.errors import ProbesError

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
