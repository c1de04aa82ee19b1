"""What every kind of fact is made of."""

from bisect import bisect_right
from collections.abc import Hashable, Iterable
from operator import itemgetter

import msgspec

from headroom_probes.analyzer.formats.document import Cell, Path
from headroom_probes.analyzer.model.verdicts import Dimension, Span


class Value(msgspec.Struct, frozen=True, gc=False, eq=False):
    """One place where a fact stands in a text. Two values are equal only if they are the same object."""

    kind: str
    text: str
    exact: str
    """The same for every spelling of the value: `7.5` for `7.50`."""
    span: Span
    cell: Cell | None = None
    key: str = ""
    """Its column, or the name that it is assigned to. With a key, it means something only in its row."""
    before: str = ""
    after: str = ""
    """The words right next to a number."""
    at: int = 0
    """Where it starts in its cell."""


type FoundFact = tuple[Dimension, list[Value]]
"""A fact that has no verdict yet, with every place where it stands."""


def grouped(dimension: Dimension, values: Iterable[Value]) -> list[FoundFact]:
    """Makes one fact of equal values. A value with a key stays a fact of its own."""
    same: dict[Hashable, list[Value]] = {}
    for value in values:
        same.setdefault((value.kind, value.exact, value.key and value.span), []).append(value)
    return [(dimension, places) for places in same.values()]


def path_of(value: Value) -> Path:
    """The keys above its own."""
    return value.cell.path if value.cell else ()


def is_within(span: Span, spans: list[Span]) -> bool:
    """Whether a span lies inside one of `spans`, which are in order and do not overlap."""
    at = bisect_right(spans, span[0], key=itemgetter(0)) - 1
    return at >= 0 and span[1] <= spans[at][1]
