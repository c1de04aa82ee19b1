"""Tells a number that contradicts the one whose place it took from one that only differs."""

import functools
import re
from collections import defaultdict
from itertools import islice

from headroom_probes.analyzer.facts.values import Value, path_of
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.distortions.scope import is_rough, names_a_part, qualifiers
from headroom_probes.analyzer.matching.distortions.stated import OUTCOMES, stated_count
from headroom_probes.analyzer.matching.distortions.units import measure_of
from headroom_probes.analyzer.matching.features import NAME_WEIGHT, Features
from headroom_probes.analyzer.matching.limits import LONGEST_LINE, MOST_CANDIDATES, MOST_CELLS, MOST_NUMBERS
from headroom_probes.analyzer.matching.numbers.labels import affinity
from headroom_probes.analyzer.matching.terms import name, neighbour, words
from headroom_probes.analyzer.model.verdicts import Distortion

_OFFSET = re.compile(r":\d\d[.\d]*+[+-](?!00:?00)\d\d:?\d\d$")
has_a_date = re.compile(r"\d{4}[-:]\d\d?[-:]\d").match
_FRACTION = re.compile(r"\d++/\d++").fullmatch
_NAME_FOLLOWS = re.compile(r" ++\w++[./-]\w").match
_TALLY = re.compile(
    r"(?<!\S)[(\[](?:[x×+L]|line )?\d{1,3}[x×]?[)\]]|(?<![\w.])(?:[x×] ?\d{1,4}|\d{1,4}[x×])(?![\w.])"
    r"|(?<=\d[-–])\d{1,4}(?![\w.-])"
)
"""How compressors write a count, a line number or the end of a range. A longer one may be a size or id."""
_TALLY_REACH = 12
_SAME_CONTEXT = 12
"""This many characters around a number are not the same by chance."""
_AMOUNT = re.compile(r"([^\d]*+[\d.]++)([^\d]*+)").fullmatch


def changed_number(old: Value, new: Value) -> Distortion:
    with_label = f"{old.key or old.before} {old.text} {old.after}".strip()
    return Distortion("altered", new.text, (new.span,), with_label if old.text == new.text else old.text)


def is_comparable(old: Value, new: Value) -> bool:
    """Whether both are in one notation, so that they cannot both be right.

    `10:11:59` as `+47s`, or `500m` as `0.5`, may be true in a way that we cannot check.
    """
    things = [stated[0] for each in (old, new) if (stated := stated_count(each))]
    if things and (names_a_part(new) > names_a_part(old) or len({each in OUTCOMES for each in things}) > 1):
        return False  # It counts a part, or files where the other counts errors.
    if is_rough(new) > is_rough(old) or _is_a_copy(new, old):
        return False
    if old.exact == new.exact and (stated := stated_count(new)) and stated[0] in OUTCOMES and not new.key:
        return False  # `1 todo` may be `1 skipped`. `false_counts` checks it against all of the original.
    if old.exact == new.exact:
        return _form(old) == "amount" or old.text != new.text  # Its label or its spelling changed.
    if _form(old) != _form(new) or new.exact.removeprefix("==") == old.exact:
        return False
    if _counts_something_else(old, new):
        return False
    if _form(old) != "amount":
        is_another_zone = new.exact.endswith("z") and _OFFSET.search(old.exact)
        return bool(is_another_zone) or new.exact.rstrip("z") not in old.exact
    if old.exact.count(".") > 1 and old.exact.startswith(new.exact.lstrip("^") + "."):
        return False  # Version 4.22.3 is a 4.22.
    if new.exact == f"-{old.exact}" and (stated := stated_count(old)) and stated[0] == "deletions":
        return False
    was, now = _AMOUNT(old.exact), _AMOUNT(new.exact)
    if not was or not now or was[2] == now[2]:
        return True
    measures = measure_of(old), measure_of(new)
    if was[1] == now[1] and not now[2]:
        # Its unit went, and not into its key or the next word.
        return measures[0] != measures[1] and was[2] != "B" and was[2].lower() != new.after.lower()
    if was[1] == now[1]:
        # A unit that was added or spelled shorter is the same unit, but `m` is not `ms`.
        short, long = sorted((was[2].lower(), now[2].lower()), key=len)
        return not long.startswith(short) or (short, long) == ("m", "ms")
    # Only the units that we can convert can be checked.
    has_its_key = bool(old.key) and name(old.key) == _label(new)
    return measures[1] != "" and (measures[0] == measures[1] or (not was[2] and has_its_key))


def _counts_something_else(old: Value, new: Value) -> bool:
    """The new one is set apart as a tally, or has a noun of its own.

    `app.ts:348`
    `app.ts (8)`, `8x app.ts`, `app.ts: 8 hits`
    """
    if _is_a_tally(new) and not _is_a_tally(old):
        return True
    if stated_count(new) and not stated_count(old) and not affinity(old, new):
        return True
    if neighbour(new.after) in ("", neighbour(old.after), name(old.key)):
        return False
    is_in_brackets = new.cell is not None and new.cell.text[new.at - 1 : new.at] in ("(", "[")
    is_a_count = new.exact.isdecimal() and not _NAME_FOLLOWS(*_after(new))
    return is_in_brackets or affinity(old, new) == 1 or bool(is_a_count and not measure_of(new))


def _is_a_copy(new: Value, old: Value) -> bool:
    """The line of the old number has the new one too, with the same text on both sides."""
    text, end = _after(new)
    context = text[max(new.at - _SAME_CONTEXT, 0) : end + _SAME_CONTEXT]
    if old.key or old.exact == new.exact or len(context) < len(new.text) + _SAME_CONTEXT:
        return False
    around = _after(old)[0][max(old.at - LONGEST_LINE, 0) : old.at + LONGEST_LINE]
    return context in around


def _after(number: Value) -> tuple[str, int]:
    return number.cell.text if number.cell else "", number.at + len(number.text)


def _is_a_tally(number: Value) -> bool:
    text, start = _after(number)[0], max(number.at - _TALLY_REACH, 0)
    found = _TALLY.finditer(text, start, number.at + _TALLY_REACH)
    return any(each.start() <= number.at < each.end() for each in found)


def _form(number: Value) -> str:
    if has_a_date(number.exact):
        return "date"
    return "time" if ":" in number.exact else "fraction" if _FRACTION(number.exact) else "amount"


class OtherRows:
    """Tells whether a number may belong to another row of the original than the one it was paired with."""

    def __init__(self, alignment: Alignment) -> None:
        self._alignment = alignment

    def may_explain(self, old: Value, new: Value) -> bool:
        """The original has this value in a place that the new row's names do not rule out."""
        original, rows = self._alignment.original, self._alignment.rows
        row = original.row_of(old)
        if self._has_a_new_name(old, new) or self._lost_its_neighbours(old, new):
            return True
        said, own = self._features.get(new, {}), rows.features[row]
        if stated_count(new) and not old.key and self._counts_a_part(old, new):
            return True
        equal = (
            self._equal.get((_label(new), new.exact), []) if _label(new) and old.exact != new.exact else []
        )
        for twin in (each for each in equal[:MOST_NUMBERS] if original.row_of(each) == row):
            # Its own row has it under this label, and no parent tells the two apart.
            parent = path_of(old)[-1:]
            if parent == path_of(twin)[-1:] or not parent or parent[0].lower() not in said:
                return True
        others = [
            original.row_of(each) for each in self._equal.get((_label(old), new.exact), [])[:MOST_CANDIDATES]
        ]
        if row in others:
            return False
        for other in (rows.features[each] for each in others):
            names_it = any(weight >= NAME_WEIGHT and each in said for each, weight in _only(other, own))
            if names_it or not any(each in said for each, _ in _only(own, other)):
                return True
        return False

    def _counts_a_part(self, old: Value, new: Value) -> bool:
        """`web: 2 files` for `33 files`. `false_counts` judges it."""
        was, now = (words(_after(each)[0][:LONGEST_LINE]) for each in (old, new))
        is_same_line = [*filter(str.isalpha, was)] == [*filter(str.isalpha, now)]
        row = self._alignment.rows.features[self._alignment.original.row_of(old)]
        return not is_same_line and any(word not in row for word in qualifiers(new, self._alignment))

    def _has_a_new_name(self, old: Value, new: Value) -> bool:
        """`6 broken` for `6 failed` in a row of counts. Not so a word that we know, or the original has."""
        is_known = (
            new.after.lower() in self._alignment.vocabulary.words or stated_count(new) or measure_of(new)
        )
        if old.text != new.text or not new.after or new.key or is_known:
            return False
        original = self._alignment.original
        return any(map(stated_count, original.numbers[original.row_of(old)][:MOST_NUMBERS]))

    def _lost_its_neighbours(self, old: Value, new: Value) -> bool:
        """Its own row has it, and no label says that it is the other: `7 app.log` of `7 2031 app.log`."""
        if new.key or old.key or old.exact == new.exact or not new.cell:
            return False
        has_a_label = new.before and neighbour(new.before) == neighbour(old.before)
        if has_a_label or (new.after and not _NAME_FOLLOWS(new.cell.text, new.at + len(new.text))):
            return False
        original, compressed = self._alignment.original, self._alignment.compressed
        olds, news = original.numbers[original.row_of(old)], compressed.numbers[compressed.row_of(new)]
        return len(olds) != len(news) and any(each.exact == new.exact for each in olds[:MOST_CELLS])

    @functools.cached_property
    def _equal(self) -> dict[tuple[str, str], list[Value]]:
        """The original's numbers, by label and value."""
        found = defaultdict(list)
        for old in self._alignment.original.all_numbers():
            found[_label(old), old.exact].append(old)
        return found

    @functools.cached_property
    def _features(self) -> dict[Value, Features]:
        return {new: pair.features for pair in self._alignment.rows.pairs for new in pair.numbers}


def _label(number: Value) -> str:
    return name(number.key or number.before or number.after)


def _only(features: Features, others: Features) -> list[tuple[str, float]]:
    return [(each, weight) for each, weight in islice(features.items(), MOST_NUMBERS) if each not in others]
