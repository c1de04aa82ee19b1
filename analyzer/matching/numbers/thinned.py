"""Matches the numbers of a line that only lost some words, or had them shortened."""

import re

from rapidfuzz.distance import LCSseq

from headroom_probes.analyzer.facts.wording import uncontracted
from headroom_probes.analyzer.formats.document import Row
from headroom_probes.analyzer.matching.limits import LONGEST_LINE, MOST_CANDIDATES, MOST_NUMBERS
from headroom_probes.analyzer.matching.matches import Findings
from headroom_probes.analyzer.matching.nearby.numbers import label_of, shape_of
from headroom_probes.analyzer.matching.numbers.in_row import RowSearch
from headroom_probes.analyzer.matching.rows import RowPair
from headroom_probes.analyzer.matching.terms import key_words, words

_HAS_A_WORD = re.compile(r"[^\W\d]{2}").search
_HAS_AN_EMPTY_CELL = re.compile(r"([,;|\t]) *+\1").search


def match_thinned(search: RowSearch, pairs: list[RowPair]) -> Findings:
    """The line still has its rarest word, and the number its label.

    `-rw-r--r-- 1 root root 317 Mar 3 14:27 oven.py`
    `317 Mar 14:27 oven.py`

    Where only its place told what it is, no number of the same shape may be gone.
    """
    original, matches = search.original, search.matches
    start = search.compressed.text[:LONGEST_LINE]
    for pair in pairs:
        olds, news = original.numbers.get(pair.origin, []), pair.numbers
        if not len(news) <= len(olds) <= MOST_NUMBERS or all(old in matches for old in olds):
            continue
        was, now = original.rows[pair.origin], search.compressed.rows[pair.row]
        if not _is_thinned(was, now) or not _has_its_name(search, was, pair):
            continue
        blocks = LCSseq.editops([old.text for old in olds], [new.text for new in news]).as_matching_blocks()
        same = {olds[run.a + at]: news[run.b + at] for run in blocks for at in range(run.size)}
        gone = {shape_of(old) for old in olds if old not in same}
        said = set(key_words(now.line))
        for old, new in same.items():
            if old not in matches and (new not in matches or not gone) and new not in search.misplaced:
                is_in_a_column = bool(was.header and old.cell and old.cell.key == old.key)
                label = () if is_in_a_column else label_of(old)
                has_its_label = old.key in start if is_in_a_column else said.issuperset(label)
                if has_its_label and (label or shape_of(old) not in gone):
                    yield from search.keep(old, new)


def _is_thinned(was: Row, now: Row) -> bool:
    """Each word that is left is one of the old line's, or its start, in the same order."""
    if not now.line or len(was.line) > LONGEST_LINE or was.after_gap or _HAS_AN_EMPTY_CELL(was.line):
        return False
    rest = iter(words(uncontracted(was.line)))
    return all(
        any(old == new or (new.isalpha() and len(new) > 2 and old.startswith(new)) for old in rest)
        for new in words(uncontracted(now.line))
    )


def _has_its_name(search: RowSearch, was: Row, pair: RowPair) -> bool:
    rows_with = search.rows.rows_with
    times = {
        word: len(rows_with[word]) for word in words(was.line) if word in rows_with and _HAS_A_WORD(word)
    }
    fewest = min(times.values(), default=0)
    kept = [word in pair.features for word in times if times[word] == fewest]
    return any(kept) if fewest <= MOST_CANDIDATES else all(kept)
