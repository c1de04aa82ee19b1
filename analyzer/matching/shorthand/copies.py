"""Writes out the lines that are given as copies: by a count, or by the place of an earlier line."""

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
_WORDS_OF_A_REFERENCE = r"(?:same|as|see|ref|lines?|dup|copy|like|back|above|up|ago|of|to|[lr])(?![a-z])"
_REFERENCE = re.compile(
    rf"(?i)(?![-+]\d)((?:[\W_]|{_WORDS_OF_A_REFERENCE}){{1,20}}+)(\d{{1,7}}+)"
    rf"(?:([^\w]{{1,3}}+l?)(\d{{1,7}}+))?((?:[\W_]|{_WORDS_OF_A_REFERENCE}){{0,20}}+)"
)
_POINTS_BACK = re.compile(r"(?i)same|see|ref|dup|copy|like|back|ago|[=^↑]").search
_MOST_SPELLINGS = 4
"""Of references in one text. Each is tried on the whole text."""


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


class _Numbering(NamedTuple):
    counts_back: bool
    first: int
    """The number of the first line, or of the line right above."""
    counts_copies: bool
    """Lines are numbered once they are written out, and not as they were sent."""
    has_a_length: bool
    """A second number is that of the lines, and not of the last line."""


def follow_references(original: Original, compressed: str) -> Iterator[Edit]:
    """A line of only a number or two points to earlier lines, if one way to count gives the right ones.

    `open` / `read` / `close` / `open` / `write`
    `open` / `read` / `close` / `=L1` / `write`, or `^3` in its place
    """
    lines = compressed.split("\n")
    spellings: dict[tuple[str, str], dict[int, tuple[int, int | None]]] = {}
    for at, line in enumerate(lines):
        if (found := _REFERENCE.fullmatch(line.strip())) and not original.has_line(line):
            spelling = found[1].lower().replace("lines", "line"), found[5].lower().replace("lines", "line")
            spellings.setdefault(spelling, {})[at] = int(found[2]), int(found[4]) if found[4] else None
    for spelling, references in sorted(spellings.items(), key=lambda each: -len(each[1]))[:_MOST_SPELLINGS]:
        # `(1 line)` after a repeated line says how many went, and is right by chance.
        if len(set(references.values())) < 2 and not _POINTS_BACK("".join(spelling)):
            continue
        old = ["", *filter(None, original.in_order), ""]
        neighbours = set(zip(old, old[1:], old[2:], strict=False))
        numberings = (
            _Numbering(*each) for each in product((False, True), (1, 0), (True, False), (False, True))
        )
        tried = (_follow(lines, references, each, original, neighbours) for each in numberings)
        fits, copies = max(tried, key=lambda each: each[0])
        if 2 * fits > len(references):
            starts = [0, *accumulate(len(line) + 1 for line in lines)]
            yield from ((starts[at], starts[at + 1] - 1, "\n".join(each)) for at, each in copies.items())
            return


def _follow(
    lines: list[str],
    references: dict[int, tuple[int, int | None]],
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
    return len(copies.keys() - misfits), copies
