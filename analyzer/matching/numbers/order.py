"""Pairs two rows' numbers by their order alone."""

from rapidfuzz.distance import Levenshtein

from headroom_probes.analyzer.facts.values import Value
from headroom_probes.analyzer.matching.terms import name

_LARGEST_ALIGNMENT = 10**8
"""An edit script takes time for each old number times each new one. Past this, only the ends are paired."""
_MOST_PER_NEW, _MOST_EXTRA = 200, 2000
"""The same holds for a small part of a long row, as the row would be aligned again for each of its parts."""


def by_order(olds: list[Value], news: list[Value]) -> dict[Value, Value]:
    """For each compressed number, the original that stands at the same place in the order."""
    if olds and all(each.cell and each.cell.key for each in (olds[0], olds[-1], news[0], news[-1])):
        olds, news = (sorted(each, key=_column) for each in (olds, news))
    is_shuffled = len(olds) == len(news) and sorted(n.exact for n in olds) == sorted(n.exact for n in news)
    if is_shuffled:
        return dict(zip(news, olds, strict=True))
    if len(olds) * len(news) > _LARGEST_ALIGNMENT or len(olds) > _MOST_PER_NEW * len(news) + _MOST_EXTRA:
        return _align_ends(olds, news)
    opposite: dict[Value, Value] = {}
    for step in Levenshtein.opcodes([old.exact for old in olds], [new.exact for new in news]):
        if step.tag in ("equal", "replace"):
            old_run = olds[step.src_start : step.src_end]
            opposite.update(zip(news[step.dest_start : step.dest_end], old_run, strict=True))
    return opposite


def _align_ends(olds: list[Value], news: list[Value]) -> dict[Value, Value]:
    """In linear time: the same ending is paired from the end, and the rest from the start."""
    was, now = [old.exact for old in olds], [new.exact for new in news]
    shorter = min(len(was), len(now))
    head = next((at for at in range(shorter) if was[at] != now[at]), shorter)
    tail = next((at for at in range(shorter - head) if was[~at] != now[~at]), shorter - head)
    opposite = dict(zip(news[: shorter - tail], olds, strict=False))
    opposite.update(zip(news[len(news) - tail :], olds[len(olds) - tail :], strict=True))
    return opposite


def _column(number: Value) -> str:
    return name(number.cell.key) if number.cell else ""
