"""Tells a line number or count that a compressor put beside a line from a number of that line."""

import re

from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.limits import LONGEST_LINE
from headroom_probes.analyzer.matching.shorthand.original import Original, squeezed
from headroom_probes.analyzer.model.verdicts import Distortion

_IN_FRONT = re.compile(r"[\s\[(#@Lx×]{0,12}+(\d{1,9}+)[x×]?[\s\]):|.│→-]++(?!\d)").match
_BEHIND = re.compile(r"(?:[(\[]|#|//) ?(?:L|line |[x×])?(\d{1,9})[x×]?[)\]]?\Z").search
_LEFT_OUT = re.compile(
    r"(?:[\[(<…]|\.\.\.|--)\W{0,8}\d{1,9} (?:lines|chars|characters|bytes)\W{0,8}"
).fullmatch
_SAME_START = 12
"""A numbered line may be shortened. This many of its first characters show which one it is."""


def without_additions(found: list[Distortion], alignment: Alignment) -> list[Distortion]:
    """The line is one of the original's, so the number beside it took the place of none.

    `i = i + 1`
    `91  i = i + 1`, `3x i = i + 1` or `i = i + 1 (line 91)`
    """
    text = alignment.expanded.text
    original = Original(alignment.original.text)

    def is_added(at: int) -> bool:
        before = text[max(at - LONGEST_LINE, 0) : at].rpartition("\n")[2]
        line = (before + text[at : at + LONGEST_LINE].partition("\n")[0]).rstrip()
        for number in filter(None, (_IN_FRONT(line), _BEHIND(line))):
            rest = squeezed(line[: number.start()] + line[number.end() :])
            olds = original.in_order
            numbered = olds[int(number[1]) - 1] if int(number[1]) <= len(olds) else ""
            if rest and rest == numbered:
                return True
            if number.start() <= len(before) < number.end() and rest:
                return rest in original.lines or rest[:_SAME_START] == numbered[:_SAME_START]
        return _LEFT_OUT(line.lstrip()) is not None

    return [each for each in found if each.kind == "false_success" or not is_added(each.spans[0][0])]
