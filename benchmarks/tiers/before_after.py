"""Asks each case with its context as it is and compressed, and scores both answers against the truth."""

import json
import re
from typing import NamedTuple

import msgspec

from headroom_probes.benchmarks.asking.conversation import with_context
from headroom_probes.benchmarks.asking.errors import Unmeasured
from headroom_probes.benchmarks.asking.scoring import declines, holds, is_right, words
from headroom_probes.benchmarks.tiers.cases import EvalCase, EvalSuite
from headroom_probes.benchmarks.tiers.results import EvalResult
from headroom_probes.benchmarks.tiers.run import ArmReplies, BenchmarkRun
from headroom_probes.benchmarks.tiers.scoring import code
from headroom_probes.benchmarks.tiers.scoring.calls import as_tool, calls_match, wire_name
from headroom_probes.benchmarks.tiers.scoring.grader import grade
from headroom_probes.benchmarks.tiers.scoring.metrics import JUDGE_AT_LEAST, compare
from headroom_probes.records.errors import ProbesError
from headroom_probes.records.model import Message, Reply, Request

# Unanswerable cases get the same instruction as the others, so that it does not reveal them.
_ANSWER = (
    "Answer the question from the tool result, in as few words as you can. "
    "If the result does not hold the answer, reply: unanswerable"
)
_INSTRUCTIONS = {
    "code": "Reply with the whole function in one Python code block.",
    "choices": "Answer from the tool result, with one item a line and nothing else.",
}
_NO_CONTEXT = "(no result)"


class _Score(NamedTuple):
    correct: bool
    judged: int | None = None


def measure(run: BenchmarkRun, suite: EvalSuite, title: str) -> list[EvalResult]:
    if not run.settings.run_code and any(case.scoring == "code" for case in suite):
        raise ProbesError(f"{title} was not run: {code.NEEDS_CONSENT}.")
    return run.each(title, lambda case: measure_case(run, suite.name, case, _request(case)), suite.cases)


def measure_case(run: BenchmarkRun, benchmark: str, case: EvalCase, request: Request) -> EvalResult:
    pair = run.both_arms(benchmark, case.id, request)
    result = pair.result
    result.query, result.ground_truth = case.query, case.ground_truth
    result.answerable = case.scoring != "unanswerable"
    if not result.unmeasured:
        try:
            _score_both(run, case, pair)
        except Unmeasured as error:
            result.unmeasured = str(error)
    return result


def _request(case: EvalCase) -> Request:
    if case.scoring == "calls":
        return Request((Message("user", case.query),), tuple(map(as_tool, json.loads(case.context))))
    tool = wire_name(str(case.metadata.get("tool") or "fetch_context"))
    return with_context(case.query, case.context, system=_INSTRUCTIONS.get(case.scoring, _ANSWER), tool=tool)


def _score_both(run: BenchmarkRun, case: EvalCase, pair: ArmReplies) -> None:
    result = pair.result
    said = result.response_original, result.response_compressed = _said(pair.original), _said(pair.compressed)
    has_truth = case.ground_truth is not None or case.scoring == "unanswerable"
    if has_truth:
        before = _score(run, case, pair.original)
        after = before if said[0] == said[1] else _score(run, case, pair.compressed)
    else:
        before, after = _against_original(run, case, pair.original.text, pair.compressed.text)
    result.correct_original, result.correct_compressed = before.correct, after.correct
    by_judge = case.scoring == "judge" and after.judged is not None
    result.metrics = compare(
        *said,
        similarity=run.embeddings.similarity(*said) if run.embeddings else None,
        ground_truth_match=after.correct and not by_judge if has_truth else None,
        judge_scores=(before.judged, after.judged),
    )


def _score(run: BenchmarkRun, case: EvalCase, reply: Reply) -> _Score:
    answer, truth = reply.text, case.ground_truth or ""
    match case.scoring:
        case "unanswerable":
            return _Score(declines(answer))
        case "calls":
            # The judge's score is reported. It cannot pass a call that the exact check refuses.
            exact = calls_match(reply.calls, json.loads(truth), json.loads(case.context))
            reference = f"These calls, where each parameter lists its accepted values: {truth}"
            return _Score(exact, grade(run.judge, case.query, [reference], _said(reply)))
        case "choices":
            return _Score(_chosen(answer, case.metadata["choices"]) == set(truth.splitlines()))
        case "code":
            source = code.program(answer, case.context, case.metadata["tests"], case.metadata["entry_point"])
            return _Score(not run.settings.dry_run and code.passes(source))
    truths = [truth, *case.aliases]
    stated = any(is_right(answer, each, "states") for each in truths)
    if stated or case.scoring == "match" or not answer.strip() or declines(answer):
        return _Score(stated)
    score = grade(run.judge, case.query, truths, answer)
    return _Score(score >= JUDGE_AT_LEAST, score)


def _against_original(
    run: BenchmarkRun, case: EvalCase, original: str, compressed: str
) -> tuple[_Score, _Score]:
    """Scores a case that has no ground truth, taking the answer from the original as right.

    If the model gives that answer with no context too, the case proves nothing, and both arms score wrong.
    """
    if not original.strip() or declines(original):
        return _Score(False), _Score(False)
    after = _agrees(run, case, original, compressed)
    guess = run.model.ask(_request(msgspec.structs.replace(case, context=_NO_CONTEXT))).text
    if after.correct and _agrees(run, case, original, guess).correct:
        return _Score(False), _Score(False)
    return _Score(True), after


def _agrees(run: BenchmarkRun, case: EvalCase, original: str, other: str) -> _Score:
    """Similar answers may differ in one name, so the judge decides unless the words are the same."""
    if not other.strip() or declines(other):
        return _Score(False)
    if original == other or words(original) == words(other) != []:
        return _Score(True)
    score = grade(run.judge, case.query, [original], other)
    return _Score(score >= JUDGE_AT_LEAST, score)


def _chosen(answer: str, choices: list[str]) -> set[str]:
    """One name can be the start of another, so each line counts as the longest name in it."""
    named = ([choice for choice in choices if holds(line, choice)] for line in re.split(r"[\n;]", answer))
    return {max(found, key=len) for found in named if found}


def _said(reply: Reply) -> str:
    return "\n".join(filter(None, [reply.text, *(f"{call.name}({call.arguments})" for call in reply.calls)]))
