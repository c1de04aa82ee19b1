"""Matches an error or a line of text whose parts were regrouped."""

import functools
import re
from collections.abc import Iterable
from itertools import dropwhile, takewhile

from headroom_probes.analyzer.facts.patterns import FILE_TYPES
from headroom_probes.analyzer.facts.values import Value
from headroom_probes.analyzer.facts.wording import NEGATIONS, plain
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.limits import LONGEST_CONTEXT, LONGEST_LINE, MOST_CANDIDATES
from headroom_probes.analyzer.matching.matches import Findings, Match, Matches
from headroom_probes.analyzer.matching.nearby.parts import (
    FEWEST_WORDS,
    OUTCOMES,
    file_above,
    keep_numbers,
    lesser_forms,
    parts_of,
    tokens_of,
)

_LEADING_FILE = re.compile(r"\s*+([\w./@-]{1,300}+):\d").match
_OF_A_GROUP = frozenset(
    ("\0", "|", "*", ">", "@", "x", "at", "in", "time", "occurrence", "location", "error")
)
"""What a message may gain when it stands for several."""
_HEADING_LEVELS = 3
"""Lines are seldom grouped under more headings than this."""
_MARKDOWN_TITLE, _DEEPEST_TITLE = re.compile(r"(#{1,6}) ").match, 6
_LONGEST_BLOCK = 12
"""A summary gives one failure at most this many lines."""


def match_regrouped(olds: Iterable[Value], alignment: Alignment, matches: Matches) -> Findings:
    """Each part stands whole on one line or in the headings above it, in any order.

    `app.py:10: error: Name "x" is not defined  [name-defined]`
    `app.py (2 errors)` / `L10: [name-defined] Name "x" is not defined`

    A failure may also head its other parts.
    """
    lines = functools.cache(lambda: _Lines(alignment))
    missing = []
    for old in olds if alignment.lines.new else ():
        if old in matches or old.key or len(old.text) > LONGEST_LINE:
            continue
        parts = parts_of(old.text)
        if len(parts) < 2 or sum(map(len, parts)) < FEWEST_WORDS:
            continue
        if (line := lines().find(parts)) >= 0 or (line := lines().find_failure(parts)) >= 0:
            yield Match(old, "reformatted", span := alignment.lines.span(line))
            if lines().has(line, file_above(old, alignment.original)):
                yield from keep_numbers(old, span, alignment.original, matches)
        elif old.kind == "error":
            missing.append(old)
    # Those that kept every part have taken their lines by now.
    for old in missing:
        for parts, is_exact in lesser_forms(old.text, lines().says_error):
            is_long_enough = sum(map(len, parts)) >= FEWEST_WORDS
            if is_long_enough and (line := lines().find(parts, is_exact=is_exact, is_an_error=True)) >= 0:
                yield Match(old, "reformatted", alignment.lines.span(line))
                break


def says_all_parts(line: str, message: str) -> bool:
    """Whether a line has each part of a message whole, and little else."""
    parts = parts_of(message)
    rest = _spaced(tokens_of(line))
    for part in sorted(parts, key=len, reverse=True):
        if _spaced(part) not in rest:
            return False
        rest = rest.replace(_spaced(part), " \0 ", 1)
    extra = {plain(word) for word in rest.split() if not word.lstrip("x")[:1].isdigit()} - _OF_A_GROUP
    return bool(parts) and not extra


def _spaced(tokens: list[str]) -> str:
    return f" {' '.join(tokens)} "


def _indent(text: str) -> int:
    return len(text) - len(text.lstrip())


def _stands_in(part: list[str], line: str, is_last: bool) -> bool:
    """Whether a spaced line has the part, and does not deny it. The last part must end the line."""
    before, found, after = line.rpartition(_spaced(part))
    return bool(found) and NEGATIONS.isdisjoint(before.lower().split()) and not (is_last and after)


def _stands_in_heading(part: list[str], heading: str) -> bool:
    """A number there is a count, unless it ends a place such as `app.py:10`."""
    if not part[0].isdigit():
        return _spaced(part) in heading
    before = heading.removesuffix(_spaced(part))
    return before != heading and before.rpartition(" ")[2] in FILE_TYPES


def _whole_lines(alignment: Alignment) -> list[str]:
    """Outside a nested text, a quoted `\\n` ends no line. The pieces that it made are left empty."""
    after, text = alignment.lines.after, alignment.expanded.source.text
    if "\\n" not in text or '"' not in text or len(alignment.compressed.document.pages) > 1:
        return after.raw
    whole = iter(text.split("\n"))
    return ["" if text.endswith("\\n", 0, start) else next(whole) for start in after.starts[:-1]]


class _Lines:
    """The lines that the compressor wrote, each with the headings that it stands under."""

    def __init__(self, alignment: Alignment) -> None:
        self._own: dict[int, list[str]] = {}
        self._above: dict[int, list[list[str]]] = {}
        self._with: dict[str, set[int]] = {}
        self._taken: set[int] = set()
        self._raw = raw = _whole_lines(alignment)
        new = set(alignment.lines.new)
        headings: list[tuple[int, list[str]]] = []
        for line, text in enumerate(raw):
            if not text.strip():
                continue
            indent = _indent(text)
            if line not in new:
                headings = [each for each in headings if each[0] < 2 * indent]
                continue
            # A line that ends in a colon, or starts a paragraph, also heads the lines that are level with it.
            is_title = text.rstrip().endswith(":") or line == 0 or not raw[line - 1].strip()
            is_title &= ": " not in text.strip()
            level = 2 * indent - is_title
            if title := _MARKDOWN_TITLE(text):
                level = len(title[1]) - _DEEPEST_TITLE - 2
            headings = [each for each in headings if each[0] < level][-_HEADING_LEVELS:]
            self._own[line] = own = tokens_of(text[:LONGEST_LINE])
            self._above[line] = above = [tokens for _, tokens in headings]
            for token in {*own, *(token for tokens in above for token in tokens)}:
                self._with.setdefault(token, set()).add(line)
            if above and above[-1][-1:] == ["/"]:
                own = above[-1] + own  # A file's heading goes on from its folder's.
            headings.append((level, own if len(text) < LONGEST_CONTEXT else []))

    @property
    def says_error(self) -> bool:
        return "error" in self._with

    def has(self, line: int, tokens: list[str]) -> bool:
        """Whether these stand on a line or in its headings."""
        return all(line in self._with.get(token, ()) for token in tokens)

    def find(self, parts: list[list[str]], *, is_exact: bool = False, is_an_error: bool = False) -> int:
        """The first line that says all the parts and was not found before, or -1.

        `is_exact`: and has no other number. `is_an_error`: and stands under no heading of warnings.
        """
        wanted = {token for part in parts for token in part}
        if not wanted <= self._with.keys():
            return -1
        fitting = set.intersection(*sorted((self._with[token] for token in wanted), key=len))
        for line in sorted(fitting - self._taken)[:MOST_CANDIDATES]:
            if is_exact and any(word.isdigit() and word not in wanted for word in self._own[line]):
                continue
            if self._says(line, parts, wanted) and not (is_an_error and self._is_under_warnings(line)):
                self._taken.add(line)
                return line
        return -1

    def _is_under_warnings(self, line: int) -> bool:
        said = {token for tokens in (self._own[line], *self._above[line]) for token in tokens}
        return "warning" in said - set(self._own[line]) and "error" not in said

    def find_failure(self, parts: list[list[str]]) -> int:
        """The line that says only that a thing failed, with the other parts indented under it, or -1.

        `FAILED test_a.py::test_pay - KeyError`
        `[FAIL] test_pay` / `  test_a.py:3: KeyError`
        """
        if parts[0][0] != "failed":
            return -1
        parts = [part for part in (parts[0][1:], *parts[1:]) if part]
        for title in parts:
            fitting = self._with.get("failed", set()) & self._with.get(title[0], set())
            for line in sorted(fitting - self._taken)[:MOST_CANDIDATES]:
                said = list(dropwhile(str.isdigit, self._own[line]))
                if said == ["failed", *title] and self._heads(
                    line, [each for each in parts if each != title]
                ):
                    self._taken.add(line)
                    return line
        return -1

    def _heads(self, line: int, parts: list[list[str]]) -> bool:
        title, *rest = self._raw[line : line + _LONGEST_BLOCK]
        block = takewhile(lambda text: _indent(text) > _indent(title), rest)
        below = [_spaced(tokens_of(text[:LONGEST_LINE])) for text in block]
        return all(any(_stands_in(part, text, part is parts[-1]) for text in below) for part in parts)

    def _says(self, line: int, parts: list[list[str]], wanted: set[str]) -> bool:
        rest, above = _spaced(self._own[line]), [*map(_spaced, self._above[line])]
        # A message that had its file on another line may have joined it.
        if (file := _LEADING_FILE(self._raw[line])) and not wanted.issuperset(names := tokens_of(file[1])):
            has_a_file = parts[0][-1] in FILE_TYPES or names[-1:] == parts[0][-1:]
            rest = rest if has_a_file else rest.replace(_spaced(names), " ", 1)
        whole, headed = rest, []
        for part in sorted(parts, key=len, reverse=True):
            if _spaced(part) in rest:
                rest = rest.replace(_spaced(part), " \0 ", 1)
            elif not any(_stands_in_heading(part, heading) for heading in above):
                return False
            else:
                headed.append(part)
        extra = [word for word in rest.split() if word not in ("\0", "|", "*", ">", "@")]
        # More than a label or a count on the line may belong to another message, or change this one.
        is_plain = sum(not word[0].isdigit() for word in extra) <= 1 and rest != whole
        nearest = self._above[line][-1] if headed else []
        added = {plain(word) for word in (*extra, *(nearest if "error" not in nearest else ()))}
        return is_plain and (NEGATIONS | OUTCOMES).isdisjoint(added - {*map(plain, wanted)})
