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
    word, done, end = "", 0, -1
    for found in _BREAK.finditer(compressed):
        first = found.start() - width
        line = compressed[max(first, 0) : found.start()]
        if first < 0 or "\n" in line or original.has_line(line):
            continue
        # A long word fills several lines. `done` of its characters stand before this break.
        goes_on, rest = end == first and " " not in line, found[1]
        if not (goes_on and len(rest) == width and word.startswith(rest, done)):
            whole = (word[:done] if goes_on else line.rpartition(" ")[2]) + rest
            words = words or sorted(set(original.text.split()))
            word, done = words[min(bisect_left(words, whole), len(words) - 1)], len(whole) - len(rest)
            if word != whole and not (len(rest) == width and word.startswith(whole)):
                continue
        done, end = done + len(rest), found.end()
        yield found.start(), end, ""
