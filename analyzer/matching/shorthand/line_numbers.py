"""Takes off the line numbers that a compressor put beside the lines that it kept."""

import re
from collections.abc import Iterator
from itertools import pairwise

from headroom_probes.analyzer.matching.shorthand.original import Original, squeezed
from headroom_probes.records.text.source import Edit
from headroom_probes.records.text.spans import line_end, line_start

_IN_FRONT = re.compile(r"(?m)^ *+[\[L#@]?(\d{1,9}+)(?:[\]:.)] ?|- | ?[|│] ?|[\t→]|  ?)")
_BEHIND = re.compile(r"(?m) (?:[(\[]|# ?|// ?)(?:L|line )?(\d{1,9}+)[)\]]?$")
_FEWEST_RISING = 3
"""Fewer numbers than this may rise by chance."""


def remove_line_numbers(original: Original, compressed: str) -> Iterator[Edit]:
    """Most of them must be right, so that a list or a table is not taken for numbered lines.

    `open` / `read` / `close`
    `1: open` / `3: close`, or `open # L1` / `close # L3`
    """
    return iter(_edits(_IN_FRONT, original, compressed) or _edits(_BEHIND, original, compressed))


def _edits(pattern: re.Pattern[str], original: Original, compressed: str) -> list[Edit]:
    rests = {}
    for number in pattern.finditer(compressed):
        before = compressed[line_start(compressed, number.start()) : number.start()]
        after = compressed[number.end() : line_end(compressed, number.end())]
        if not original.has_line(before + number[0] + after):
            rests[number] = squeezed(before + after)
    right = [each for each in rests if original.in_order[int(each[1]) - 1 : int(each[1])] == [rests[each]]]
    if len(rests) >= _FEWEST_RISING and all(int(a[1]) < int(b[1]) for a, b in pairwise(rests)):
        # A compressor may count from zero, or count only the lines that it kept.
        right = [each for each in rests if rests[each] in original.lines]
    if 2 * len(right) <= len(rests) or not any(map(rests.get, right)):
        return []
    # A line that was changed has lost its number too. Another spelling is a notice, as `3 lines cut` is.
    spellings = set(map(_spelling, right))
    return [(*each.span(), "") for each in rests if _spelling(each) in spellings]


def _spelling(number: re.Match[str]) -> str:
    return number[0].replace(number[1], "").strip()
