"""Finds code that lost the commas between its arguments or items, and so reads as broken."""

import re
from collections.abc import Iterator

from headroom_probes.analyzer.facts.wording import is_code
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.limits import LONGEST_LINE
from headroom_probes.analyzer.matching.matches import Matches
from headroom_probes.analyzer.model.verdicts import Distortion

_IN_BRACKETS = re.compile(r"(?:\w\(|= ?[\[{(]|import \{)[^()\[\]{}]*,\s*[^\s)\]}]").search


def lost_commas(alignment: Alignment, _: Matches) -> Iterator[Distortion]:
    """A line of code that is as it was, but for its commas.

    `connect(host, port)`
    `connect(host port)`
    """
    lines = alignment.lines
    olds = (line for line in lines.before.keys if "," in line and len(line) <= LONGEST_LINE)
    by_rest = {line.replace(",", ""): line for line in olds}
    for line in lines.new if by_rest else ():
        old = by_rest.get(lines.after.keys[line])
        if old and _IN_BRACKETS(old) and is_code(old):
            span = lines.span(line)
            yield Distortion("altered", alignment.expanded.text[slice(*span)].strip(), (span,), old)
