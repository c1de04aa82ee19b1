"""From files to a report: scan each source, merge, judge each distinct result once, and add up."""

import contextlib
import functools
import hashlib
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from headroom_probes.analyzer.model.config import Config
from headroom_probes.analyzer.model.inventory import Scan, Seen, Texts
from headroom_probes.analyzer.model.report import FactChoice, Report
from headroom_probes.analyzer.model.selection import Selection
from headroom_probes.analyzer.model.verdicts import Fact
from headroom_probes.analyzer.pipeline.cache import Cache
from headroom_probes.analyzer.pipeline.jobs import Job, Outcome, run_batch
from headroom_probes.analyzer.pipeline.merge import Ledger
from headroom_probes.analyzer.pipeline.nothing_measured import why_nothing_was_measured
from headroom_probes.analyzer.pipeline.packing import digest, pack, unpack
from headroom_probes.analyzer.pipeline.scan import Settings, scan
from headroom_probes.analyzer.pipeline.tallies import build_report, is_remark_on_files
from headroom_probes.analyzer.pipeline.workers import Workers, start_workers
from headroom_probes.records.errors import NothingMeasured, ProbesError
from headroom_probes.records.files import Location, is_url, open_raw
from headroom_probes.records.importers.sources import Source, find_sources, read_source, split
from headroom_probes.records.model import Gap
from headroom_probes.records.text.tokens import token_counter

type Progress = Callable[[str, int, int], None]

_STRETCH_BYTES = 16 * 2**20
_HEAVY_SCAN_BYTES = 2 * 2**20
_BATCH_TOKENS = 40_000
_COPY = "passed over a request that an earlier file holds too"


class Analysis:
    """A report, and the texts behind it."""

    def __init__(self, report: Report, ledger: Ledger, jobs: dict[str, Job], config: Config) -> None:
        self.report = report
        self._ledger, self._jobs, self._config = ledger, jobs, config
        self._paths: list[str] = []
        self._sources: list[Source] = []

    @property
    def remarks(self) -> list[Gap]:
        """Stray files and files that are still open. They take nothing from the report."""
        return [gap for gap in self._ledger.gaps if is_remark_on_files(gap)]

    @property
    def _seen(self) -> list[Seen]:
        """Every distinct result, the untouched and the unmeasured too."""
        return list(self._ledger.results.values())

    def texts(self, result_id: str) -> tuple[str, str]:
        """The original and the compressed text of a changed result."""
        texts = unpack(self._job(result_id).change.texts, Texts)
        return texts.original, texts.compressed

    def facts(self, result_id: str) -> list[Fact]:
        """All the facts of a changed result, whichever the report lists."""
        return self._job(result_id).judge(self._config).facts

    def require_measured(self) -> None:
        """Raise `NothingMeasured`, saying what to check, unless a changed result was judged."""
        if not self.report.results:
            raise NothingMeasured(why_nothing_was_measured(self.report, self._ledger, self._paths))

    def _job(self, result_id: str) -> Job:
        if result_id not in self._jobs:
            raise ProbesError(f"No changed result has the id '{result_id}'.")
        return self._jobs[result_id]


def analyze(
    paths: Location | Iterable[Location],
    *,
    facts: FactChoice = "lost",
    config: Config | None = None,
    select: Selection | None = None,
    tokenizer: str | None = None,
    jobs: int | None = None,
    cache: bool = True,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Analysis:
    """Judge every changed result in the recordings under `paths`."""
    paths = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    settings = Settings(config or Config(), select or Selection(), tokenizer)
    token_counter(tokenizer)
    sources = [stretch for source in find_sources(paths) for stretch in split(source, _STRETCH_BYTES)]
    with start_workers(jobs, scheduler) as workers, contextlib.closing(Cache(enabled=cache)) as store:
        run = _Run(settings, facts, workers, store, progress)
        analysis = run.finish(_without_copies(run.scans(sources), sources, settings))
    analysis._paths, analysis._sources = list(map(str, paths)), sources
    return analysis


class _Run:
    def __init__(
        self, settings: Settings, facts: FactChoice, workers: Workers, cache: Cache, progress: Progress | None
    ) -> None:
        if facts not in ("none", "lost", "all"):
            raise ProbesError(f"facts must be 'none', 'lost' or 'all', not {facts!r}.")
        self._settings, self._facts, self._workers, self._cache = settings, facts, workers, cache
        self._progress = progress or (lambda task, done, total: None)

    def scans(self, sources: list[Source]) -> Iterator[Scan]:
        keys = _source_keys(sources) if self._cache.enabled else [""] * len(sources)
        keys = [digest(key, self._settings) for key in keys]
        cached = [self._cache.get(key) for key in keys]
        new = [source for source, packed in zip(sources, cached, strict=True) if packed is None]
        heavy = sum(source.size for source in new) > _HEAVY_SCAN_BYTES
        fresh = self._workers.map(functools.partial(_scan_source, self._settings), new, heavy=heavy)
        with contextlib.closing(fresh):
            for index, key in enumerate(keys):
                self._progress("Reading", index, len(keys))
                packed = cached[index] or next(fresh)
                scanned = unpack(packed, Scan)
                # A file that could not be read may be readable next time.
                if not cached[index] and not any(gap.kind == "unreadable" for gap in scanned.gaps):
                    self._cache.put(key, packed)
                cached[index] = None
                yield scanned

    def finish(self, scans: Iterable[Scan]) -> Analysis:
        ledger = Ledger()
        for scanned in scans:
            ledger.add(scanned)
        config, select = self._settings.config, self._settings.select
        wanted: dict[str, set[str]] = defaultdict(set)
        for use in ledger.uses.values():
            for holder in use.holders:
                wanted[holder].add(use.value)
        jobs = {
            id: Job(seen.change, ledger.evidence(seen), tuple(sorted(wanted.get(id, ()))))
            for id, seen in ledger.results.items()
            if seen.change and (id in wanted or select.admits_tool(seen.tool))
        }
        outcomes = self._judge(jobs, {id: ledger.results[id].tokens_before for id in jobs})
        report = build_report(ledger, outcomes, select, self._settings.tokenizer or "estimate")
        return Analysis(report, ledger, jobs, config)

    def _judge(self, jobs: dict[str, Job], sizes: dict[str, int]) -> dict[str, Outcome]:
        config = self._settings.config
        keys = {id: digest(job.key, config, self._facts) for id, job in jobs.items()}
        distinct = {key: id for id, key in keys.items()}
        packed = {key: value for key in distinct if (value := self._cache.get(key))}
        batches = _batches({id: sizes[id] for key, id in distinct.items() if key not in packed})
        work = functools.partial(run_batch, config, self._facts)
        answers = self._workers.map(
            work, [[jobs[id] for id in ids] for ids in batches], heavy=len(batches) > 2
        )
        with contextlib.closing(answers):
            for ids in batches:
                self._progress("Judging", len(packed), len(distinct))
                for id, value in zip(ids, next(answers), strict=True):
                    packed[keys[id]] = value
                    self._cache.put(keys[id], value)
        return {id: unpack(packed[key], Outcome) for id, key in keys.items()}


def _without_copies(scans: Iterable[Scan], sources: list[Source], settings: Settings) -> Iterator[Scan]:
    """A request that an earlier file holds too, as a backup or an import does, was still sent only once."""
    known: set[str] = set()
    for scanned, source in zip(scans, sources, strict=True):
        copies = {index for index, turn in enumerate(scanned.turns) if turn.fingerprint in known}
        known.update(turn.fingerprint for turn in scanned.turns)
        if copies:
            scanned = scan(read_source(source), settings, copies)
            scanned.gaps.append(Gap("notice", _COPY, len(copies), source.name))
        yield scanned


def _scan_source(settings: Settings, source: Source) -> bytes:
    return pack(scan(read_source(source), settings))


def _source_keys(sources: list[Source]) -> list[str]:
    """A stretch of a local file is known by the bytes up to its end, so that appending leaves it cached."""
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
    """Ids in batches of about equal work, largest first, so that no worker is left with a long tail."""
    batches: list[list[str]] = []
    room = 0
    for id in sorted(sizes, key=sizes.__getitem__, reverse=True):
        if room <= 0:
            batches.append([])
            room = _BATCH_TOKENS
        batches[-1].append(id)
        room -= sizes[id]
    return batches
