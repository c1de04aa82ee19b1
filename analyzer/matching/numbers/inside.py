"""Matches the numbers of an error that is retained."""

import re
from bisect import bisect_left

from headroom_probes.analyzer.facts.parsed import ParsedText
from headroom_probes.analyzer.facts.values import FoundFact, Value
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.limits import LONGEST_LINE, MOST_CANDIDATES, MOST_NUMBERS
from headroom_probes.analyzer.matching.matches import Findings, Match, Matches, is_kept


def numbers_within(value: Value, parsed: ParsedText) -> list[Value]:
    """The numbers in the text of an error or a line."""
    start, end = value.span
    found: list[Value] = []
    for row in parsed.rows_within(value.span)[:MOST_CANDIDATES] or [parsed.row_of(value)]:
        numbers = parsed.numbers.get(row, [])
        first = bisect_left(numbers, start, key=lambda number: number.span[0])
        found += (each for each in numbers[first : first + MOST_NUMBERS] if start <= each.span[0] < end)
    return found


def match_inside_errors(facts: list[FoundFact], alignment: Alignment, matches: Matches) -> Findings:
    """An error says which number is which, wherever it now stands.

    `E  OSError: port 80 is taken` / `FAILED test_a - OSError: port 80 is taken`
    `FAILED test_a - OSError: port 80 is taken`: both ports are retained.
    """
    lines, text = alignment.lines, alignment.expanded.text
    for _, (error, *_) in facts:
        if error.key or not is_kept(error, matches) or lines.before.at(error.span[0]) in lines.kept:
            continue
        start, end = matches[error].evidence
        said = text[start : min(end, start + LONGEST_LINE)]
        for old in numbers_within(error, alignment.original):
            if old not in matches and said.count(old.text) >= error.text.count(old.text):
                whole = re.search(rf"(?<![\d.]){re.escape(old.text)}(?!\.?\d)", said)
                if whole:
                    yield Match(old, "reformatted", (start + whole.start(), start + whole.end()))
