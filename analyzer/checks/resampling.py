"""Intervals from drawing whole conversations again, since the turns of one are not independent."""

import math
import random
from collections.abc import Sequence
from typing import NamedTuple

LEAST_CONVERSATIONS = 5
"""With fewer, all of them agree by chance more than one time in ten, so an interval would mislead."""
_DRAWS = 1000
_TAIL = 0.025
"""Left out at each end, for a 95% interval."""
_SEED = 0


class Figure(NamedTuple):
    value: float
    draws: Sequence[float] = ()
    """The value in each resample. Empty when there were too few conversations."""

    @property
    def interval(self) -> tuple[float, float] | None:
        ordered, tail = sorted(self.draws), int(_TAIL * len(self.draws))
        return (ordered[tail], ordered[-1 - tail]) if ordered else None

    def clearly_above(self, other: "Figure") -> bool:
        """Compares draw by draw, so that what two compressors share in a conversation cancels out."""
        gap = Figure(
            0, [ours - theirs for ours, theirs in zip(self.draws, other.draws, strict=False)]
        ).interval
        return gap is not None and gap[0] > 0


class Resampler:
    """Uses the same seeded draws for every figure. Each sequence has one number for each conversation."""

    def __init__(self, conversations: int) -> None:
        generator = random.Random(_SEED)
        self._times_drawn = []
        for _ in range(_DRAWS):
            times = [0] * conversations
            for index in generator.choices(range(conversations), k=conversations):
                times[index] += 1
            self._times_drawn.append(times)

    def share(self, parts: Sequence[float], wholes: Sequence[float]) -> Figure:
        value = sum(parts) / (sum(wholes) or 1)
        if sum(map(bool, wholes)) < LEAST_CONVERSATIONS:
            return Figure(value)
        drawn = ((math.sumprod(times, parts), math.sumprod(times, wholes)) for times in self._times_drawn)
        return Figure(value, [part / whole if whole else 0 for part, whole in drawn])

    def total(self, parts: Sequence[float], turns: Sequence[float]) -> Figure:
        """A count, with each draw scaled to the number of turns in the sample."""
        whole = sum(turns)
        return Figure(sum(parts), [share * whole for share in self.share(parts, turns).draws])
