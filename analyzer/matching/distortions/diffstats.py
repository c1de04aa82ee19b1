"""Checks the added and removed lines that a compressor gives for a file or folder of `git diff --stat`."""

import re
from collections import Counter
from collections.abc import Iterator

from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.limits import LONGEST_LINE
from headroom_probes.analyzer.matching.matches import Matches
from headroom_probes.analyzer.model.figures import count
from headroom_probes.analyzer.model.verdicts import Distortion

_STAT = re.compile(r"(?m)^ (\S++) ++\| ++(\d{1,9})(?: [+-]*+)?\r?$")
_CLAIM = re.compile(r"\W{0,8}?([\w.][\w./-]*+)[^+\n]{1,24}(\+(\d{1,9})[ /,]{0,3}-(\d{1,9}))\W{0,2}").fullmatch
_END_OF_A_STAT = re.compile(r" files? changed, ")


def false_line_counts(alignment: Alignment, _: Matches) -> Iterator[Distortion]:
    """The bars of a stat are scaled, so whoever counts them gets too few.

    `web/view.js | 182 ++++--`
    `web/view.js +4 -2`
    """
    original, lines = alignment.original.text, alignment.lines
    # With several commits or a rename, it is not plain what a figure is the sum of.
    if len(_END_OF_A_STAT.findall(original)) != 1 or " => " in original:
        return
    below: Counter[str] = Counter()
    within: Counter[str] = Counter()
    for path, changed in _STAT.findall(original):
        within[path[:LONGEST_LINE].rpartition("/")[0]] += int(changed)
        for cut in re.finditer("/|$", path[:LONGEST_LINE]):
            below[path[: cut.start()]] += int(changed)
    for start, end in map(lines.span, lines.new):
        claim = _CLAIM(alignment.expanded.text, start, min(end, start + LONGEST_LINE))
        if not claim or (path := claim[1].rstrip("/")) not in below:
            continue
        if int(claim[3]) + int(claim[4]) not in (below[path], within.get(path)):
            yield Distortion("altered", claim[2], (claim.span(2),), count(below[path], "changed line"))
