"""A run's results. The terminal, the report card, the page and results.json all show these."""

from collections import Counter
from typing import Literal

import msgspec

from headroom_probes.benchmarks.asking.meter import Spend

SCHEMA = 1

type Method = Literal["harness", "before_after", "judge", "compression_only"]
type BenchmarkVerdict = Literal["pass", "fail", "inconclusive", "not_exercised", "unmeasured", "skipped"]


class Metrics(msgspec.Struct, kw_only=True):
    """The first five compare the two arms' answers with each other. None of them decides a verdict."""

    exact_match: bool
    f1: float
    rouge_l: float
    bleu: float
    similarity: float | None = None
    ground_truth_match: bool | None = None
    """This and `judge_score` are about the compressed arm's answer."""
    judge_score: int | None = None
    judge_score_original: int | None = None
    accuracy_preserved: bool = False
    """Any metric passes. Lenient, and only for comparison with Headroom's own figures."""


class EvalResult(msgspec.Struct, kw_only=True):
    """One case on both arms."""

    case_id: str
    session: str = ""
    """Its conversation in the recording."""
    query: str = ""
    ground_truth: str | None = None
    unmeasured: str = ""
    """Why there is no result. Empty when there is one."""
    response_original: str = ""
    response_compressed: str = ""
    correct_original: bool | None = None
    correct_compressed: bool | None = None
    answerable: bool = True
    """False when the right answer is to decline, which takes no context."""
    exercised: bool = False
    """The compressor changed the request."""
    tokens_before: int = 0
    tokens_after: int = 0
    retrievals: int = 0
    retrieval_tokens: int = 0
    """The further requests that retrievals took, each counted whole. With no model there are none."""
    metrics: Metrics | None = None
    problems: list[str] = []
    """With no model: what the compressor lost or broke."""
    planted: int = 0
    planted_in_view: int = 0
    """With no model: how many of the planted facts need no retrieval."""

    @property
    def regressed(self) -> bool:
        return bool(self.correct_original) and not self.correct_compressed


class BenchmarkResult(msgspec.Struct, kw_only=True):
    name: str
    title: str
    method: Method
    source: str = ""
    verdict: BenchmarkVerdict
    reason: str
    total_cases: int = 0
    unmeasured_cases: int = 0
    exercised_cases: int = 0
    baseline_cases: int = 0
    """Right with the original context."""
    passed_cases: int = 0
    """Right with the compressed context."""
    lost: int = 0
    gained: int = 0
    """Right only when compressed. A gain on an unanswerable case only offsets a loss on another one."""
    difference: float | None = None
    """Compressed accuracy minus original accuracy, in points."""
    interval: tuple[float, float] | None = None
    cases_needed: int | None = None
    """For an inconclusive result, about how many cases in all would give a pass or a fail."""
    accuracy_preserved: float | None = None
    """The share of measured cases in which any metric passes."""
    tokens_before: int = 0
    tokens_after: int = 0
    retrievals: int = 0
    retrieval_tokens: int = 0
    categories: list["BenchmarkResult"] = []
    """The same figures for each kind of question, without the cases. Only the whole decides the verdict."""
    cases: list[EvalResult] = []

    @property
    def passed(self) -> bool:
        return self.verdict == "pass"

    @property
    def measured_cases(self) -> int:
        return self.total_cases - self.unmeasured_cases

    @property
    def errors(self) -> list[str]:
        """What was lost or could not be measured, case by case."""
        if not self.cases:
            return [self.reason]
        return [
            f"{case.case_id}: {problem}"
            for case in self.cases
            for problem in ([case.unmeasured] if case.unmeasured else case.problems)
        ]

    @property
    def unmeasured_reasons(self) -> list[tuple[str, int]]:
        return Counter(case.unmeasured for case in self.cases if case.unmeasured).most_common()


class SuiteResult(msgspec.Struct, kw_only=True):
    schema: int = SCHEMA
    started: str
    compressor: str
    chosen_by: str
    """How the compressor came to be used: named, a running proxy, from a recording, or the default."""
    provider: str = ""
    model_requested: str = ""
    models: list[str] = []
    """The models that the provider says answered."""
    judge_models: list[str] = []
    margin: float
    seed: int
    spend: Spend
    recording: str = ""
    notices: list[str] = []
    """What a reader of the figures should know."""
    dry_run: bool = False
    """No model was asked, and `spend` is an estimate."""
    benchmarks: list[BenchmarkResult]

    @property
    def passed(self) -> bool:
        """Something passed, and every other benchmark sent its requests unchanged."""
        return any(result.passed for result in self.benchmarks) and not self.exit_code(ci=True, strict=True)

    def exit_code(self, *, ci: bool = False, strict: bool = False) -> int:
        if self.dry_run:
            return (
                2 if any(result.verdict == "unmeasured" for result in self.benchmarks) else int(ci or strict)
            )
        if not any(result.measured_cases for result in self.benchmarks):
            return 1 if ci else 2
        failing = {"fail", "unmeasured"}
        failing |= {"skipped"} if ci else set()
        failing |= {"inconclusive"} if strict else set()
        idle = not any(result.exercised_cases for result in self.benchmarks)
        return int(any(result.verdict in failing for result in self.benchmarks) or (idle and (ci or strict)))
