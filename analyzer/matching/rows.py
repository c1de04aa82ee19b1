"""Finds, for each row of the compressed text, the row of the original that it came from."""

import functools
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable

import msgspec

from headroom_probes.analyzer.facts.parsed import Side
from headroom_probes.analyzer.facts.values import Value
from headroom_probes.analyzer.formats.document import Cell, Path
from headroom_probes.analyzer.matching.terms import name, words

type Traits = dict[str, float]
"""What a row can be told by, and how much each says about which row it is."""

# A row is known by its names and ids. If numbers counted as much, swapped values would swap their rows.
_NAME, _STAMP, _NUMBER, _KEY = 4.0, 2.0, 0.5, 0.3
_IS_ID = re.compile(r"i|n|no|[pu]?id|idx|index|number|key|line|seq|.*[_ ]id|.*[a-z]I[dD]|P?ID|#").fullmatch
_IS_NAME = re.compile(r"(?i).*(?:name|id|host|title|job|key|user)").fullmatch
_IS_STATE = re.compile(r"(?i).*(?:status|state|result|outcome|conclusion|phase|level|severity)").fullmatch
_SEPARATORS = re.compile(r"\D++0?")
_IS_HEX_ID = re.compile(r"(?=[\d-]*+[a-f][0-9a-f-])[0-9a-f-]{7}").match
_CANDIDATES, _WIDEST_INTERSECTION, _HEADING_WORDS = 12, 2000, 24


class Pair(msgspec.Struct, gc=False, eq=False):
    """A compressed row, or the part of it under one key, and the original row that is most like it."""

    row: int
    cells: list[Cell]
    numbers: list[Value]
    traits: Traits
    source: int = -1
    likeness: float = 0
    """The share of its traits that the source has too."""


class Pairing:
    def __init__(self, original: Side, compressed: Side, rows: Iterable[int], kept: set[int]) -> None:
        """Pairs these rows of the compressed text. The original's `kept` rows stand there unchanged."""
        self._original, self._compressed, self._kept, self._taken = original, compressed, kept, set(kept)
        self.traits = [
            _traits(original, index, row.cells, original.numbers.get(index, []))
            for index, row in enumerate(original.rows)
        ]
        self.rows_with: dict[str, list[int]] = {}
        self._twins: dict[frozenset[str], list[int]] = {}
        self._children: dict[int, list[int]] = {}
        for index, traits in enumerate(self.traits):
            for trait in traits:
                self.rows_with.setdefault(trait, []).append(index)
            self._twins.setdefault(frozenset(traits), []).append(index)
            self._children.setdefault(original.rows[index].parent, []).append(index)
        self._sets: dict[str, set[int]] = {}
        self._sources: dict[int, int] = {}
        self._cursor = 0
        self.pairs: list[Pair] = []
        self.by_source: dict[int, list[Pair]] = {}
        for index in rows:
            self._add(index)

    def rarity(self, trait: str) -> float:
        return float(len(self.rows_with.get(trait, "1")) ** -0.5)

    def share(self, traits: Traits, others: Traits) -> float:
        """How much of what tells `traits` apart is among `others`."""
        weights = [(weight * self.rarity(trait), trait in others) for trait, weight in traits.items()]
        return sum(weight for weight, is_shared in weights if is_shared) / (sum(w for w, _ in weights) or 1)

    def _add(self, index: int) -> None:
        cells, numbers = self._compressed.rows[index].cells, self._compressed.numbers.get(index, [])
        row = self._compressed.rows[index]
        if not cells or (row.layout.has_header_row and not row.is_record and not numbers):
            return
        pairs = [self._paired(index, cells, numbers)]
        if pairs[0].likeness >= 0.5:
            self._sources[index] = pairs[0].source
        if pairs[0].likeness < 0.7 and len({cell.path for cell in cells}) > 1:
            # A mapping from names to records is one row here, where the original may have a row for each.
            parts: dict[Path, tuple[list[Cell], list[Value]]] = {}
            for cell in cells:
                parts.setdefault(cell.path, ([], []))[0].append(cell)
            for number in numbers:
                parts[number.cell.path if number.cell else ()][1].append(number)
            split = [self._paired(index, *part) for part in parts.values()]
            if sum(pair.likeness for pair in split) / len(split) > pairs[0].likeness + 0.2:
                pairs = split
        for pair in pairs:
            self.pairs.append(pair)
            if pair.source >= 0:
                self._taken.add(pair.source)
                self._cursor = pair.source
                self.by_source.setdefault(pair.source, []).append(pair)

    def _paired(self, index: int, cells: list[Cell], numbers: list[Value]) -> Pair:
        traits = _traits(self._compressed, index, cells, numbers)
        if cells[0].path and self._is_a_wrapper(wrapper := cells[0].path[0]):
            traits.pop(wrapper.lower(), None)
        pair = Pair(index, cells, numbers, traits)
        row = self._compressed.rows[index]
        parent = self._sources.get(row.parent, -2) if row.is_record else -2
        siblings = self._near(self._children.get(parent, []))
        twins = self._twins.get(frozenset(traits), [])
        if len(twins) == 1 and (not siblings or self._original.rows[twins[0]].parent == parent):
            pair.source, pair.likeness = twins[0], 1
            return pair
        known = sorted((len(self.rows_with[trait]), trait) for trait in traits if trait in self.rows_with)
        if not known:
            return pair
        weights = {trait: traits[trait] * count**-0.5 for count, trait in known}
        candidates = self._near(twins) or self._candidates([trait for _, trait in known])
        pair.source = max({*candidates, *siblings}, key=lambda each: self._fit(each, weights, parent))
        if pair.source in self._taken and self.traits[pair.source].keys() == traits.keys():
            pair.source = next((each for each in candidates if each not in self._taken), pair.source)
        pair.likeness = self.share(traits, self.traits[pair.source])
        return pair

    def _is_a_wrapper(self, key: str) -> bool:
        """Whether a key around a row says nothing about it, even if the original has the word."""
        word = key.lower()
        return word not in self.rows_with or self._rows_under[key] > 2 * len(self.rows_with[word]) + 2

    @functools.cached_property
    def _rows_under(self) -> Counter[str]:
        return Counter(
            row.cells[0].path[0]
            for row in self._compressed.rows
            if row.cells and row.cells[0].path and row.is_record
        )

    def _fit(self, index: int, weights: Traits, parent: int) -> tuple[float, bool, int, bool, int]:
        traits = self.traits[index]
        shared = weights.keys() & traits.keys()
        score = sum(sorted(weights[trait] for trait in shared))
        if (
            self._original.rows[index].parent == parent
            and 2 * len(shared) >= min(len(weights), len(traits)) - 2
        ):
            score += _NAME
        if index in self._kept and len(shared) < len(weights):
            score /= 2
        return round(score, 6), index not in self._taken, -len(traits), index >= self._cursor, -index

    def _candidates(self, rarest_first: list[str]) -> list[int]:
        found: list[int] = []
        for trait in rarest_first[:_CANDIDATES]:
            rows = self.rows_with[trait]
            if len(rows) > _CANDIDATES:
                break
            found += rows
        common = [trait for trait in rarest_first if len(self.rows_with[trait]) > _CANDIDATES][:_CANDIDATES]
        if common and len(found) < 3:
            rows = self.rows_with[common[0]]
            if len(rows) <= _WIDEST_INTERSECTION:
                narrowed = self._set(common[0])
                for trait in common[1:]:
                    narrowed = narrowed & self._set(trait) or narrowed
                rows = sorted(narrowed)
            found += self._near(rows)
        return found

    def _set(self, trait: str) -> set[int]:
        if trait not in self._sets:
            self._sets[trait] = set(self.rows_with[trait])
        return self._sets[trait]

    def _near(self, rows: list[int]) -> list[int]:
        """Some of the rows, from where the last pair was: compressors mostly keep the order."""
        if len(rows) <= _CANDIDATES:
            return rows
        start = min(bisect_left(rows, self._cursor), len(rows) - _CANDIDATES)
        return rows[start : start + _CANDIDATES]


def digits_of(stamp: str) -> str:
    """The trait that a date, time or address keeps when its separators are mangled."""
    return _SEPARATORS.sub(".", stamp)


def labelled(label: str, exact: str) -> str:
    """The trait of having this number under this label."""
    return f"{name(label)}\t{exact}"


@functools.lru_cache(4096)
def _weight_of_words(key: str) -> float:
    return 2 * _NAME if _IS_NAME(key) else _NAME / 3 if _IS_STATE(key) else _NAME


def _traits(side: Side, index: int, cells: list[Cell], numbers: list[Value]) -> Traits:
    traits: Traits = {}
    path: Path = ()
    for cell in cells:
        if cell.path != path:
            path = cell.path
            for part in path[-2:]:
                traits.setdefault(part.lower(), _NAME if path[-1] is part and len(cells) > 1 else _KEY)
        if key := cell.key:
            traits.setdefault(name(key), _KEY)
            if " " in key:
                traits.update((word, _STAMP) for word in words(key) if word not in traits)
        if cell.role == "gutter":
            traits[cell.text] = _NAME
        elif not cell.text.isdigit():
            weight = _weight_of_words(key)
            for word in words(cell.folder + cell.text):
                if not word.removeprefix("v")[:1].isdigit() or _IS_HEX_ID(word):
                    traits[word] = weight
                elif not numbers:
                    traits.setdefault(word, _NUMBER)
    for number in numbers:
        exact = number.exact
        weight = _STAMP if ":" in exact or exact.count(".") > 1 else _NUMBER
        traits.setdefault(exact, weight)
        if weight == _STAMP:
            traits[digits_of(exact)] = _STAMP
        if label := number.key or number.after or number.before:
            traits[labelled(label, exact)] = _NAME if _IS_ID(number.key) else weight
            traits[label.lower()] = traits[name(label)] = _KEY
    if side.rows[index].side:
        traits[f"diff{side.rows[index].side}"] = _NAME
    for parent in side.ancestors(index, 2):
        heading = side.rows[parent]
        if not heading.is_record and heading.cells:
            for word in words(heading.cells[0].text[:400])[:_HEADING_WORDS]:
                traits.setdefault(word, _STAMP if heading.layout.is_running_text else _NAME)
    return traits
