"""Tells a wrapper's own figures from those of the output that it reports on."""

import re
from collections.abc import Iterator

from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.model.verdicts import Distortion

_IS_A_DURATION = re.compile(r"(?i)(?:duration|elapsed|took|wall.?time)(?:_?\w{1,7})?").fullmatch
_OF_A_COMMAND = re.compile(r"(?i)command|cmd|argv|exit(?:_?code)?|return_?code|stdout|output").fullmatch
_ENTRY = re.compile(r"(?m)^[-a-z](?:[-r][-w][-a-zST]){3}.*?( \.\.?/?)?$")
_BLOCKS = re.compile(r"(?m)^total (\d\S*+)")


def timed_by_a_wrapper(suspects: list[Distortion], alignment: Alignment) -> Iterator[Distortion]:
    """A duration beside a new key such as `exit_code` is that of the whole command.

    `duration_ms: 61`
    `exit_code: 0` / `duration_ms: 143`
    """
    cells = [cell for row in alignment.compressed.rows for cell in row.cells if cell.key]
    keys = {cell.key for cell in cells if not cell.path and _OF_A_COMMAND(cell.key)}
    if any(key not in alignment.original.text for key in keys):
        spans = [cell.span() for cell in cells if not cell.path and _IS_A_DURATION(cell.key)]
        # A wrapper times its command once.
        yield from (each for each in suspects if [each.spans[0]] == spans)


def counted_in_a_listing(suspects: list[Distortion], alignment: Alignment) -> Iterator[Distortion]:
    """The `total` of `ls -l` counts blocks, but another tool's may count the entries.

    `total 96` / `-rw-r--r-- a.py` / `-rw-r--r-- b.py`
    `total 2`
    """
    text = alignment.original.text
    if (blocks := _BLOCKS.findall(text)) and (dots := _ENTRY.findall(text)):
        counts = str(len(dots)), str(dots.count(""))
        yield from (each for each in suspects if each.before in blocks and each.text in counts)
