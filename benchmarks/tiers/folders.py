"""Where runs keep what the user named no place for."""

import os
import secrets
import time
from pathlib import Path


def cache_folder(name: str) -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "headroom-probes" / name


def new_folder(parent: Path) -> Path:
    """A name for one run's recording. Two runs in one folder would be added up as one."""
    return parent / f"{time.strftime('%Y%m%dT%H%M%S')}-{secrets.token_hex(2)}"
