"""Finds the numbers and errors of a compressed text that the original has nowhere."""

import functools
import re
from collections.abc import Iterator

from headroom_probes.analyzer.facts.values import Value
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.distortions.counts import OUTCOMES, stated_count
from headroom_probes.analyzer.matching.matches import Matches
from headroom_probes.analyzer.matching.rows import SIMILAR
from headroom_probes.analyzer.matching.terms import name
from headroom_probes.analyzer.matching.vocabulary import digit_runs, plain_words
from headroom_probes.analyzer.model.verdicts import Distortion

_ABOUT_COMPRESSION = re.compile(
    r"(?i)\b(?:omitted|truncated|elided|hidden|clipped|compress(?:ed|ion)|showing|not shown|tok(?:en)?s?"
    r"|chars|characters|savings|smaller|reduction|trimmed|pruned|folded|collapsed|condensed|compacted"
    r"|shortened|summari[sz]ed|dedup\w*|filtered|stripped|sampled|suppressed"
    r"|saved|original|ratio|reduced)\b"
)
_FRAMED = re.compile(r"\s*+(?:[\[<«⟦⟨【§]|([-=~*#─━])\1).{4,300}[\]>»⟧⟩】§=~*#─━-]\s*+").fullmatch
_BEFORE_AND_AFTER = re.compile(r"\d ?[A-Za-z]{0,6} ?(?:->|=>|→) ?\d").search
_SHARE_SAVED = re.compile(r"(?i)[\d.]++ ?% (?:sav(?:ed|ings)|smaller|shorter|reduc\w++|fewer tokens)\b").match
_COUNT = re.compile(r"[+-]?(\d{1,9})(?:x|[AC-FH-JLN-SU-Z])?").fullmatch
"""`12`, `12x`, `+12` or `12F`. No result has a billion lines, and `12K` is a size."""
_EXIT = re.compile(r"(?i)\b(?:exit|rc|return)[\w ]{0,12}\W{0,3}$")
_COUNTED = re.compile(
    r"(?i)\b\d+ (?:\w+ )?(?:err|fail)|(?:err|fail)\w*\W{1,3}(?:\d|none)|\bno (?:\w+ )?(?:err|fail)"
)
_FAILED = re.compile(r"(?i)\bfail(?:ed|ure)?\b")
_TROUBLE = re.compile(
    r"(?i)fail|err(?:ors?)?\b|fatal|panic|exception|abort|denied|not\b|n't|unable|exit|[✗✖✘❌]"
)
_COUNTING_KEY = re.compile(
    r"(?i)count|total|len|size|^n$|^num|rows|lines|items|files|matches|shown|kept|omitted|dropped|more"
)
_NOTICE_REACH = 60
"""A notice is a short phrase, so its words stand within this many characters of its number."""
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
    rows = alignment.rows
    alike = (pair for pair in rows.pairs if pair.origin >= 0 and pair.similarity >= SIMILAR)
    origins = {new: rows.features[pair.origin] for pair in alike for new in pair.numbers}
    for new in unmatched:
        if new.exact in exacts or vocabulary.digits.issuperset(digit_runs(new.text)):
            continue
        around = new.cell.text[max(new.at - _NOTICE_REACH, 0) : new.at + _NOTICE_REACH] if new.cell else ""
        # The words are the compressor's own, unless the row that this one came from has them too.
        said = set(plain_words(" ".join(_ABOUT_COMPRESSION.findall(around)).lower()))
        is_in_a_notice = not said <= origins.get(new, {}).keys() or _is_on_a_notice_line(new, alignment)
        is_in_a_notice |= bool(
            new.cell and _SHARE_SAVED(new.cell.text, new.at) and new.key.lower() not in keys
        )
        if (stated := stated_count(new)) and stated[0] in OUTCOMES:
            continue  # `false_counts` judges it.
        count = _COUNT(new.exact)
        is_count = count is not None and int(count[1]) <= most
        # A wrapper sees the exit status of a run that failed, though the output does not give it.
        if count and int(count[1]) and _EXIT.search(around[: min(new.at, _NOTICE_REACH)]) and original.errors:
            is_count = True
        is_a_field = new.key and not new.after and not _COUNTING_KEY.search(new.key) and name(new.key) in keys
        if not is_in_a_notice and (is_a_field or not is_count):
            yield Distortion("invented", new.text, (new.span,))


def _is_on_a_notice_line(new: Value, alignment: Alignment) -> bool:
    """A line in brackets or between rules, in new words or with an arrow: `[squash: 4.8k → 512, 89% off]`."""
    line = alignment.compressed.rows[alignment.compressed.row_of(new)].line
    said = [word for word in plain_words(line.lower()) if word.isalpha()] if _FRAMED(line) else []
    known = sum(word in alignment.vocabulary.words for word in said)
    return bool(said) and (
        _BEFORE_AND_AFTER(line) is not None or (len(said) > 1 and known < _KNOWN_WORDS * len(said))
    )


def invented_errors(alignment: Alignment, _: Matches) -> Iterator[Distortion]:
    """A failure in new words, of an original that has none.

    `Build finished`
    `Error: linker ran out of memory`
    """
    is_untroubled = functools.cache(lambda: not _TROUBLE.search(alignment.original.text))
    for error in () if alignment.original.errors else alignment.compressed.errors:
        if _COUNTED.search(error.text):
            continue  # `false_counts` judges it.
        said = filter(str.isalpha, plain_words(error.text.lower()))
        known = [word in alignment.vocabulary.words for word in said]
        is_in_new_words = len(known) >= _FEWEST_WORDS and sum(known) / len(known) < _KNOWN_WORDS
        if is_in_new_words or (_FAILED.search(error.text) and is_untroubled()):
            yield Distortion("invented", error.text, (error.span,))
