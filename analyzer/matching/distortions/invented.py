"""Finds the numbers and errors of a compressed text that the original has nowhere."""

import re
from collections.abc import Iterator

from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.matches import Matches
from headroom_probes.analyzer.matching.terms import name
from headroom_probes.analyzer.matching.vocabulary import digit_runs, plain_words
from headroom_probes.analyzer.model.verdicts import Distortion

_ABOUT_COMPRESSION = re.compile(
    r"(?i)\b(?:omitted|truncated|elided|hidden|clipped|compress(?:ed|ion)|showing|not shown|tokens? saved)\b"
)
_COUNTING_KEY = re.compile(
    r"(?i)count|total|len|size|^n$|^num|rows|lines|items|files|matches|shown|kept|omitted|dropped|more"
)
_NOTICE_REACH = 60
"""A notice is a short phrase, so its words stand within this many characters of its number."""
_LONGEST_COUNT = 9
"""In digits. No result has a billion lines."""
_FEWEST_WORDS, _KNOWN_WORDS = 3, 1 / 3
"""An error is made up if it is long enough to tell, and the original has under this share of its words."""


def invented_numbers(alignment: Alignment, matches: Matches) -> Iterator[Distortion]:
    """A compressor may count what it was given, and speak of its own work. Other new numbers are invented.

    `status=done`
    `status=done, 1 item, took 8.25s`: 8.25 is invented.
    """
    original, vocabulary = alignment.original, alignment.vocabulary
    if not (unmatched := [new for new in alignment.compressed.all_numbers() if new not in matches]):
        return
    most = max(sum(len(row.cells) for row in original.rows), original.document.text.count("\n") + 1)
    exacts = {old.exact for old in original.all_numbers()}
    keys = {name(old.key) for old in original.all_numbers()}
    for new in unmatched:
        if new.exact in exacts or vocabulary.digits.issuperset(digit_runs(new.text)):
            continue
        around = new.cell.text[max(new.at - _NOTICE_REACH, 0) : new.at + _NOTICE_REACH] if new.cell else ""
        is_in_a_notice = not vocabulary.words.issuperset(map(str.lower, _ABOUT_COMPRESSION.findall(around)))
        count = new.exact.removesuffix("x")
        is_count = count.isdecimal() and len(count) <= _LONGEST_COUNT and int(count) <= most
        is_a_field = new.key and not new.after and not _COUNTING_KEY.search(new.key) and name(new.key) in keys
        if not is_in_a_notice and (is_a_field or not is_count):
            yield Distortion("invented", new.text, (new.span,))


def invented_errors(alignment: Alignment, _: Matches) -> Iterator[Distortion]:
    """A failure in new words, of an original that has none.

    `Build finished`
    `Error: linker ran out of memory`
    """
    for error in () if alignment.original.errors else alignment.compressed.errors:
        said = filter(str.isalpha, plain_words(error.text.lower()))
        known = [word in alignment.vocabulary.words for word in said]
        if len(known) >= _FEWEST_WORDS and sum(known) / len(known) < _KNOWN_WORDS:
            yield Distortion("invented", error.text, (error.span,))
