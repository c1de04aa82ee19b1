"""Runs `probes_compressor` off the event loop, and records what it made of each request."""

import asyncio
import logging
import math
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import msgspec

from headroom_probes.compressors import Compressed, Compressor, compress_safely, expand_safely
from headroom_probes.compressors.caches import TextCache
from headroom_probes.compressors.guard import failed
from headroom_probes.compressors.recording import (
    changed_texts,
    has_anything_to_compress,
    look_up_markers,
    with_answer,
    with_retrieval_tool,
)
from headroom_probes.recorder.sink import fault_gap
from headroom_probes.records.markers.definitions import MarkerSet
from headroom_probes.records.model import Gap, Lookup, Record, Request
from headroom_probes.records.protocols.rewriting import result_texts
from headroom_probes.records.traffic.pairing import Put
from headroom_probes.records.traffic.seen import SeenRequest

_THREADS = 64
"""Requests that can be compressed at once: more than a team of agents sends."""
_BACKLOG_BYTES = 256 * 2**20
"""Memory that waiting background work may hold. Past it, work is dropped so that traffic goes on."""
_LEAST_BYTES = 2**15
"""What a small request counts as, so that the backlog's length is bounded too."""
_CLOSING_SECONDS = 30
"""How long the backlog may delay shutdown."""
_REMEMBERED_BYTES = 2**23
"""Room for about 40,000 notices and texts that were already handled."""

_log = logging.getLogger(__name__)


class Compressing:
    def __init__(
        self, compressor: Compressor, timeout: float, put: Put, expect: Callable[[int], None]
    ) -> None:
        self._compressor, self._timeout, self._put, self._expect = compressor, timeout, put, expect
        # Not the loop's own pool, which also looks up host names.
        self._foreground = ThreadPoolExecutor(_THREADS, "probes-compress")
        self._background = ThreadPoolExecutor(1, "probes-shadow")
        self._lock = threading.Lock()
        self._backlog = 0
        self._deadline = math.inf
        self._handled: TextCache[object, bool] = TextCache(_REMEMBERED_BYTES)

    async def run[T](self, work: Callable[[], T]) -> T:
        """Does work that a request is waiting for."""
        return await asyncio.get_running_loop().run_in_executor(self._foreground, work)

    def compress(self, request: Request, model: str) -> Compressed:
        if not has_anything_to_compress(request):
            return with_retrieval_tool(Compressed(request), self._compressor)
        answer = compress_safely(self._compressor, request, model=model, timeout=self._timeout)
        for notice in answer.notices:
            self.notice(notice)
        if answer.failures and self._is_new("failure"):
            reason = next(iter(answer.failures.values()))
            _log.warning(f"The compressor failed, so the original was sent: {reason}")
        return with_retrieval_tool(answer, self._compressor)

    def expand(self, handle: str) -> Lookup | None:
        return expand_safely(self._compressor, handle, timeout=self._timeout)

    def notice(self, text: str) -> None:
        """Says something once, in the log and in the recording."""
        if self._is_new(text):
            _log.warning(text)
            self._put(lambda: [Gap("notice", text)])

    def fault(self, error: Exception) -> None:
        self._put(partial(list, [fault_gap(error)]))

    def shadow(self, seen: SeenRequest) -> None:
        """Records a finished request beside what the compressor would have made of it."""

        def unmeasured(reason: str) -> Iterator[Record]:
            return self.records(seen, failed(seen.request, reason) if seen.request else None, mode="shadow")

        def work() -> None:
            try:
                if time.monotonic() > self._deadline:
                    self._put(partial(unmeasured, "the recorder was stopped first"), size=seen.size)
                    return
                answer, seconds = self._shadowed(seen, seen.request) if seen.request else (None, None)
                fields = {"mode": "shadow", "compressor_seconds": seconds}
                self._put(partial(self.records, seen, answer, **fields), size=seen.size)
            finally:
                self._expect(-1)
            self._look_up(seen.request, answer)

        self._expect(1)
        if not self._later(work, seen.size):
            self._expect(-1)
            self._put(partial(unmeasured, "it fell too far behind the traffic"), size=seen.size)

    def record(
        self, seen: SeenRequest, answer: Compressed | None, job: Callable[[], Iterator[Record]]
    ) -> None:
        """Queues the records of a request that was compressed in line, and looks up its new markers."""
        self._put(job, size=seen.size)
        self._later(lambda: self._look_up(seen.request, answer), seen.size)

    def records(self, seen: SeenRequest, answer: Compressed | None, **fields: Any) -> Iterator[Record]:
        if seen.request is None or answer is None:
            yield seen.unreadable()
            return
        original = seen.request
        if original.tools is None and answer.request.tools:
            # The body named no tools, so the analysis has to count those that were added.
            original = msgspec.structs.replace(original, tools=())
        exchange = seen.exchange(original=original, compressed=None, **{"reply": seen.reply()} | fields)
        yield from seen.with_notice(with_answer(exchange, answer, self._compressor.name))

    def close(self) -> None:
        self._deadline = time.monotonic() + _CLOSING_SECONDS
        self._background.shutdown()

    def _shadowed(self, seen: SeenRequest, request: Request) -> tuple[Compressed, float]:
        """The compressor's answer and its seconds. As in line, only plain text for the model can change."""
        protocol, body = seen.protocol, seen.body()
        plain = protocol.read_plain(body)
        if len(plain.messages) != len(request.messages):
            # A WebSocket's later turn has messages that are not in its body.
            plain = request
        started = time.perf_counter()
        answer = self.compress(plain, seen.model)
        seconds = time.perf_counter() - started
        if plain.messages != request.messages:
            messages = answer.request.messages
            written = protocol.read_request(protocol.write_request(body, Request(messages)))
            whole = answer.request.with_results(result_texts(messages, written))
            answer = msgspec.structs.replace(answer, request=whole)
        return answer, seconds

    def _later(self, work: Callable[[], None], size: int) -> bool:
        size = max(size, _LEAST_BYTES)
        with self._lock:
            if self._backlog + size > _BACKLOG_BYTES:
                return False
            self._backlog += size

        def run() -> None:
            try:
                work()
            except Exception as error:  # noqa: BLE001 - counted, and the next request goes on
                self.fault(error)
            finally:
                with self._lock:
                    self._backlog -= size

        self._background.submit(run)
        return True

    def _look_up(self, original: Request | None, answer: Compressed | None) -> None:
        if original is None or answer is None:
            return
        markers, expand = MarkerSet.builtin(), self._expand_in_time
        for old, new in changed_texts(original, answer.request):
            if self._is_new(hash(new)):
                for lookup in look_up_markers(old, new, markers, expand):
                    self._put(partial(list, [lookup]))

    def _expand_in_time(self, handle: str) -> Lookup | None:
        return self.expand(handle) if time.monotonic() < self._deadline else None

    def _is_new(self, key: object) -> bool:
        known = self._handled.get(key)
        self._handled.put(key, True, 0)
        return not known
