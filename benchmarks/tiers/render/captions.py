"""The cells and sentences that every form of the report shares. They are plain text."""

from collections import Counter

from headroom_probes.analyzer.model.figures import count, percent
from headroom_probes.analyzer.render.sentences import command
from headroom_probes.benchmarks.asking.meter import Spend
from headroom_probes.benchmarks.tiers.results import (
    BenchmarkResult,
    BenchmarkVerdict,
    EvalResult,
    SuiteResult,
)
from headroom_probes.records.text.printable import one_line
from headroom_probes.records.text.secrets import mask_secrets

VERDICTS: dict[BenchmarkVerdict, str] = {
    "fail": "fail",
    "unmeasured": "unmeasured",
    "inconclusive": "inconclusive",
    "pass": "pass",
    "not_exercised": "not exercised",
    "skipped": "skipped",
}
COLUMNS = ("Benchmark", "Cases", "Before", "After", "Change (95%)", "Saved", "Verdict")
_WITH_MODEL = (
    "Before and After are the shares of right answers. Change is their paired difference, in points. "
    "Saved is the share of tokens sent, by estimate, net of retrievals."
)
_WITHOUT_MODEL = (
    "After is the share of cases that lost no planted fact or evidence, and Saved is the share of tokens "
    "sent, by estimate, if nothing is retrieved."
)
METRIC_COLUMNS = ("Benchmark", "accuracy_preserved", "Exact", "F1", "ROUGE-L", "BLEU", "Similarity", "Judge")
METRIC_LEGEND = (
    "How alike the two arms' answers are. accuracy_preserved is the share of cases in which any metric "
    "passes. It is lenient, and decides nothing."
)


def quote(text: str, width: int = 300) -> str:
    return one_line(mask_secrets(text), width)


def headline(result: SuiteResult) -> str:
    if result.dry_run:
        return "Dry run: no model was asked"
    counts = Counter(benchmark.verdict for benchmark in result.benchmarks)
    said = ", ".join(f"{counts[verdict]} {word}" for verdict, word in VERDICTS.items() if counts[verdict])
    return f"{count(len(result.benchmarks), 'benchmark')}: {said}" if said else "No benchmark was run"


def legend(result: SuiteResult) -> str:
    """Explains the columns that these benchmarks fill."""
    offline = {benchmark.method == "compression_only" for benchmark in result.benchmarks}
    said = [_WITH_MODEL] if False in offline else []
    if True in offline:
        said.append(f"{'Where no model was asked, ' if said else 'No model was asked. '}{_WITHOUT_MODEL}")
    return " ".join(said)


def run_details(result: SuiteResult) -> list[tuple[str, str]]:
    said = [("Compressor", f"{result.compressor} ({result.chosen_by})")]
    if result.model_requested:
        models = ", ".join(result.models)
        if result.dry_run:
            models = result.model_requested
        elif models != result.model_requested:
            models = f"{models or 'none'} answered; {result.model_requested} was asked for"
        said.append(("Model", f"{models} ({result.provider})"))
        said += [("Judge", ", ".join(result.judge_models))] if result.judge_models else []
        said.append(
            ("Estimate", _estimate(result.spend)) if result.dry_run else ("Cost", _cost(result.spend))
        )
        said.append(("Margin", f"{result.margin:g} points; seed {result.seed}"))
    return said + [("Note", notice) for notice in result.notices]


def row(result: BenchmarkResult) -> tuple[str, ...]:
    measured = result.measured_cases
    change = "-"
    if result.difference is not None and result.interval is not None:
        change = f"{result.difference:+.1f} ({result.interval[0]:+.1f}, {result.interval[1]:+.1f})"
    return (
        result.title,
        f"{measured}/{result.total_cases}"
        if result.unmeasured_cases and measured
        else str(result.total_cases),
        "-" if result.method == "compression_only" else percent(result.baseline_cases, measured),
        percent(result.passed_cases, measured),
        change,
        percent(result.tokens_before - result.tokens_after - result.retrieval_tokens, result.tokens_before),
        VERDICTS[result.verdict],
    )


def rows(result: BenchmarkResult) -> list[tuple[str, ...]]:
    """The benchmark's row, then one for each category, which has no verdict."""
    parts = (row(each) for each in result.categories)
    return [row(result), *((f"of which {title}", *cells, "") for title, *cells, _ in parts)]


def explanation(result: BenchmarkResult) -> str:
    said = [result.reason.removesuffix(".")]
    if result.exercised_cases:
        said.append(f"{result.exercised_cases:,} of {count(result.measured_cases, 'case')} compressed")
    if result.lost + result.gained and result.method != "compression_only":
        said.append(f"{count(result.lost, 'answer')} lost, {result.gained:,} gained")
    if unearned := result.passed_cases - result.baseline_cases + result.lost - result.gained:
        said.append(f"{unearned:,} more declined rightly, which makes up for no loss")
    if result.retrievals and result.method != "compression_only":
        first = percent(result.tokens_before - result.tokens_after, result.tokens_before)
        said.append(f"{count(result.retrievals, 'retrieval')}, and {first} saved before them")
    return "; ".join(said) + "."


def metrics_row(result: BenchmarkResult) -> tuple[str, ...] | None:
    metrics = [case.metrics for case in result.cases if case.metrics and not case.unmeasured]
    if not metrics:
        return None
    means = []
    for name in ("f1", "rouge_l", "bleu", "similarity", "judge_score"):
        values = [value for each in metrics if (value := getattr(each, name)) is not None]
        means.append(f"{sum(values) / len(values):.2f}" if values else "-")
    preserved, exact = sum(m.accuracy_preserved for m in metrics), sum(m.exact_match for m in metrics)
    return result.title, percent(preserved, len(metrics)), percent(exact, len(metrics)), *means


def losses(result: BenchmarkResult) -> list[EvalResult]:
    return [case for case in result.cases if case.regressed and not case.unmeasured]


def loss(case: EvalResult) -> list[tuple[str, str]]:
    if case.problems:
        return [("Lost", problem) for problem in case.problems]
    expected = [("Expected", case.ground_truth)] if case.ground_truth else []
    answers = [("Before", case.response_original), ("After", case.response_compressed)]
    return [("Asked", case.query), *expected, *answers]


def next_step(result: SuiteResult) -> str:
    """The command that shows which facts went. Empty when nothing was recorded."""
    return command("analyze", [result.recording]) if result.recording else ""


def _cost(spend: Spend) -> str:
    said = f"{_dollars(spend)} for {count(spend.calls, 'call')}, {_tokens(spend)}"
    said += f"; {spend.cached_calls:,} more from the cache" if spend.cached_calls else ""
    said += f"; usage estimated for {spend.estimated_calls:,}" if spend.estimated_calls else ""
    return said + (f"; budget ${spend.budget_usd:g}" if spend.budget_usd is not None else "")


def _estimate(spend: Spend) -> str:
    return f"{_cost(spend)}. That takes every reply at its longest, and no retrievals."


def _dollars(spend: Spend) -> str:
    if spend.usd is None:
        return "no known price (see --price)"
    return "under $0.0001" if 0 < spend.usd < 0.0001 else f"${spend.usd:,.{4 if spend.usd < 1 else 2}f}"


def _tokens(spend: Spend) -> str:
    return f"{spend.input_tokens:,} tokens in and {spend.output_tokens:,} out"
