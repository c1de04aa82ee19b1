"""Tries one case of a benchmark alone, so that a refusal which all would meet is not paid for in all."""

import contextlib
import threading
from collections.abc import Iterator, Sized

from headroom_probes.benchmarks.asking.errors import Unmeasured
from headroom_probes.benchmarks.asking.providers import CallFailed

_REFUSALS = (400, 422)
"""The statuses with which providers reject a request's body."""
_TRIES = 2
"""One refusal may be about that case alone, as from a content filter."""


class Trial:
    """One for each benchmark. Several threads may use it at once."""

    def __init__(self) -> None:
        self._alone = threading.Lock()
        self._is_over = False
        self._paid_refusals = 0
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
                    if error.status in _REFUSALS:
                        self._is_over = False
                        self._paid_refusals += bool(paid_rounds)
                    if self._paid_refusals == _TRIES:
                        self._failure = f"not asked, as the first compressed requests were refused: {error}"
                    raise
                return
        yield
