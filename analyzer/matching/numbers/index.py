"""Looks up the numbers of one original row. A field is a key under a path of parent keys."""

import functools
from collections import deque
from collections.abc import Iterable
from itertools import chain

from headroom_probes.analyzer.facts.values import Value, path_of
from headroom_probes.analyzer.formats.document import Cell, Path
from headroom_probes.analyzer.matching.limits import MOST_CANDIDATES, MOST_CELLS
from headroom_probes.analyzer.matching.numbers.labels import names, with_unit
from headroom_probes.analyzer.matching.numbers.order import Order
from headroom_probes.analyzer.matching.terms import name, words

_MOST_PARENTS, _PATHS_PER_WORD = 48, 8
"""With more parents for one key than this, only a few paths for each word of the new row are weighed."""
_LONGEST_NAME = 200
"""A parent's name is looked for only in this many characters of a cell."""


def index_by_value(numbers: Iterable[Value]) -> dict[str, deque[Value]]:
    found: dict[str, deque[Value]] = {}
    for number in numbers:
        found.setdefault(number.exact, deque()).append(number)
    return found


class RowIndex:
    def __init__(self, numbers: list[Value]) -> None:
        self.numbers = numbers
        self.order = Order(numbers)
        self.by_value = index_by_value(numbers)
        self.by_name: dict[str, list[Value]] = {}
        self.by_field: dict[tuple[str, Path], list[Value]] = {}
        self.by_cell: dict[tuple[str, str], dict[Cell, list[Value]]] = {}
        """By key and text, the cells that hold more than a bare number."""
        self.by_field_and_value: dict[tuple[str, Path, str], deque[Value]] = {}
        self._paths: dict[tuple[str, Path], list[Path]] = {}
        for number in numbers:
            for each in names(number):
                self.by_name.setdefault(each, []).append(number)
            if (cell := number.cell) and cell.key and cell.text != number.text:
                self.by_cell.setdefault((name(cell.key), cell.text), {}).setdefault(cell, []).append(number)
            if number.key:
                key, path = name(number.key), path_of(number)
                if (key, path) not in self.by_field:
                    for length in range(len(path) + 1):
                        self._paths.setdefault((key, path[length:]), []).append(path)
                self.by_field.setdefault((key, path), []).append(number)
                self.by_field_and_value.setdefault((key, path, number.exact), deque()).append(number)

    @functools.cached_property
    def by_value_with_unit(self) -> dict[tuple[Path, str], list[Value]]:
        found: dict[tuple[Path, str], list[Value]] = {}
        for number in self.numbers:
            if number.key:
                found.setdefault(with_unit(number), []).append(number)
        return found

    def has_key(self, key: str) -> bool:
        return (key, ()) in self._paths

    def path_for(self, new: Value, cells: list[Cell], parents: set[str]) -> Path | None:
        """Which of the parents that have this key the compressed number stands under. None: it does not say.

        `cells` are those of its row, and `parents` all the keys that have others under them in the original.
        """
        key, path = name(new.key), path_of(new)
        if (key, path) in self.by_field:
            return path
        tail = next(path[at:] for at in range(len(path) + 1) if (key, path[at:]) in self._paths)
        paths = self._paths[key, tail]
        # A new key around everything is a wrapper. One that the original has elsewhere is another parent.
        is_a_parent = not tail and path and path[-1] in parents
        if is_a_parent and not any(path[-1] in each for each in paths[:_MOST_PARENTS]):
            wraps_the_row = len(path) == 1 and all(cell.path[:1] == path for cell in cells[:MOST_CELLS])
            return () if wraps_the_row and paths == [()] else None
        if len(paths) == 1:
            return paths[0]
        # A parent's name may have become a cell, as where a mapping becomes a table.
        said = set(path)
        for cell in cells[:MOST_CELLS]:
            text = cell.text[:_LONGEST_NAME] if cell.role == "text" else ""
            said.update([cell.text] if cell.key else words(text))
        if len(paths) > _MOST_PARENTS:
            by_word = (self._paths.get((key, (part, *tail)), [])[:_PATHS_PER_WORD] for part in said)
            paths = [tail, *chain.from_iterable(by_word)]
        paths = [each for each in set(paths) if (key, each) in self.by_field]
        ranked = sorted((sum(1 if {p, p.lower()} & said else -1 for p in each), each) for each in paths)
        return ranked[-1][1] if ranked and (len(ranked) == 1 or ranked[-1][0] > ranked[-2][0]) else None

    def named_like(self, new: Value) -> list[Value]:
        return [old for label in names(new) for old in self.by_name.get(label, ())[:MOST_CANDIDATES]]
