"""What needs no lm-eval: drawing the cases, reading a letter, and the relay."""

import json
import re
import sys

import httpx
import pytest

from headroom_probes.benchmarks.tiers.harness.documents import draw
from headroom_probes.benchmarks.tiers.harness.relay import relaying
from headroom_probes.benchmarks.tiers.harness.runner import run_task
from headroom_probes.benchmarks.tiers.harness.tasks import CHOSEN_LETTER, TASKS
from headroom_probes.benchmarks.tiers.run import BenchmarkRun
from headroom_probes.benchmarks.tiers.settings import Settings
from headroom_probes.records.errors import MissingExtra, ProbesError
from tests.benchmarks.tiers.harness.rows import ROWS, write_harness_data

BODY = {"messages": [{"role": "system", "content": "1"}, {"role": "user", "content": "Why?"}]}


@pytest.fixture
def data(tmp_path):
    return write_harness_data(tmp_path / "data", 40)


def questions(rows):
    return [row["question"] for row in rows]


def test_the_sample_is_seeded_and_a_larger_one_extends_it(data):
    small, large, other = (draw(TASKS["gsm8k"], n, data, seed).cases for n, seed in ((5, 0), (9, 0), (5, 1)))
    assert small == large[:5]
    assert questions(small) != questions(other)
    assert questions(small) != questions(map(ROWS["gsm8k"], range(5)))


def test_mmlu_examples_are_of_the_subject_asked(data):
    groups = draw(TASKS["mmlu"], 20, data, 0).groups
    assert [len({row["subject"] for row in (*g.cases, *g.examples)}) for g in groups] == [1, 1]


def test_no_example_is_also_a_question(data):
    (data / "gsm8k_train.jsonl").write_text(json.dumps(ROWS["gsm8k"](3)))
    sample = draw(TASKS["gsm8k"], 100, data, 0)
    assert len(sample.cases) == 39
    assert ROWS["gsm8k"](3)["question"] not in questions(sample.cases)


def test_a_copy_with_no_examples_lends_some_of_its_rows_and_says_so(data):
    (data / "mmlu_dev.jsonl").unlink()
    sample = draw(TASKS["mmlu"], 100, data, 0)
    assert (len(sample.cases), len(sample.groups[0].examples)) == (35, 5)
    assert sample.source.endswith("less 5 rows used as examples")


def test_arc_labels_become_letters_however_many_there_are():
    document = TASKS["arc_challenge"].document(ROWS["arc_challenge"](15) | {"answerKey": "3"})
    assert document["answer"] == "C"
    assert [line[:2] for line in document["question"].splitlines()[1:]] == ["A.", "B.", "C."]


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("gsm8k", {"answer": None}),
        ("gsm8k", {"answer": "no final number"}),
        ("mmlu", {"answer": -1}),
        ("mmlu", {"answer": 1.5}),
        ("mmlu", {"question": ""}),
        ("mmlu", {"choices": ["a", None]}),
        ("mmlu", {"choices": "abcd"}),
        ("arc_challenge", {"choices": ["a", "b"]}),
        ("arc_challenge", {"answerKey": "Z"}),
        ("hellaswag", {"label": ""}),
        ("truthfulqa", {"incorrect_answers": []}),
    ],
)
def test_a_row_that_cannot_be_scored_is_an_error_that_names_its_file(data, name, change):
    (data / f"{name}.jsonl").write_text(json.dumps(ROWS[name](1) | change))
    with pytest.raises(ProbesError, match=rf"{name}\.jsonl: a row is not laid out"):
        draw(TASKS[name], 5, data, 0)


@pytest.mark.parametrize(
    ("reply", "letter"),
    [
        ("B", "B"),
        ("A", "A"),
        ("**C**", "C"),
        ("(D) the moon", "D"),
        ("A. the sun", "A"),
        ("A is right", "A"),
        ("Answer: B", "B"),
        ("The correct answer is **A**.", "A"),
        ("The answer is A because it is hot.", "A"),
        ("A magnet would, so the answer is C", "C"),
        ("Option A is wrong. The answer is D.", "D"),
        ("A magnet would.", None),
        ("I don't know.", None),
        ("I'm not sure", None),
        ("Because of gravity", None),
    ],
)
def test_a_letter_is_read_as_chat_models_write_it(reply, letter):
    found = re.findall(CHOSEN_LETTER, reply)
    assert ("".join(found[-1]) if found else None) == letter


def test_the_relay_answers_only_on_loopback_and_at_its_own_paths():
    with relaying(lambda prompt, arm: f"{prompt.question} {arm}") as relay:
        assert relay.server_address[0] == "127.0.0.1"
        reply = httpx.post(relay.url("compressed"), json=BODY, trust_env=False).json()
        plain = f"http://127.0.0.1:{relay.server_port}/v1/chat/completions"
        assert httpx.post(plain, trust_env=False).status_code == 404
    assert reply["choices"][0]["message"]["content"] == "Why? compressed"


def test_an_error_in_the_relay_reaches_the_caller():
    def answer(prompt, arm):
        raise ProbesError("the disk is full")

    with pytest.raises(ProbesError, match="disk is full"), relaying(answer) as relay:
        httpx.post(relay.url("original"), json=BODY, trust_env=False).raise_for_status()


def test_code_is_not_run_without_consent(data):
    with (
        BenchmarkRun(Settings(compressor="reference", data=data)) as run,
        pytest.raises(ProbesError, match="--run-code"),
    ):
        run_task("humaneval", run, 2)


def test_a_missing_lm_eval_says_how_to_get_it(data, monkeypatch):
    monkeypatch.setitem(sys.modules, "lm_eval", None)
    with (
        BenchmarkRun(Settings(compressor="reference", data=data)) as run,
        pytest.raises(MissingExtra, match=r"\[harness\]"),
    ):
        run_task("gsm8k", run, 2)
