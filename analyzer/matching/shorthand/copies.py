"""Writes out lines that are given as copies: by a count, by their line numbers, or by an earlier place."""

import re
from collections.abc import Iterator
from itertools import accumulate, groupby, product
from typing import NamedTuple

from headroom_probes.analyzer.matching.shorthand.original import Original, squeezed
from headroom_probes.records.text.source import Edit

_SIGNS = r"[^\w\s]{0,3}+"
_COUNT = rf"(?P<open>{_SIGNS}[ ]?x?)(?P<times>[1-9]\d{{0,5}}+)(?P<close>x?[ ]?{_SIGNS})"
_COUNT_FIRST = re.compile(rf"\s*+{_COUNT}[ \t]?")
_COUNT_LAST = re.compile(rf"[ \t]?(?<![\w.]\d){_COUNT}\s*+$")
_NOT_A_COUNT = re.compile(r"[-+.%$/]").search
_LONGEST_COUNT = 16
_NUMBER = re.compile(r"(?<!\d)(\d{1,7}+)(?!\d)")
_LIST = re.compile(r"\d{1,7}+(?:, ?L?\d{1,7}+)++")
_LISTED = re.compile(rf"(?m)^(?P<start>[ \t]*+(?:[^\s:]++:)?L?)(?P<numbers>{_LIST.pattern})(?P<rest>:.*+)")
_IS_GROUPED = re.compile(r"\d{1,3}(?:,\d{3})++").fullmatch
_LINE_NUMBER = re.compile(r"(?m)(?:^ *+|[:(-])(\d{1,7}+)[:,)-]")
_IS_A_FIGURE = re.compile(r"\s*+[-+]\d|.*\d[./%]\d").match
_POINTS_BACK = re.compile(r"same|see|ref|dup|copy|like|back|ago|above|\bl\0|[=^↑]").search
_LONGEST_REFERENCE, _MOST_NUMBERS = 60, 3
_MOST_SPELLINGS = 12
"""Of references in one text. Each is tried on the whole text, and three numbers can be read in nine ways."""

type _References = dict[int, tuple[int, int | None]]
"""By line, the number that says where to look, and the one that says how far to read."""


def repeat_counted_lines(original: Original, compressed: str) -> Iterator[Edit]:
    """A number beside a line counts its copies, if the original has that many in a row.

    `retry` / `retry` / `retry`
    `3*retry`, or `retry {3}`
    """
    runs = {(line, len(list(copies))) for line, copies in groupby(original.in_order) if line}
    if all(times == 1 for _, times in runs):
        return
    spellings: dict[tuple[bool, str, str], list[tuple[int, int, str, int]]] = {}
    for found in re.finditer(r"[^\r\n]++", compressed):
        if original.has_line(line := found[0]):
            continue
        for count in (_COUNT_FIRST.match(line), _COUNT_LAST.search(line, max(len(line) - _LONGEST_COUNT, 0))):
            if count and not _NOT_A_COUNT(count["open"] + count["close"]):
                spelling = count.start() == 0, count["open"].strip(), count["close"].strip()
                rest = line[: count.start()] + line[count.end() :]
                if any(spelling) and rest.strip() and original.has_line(rest):
                    spellings.setdefault(spelling, []).append((*found.span(), rest, int(count["times"])))
    accepted: dict[int, tuple[int, int, str, int]] = {}
    for counted in spellings.values():
        right = [each for each in counted if (squeezed(each[2]), each[3]) in runs]
        if 2 * len(right) > len(counted) and any(times > 1 for *_, times in right):
            accepted |= {each[0]: each for each in right}
    yield from (
        (start, end, "\n".join([line] * times)) for start, end, line, times in sorted(accepted.values())
    )


def repeat_listed_lines(original: Original, compressed: str) -> Iterator[Edit]:
    """A line behind several line numbers stands at each of them.

    `a.py:3:retry()` / `a.py:9:retry()`
    `a.py:3,9:retry()`
    """
    if not (lists := list(_LISTED.finditer(compressed))):
        return
    numbered, own = set(_LINE_NUMBER.findall(original.text)), set(_LIST.findall(original.text))
    for found in lists:
        numbers = _NUMBER.findall(found["numbers"])
        # The original's own `1,200:` is one number, or a line and a column. So is its `1200:`.
        is_one = found["numbers"] in own or (_IS_GROUPED(found["numbers"]) and "".join(numbers) in numbered)
        fits = len(numbers) * (len(found["start"]) + len(found["rest"])) <= 2 * len(original.text)
        if fits and not is_one and not numbered.isdisjoint(numbers):
            yield *found.span(), "\n".join(found["start"] + number + found["rest"] for number in numbers)


class _Numbering(NamedTuple):
    counts_back: bool
    first: int
    """The number of the first line, or of the line right above."""
    counts_copies: bool
    """Lines are numbered once they are written out, and not as they were sent."""
    has_a_length: bool
    """A second number is that of the lines, and not of the last line."""


def follow_references(original: Original, compressed: str) -> Iterator[Edit]:
    """A short line with numbers, in any wording, points to earlier lines if one way to count gives them.

    `open` / `read` / `close` / `open` / `write`
    `open` / `read` / `close` / `=L1` / `write`, or `^3` or `[again 1 from L1]` in its place
    """
    old = ["", *filter(None, original.in_order), ""]
    repeats = len(old) - len(set(old)) - 1
    lines = compressed.split("\n")
    spellings = [each for each in _spellings(original, lines) if len(each) <= repeats] if repeats else []
    if not spellings:
        return
    neighbours = set(zip(old, old[1:], old[2:], strict=False))
    numberings = [_Numbering(*each) for each in product((False, True), (1, 0), (True, False), (False, True))]
    best: tuple[int, dict[int, list[str]]] = 0, {}
    for references in sorted(spellings, key=len, reverse=True)[:_MOST_SPELLINGS]:
        for numbering in numberings if len(references) > best[0] else ():
            fits, copies = _follow(lines, references, numbering, original, neighbours)
            if 2 * fits > len(references) and fits > best[0]:
                best = fits, copies
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    yield from ((starts[at], starts[at + 1] - 1, "\n".join(each)) for at, each in best[1].items())


def _spellings(original: Original, lines: list[str]) -> Iterator[_References]:
    """The new lines that differ only in one number or two, for each choice of which number says what."""
    spellings: dict[tuple[str, bool], _References] = {}
    for at, line in enumerate(lines):
        if len(line) > _LONGEST_REFERENCE or _IS_A_FIGURE(line) or original.has_line(line):
            continue
        parts = _NUMBER.split(line.strip().lower().replace("lines", "line"))
        places = range(1, len(parts), 2)
        if len(places) > _MOST_NUMBERS or _has_own_words(original, line):
            continue
        if (rest := line.rstrip().rpartition(" ")[0]).strip() and original.has_line(rest):
            continue  # A line of the original with a count after it.
        for start, second in product(places, repeat=2):
            spelling = "".join("\0" if each in (start, second) else part for each, part in enumerate(parts))
            numbers = int(parts[start]), None if second == start else int(parts[second])
            spellings.setdefault((spelling, start < second), {})[at] = numbers
    for (spelling, _), references in spellings.items():
        # `(1 line)` after a repeated line says how many went, and is right by chance.
        if len(set(references.values())) > 1 or _POINTS_BACK(spelling):
            yield references


def _has_own_words(original: Original, line: str) -> bool:
    """Whether it is made of the original's words, as a row is. A reference may share a few by chance."""
    words = re.findall(r"[^\W\d_]{3,}+", line)
    return bool(words) and original.words.issuperset(words) and not _POINTS_BACK(line.lower())


def _follow(
    lines: list[str],
    references: _References,
    numbering: _Numbering,
    original: Original,
    neighbours: set[tuple[str, str, str]],
) -> tuple[int, dict[int, list[str]]]:
    """How many references give only lines that stand between their own neighbours, and the lines of each."""
    body = next((at for at, line in enumerate(lines) if line.strip() and original.has_line(line)), len(lines))
    whole: list[tuple[str, int]] = []
    numbered: list[str] = []
    copies: dict[int, list[str]] = {}
    room = 2 * len(original.in_order)
    for at in range(body, len(lines)):
        given = [lines[at]]
        if at in references and room > 0:
            number, second = references[at]
            start = number - numbering.first
            start = len(numbered) - 1 - start if numbering.counts_back else start
            length = 1 if second is None else second if numbering.has_a_length else abs(second - number) + 1
            if 0 <= start < start + length <= len(numbered):
                given = copies[at] = numbered[start : start + length]
                room -= length
        whole += ((key, at) for line in given if (key := squeezed(line)))
        numbered += given if numbering.counts_copies else given[:1]
    keys = ["", *(key for key, _ in whole), ""]
    misfits = {at for place, (_, at) in enumerate(whole) if tuple(keys[place : place + 3]) not in neighbours}
    return len(copies.keys() & {at for _, at in whole} - misfits), copies
