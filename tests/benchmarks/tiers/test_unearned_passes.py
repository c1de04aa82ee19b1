"""Each way in which a benchmark can report a pass that was not earned."""

import json

import pytest

from headroom_probes.benchmarks import EvalCase, EvalSuite, SuiteRunner
from headroom_probes.benchmarks.tiers.results import EvalResult
from headroom_probes.benchmarks.tiers.sources.named import load_dataset
from headroom_probes.benchmarks.tiers.sources.tool_outputs import tool_outputs
from headroom_probes.benchmarks.tiers.verdicts import conclude
from headroom_probes.compressors import Compressed
from headroom_probes.compressors.reference import Reference
from headroom_probes.records.errors import NothingMeasured
from headroom_probes.records.model import Message, Reply, Request, Usage
from tests import provider, wire
from tests.benchmarks.tiers import hub
from tests.benchmarks.tiers.scripted import is_judging, reader

CASES = tool_outputs(30)


class Crashes:
    name = "crashes"

    def compress(self, request, *, model=""):
        raise RuntimeError("out of memory")


class Forgets(Reference):
    def expand(self, handle):
        return None


def run(cases, **settings):
    settings.setdefault("compressor", "truncate:0.5")
    return SuiteRunner(**settings).run(EvalSuite("mine", cases))


def is_compressed(received, context):
    return received.request.messages[-1].text != context


def test_a_compressor_that_keeps_every_answer_within_reach_passes(bench, model):
    model.default = reader(CASES, retrieves=True)
    outcome = bench("benchmark", "--dataset", "tool_outputs", "-n", 30, "--margin", 15, "--ci", "--strict")
    assert (outcome.exit_code, outcome.first["verdict"], outcome.first["passed_cases"]) == (0, "pass", 30)
    assert outcome.first["retrievals"] == len(model.received) - 60 > 0


def test_a_compressor_that_deletes_the_answer_fails(bench, model):
    model.default = reader(CASES, retrieves=True)
    outcome = bench("quick", "--compressor", "truncate:40")
    assert (outcome.exit_code, outcome.first["verdict"], outcome.first["lost"]) == (1, "fail", 8)


@pytest.mark.parametrize("flags, status", [((), 2), (("--ci",), 1)])
def test_calls_that_all_fail_are_unmeasured(bench, model, flags, status):
    model.default = Reply(status=401)
    outcome = bench("quick", *flags)
    assert (outcome.exit_code, outcome.first["verdict"]) == (status, "unmeasured")
    assert (outcome.first["unmeasured_cases"], outcome.first["accuracy_preserved"]) == (8, None)
    assert "HTTP 401" in outcome.stdout


def test_one_failed_call_fails_a_benchmark_that_would_pass(bench, model):
    model.default = reader(CASES, retrieves=True)
    model.script.append(Reply(status=400))
    outcome = bench("quick", "-n", 20, "--margin", 30)
    assert (outcome.exit_code, outcome.first["verdict"]) == (1, "unmeasured")
    assert bench("quick", "-n", 20, "--margin", 30).first["verdict"] == "pass"


def test_an_empty_reply_is_not_an_answer(bench, model):
    model.default = ""
    assert bench("quick", "-n", 2).first["unmeasured_cases"] == 2


@pytest.mark.parametrize(
    "reply, correct",
    [
        ("<think>Paris? No.</think>Lyon", False),
        (f"<think>{'Hm. ' * 99}</think>\nParis", True),
        ("<think>It may be Paris", None),
    ],
    ids=["weighed", "long", "cut off"],
)
def test_a_models_reasoning_is_not_its_answer(model, reply, correct):
    model.default = reply
    (result,) = run([EvalCase("a", CASES[0].context, "Where?", "Paris")]).benchmarks[0].cases
    assert (result.correct_compressed, bool(result.unmeasured)) == (correct, correct is None)


def test_context_is_a_tool_result_and_the_arms_differ_in_nothing_else(bench, model):
    outcome = bench("quick", "-n", 1, "--compressor", "truncate:0.5")
    before, after = (received.body for received in model.received)
    original, compressed = before["input"].pop(), after["input"].pop()
    assert before == after
    assert (original["type"], original["output"]) == ("function_call_output", CASES[0].context)
    sent = len(compressed["output"]) / len(original["output"])
    assert outcome.first["tokens_after"] / outcome.first["tokens_before"] == pytest.approx(sent, abs=0.05)


def test_a_run_that_compressed_nothing_is_not_exercised(bench, model):
    model.default = reader(CASES)
    outcome = bench("quick", "--compressor", "passthrough", "--margin", 60)
    assert (outcome.exit_code, outcome.first["verdict"]) == (0, "not_exercised")
    assert "not exercised" in outcome.stdout
    assert bench("quick", "--compressor", "passthrough", "--ci").exit_code == 1


def test_adding_an_instruction_compresses_nothing(model):
    class Advises:
        name = "advises"

        def compress(self, request, *, model=""):
            return Compressed(Request((Message("system", "Results may be short."), *request.messages), ()))

    assert run(CASES[:2], compressor=Advises()).benchmarks[0].verdict == "not_exercised"


def test_a_reply_cached_from_another_model_is_not_paired_with_this_ones(model, monkeypatch):
    run(CASES[:1], compressor="passthrough")
    monkeypatch.setitem(
        provider._FORMS, "openai-responses", lambda reply, _: wire.responses(reply, "other-7b")
    )
    (result,) = run(CASES[:1]).benchmarks
    assert result.verdict == "unmeasured" and "gpt-6-luna and other-7b" in result.reason
    assert run(CASES[:1], cache=False).benchmarks[0].unmeasured_cases == 0


def test_a_compressor_that_crashes_is_unmeasured_and_costs_nothing(model):
    result = run(CASES[:3], compressor=Crashes())
    assert (result.benchmarks[0].verdict, result.passed, model.received) == ("unmeasured", False, [])
    assert "out of memory" in result.benchmarks[0].reason


def test_a_crash_on_tool_definitions_is_unmeasured_too(model, tmp_path):
    suite, _ = load_dataset("bfcl", 2, data=hub.write_jsonl(tmp_path, "bfcl"))
    assert run(suite.cases, compressor=Crashes()).benchmarks[0].unmeasured_cases == 2


@pytest.mark.parametrize("truths", [True, False])
def test_not_knowing_on_both_sides_does_not_pass(model, truths):
    model.default = "I don't know."
    cases = [EvalCase(c.id, c.context, c.query, c.ground_truth if truths else None) for c in CASES[:20]]
    (result,) = run(cases, margin=30).benchmarks
    assert (result.verdict, result.passed_cases, result.accuracy_preserved) == ("inconclusive", 0, 1)


def test_with_no_ground_truth_an_answer_that_needs_no_context_does_not_pass(model):
    cases = [EvalCase(c.id, c.context, c.query) for c in CASES[:20]]
    model.default = "Hello there."
    (result,) = run(cases, margin=30, compressor="truncate:1").benchmarks
    assert (result.verdict, result.baseline_cases) == ("inconclusive", 0)
    model.default = reader(CASES, retrieves=True)
    (result,) = run(cases, margin=30, compressor="reference", cache=False).benchmarks
    assert (result.verdict, result.baseline_cases) == ("pass", 20)


def test_with_no_ground_truth_a_changed_answer_is_lost_even_if_it_could_be_guessed(model):
    model.script += ["Paris", "unanswerable", "Paris"]
    assert run([EvalCase("a", CASES[0].context, "Where?")]).benchmarks[0].lost == 1


def test_one_case_a_hundred_times_is_one_case(model):
    model.default = reader(CASES[:1], retrieves=True)
    result = run(CASES[:1] * 100, compressor="reference")
    assert (result.benchmarks[0].verdict, result.benchmarks[0].passed_cases) == ("inconclusive", 1)
    assert result.notices == ["left out: 99 repeats of an earlier case"]


@pytest.mark.parametrize("wrong", [{"aliases": "Paname"}, {"scoring": "exact"}])
def test_a_case_that_would_be_scored_otherwise_than_meant_is_refused(wrong):
    with pytest.raises((TypeError, ValueError), match=next(iter(wrong))):
        EvalCase("a", "text", "Where?", "Paris", **wrong)


def test_the_wrong_name_in_the_right_sentence_is_a_loss(model):
    case = EvalCase("a", CASES[0].context, "Which server?", "web-server-2")
    sentence = "The one server with high CPU use right now is web-server-{}"
    model.default = lambda received: sentence.format(1 if is_compressed(received, case.context) else 2)
    (result,) = run([case]).benchmarks[0].cases
    assert result.metrics.f1 > 0.85 and result.metrics.accuracy_preserved
    assert result.regressed and result.metrics.ground_truth_match is False


def test_no_cases_and_no_benchmarks_do_not_pass(model):
    assert conclude("none", "None", "harness", []).verdict == "unmeasured"
    with pytest.raises(NothingMeasured):
        run([])
    empty = SuiteRunner(tiers=[], proxy=False).run()
    assert (empty.passed, empty.exit_code(), empty.exit_code(ci=True)) == (False, 2, 1)


def test_benchmarks_with_no_results_fail_the_suite(bench, model, tmp_path):
    model.default = reader(CASES, retrieves=True)
    outcome = bench("suite", "-n", 2, "--data", tmp_path)
    verdicts = {each["name"]: each["verdict"] for each in outcome.saved["benchmarks"]}
    assert (verdicts["gsm8k"], verdicts["squad"], verdicts["humaneval"]) == (*["unmeasured"] * 2, "skipped")
    assert (verdicts["ccr_needles"], outcome.exit_code) == ("pass", 1)


def test_the_budget_stops_a_run_before_it_is_passed(bench, model):
    model.default = Reply("Done.", usage=Usage(1000, 100))
    outcome = bench("quick", "-n", 20, "--budget", 0.02, "--price", 1, 2)
    spend = outcome.saved["spend"]
    assert 0.01 < spend["usd"] == pytest.approx(0.0012 * len(model.received)) and spend["usd"] <= 0.02
    assert (outcome.exit_code, outcome.first["verdict"]) == (1, "unmeasured")
    assert "budget of $0.02" in outcome.stdout


def test_the_report_names_the_model_that_answered(bench, model, monkeypatch):
    monkeypatch.setitem(provider._FORMS, "openai", lambda reply, _: wire.chat(reply, "other-7b"))
    outcome = bench("quick", "-n", 1, "--model", "gpt-4o")
    assert {received.body["model"] for received in model.received} == {"gpt-4o"}
    assert outcome.saved["models"] == ["other-7b"]
    assert "other-7b answered; gpt-4o was asked for" in outcome.stdout


@pytest.mark.parametrize(
    "verdict, score",
    [
        ('{"reason": "same", "score": 5}', 5),
        ('```json\n{"score": 2}\n```', 2),
        ("**Score:** 5", None),
        ("3/10", None),
        ('{"score": 7}', None),
        (Reply(status=400), None),
    ],
)
def test_a_judge_that_cannot_be_read_leaves_the_case_unmeasured(model, verdict, score):
    model.default = lambda received: verdict if is_judging(received) else "It fell over."
    case = EvalCase("a", CASES[0].context, "What happened?", "It crashed", scoring="judge")
    (result,) = run([case]).benchmarks[0].cases
    assert model.received[-1].body["text"]["format"]["type"] == "json_schema"
    assert bool(result.unmeasured) == (score is None)
    assert result.correct_compressed == (score and score >= 3)


def test_a_judge_cannot_pass_a_wrong_call(model, tmp_path):
    class Blanks:
        name = "blanks"

        def compress(self, request, *, model=""):
            tool = request.tools[0]
            blank = type(tool)(tool.name, tool.definition.replace("tower ", "tower 9"))
            return Compressed(type(request)(request.messages, (blank,)))

    model.default = hub.answer
    suite, _ = load_dataset("bfcl", 8, data=hub.write_jsonl(tmp_path, "bfcl"))
    (result,) = run(suite.cases, compressor=Blanks()).benchmarks
    assert (result.verdict, result.baseline_cases, result.passed_cases) == ("fail", 8, 0)
    assert {case.metrics.judge_score for case in result.cases} == {5}
    schema = model.received[0].body["tools"][0]["parameters"]
    assert (schema["type"], schema["properties"]["height"]["type"]) == ("object", "number")


def test_a_marker_that_leads_nowhere_fails_the_round_trip_and_the_model(model):
    model.default = reader(CASES, retrieves=True)
    assert SuiteRunner(offline=True, n=5, compressor=Forgets()).run().benchmarks[0].verdict == "fail"
    (result,) = run(CASES[:10], compressor=Forgets()).benchmarks
    assert result.lost == result.retrievals > 0


def test_the_sample_is_seeded_keeps_unanswerable_cases_and_marks_no_passage(bench, model, tmp_path):
    data = hub.write_jsonl(tmp_path, "msmarco", 200)
    first, again, other = (load_dataset("msmarco", 20, seed=seed, data=data)[0].cases for seed in (0, 0, 1))
    assert first == again != other and max(int(case.id) for case in first) > 100
    assert {case.scoring for case in first} == {"judge", "unanswerable"}
    model.default = hub.answer
    bench("benchmark", "--dataset", "msmarco", "--data", data, "-n", 8)
    asked = [received for received in model.received if not is_judging(received)]
    assert len({received.request.messages[0].text for received in asked}) == 1
    assert "selected" not in json.dumps([received.body for received in asked]).lower()


def test_eight_of_eight_is_inconclusive_and_says_what_would_settle_it(bench, model):
    model.default = reader(CASES, retrieves=True)
    outcome = bench("quick", "--ci")
    assert (outcome.exit_code, outcome.first["verdict"], outcome.first["passed_cases"]) == (
        0,
        "inconclusive",
        8,
    )
    assert outcome.first["interval"][0] < -30 and "92 cases would settle it" in outcome.stdout
    assert bench("quick", "--strict").exit_code == 1


def test_declining_more_often_makes_up_for_no_lost_answer():
    lost = EvalResult(case_id="a", exercised=True, correct_original=True, correct_compressed=False)
    declined = EvalResult(
        case_id="b", exercised=True, answerable=False, correct_original=False, correct_compressed=True
    )
    assert conclude("squad", "SQuAD", "before_after", [lost, declined] * 2000).verdict == "fail"
