"""Puts a start that was said once back in front of its lines."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate

from headroom_probes.analyzer.facts.wording import NEGATIONS, plain_words
from headroom_probes.analyzer.matching.limits import LONGEST_CONTEXT, MOST_CANDIDATES
from headroom_probes.records.text.source import Edit

_SHORTEST_PREFIX = 4
_MOST_OTHER_WORDS = 8
"""A notice says little besides the prefix: `all 12 lines start with`."""
_CLOSERS = " \"'`)]}>»:*…"


def restore_prefixes(original: str, compressed: str) -> Iterator[Edit]:
    """A new line ends in what the lines under it lack, and has no other words of the original.

    `2031-03-03 10:11:12 up` / `2031-03-03 10:14:55 down`
    `[prefix: 2031-03-03 10:1]` / `1:12 up` / `4:55 down`
    """
    olds = {line.strip() for line in original.split("\n")}
    raw = compressed.split("\n")
    lines, starts = [line.strip() for line in raw], [0, *accumulate(len(line) + 1 for line in raw)]
    backwards: list[str] = []
    words: set[str] = set()
    prefix, done = "", 0
    for at, line in enumerate(lines):
        if not line or (line in olds and prefix + line not in olds):
            continue
        if not prefix or prefix + line not in olds:
            prefix = ""
            notice = next(filter(None, reversed(lines[max(at - 2, 0) : at])), "")
            if not notice or notice in olds or len(notice) > LONGEST_CONTEXT or at + 1 == len(lines):
                continue
            backwards = backwards or sorted(old[::-1] for old in olds)
            for start in _starts_of(line, backwards):
                said, found, rest = notice.rpartition(start.rstrip())
                if found and not rest.strip(_CLOSERS) and start + lines[at + 1] in olds:
                    words = words or set(plain_words(original))
                    if _is_a_notice(said, words):
                        prefix, said_at = start, compressed.rindex(found, 0, starts[at])
                        if said_at >= done:
                            yield said_at, said_at + len(found), ""
                        break
        if prefix:
            done = starts[at] + raw[at].index(line) + 1
            yield starts[at], done, prefix + line[0]


def _starts_of(end: str, backwards: list[str]) -> Iterator[str]:
    """What stands before this text in the lines that end with it."""
    first = bisect_left(backwards, turned := end[::-1])
    for line in backwards[first : first + MOST_CANDIDATES]:
        if not line.startswith(turned):
            return
        if len(start := line[len(end) :][::-1]) >= _SHORTEST_PREFIX:
            yield start


def _is_a_notice(text: str, old_words: set[str]) -> bool:
    """A heading with no words of its own is left to the readers of listings and search hits."""
    words = plain_words(text)
    is_new = not old_words.issuperset(words) and not text[-1:].isalnum() and not text.endswith("/")
    return is_new and len(words) <= _MOST_OTHER_WORDS and NEGATIONS.isdisjoint(words)
