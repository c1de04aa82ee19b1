"""Lets a count or a message that pytest prints twice keep its values in either place."""

import re
from bisect import bisect_right
from collections import Counter

from headroom_probes.analyzer.facts.values import FoundFact, Value
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.matches import Findings, Matches, match_copies

_SIGNS_OF_AN_ECHO = (" deselected", "\nE   ")
"""A text with none of these is not searched."""
_ECHO = re.compile(
    r"""(?mx) ^ (?: E\ {3,}+ | (?:FAILED|ERROR)\ \S++\ -\  | \S+\.py:\d++:\  )
                (?P<message> (?: [\w.]++: | assert ) \ [^\r\n]++ )
    | (?<=[/,]\ ) (?P<count> \d++\ deselected ) \b"""
)


def match_echoes(facts: list[FoundFact], alignment: Alignment, matches: Matches) -> Findings:
    """Only what stands inside the repeated words is retained so, and not the rest of their line.

    `E   assert 12 == 13` / `FAILED a.py::test_heat - assert 12 == 13`
    `E   assert 12 == 13`: every 12 and 13 is retained.
    """
    text = alignment.original.text
    if not any(sign in text for sign in _SIGNS_OF_AN_ECHO):
        return
    spans = [found.span("message" if found["message"] else "count") for found in _ECHO.finditer(text)]
    times = Counter(said := [text[start:end] for start, end in spans])
    echoes = [(*span, words) for span, words in zip(spans, said, strict=True) if times[words] > 1]
    starts = [start for start, _, _ in echoes]
    copies: dict[tuple[str, int, str], list[Value]] = {}
    for value in (value for _, places in (facts if echoes else ()) for value in places):
        if value.kind == "number" and (at := bisect_right(starts, value.span[0])):
            start, end, words = echoes[at - 1]
            if value.span[1] <= end:
                copies.setdefault((words, value.span[0] - start, value.exact), []).append(value)
    yield from match_copies(copies.values(), matches)
