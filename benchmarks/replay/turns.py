"""Runs recorded requests through a compressor, turn by turn."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from time import perf_counter

import msgspec

from headroom_probes.benchmarks.replay.crashes import Crash, crashes_in, distinct
from headroom_probes.compressors import Compressed, Compressor, compress_safely, expand_safely
from headroom_probes.compressors.guard import failed
from headroom_probes.compressors.protocol import TurnAware
from headroom_probes.compressors.recording import (
    changed_texts,
    has_anything_to_compress,
    look_up_markers,
    with_answer,
    with_retrieval_tool,
)
from headroom_probes.records.importers.repeats import without_repeats
from headroom_probes.records.markers.definitions import MarkerSet
from headroom_probes.records.model import Exchange, Gap, Lookup, Record, Request
from headroom_probes.records.prefixes import shared_start
from headroom_probes.records.storage.writer import Writer

MOST_TIMEOUTS = 3
"""After this many timeouts in a row, the rest of a conversation is left unmeasured."""
NO_ORIGINAL = "only the compressed request was recorded, so it was not replayed"


def replay(
    records: Iterable[Record], compressor: Compressor, *, markers: MarkerSet | None = None
) -> Iterator[Record]:
    """The records of a new recording: each original request beside what `compressor` makes of it.

    The compressor gets one request at a time, as it was sent, so it never sees the future.
    """
    run = Replayer(compressor, markers or MarkerSet.builtin())
    for record in without_repeats(records, originals_only=True):
        if isinstance(record, Gap) and outlives_replay(record):
            yield record
        elif isinstance(record, Exchange):
            yield from run.turn(record)
    if run.without_original:
        yield Gap("unpaired", NO_ORIGINAL, run.without_original)


def outlives_replay(gap: Gap) -> bool:
    """A notice that names no file describes the source's compressor, as its lookups do, and is left out."""
    return gap.kind != "notice" or bool(gap.where)


def write_recording(records: Iterable[Record], folder: str | os.PathLike[str]) -> None:
    """Writes records as they come. A run that is cut short keeps what it has, and says that it was."""
    with Writer(folder) as writer:
        for record in records:
            writer.write(record)


def _saw_original(source: Exchange) -> bool:
    """Whether the reply was to the original. A reply to compressed text cannot show which facts it needed."""
    if source.mode != "live":
        return True
    return bool(
        source.original and source.compressed and source.original.messages == source.compressed.messages
    )


class Replayer:
    def __init__(self, compressor: Compressor, markers: MarkerSet) -> None:
        self.without_original = 0
        self.crashes: list[Crash] = []
        self._compressor = compressor
        self._for_turn = compressor.for_turn if isinstance(compressor, TurnAware) else None
        self._markers = markers
        self._notices: set[str] = set()
        self._timeouts: Counter[str] = Counter()
        # By hash, so that the texts of finished conversations can be freed.
        self._searched: set[int] = set()
        self._last = (Request(), Request())

    def turn(self, source: Exchange) -> Iterator[Record]:
        if source.original is None:
            self.without_original += 1
            return
        started = perf_counter()
        answer = with_retrieval_tool(self._compress(source.original, source), self._compressor)
        seconds = perf_counter() - started
        if answer.tracebacks or answer.timed_out:
            self.crashes = distinct([*self.crashes, *crashes_in(answer, source.conversation)])
        for notice in answer.notices:
            if notice not in self._notices:
                self._notices.add(notice)
                yield Gap("notice", notice)
        exchange = Exchange(
            id=source.id,
            original=source.original,
            compressed=None,
            time=source.time,
            mode="replay",
            provider=source.provider,
            model=source.model,
            session=source.conversation,
            reply=source.reply if _saw_original(source) else None,
            client=source.client,
            client_version=source.client_version,
            compressor_seconds=seconds,
        )
        yield with_answer(exchange, answer, self._compressor.name)
        # Looked up now, as the agent would have: a store may have forgotten them by the end.
        if getattr(self._compressor, "has_store", True):
            yield from self._lookups(source.original, answer.request, source.time)

    def _compress(self, request: Request, source: Exchange) -> Compressed:
        conversation = source.conversation
        if not has_anything_to_compress(request):
            return Compressed(request)
        if self._timeouts[conversation] >= MOST_TIMEOUTS:
            return failed(request, f"not tried, after {MOST_TIMEOUTS} timeouts in a row in this conversation")
        compressor = self._for_turn(source) if self._for_turn else self._compressor
        answer = compress_safely(compressor, request, model=source.model)
        if answer.timed_out:
            self._timeouts[conversation] += 1
        elif request.messages and request.messages[-1].role == "tool":
            del self._timeouts[conversation]
        return answer

    def _lookups(self, original: Request, compressed: Request, time: float) -> Iterator[Lookup]:
        expand = partial(expand_safely, self._compressor)
        every_handle = getattr(self._compressor, "expands_every_handle", False)
        sides, last, self._last = (original, compressed), self._last, (original, compressed)
        if len(original.messages) == len(compressed.messages):
            kept = min(shared_start(old.messages, new.messages) for old, new in zip(last, sides, strict=True))
            original, compressed = (Request(side.messages[kept:], side.tools) for side in sides)
        for before, after in changed_texts(original, compressed):
            if (key := hash((before, after))) not in self._searched:
                self._searched.add(key)
                for lookup in look_up_markers(
                    before, after, self._markers, expand, every_handle=every_handle
                ):
                    yield msgspec.structs.replace(lookup, time=time)
