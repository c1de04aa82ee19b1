"""Finds what looks like a legend: definitions of one form that follow each other. Nothing is checked yet."""

import functools
import re
from collections.abc import Iterator
from itertools import zip_longest
from statistics import mode
from typing import NamedTuple

from headroom_probes.analyzer.matching.limits import LONGEST_LINE
from headroom_probes.analyzer.matching.shorthand.original import Original
from headroom_probes.records.text.escapes import unescape

_SIGN = r"""[^\w\s"'`,;:=|→←↦⇒≡]"""
_ALIAS = rf"""
    (?P<opens> {_SIGN}{{1,3}}? ) (?P<name> \w{{1,12}}+ ) (?P<closes> {_SIGN}{{0,3}}? )
  | [^\w\s\x00-\x7f]{{1,2}}?"""
_BARE_ALIAS = r"[A-Z]{1,6}\d{0,4} | [^\W\d]{1,3}\d{0,4} | _\w{1,8}_"
_NAMED = rf"""(?P<quote>["'`]?) (?P<alias> {_ALIAS} | {_BARE_ALIAS} ) (?P=quote)"""
EQUALS = ("=>", ":=", "->", "<-", "=", "→", "←", "↦", "⇒", "≡", ":")
"""The signs that say outright that something is defined."""
_IS = "|".join(EQUALS) + "(?!:)"
_ANYWHERE = re.compile(
    rf"(?x) (?<![^\s,;|{{\[(:]) (?![{{\[(]{_SIGN}*+\w++[ ]?(?:{_IS}))"
    rf" {_NAMED} (?P<sign> [ ]*+ (?:{_IS}) (?!=*+\s*+$) )"
)
_BULLET = re.compile(r"(?:\s*+(?:[-*|\#>]|//)[ ])?\s*+")
_AT_THE_START = re.compile(
    rf"(?x) {_BULLET.pattern} {_NAMED}"
    r"(?P<sign> [ ](?:is|means|stands[ ]for|[^\w\s]{1,3})(?=[ ]) | [\t|,] )"
)
_BEFORE_A_SPACE = re.compile(rf"(?x) {_BULLET.pattern} {_NAMED} (?P<sign>)(?=[ ])")
_AT_THE_END = re.compile(rf"(?x) (?P<sign> [ ]? (?:{_IS}) [ ]? | \t | [ ]as[ ] ) {_NAMED} \s*+ $")
_STRING = re.compile(r"""\s*+(?:"((?:[^"\\]|\\.)*+)"|'([^']*+)'|`([^`]*+)`)(?=[\s,;|]*+$|\s*+[)\]}])""").match
_BETWEEN_ENTRIES = re.compile(r"(?: ?[,;|] ?| )$")
_REMARKS = [
    re.compile(each) for each in (r" \|\s*+$", r"[,;]\s*+$", r"(?<=\S)\s++[(\[#][^(\[#\d]*+\d[^(\[#]*+$")
]
"""What may follow a meaning: a table's edge, a comma, or `(12 uses)`."""
CLOSER_OF = {"(": ")", "[": "]", "{": "}", "<": ">"}
_LONGEST_ALIAS = 24
"""With its sign and quotes."""


class Definition(NamedTuple):
    alias: str
    meaning: str
    start: int
    end: int
    quote: str
    """What stands around the alias."""
    sign: str
    """What stands between the alias and its meaning."""


@functools.lru_cache(maxsize=1)
def possible_legends(original: Original, compressed: str) -> list[list[Definition]]:
    """The longest come first. Several may claim the same text, and none names an alias twice.

    The last answer is kept, since aliases and templates are looked for in turn.
    """
    runs: list[list[Definition]] = []
    open_runs: dict[tuple[str, ...], tuple[int, list[Definition]]] = {}
    start = 0
    for number, line in enumerate(compressed.split("\n")):
        if not original.has_line(line):
            for form, definition in _in_line(line.removesuffix("\r"), start):
                last, run = open_runs.get(form, (number, []))
                if not run or last < number - 1:
                    runs.append(run := [])
                run.append(definition)
                open_runs[form] = number, run
        start += len(line) + 1
    return sorted((part for run in runs for part in _ends_without_repeats(run)), key=len, reverse=True)


def readings(legend: list[Definition]) -> Iterator[list[Definition]]:
    """The ways to tell the meanings from the quotes, padding and remarks that all of them have."""
    strings = [_STRING(each.meaning) for each in legend]
    if all(strings):
        yield [_as_string(each, found) for each, found in zip(legend, strings, strict=True) if found]
    padding = mode(each.meaning[: -len(each.meaning.lstrip())] for each in legend)
    plain = [each._replace(meaning=each.meaning.removeprefix(padding)) for each in legend]
    yield plain
    for remark in _REMARKS:
        if remark.search(plain[0].meaning):
            yield [each._replace(meaning=remark.sub("", each.meaning)) for each in plain]


def _in_line(line: str, start: int) -> Iterator[tuple[tuple[str, ...], Definition]]:
    """A meaning runs to the next definition of its form, or to the end of the line."""
    by_form: dict[tuple[str, ...], list[re.Match[str]]] = {}
    for found in _ANYWHERE.finditer(line):
        by_form.setdefault(_form(found), []).append(found)
    for first in filter(None, (_AT_THE_START.match(line), _BEFORE_A_SPACE.match(line))):
        by_form.setdefault(_form(first), [first])
    for form, matches in by_form.items():
        stop = _end_of_list(line, matches[0].start("quote"))
        for found, following in zip_longest(matches, matches[1:]):
            end = following.start() if following else stop
            end = min(end, found.end() + LONGEST_LINE)
            meaning = line[found.end() : end]
            meaning = _BETWEEN_ENTRIES.sub("", meaning) if following else meaning
            if meaning.strip():
                first_at = found.start("quote")
                span = start + (0 if _BULLET.fullmatch(line, 0, first_at) else first_at), start + end
                yield form, Definition(found["alias"], meaning, *span, found["quote"], form[0])
    last = _AT_THE_END.search(line, max(len(line) - _LONGEST_ALIAS, 0))
    if last and last.start() and len(line) <= LONGEST_LINE:
        span = start, start + len(line)
        yield (
            ("last", *_form(last)),
            Definition(last["alias"], line[: last.start()], *span, last["quote"], ""),
        )


def _form(found: re.Match[str]) -> tuple[str, ...]:
    opens = found["opens"] or ("" if found["alias"].isascii() else "symbol")
    return found["sign"].strip(" "), found["quote"], opens, found["closes"] or ""


def _end_of_list(line: str, start: int) -> int:
    """Before the last bracket of a line such as `[key $1=src/shop; $2=lease taken]`."""
    opener = next((each for each in line[: min(start, _LONGEST_ALIAS)] if each in CLOSER_OF), "")
    is_open = opener and CLOSER_OF[opener] not in line[:start] and line.endswith(CLOSER_OF[opener])
    return len(line) - bool(is_open)


def _ends_without_repeats(run: list[Definition]) -> Iterator[list[Definition]]:
    """Lines that begin with an alias may touch the legend, above or below, and look like more of it."""
    for step in (1, -1):
        seen: dict[str, Definition] = {}
        for each in run[::step]:
            if seen.setdefault(each.alias, each) is not each:
                break
        yield list(seen.values())[::step]
        if len(seen) == len(run):
            return


def _as_string(definition: Definition, found: re.Match[str]) -> Definition:
    """What follows the string on its line is no part of the definition."""
    meaning = found[1] or found[2] or found[3] or ""
    if found[1] and "\\" in meaning:
        meaning = unescape(meaning)
    rest = definition.meaning[found.end() :]
    return definition._replace(meaning=meaning, end=definition.end - len(rest) * bool(rest.strip(" ,;|")))
