"""Progress with the time left, for a run that may be long."""

import sys
import time
from collections.abc import Callable

from headroom_probes.cli.console import warn

_LOG_EVERY_SECONDS = 30
"""A log gets no progress bar, but should not look hung either."""
_SETTLE_SECONDS = 2
"""A rate that was measured over less than this is mostly chance."""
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
        self._first: tuple[float, int] | None = None
        """When this task first had something done, and how much. What came before is start-up."""

    def expect(self, seconds: float) -> None:
        """Adds this to each estimate, for the tasks that follow the one in hand."""
        self._seconds_after = seconds

    def __call__(self, task: str, done: int, total: int) -> None:
        now = self._clock()
        if task != self._task or not done:
            self._task, self._first = task, None
        if done and not self._first:
            self._first = (now, done)
        left = self._seconds_left(now, done, total)
        expected = (left or 0) + self._seconds_after
        if self._advice and expected > _LONG_SECONDS:
            warn(f"this will take about {_duration(expected)}. {self._advice}", label="Note")
            self._advice = ""
        estimate = "" if left is None else f", about {_duration(expected)} left"
        self._update(task + estimate, done, total)
        if now - self._logged > _LOG_EVERY_SECONDS and not sys.stderr.isatty():
            self._logged = now
            warn(f"{done:,} of {total:,}{estimate}.", label=task)

    def _seconds_left(self, now: float, done: int, total: int) -> float | None:
        started, done_then = self._first or (now, done)
        if now - started < _SETTLE_SECONDS or done <= done_then:
            return None
        return (now - started) / (done - done_then) * (total - done)


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 2 * 3600 else f"{seconds / 3600:.0f} h"
