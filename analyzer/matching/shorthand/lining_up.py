"""Lines up two long lists of words."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from rapidfuzz.distance import LCSseq

_LARGEST_STRETCH = 10**8
"""Lining up a stretch takes a bit of memory for each old word times each new one."""
_LEAST_IN_ORDER = 0.8


def lined_up(olds: list[str], news: list[str]) -> Iterator[tuple[int, int]]:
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
    return rising if len(rising) >= _LEAST_IN_ORDER * len(found) else []
