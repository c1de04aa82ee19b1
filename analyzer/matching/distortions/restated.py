"""Tells whether a new number says, in another notation, what the original says."""

import functools
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from operator import itemgetter

from headroom_probes.analyzer.facts.values import Value
from headroom_probes.analyzer.formats.document import Cell
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.distortions.counts import OUTCOMES, stated_count
from headroom_probes.analyzer.matching.limits import LONGEST_LINE, MOST_CELLS
from headroom_probes.analyzer.matching.terms import name

type _Scales = tuple[str, tuple[float, ...]]
"""What a unit measures, and how many of the smallest unit it may stand for."""

_UNITS: dict[str, _Scales] = {
    **{
        letter + ending: ("size", (1024.0**power,) if "i" in ending else (1000.0**power, 1024.0**power))
        for power, letters in enumerate(("kK", "M", "G", "T"), 1)
        for letter in letters
        for ending in ("", "B", "b", "i", "iB")
    },
    "pct": ("share", (0.01,)),
    "B": ("size", (1,)),
    "bn": ("size", (1e9,)),
    **{unit: ("time", (seconds,)) for unit, seconds in {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1}.items()},
    **{unit: ("time", (seconds,)) for unit, seconds in {"m": 60, "min": 60, "h": 3600, "d": 86400}.items()},
}
_UNIT_IN_A_KEY = re.compile(r"(?:_|(?<=[a-z])(?=[A-Z]))(?i:(ns|us|ms|s|[kmgt]i?b)|(sec|millis)\w*)$")
_AMOUNT = re.compile(r"~?(\d{1,30}(?:\.(\d{1,30}))?)([A-Za-z]{0,3})").fullmatch
_CLOCK = re.compile(r"(?=\d+[hm]\d)(?:(\d{1,9})h)?(?:(\d{1,9})m)?(?:(\d{1,9}(?:\.\d{1,9})?)s)?").fullmatch
_MODE = re.compile(r"(?<![\w-])[-dlbcps]?((?:[r-][w-][xsStT-]){3})(?![\w-])")
_NAME = re.compile(r"(?<![\w.])\.?[^\W\d][\w.-]*+").findall
_AGE = re.compile(r"(?: ?[a-z]{1,7})? ago\b").match
_DATE = re.compile(r"\d:\d\d|\d{4}-\d\d-\d\d")
_SUMS_UP = re.compile(r"(?i)\b(?:sum|total|mean|avg|average|median)|Σ")
_MOST_COUNTS = 8
"""Among more, some two would give any percentage by chance."""
_MOST_ROWS = 200
"""A rounded value fits many rows of a long table. This many are searched for its name."""


class Restatements:
    def __init__(self, alignment: Alignment) -> None:
        self._original, self._compressed = alignment.original, alignment.compressed
        self._old_names = functools.cache(lambda row: _names(alignment.original.rows[row].cells))
        self._new_names = functools.cache(lambda row: _names(alignment.compressed.rows[row].cells))

    def is_true(self, new: Value) -> bool:
        """`755` for `rwxr-xr-x`, `68.5K` for 70168, `1.5s` for `1534ms`, an age for a date, a right sum."""
        assert new.cell
        if _AGE(new.cell.text, new.at + len(new.text)):
            return self._has_a_date  # It depends on when the compressor ran.
        if new.after and new.exact in self._beside_a_file.get(
            new.cell.text[new.at + len(new.text) : LONGEST_LINE].strip(), ()
        ):
            return True
        # It must stand by a name of the row that has the value, or else by no name that the original has.
        names = self._new_names(new.cell.row) & self._row_names.keys()
        rarest = min(map(self._row_names.__getitem__, names), default=0)
        names = {each for each in names if self._row_names[each] == rarest}
        rows = self._rows_with(new)
        is_restated = any(not names or names & self._old_names(row) for row in rows)
        return is_restated or self._sums_up(new) or self._is_a_share(new)

    def _rows_with(self, new: Value) -> Iterator[int]:
        if re.fullmatch("[0-7]{3,4}", new.text):
            yield from self._modes.get(int(new.text, 8), ())
        exact = new.exact
        if clock := _CLOCK(exact):
            # In minutes, so that it is another unit than seconds.
            hours, minutes, seconds = (float(part or 0) for part in clock.groups())
            exact = f"{60 * hours + minutes + seconds / 60:.9f}min"
        amount = _AMOUNT(exact.replace("%", "pct"))
        if not amount or amount[3] not in _UNITS:
            return
        measure, scales = _UNITS[amount[3]]
        value, step = float(amount[1]), _last_place(new.text) / (60 if clock and clock[3] else 1)
        for unit, olds in self._amounts.items():
            # Rounding in the same unit is no other notation. A bare number counts bytes or things.
            old_measure, old_scales = _UNITS.get(unit, (measure if not unit else "", (1,)))
            if old_measure != measure or (unit and set(old_scales) & set(scales)):
                continue
            for ratio in {scale / old_scale for scale in scales for old_scale in old_scales}:
                # Tools round to the nearest, up (`ls -h`) or down. Only a larger unit needs rounding.
                slack = step * 0.999 if ratio > 1 else step / 2 if measure == "share" else value * 1e-9
                low = bisect_left(olds, ((value - slack) * ratio, -1))
                high = bisect_right(olds, ((value + slack) * ratio, len(self._original.rows)))
                found = olds[low:high] if ratio > 1 or unit or amount[3] in ("B", "pct") else []
                yield from (row for old, row in found[:_MOST_ROWS] if old >= ratio / 20 or not value)

    def _is_a_share(self, new: Value) -> bool:
        """`40/42` or `95%`, of counts that the original states or that stand beside it."""
        assert new.cell
        if fraction := re.fullmatch(r"(\d{1,9})/(\d{1,9})", new.text):
            return all(int(part) in self._counts for part in fraction.groups())
        if not re.fullmatch(r"\d{1,3}(?:\.\d{1,9})?%", new.exact) or "%" in self._original.text:
            return False
        beside = (each.exact for each in self._compressed.numbers[new.cell.row][:_MOST_COUNTS])
        counts = {int(each) for each in beside if each.isdecimal() and len(each) < 10}
        counts |= self._counts if len(self._counts) <= _MOST_COUNTS else set()
        value, step = float(new.exact[:-1]), _last_place(new.text)
        return any(
            abs(100 * part / whole - value) <= step / 2 for part in counts for whole in counts if whole
        )

    @functools.cached_property
    def _counts(self) -> set[int]:
        """The outcomes that the original counts, with their sums."""
        by_outcome = defaultdict(list)
        for old in self._original.all_numbers():
            stated = stated_count(old) if old.exact.isdecimal() else None
            if stated and stated[0] in OUTCOMES:
                by_outcome[stated[0]].append(int(old.exact))
        sums, last = ([pick(each) for each in by_outcome.values()] for pick in (sum, itemgetter(-1)))
        return {*sums, sum(sums), *last, sum(last)} if by_outcome else set()

    def _sums_up(self, new: Value) -> bool:
        assert new.cell
        amount = _AMOUNT(new.exact)
        if not amount or not _SUMS_UP.search(f"{new.key} {new.cell.text[max(new.at - 30, 0) : new.at + 40]}"):
            return False
        value, step = float(amount[1]), _last_place(new.text)
        scales = (1, *_UNITS.get(amount[3], ("", ()))[1])
        return any(abs(each / scale - value) <= step / 2 for each in self._statistics for scale in scales)

    @functools.cached_property
    def _amounts(self) -> dict[str, list[tuple[float, int]]]:
        """By unit, the original's values in order, each with its row."""
        found = defaultdict(list)
        for row, olds in self._original.numbers.items():
            for old in olds:
                if amount := _AMOUNT(old.exact):
                    found[amount[3] or _unit_of(old.key)].append((float(amount[1]), row))
        return {unit: sorted(values) for unit, values in found.items()}

    @functools.cached_property
    def _statistics(self) -> list[float]:
        """The sum, mean and median of each column."""
        columns = defaultdict(list)
        for olds in self._original.numbers.values():
            for position, old in enumerate(olds):
                if amount := _AMOUNT(old.exact):
                    columns[name(old.key) or old.before or position].append(float(amount[1]))
        several = (sorted(values) for values in columns.values() if len(values) > 1)
        return [
            figure
            for each in several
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
    def _row_names(self) -> dict[str, int]:
        """In how many rows of the original each name stands."""
        counts: dict[str, int] = defaultdict(int)
        for row in range(len(self._original.rows)):
            for each in self._old_names(row):
                counts[each] += 1
        return counts

    @functools.cached_property
    def _has_a_date(self) -> bool:
        return _DATE.search(self._original.text) is not None


def _names(cells: list[Cell]) -> set[str]:
    found = (_NAME(cell.text[:LONGEST_LINE]) for cell in cells[:MOST_CELLS])
    return {each for names in found for each in names}


def _unit_of(key: str) -> str:
    if not (unit := _UNIT_IN_A_KEY.search(key)):
        return ""
    said = {"sec": "s", "millis": "ms"}.get(
        unit[0].lstrip("_").lower()[: len(unit[2] or "")], unit[1] or ""
    ).lower()
    return said[0].upper() + said[1:-1] + "B" if said.endswith("b") else said


def _last_place(number: str) -> float:
    """What its last digit is worth: 0.1 for `5.0K`."""
    fraction = re.search(r"\.(\d{1,30})", number)
    return 10.0 ** -len(fraction[1]) if fraction else 1.0


def _octal(mode: str) -> int:
    plain = sum(1 << (8 - at) for at, letter in enumerate(mode) if letter not in "-ST")
    return plain + sum(0o4000 >> at for at, letter in enumerate(mode[2::3]) if letter in "sStT")
