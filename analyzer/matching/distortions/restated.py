"""Tells whether a new number says, in another notation, what the original says."""

import functools
import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from operator import itemgetter

from headroom_probes.analyzer.facts.values import Value
from headroom_probes.analyzer.formats.document import Cell
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.distortions.stated import OUTCOMES, stated_count
from headroom_probes.analyzer.matching.distortions.units import UNITS, amount_of, measure_of, ratios
from headroom_probes.analyzer.matching.limits import LONGEST_LINE, MOST_CELLS
from headroom_probes.analyzer.matching.matches import Matches, is_kept
from headroom_probes.analyzer.matching.terms import name
from headroom_probes.analyzer.model.verdicts import Distortion

_MODE = re.compile(r"(?<![\w-])[-dlbcps]?((?:[r-][w-][xsStT-]){3})(?![\w-])")
_NAME = re.compile(r"(?<![\w.])\.?[^\W\d][\w.-]*+").findall
_AGE = re.compile(r"(?: ?[a-z]{1,7})? ago\b").match
_OCTAL = re.compile("[0-7]{3,4}").fullmatch
_SUMS_UP = re.compile(r"(?i)\b(?:sum|total|mean|avg|average|median)|Σ")
_SUM_OF = re.compile(r"(?i)(?:(\w+)\W{1,2}(?:sum|total)|(?:sum|total)\W(?:of )?(\w+))\W{1,3}\Z")
_NEAR = 2
"""A size or time within this factor of a lost one was meant for it."""
_MOST_COUNTS = 8
"""Among more, some two would give any percentage by chance."""
_MOST_ROWS = 200
"""A rounded value fits many rows of a long table. This many are searched for its name."""


def truly_restated(suspects: list[Distortion], alignment: Alignment) -> Iterator[Distortion]:
    numbers = {new.span: new for new in alignment.compressed.all_numbers()}
    restatements = Restatements(alignment)
    for each in suspects:
        if (new := numbers.get(each.spans[0])) and restatements.is_true(new, in_any_row=not each.before):
            yield each


class Restatements:
    def __init__(self, alignment: Alignment) -> None:
        self._original, self._compressed = alignment.original, alignment.compressed
        self._old_names = functools.cache(lambda row: _names(alignment.original.rows[row].cells))
        self._new_names = functools.cache(lambda row: _names(alignment.compressed.rows[row].cells))

    def is_true(self, new: Value, *, in_any_row: bool) -> bool:
        """`755` for `rwxr-xr-x`, `68.5K` for 70168, `1.5s` for `1534ms`, an age for a date, a right sum."""
        assert new.cell
        if _AGE(new.cell.text, new.at + len(new.text)):
            return True  # It depends on when the compressor ran.
        if new.after and new.exact in self._beside_a_file.get(
            new.cell.text[new.at + len(new.text) : LONGEST_LINE].strip(), ()
        ):
            return True
        # It must stand by a name of the row that has the value, or else by no name that the original has.
        names = self._rarest_names(new.cell.row)
        is_restated = any(
            in_any_row or not names or names & self._old_names(row) for row in self._rows_with(new)
        )
        return (
            is_restated
            or self._sums_up(new)
            or self._sums_up_its_rows(new, names)
            or self._follows_from_counts(new)
        )

    def misstated(self, new: Value, row: int, matches: Matches) -> str:
        """The lost value of this row that `new` stands for in another notation, whether rightly or not.

        A size or time must be near it or be another row's. Any other may measure something else.
        """
        assert new.cell
        if row < 0 or len(self._compressed.numbers[new.cell.row]) > _MOST_COUNTS:
            return ""
        if not _OCTAL(new.text) and measure_of(new) not in ("size", "time"):
            return ""
        names = self._rarest_names(new.cell.row)
        if not any(len(self._rows_named[each]) == 1 for each in names & self._old_names(row)):
            return ""
        olds = self._original.numbers.get(row, [])[:MOST_CELLS]
        if any(old.exact == new.exact for old in olds):
            return ""
        if _OCTAL(new.text) and any(each.startswith(new.after) for each in names):
            cells = self._original.rows[row].cells[:MOST_CELLS]
            modes = (_MODE.search(cell.text, 0, LONGEST_LINE) for cell in cells)
            is_no_mode = len(names) > 1 or _MODE.search(
                self._compressed.rows[new.cell.row].line[:LONGEST_LINE]
            )
            return "" if is_no_mode else next((mode[0] for mode in modes if mode), "")
        if not (amount := amount_of(new)) or measure_of(new) not in ("size", "time") or "+" in new.text:
            return ""
        is_another_rows = next(self._rows_with(new), None) is not None
        lost = (old for old in olds if not is_kept(old, matches))
        for old in sorted(lost, key=lambda each: -len(each.exact)):
            if (was := amount_of(old)) and was[0] and (was[1] or measure_of(new) == "size"):
                factors = [amount[0] * ratio / was[0] for ratio in ratios(amount[1], was[1]) if ratio > 1]
                if any(is_another_rows or 1 / _NEAR < each < _NEAR for each in factors):
                    return old.text
        return ""

    def has_a_column_to_sum(self, new: Value) -> bool:
        """Whether it is given as the sum of a column that it names. `is_true` tells if it is right."""
        assert new.cell
        said = _SUM_OF.search(new.cell.text[max(new.at - 60, 0) : new.at])
        return said is not None and not new.after and name(said[1] or said[2]) in self._columns

    def _rarest_names(self, row: int) -> set[str]:
        rows = {each: len(self._rows_named[each]) for each in self._new_names(row) & self._rows_named.keys()}
        rarest = min(rows.values(), default=0)
        return {each for each in rows if rows[each] == rarest}

    def _rows_with(self, new: Value) -> Iterator[int]:
        if _OCTAL(new.text):
            yield from self._modes.get(int(new.text, 8), ())
        if not (amount := amount_of(new)) or amount[1] not in UNITS:
            return
        value, unit, step = amount
        for old_unit, olds in self._amounts.items():
            if old_unit == unit and new.text[-1].isalpha():
                # `6.6s` reads as a measurement. A bare `0.35` in a field of data reads as exact.
                yield from (row for old, row in _between(olds, value, step / 2) if old != value and value)
            for ratio in ratios(unit, old_unit):
                # Tools round to the nearest, up (`ls -h`) or down. Only a larger unit needs rounding.
                slack = step * 0.999 if ratio > 1 else step / 2 if unit == "pct" else value * 1e-9
                if ratio > 1 or old_unit or unit in ("B", "pct"):
                    found = _between(olds, value * ratio, slack * ratio)
                    yield from (row for old, row in found if old >= ratio / 20 or not value)

    def _follows_from_counts(self, new: Value) -> bool:
        """A sum, `40/42` or `95%`, of counts that the original states or that stand beside it."""
        assert new.cell
        if (stated := stated_count(new)) and len(parts := self._outcomes.get(stated[0], [])) > 1:
            return new.exact == str(sum(parts))
        if fraction := re.fullmatch(r"(\d{1,9})/(\d{1,9})", new.text):
            return all(int(part) in self._counts for part in fraction.groups())
        if not re.fullmatch(r"\d{1,3}(?:\.\d{1,9})?%", new.exact) or "%" in self._original.text:
            return False
        beside = (each.exact for each in self._compressed.numbers[new.cell.row][:_MOST_COUNTS])
        counts = {int(each) for each in beside if each.isdecimal() and len(each) < 10}
        counts |= self._counts if len(self._counts) <= _MOST_COUNTS else set()
        value, _, step = amount_of(new) or (0, "", 0)
        return any(
            abs(100 * part / whole - value) <= step / 2 for part in counts for whole in counts if whole
        )

    @functools.cached_property
    def _outcomes(self) -> dict[str, list[int]]:
        """The counts that the original gives, by outcome."""
        by_outcome = defaultdict(list)
        for old in self._original.all_numbers():
            stated = stated_count(old) if old.exact.isdecimal() else None
            if stated and stated[0] in OUTCOMES:
                by_outcome[stated[0]].append(int(old.exact))
        return by_outcome

    @functools.cached_property
    def _counts(self) -> set[int]:
        """The outcomes that the original counts, with their sums."""
        sums, last = ([pick(each) for each in self._outcomes.values()] for pick in (sum, itemgetter(-1)))
        return {*sums, sum(sums), *last, sum(last)} if self._outcomes else set()

    def _sums_up(self, new: Value) -> bool:
        figures = self._figures(new)
        return any(abs(each - value) <= step / 2 for value, step in figures for each in self._statistics)

    def _sums_up_its_rows(self, new: Value, names: set[str]) -> bool:
        """`web rss=30` as the one row in place of two named `web`, with 10 and 20 under that key."""
        if not new.key or not (amount := amount_of(new)):
            return False
        for each in (each for each in names if self._new_rows_named[each] == 1):
            rows = self._rows_named[each][:_MOST_ROWS]
            olds = (old for row in rows for old in self._original.numbers.get(row, [])[:MOST_CELLS])
            parts = [part[0] for old in olds if name(old.key) == name(new.key) and (part := amount_of(old))]
            if len(parts) > 1 and abs(sum(parts) - amount[0]) <= amount[2] / 2:
                return True
        return False

    def _figures(self, new: Value) -> list[tuple[float, float]]:
        """For a number that is given as a sum or mean, what it may come to, and within what step."""
        assert new.cell
        amount = amount_of(new)
        if not amount or not _SUMS_UP.search(f"{new.key} {new.cell.text[max(new.at - 30, 0) : new.at + 40]}"):
            return []
        value, unit, step = amount
        return [(value * scale, step * scale) for scale in (1, *UNITS.get(unit, ("", ()))[1])]

    @functools.cached_property
    def _amounts(self) -> dict[str, list[tuple[float, int]]]:
        """By unit, the original's values in order, each with its row."""
        found = defaultdict(list)
        for row, olds in self._original.numbers.items():
            for old in olds:
                if amount := amount_of(old):
                    found[amount[1]].append((amount[0], row))
        return {unit: sorted(values) for unit, values in found.items()}

    @functools.cached_property
    def _columns(self) -> dict[str | int, list[float]]:
        """By label or position, the values in order."""
        columns = defaultdict(list)
        for olds in self._original.numbers.values():
            for position, old in enumerate(olds):
                if amount := amount_of(old):
                    columns[name(old.key) or old.before or position].append(amount[0])
        return {label: sorted(values) for label, values in columns.items() if len(values) > 1}

    @functools.cached_property
    def _statistics(self) -> list[float]:
        """The sum, mean and median of each column."""
        return [
            figure
            for each in self._columns.values()
            for figure in (
                sum(each),
                sum(each) / len(each),
                (each[len(each) // 2] + each[~(len(each) // 2)]) / 2,
            )
        ]

    @functools.cached_property
    def _beside_a_file(self) -> dict[str, set[str]]:
        """By a file's name without its folder, the numbers of its row: `627 src/app.py` as `627 app.py`."""
        found: dict[str, set[str]] = defaultdict(set)
        for path in self._original.artifacts:
            olds = self._original.numbers.get(self._original.row_of(path), [])
            found[path.exact.rpartition("/")[2]].update(old.exact for old in olds[:MOST_CELLS])
        return found

    @functools.cached_property
    def _modes(self) -> dict[int, list[int]]:
        found = defaultdict(list)
        for index, row in enumerate(self._original.rows):
            for cell in row.cells[:MOST_CELLS]:
                if mode := _MODE.search(cell.text, 0, LONGEST_LINE):
                    found[_octal(mode[1])].append(index)
        return found

    @functools.cached_property
    def _new_rows_named(self) -> Counter[str]:
        return Counter(each for row in range(len(self._compressed.rows)) for each in self._new_names(row))

    @functools.cached_property
    def _rows_named(self) -> dict[str, list[int]]:
        """The rows of the original in which each name stands."""
        rows = defaultdict(list)
        for row in range(len(self._original.rows)):
            for each in self._old_names(row):
                rows[each].append(row)
        return rows


def _between(amounts: list[tuple[float, int]], value: float, slack: float) -> list[tuple[float, int]]:
    low = bisect_left(amounts, value - slack, key=itemgetter(0))
    return amounts[low : min(bisect_right(amounts, value + slack, key=itemgetter(0)), low + _MOST_ROWS)]


def _names(cells: list[Cell]) -> set[str]:
    found = (_NAME(cell.text[:LONGEST_LINE]) for cell in cells[:MOST_CELLS])
    return {each for names in found for each in names}


def _octal(mode: str) -> int:
    plain = sum(1 << (8 - at) for at, letter in enumerate(mode) if letter not in "-ST")
    return plain + sum(0o4000 >> at for at, letter in enumerate(mode[2::3]) if letter in "sStT")
