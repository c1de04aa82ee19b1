"""From the results of its cases to a benchmark's verdict."""

from headroom_probes.benchmarks.tiers.interval import cases_for_verdict, paired_interval
from headroom_probes.benchmarks.tiers.results import BenchmarkResult, BenchmarkVerdict, EvalResult, Method

DEFAULT_MARGIN = 5.0


def conclude(
    name: str,
    title: str,
    method: Method,
    cases: list[EvalResult],
    *,
    source: str = "",
    margin: float = DEFAULT_MARGIN,
) -> BenchmarkResult:
    """`margin` is the loss of accuracy, in points, that still passes."""
    measured = [case for case in cases if not case.unmeasured]
    result = BenchmarkResult(
        name=name,
        title=title,
        method=method,
        source=source,
        verdict="unmeasured",
        reason="there were no cases",
        total_cases=len(cases),
        unmeasured_cases=len(cases) - len(measured),
        exercised_cases=sum(case.exercised for case in measured),
        baseline_cases=sum(bool(case.correct_original) for case in measured),
        passed_cases=sum(bool(case.correct_compressed) for case in measured),
        lost=sum(case.regressed for case in measured),
        gained=_gained(measured),
        tokens_before=sum(case.tokens_before for case in measured),
        tokens_after=sum(case.tokens_after for case in measured),
        retrievals=sum(case.retrievals for case in measured),
        retrieval_tokens=sum(case.retrieval_tokens for case in measured),
        cases=cases,
    )
    if preserved := [case.metrics.accuracy_preserved for case in measured if case.metrics]:
        result.accuracy_preserved = sum(preserved) / len(preserved)
    if measured and not result.exercised_cases:
        result.verdict, result.reason = "not_exercised", "the compressor left every request as it was"
    elif measured and method == "compression_only":
        result.verdict, result.reason = _verdict_without_model(result)
    elif measured:
        result.verdict, result.reason = _verdict_from_interval(result, measured, margin)
    if result.unmeasured_cases and result.verdict != "fail":
        # The cases that broke may be the very ones that the compressor gets wrong.
        commonest, _ = result.unmeasured_reasons[0]
        result.verdict, result.cases_needed = "unmeasured", None
        result.reason = f"{result.unmeasured_cases} of {len(cases)} cases have no result: {commonest}"
    return result


def _gained(cases: list[EvalResult]) -> int:
    """A model that lost its context declines more often, so those gains must not offset lost answers."""
    gains = [case for case in cases if case.correct_compressed and not case.correct_original]
    answers = sum(case.answerable for case in gains)
    return answers + min(len(gains) - answers, sum(case.regressed and not case.answerable for case in cases))


def _verdict_without_model(result: BenchmarkResult) -> tuple[BenchmarkVerdict, str]:
    """With no model there is no noise to allow for, so one loss is a failure."""
    if result.lost:
        return "fail", f"{result.lost} of {result.measured_cases} cases lost something"
    planted = sum(case.planted for case in result.cases)
    in_view = sum(case.planted_in_view for case in result.cases)
    return "pass", f"all {planted} planted facts survive: {in_view} in view, {planted - in_view} by retrieval"


def _verdict_from_interval(
    result: BenchmarkResult, measured: list[EvalResult], margin: float
) -> tuple[BenchmarkVerdict, str]:
    count, limit = len(measured), margin / 100
    low, high = paired_interval(result.lost, result.gained, count)
    result.difference = 100 * (result.gained - result.lost) / count
    result.interval = (100 * low, 100 * high)
    if high < -limit:
        return "fail", f"accuracy fell by more than {margin:g} points"

    # A run that would not have failed even if compression had destroyed every answer shows nothing.
    at_risk = sum(case.exercised and case.answerable and bool(case.correct_original) for case in measured)
    could_fail = paired_interval(at_risk, 0, count)[1] < -limit
    if low > -limit and could_fail:
        return "pass", f"any loss of accuracy is under {margin:g} points"
    if at_risk <= count * limit:
        return "inconclusive", (
            f"{at_risk} of {count} cases were both compressed and answered correctly from the "
            "original, which is too few to show a loss"
        )
    needed = [
        count if low > -limit else cases_for_verdict(result.lost, result.gained, count, limit),
        count if could_fail else cases_for_verdict(at_risk, 0, count, limit),
    ]
    if None in needed:
        return "inconclusive", f"the loss is too near the margin of {margin:g} points for more cases to tell"
    result.cases_needed = max(filter(None, needed))
    return "inconclusive", f"about {result.cases_needed:,} cases would settle it, at these rates"
