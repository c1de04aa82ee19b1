"""Runs one task through lm-eval, once for each arm, and pairs the outcomes case by case."""

import functools
import importlib.util
import os
import threading
from typing import Any

from headroom_probes.benchmarks.asking.errors import Unmeasured
from headroom_probes.benchmarks.tiers.harness.documents import Sample, draw
from headroom_probes.benchmarks.tiers.harness.host import TIMEOUT, LmEvalHost
from headroom_probes.benchmarks.tiers.harness.relay import ARMS, Arm, Prompt, relaying
from headroom_probes.benchmarks.tiers.harness.tasks import TASKS, Task
from headroom_probes.benchmarks.tiers.results import BenchmarkResult, EvalResult
from headroom_probes.benchmarks.tiers.run import BenchmarkRun
from headroom_probes.benchmarks.tiers.scoring import code
from headroom_probes.benchmarks.tiers.scoring.metrics import compare
from headroom_probes.benchmarks.tiers.sources.rows import JsonRow
from headroom_probes.benchmarks.tiers.verdicts import conclude
from headroom_probes.compressors.protocol import CompressorError
from headroom_probes.compressors.worker import Worker
from headroom_probes.records.errors import MissingExtra, ProbesError

type _Scores = dict[Arm, dict[str, bool]]


def run_task(name: str, run: BenchmarkRun, n: int) -> BenchmarkResult:
    task, settings = TASKS[name], run.settings
    if task.metric is None and not settings.run_code:
        raise ProbesError(f"{task.title} was not run: {code.NEEDS_CONSENT}.")
    if not all(map(importlib.util.find_spec, ("lm_eval", "aiohttp", "tenacity"))):
        raise MissingExtra.named("harness", task.title)
    sample = draw(task, n, settings.data, settings.seed)
    answers = _Answers(name, run, len(sample.cases))
    scores = _evaluate(task, sample, run, answers) if sample.cases else {}

    def scored(case: JsonRow) -> EvalResult:
        result = answers.results.get(case["case"]) or EvalResult(
            case_id=case["case"], unmeasured="lm-eval did not ask this case"
        )
        result.query, result.ground_truth = case["question"], case["answer"] or None
        if not result.unmeasured and not settings.dry_run:
            try:
                _score(result, case, task, scores)
            except Unmeasured as error:
                result.unmeasured = str(error)
        return result

    results = run.each(task.title, scored, sample.cases)
    return conclude(name, task.title, "harness", results, source=sample.source, margin=settings.margin)


class _Answers:
    """Asks both arms when lm-eval first sends a case, so that running out of budget leaves whole pairs."""

    def __init__(self, name: str, run: BenchmarkRun, total: int) -> None:
        self.results: dict[str, EvalResult] = {}
        self.client = run.model
        self._name, self._run, self._total = name, run, total
        self._prompts: dict[str, Prompt] = {}
        self._slots = threading.Semaphore(run.settings.concurrency)

    def __call__(self, prompt: Prompt, arm: Arm) -> str:
        task = TASKS[self._name]
        if prompt.case not in self.results:
            with self._slots:
                pair = self._run.both_arms(self._name, prompt.case, prompt.request(task.instruction))
            self.results[prompt.case], self._prompts[prompt.case] = pair.result, prompt
            self._run.progress(task.title, len(self.results), self._total)
        result = self.results[prompt.case]
        if prompt != self._prompts[prompt.case]:
            result.unmeasured = "lm-eval prompted the two arms differently"
        # A failure is answered with no text, since lm-eval stops at an error. Its score is not used.
        text = (result.response_original if arm == "original" else result.response_compressed).strip()
        # Cut here, since reasoning models refuse stop strings and Anthropic refuses blank ones.
        for stop in filter(None, prompt.stop):
            text = text.partition(stop)[0]
        return text


def _evaluate(task: Task, sample: Sample, run: BenchmarkRun, answers: _Answers) -> _Scores:
    settings = run.settings
    run.progress(task.title, 0, len(sample.cases))
    question = (task.config, [tuple(group) for group in sample.groups], task.shots, task.metric)
    with relaying(answers) as relay:

        def score(arm: Arm) -> Any:
            where = (relay.url(arm), settings.concurrency, settings.seed)
            return _lm_eval().call("evaluate", *question, *where)

        try:
            return {arm: score(arm) for arm in ARMS}
        except CompressorError as error:
            raise ProbesError(f"lm-eval failed on {task.title}: {error}") from None
        except KeyboardInterrupt:
            answers.client.halt("the run was stopped")
            raise


@functools.cache
def _lm_eval() -> Worker:
    """One reused process: lm-eval is slow to start, prints, sets up logging and needs its own event loop."""
    environment = {key: value for key, value in os.environ.items() if not key.endswith("_API_KEY")}
    return Worker(LmEvalHost, timeout=TIMEOUT, environment=environment | {"HF_HUB_OFFLINE": "1"}, quiet=True)


def _score(result: EvalResult, case: JsonRow, task: Task, scores: _Scores) -> None:
    replies = result.response_original, result.response_compressed
    if task.metric is None:
        passed = {
            reply: code.passes(code.program(reply, case["prompt"], case["test"], case["entry_point"]))
            for reply in set(replies)
        }
        right = [passed[reply] for reply in replies]
    elif all(result.case_id in scores[arm] for arm in ARMS):
        right = [scores[arm][result.case_id] for arm in ARMS]
    else:
        raise Unmeasured("lm-eval gave no score for this case")
    result.correct_original, result.correct_compressed = right
    result.metrics = compare(*replies, ground_truth_match=result.correct_compressed)
