"""From files to a report: scan each source, merge, judge each distinct result once, and add up."""

import contextlib
import functools
import os
from collections.abc import Iterable, Iterator

from headroom_probes.analyzer.impact.cost.bills import Bills
from headroom_probes.analyzer.impact.cost.prices import load_prices
from headroom_probes.analyzer.model.compactions import Compaction
from headroom_probes.analyzer.model.config import Config
from headroom_probes.analyzer.model.inventory import ScannedResult, ScannedTurn, Texts
from headroom_probes.analyzer.model.report import FactChoice, Report, all_judged
from headroom_probes.analyzer.model.selection import Selection
from headroom_probes.analyzer.model.verdicts import Fact
from headroom_probes.analyzer.pipeline.cache import Cache
from headroom_probes.analyzer.pipeline.compactions.totals import add_compactions, distinct, price_refetches
from headroom_probes.analyzer.pipeline.jobs import Job
from headroom_probes.analyzer.pipeline.merge import MergedScan
from headroom_probes.analyzer.pipeline.nothing_measured import why_nothing_was_measured
from headroom_probes.analyzer.pipeline.packing import unpack
from headroom_probes.analyzer.pipeline.runner import Runner
from headroom_probes.analyzer.pipeline.scan import ScanSettings
from headroom_probes.analyzer.pipeline.tallies import build_report
from headroom_probes.analyzer.pipeline.workers import Progress, start_workers
from headroom_probes.records.errors import NothingMeasured, ProbesError
from headroom_probes.records.files import Location, naming_lack_of_memory
from headroom_probes.records.importers.sources import find_sources, read_source, split
from headroom_probes.records.model import Exchange, Gap
from headroom_probes.records.text.tokens import token_counter

_STRETCH_BYTES = 16 * 2**20
"""A large JSONL file is scanned in parts of this size, which are cached and shared among workers."""


class Analysis:
    """A report, and the texts behind it."""

    def __init__(self, report: Report, ledger: MergedScan, jobs: dict[str, Job], config: Config) -> None:
        self.report = report
        self._merged, self._jobs, self._config = ledger, jobs, config
        self._compactions = {each.found.id: each for each in ledger.compactions}

    @property
    def remarks(self) -> list[Gap]:
        """Notes on stray files and on files that are still open. They do not affect the report."""
        return self._merged.gaps(remarks=True)

    def texts(self, result_id: str) -> tuple[str, str]:
        """The original and the compressed text of a changed result, or the two sides of a compaction."""
        if result_id in self._compactions:
            return unpack(self._compactions[result_id].texts, tuple[str, str])
        texts = unpack(self._job(result_id).change.texts, Texts)
        return texts.original, texts.compressed

    def facts(self, result_id: str) -> list[Fact]:
        """All the facts of a changed result, including those that the report does not list."""
        return self._job(result_id).judge(self._config).facts

    def require_measured(self) -> None:
        """Raise `NothingMeasured`, saying what to check, unless there is something to report."""
        has_aftermath = (not each.unmeasured or each.calls_after for each in self.report.compactions)
        if not (all_judged(self.report) or any(has_aftermath)):
            raise NothingMeasured(why_nothing_was_measured(self.report, self._merged))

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
    settings = ScanSettings(config or Config(), select or Selection(), tokenizer)
    token_counter(tokenizer)  # An unknown tokenizer fails here, before any work.
    sources = [stretch for source in find_sources(paths) for stretch in split(source, _STRETCH_BYTES)]
    if facts not in ("none", "lost", "all"):
        raise ProbesError(f"facts must be 'none', 'lost' or 'all', not {facts!r}.")
    merged = MergedScan(list(map(str, paths)), sources)
    with (
        naming_lack_of_memory(", ".join(merged.paths)),
        start_workers(jobs, scheduler) as workers,
        contextlib.closing(Cache(enabled=cache)) as store,
    ):
        runner = Runner(settings, workers, store, progress or _no_progress)
        # Prices are slow to load and bills need no verdict, so both are done while the workers are busy.
        for scan in runner.scan(sources, meanwhile=load_prices):
            merged.add(scan)
        to_judge = merged.jobs(settings.select)
        bills = functools.cache(lambda: Bills(merged.turns, settings.config.prices))
        outcomes = runner.judge(to_judge, facts, meanwhile=bills)
    report = build_report(merged, outcomes, settings.select, tokenizer or "estimate", bills())
    merged.compactions = distinct(merged.compactions)
    for each in merged.compactions:
        price_refetches(each.found, settings.config.prices)
    add_compactions(report, [each.found for each in merged.compactions], facts, merged.one_sided)
    return Analysis(report, merged, to_judge, settings.config)


def _no_progress(task: str, done: int, total: int) -> None:
    """For callers that show no progress."""


# These are for the rest of the analyzer. As methods, they would become part of the public API.


def all_results(analysis: Analysis) -> list[ScannedResult]:
    """Every distinct result, including the untouched and the unmeasured, which the report only counts."""
    return list(analysis._merged.results.values())


def all_turns(analysis: Analysis) -> list[ScannedTurn]:
    """One for each of the report's events, with what the report leaves out, such as timings."""
    return analysis._merged.turns


def all_compactions(analysis: Analysis) -> list[Compaction]:
    """With all their facts, including those that the report does not list."""
    return [each.found for each in analysis._merged.compactions]


def has_no_compressor(analysis: Analysis) -> bool:
    """Whether all that was changed was changed by clients and providers, as in transcripts."""
    return len(analysis._merged.turns) == analysis._merged.one_sided.cleared


def read_again(analysis: Analysis, progress: Progress = _no_progress) -> Iterator[Exchange]:
    """The recording's exchanges, read afresh: an analysis keeps no prompt and no untouched text."""
    sources = analysis._merged.sources
    for done, source in enumerate(sources):
        progress("Searching", done, len(sources))
        yield from (record for record in read_source(source) if isinstance(record, Exchange))
