"""The commands in a shell call, so that they can be named and matched."""

import functools
import re
from fnmatch import fnmatchcase

from headroom_probes.records.markers.retrievals import is_shell, shell_command
from headroom_probes.records.model import ToolCall

_LONGEST = 4000
"""Characters that are read. What follows is a script or the content of a file."""
_PIPELINE = re.compile(
    r"""(?:"(?:\\.|[^"\\])*+"|'[^']*+'|\\.|[<>|]&|&>|(?<!\|)\|(?!\|)|[^;&|\n])++""", re.DOTALL
)
_HERE_DOCUMENT = re.compile(r"""(<<-? ?["']?(\w+)["']?[^\n]*)\n.*?(?:^\s*\2$|\Z)""", re.DOTALL | re.MULTILINE)
_PREAMBLE = re.compile(r"(?:[\s({]|(?:do|then|else|sudo|time|timeout \d+\w?)\s|\w+=[^\s$`]*\s)*+")


@functools.lru_cache(maxsize=4096)
def commands(call: ToolCall) -> tuple[str, ...]:
    """`cd app && CI=1 pytest -q | tail` holds `cd app` and `pytest -q | tail`."""
    if not is_shell(call.name):
        return ()
    line = _HERE_DOCUMENT.sub(r"\1", shell_command(call)[:_LONGEST])
    found = (" ".join(_PREAMBLE.sub("", each, count=1).split()) for each in _PIPELINE.findall(line))
    return tuple(filter(None, found))


def is_command(command: str, pattern: str) -> bool:
    """Whether a glob matches a command, or its first words: `git diff` matches `git diff --stat`."""
    return fnmatchcase(command, pattern) or fnmatchcase(command, f"{pattern} *")
