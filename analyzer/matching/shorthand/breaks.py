"""Puts the line breaks back into a text that was run together, with or without some of its words."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from rapidfuzz.distance import LCSseq

from headroom_probes.records.text.source import Edit

_WORD = re.compile(r"\S++")
_IS_DATA = re.compile(r"""\s*+(?:\{["']|\[[\[{"'\d-]|")""").match
_HAS_A_LETTER = re.compile(r"[^\W\d_]").search
_PUNCTUATION = "\"'`,.:;()[]{}"
_JOINTS = ("|", ";", "⏎", "↵", "¶", "·", "•")
_LEAST_SHARED = 0.8
"""The share of a line's words that the original has in the same order. A line with fewer was rewritten."""
_LARGEST_STRETCH = 10**8
"""Lining up a stretch takes a bit of memory for each old word times each new one."""


def restore_line_breaks(original: str, compressed: str) -> Iterator[Edit]:
    """Where most of a text is one line of the original's words in order, each goes back to its own line.

    `oven.py | 54 ++` / `rye.py | 11 +`
    `oven.py 54 rye.py 11`
    """
    line = max(compressed.split("\n"), key=len)
    if 2 * len(line) < len(compressed) or _IS_DATA(line) or "\n" not in original.strip() or line in original:
        return
    start = compressed.index(line)
    words = list(_WORD.finditer(compressed, start, start + len(line)))
    lines = [text.split() for text in original.split("\n")]
    line_of = [number for number, each in enumerate(lines) for _ in each]
    olds, news = [_key(word) for each in lines for word in each], [_key(word[0]) for word in words]
    needed = _LEAST_SHARED * sum(word not in _JOINTS for word in news)
    if (Counter(news) & Counter(olds)).total() < needed or len(pairs := list(_lined_up(olds, news))) < needed:
        return
    has_semicolons = line.count("; ") > original.count(";")
    named = {line_of[old] for old, _ in pairs if _HAS_A_LETTER(olds[old])}
    for (old_before, new_before), (old, new) in pairwise(pairs):
        number = line_of[old]
        # A number that lost all its words reads as part of the line before.
        if number != line_of[old_before] and (number in named or not any(map(_HAS_A_LETTER, lines[number]))):
            last = words[new_before if new == new_before + 2 and news[new - 1] in _JOINTS else new - 1]
            is_joint = has_semicolons and last[0].endswith(";")
            yield last.end() - is_joint, words[new].start(), "\n"


def _key(word: str) -> str:
    return word.strip(_PUNCTUATION).lower() or word.rstrip(";") or word


def _lined_up(olds: list[str], news: list[str]) -> Iterator[tuple[int, int]]:
    """The places of the words that both have in the same order. Unique words cut the work into stretches."""
    edges = [(-1, -1), *_anchors(olds, news), (len(olds), len(news))]
    for (old_start, new_start), (old_end, new_end) in pairwise(edges):
        before, after = olds[old_start + 1 : old_end], news[new_start + 1 : new_end]
        if 0 < len(before) * len(after) <= _LARGEST_STRETCH:
            for run in LCSseq.editops(before, after).as_matching_blocks():
                yield from (
                    (old_start + 1 + run.a + at, new_start + 1 + run.b + at) for at in range(run.size)
                )
        if new_end < len(news):
            yield old_end, new_end


def _anchors(olds: list[str], news: list[str]) -> list[tuple[int, int]]:
    """The words that each side has once. None of them if many are out of order."""
    old_times, new_times = Counter(olds), Counter(news)
    places = {word: at for at, word in enumerate(olds) if old_times[word] == 1 == new_times[word]}
    found = [(places[word], at) for at, word in enumerate(news) if word in places]
    rising: list[tuple[int, int]] = []
    for anchor in found:
        # One that is out of order takes back those that it jumps over.
        del rising[bisect_left(rising, anchor) :]
        rising.append(anchor)
    return rising if len(rising) >= _LEAST_SHARED * len(found) else []
