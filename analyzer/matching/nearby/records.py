"""Tells from a few words which record of the original a piece of the compressed text speaks of."""

from collections.abc import Iterable

from headroom_probes.analyzer.facts.parsed import ParsedText
from headroom_probes.analyzer.facts.values import Value, path_of
from headroom_probes.analyzer.formats.document import Cell, Path
from headroom_probes.analyzer.matching.features import is_id
from headroom_probes.analyzer.matching.limits import LONGEST_CONTEXT, LONGEST_LINE, MOST_CELLS
from headroom_probes.analyzer.matching.terms import name, neighbour, words

type Record = tuple[int, Path]
"""A row, or the part of it under one key."""

_HEADING_LEVELS = 2
_MOST_WITH_A_NAME = 200
"""A word that more records have is no name."""
_LONGEST_NUMBER_WITH_A_UNIT = 6
"""A longer word that starts with a digit and ends in a letter is a name, such as `2fa-setup.md`."""


def names_in(text: str) -> set[str]:
    """The words that may name a record: no fillers, and no numbers."""
    return {
        word
        for word in words(text)
        if (not word[0].isdigit() or (word[-1].isalpha() and len(word) > _LONGEST_NUMBER_WITH_A_UNIT))
        and neighbour(word)
    }


def names_of(cells: Iterable[Cell]) -> set[str]:
    found: set[str] = set()
    for cell in cells:
        found |= names_in(cell.folder + cell.text[:LONGEST_LINE])
        if cell.role == "gutter" or (cell.text.isdigit() and is_id(cell.key)):
            found.add(cell.text)
    return found


def names_above(parsed: ParsedText, row: int) -> set[str]:
    rows = (parsed.rows[index] for index in parsed.ancestors(row, _HEADING_LEVELS))
    # In a column of right-aligned numbers, a wider one is indented less, but heads nothing.
    rows = (each for each in rows if each.is_record or not each.line[:1].isdigit())
    cells = (cell for each in rows for cell in each.cells[:MOST_CELLS] if len(cell.text) < LONGEST_CONTEXT)
    return names_of(cells)


def record_of(number: Value) -> Record:
    return (number.cell.row if number.cell else -1), path_of(number)


class Records:
    """The records that have numbers, by the words that stand in them and above them."""

    def __init__(self, original: ParsedText) -> None:
        self.numbers: dict[Record, list[Value]] = {}
        self.names: dict[Record, set[str]] = {}
        self.named: dict[str, set[Record]] = {}
        self.with_key: dict[str, set[Record]] = {}
        for number in original.all_numbers():
            self.numbers.setdefault(record := record_of(number), []).append(number)
            self.with_key.setdefault(name(number.key), set()).add(record)
        above: dict[int, set[str]] = {}
        for row in original.numbers:
            cells: dict[Path, list[Cell]] = {}
            for cell in original.rows[row].cells:
                cells.setdefault(cell.path, []).append(cell)
            own = {path: names_of(each[:MOST_CELLS]) for path, each in cells.items()}
            if (parent := original.rows[row].parent) not in above:
                above[parent] = names_above(original, row)
            for path in cells:
                if (row, path) in self.numbers:
                    outer = (own.get(path[:length], ()) for length in range(len(path) + 1))
                    self.names[row, path] = found = above[parent].union(names_in(" ".join(path)), *outer)
                    for word in found:
                        self.named.setdefault(word, set()).add((row, path))

    def the_one(self, near: set[str], above: set[str], key: str, record: Record) -> bool:
        """Whether these words point to this record, and to no other that has a number with this key."""
        own, rivals = self.names.get(record, set()), self.with_key[name(key)]
        if any(not rivals.isdisjoint(self.named.get(word, ())) for word in near - own):
            return False
        shared = sorted((self.named[word] for word in (near | above) & own), key=len)
        if len(rivals) == 1:
            # With nothing to tell it from, it is enough that no other record is named.
            return bool(shared) or (bool(key) and self.named.keys().isdisjoint(near))
        is_rare = bool(shared) and len(shared[0]) <= _MOST_WITH_A_NAME
        return is_rare and len(shared[0].intersection(*shared[1:], rivals)) == 1
