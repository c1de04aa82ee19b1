"""Matches a date that is spelled another way."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from headroom_probes.analyzer.facts.values import Value
from headroom_probes.analyzer.matching.limits import LONGEST_CONTEXT, LONGEST_LINE
from headroom_probes.analyzer.matching.matches import Findings, Match, Matches
from headroom_probes.analyzer.matching.terms import name

_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_NAME = rf"(?:{'|'.join(_MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?"
_YEAR, _DAY = r"(?P<year>[12]\d{3})", r"(?P<day>[0-3]?\d)"
_TIME = r"(?:(?:T|,? ++)(?P<time>\d\d:\d\d(?::\d\d(?:[.,]\d++)?)?) ?(?P<zone>Z|UTC|GMT|[+-]\d\d:?\d\d)?)?"
_SPELLINGS = [
    re.compile(rf"(?<![\w.:/-]){each}(?![\d:])")
    for each in (
        rf"{_YEAR}[-/](?P<month>[01]?\d|{_NAME})[-/]{_DAY}{_TIME}",
        rf"{_DAY}[-/ ](?P<month>{_NAME})[-/ ]{_YEAR}{_TIME}",
        rf"(?P<month>{_NAME}) {{0,2}}{_DAY}{_TIME},? ++{_YEAR}(?: (?P<offset>[+-]\d{{4}}))?",
        rf"(?P<month>{_NAME}) {{0,2}}{_DAY},? ++{_YEAR}{_TIME}",
    )
]
_LABEL = re.compile(r"\b(?!(?:mon|tue|wed|thu|fri|sat|sun)\b)[a-z]{3,}+")
_HAS_A_YEAR = re.compile(r"(?<!\d)[12]\d{3}(?!\d)").search


class _Date(NamedTuple):
    day: tuple[int, int, int]
    time: tuple[str, str]
    """With its zone. Both are empty if it has none."""
    numbers: list[Value]
    text: str
    label: list[str]
    """The word before it, if there is one."""


def match_dates(olds: list[Value], news: list[Value], matches: Matches) -> Findings:
    """Among the numbers of one row on each side.

    `Mar 3 10:11:12 2031`
    `2031-Mar-03`: the day and the year are retained, and the time is not.
    """
    if all(old in matches for old in olds) or not (said := list(_dates(news))):
        return
    dates = list(_dates(olds))
    for old in dates:
        for new in said:
            was, now = (name(each.numbers[0].key) for each in (old, new))
            if was != now and ((was and now) or len(dates) > 1):
                continue  # It is another field's, or may be.
            if not was and len(dates) > 1 and old.label != new.label:
                continue
            kept = [each for each in old.numbers if _is_said(each, old, new)]
            if old.day == new.day and not old.text.startswith(new.text) and kept:
                span = (new.numbers[0].span[0], new.numbers[-1].span[1])
                yield from (Match(each, "reformatted", span) for each in kept if each not in matches)
                true = (each for each in new.numbers if _is_said(each, new, old))
                yield from (Match(each, "reformatted", kept[0].span) for each in true if each not in matches)


def _is_said(number: Value, date: _Date, other: _Date) -> bool:
    """Whether the other spelling of the same day gives this part: a time, a zone, both, or neither."""
    (time, zone), (other_time, other_zone) = date.time, other.time
    if number.text[0] in "+-":
        return zone == other_zone
    if ":" not in number.text:
        return True
    may_lack_its_zone = number.text.endswith(time)
    return time == other_time and (zone == other_zone or not zone or (may_lack_its_zone and not other_zone))


def _dates(numbers: list[Value]) -> Iterator[_Date]:
    for cell in dict.fromkeys(number.cell for number in numbers):
        if not cell or not _HAS_A_YEAR(text := cell.text[:LONGEST_LINE]):
            continue
        for found in (each for spelling in _SPELLINGS for each in spelling.finditer(text)):
            word, zone = (
                found["month"],
                (found["zone"] or found.groupdict().get("offset") or "").replace(":", ""),
            )
            month = int(word) if word.isdigit() else _MONTHS.index(word[:3]) + 1
            time = (found["time"] or "", "Z" if zone in ("UTC", "GMT", "+0000") else zone)
            if own := [
                each for each in numbers if each.cell is cell and found.start() <= each.at < found.end()
            ]:
                label = _LABEL.findall(text[: found.start()].lower()[-LONGEST_CONTEXT:])[-1:]
                yield _Date((int(found["year"]), month, int(found["day"])), time, own, found[0], label)
