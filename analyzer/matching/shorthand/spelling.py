"""Restores a line that differs from the original's only in contractions, typography and spacing."""

import functools
import re
from collections.abc import Iterator

from headroom_probes.analyzer.facts.wording import NO_CODE, is_code, uncontracted
from headroom_probes.analyzer.matching.limits import LONGEST_LINE, MOST_CANDIDATES
from headroom_probes.analyzer.matching.shorthand.original import Original
from headroom_probes.records.text.source import Edit

_TOKEN = re.compile(
    r"""(?x) (?<!\w) (?: "[^"]*+" | '[^']*+' | `[^`]*+` ) (?!\w)
    | (?P<words> (?i: [a-z]++ (?: '[a-z]++ | \ not | (?<=cannot)
                               | \ (?:is|are|have|will|am) (?!\ not\b) ) \b(?![-']) ) )
    | \.{3,}+ | \.\.(?=\w) | [:!]?[=<>]++ | \|++ | &++ | :++
    | (?: [^\s.,:;!?=<>|&()\[\]{}"'`] | (?<=\d)[,:](?=\d) | \.(?!\.[.\w]) )++ | \S"""
)
"""A space may come or go between two of these. In one it matters: `", "`, `add .`, `a -b`, `1,200`, `= =`."""
_IN_ASCII = str.maketrans("‘’“”–—›‹●•", "''\"\"--><**")
_IS_AN_OPERATOR = re.compile(r"(?i)\bis not (?:None|null|true|false)\b").search


def restore_spelling(original: Original, compressed: str) -> Iterator[Edit]:
    """The line must have the same tokens, so a space that joined or split one stays as it is.

    `could not run: 9 != 11`
    `couldn't run: 9!= 11`
    """

    @functools.cache
    def by_letters() -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for old in dict.fromkeys(original.in_order):
            if len(old) <= LONGEST_LINE:
                found.setdefault(_letters(old), []).append(old)
        return found

    start = 0
    for line in compressed.split("\n"):
        if len(line) <= LONGEST_LINE and line.strip() and not original.has_line(line):
            for old in by_letters().get(_letters(line), [])[:MOST_CANDIDATES]:
                if edits := _edits(line, old):
                    yield from ((start + first, start + last, text) for first, last, text in edits)
                    break
        start += len(line) + 1


def _in_ascii(line: str) -> str:
    return line if line.isascii() else line.translate(_IN_ASCII)


def _letters(line: str) -> str:
    return "".join(uncontracted(_in_ascii(line)).lower().split())


def _edits(line: str, old: str) -> list[Edit]:
    """What makes the old line of the new one. Nothing if they differ in more than their spelling."""
    news, olds = list(_TOKEN.finditer(_in_ascii(line))), list(_TOKEN.finditer(_in_ascii(old)))
    if len(news) != len(olds):
        return []
    edits: list[Edit] = []
    new_end, old_end = news[0].start(), 0
    for now, was in zip(news, olds, strict=True):
        if (now.start() > new_end) != (was.start() > old_end):
            edits.append((new_end, now.start(), old[old_end : was.start()]))
        if now[0] != was[0] and not _is_contracted(now, was):
            return []
        if line[now.start() : now.end()] != (spelled := old[was.start() : was.end()]):
            edits.append((*now.span(), spelled))
        new_end, old_end = now.end(), was.end()
    return edits


def _is_contracted(now: re.Match[str], was: re.Match[str]) -> bool:
    """Either may be the short form. In code, `is not` is an operator and has none."""
    new, old = now[0].lower(), was[0].lower()
    if not (now["words"] and was["words"]) or new == old or uncontracted(new) != uncontracted(old):
        return False
    return old != "is not" or not (_IS_AN_OPERATOR(was.string) or is_code(NO_CODE.sub("", was.string)))
