"""A compressor's failures in a replay: each fault once, with the first result that showed it."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from headroom_probes.compressors import Compressed

_FRAME = re.compile(r'^[ |]*File ".*", line \d+.*$', re.MULTILINE)


class Crash(NamedTuple):
    traceback: str
    """For a timeout, the reason alone."""
    session: str
    call_id: str
    is_timeout: bool = False

    @property
    def fault(self) -> tuple[str, ...]:
        """The place where it was raised. The message is left out, as it often quotes the input."""
        return ("timeout",) if self.is_timeout else tuple(_FRAME.findall(self.traceback))


def crashes_in(answer: Compressed, session: str) -> Iterator[Crash]:
    yield from (Crash(text, session, call_id) for call_id, text in answer.tracebacks.items())
    if answer.timed_out and (silent := [id for id in answer.failures if id not in answer.tracebacks]):
        # The newest result, since an earlier turn brought the others.
        yield Crash(answer.failures[silent[-1]], session, silent[-1], is_timeout=True)


def distinct(crashes: Iterable[Crash]) -> list[Crash]:
    first: dict[tuple[str, ...], Crash] = {}
    for crash in crashes:
        first.setdefault(crash.fault, crash)
    return list(first.values())
