"""Where runs keep what the user named no place for."""

import secrets
import time
from pathlib import Path


def new_folder(parent: Path) -> Path:
    """A name for one run's recording. Two runs in one folder would be added up as one."""
    return parent / f"{time.strftime('%Y%m%dT%H%M%S')}-{secrets.token_hex(2)}"
