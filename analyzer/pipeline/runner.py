"""Runs the two slow stages, scanning and judging: from the cache where it can, and else on the workers."""

import contextlib
import functools
import hashlib
from collections.abc import Callable, Generator, Iterator
from typing import NamedTuple

from headroom_probes.analyzer.model.inventory import SourceScan
from headroom_probes.analyzer.model.report import FactChoice
from headroom_probes.analyzer.pipeline.cache import Cache
from headroom_probes.analyzer.pipeline.jobs import Job, Outcome, run_batch
from headroom_probes.analyzer.pipeline.packing import digest, pack, unpack
from headroom_probes.analyzer.pipeline.scan import ScanSettings, scan_records
from headroom_probes.analyzer.pipeline.workers import Progress, Workers, is_heavy
from headroom_probes.records.files import is_url, naming_lack_of_memory, open_raw
from headroom_probes.records.importers.repeats import Fingerprints, Repeats, Sighting
from headroom_probes.records.importers.sources import Source, read_source
from headroom_probes.records.model import Exchange, Gap, Record

_BATCH_TOKENS = 20_000
"""Small results travel to a worker together, so that sending them costs less than judging them."""
_LIGHT_BATCHES = 4
"""So many are judged sooner than worker processes can start."""
_COPY = "passed over a request that was already read"


class _Scanned(NamedTuple):
    scan: SourceScan
    sightings: list[Sighting]


class Runner(NamedTuple):
    """In both stages, `meanwhile` is as in `Workers`."""

    settings: ScanSettings
    workers: Workers
    cache: Cache
    progress: Progress

    def scan(
        self, sources: list[Source], meanwhile: Callable[[], object] | None = None
    ) -> Iterator[SourceScan]:
        """Each source's scan. A request that several files hold, as after a backup, is counted once."""
        repeats = Repeats()
        with contextlib.closing(self._scan_each(sources, meanwhile)) as scans:
            for (scan, sightings), source in zip(scans, sources, strict=True):
                if not repeats.admit(sightings):
                    before = repeats.left_out
                    scan = scan_records(read_source(source), self.settings, repeats)
                    if copies := repeats.left_out - before:
                        scan.gaps.append(Gap("notice", _COPY, copies, source.name))
                yield scan

    def judge(
        self, jobs: dict[str, Job], listed: FactChoice, meanwhile: Callable[[], object] | None = None
    ) -> dict[str, Outcome]:
        """Each job's outcome, under the same id. Equal jobs are judged once."""
        config = self.settings.config
        keys = {id: digest(job.key, config, listed) for id, job in jobs.items()}
        distinct = {key: jobs[id] for id, key in keys.items()}
        known = {key: unpack(value, Outcome) for key in distinct if (value := self.cache.get(key))}
        batches = _batches({key: job.tokens for key, job in distinct.items() if key not in known})
        work = [[distinct[key] for key in batch] for batch in batches]
        run = functools.partial(run_batch, config, listed)
        answers = self.workers.map(run, work, heavy=len(work) > _LIGHT_BATCHES, meanwhile=meanwhile)
        with contextlib.closing(answers):
            for done, batch in enumerate(batches):
                # In batches, which are equal work: the first results are the largest.
                self.progress("Judging", done, len(batches))
                for key, value in zip(batch, next(answers), strict=True):
                    known[key] = unpack(value, Outcome)
                    self.cache.put(key, value)
        return {id: known[key] for id, key in keys.items()}

    def _scan_each(
        self, sources: list[Source], meanwhile: Callable[[], object] | None
    ) -> Generator[_Scanned]:
        keys = _source_keys(sources) if self.cache.enabled else [""] * len(sources)
        keys = [digest(key, self.settings) for key in keys]
        cached = [self.cache.get(key) for key in keys]
        new = [source for source, packed in zip(sources, cached, strict=True) if packed is None]
        scan = functools.partial(_scan_source, self.settings)
        fresh = self.workers.map(scan, new, heavy=is_heavy(new), meanwhile=meanwhile)
        with contextlib.closing(fresh):
            for index, key in enumerate(keys):
                self.progress("Reading", index, len(keys))
                packed = cached[index] or next(fresh)
                scanned = unpack(packed, _Scanned)
                # A file that could not be read may be readable next time.
                if not cached[index] and not any(gap.kind == "unreadable" for gap in scanned.scan.gaps):
                    self.cache.put(key, packed)
                cached[index] = None
                yield scanned


def _scan_source(settings: ScanSettings, source: Source) -> bytes:
    fingerprints, sightings = Fingerprints(), []

    def sighted() -> Iterator[Record]:
        for record in read_source(source):
            if isinstance(record, Exchange):
                sightings.append(fingerprints.sighting(record))
            yield record

    with naming_lack_of_memory(source.name):
        return pack(_Scanned(scan_records(sighted(), settings), sightings))


def _source_keys(sources: list[Source]) -> list[str]:
    """Cache keys. That of a part of a file covers only the bytes up to its end, so appending keeps it."""
    keys, content = [], hashlib.sha256()
    for source in sources:
        if source.span and not is_url(source.location):
            start, end = source.span
            content = content if start else hashlib.sha256()
            with open_raw(source.location) as file:
                file.seek(start)
                content.update(file.read(end - start))
            keys.append(digest(source.name, source.span, content.hexdigest()))
        else:
            keys.append(digest(source))
    return keys


def _batches(sizes: dict[str, int]) -> list[list[str]]:
    """Keys in batches of about equal work, largest first, so that no worker is left with a long tail."""
    batches: list[list[str]] = []
    room = 0
    for key in sorted(sizes, key=sizes.__getitem__, reverse=True):
        if room <= 0:
            batches.append([])
            room = _BATCH_TOKENS
        batches[-1].append(key)
        room -= sizes[key]
    return batches
