"""Runs the tiers, or one source of cases, and gathers what they found."""

import difflib
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec

from headroom_probes.analyzer.model.figures import count
from headroom_probes.benchmarks.tiers import before_after
from headroom_probes.benchmarks.tiers.cases import EvalCase, EvalSuite, shuffled
from headroom_probes.benchmarks.tiers.catalog import BENCHMARKS, Benchmark, in_tiers
from headroom_probes.benchmarks.tiers.memory import locomo
from headroom_probes.benchmarks.tiers.memory.runner import run_memory
from headroom_probes.benchmarks.tiers.results import BenchmarkResult, Method, SuiteResult
from headroom_probes.benchmarks.tiers.run import BenchmarkRun, Progress
from headroom_probes.benchmarks.tiers.scoring.code import NEEDS_CONSENT
from headroom_probes.benchmarks.tiers.settings import Settings
from headroom_probes.benchmarks.tiers.sources.named import DATASETS, load_dataset
from headroom_probes.benchmarks.tiers.sources.recordings import RecordingCases
from headroom_probes.benchmarks.tiers.verdicts import conclude
from headroom_probes.records.errors import NothingMeasured, ProbesError
from headroom_probes.records.files import Location, is_url
from headroom_probes.records.storage.writer import WriteError

_DEFAULT_RECORDING_CASES = 100


class SuiteRunner:
    """Runs the benchmarks of exactly these tiers: by default tier 1, or all with `offline`.

    `offline` keeps just those that need no model. The other keywords are the fields of `Settings`.
    """

    def __init__(
        self,
        model: str | None = None,
        tiers: Iterable[int] | None = None,
        *,
        offline: bool = False,
        **settings: Any,
    ) -> None:
        settings |= {name: Path(settings[name]) for name in ("data", "recording") if settings.get(name)}
        self._settings = Settings(model=model, **settings)
        self._benchmarks = in_tiers(tiers, offline=offline)

    def run(self, cases: EvalSuite | None = None) -> SuiteResult:
        """With `cases`, runs those before and after compression, in place of the tiers."""
        if cases is None:
            return run_benchmarks(self._benchmarks, self._settings)
        return _run_user_cases(cases, "given from Python", self._settings, None)


def run_benchmarks(
    benchmarks: Sequence[Benchmark], settings: Settings, progress: Progress | None = None
) -> SuiteResult:
    """A benchmark that cannot be run is reported as unmeasured, and the others still run."""
    if settings.data and not settings.data.is_dir():
        raise ProbesError(f"{settings.data} is not a folder. A suite needs one with a copy of each dataset.")
    needs_model = any(benchmark.method != "compression_only" for benchmark in benchmarks)
    return _run_suite(
        settings,
        progress,
        lambda run: [_benchmark_or_reason(run, each) for each in benchmarks],
        needs_model=needs_model,
    )


def run_source(
    source: str, settings: Settings, progress: Progress | None = None, *, offline: bool = False
) -> SuiteResult:
    """`source` names a dataset or a benchmark, or is the path of a file of cases or of a recording."""
    if not source:
        # As a path it is this folder, and every transcript below it would be sent to the provider.
        raise ProbesError("--dataset is empty. `headroom-probes list` names the datasets.")
    if source == locomo.NAME:
        return _run_suite(
            settings, progress, lambda run: [run_memory(run, with_model=not offline)], needs_model=not offline
        )
    without_model = [locomo.NAME, *(each.name for each in BENCHMARKS if each.method == "compression_only")]
    if offline and source not in without_model:
        raise ProbesError(f"{source} needs a model. --offline works with {', '.join(without_model)}.")
    if source in DATASETS:
        return _run_suite(settings, progress, lambda run: [_dataset(run, source)])
    if benchmark := next((each for each in BENCHMARKS if each.name == source), None):
        needs_model = benchmark.method != "compression_only"
        return _run_suite(
            settings, progress, lambda run: [_benchmark(run, benchmark)], needs_model=needs_model
        )
    if not is_url(source) and not Path(source).exists():
        names = [*DATASETS, locomo.NAME, *(each.name for each in BENCHMARKS)]
        close = difflib.get_close_matches(source.lower(), names, n=1)
        hint = f"Did you mean {close[0]}?" if close else "`headroom-probes list` names the datasets."
        raise ProbesError(f"{source} is neither a dataset nor a file. {hint}")
    if settings.data:
        raise ProbesError("--data is a copy of a named dataset, so --dataset must be that name.")
    found = _read(source)
    if isinstance(found, EvalSuite):
        return _run_user_cases(found, source, settings, progress)
    return _run_recording(found, source, settings, progress)


def _read(path: Location) -> EvalSuite | RecordingCases:
    if Path(path).is_dir():
        return RecordingCases(path)
    try:
        return EvalSuite.from_jsonl(path)
    except ProbesError as not_cases:
        try:
            recording = RecordingCases(path)
        except ProbesError:
            raise not_cases from None
        if not recording.has_results:
            raise
        return recording


def _run_user_cases(
    suite: EvalSuite, source: str, settings: Settings, progress: Progress | None
) -> SuiteResult:
    # A repeat gets the cached replies, so it would narrow the interval with no new evidence.
    distinct: dict[tuple[str, str, str | None], EvalCase] = {}
    for case in suite:
        distinct.setdefault((case.context, case.query, case.ground_truth), case)
    cases = list(distinct.values())
    if settings.n:
        cases = [cases[index] for index in shuffled(len(cases), settings.seed)[: settings.n]]
    result = _run_cases(EvalSuite(suite.name, cases), suite.name, source, settings, progress)
    if repeats := len(suite) - len(distinct):
        result.notices.append(f"left out: {count(repeats, 'repeat')} of an earlier case")
    return result


def _run_cases(
    suite: EvalSuite, title: str, source: str, settings: Settings, progress: Progress | None
) -> SuiteResult:
    if not suite.cases:
        raise NothingMeasured(f"There are no cases to run ({source}).")
    return _run_suite(settings, progress, lambda run: [_before_after(run, suite, title, source)])


def _run_recording(
    recording: RecordingCases, source: str, settings: Settings, progress: Progress | None
) -> SuiteResult:
    recorded = recording.compressor if settings.compressor is None and settings.port is None else None
    n = settings.n or _DEFAULT_RECORDING_CASES
    suite = recording.cases("recording", n, settings.seed, changed_only=recorded is not None)
    if recorded is not None:
        settings = msgspec.structs.replace(settings, compressor=recorded)
    result = _run_cases(suite, "Recording", source, settings, progress)
    if recorded is not None:
        result.chosen_by = "from the recording"
    result.notices += recording.notices(as_recorded=recorded is not None)
    return result


def _run_suite(
    settings: Settings,
    progress: Progress | None,
    work: Callable[[BenchmarkRun], list[BenchmarkResult]],
    *,
    needs_model: bool = True,
) -> SuiteResult:
    started = datetime.now(UTC).isoformat(timespec="seconds")
    with BenchmarkRun(settings, progress) as run:
        # Connect first, so that a missing key is reported before anything is downloaded or paid for.
        model = run.model if needs_model else None
        judge = run.judge if needs_model else None
        benchmarks = work(run)
    if settings.dry_run:
        benchmarks = list(map(_as_dry_run, benchmarks))
    return SuiteResult(
        started=started,
        compressor=run.compressor.name,
        chosen_by=run.chosen_by,
        provider=model.provider.name if model else "",
        model_requested=model.model if model else "",
        models=sorted(model.answered_by) if model and not settings.dry_run else [],
        judge_models=sorted(judge.answered_by) if judge and not settings.dry_run else [],
        margin=settings.margin,
        seed=settings.seed,
        spend=run.meter.spend,
        recording=str(run.recording) if run.recorded else "",
        notices=run.notices,
        dry_run=settings.dry_run,
        benchmarks=benchmarks,
    )


def _benchmark_or_reason(run: BenchmarkRun, benchmark: Benchmark) -> BenchmarkResult:
    name, title, _, method, _ = benchmark
    if name == "humaneval" and not run.settings.run_code:
        return BenchmarkResult(name=name, title=title, method=method, verdict="skipped", reason=NEEDS_CONSENT)
    try:
        return _benchmark(run, benchmark)
    except WriteError:
        raise
    except ProbesError as error:
        return BenchmarkResult(name=name, title=title, method=method, verdict="unmeasured", reason=str(error))


def _benchmark(run: BenchmarkRun, benchmark: Benchmark) -> BenchmarkResult:
    n = run.settings.n or benchmark.n
    if benchmark.method == "harness":
        from headroom_probes.benchmarks.tiers.harness.runner import run_task

        return run_task(benchmark.name, run, n)
    if benchmark.method == "compression_only":
        from headroom_probes.benchmarks.tiers.offline.runner import info_retention, needle_retention

        return (needle_retention if benchmark.name == "ccr_needles" else info_retention)(run, n)
    return _dataset(run, benchmark.name, n)


def _dataset(run: BenchmarkRun, name: str, n: int | None = None) -> BenchmarkResult:
    settings, title = run.settings, DATASETS[name].title
    run.progress(f"Loading {title}", 0, 0)
    suite, source = load_dataset(name, n or settings.n, seed=settings.seed, data=settings.data, note=run.note)
    return _before_after(run, suite, title, source)


def _before_after(run: BenchmarkRun, suite: EvalSuite, title: str, source: str) -> BenchmarkResult:
    method: Method = "judge" if any(case.scoring == "calls" for case in suite) else "before_after"
    results = before_after.measure(run, suite, title)
    return conclude(suite.name, title, method, results, source=source, margin=run.settings.margin)


def _as_dry_run(result: BenchmarkResult) -> BenchmarkResult:
    """Drops the scores, since a dry run's replies are placeholders."""
    if result.verdict in ("unmeasured", "skipped"):
        verdict, reason = result.verdict, result.reason
    else:
        verdict, reason = "skipped", f"{count(result.total_cases, 'case')} would be run"
    return BenchmarkResult(
        name=result.name,
        title=result.title,
        method=result.method,
        source=result.source,
        verdict=verdict,
        reason=reason,
        total_cases=result.total_cases,
        unmeasured_cases=result.total_cases,
    )
