"""Matches the numbers of a text that lost single words, and its line breaks with them."""

import re
from bisect import bisect_right

from rapidfuzz.distance import LCSseq

from headroom_probes.analyzer.facts.values import Value
from headroom_probes.analyzer.matching.limits import LONGEST_CONTEXT
from headroom_probes.analyzer.matching.matches import Findings
from headroom_probes.analyzer.matching.numbers.in_row import RowSearch
from headroom_probes.analyzer.matching.terms import neighbour

_TOKEN = re.compile(r"\S++")
_HAS_A_WORD = re.compile(r"[^\W\d]{2}").search
_LONGEST_TEXT = 200_000
"""In characters. Lining up two texts takes time and memory as the product of their lengths."""


def match_thinned(search: RowSearch) -> Findings:
    """A number is retained with the first word of its line, and the words next to it.

    `oven.py | 54 ++` / `rye.py | 11 +`
    `oven.py 54 rye.py 11`
    """
    original, compressed, matches = search.original, search.compressed, search.matches
    if len(original.text) > _LONGEST_TEXT or "\n" in compressed.text.strip():
        return
    news = {new.span[0]: new for new in compressed.all_numbers() if new not in matches}
    if not news or not _is_thinned(original.text.split(), compressed.text.split()):
        return
    text = _Thinned(original.text, compressed.text)
    for old in original.all_numbers():
        if old in matches or original.rows[original.row_of(old)].header:
            continue  # In a table, only its place told its column.
        new = news.get(text.place_of(old))
        if new and new.text == old.text and new not in matches:
            yield from search.keep(old, new)


def _is_thinned(before: list[str], after: list[str]) -> bool:
    rest = iter(before)
    return all(token in rest for token in after)


class _Thinned:
    def __init__(self, original: str, compressed: str) -> None:
        self._original, self._compressed = original, compressed
        self._before, after = list(_TOKEN.finditer(original)), list(_TOKEN.finditer(compressed))
        self._starts = [token.start() for token in self._before]
        blocks = LCSseq.editops(original.split(), compressed.split()).as_matching_blocks()
        self._kept = {run.a + at: after[run.b + at].start() for run in blocks for at in range(run.size)}
        """By token of the original, where it starts in the compressed text."""

    def place_of(self, old: Value) -> int:
        """Where a number now starts, or -1 if it or one of its words went."""
        start = old.span[0]
        line = self._original.rfind("\n", 0, start) + 1
        first, own = bisect_right(self._starts, line - 1), bisect_right(self._starts, start) - 1
        if own not in self._kept or start - line > LONGEST_CONTEXT or old.key not in self._compressed:
            return -1
        words = [at for at in range(first, own + 1) if _HAS_A_WORD(self._before[at][0])]
        needed = [*words[:1], *words[-1:], *([own + 1] if neighbour(old.after) else [])]
        is_named = bool(words) and all(at in self._kept for at in needed)
        return self._kept[own] + start - self._starts[own] if is_named else -1
