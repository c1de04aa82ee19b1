"""Looks up the numbers of one original row."""

from collections import deque

from headroom_probes.analyzer.facts.values import Value
from headroom_probes.analyzer.formats.document import Cell, Path
from headroom_probes.analyzer.matching.labels import names, path_of
from headroom_probes.analyzer.matching.terms import name, words

_MOST_PARENTS = 48


class Slots:
    def __init__(self, numbers: list[Value]) -> None:
        self.numbers = numbers
        self.by_value: dict[str, deque[Value]] = {}
        self.by_name: dict[str, list[Value]] = {}
        self.by_slot: dict[tuple[str, Path], list[Value]] = {}
        self.by_cell: dict[tuple[str, str], dict[Cell, list[Value]]] = {}
        """By key and text, the cells that hold more than a bare number."""
        self._by_slot_and_value: dict[tuple[str, Path, str], deque[Value]] = {}
        self._paths: dict[tuple[str, Path], list[Path]] = {}
        for number in numbers:
            self.by_value.setdefault(number.exact, deque()).append(number)
            for each in names(number):
                self.by_name.setdefault(each, []).append(number)
            if (cell := number.cell) and cell.key and cell.text != number.text:
                self.by_cell.setdefault((name(cell.key), cell.text), {}).setdefault(cell, []).append(number)
            if number.key:
                key, path = name(number.key), path_of(number)
                if (key, path) not in self.by_slot:
                    for length in range(len(path) + 1):
                        self._paths.setdefault((key, path[length:]), []).append(path)
                self.by_slot.setdefault((key, path), []).append(number)
                self._by_slot_and_value.setdefault((key, path, number.exact), deque()).append(number)

    def has_key(self, key: str) -> bool:
        return (key, ()) in self._paths

    def path_for(self, new: Value, cells: list[Cell], parents: set[str]) -> Path | None:
        """Which of the parents that have this key the compressed number stands under. None: it does not say.

        `cells` are those of its row, and `parents` all the keys that have others under them in the original.
        """
        key, path = name(new.key), path_of(new)
        if (key, path) in self.by_slot:
            return path
        tail, paths = next(
            (path[at:], found) for at in range(len(path) + 1) if (found := self._paths.get((key, path[at:])))
        )
        # A new key around everything is a wrapper. One that the original has elsewhere is another parent.
        if (
            not tail
            and path
            and path[-1] in parents
            and not any(path[-1] in each for each in paths[:_MOST_PARENTS])
        ):
            return (
                ()
                if paths == [()] and len(path) == 1 and all(c.path[:1] == path for c in cells[:200])
                else None
            )
        if len(paths) == 1:
            return paths[0]
        # A parent's name may have become a cell, as where a mapping becomes a table.
        said = set(path)
        for cell in cells[:200]:
            said.update([cell.text] if cell.key else words(cell.text[:200]) if cell.role == "text" else ())
        if len(paths) > _MOST_PARENTS:
            paths = [tail, *(each for part in said for each in self._paths.get((key, (part, *tail)), ())[:8])]
        ranked = sorted(
            (sum(1 if part in said or part.lower() in said else -1 for part in each), each)
            for each in set(paths)
            if (key, each) in self.by_slot
        )
        return ranked[-1][1] if ranked and (len(ranked) == 1 or ranked[-1][0] > ranked[-2][0]) else None

    def in_slot(self, key: str, path: Path, exact: str) -> Value | None:
        return first_open(self._by_slot_and_value.get((key, path, exact)))


def first_open(numbers: deque[Value] | None) -> Value | None:
    """The first that has no match yet, or else the last."""
    while numbers and len(numbers) > 1 and numbers[0].evidence:
        numbers.popleft()
    return numbers[0] if numbers else None
