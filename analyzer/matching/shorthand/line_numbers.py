"""Takes off the line numbers that a compressor put in front of the lines that it kept."""

import re
from collections.abc import Iterator

from headroom_probes.analyzer.matching.shorthand.original import Original, squeezed
from headroom_probes.records.text.source import Edit

_NUMBERED = re.compile(r"^( *+[\[L#]?(\d{1,9}+)(?:[\]:.)] ?| ?[|│] ?|[\t→]|  ?))(.*+)", re.MULTILINE)


def remove_line_numbers(original: Original, compressed: str) -> Iterator[Edit]:
    """Most of them must be right, so that a list or a table is not taken for numbered lines.

    `open` / `read` / `close`
    `1: open` / `3: close`
    """
    olds = original.in_order
    numbered = [line for line in _NUMBERED.finditer(compressed) if not original.has_line(line[0])]
    right = [line for line in numbered if olds[int(line[2]) - 1 : int(line[2])] == [squeezed(line[3])]]
    if 2 * len(right) > len(numbered) and any(line[3].strip() for line in right):
        # A line that was changed has lost its number too. Another spelling is a notice, as `3 lines cut` is.
        spellings = {line[1].replace(line[2], "").strip() for line in right}
        yield from (
            (*line.span(1), "") for line in numbered if line[1].replace(line[2], "").strip() in spellings
        )
