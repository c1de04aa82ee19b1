"""Finds two files that were given each other's count."""

import re
from collections import defaultdict
from collections.abc import Iterator

from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.limits import LONGEST_LINE, MOST_NUMBERS
from headroom_probes.analyzer.matching.matches import Matches
from headroom_probes.analyzer.model.verdicts import Distortion, Span

_FILE = r"(?<![\w.-])(?P<file>[\w-]++(?:\.[\w-]++(?=\.\w))*+\.[a-z]{1,5})(?![\w-])"
_FILES = re.compile(_FILE).findall
_COUNT_BEHIND = re.compile(_FILE + r"""(?:"?: ++|=|[ \t|]++[(\[x×]?)(?P<count>\d{1,9}+)(?![\w.:-]|,\d)""")
_COUNT_IN_FRONT = re.compile(r"(?<![\w.,:-])(?P<count>\d{1,9}+)[x×]?[ \t]++(?:[\w.-]*+/)*+" + _FILE)


def swapped_counts(alignment: Alignment, _: Matches) -> Iterator[Distortion]:
    """A file's count may be of anything, so a wrong one shows only where each has the other's.

    `a.py:7: error` / `a.py:9: error` / `b.py:4: error`
    `a.py (1)` / `b.py (2)`
    """
    claims = list(_claims(alignment))
    if len(claims) < 2:
        return
    lines = defaultdict(list)
    for line in alignment.original.text.split("\n"):
        for file in set(_FILES(line[:LONGEST_LINE])):
            lines[file].append(line[:LONGEST_LINE])
    # By the stated count and a right one: how many lines name the file, or a number on its only line.
    wrong: dict[tuple[str, str], Span] = {}
    numbers = {file: set(re.findall(r"\d++", " ".join(lines[file]))) for file in {each[0] for each in claims}}
    for file, stated, span in claims:
        how_many = str(len(lines[file]))
        if lines[file] and stated != how_many and stated not in numbers[file]:
            right = sorted(numbers[file])[:MOST_NUMBERS] if how_many == "1" else []
            wrong.update(((stated, each), span) for each in (how_many, *right))
    for (stated, right_one), span in wrong.items():
        if (right_one, stated) in wrong:
            yield Distortion("altered", stated, (span,), right_one)


def _claims(alignment: Alignment) -> Iterator[tuple[str, str, Span]]:
    """Each file of a new line with the count beside it. The line's start tells which comes first."""
    text = alignment.expanded.text
    for start, end in map(alignment.lines.span, alignment.lines.new):
        line = text[start : min(end, start + LONGEST_LINE)]
        pattern = _COUNT_IN_FRONT if line.lstrip()[:1].isdigit() else _COUNT_BEHIND
        for each in pattern.finditer(line):
            yield each["file"], each["count"], (start + each.start("count"), start + each.end("count"))
