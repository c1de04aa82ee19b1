"""Matches a number that stands with the name of its record, and has no other label than it had."""

import functools
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain

from headroom_probes.analyzer.facts.values import Value, path_of
from headroom_probes.analyzer.matching.limits import (
    LONGEST_CONTEXT,
    MOST_CANDIDATES,
    MOST_CELLS,
    MOST_NUMBERS,
)
from headroom_probes.analyzer.matching.matches import Findings, is_kept
from headroom_probes.analyzer.matching.nearby.records import (
    Record,
    Records,
    names_above,
    names_in,
    names_of,
    record_of,
)
from headroom_probes.analyzer.matching.numbers.in_row import RowSearch
from headroom_probes.analyzer.matching.numbers.labels import with_unit
from headroom_probes.analyzer.matching.terms import key_words, name, neighbour

_AMOUNT = re.compile(r"(.*\d)([A-Za-z%]{1,2})?", re.DOTALL)
_COUNTED = frozenset("BLWCFD")
"""Letters for what is counted, such as bytes or lines. `K`, `M` or `s` would change or add a claim."""
_SIZE = frozenset(("size", "byte", "length", "len"))
_CLAUSE_END = re.compile(r"[;|]|[,.] ")
_DIGITS = re.compile(r"\d+")
_STARTS_A_PATH = re.compile(r" ?[\w-]++[./]\w")
_AFTER_A_DAY, _DAY_WIDTH = re.compile(r"\b[A-Z][a-z]{2} [ \d]\d ++\Z").search, 10
"""What follows `Sep 16` is a time or a year, which counts nothing."""
_SHORTEST_ABBREVIATION = 3
"""`mem` stands for `memory`, but `m` for anything."""


def match_near_names(search: RowSearch) -> Findings:
    """Its row is told by the words near it, in whatever layout.

    `Package  Version` / `oven  1.58.0`
    `oven (1.58.0)`
    """
    matches = search.matches
    news = [new for new in search.compressed.all_numbers() if new not in search.misplaced]
    # One that has its match may still stand for a whole column, if no other has its label.
    labels = Counter(new.key or new.before for new in news)
    news = [new for new in news if new not in matches or labels[new.key or new.before] == 1]
    wanted = set(map(_amount, news))
    olds: dict[str, list[Value]] = {}
    for old in search.original.all_numbers():
        if old not in matches and (amount := _amount(old)) in wanted:
            olds.setdefault(amount, []).append(old)
    if olds:
        nearby = _Search(search, olds)
        for new in news:
            if _amount(new) in olds:
                yield from nearby.match(new)


def _amount(number: Value) -> str:
    """Its exact value without a unit, or the sign that pins a version."""
    return (found[1] if (found := _AMOUNT.fullmatch(number.exact)) else number.exact).removeprefix("==")


def _is_equal(old: Value, new: Value) -> bool:
    """Whether the values are the same, with a unit that may have come from the key or gone there."""
    (_, was), (_, now) = with_unit(old), with_unit(new)
    if was == now or (old.exact == new.exact and now == new.exact):
        return True
    if name(old.key) == "version" and new.exact == f"=={old.exact}":
        return True
    letter, key = new.exact.removeprefix(old.exact).replace("b", "B"), key_words(old.key)
    if letter not in _COUNTED or not old.exact.isdigit() or was != old.exact:
        return False
    return not key or key[-1][0] == letter.lower() or (letter == "B" and not _SIZE.isdisjoint(key))


def shape_of(number: Value) -> str:
    return _DIGITS.sub("0", number.exact)


def label_of(old: Value) -> tuple[str, ...]:
    """The words that say what it counts. The file or month in the next column does not."""
    if old.key:
        return with_unit(old)[0]
    if old.cell and _AFTER_A_DAY(old.cell.text, max(old.at - _DAY_WIDTH, 0), old.at):
        return ()
    rest = old.cell.text[old.at + len(old.text) :][:LONGEST_CONTEXT] if old.cell else ""
    word = old.after if neighbour(old.after) else old.before
    is_a_label = neighbour(word) and word.islower() and not _STARTS_A_PATH.match(rest) and "." not in word
    return key_words(word) if is_a_label else ()


def _abbreviates(said: tuple[str, ...], label: tuple[str, ...]) -> bool:
    return len(said) == len(label) > 0 and all(
        short == whole or (len(short) >= _SHORTEST_ABBREVIATION and whole.startswith(short))
        for short, whole in zip(said, label, strict=True)
    )


class _Search:
    def __init__(self, search: RowSearch, olds: dict[str, list[Value]]) -> None:
        self._search, self._matches, self._olds = search, search.matches, olds
        self._records = Records(search.original)
        self._above = functools.lru_cache(16)(lambda row: names_above(search.compressed, row))
        self._names = functools.lru_cache(16)(self._names_in_record)
        self._done: set[tuple[str, str]] = set()

    def match(self, new: Value) -> Findings:
        if not new.cell:
            return
        above = self._above(new.cell.row)
        for near in self._surroundings(new):
            for old in self._candidates(new, near) if new not in self._matches else ():
                record = record_of(old)
                is_its_record = _is_equal(old, new) and self._records.the_one(near, above, old.key, record)
                if is_its_record and self._has_its_label(old, new, near, record):
                    yield from self._search.keep(old, new)
                    return
        if new not in self._matches or is_kept(new, self._matches):
            yield from self._match_constant(new, near)

    def _names_in_record(self, record: Record) -> set[str]:
        row, path = record
        cells = self._search.compressed.rows[row].cells[:MOST_CELLS]
        return names_of(cell for cell in cells if cell.path == path[: len(cell.path)])

    def _surroundings(self, new: Value) -> Iterator[set[str]]:
        """The words of its row, and then those of its clause alone, in case rows were joined."""
        assert new.cell
        labels = names_in(" ".join((*path_of(new), new.key)))
        if len(new.cell.text) <= LONGEST_CONTEXT:
            yield self._names(record_of(new)) | labels
        before = new.cell.text[max(new.at - LONGEST_CONTEXT, 0) : new.at]
        after = new.cell.text[new.at : new.at + LONGEST_CONTEXT]
        clause = _CLAUSE_END.split(before)[-1] + _CLAUSE_END.split(after)[0]
        if clause != new.cell.text or len(clause) > LONGEST_CONTEXT:
            yield names_in(clause) | labels

    def _candidates(self, new: Value, near: set[str]) -> Iterator[Value]:
        """The unmatched numbers with its amount: all of a few, or else those beside its rarest word."""
        amount, records = _amount(new), self._records
        olds = self._olds[amount]
        if len(olds) > MOST_CANDIDATES:
            # Sorted, or a tie between words would be settled otherwise in each process.
            words = sorted(word for word in near if word in records.named)
            named = min((records.named[word] for word in words), key=len, default=set())
            few = sorted(named) if len(named) <= MOST_CANDIDATES else ()
            olds = [
                old for each in few for old in records.numbers[each][:MOST_NUMBERS] if _amount(old) == amount
            ]
        return (old for old in olds if old not in self._matches)

    def _has_its_label(self, old: Value, new: Value, near: set[str], record: Record) -> bool:
        records, label = self._records, label_of(old)
        others = [each for each in records.numbers[record][:MOST_NUMBERS] if each is not old]
        names = {name(word) for word in records.names[record]}
        # What stands beside it now, apart from the name of its record.
        beside = [
            with_unit(new)[0],
            *(key_words(word) for word in (new.before, new.after) if neighbour(word)),
        ]
        rival_labels = {label_of(each) for each in others} - {label, ()}
        if any(_abbreviates(said, rival) for said in beside for rival in rival_labels):
            return False
        if any(_abbreviates(said, label) for said in beside):
            return label not in map(label_of, others) or self._is_in_order(old, new, record)
        strange = [
            said for said in beside if said and "".join(said) not in names and not names.issuperset(said)
        ]
        if label and strange:
            return False
        said = {word for each in near for word in key_words(each)}
        if label and not said.issuperset(label):
            # A version, a date or a duration says what it is, if the record has only one.
            is_telling = shape_of(new) not in ("0", "-0", "0.0", "-0.0") and shape_of(old) not in map(
                shape_of, others
            )
            return (is_telling or (label == ("version",) and not others)) and bool(old.key)
        return not any(map(said.issuperset, rival_labels)) and self._is_in_order(old, new, record)

    def _is_in_order(self, old: Value, new: Value, record: Record) -> bool:
        """With no label of their own, numbers are told apart only by their order."""
        olds = self._records.numbers[record]
        news = self._search.compressed.numbers[self._search.compressed.row_of(new)]
        if max(len(olds), len(news)) > MOST_NUMBERS:
            return False
        if shape_of(new) not in ("0", "0.0") and shape_of(new) == shape_of(old):
            olds = [each for each in olds if shape_of(each) == shape_of(old)]
        before, after = (
            {*map(_amount, each)} for each in (olds[: olds.index(old)], olds[olds.index(old) + 1 :])
        )
        at = news.index(new)
        moved = chain(
            (each for each in news[:at] if _amount(each) in after - before),
            (each for each in news[at + 1 :] if _amount(each) in before - after),
        )
        return next(moved, None) is None

    def _match_constant(self, new: Value, near: set[str]) -> Findings:
        """A column that is the same in every row may be stated once, for the rows that are left.

        `host,port` / `elm,80` / `oak,80`
        `all have port 80` / `elm` / `oak`
        """
        records, search = self._records, self._search
        for key in sorted(self._labels(new)):
            rivals = records.with_key.get(key, set())
            if not key or len(rivals) < 2 or self._statements[key] > 1 or (key, new.exact) in self._done:
                continue
            if any(
                not rivals <= records.named[word] and not rivals.isdisjoint(records.named[word])
                for word in near
                if word in records.named
            ):
                continue  # It speaks of some rows only.
            self._done.add((key, new.exact))
            olds = [old for each in sorted(rivals) for old in records.numbers[each] if name(old.key) == key]
            if all(_is_equal(old, new) for old in olds):
                for old in olds:
                    if old not in self._matches and self._is_left(record_of(old)):
                        yield from search.keep(old, new)

    @functools.cached_property
    def _statements(self) -> Counter[str]:
        """How many numbers of the compressed text have each label."""
        return Counter(key for new in self._search.compressed.all_numbers() for key in self._labels(new))

    def _labels(self, new: Value) -> set[str]:
        """The words next to it. For a line's only number, also its first word: `port (all): 80`."""
        compressed = self._search.compressed
        row = compressed.row_of(new)
        first = new.key or (compressed.rows[row].line if len(compressed.numbers[row]) == 1 else "")
        return {name(word) for word in (new.key, new.before, new.after, *first.split(maxsplit=1)[:1])}

    @functools.cached_property
    def _all_names(self) -> set[str]:
        return names_of(cell for row in self._search.compressed.rows for cell in row.cells)

    def _is_left(self, record: Record) -> bool:
        """Whether the compressed text still has a word that only this record has."""
        return any(
            len(self._records.named[word]) == 1 for word in self._records.names[record] & self._all_names
        )
