"""Finds, for each row of the compressed text, the row of the original that it came from.

`{"host": "elm", "cpu": 3}` / `{"host": "oak", "cpu": 7}`
`oak,3`: this came from the second row, since a name says more than a number.
"""

import functools
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable

import msgspec

from headroom_probes.analyzer.facts.parsed import ParsedText
from headroom_probes.analyzer.facts.values import Value, path_of
from headroom_probes.analyzer.formats.document import Cell, Path
from headroom_probes.analyzer.matching.features import NAME_WEIGHT, Features, features_of, labelled
from headroom_probes.analyzer.matching.limits import MOST_CANDIDATES

SIMILAR, SAME, NEARLY_SAME = 0.5, 0.6, 0.9
"""How alike two rows must be: to trust a match between them, to call a difference a change, and to rule out
that anything was joined to the row. Each claim does more harm than the last if it is wrong."""
_SPLIT_BELOW, _GAIN_OF_A_SPLIT = 0.7, 0.2
"""A row that fits this badly is tried in parts, which are kept only if they fit clearly better."""
_FEWEST_CANDIDATES, _WIDEST_INTERSECTION = 3, 2000
"""If rare features give fewer rows than this, common ones are intersected, unless that costs too much."""


class RowPair(msgspec.Struct, gc=False, eq=False):
    """A compressed row, or the part of it under one key, and the original row that is most like it."""

    row: int
    cells: list[Cell]
    numbers: list[Value]
    features: Features
    origin: int = -1
    """The index of that original row. -1: there is none."""
    similarity: float = 0
    """The share of its features that the original row has too."""


class RowPairs:
    def __init__(
        self, original: ParsedText, compressed: ParsedText, rows: Iterable[int], kept: set[int]
    ) -> None:
        """Pairs these rows of the compressed text. The original's `kept` rows stand there unchanged."""
        self._original, self._compressed, self._kept, self._taken = original, compressed, kept, set(kept)
        self.features = [
            features_of(original, index, row.cells, original.numbers.get(index, []))
            for index, row in enumerate(original.rows)
        ]
        self.rows_with: dict[str, list[int]] = {}
        self._by_features: dict[frozenset[str], list[int]] = {}
        self._children: dict[int, list[int]] = {}
        for index, features in enumerate(self.features):
            for feature in features:
                self.rows_with.setdefault(feature, []).append(index)
            self._by_features.setdefault(frozenset(features), []).append(index)
            self._children.setdefault(original.rows[index].parent, []).append(index)
        rows_with = self.rows_with
        self._set = functools.cache(lambda feature: set(rows_with[feature]))
        self._origins: dict[int, int] = {}
        self._cursor = 0
        self.pairs: list[RowPair] = []
        self.by_origin: dict[int, list[RowPair]] = {}
        for index in rows:
            self._add(index)

    def _rarity(self, feature: str) -> float:
        """A feature that many rows have says little about each. A new one counts as unique."""
        return float(len(self.rows_with.get(feature, [0])) ** -0.5)

    def share(self, features: Features, others: Features) -> float:
        """The share of `features` that `others` has too, weighing rare ones more."""
        weights = [(weight * self._rarity(each), each in others) for each, weight in features.items()]
        return sum(weight for weight, is_shared in weights if is_shared) / (sum(w for w, _ in weights) or 1)

    def _add(self, index: int) -> None:
        cells, numbers = self._compressed.rows[index].cells, self._compressed.numbers.get(index, [])
        row = self._compressed.rows[index]
        if not cells or (row.layout.has_header_row and not row.is_record and not numbers):
            return
        pairs = [self._paired(index, cells, numbers)]
        if pairs[0].similarity >= SIMILAR:
            self._origins[index] = pairs[0].origin
        if pairs[0].similarity < _SPLIT_BELOW and len({cell.path for cell in cells}) > 1:
            # A mapping from names to records is one row here, where the original may have a row for each.
            parts: dict[Path, tuple[list[Cell], list[Value]]] = {}
            for cell in cells:
                parts.setdefault(cell.path, ([], []))[0].append(cell)
            for number in numbers:
                parts[path_of(number)][1].append(number)
            split = [self._paired(index, *part) for part in parts.values()]
            if sum(pair.similarity for pair in split) / len(split) > pairs[0].similarity + _GAIN_OF_A_SPLIT:
                pairs = split
        for pair in pairs:
            self.pairs.append(pair)
            if pair.origin >= 0:
                self._taken.add(pair.origin)
                self._cursor = pair.origin
                self.by_origin.setdefault(pair.origin, []).append(pair)

    def _paired(self, index: int, cells: list[Cell], numbers: list[Value]) -> RowPair:
        features = features_of(self._compressed, index, cells, numbers)
        path = cells[-1 if cells[0].role == "name" else 0].path
        if path and self._is_a_wrapper(wrapper := path[0]):
            features.pop(wrapper.lower(), None)
        pair = RowPair(index, cells, numbers, features)
        row = self._compressed.rows[index]
        parent = self._origins.get(row.parent, -2) if row.is_record else -2
        siblings = self._near(self._children.get(parent, []))
        identical = self._by_features.get(frozenset(features), [])
        if len(identical) == 1 and (not siblings or self._original.rows[identical[0]].parent == parent):
            pair.origin, pair.similarity = identical[0], 1
            return pair
        known = sorted((len(self.rows_with[each]), each) for each in features if each in self.rows_with)
        if not known:
            return pair
        weights = {feature: features[feature] * count**-0.5 for count, feature in known}
        candidates = self._near(identical) or self._candidates([feature for _, feature in known])
        pair.origin = max({*candidates, *siblings}, key=lambda each: self._fit(each, weights, parent))
        if pair.origin in self._taken and self.features[pair.origin].keys() == features.keys():
            pair.origin = next((each for each in candidates if each not in self._taken), pair.origin)
        pair.similarity = self.share(features, self.features[pair.origin])
        if row.is_record:
            self._prefer_a_child(pair, [feature for _, feature in known])
        return pair

    def _prefer_a_child(self, pair: RowPair, rarest_first: list[str]) -> None:
        """A flattened record repeats the name of its parent, which may outweigh its own fields.

        `{"file": "src/shop/web/cart.js", "size": 90, "messages": [{"rule": "semi", "line": 3}]}`
        `src/shop/web/cart.js,semi,3`
        """
        rows, above = self._original.rows, self.features[pair.origin]
        if pair.origin not in self._children or not rows[pair.origin].is_data:
            return
        if any(labelled(number.key, number.exact) in above for number in pair.numbers):
            return  # It has the parent's own numbers.
        own = [feature for feature in rarest_first if feature not in above]
        rest = {feature: weight for feature, weight in pair.features.items() if feature not in above}
        weights = {feature: rest[feature] * self._rarity(feature) for feature in own}
        children = [each for each in self._candidates(own) if rows[each].parent == pair.origin]
        child = max(children, key=lambda each: self._fit(each, weights, pair.origin), default=-1)
        if child >= 0 and self.share(rest, self.features[child]) >= SIMILAR:
            pair.origin, pair.similarity = child, self.share(pair.features, above | self.features[child])

    def _is_a_wrapper(self, key: str) -> bool:
        """Whether a key around a row says nothing about it: it is new, or on far more rows than before."""
        word = key.lower()
        return word not in self.rows_with or self._rows_under[key] > 2 * len(self.rows_with[word]) + 2

    @functools.cached_property
    def _rows_under(self) -> Counter[str]:
        paths = (row.cells[0].path for row in self._compressed.rows if row.cells and row.is_record)
        return Counter(path[0] for path in paths if path)

    def _fit(self, index: int, weights: Features, parent: int) -> tuple[float, bool, int, bool, int]:
        """Ranks a candidate by shared features, then by being unused, small, and next in order."""
        features = self.features[index]
        shared = weights.keys() & features.keys()
        score = sum(sorted(weights[feature] for feature in shared))
        shares_about_half = 2 * len(shared) >= min(len(weights), len(features)) - 2
        if shares_about_half and self._original.rows[index].parent == parent:
            score += NAME_WEIGHT
        if index in self._kept and len(shared) < len(weights):
            score /= 2  # It is accounted for, so a changed row more likely came from another.
        return round(score, 6), index not in self._taken, -len(features), index >= self._cursor, -index

    def _candidates(self, rarest_first: list[str]) -> list[int]:
        found: list[int] = []
        for feature in rarest_first[:MOST_CANDIDATES]:
            rows = self.rows_with[feature]
            if len(rows) > MOST_CANDIDATES:
                break
            found += rows
        common = [each for each in rarest_first if len(self.rows_with[each]) > MOST_CANDIDATES]
        if common and len(found) < _FEWEST_CANDIDATES:
            rows = self.rows_with[common[0]]
            if len(rows) <= _WIDEST_INTERSECTION:
                narrowed = self._set(common[0])
                for feature in common[1:MOST_CANDIDATES]:
                    narrowed = narrowed & self._set(feature) or narrowed
                rows = sorted(narrowed)
            found += self._near(rows)
        return found

    def _near(self, rows: list[int]) -> list[int]:
        """Some of the rows, from where the last pair was: compressors mostly keep the order."""
        if len(rows) <= MOST_CANDIDATES:
            return rows
        start = min(bisect_left(rows, self._cursor), len(rows) - MOST_CANDIDATES)
        return rows[start : start + MOST_CANDIDATES]
