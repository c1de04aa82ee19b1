"""Matches a key or a title that what stood under it makes needless."""

import functools
import re

from headroom_probes.analyzer.facts.values import FoundFact, Value
from headroom_probes.analyzer.formats.document import Cell
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.limits import LONGEST_CONTEXT, LONGEST_LINE, MOST_CANDIDATES
from headroom_probes.analyzer.matching.matches import Findings, Match, Matches, is_kept
from headroom_probes.analyzer.matching.terms import name
from headroom_probes.analyzer.model.verdicts import Span

_PLAIN_WORDS = """name package version author date file filename filepath path url commit hash message
    line row column location code rule ruleid"""
_PLAIN = frozenset(_PLAIN_WORDS.split())
"""A reader knows such a value when it is there. One under `owner` or `retries` could be anything."""
_STATUS_LETTERS = {"modified": "M", "deleted": "D", "renamed": "R", "new file": "A"}
"""These keys of `git status` are retained by their letter before a file."""
_TITLE = re.compile(r"_{3,}+ (\S++) _{3,}+").fullmatch


def match_plain_keys(facts: list[FoundFact], alignment: Alignment, matches: Matches) -> Findings:
    """A key that only says what kind of thing its values are is retained with any of them.

    `Package  Version` / `oven  1.58.0`
    `oven 1.58.0`
    """
    original = alignment.original
    lost_its_header = 0 not in alignment.lines.kept and any(
        row.layout.has_header_row for row in original.rows[:1]
    )
    if alignment.only_deleted and not lost_its_header:
        return
    names = (places for _, places in facts if places[0].kind == "name")
    names = (each for each in names if name(each[0].text) in _PLAIN or each[0].text in _STATUS_LETTERS)
    missing = [places[0] for places in names if not any(place in matches for place in places)]
    if not missing:
        return
    kept = {old.text for _, (old, *_) in facts if old.kind == "name" and old in matches}

    @functools.cache
    def is_still_there(header: Cell | None) -> bool:
        """A header that lost only this name now misleads."""
        return header is not None and not kept.isdisjoint(re.findall(r"[\w%-]++", header.text))

    values = (*original.all_numbers(), *original.artifacts, *(places[0] for _, places in facts))
    said: dict[str, Span] = {}
    people: dict[str, None] = {}
    for old in values:
        if old.cell and old.cell.key and old.text == old.cell.text:
            if is_kept(old, matches) and not is_still_there(original.rows[old.cell.row].header):
                letter = _STATUS_LETTERS.get(old.cell.key)
                if not letter or (old.cell.key not in said and _has_letter(old, letter, alignment, matches)):
                    said.setdefault(old.cell.key, matches[old].evidence)
            elif name(old.cell.key) == "author":
                people[old.text[:LONGEST_CONTEXT].partition(" <")[0]] = None
    # Without the address, the value is lost, but it is still plain who the author is.
    authors = [span for person in list(people)[:MOST_CANDIDATES] for span in alignment.phrases.find(person)]
    for key in missing:
        if span := said.get(key.text) or (authors[0] if authors and name(key.text) == "author" else None):
            yield Match(key, "reformatted", span)


def _has_letter(file: Value, letter: str, alignment: Alignment, matches: Matches) -> bool:
    start, end = matches[file].evidence
    near = alignment.expanded.text[max(start - len(" M  "), 0) : min(end, start + LONGEST_LINE)]
    return f" {letter} {file.text}" in " " + " ".join(near.replace(": ", " ").split())


def match_titles(facts: list[FoundFact], alignment: Alignment, matches: Matches) -> Findings:
    """A name between two rules heads the report of a failure. It is retained in any error that has it.

    `____ test_pay ____` / `FAILED test_a.py::test_pay`
    `FAILED test_a.py::test_pay`
    """
    if not alignment.original.errors or "___ " not in alignment.original.text:
        return
    errors = (each for each in alignment.original.errors if is_kept(each, matches))
    names = {word: matches[each].evidence for each in errors for word in re.split(r"::|\s", each.text)}
    for _, (old, *_) in facts:
        if old not in matches and (title := _TITLE(old.text)) and (span := names.get(title[1])):
            yield Match(old, "reformatted", span)
