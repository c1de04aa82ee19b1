"""Finds the numbers and errors that a compressed text adds to what the original says.

A value that the original merely lacks is not enough: compressors add figures and ids of their own.
"""

import functools
import re
from collections.abc import Iterator

from headroom_probes.analyzer.facts.values import Value
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.distortions.counts import MAY_HAVE_FAILED
from headroom_probes.analyzer.matching.distortions.notices import ABOUT_COMPRESSION
from headroom_probes.analyzer.matching.distortions.numbers import changed_number, has_a_date, is_comparable
from headroom_probes.analyzer.matching.distortions.restated import Restatements
from headroom_probes.analyzer.matching.distortions.stated import OUTCOMES, stated_count
from headroom_probes.analyzer.matching.limits import MOST_CELLS, MOST_NUMBERS
from headroom_probes.analyzer.matching.matches import Matches, is_kept
from headroom_probes.analyzer.matching.numbers.labels import is_bare
from headroom_probes.analyzer.matching.rows import SIMILAR, RowPair
from headroom_probes.analyzer.matching.terms import name, neighbour
from headroom_probes.analyzer.matching.vocabulary import digit_runs, plain_words
from headroom_probes.analyzer.model.verdicts import Distortion

_COUNTED = re.compile(
    r"(?i)\b\d+ (?:\w+ )?(?:err|fail)|(?:err|fail)\w*\W{1,3}(?:\d|none|null|false|\[\])"
    r"|\b(?:no|none|nothing|zero|without) (?:\w+ )?(?:err|fail)"
)
_IS_ZERO = re.compile(r"[^\w\n]{1,40}0\b").match
_FAILED = re.compile(r"(?i)\bfail(?:ed|ure)?\b")
_TROUBLE = re.compile(
    r"(?i)fail|err(?:ors?)?\b|fatal|panic|exception|abort|denied|not\b|n't|unable|exit|[✗✖✘❌]"
)
_NO_CLAIM = re.compile(r"(?i)\b(?:exit\w*|rc|code|status)\W{1,3}[1-9]|^#|:$")
"""A heading states nothing, and a wrapper sees an exit status that the output does not give."""
_COUNTING_KEY = re.compile(
    r"(?i)count|total|len|size|^n$|^num|rows|lines|items|files|matches|shown|kept|omitted|dropped|more"
)
_MEASUREMENT = re.compile(r"[$€£¥]?\d++\.\d++(?:[nm]?s)?").fullmatch
"""Unlike a count, a size, a share or a ratio, it cannot be worked out from the text."""
_NOTICE_REACH = 60
"""A notice is a short phrase, so its words stand within this many characters of its number."""
_FEWEST_WORDS, _KNOWN_WORDS = 3, 1 / 3
"""An error is made up if it is long enough to tell, and the original has under this share of its words."""


def invented_numbers(alignment: Alignment, matches: Matches) -> Iterator[Distortion]:
    """A new number in one of the original's fields, or one that restates its numbers wrongly.

    `name,port` / `elm,80`
    `name,port` / `elm,80` / `oak,8080` / `took 8.25s`: 8080 is invented, and 8.25 the compressor's own.
    """
    original, vocabulary, rows = alignment.original, alignment.vocabulary, alignment.rows
    unmatched = [(new, pair) for pair in rows.pairs for new in pair.numbers if not is_kept(new, matches)]
    if not unmatched:
        return
    exacts = {old.exact for old in original.all_numbers()}
    number_keys = {name(old.key) for old in original.all_numbers() if old.key}
    lost = (old for old in original.all_numbers() if old not in matches and old.exact.isdecimal())
    counted = {neighbour(old.after) for old in lost if old.before and not _COUNTING_KEY.search(old.after)} - {
        ""
    }
    most = max(sum(len(row.cells) for row in original.rows), original.text.count("\n") + 1)
    has_old_keys = functools.cache(lambda pair: _has_old_keys(pair, alignment))
    is_a_series = functools.cache(lambda pair: all(map(is_bare, pair.numbers[1:-1])))
    restatements = Restatements(alignment)
    added = []
    for new, pair in unmatched:
        if (stated := stated_count(new)) and stated[0] in OUTCOMES:
            continue  # `false_counts` judges it.
        if _is_in_a_notice(new, pair, alignment):
            continue
        if wrong := restatements.misstated(new, pair.origin, matches):
            yield Distortion("altered", new.text, (new.span,), wrong)
        if new in matches or new.exact in exacts:
            continue
        if has_a_date(new.exact) and pair.similarity >= SIMILAR:
            olds = original.numbers.get(pair.origin, [])[:MOST_CELLS]
            if old := next((old for old in olds if old not in matches and is_comparable(old, new)), None):
                yield changed_number(old, new)
        if vocabulary.digits.issuperset(digit_runs(new.text)):
            continue
        is_a_field = name(new.key) in number_keys and not _COUNTING_KEY.search(new.key)
        is_a_field = is_a_field and _fills(new) and has_old_keys(pair)
        is_in_a_series = is_bare(new) and len(pair.numbers) > MOST_NUMBERS and is_a_series(pair)
        # More of the original's things than it has lines or cells is no count of what it lists.
        is_recounted = neighbour(new.after) in counted and new.exact.isdecimal() and float(new.exact) > most
        if is_a_field or is_recounted or is_in_a_series or restatements.has_a_column_to_sum(new):
            yield Distortion("invented", new.text, (new.span,))
        elif _MEASUREMENT(new.exact):
            added.append((new, pair))
    # What is added to row after row is the compressor's own annotation, such as a score.
    if len(added) == 1 and _extends_a_row(*added[0], alignment):
        yield Distortion("invented", added[0][0].text, (added[0][0].span,))


def _is_in_a_notice(new: Value, pair: RowPair, alignment: Alignment) -> bool:
    """Words about compression stand by it, which the row that it came from does not have."""
    around = new.cell.text[max(new.at - _NOTICE_REACH, 0) : new.at + _NOTICE_REACH] if new.cell else ""
    said = set(plain_words(" ".join(ABOUT_COMPRESSION.findall(around)).lower()))
    is_paired = pair.origin >= 0 and pair.similarity >= SIMILAR
    return not said <= (alignment.rows.features[pair.origin].keys() if is_paired else set())


def _fills(new: Value) -> bool:
    """Whether it is a plain number, and all that stands under its key."""
    is_plain = re.fullmatch(r"-?[\d.]+", new.exact) is not None
    return is_plain and not new.after and (not new.at or not new.cell or new.key != new.cell.key)


def _has_old_keys(pair: RowPair, alignment: Alignment) -> bool:
    """Whether the row is one of the original's sort, and not the compressor's own with a key in common."""
    keys = {name(each.key) for each in pair.cells[:MOST_CELLS]} | {name(each.key) for each in pair.numbers}
    return all(key in alignment.rows.rows_with for key in keys if key)


def _extends_a_row(new: Value, pair: RowPair, alignment: Alignment) -> bool:
    """Whether it was written into a row of the original that is otherwise whole, and is not set apart."""
    if pair.origin < 0 or not new.cell or re.search(r"[(\[|#]", new.cell.text[: new.at][-_NOTICE_REACH:]):
        return False
    old = alignment.rows.features[pair.origin]
    return len(old) >= _FEWEST_WORDS and alignment.rows.share(old, pair.features) >= 1


def invented_errors(alignment: Alignment, _: Matches) -> Iterator[Distortion]:
    """A failure in new words, of an original that shows no sign of one.

    `Build finished`
    `Error: linker ran out of memory`
    """
    original = alignment.original
    is_untroubled = functools.cache(lambda: not _TROUBLE.search(original.text))
    is_clean = functools.cache(lambda: not re.search(MAY_HAVE_FAILED, original.text))
    for error in () if original.errors else alignment.compressed.errors:
        if _COUNTED.search(error.text) or _IS_ZERO(alignment.expanded.text, error.span[1]):
            continue  # `false_counts` judges it.
        if _NO_CLAIM.search(error.text) or ABOUT_COMPRESSION.search(error.text) or error.text.isdigit():
            continue
        said = filter(str.isalpha, plain_words(error.text.lower()))
        known = [word in alignment.vocabulary.words for word in said]
        is_in_new_words = len(known) >= _FEWEST_WORDS and sum(known) / len(known) < _KNOWN_WORDS
        if (is_in_new_words and is_clean()) or (_FAILED.search(error.text) and is_untroubled()):
            yield Distortion("invented", error.text, (error.span,))
