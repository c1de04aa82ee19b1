"""Progress with the time left, for a run that may be long."""

import sys
import time
from collections import deque
from collections.abc import Callable

from headroom_probes.cli.console import warn

_LOG_EVERY_SECONDS = 30
"""A log gets no progress bar, but should not look hung either."""
_SETTLE_SECONDS, _SETTLE_STEPS = 2, 20
"""A rate that was measured over less than both of these is mostly chance, or start-up."""
_SLOW_SETTLE_SECONDS = 30
"""After this long, a few slow steps are enough."""
_LONG_SECONDS = 180
"""Longer than a user waits without being told of a quicker way."""


class Pace:
    """Stands in for a progress bar's `update`. It gives `advice` once, as soon as the run looks long."""

    def __init__(
        self,
        update: Callable[[str, int, int], None],
        advice: str,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._seconds_after = 0.0
        self._update, self._advice, self._clock = update, advice, clock
        self._logged = clock()
        self._task = ""
        self._steps: deque[tuple[int, float]] = deque()
        """How much was done when, over the later half of the work so far. The earlier half holds start-up."""

    def expect(self, seconds: float) -> None:
        """Adds this to each estimate, for the tasks that follow the one in hand."""
        self._seconds_after = seconds

    def __call__(self, task: str, done: int, total: int) -> None:
        now = self._clock()
        if task != self._task or not done:
            self._task, self._steps = task, deque()
        if done and (not self._steps or done > self._steps[-1][0]):
            self._steps.append((done, now))
            while len(self._steps) > 2 and self._steps[1][0] <= done / 2:
                self._steps.popleft()
        left = self._seconds_left(total)
        expected = (left or 0) + self._seconds_after
        if self._advice and expected > _LONG_SECONDS:
            warn(f"this will take about {_duration(expected)}. {self._advice}", label="Note")
            self._advice = ""
        estimate = "" if left is None else f", about {_duration(expected)} left"
        self._update(task + estimate, done, total)
        if now - self._logged > _LOG_EVERY_SECONDS and not sys.stderr.isatty():
            self._logged = now
            warn(f"{done:,} of {total:,}{estimate}.", label=task)

    def _seconds_left(self, total: int) -> float | None:
        if not self._steps:
            return None
        (done_then, then), (done, now) = self._steps[0], self._steps[-1]
        needed = _SETTLE_SECONDS if done - done_then >= _SETTLE_STEPS else _SLOW_SETTLE_SECONDS
        return (now - then) / (done - done_then) * (total - done) if now - then >= needed else None


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 2 * 3600 else f"{seconds / 3600:.0f} h"
