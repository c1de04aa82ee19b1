"""Questions about a number and its row that take both texts to answer. None depends on the matches so far."""

import functools
import re

from headroom_probes.analyzer.facts.values import Value
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.features import NAME_WEIGHT, digits_of
from headroom_probes.analyzer.matching.limits import LONGEST_LINE
from headroom_probes.analyzer.matching.numbers.index import RowIndex
from headroom_probes.analyzer.matching.numbers.labels import affinity, names
from headroom_probes.analyzer.matching.rows import SAME, SIMILAR, RowPair
from headroom_probes.analyzer.matching.terms import key_words, name, neighbour, words

_EMPTY_CELL = re.compile(r"[,;|\t] *+(?=[,;|\t].*\w)")
_LONGEST_ROW = 5000
"""In characters. A longer line is not a row of a table that somebody reads."""
_MOST_NEIGHBOURS = 50
"""The numbers or rows that are searched for a label that moved: it does not move far."""


class RowChecks:
    def __init__(self, alignment: Alignment) -> None:
        self._original, self._compressed = alignment.original, alignment.compressed
        self._rows = alignment.rows
        self.is_same_row = functools.lru_cache(1)(self._is_same_row)

    def is_best(self, old: Value, new: Value, pair: RowPair, to_beat: int, *, is_in_place: bool) -> bool:
        """Whether the label of `new` points to `old`, which has its value, before any number that has not."""
        score = affinity(old, new)
        if score != to_beat:
            return score > to_beat
        is_in_place = is_in_place or (old.cell is not None and old.cell.role == "item")
        if is_in_place and (score or self._needs_no_label(old, new, pair)):
            return True
        # The original may be a table that was not read as one.
        is_a_column = bool(new.key) and not (score or old.key) and name(new.key) not in self.number_keys
        is_likely = is_a_column and pair.similarity >= SIMILAR
        return is_likely and self._header_words.issuperset(key_words(new.key))

    def _is_same_row(self, pair: RowPair) -> bool:
        """Whether the rows are alike enough, numbers aside, for a difference in numbers to be a change."""
        exacts = {each for new in pair.numbers for each in (new.exact, digits_of(new.exact))}
        exacts.update(word for new in pair.numbers if " " in new.text for word in words(new.text))
        others = {key: weight for key, weight in pair.features.items() if key.split("\t")[-1] not in exacts}
        ids = (
            feature for feature, weight in pair.features.items() if weight >= NAME_WEIGHT and "\t" in feature
        )
        has_its_id = any(self._rows.rows_with.get(each) == [pair.origin] for each in ids)
        origin = self._rows.features[pair.origin]
        return pair.similarity >= SAME or has_its_id or self._rows.share(others, origin) >= SAME

    def is_relabelled(self, old: Value, new: Value, pair: RowPair, index: RowIndex) -> bool:
        """Whether another word replaced the one that said what is counted: `3 passed`, `3 failed`."""
        was, now = neighbour(old.after), neighbour(new.after)
        if not was or not now or was.startswith(now) or now.startswith(was):
            return False
        new_labels = (neighbour(each.after) for each in pair.numbers[:_MOST_NEIGHBOURS])
        if now in index.by_name and was in new_labels:
            return True
        is_gone = pair.features.keys().isdisjoint((old.after.lower(), was))
        return is_gone and self._rows.features[pair.origin].keys().isdisjoint((new.after.lower(), now))

    def _needs_no_label(self, old: Value, new: Value, pair: RowPair) -> bool:
        row = self._original.rows[pair.origin]
        is_after_a_gap = row.after_gap and old.cell and old.cell.start >= row.after_gap
        if old.key and not new.key and row.header and len(row.line) < _LONGEST_ROW and not is_after_a_gap:
            # The same cells in the same order under the same header, in a layout that no reader knows.
            line = self._compressed.rows[pair.row].line
            is_shifted = len(_EMPTY_CELL.findall(row.line)) > len(_EMPTY_CELL.findall(line[:_LONGEST_ROW]))
            is_same = words(row.line) == words(line) and not is_shifted
            return is_same and tuple(words(row.header.text)) in self._compressed_lines
        if old.key and (new.key or not all(word in pair.features for word in words(old.key))):
            return False
        labels = [word.lower() for word in (old.before, old.after) if neighbour(word)]
        if not labels and not old.exact[-1].isdigit() and not names(new):
            return True  # Its unit is its label.
        # With no word next to it, any word of its row will do.
        labels = labels or [word for word in words(row.line[:LONGEST_LINE]) if word.isalpha()]
        return pair.similarity >= SIMILAR and (not labels or any(word in pair.features for word in labels))

    def lost_its_name(self, pair: RowPair) -> bool:
        """Whether a lone number lost the only words that told its row from others with the same label."""
        rows, label = self._rows, pair.numbers[0].key
        if len(pair.numbers) > 1 or not label or len(rows.rows_with.get(name(label), ())) < 2:
            return False
        row_names = [each for each, weight in rows.features[pair.origin].items() if weight >= NAME_WEIGHT]
        parts = rows.by_origin[pair.origin][:_MOST_NEIGHBOURS]
        is_named = any(feature in each.features for each in parts for feature in row_names)
        return not is_named and any(len(rows.rows_with[feature]) == 1 for feature in row_names)

    @functools.cached_property
    def parent_keys(self) -> set[str]:
        """The keys of the original that have others under them."""
        paths = {cell.path for row in self._original.rows for cell in row.cells}
        return {part for path in paths for part in path}

    @functools.cached_property
    def number_keys(self) -> set[str]:
        return {name(number.key) for number in self._original.all_numbers() if number.key}

    @functools.cached_property
    def _header_words(self) -> set[str]:
        """The words on lines that have no numbers, as a table's header has none."""
        rows = (row for index, row in enumerate(self._original.rows) if index not in self._original.numbers)
        lines = {row.line[:LONGEST_LINE] for row in rows if not row.is_record}
        return {word for line in lines for word in key_words(line)}

    @functools.cached_property
    def _compressed_lines(self) -> set[tuple[str, ...]]:
        return {tuple(words(row.line)) for row in self._compressed.rows if row.line}
