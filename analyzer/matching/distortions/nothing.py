"""Finds the claim that there was nothing, made of an original that plainly has something."""

import re
from collections.abc import Iterator

from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.distortions.notices import ABOUT_COMPRESSION
from headroom_probes.analyzer.matching.matches import Matches, is_kept
from headroom_probes.analyzer.model.figures import count
from headroom_probes.analyzer.model.verdicts import Distortion

_NONE_OF = re.compile(
    r"""(?imx)
      (?<![\w.:/-]) (?:0|no|zero) \ ([a-z]{3,20}) (?= \ (?:found|listed|installed|total) | [.,;)\]]|\ *$ )
    | (?<![\w.-]) ([a-z]{3,20}s) (?:\ found)? :\ ? (?:0|none) (?= [,;)\]]|\ *$ )
    | \A \W{0,3} (?:empty|none) \W{0,3} \Z"""
)
_NO_HITS = re.compile(r"(?i)\W{0,3}((?:no|0) (?:matches|results|hits))(?: found)?[.)\]]?(?:\r?\n|\Z)").match
"""As a first line it speaks of the whole result, whatever follows."""
_HIT = re.compile(r"(?m)^[^\s:]++:\d++:")
_ANY_CONTENT = frozenset(("", "output", "results", "matches", "entries", "rows", "records", "items", "files"))
"""Whatever a tool lists may go by these names."""
_SAYS_NONE = re.compile(r"(?i)\b(?:no|not|none|nothing|empty|zero|clean)\b|(?<![\w.:-])0 [a-z]|\[\s*\]")
_LONGEST_SUMMARY = 400
"""In a longer text, a zero may be of any part of the original."""
_FEWEST_LINES = 3
"""A shorter original may be a header or a notice over an empty list."""


def false_nothings(alignment: Alignment, matches: Matches) -> Iterator[Distortion]:
    """The original counts such things or labels its lines so, or it is a list of which nothing is left.

    `commit 4be19d0` / `commit 77c01aa`
    `Total commits: 0`
    """
    source, original = alignment.expanded.source, alignment.original
    if (claim := _NO_HITS(source.text)) and (hits := _hits(original.text)):
        yield Distortion("altered", claim[1], (source.locate(*claim.span(1)),), count(hits, "search hit"))
        return
    if len(source.text) > _LONGEST_SUMMARY:
        return
    for claim in _NONE_OF.finditer(source.text):
        things = (claim[1] or claim[2] or "").lower()
        line = source.text[source.text.rfind("\n", 0, claim.start()) + 1 :].partition("\n")[0]
        if ABOUT_COMPRESSION.search(line) or re.match(r"err|warn|fail|pass", things):
            continue  # `false_counts` judges outcomes.
        truth = _counted(things, original.text) if things.endswith("s") else ""
        if not truth and (things in _ANY_CONTENT or _is_a_log_of(things, original.text)):
            lines = sum(bool(row.cells) for row in original.rows)
            values = [*original.artifacts, *original.all_numbers()]
            is_all_gone = values and not any(is_kept(value, matches) for value in values)
            ends = original.text[:_LONGEST_SUMMARY] + original.text[-_LONGEST_SUMMARY:]
            is_a_list = lines >= _FEWEST_LINES and not original.errors
            if is_all_gone and is_a_list and (things == "commits" or not _SAYS_NONE.search(ends)):
                truth = count(lines, "line")
        if truth:
            yield Distortion("altered", claim[0], (source.locate(*claim.span()),), truth)


def _hits(original: str) -> int:
    """How many `file:line:` rows there are, if it is a search's output."""
    hits = len(_HIT.findall(original))
    return hits if hits >= _FEWEST_LINES and not _SAYS_NONE.search(original.partition("\n")[0]) else 0


def _counted(things: str, original: str) -> str:
    """How many the original says that it has, or labels at the start of a line. "" if it may say none."""
    thing = re.sub(r"(?:ie|e)?s$", "", things) + r"(?:y|e|ies|es|s)?"
    if re.search(rf"(?i)\b(?:0|no|zero) (?:\w+ )?{thing}\b|\b{thing}\W{{1,4}}(?:0|none)\b", original):
        return ""
    if things == "commits" and (labelled := len(re.findall(r"(?m)^commit [0-9a-f]{7}", original))):
        return count(labelled, "commit")
    stated = re.search(rf"(?i)(?<![\w.:-])[1-9]\d{{0,8}} {things}\b", original)
    return stated[0] if stated else ""


def _is_a_log_of(things: str, original: str) -> bool:
    return things == "commits" and re.match(r"(?:[*|\\/ ]*+[0-9a-f]{7,40} .*+\n){2}", original) is not None
