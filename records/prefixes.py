"""Finds what a turn shares with the one before, so that only its new part needs work.

An agent resends its whole history at every turn. Readers and compressors hand on the same message objects,
which Python compares by identity first, so comparing two histories costs far less than one loop over them.
"""

from collections.abc import Callable, Sequence


def shared_start(old: Sequence[object], new: Sequence[object]) -> int:
    """How many leading items are equal. Give it two tuples or two lists."""
    start, end = 0, min(len(old), len(new))
    if old is new or old[:end] == new[:end]:
        return end
    # The first difference lies in start:end.
    while end - start > 1:
        middle = (start + end) // 2
        if old[start:middle] == new[start:middle]:
            start = middle
        else:
            end = middle
    return start


class RunningTotal[T]:
    """The sum of `measure` over a sequence that mostly grows at its end."""

    def __init__(self, measure: Callable[[T], int]) -> None:
        self._measure = measure
        self._totals = [0]

    def update(self, items: Sequence[T], kept: int) -> int:
        """The new total. The first `kept` items are those of the last call."""
        del self._totals[kept + 1 :]
        for item in items[kept:]:
            self._totals.append(self._totals[-1] + self._measure(item))
        return self._totals[-1]
