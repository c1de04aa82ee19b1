"""Tries one case of a benchmark alone, so that a fault which every case would meet is paid for once."""

import contextlib
import threading
from collections.abc import Iterator, Sized

from headroom_probes.benchmarks.asking.errors import Unmeasured
from headroom_probes.benchmarks.asking.providers import CallFailed

_REFUSALS = (400, 422)
"""The statuses with which providers reject a request's body."""


class Trial:
    """One for each benchmark. Several threads may use it at once."""

    def __init__(self) -> None:
        self._alone = threading.Lock()
        self._is_over = False
        self._failure = ""

    @contextlib.contextmanager
    def case(self, paid_rounds: Sized) -> Iterator[None]:
        """Wraps both arms of a case. `paid_rounds` fills as the original arm is answered."""
        with self._alone:
            if self._failure:
                raise Unmeasured(self._failure)
            if not self._is_over:
                self._is_over = True
                try:
                    yield
                except CallFailed as error:
                    if error.status in _REFUSALS and paid_rounds:
                        self._failure = f"not asked, as the first compressed request was refused: {error}"
                    elif error.status in _REFUSALS:
                        # It cost nothing and showed nothing, so the next case is tried.
                        self._is_over = False
                    raise
                return
        yield
