"""Tells a compressed text that lost facts from one that we cannot read, which is unmeasured."""

import re
from collections import Counter

from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.shorthand.unread import unread_code
from headroom_probes.analyzer.model.verdicts import Distortion, Fact
from headroom_probes.records.text.escapes import unescape

_FEWEST_MISSED = 11
"""Different facts. A few can go without taking a word with them, as can all ten digits."""
_LETTERS_OR_DIGITS = re.compile(r"[^\W\d_]++|\d++")


def why_unreadable(alignment: Alignment, verdicts: list[Fact], distortions: list[Distortion]) -> str:
    """Why the harm that was found may only show that we cannot read the compressed text."""
    lines, original = alignment.lines, alignment.original.text
    if not lines.new or alignment.only_cut:
        return ""
    lost = [fact for fact in verdicts if fact.verdict == "lost"]
    reason = unread_code(original, [lines.after.raw[at] for at in lines.new]) if lost or distortions else ""
    if reason or distortions or len(lines.new) < len(lines.kept):
        return reason
    # A kept line was read, and a copy of a line can go without taking a word with it.
    copies = Counter(lines.before.keys)
    places = ((fact.text, lines.before.at(fact.spans[0][0])) for fact in lost)
    missed = {
        text for text, line in places if line not in lines.kept and copies[lines.before.keys[line]] == 1
    }
    return _unread_layout(original, alignment.expanded.text, len(missed))


def _unread_layout(original: str, compressed: str, missed: int) -> str:
    """What shows that a rewritten text, in which `missed` facts were not found, may only be rearranged.

    `job 7 took 9` / `job 8 took 3`
    `["job _ took _"]` / `0 7 9` / `0 8 3`
    """
    if missed < _FEWEST_MISSED:
        return ""
    left = set(_LETTERS_OR_DIGITS.findall(f"{compressed} {unescape(compressed)}"))
    if not all(piece[0] in left for piece in _LETTERS_OR_DIGITS.finditer(unescape(original))):
        return ""
    return "it still has every word and number of the original, in an arrangement that could not be read"
