"""Where a compressor raised, for its author."""

import traceback
from pathlib import Path

from headroom_probes.compressors.protocol import CompressorError
from headroom_probes.records.text.printable import one_line
from headroom_probes.records.text.public_names import without_secrets_of
from headroom_probes.records.text.secrets import mask_secrets

_OURS = Path(__file__).parent
_MOST_LINES = 60
_WIDTH = 300
"""A message can quote a whole result."""


def traceback_of(error: BaseException, typed_name: str = "") -> str:
    """As Python prints it, less our own frames and any secret. Empty if no foreign code raised it."""
    if isinstance(error, CompressorError):
        return without_secrets_of(typed_name, error.traceback)
    found = traceback.TracebackException.from_exception(error)
    found.stack[:] = [frame for frame in found.stack if _OURS not in Path(frame.filename).parents]
    if not found.stack:
        return ""
    parts = [without_secrets_of(typed_name, part[: 10 * _WIDTH]) for part in found.format()]
    return bounded("".join(parts))


def bounded(text: str) -> str:
    """A traceback or a program's last words, masked and safe to print."""
    lines = [one_line(line, _WIDTH) for line in mask_secrets(text).strip().split("\n")]
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES // 2 : -_MOST_LINES // 2] = ["  ..."]
    return "\n".join(lines)
