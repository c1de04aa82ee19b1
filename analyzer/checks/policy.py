"""Floors, and the TOML file that holds them."""

import math
import tomllib
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from fractions import Fraction

import msgspec

from headroom_probes.analyzer.model.figures import percent
from headroom_probes.analyzer.model.keys import check_keys, suggestion
from headroom_probes.analyzer.model.verdicts import DIMENSIONS
from headroom_probes.records.errors import NothingMeasured, ProbesError
from headroom_probes.records.files import Location, read_text

ALL = "all"
"""The kind of a floor that covers every kind together."""
SHARES = ("accuracy", "savings", "net_savings", *DIMENSIONS, "needed", "turns", "money")
COUNTS = ("distortions", "gaps")


class BadFloors(ProbesError):
    """The floors cannot be used as they stand."""


class EvalIncompleteError(NothingMeasured):
    """There is no data for a floor, so it can neither pass nor fail."""


class Floor(msgspec.Struct, frozen=True, omit_defaults=True):
    """What one content kind must reach. Shares run from 0 to 1, and None sets no floor."""

    kind: str
    accuracy: float | None = None
    """For the gate: the share of cases that are kept or recovered."""
    savings: float | None = None
    net_savings: float | None = None
    """For the gate: savings after the tokens that retrievals brought back."""
    numerics: float | None = None
    """The share of this dimension's facts that are not lost. This and those below are for recordings."""
    artifacts: float | None = None
    errors: float | None = None
    needed: float | None = None
    distortions: int | None = None
    """The largest number of distortions allowed."""
    gaps: int | None = None
    """For `all`: the most requests and lines that the recording may lack. The default is 0."""
    retained_only: bool = False
    """Count a recoverable fact as lost."""
    turns: float | None = None
    """The share of turns that lack nothing which they used."""
    names: float | None = None
    text: float | None = None
    money: float | None = None
    """For `all`: the share of the bill that is saved, after retrievals."""

    def __post_init__(self) -> None:
        for key in self.limits():
            value = getattr(self, key)
            is_number = isinstance(value, int | float) and not isinstance(value, bool)
            if key in SHARES and not (is_number and 0 <= value <= 1):
                raise BadFloors(
                    f"{key} for {self.kind} is {value!r}. Write a share from 0 to 1, as 0.95 for 95%, "
                    "with no quotes."
                )
            if key in COUNTS and not (is_number and isinstance(value, int) and value >= 0):
                raise BadFloors(
                    f"{key} for {self.kind} is {value!r}. Write the most there may be, such as 0."
                )
        if not self.limits():
            raise BadFloors(f"the floor for {self.kind} sets no limit, so it could never fail.")
        if not isinstance(self.retained_only, bool):
            raise BadFloors(f"retained_only for {self.kind} must be true or false.")
        if self.gaps is not None and self.kind != ALL:
            raise BadFloors(f"a gap has no kind. Move gaps from {self.kind} to {ALL}.")
        if self.money is not None and self.kind != ALL:
            raise BadFloors(f"the bill is for whole requests. Move money from {self.kind} to {ALL}.")

    def limits(self) -> list[str]:
        """The keys that are set."""
        return [key for key in (*SHARES, *COUNTS) if getattr(self, key) is not None]


class FloorPolicy(msgspec.Struct, frozen=True):
    version: str
    floors: Sequence[Floor]

    def __post_init__(self) -> None:
        # A generator would be used up here, and leave no floor to fail.
        floors = tuple(self.floors.values() if isinstance(self.floors, Mapping) else self.floors)
        if not all(isinstance(floor, Floor) for floor in floors):
            raise BadFloors("each floor must be a Floor(kind, accuracy, savings).")
        msgspec.structs.force_setattr(self, "floors", floors)
        for kind, times in Counter(floor.kind for floor in self.floors).items():
            if times > 1:
                raise BadFloors(f"there are {times} floors for {kind}. Make them one.")

    def for_kind(self, kind: str) -> Floor | None:
        return next((floor for floor in self.floors if floor.kind == kind), None)

    def require(
        self, measures: Collection[str], kinds: Collection[str], *, noun: str, otherwise: str
    ) -> None:
        """Raises unless each floor is on one of these measures, and for one of these kinds."""
        if not self.floors:
            raise EvalIncompleteError("There are no floors, so nothing could fail.")
        for floor in self.floors:
            if foreign := [key for key in floor.limits() if key not in measures]:
                raise BadFloors(f"The floor for {floor.kind} sets {foreign[0]}, which {otherwise}.")
        for floor in self.floors:
            if floor.kind not in (ALL, *kinds):
                raise EvalIncompleteError(
                    f"There is a floor for {floor.kind!r}, but no {noun} of that kind. "
                    f"{suggestion(floor.kind, [*kinds, ALL], 'kinds here')}"
                )


def reaches(part: int, whole: int, floor: float) -> bool:
    """In exact arithmetic, so that 57 of 100 meets 0.57. 0 of 0 meets no floor."""
    return whole > 0 and Fraction(part, whole) >= Fraction(str(floor))


def as_percent(floor: float | None) -> str:
    return "-" if floor is None else f"{100 * floor:.10g}%"


def found_against(part: int, whole: int, floor: float | None) -> str:
    """A share as a percentage, rounded down where it would otherwise seem to meet a floor that it misses."""
    if floor is not None and whole and not reaches(part, whole, floor) and part / whole > floor - 0.0005:
        return f"{math.floor(10_000 * part / whole) / 100:.2f}%"
    return percent(part, whole)


def load_floors(path: Location) -> FloorPolicy:
    """Reads `version = "1"`, and a table such as `[floors.json]` for each kind."""
    try:
        document = tomllib.loads(read_text(path))
        check_keys(document, ("version", "floors"), "the file")
        tables = document.get("floors")
        if not isinstance(tables, dict) or not tables:
            raise BadFloors("it needs a table for each kind, such as [floors.json] or [floors.all].")
        for kind, table in tables.items():
            check_keys(table, Floor.__struct_fields__[1:], f"[floors.{kind}]")
        floors = tuple(Floor(kind, **table) for kind, table in tables.items())
    except tomllib.TOMLDecodeError as error:
        raise BadFloors(f"{path} is not valid TOML: {error}.") from None
    except RecursionError:
        raise BadFloors(f"{path} is nested too deeply.") from None
    except (BadFloors, ValueError) as error:
        raise BadFloors(f"{path}: {error}") from None
    return FloorPolicy(str(document.get("version", "")), floors)
