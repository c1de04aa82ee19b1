"""Runs work in this process, on every core, or on a Dask cluster. Answers always come back in order."""

import contextlib
import functools
import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Generator, Sequence
from typing import Any, Protocol

from headroom_probes.analyzer.pipeline.cache import rules_version
from headroom_probes.records.errors import MissingExtra, ProbesError
from headroom_probes.records.importers.sources import Source
from headroom_probes.records.storage.frames import SUFFIX

type Progress = Callable[[str, int, int], None]
"""Is told the task's name, how much of it is done, and how much there is."""

_HEAVY_SCAN_BYTES = 2 * 2**20
"""Less than this is scanned sooner than worker processes can start."""
_RECORD_FILE_PACKING = 10
"""About how many times smaller a record file is than a transcript of the same work."""
_CONNECT_SECONDS = 10
_WAIT_FOR_WORKERS_SECONDS = 60
_WAITING_SECONDS = 0.25
"""Often enough for a progress bar."""

_between_items = threading.Lock()
"""A worker is not stopped while it holds this: the pool would wait for ever on half an answer."""
_before_exit: list[Callable[[], None]] = []


class Workers(Protocol):
    is_remote: bool
    count: int

    def map[T, R](
        self,
        work: Callable[[T], R],
        items: Sequence[T],
        *,
        heavy: bool,
        waiting: Callable[[], object] | None = None,
        meanwhile: Callable[[], object] | None = None,
    ) -> Generator[R]:
        """`heavy` says that the work is worth starting processes for.

        While this machine's other processes work, `meanwhile` is called once, and `waiting` now and then.
        """
        ...

    def close(self) -> None: ...


def start_workers(jobs: int | None, scheduler: str | None) -> contextlib.closing[Workers]:
    workers: Workers = _Cluster(scheduler) if scheduler else _Cores(jobs or _core_count())
    return contextlib.closing(workers)


def is_heavy(sources: list[Source]) -> bool:
    """Whether reading them is worth starting processes for."""
    sizes = (each.size * (_RECORD_FILE_PACKING if each.name.endswith(SUFFIX) else 1) for each in sources)
    return sum(sizes) > _HEAVY_SCAN_BYTES


def _core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class _Cores:
    is_remote = False

    def __init__(self, count: int) -> None:
        self.count = count

    def map[T, R](
        self,
        work: Callable[[T], R],
        items: Sequence[T],
        *,
        heavy: bool,
        waiting: Callable[[], object] | None = None,
        meanwhile: Callable[[], object] | None = None,
    ) -> Generator[R]:
        count = min(self.count, len(items))
        # With something to do meanwhile, even one item keeps two cores busy.
        if not heavy or min(self.count, len(items) + bool(meanwhile)) < 2:
            yield from map(work, items)
            return
        import multiprocessing
        from concurrent.futures import wait
        from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

        # A fork starts with the rules already compiled, but is only safe on Linux.
        context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
        stop, say_stop = context.Pipe(duplex=False)
        pool = ProcessPoolExecutor(count, context, initializer=_prepare_process, initargs=(stop,))
        try:
            futures = [pool.submit(_then_collect, work, item) for item in items][::-1]
            if meanwhile:
                meanwhile()
            while futures:
                while waiting:
                    waiting()
                    if wait(futures[-1:], _WAITING_SECONDS).done:
                        break
                yield futures.pop().result()
        except BrokenProcessPool as error:
            raise ProbesError("A worker process died, perhaps for want of memory. Try --jobs 1.") from error
        finally:
            # Otherwise a run that was stopped would wait for the items that are under way.
            say_stop.send_bytes(b"")
            pool.shutdown(cancel_futures=True)
            stop.close()
            say_stop.close()

    def close(self) -> None:
        """Each `map` has already stopped its processes."""


def _prepare_process(stop: Any) -> None:
    import multiprocessing

    # Ctrl-C, and the signals that the parent treats alike, end a worker quietly; the parent reports them.
    for number in signal.valid_signals():
        if signal.getsignal(number) is signal.default_int_handler:
            signal.signal(number, signal.SIG_DFL)
    parent = multiprocessing.parent_process()
    assert parent
    _between_items.acquire()
    for wait in (parent.join, lambda: stop.poll(None) and _between_items.acquire()):
        threading.Thread(target=_exit_after, args=(wait,), daemon=True).start()
    # The work makes millions of small objects but few cycles, so collect mainly after each item.
    gc.freeze()
    gc.set_threshold(200_000)


def before_exit(clean_up: Callable[[], None]) -> None:
    """For work in one of this machine's worker processes: what to do if that is stopped."""
    _before_exit.append(clean_up)
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(signal.Signals[name]) is signal.SIG_DFL:
            signal.signal(signal.Signals[name], lambda *_: _exit())


def _exit_after(wait: Callable[[], object]) -> None:
    wait()
    _exit()


def _exit() -> None:
    try:
        for clean_up in _before_exit:
            clean_up()
    finally:
        os._exit(1)


def _then_collect[T, R](work: Callable[[T], R], item: T) -> R:
    _between_items.release()
    try:
        answer = work(item)
    finally:
        _between_items.acquire()
    # A cycle that the work left may hold every text that it read.
    gc.collect()
    return answer


class _Cluster:
    is_remote = True

    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError as error:
            raise MissingExtra.named("cluster", "--scheduler") from error
        try:
            self._client: Any = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise ProbesError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
        try:
            self._client.wait_for_workers(1, timeout=_WAIT_FOR_WORKERS_SECONDS)
        except TimeoutError as error:
            self.close()
            raise ProbesError(f"The Dask scheduler at {address} has no workers.") from error
        self.count = len(self._client.nthreads())

    def map[T, R](
        self,
        work: Callable[[T], R],
        items: Sequence[T],
        *,
        heavy: bool,
        waiting: Callable[[], object] | None = None,
        meanwhile: Callable[[], object] | None = None,
    ) -> Generator[R]:
        from concurrent.futures import CancelledError

        import distributed

        # An item passed as an argument would be searched by Dask for a task graph, so bind it instead.
        tasks = (functools.partial(_with_same_rules, rules_version(), work, item) for item in items)
        futures = [self._client.submit(task, pure=False) for task in tasks][::-1]
        try:
            while futures:
                yield futures.pop().result()
        except (distributed.KilledWorker, CancelledError) as error:
            raise ProbesError(f"The Dask cluster could not finish: {error}") from error

    def close(self) -> None:
        self._client.close()


def _with_same_rules[T, R](version: str, work: Callable[[T], R], item: T) -> R:
    if version != rules_version():
        raise ProbesError("A Dask worker has another version of headroom-probes. Install this one there.")
    return work(item)
