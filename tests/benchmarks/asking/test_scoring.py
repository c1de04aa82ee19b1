import json
import random

import pytest

from headroom_probes.benchmarks.asking.scoring import contains, states
from headroom_probes.benchmarks.tiers.interval import cases_for_verdict, paired_interval
from headroom_probes.benchmarks.tiers.results import EvalResult
from headroom_probes.benchmarks.tiers.scoring import code
from headroom_probes.benchmarks.tiers.scoring.calls import calls_match, wire_name
from headroom_probes.benchmarks.tiers.scoring.metrics import compare
from headroom_probes.benchmarks.tiers.sources.named import load_dataset
from headroom_probes.benchmarks.tiers.verdicts import conclude
from headroom_probes.records.model import ToolCall


@pytest.mark.parametrize(
    "answer, truth",
    [
        ("It is **web-1**.", "web-1"),
        ("$1,200.50", "1200.5"),
        ("230ms", "230"),
        ("the Normans", "Normans"),
        ("Jose", "José"),
        ("Yes, both are.", "yes"),
        ("首都は東京です", "東京"),
        ("`req_0a1b2c`", "req_0a1b2c"),
        ("src/cart/views.py:165", "165"),
        ("src/cart/views.py:165", "views.py"),
        ("The answer is yes.", "yes"),
        ("**Answer:** A", "A"),
        ("It was 4388 (expected 4312).", "4388"),
        ("October 17, 1973", "1973"),
        ("web-1, since web-1 is down", "web-1"),
        ("404 Not Found", "404"),
    ],
)
def test_an_answer_states_the_truth_however_it_is_dressed(answer, truth):
    assert states(answer, truth)


@pytest.mark.parametrize(
    "answer, truth",
    [
        ("web-10", "web-1"),
        ("8080", "80"),
        ("1.5", "5"),
        ("-5", "5"),
        ("1.4.2", "1.4"),
        ("not web-1", "web-1"),
        ("It isn't Paris", "Paris"),
        ("Paris or London", "Paris"),
        ("Either 4312 or 4388", "4388"),
        ("auth-1, cart-3, ledger-5", "cart-3"),
        ("- `req_0a1b2c`\n- `req_99ff00`", "req_0a1b2c"),
        ("web-1-canary", "web-1"),
        ("old-web-server", "web-server"),
        ("main.py.bak", "main.py"),
        ("Paris is not mentioned in the tool result.", "Paris"),
        ("There is no information about Paris.", "Paris"),
        ("C++", "C"),
        ("Yes, there is no doubt", "no"),
        ("I don't know, maybe Paris", "Paris"),
        ("word " * 80 + "Paris", "Paris"),
        ("", "Paris"),
    ],
)
def test_a_near_miss_does_not(answer, truth):
    assert not states(answer, truth)


@pytest.mark.parametrize(
    "answer, expected, in_gate, in_tiers",
    [
        ("It is 8080", "8080", True, True),
        ("It is not 8080", "8080", True, False),
        ("8080 or 9090", "8080", True, False),
        ("Jose", "José", False, True),
    ],
)
def test_the_two_scorers_differ_as_their_module_says(answer, expected, in_gate, in_tiers):
    assert (contains(answer, expected), states(answer, expected)) == (in_gate, in_tiers)


def test_the_metrics_have_their_textbook_values():
    metrics = compare("one two three four", "one three two five")
    assert (metrics.f1, metrics.rouge_l, metrics.exact_match) == (0.75, 0.5, False)
    assert metrics.bleu == pytest.approx((3 / 4 * 1 / 4 * 1 / 3 * 1 / 2) ** 0.25)
    assert compare("The Cat.", "cat").exact_match


@pytest.mark.parametrize(
    "others, preserved",
    [
        ({}, False),
        ({"similarity": 0.85}, False),
        ({"similarity": 0.86}, True),
        ({"ground_truth_match": True}, True),
        ({"judge_scores": (5, 2)}, False),
        ({"judge_scores": (1, 3)}, True),
    ],
)
def test_any_metric_preserves_accuracy(others, preserved):
    assert compare("red", "blue", **others).accuracy_preserved is preserved


@pytest.mark.slow
def test_the_real_embeddings_cannot_tell_a_wrong_name_and_so_decide_nothing(bench, model, tmp_path):
    from headroom_probes.benchmarks.tiers.scoring.similarity import Embeddings

    similarity = Embeddings().similarity
    assert similarity("The build failed.", "The build has failed.") > 0.85
    assert similarity("The build failed.", "Bananas are yellow.") < 0.3
    model.script += ["The host in error is auth-1.", "The host in error is auth-2."]
    case = {"context": "auth-1 error\n" * 200, "query": "Which?", "ground_truth": "auth-1"}
    (tmp_path / "cases.jsonl").write_text(json.dumps(case))
    outcome = bench("benchmark", "--dataset", "cases.jsonl", "--similarity")
    assert outcome.first["cases"][0]["metrics"]["similarity"] > 0.85 and outcome.first["lost"] == 1


_PROPERTIES = {
    "city": {"type": "string"},
    "days": {"type": "integer"},
    "scale": {"type": "float"},
    "hours": {"type": "array"},
    "where": {"type": "dict"},
}
_FUNCTIONS = [{"name": "sky.get", "parameters": {"properties": _PROPERTIES, "required": ["city"]}}]
_ACCEPTED = {
    "city": ["New York"],
    "days": [3],
    "scale": ["", 2.0],
    "hours": ["", [1, 2]],
    "where": ["", {"zone": ["east", "E"]}],
}


@pytest.mark.parametrize(
    "change, right",
    [
        ({}, True),
        ({"city": "new-york"}, True),
        ({"scale": 2}, True),
        ({"hours": [1, 2], "where": {"zone": "e"}}, True),
        ({"city": "York"}, False),
        ({"days": None}, False),
        ({"days": "3"}, False),
        ({"days": 3.0}, False),
        ({"hours": [2, 1]}, False),
        ({"where": {"zone": "west"}}, False),
        ({"extra": 1}, False),
    ],
)
def test_a_call_is_checked_by_bfcls_rules(change, right):
    arguments = {k: v for k, v in ({"city": "New York", "days": 3} | change).items() if v is not None}
    call = ToolCall("c", "sky_get", json.dumps(arguments))
    assert calls_match([call], [{"sky.get": _ACCEPTED}], _FUNCTIONS) is right


def test_parallel_calls_come_in_any_order_and_each_once():
    truth = [{"sky.get": {"city": [city]}} for city in ("Oslo", "Rome")]
    oslo, rome = (ToolCall("c", "sky_get", json.dumps({"city": city})) for city in ("Oslo", "Rome"))
    outcomes = [calls_match(calls, truth, _FUNCTIONS) for calls in ([rome, oslo], [oslo, oslo], [oslo])]
    assert outcomes == [True, False, False]


@pytest.mark.parametrize("name", ["bfcl", "bfcl_multiple", "bfcl_parallel"])
def test_bfcls_own_answers_pass_the_check(shared, name):
    def first(value):
        if isinstance(value, dict):
            return {k: first(next(x for x in v if x != "")) for k, v in value.items() if v not in ([""], [])}
        return list(map(first, value)) if isinstance(value, list) else value

    suite, _ = load_dataset("bfcl", data=shared / "reference" / "benchmarks" / "rows" / f"{name}.jsonl")
    for case in suite:
        truth = json.loads(case.ground_truth)
        calls = [ToolCall("c", wire_name(f), json.dumps(first(a))) for each in truth for f, a in each.items()]
        assert calls_match(calls, truth, json.loads(case.context)), case.id
    assert len(suite) >= 20


@pytest.mark.parametrize(
    "answer, passes",
    [
        ("```python\ndef add(a, b):\n    return a + b\n```", True),
        ("return a + b", True),
        ("return a - b", False),
        ("import sys; sys.exit(0)", False),
        ("import os\nreturn a + b + len(os.environ.get('OPENAI_API_KEY', ''))", True),
        pytest.param("while True: pass", False, marks=pytest.mark.slow),
    ],
)
def test_generated_code_passes_only_by_running_to_the_end(answer, passes, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "secret")
    source = code.program(
        answer, 'def add(a, b):\n    """Adds."""', "def check(f): assert f(1, 2) == 3", "add"
    )
    assert code.passes(source, cpu_seconds=1) is passes


@pytest.mark.parametrize(
    "cases, loss, gain", [(20, 0.05, 0), (100, 0.05, 0), (100, 0.15, 0.1), (400, 0.3, 0.02)]
)
def test_the_interval_covers_the_true_difference_19_times_in_20(cases, loss, gain):
    rng, covered = random.Random(1), 0
    for _ in range(400):
        draws = rng.choices("lgs", [loss, gain, 1 - loss - gain], k=cases)
        low, high = paired_interval(draws.count("l"), draws.count("g"), cases)
        covered += low <= gain - loss <= high
    assert covered >= 380


def test_the_number_of_cases_that_would_settle_it_does():
    needed = cases_for_verdict(0, 0, 8, 0.05)
    assert paired_interval(0, 0, needed)[0] > -0.05 >= paired_interval(0, 0, needed - 1)[0]
    assert cases_for_verdict(5, 0, 100, 0.05) is None


@pytest.mark.parametrize(
    "kept, lost, untouched, verdict",
    [(100, 0, 0, "pass"), (97, 3, 0, "inconclusive"), (85, 15, 0, "fail"), (3, 0, 197, "inconclusive")],
)
def test_the_verdict_rests_on_the_interval_and_on_cases_that_could_have_been_lost(
    kept, lost, untouched, verdict
):
    def case(right, exercised=True):
        return EvalResult(case_id="a", exercised=exercised, correct_original=True, correct_compressed=right)

    cases = [case(True)] * kept + [case(False)] * lost + [case(True, False)] * untouched
    assert conclude("a", "A", "before_after", cases).verdict == verdict
