"""Compares a line with the one that stands in its place."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from rapidfuzz.distance import Indel, Levenshtein

from headroom_probes.analyzer.facts.values import Value
from headroom_probes.analyzer.facts.wording import (
    FILLERS,
    NEGATIONS,
    OPERATOR,
    TOKEN,
    is_code,
    plain,
    plain_words,
)
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.distortions.fields import is_another_word
from headroom_probes.analyzer.matching.distortions.synonyms import is_synonym
from headroom_probes.analyzer.matching.limits import LONGEST_CONTEXT, LONGEST_LINE, MOST_NUMBERS
from headroom_probes.analyzer.matching.lines import KeptLines
from headroom_probes.analyzer.matching.matches import Findings, Match, Matches, is_altered, is_kept
from headroom_probes.analyzer.model.verdicts import Distortion, Span

_IS_A_WORD = re.compile(r"[^\W\d_]\w*+").fullmatch
_LEAST_ALIKE = 0.6
"""The share of their tokens that two lines must have in common for one to be an edit of the other."""


def match_edited_lines(olds: list[Value], alignment: Alignment, matches: Matches) -> Findings:
    """Finds the lines in which one word or operator became another, or a negation came or went.

    `APP_MODE=live`
    `APP_MODE=sandbox`
    """
    lines = alignment.lines
    in_place = _lines_in_place(lines)
    on_line: dict[int, list[Value]] = {}
    for old in olds if in_place else ():
        on_line.setdefault(lines.before.at(old.span[0]), []).append(old)
    for line, (old, *others) in on_line.items():
        if (
            line in in_place
            and not others
            and (old.kind == "line" or old.text not in lines.after.raw[in_place[line]])
        ):
            was, now = lines.before.keys[line], lines.after.keys[in_place[line]]
            if changes_meaning(was, now, old):
                span = lines.span(in_place[line])
                yield from altered(old, span, alignment, matches)
                if old.kind == "value":
                    yield from _changed_value(old, was, alignment.expanded.text[slice(*span)], span[0])


def _changed_value(old: Value, was: str, now: str, start: int) -> Iterator[Distortion]:
    before, _, after = was.rpartition(old.text)
    new = now.strip().removeprefix(before).removesuffix(after)
    if is_another_word(old.text, new):
        start += now.rindex(new)
        yield Distortion("altered", new, ((start, start + len(new)),), old.text)


def altered(old: Value, span: Span, alignment: Alignment, matches: Matches) -> Findings:
    """A change of meaning: the fact is lost, and the new text is false."""
    text = alignment.expanded.text[slice(*span)]
    start = span[0] + len(text) - len(text.lstrip())
    span = (start, start + len(text.strip()))
    yield Match(old, "altered", span)
    # A number whose label changed is a distortion already, and a value's is narrower than its line.
    original = alignment.original
    numbers = [each for row in original.rows_within(old.span) for each in original.numbers.get(row, ())]
    if old.kind == "line" and not any(is_altered(number, matches) for number in numbers):
        yield Distortion("altered", text.strip(), (span,), old.text)
        said = set(plain_words(text))
        for number in numbers[:MOST_NUMBERS]:
            # In `issued on 4 March`, the word before the small one is the label.
            if number.cell and number.before.lower() in FILLERS and is_kept(number, matches):
                lead = plain_words(number.cell.text[: number.at][-LONGEST_CONTEXT:])
                if not said.issuperset([word for word in lead if word not in FILLERS][-1:]):
                    yield Match(number, "altered", matches[number].evidence)


def changes_meaning(was: str, now: str, old: Value) -> bool:
    """Whether the lines differ in one token alone, which is one of the fact's own and turns its sense."""
    before, after = TOKEN.findall(was[:LONGEST_LINE]), TOKEN.findall(now[:LONGEST_LINE])
    if abs(len(before) - len(after)) > 1 or Indel.normalized_similarity(before, after) < _LEAST_ALIKE:
        return False
    if Levenshtein.distance(before, after, score_cutoff=1) != 1:
        return False
    gone, new = ("".join(Counter(a) - Counter(b)) for a, b in ((before, after), (after, before)))
    if gone and gone not in TOKEN.findall(old.exact):
        return False
    if not (gone and new):
        return plain(gone + new) in NEGATIONS or (gone + new == "!" and bool(is_code(old.exact)))
    if OPERATOR.fullmatch(gone) and OPERATOR.fullmatch(new):
        return bool(is_code(old.exact)) or {gone, new} <= {"<", ">", "<=", ">=", "==", "!="}
    if not (_IS_A_WORD(gone) and _IS_A_WORD(new)):
        return False
    gone, new = plain(gone), plain(new)
    letters = iter(gone)
    is_shortened = all(letter in letters for letter in new) and not gone.endswith(new)
    is_reworded = old.kind == "line" and is_synonym(gone, new) and (gone in NEGATIONS) == (new in NEGATIONS)
    return gone != new and not is_shortened and not is_reworded and not {gone, new} <= FILLERS


def _lines_in_place(lines: KeptLines) -> dict[int, int]:
    """By original line, the new one in its place, where as many lines came as went between two kept ones."""
    if not lines.in_order:
        return {}
    before, after = lines.before.keys, lines.after.keys
    edges = [(-1, -1), *sorted(lines.kept.items()), (len(before), len(after))]
    found: dict[int, int] = {}
    for (old_start, new_start), (old_end, new_end) in pairwise(edges):
        if new_end - new_start > 1:
            olds, news = [*_filled(before, old_start, old_end)], [*_filled(after, new_start, new_end)]
            if len(olds) == len(news):
                found.update(zip(olds, news, strict=True))
    return found


def _filled(keys: list[str], after: int, before: int) -> Iterator[int]:
    return (line for line in range(after + 1, before) if keys[line])
