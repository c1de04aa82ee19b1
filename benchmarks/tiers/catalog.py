"""The sixteen benchmarks, by tier."""

from collections.abc import Iterable
from typing import NamedTuple

from headroom_probes.benchmarks.tiers.results import Method
from headroom_probes.records.errors import ProbesError


class Benchmark(NamedTuple):
    name: str
    title: str
    tier: int
    method: Method
    n: int = 100
    """Cases by default. With fewer than about 90, even no loss at all is inconclusive at 5 points."""


BENCHMARKS = (
    Benchmark("gsm8k", "GSM8K", 1, "harness"),
    Benchmark("truthfulqa", "TruthfulQA", 1, "harness"),
    Benchmark("mmlu", "MMLU", 1, "harness"),
    Benchmark("arc_challenge", "ARC-Challenge", 1, "harness"),
    Benchmark("humaneval", "HumanEval", 1, "harness", 164),
    Benchmark("squad", "SQuAD v2", 1, "before_after"),
    Benchmark("tool_outputs", "Tool Outputs", 1, "before_after"),
    Benchmark("bfcl", "BFCL", 1, "judge"),
    Benchmark("ccr_needles", "CCR Needle Retention", 1, "compression_only", 50),
    Benchmark("hotpotqa", "HotpotQA", 2, "before_after"),
    Benchmark("msmarco", "MS MARCO", 2, "before_after"),
    Benchmark("codesearchnet", "CodeSearchNet", 2, "before_after"),
    Benchmark("info_retention", "Info Retention", 2, "compression_only", 30),
    Benchmark("hellaswag", "HellaSwag", 3, "harness"),
    Benchmark("narrativeqa", "NarrativeQA", 3, "before_after"),
    Benchmark("triviaqa", "TriviaQA", 3, "before_after"),
)


def in_tiers(tiers: Iterable[int] | None, *, offline: bool = False) -> list[Benchmark]:
    """With no tiers named: tier 1, or every benchmark that is offline."""
    known = {benchmark.tier for benchmark in BENCHMARKS}
    wanted = set(tiers) if tiers is not None else known if offline else {1}
    if unknown := wanted - known:
        raise ProbesError(f"There is no tier {unknown.pop()!r}. The tiers are 1, 2 and 3.")
    return [b for b in BENCHMARKS if b.tier in wanted and (not offline or b.method == "compression_only")]
