"""Matches the numbers of a compressed row with those of the row that it came from."""

import functools
import re
from itertools import chain, islice

from headroom_probes.analyzer.facts.values import Value, path_of
from headroom_probes.analyzer.formats.document import Cell
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.features import NAME_WEIGHT
from headroom_probes.analyzer.matching.limits import MOST_CANDIDATES, MOST_NUMBERS
from headroom_probes.analyzer.matching.matches import Findings, Match, Matches, both, first_unmatched
from headroom_probes.analyzer.matching.numbers import labels
from headroom_probes.analyzer.matching.numbers.checks import RowChecks
from headroom_probes.analyzer.matching.numbers.index import RowIndex
from headroom_probes.analyzer.matching.numbers.labels import affinity, is_bare, names
from headroom_probes.analyzer.matching.rows import NEARLY_SAME, SIMILAR, RowPair
from headroom_probes.analyzer.matching.terms import name, words

_CLAUSE_END = re.compile(r"[;|)]|\. ")
_SHORTEST_SERIES = 100
"""From this many bare numbers on, a row is a series, and not a line whose labels were lost."""
_LONGEST_CLAUSE = 100
"""How many characters before a number are read for the name of its row."""


class RowSearch:
    def __init__(self, alignment: Alignment, matches: Matches) -> None:
        self.original, self.compressed = alignment.original, alignment.compressed
        self.rows, self.matches, self._checks = alignment.rows, matches, RowChecks(alignment)
        self.index = functools.lru_cache(64)(lambda row: RowIndex(alignment.original.numbers.get(row, [])))
        self.in_place_of: dict[Value, list[Value]] = {}
        """For a new number that matched nothing, the old ones whose place it may have taken."""
        self.misplaced: set[Value] = set()
        """New numbers that name a row where the value is another. No later step may match them."""

    def match(self, pair: RowPair) -> Findings:
        """Most rows have the same numbers under the same labels. The others are searched step by step."""
        olds, news = self.original.numbers.get(pair.origin, []), pair.numbers
        lost_its_name = self._checks.lost_its_name(pair)
        may_be_same = pair.similarity >= 1 and len(olds) == len(news) and not lost_its_name
        if may_be_same and all(map(labels.is_same, olds, news)):
            for old, new in zip(olds, news, strict=True):
                if new not in self.matches:
                    yield from self.keep(old, new)
            return
        yield from self._match_series(olds, pair)
        yield from self._match_by_row_names(pair)
        if not lost_its_name:
            yield from self._match_cells(pair)
            yield from self._match_by_labels(pair)
        yield from self._match_units_in_keys(pair)

    def keep(self, old: Value, new: Value) -> tuple[Match, ...]:
        """The matches for two equal numbers. There are none if their spelling counts and differs."""
        if old.text != new.text and labels.is_misspelled(old, new):
            self.in_place_of[new] = [old]
            return ()
        if old.before != new.before and self._follows_another_name(old, new):
            return ()
        was = self.original.rows[self.original.row_of(old)].layout
        now = self.compressed.rows[self.compressed.row_of(new)].layout
        found = both(old, new, "verbatim" if old.text == new.text and was is now else "reformatted")
        return found[1:] if old in self.matches else found

    def _follows_another_name(self, old: Value, new: Value) -> bool:
        """Whether the word before it now is one that only another row has, before another number."""
        rows = self.rows.rows_with.get(new.before.lower(), [])
        if len(rows) != 1 or rows[0] == self.original.row_of(old) or old.before in ("", new.after):
            return False
        rivals = self.original.numbers.get(rows[0], [])[:MOST_NUMBERS]
        values = [each.exact for each in rivals if each.before == new.before]
        return bool(values) and new.exact not in values

    def _match_series(self, olds: list[Value], pair: RowPair) -> Findings:
        """In a long row of bare numbers, only their order tells them apart.

        `3 1 4 1 5 9 2 6 …`
        `3 1 4 9 2 6 …`: the second 1 and the 5 are lost.
        """
        is_long = len(pair.numbers) >= _SHORTEST_SERIES and pair.similarity >= SIMILAR
        if is_long and all(map(is_bare, chain(olds[1:-1], pair.numbers[1:-1]))):
            for new, old in self.index(pair.origin).order.opposites(pair.numbers).items():
                is_free = old not in self.matches and new not in self.matches
                if is_free and is_bare(old) and is_bare(new) and old.text == new.text:
                    yield from self.keep(old, new)

    def _match_by_row_names(self, pair: RowPair) -> Findings:
        """Where rows were joined, each number belongs to the row that is named last before it.

        `elm cpu=3` / `oak cpu=7`
        `elm cpu=3; oak cpu=7`
        """
        if len(pair.numbers) < 2 or pair.similarity > NEARLY_SAME or len(self.original.rows) < 2:
            return
        named = {new: self._row_named_before(new) for new in pair.numbers if new not in self.matches}
        for new, row in named.items() if len(set(named.values()) - {-1}) > 1 else ():
            olds = [old for old in dict.fromkeys(self.index(row).named_like(new)) if affinity(old, new)]
            if len(olds) == 1 and olds[0].exact == new.exact:
                yield from self.keep(olds[0], new)
            if len(olds) == 1 and new not in self.matches:
                self.in_place_of[new] = olds
                self.misplaced.add(new)

    def _row_named_before(self, new: Value) -> int:
        """The original row that alone has the last name in the number's clause, or -1."""
        if not (cell := new.cell):
            return -1
        *earlier, clause = _CLAUSE_END.split(cell.text[max(new.at - _LONGEST_CLAUSE, 0) : new.at])
        starts_the_cell = not earlier and new.at <= _LONGEST_CLAUSE
        for word in reversed(words(f"{cell.key} {clause}" if starts_the_cell else clause)):
            rows = self.rows.rows_with.get(word, [])
            if len(rows) == 1 and self.rows.features[rows[0]][word] >= NAME_WEIGHT:
                return rows[0]
        return -1

    def _match_cells(self, pair: RowPair) -> Findings:
        """A cell that is the same under the same key keeps all the numbers in its text.

        `{"size": "3 of 8 GB"}`
        `size: 3 of 8 GB`
        """
        index = self.index(pair.origin)
        cells: dict[Cell, list[Value]] = {}
        for new in pair.numbers if index.by_cell else ():
            if new.cell and new.cell.key and new not in self.matches:
                cells.setdefault(new.cell, []).append(new)
        for cell, news in cells.items():
            same = index.by_cell.get((name(cell.key), cell.text), {})
            if news[0].key == cell.key and index.has_key(name(cell.key)):
                path = index.path_for(news[0], pair.cells, self._checks.parent_keys)
                options = [each for each in islice(same, MOST_NUMBERS) if each.path == path]
            else:
                options = sorted(islice(same, MOST_NUMBERS), key=lambda old: old.path[-1:] != cell.path[-1:])
            old_cell = next((each for each in options if same[each][0] not in self.matches), None)
            if old_cell and len(same[old_cell]) == len(news):
                for old, new in zip(same.pop(old_cell), news, strict=True):
                    yield from self.keep(old, new)

    def _match_by_labels(self, pair: RowPair) -> Findings:
        """Matches a number by its key and parent, or else by the words next to it.

        `{"limits": {"cpu": 2}, "requests": {"cpu": 1}}`
        `requests.cpu=1 limits.cpu=2`
        """
        index = self.index(pair.origin)
        opposite: dict[Value, Value] | None = None
        for new in pair.numbers:
            if new in self.matches or new in self.misplaced:
                continue
            if new.key and index.has_key(key := name(new.key)):
                if (path := index.path_for(new, pair.cells, self._checks.parent_keys)) is None:
                    continue
                olds = index.by_field[key, path]
                if len(olds) == 1 or (olds[0].cell and olds[0].cell.key == olds[0].key):
                    old = first_unmatched(index.by_field_and_value.get((key, path, new.exact)), self.matches)
                    if old and not self._checks.is_relabelled(old, new, pair, index):
                        yield from self.keep(old, new)
                        continue
                    if not new.after and self._checks.is_same_row(pair):
                        self.in_place_of[new] = olds
                        continue
            if opposite is None:
                opposite = index.order.opposites(pair.numbers)
            yield from self._match_by_words(new, pair, index, opposite.get(new))

    def _match_by_words(self, new: Value, pair: RowPair, index: RowIndex, opposite: Value | None) -> Findings:
        """Weighs the best old number with this value against the best with another, its rival.

        `3 passed, 2 failed`
        `2 passed`: there is a 2, but the label points to the 3, which is so altered.
        """
        first_unmatched(index.by_value.get(new.exact), self.matches)
        nearby = [opposite] if opposite else []
        nearby += (*islice(index.by_value.get(new.exact, ()), MOST_CANDIDATES), *index.named_like(new))
        equal = (each for each in nearby if each.exact == new.exact)
        old = max(equal, key=lambda each: (affinity(each, new), each not in self.matches), default=None)
        rivals = [each for each in dict.fromkeys(nearby) if each.exact != new.exact]
        rival = max(rivals, key=lambda each: affinity(each, new), default=None)
        to_beat = affinity(rival, new) if rival else 0
        replaced = None
        if old and self._checks.is_relabelled(old, new, pair, index):
            replaced = old
        elif old and self._checks.is_best(old, new, pair, to_beat, is_in_place=old is opposite):
            yield from self.keep(old, new)
        elif rival and (to_beat > 1 or (to_beat and sum(affinity(each, new) > 0 for each in rivals) == 1)):
            replaced = rival
        elif rival and rival is opposite:
            is_like = not (names(rival) or names(new)) and rival.text.isalnum() == new.text.isalnum()
            differs_in_sign = rival.exact.lstrip("-") == new.exact.lstrip("-")
            replaced = rival if to_beat or is_like or differs_in_sign else None
        elif old and old.key and new.key and name(new.key) in self._checks.number_keys:
            replaced = old
        if replaced and self._checks.is_same_row(pair):
            self.in_place_of[new] = [replaced]

    def _match_units_in_keys(self, pair: RowPair) -> Findings:
        """A unit may move between a key and its value.

        `host: elm` / `latency_ms: 35`
        `host: elm` / `latency: 35ms`
        """
        news = {labels.with_unit(new): new for new in pair.numbers if new.key and new not in self.matches}
        for spelling, new in news.items():
            for old in self.index(pair.origin).by_value_with_unit.get(spelling, ()):
                is_free = old not in self.matches and new.exact != old.exact
                if is_free and path_of(old)[-1:] == path_of(new)[-1:]:
                    yield from self.keep(old, new)
