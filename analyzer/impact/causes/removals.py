"""Says which part of a text went, where whole lines, records or fields did."""

import re
from collections.abc import Sequence

from rapidfuzz.distance import Postfix, Prefix

from headroom_probes.analyzer.impact.causes.edits import LineEdits
from headroom_probes.analyzer.model.verdicts import Fact

WHOLE = "Whole text removed or replaced"
REWRITTEN = "Left out when the text was rewritten"
ERRORS = "Error lines dropped"
SCATTERED = "Lines dropped here and there"
REPEATS = "Repeated lines dropped"

_TROUBLE = ("error", "fail", "fatal", "exception", "panic")
_SPEAKS_OF_TROUBLE = re.compile("|".join(_TROUBLE)).search
_EMPTY = frozenset(("null", "false", "0", "0.0", '""', "[]", "{}"))
_LONGEST_NOTICE = 300
"""Characters that a compressor may leave in place of what it cut."""
_SHORTEST_CUT = 200
"""In characters. Less may be one value or one line, which the line by line comparison describes better."""
_FEW_LINES = 2
"""A gap this small is more likely a filter's work than a cut."""
_LEAST_KEPT = 0.1
"""Of what the two texts share. A smaller start or end, such as `[INFO] `, is the same by chance."""
_MOST = 0.8
"""The share of what went that must fit a description."""


def single_cut(original: str, compressed: str) -> str:
    """The description if one long stretch was cut out and all the rest is as it was. Else empty."""
    start = Prefix.similarity(original, compressed)
    end = Postfix.similarity(original[start:], compressed[start:])
    cut, notice = original[start : len(original) - end], compressed[start : len(compressed) - end]
    if not compressed.strip():
        return WHOLE
    if len(cut) < max(_SHORTEST_CUT, 2 * len(notice)) or len(notice) > _LONGEST_NOTICE:
        return ""
    words = notice.split()
    is_edited = len(words) > 1 and sum(word in cut for word in words) > _MOST * len(words)
    if is_edited or ("\n" not in cut and "\n" in original.strip()):
        return ""
    first = original.rfind("\n", 0, start) + 1
    lines = original[first : len(original) - end].split("\n")
    if _are_errors(lines, compressed) or _are_repeats(lines[:-1], compressed):
        return ""
    least = max(_LEAST_KEPT * (start + end), len("]\r\n"))
    return _place(keeps_start=start > least, keeps_end=end > least)


def dropped_lines(edits: LineEdits, compressed: str) -> str:
    """One description for all the lines that a text lost."""
    texts = edits.before.texts
    lines = [at for at, text in enumerate(texts) if text.strip()]
    # A line of which only some copies went does not show where the cut was.
    placed = [at for at in lines if not (edits.is_dropped(at) and texts[at] in edits.after.copies)]
    gone = [at for at in placed if edits.is_dropped(at)]
    kept = [at for at in placed if not edits.is_dropped(at)]
    unexplained = sum(len(edits.after.texts[at]) for at in edits.new if at not in edits.origin)
    if unexplained > max(_LONGEST_NOTICE, len(compressed) / 2):
        return REWRITTEN
    if not gone:
        return REPEATS
    if _are_errors([texts[at] for at in gone], compressed):
        return ERRORS
    if not kept:
        return REWRITTEN if unexplained else WHOLE
    if _are_repeats([texts[at] for at in gone], compressed):
        return "Lines dropped as repeats, though their numbers differ"
    is_small_gap = len(gone) <= _FEW_LINES and kept[0] < gone[0] and gone[-1] < kept[-1]
    if is_small_gap or any(gone[0] < at < gone[-1] for at in kept):
        return SCATTERED
    return _place(keeps_start=kept[0] < gone[0], keeps_end=kept[-1] > gone[-1])


def dropped_from_json(facts: Sequence[Fact]) -> str:
    """One description for all that a JSON text lost: a key that still has values elsewhere lost records."""
    gone = [fact for fact in facts if fact.reason == "dropped" and fact.label]
    if gone and all(fact.text in _EMPTY for fact in gone):
        return "Null, false or zero fields dropped"
    kept = {fact.label for fact in facts if fact.verdict == "retained"}
    if not kept:
        return WHOLE
    in_records = sum(fact.label in kept for fact in gone)
    return "Array items dropped" if 2 * in_records >= len(gone) else "Fields dropped"


def _are_errors(gone: list[str], compressed: str) -> bool:
    """Whether the lines went for speaking of a failure: nearly all have a word that the rest seldom has."""
    lines, others = list(filter(str.strip, gone)), 0
    for line in lines:
        others += not _SPEAKS_OF_TROUBLE(line.lower())
        if len(lines) - others <= _MOST * len(lines):
            return False
    lines = [line.lower() for line in lines]
    counts = {word: sum(word in line for line in lines) for word in _TROUBLE}
    rest, most = compressed.lower(), max(counts.values())
    return any(rest.count(word) < times for word, times in counts.items() if times > _MOST * most)


def _are_repeats(gone: list[str], compressed: str) -> bool:
    """Whether each line differs only in digits from one that was kept, while no two kept lines do."""
    kept = [line for line in _without_digits(compressed).split(b"\n") if line.strip()]
    shapes = {b"", *kept}
    return bool(gone) and len(shapes) > len(kept) and all(_without_digits(line) in shapes for line in gone)


def _without_digits(text: str) -> bytes:
    return text.encode(errors="replace").translate(None, b"0123456789")


def _place(*, keeps_start: bool, keeps_end: bool) -> str:
    if keeps_start:
        return "Middle of the text cut out" if keeps_end else "End of the text cut off"
    return "Start of the text cut off" if keeps_end else WHOLE
