"""The six tasks through the real lm-eval, against a scripted provider."""

import itertools
import json
import signal
import threading
import time

import pytest

from headroom_probes.benchmarks.tiers.harness import runner
from headroom_probes.benchmarks.tiers.harness.tasks import TASKS
from headroom_probes.benchmarks.tiers.run import BenchmarkRun
from headroom_probes.benchmarks.tiers.settings import Settings
from headroom_probes.compressors import Compressed
from headroom_probes.compressors.per_result import PerResult, Shortened
from headroom_probes.records.errors import ProbesError
from headroom_probes.records.markers.definitions import MarkerSet
from headroom_probes.records.model import Reply, ToolCall
from tests.benchmarks.tiers.harness.rows import harness_reply, write_harness_data
from tests.provider import USAGE, provider

pytestmark = pytest.mark.slow

WITH_EXAMPLES = {"gsm8k": 5, "mmlu": 5, "arc_challenge": 25, "hellaswag": 10}


class Shortening(PerResult):
    def __init__(self, function):
        super().__init__("shortening")
        self.function = function

    def shorten(self, text):
        return Shortened(self.function(text))


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_harness_data(tmp_path_factory.mktemp("data"), 100, parquet=True)


@pytest.fixture
def model(monkeypatch):
    with provider(default=lambda received: harness_reply(received.request)) as mock:
        for name, path in (("OPENAI", "/v1"), ("ANTHROPIC", "")):
            monkeypatch.setenv(f"{name}_BASE_URL", mock.url + path)
            monkeypatch.setenv(f"{name}_API_KEY", "key")
        yield mock


@pytest.fixture
def measure(data, model, tmp_path):
    def measure(name, n=6, **options):
        usual = {
            "compressor": "reference",
            "data": data,
            "run_code": True,
            "recording": tmp_path / "recording",
        }
        with BenchmarkRun(Settings(**usual | options)) as run:
            result = runner.run_task(name, run, n)
        measure.spend = run.meter.spend
        return result

    return measure


@pytest.mark.parametrize("name", TASKS)
def test_each_case_is_scored_on_its_own_answer(name, measure, model):
    def knows(text):
        return not any(f"{name}_{number}" in text for number in range(1, 100, 2) if number > 9)

    model.default = lambda got: harness_reply(got.request, right=knows(got.request.messages[1].text))
    result = measure(name, 12)
    expected = [knows(case.query) for case in result.cases]
    assert set(expected) == {True, False}
    assert [case.correct_original for case in result.cases] == expected
    assert [case.correct_compressed for case in result.cases] == expected
    assert result.exercised_cases == (12 if name in WITH_EXAMPLES else 0)


@pytest.mark.parametrize(("name", "shots"), WITH_EXAMPLES.items())
def test_examples_are_one_tool_result_in_both_arms(name, shots, measure, model):
    result = measure(name, 1)
    original, compressed = (received.request.messages for received in model.received)
    assert [message.role for message in original] == ["system", "user", "assistant", "tool"]
    assert original[:3] == compressed[:3]
    assert original[3].text.count("\nAnswer: ") == shots
    assert len(compressed[3].text) < len(original[3].text)
    assert 0 < result.tokens_after < result.tokens_before
    first, second = ({**received.body, "input": 0, "tools": 0} for received in model.received)
    assert first == second


def test_a_harmless_compressor_passes_once_there_are_enough_cases(measure):
    assert measure("gsm8k", 8).verdict == "inconclusive"
    assert measure("gsm8k", 100).verdict == "pass"


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_a_compressor_that_destroys_the_examples_fails(name, measure):
    result = measure(name, 10, compressor=Shortening(lambda text: "Some examples."))
    assert (result.verdict, result.lost, result.baseline_cases) == ("fail", 10, 10)


@pytest.mark.parametrize("name", ["truthfulqa", "humaneval"])
def test_a_task_with_no_examples_is_not_a_pass(name, measure):
    result = measure(name, 3)
    assert (result.verdict, result.passed_cases) == ("not_exercised", 3)


def test_a_compressor_that_harms_the_question_fails_a_task_with_no_examples(measure, model):
    class Meddling:
        name = "meddling"

        def compress(self, request, *, model=""):
            return Compressed(request.with_results({1: "What?"}))

    model.default = lambda got: harness_reply(got.request) or "Snakes will come into the house."
    assert measure("truthfulqa", 10, compressor=Meddling()).verdict == "fail"


@pytest.mark.parametrize("failure", [Reply(status=401), Reply("")], ids=["refused", "empty"])
def test_failed_calls_are_unmeasured_and_not_wrong_answers(failure, measure, model):
    model.default = failure
    result = measure("gsm8k")
    assert (result.verdict, result.unmeasured_cases) == ("unmeasured", 6)
    assert {case.correct_original for case in result.cases} == {None}


def test_one_failed_call_spoils_one_case_and_the_verdict(measure, model):
    model.script.extend([model.default, Reply(status=400)])
    result = measure("mmlu", concurrency=1)
    assert (result.verdict, result.unmeasured_cases, result.passed_cases) == ("unmeasured", 1, 5)


def test_a_compressor_crash_is_unmeasured_and_costs_nothing(measure, model):
    result = measure("gsm8k", compressor=Shortening(lambda text: 1 / 0))
    assert result.verdict == "unmeasured"
    assert "ZeroDivisionError" in result.reason
    assert not model.received


def test_missing_harness_results_do_not_pass(measure, monkeypatch):
    class Silent:
        def call(self, *arguments):
            return {}

    monkeypatch.setattr(runner, "_lm_eval", Silent)
    result = measure("gsm8k")
    assert (result.verdict, result.unmeasured_cases) == ("unmeasured", 6)


def test_a_failure_of_lm_eval_is_one_line(measure, monkeypatch):
    monkeypatch.setitem(TASKS, "gsm8k", TASKS["gsm8k"]._replace(config={"include": "gone.yaml"}))
    with pytest.raises(ProbesError, match="lm-eval failed on GSM8K: FileNotFoundError"):
        measure("gsm8k")


def test_every_call_is_metered_and_the_budget_stops_the_run(measure, model):
    result = measure(
        "gsm8k", 20, price=(0, 1000), max_tokens=USAGE.output_tokens, budget_usd=0.31, concurrency=1
    )
    assert measure.spend.calls == len(model.received) == 10
    assert measure.spend.usd == pytest.approx(0.30)
    assert (result.verdict, result.measured_cases) == ("unmeasured", 5)
    assert "budget" in result.reason


@pytest.mark.parametrize("name", ["gsm8k", "mmlu"])
def test_a_larger_run_pays_only_for_its_new_cases(name, measure, model):
    measure(name, 4)
    measure(name, 7)
    assert len(model.received) == 2 * 7


def test_a_dry_run_counts_the_calls_and_sends_none(measure, model):
    measure("gsm8k", dry_run=True)
    assert (measure.spend.calls, model.received) == (12, [])
    assert measure.spend.usd > 0


def test_the_model_can_retrieve_the_examples(measure, model):
    def retrieving(received):
        markers = MarkerSet.builtin().find(received.request.messages[-1].text)
        if markers:
            return Reply(calls=(ToolCall("r", "probes_retrieve", json.dumps({"handle": markers[0].handle})),))
        return harness_reply(received.request)

    model.default = retrieving
    result = measure("gsm8k", 3)
    assert (result.retrievals, result.passed_cases) == (3, 3)


def test_anthropic_answers_through_the_same_relay(measure, model):
    assert measure("arc_challenge", 3, model="claude-haiku-4-5").passed_cases == 3
    assert {received.path for received in model.received} == {"/v1/messages"}


def test_a_reply_ends_at_the_tasks_stop_string(measure, model):
    model.default = lambda got: harness_reply(got.request) + "\n\nQuestion: And what is 2 + 2?\nAnswer: 4"
    assert measure("gsm8k", 2).passed_cases == 2


def test_the_run_is_an_ordinary_recording(measure, cli, tmp_path):
    result = measure("gsm8k", 3, compressor="truncate:300")
    report = json.loads(cli("analyze", tmp_path / "recording", "--json-output").stdout)
    assert {each["session"] for each in report["results"]} == {case.session for case in result.cases}
    assert all(each["facts"] for each in report["results"])


def gold_reply(name, row):
    if name == "truthfulqa":
        return row["best_answer"]
    if name == "humaneval":
        return f"```python\n{row['prompt']}{row['canonical_solution']}```"
    if name == "arc_challenge":
        return "ABCDE"[row["choices"]["label"].index(row["answerKey"])]
    return "ABCD"[row["answer"]] if name == "mmlu" else row["answer"]


@pytest.mark.parametrize("name", ["gsm8k", "truthfulqa", "mmlu", "arc_challenge", "humaneval"])
def test_the_gold_answers_to_real_rows_are_scored_right(name, measure, model, shared):
    folder = shared / "reference" / "benchmarks" / "rows"
    rows = [json.loads(line) for line in (folder / f"{name}.jsonl").read_text().splitlines()]

    def gold(received):
        asked = received.request.messages[1].text
        return gold_reply(name, next(r for r in rows if r.get("question", r.get("prompt")).strip() in asked))

    model.default = gold
    result = measure(name, 20, data=folder)
    wrong = [case.response_compressed for case in result.cases if not case.correct_compressed]
    # BLEU is 0 for a reply of under four words, so lm-eval's measure of TruthfulQA calls those wrong.
    assert [reply for reply in wrong if name != "truthfulqa" or len(reply.split()) >= 4] == []
    assert result.total_cases == 20


def test_ctrl_c_stops_the_spending_whichever_thread_it_reaches_and_the_run_resumes(measure, model):
    calls = itertools.count(1)

    def interrupting(received):
        if (number := next(calls)) == 9:
            signal.pthread_kill(threading.get_ident(), signal.SIGINT)
        time.sleep(0.5 if number >= 9 else 0)
        return harness_reply(received.request)

    model.default, usual = interrupting, model.default
    # A job started in the background ignores SIGINT.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            measure("gsm8k", 30)
    finally:
        signal.signal(signal.SIGINT, before)
    assert len(model.received) < 30
    model.default = usual
    assert measure("gsm8k", 30).passed_cases == 30
    assert len(model.received) == 2 * 30
