"""Joins what a terminal's width broke in two."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from headroom_probes.analyzer.matching.shorthand.original import Original
from headroom_probes.records.text.source import Edit

_NARROWEST = 40
"""No terminal wraps at fewer columns."""
_BREAK = re.compile(r"(?<=\S)\r?\n(?=(\S++))")


def join_broken_words(original: Original, compressed: str) -> Iterator[Edit]:
    """A line of the full width goes on in the next, if the original has the two ends as one word.

    `at /srv/oven/main.rs:175:17`
    `at /srv/oven/main.rs:17` / `5:17`
    """
    width = max(map(len, compressed.splitlines()), default=0)
    if not _NARROWEST <= width < max(map(len, original.text.splitlines()), default=0):
        return
    words: list[str] = []
    start, end = "", -1
    for found in _BREAK.finditer(compressed):
        first = found.start() - width
        line = compressed[max(first, 0) : found.start()]
        if first < 0 or "\n" in line:
            continue
        # A long word fills several lines.
        start = (start if end == first and " " not in line else "") + line.rpartition(" ")[2]
        words = words or sorted(set(original.text.split()))
        whole = start + found[1]
        word = words[min(bisect_left(words, whole), len(words) - 1)]
        if word == whole or (len(found[1]) == width and word.startswith(whole)):
            end = found.end()
            yield found.start(), end, ""
