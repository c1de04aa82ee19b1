"""Reads what users say about where to record, and how much."""

import os
import re
from pathlib import Path

from headroom_probes.records.errors import ProbesError

DEFAULT_FOLDER = "~/.headroom/probe-recordings"
_SIZE = re.compile(r"(\d{1,15}(?:\.\d+)?) ?([kmgt]?)(?:i?b)?", re.IGNORECASE | re.ASCII)


def recording_folder(named: str | None = None) -> Path:
    folder = named or os.environ.get("HEADROOM_PROBE_RECORD_DIR") or DEFAULT_FOLDER
    return Path(os.path.expanduser(folder))  # noqa: PTH111 - Path's own raises on an unknown user


def parse_size(text: str) -> int | None:
    """Bytes, from a size such as 500m or 1.5GB. None for an empty text."""
    if not text:
        return None
    if not (match := _SIZE.fullmatch(text.strip())):
        raise ProbesError(f"{text!r} is not a size. Write it as 500m or 2g.")
    return int(float(match[1]) * (1 << 10 * " kmgt".index(match[2].lower() or " ")))
