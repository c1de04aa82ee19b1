"""Finds where a compressed result points to an earlier message in place of repeating it."""

import re

import msgspec

from headroom_probes.records.text.escapes import unescape
from headroom_probes.records.text.source import UnescapedLine
from headroom_probes.records.text.spans import lines_with


class Pointer(msgspec.Struct, frozen=True):
    """Stands for lines that an earlier message of the same request shows."""

    start: int
    end: int
    message: int
    """The index of that message in the request, as it was sent."""
    lines: int
    shift: int
    """What to add to the line numbers there to get the ones here."""
    anchor: str
    """How the first line that is not blank starts, after any line number. It ends in `...` when cut."""


_POINTER = re.compile(
    r"""\[↑(\d{1,9})L same as msg (\d{1,9})(?: ([+-]\d{1,9})L)?"""
    r"""(?:: (?:'((?:[^'\\\n]|\\.){0,200})'|"((?:[^"\\\n]|\\.){0,200})"))?\]"""
)


def pointers(text: str) -> list[Pointer]:
    """Each `[↑12L same as msg 2: '…']` in a text."""
    found = []
    for start, end in lines_with("L same as msg ", text):
        raw = text[start:end]
        line = UnescapedLine(raw, levels=0 if raw.lstrip().startswith("[↑") else 1)
        for match in _POINTER.finditer(line.text):
            anchor = unescape(match[4] or match[5] or "")
            first, last = line.source.locate(*match.span())
            count, message, shift = int(match[1]), int(match[2]), int(match[3] or 0)
            found.append(Pointer(start + first, start + last, message, count, shift, anchor))
    return found
