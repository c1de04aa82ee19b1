"""Finds the few spaces that a command cannot do without. Other passes look past all spacing."""

import re
from bisect import bisect_left

from headroom_probes.analyzer.facts.values import FoundFact
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.matches import Findings, Match, Matches, is_kept

_NEEDED_SPACE = re.compile(
    r"""(?x) [ ] (?: (?<=[ ~]/[ ]) (?=[^\W\d]) | (?<=[ ]\*[ ]) (?=[./][^\W\d]) | (?<=\[[ ]) (?=-[a-z][ ])
                   | (?<=[a-z][ ]) (?= \.\.?(?!\S) | :[a-z-]++[ ]?\{ ) )"""
)
"""`/ tmp`, `* .bak`, `[ -f a ]`, `add .`, `nav :hover {`."""
_ENDS_IN_A_FILE = re.compile(r"\.[a-z]++\Z").search
"""Dots after a file are the tests that passed in it."""
_REACH = 4
"""The characters on each side of a space that tell it from others."""


def check_needed_spaces(facts: list[FoundFact], alignment: Alignment, matches: Matches) -> Findings:
    """An error or a line is altered if two of its words became one that means something else.

    `Error: refused to run rm -rf / tmp`
    `Error: refused to run rm -rf /tmp`
    """
    if alignment.only_cut or not (alignment.lines.new or alignment.expanded.has_shorthand):
        return
    original, text = alignment.original.text, alignment.expanded.text
    spaces = [each.start() for each in _NEEDED_SPACE.finditer(original)]
    for _, places in facts if spaces else ():
        for old in places if places[0].kind in ("error", "line") else ():
            inside = spaces[bisect_left(spaces, old.span[0]) : bisect_left(spaces, old.span[1])]
            if inside and is_kept(old, matches):
                start, end = matches[old].evidence
                now = text[max(start - _REACH, 0) : end + _REACH]
                if any(_is_closed(original, at, now) for at in inside):
                    yield Match(old, "altered", (start, end))


def _is_closed(original: str, at: int, now: str) -> bool:
    before = original[max(at - _REACH, 0) : at].rpartition("\n")[2]
    after = original[at + 1 : at + 1 + _REACH].partition("\n")[0]
    if after[0] == "." and _ENDS_IN_A_FILE(before):
        return False
    return before + after in now and f"{before} {after}" not in now
