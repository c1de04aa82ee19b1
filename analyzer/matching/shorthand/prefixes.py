"""Puts a start that was said once back in front of its lines."""

import functools
import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from headroom_probes.analyzer.facts.wording import NEGATIONS, plain_words
from headroom_probes.analyzer.matching.limits import LONGEST_CONTEXT, MOST_CANDIDATES
from headroom_probes.analyzer.matching.shorthand.original import Original, squeezed
from headroom_probes.records.text.source import Edit

_SHORTEST_PREFIX = 4
_MOST_OTHER_WORDS = 8
"""A notice says little besides the prefix: `all 12 lines start with`."""
_MOST_HEADINGS = 4
"""Those of other sections, between a prefix and its lines."""
_CLOSERS = " \"'`)]}>»:*…"
_HEADING = re.compile(
    r"[-=#*@%\[<]++ ?[A-Za-z][A-Za-z _]{1,24}[-=#*@%\]>:]*+|[A-Za-z][A-Za-z _]{1,24}:|[A-Z]{3,}"
)
_NAMES_A_PREFIX = re.compile(r"(?i)pre?fi?x|common|shared|start|begin|prepend|lead").search


class _Prefix(NamedTuple):
    text: str
    """With the space that follows it in the original, if any."""
    line: int
    is_a_section: bool
    """It stands alone under a heading, and holds for every line up to the next one."""


def restore_prefixes(original: Original, compressed: str) -> Iterator[Edit]:
    """A notice or a section gives what the lines under it lack.

    `2031-03-03 10:11:12 up` / `2031-03-03 10:14:55 down`
    `[prefix: 2031-03-03 10:1]` / `1:12 up` / `4:55 down`
    """
    text = _Text(original, compressed)
    raw, lines, olds = text.raw, text.lines, original.lines
    starts = [0, *accumulate(len(line) + 1 for line in raw)]
    prefix: _Prefix | None = None
    done = -1
    for at, line in enumerate(lines):
        if not line:
            if prefix and prefix.is_a_section and squeezed(prefix.text) in olds and at + 1 < len(lines):
                yield starts[at], starts[at], prefix.text.rstrip()
            continue
        if not (prefix and _completes(prefix.text, raw[at], olds)):
            if line in olds and (prefix or not text.follows_a_heading(at)):
                continue
            if not (prefix and prefix.is_a_section) or text.is_a_heading(at):
                if not (given := text.prefix_above(at)):
                    # A line that was changed in another way does not end a prefix. A heading does.
                    prefix = None if text.is_a_heading(at) else prefix
                    continue
                prefix = given
                if prefix.line > done:
                    said = raw[prefix.line]
                    found = said.rfind(prefix.text.rstrip())
                    span = (0, len(said)) if found < 0 else (found, found + len(prefix.text.rstrip()))
                    yield starts[prefix.line] + span[0], starts[prefix.line] + span[1], ""
        done, whole = at, _joined(prefix.text, raw[at], olds)
        kept = len(whole) - len(prefix.text)
        yield starts[at], starts[at] + len(raw[at]) - kept + 1, whole[: len(prefix.text) + 1]


def _joined(prefix: str, line: str, olds: set[str]) -> str:
    """The space at the start of a line counts, unless it only sets the line off from the notice."""
    return prefix + (line if squeezed(prefix + line) in olds else line.lstrip())


def _completes(prefix: str, line: str, olds: set[str]) -> bool:
    return squeezed(_joined(prefix, line, olds)) in olds


class _Text:
    def __init__(self, original: Original, compressed: str) -> None:
        self._original = original
        self.raw = compressed.split("\n")
        self.lines = [squeezed(line) for line in self.raw]
        self._filled = [at for at, line in enumerate(self.lines) if line]

    def is_a_heading(self, at: int) -> bool:
        return self.lines[at] not in self._original.lines and bool(_HEADING.fullmatch(self.lines[at]))

    def follows_a_heading(self, at: int) -> bool:
        place = bisect_left(self._filled, at)
        return place > 0 and self.is_a_heading(self._filled[place - 1])

    def prefix_above(self, at: int) -> _Prefix | None:
        """The prefix that makes this line and the next lines of the original, if the text gives it."""
        lines, olds, place = self.lines, self._original.lines, bisect_left(self._filled, at)
        if place + 1 == len(self._filled):
            return None
        following = self.raw[self._filled[place + 1]]
        for above in reversed(range(max(place - 1 - _MOST_HEADINGS, 0), place)):
            notice = lines[line := self._filled[above]]
            title = lines[self._filled[above - 1]] if self.follows_a_heading(line) else ""
            if _NAMES_A_PREFIX(title) and NEGATIONS.isdisjoint(plain_words(title)):
                for start in (self.raw[line].rstrip("\r"), notice, notice + " "):
                    if _completes(start, self.raw[at], olds) and _completes(start, following, olds):
                        return _Prefix(start, line, is_a_section=True)
            if notice not in olds and len(notice) <= LONGEST_CONTEXT:
                for start in self._starts_of(lines[at]):
                    said, found, rest = notice.rpartition(start.rstrip())
                    is_given = found and not rest.strip(_CLOSERS) and _completes(start, following, olds)
                    if is_given and self._is_a_notice(said):
                        return _Prefix(start, line, is_a_section=False)
            if not self.is_a_heading(line):
                break
        return None

    @functools.cached_property
    def _backwards(self) -> list[str]:
        return sorted(old[::-1] for old in self._original.lines)

    @functools.cached_property
    def _old_words(self) -> set[str]:
        return set(plain_words(self._original.text))

    def _starts_of(self, end: str) -> Iterator[str]:
        """What stands before this text in the lines that end with it."""
        first = bisect_left(self._backwards, turned := end[::-1])
        for line in self._backwards[first : first + MOST_CANDIDATES]:
            if not line.startswith(turned):
                return
            if len(start := line[len(end) :][::-1]) >= _SHORTEST_PREFIX:
                yield start

    def _is_a_notice(self, text: str) -> bool:
        """A heading with no words of its own is left to the readers of listings and search hits."""
        words = plain_words(text)
        is_new = not self._old_words.issuperset(words) and not text[-1:].isalnum() and not text.endswith("/")
        return is_new and len(words) <= _MOST_OTHER_WORDS and NEGATIONS.isdisjoint(words)
