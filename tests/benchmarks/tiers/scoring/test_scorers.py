import json

import pytest

from headroom_probes.benchmarks.tiers.scoring import code
from headroom_probes.benchmarks.tiers.scoring.calls import calls_match, wire_name
from headroom_probes.benchmarks.tiers.scoring.metrics import compare
from headroom_probes.benchmarks.tiers.sources.named import load_dataset
from headroom_probes.records.model import ToolCall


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
