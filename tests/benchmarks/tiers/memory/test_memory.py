import json

import pytest

from headroom_probes.benchmarks.tiers.memory.locomo import read_questions
from tests.benchmarks.tiers.scripted import is_judging, judge

PETS = 20
MEMORIES = """
from headroom_probes.compressors import Compressed
from headroom_probes.records import Message, Request

class Recalls:
    name = "memory"
    def wanted(self, message, question):
        return question.split()[-1].rstrip("?") + " " in message.text
    def shown(self, message):
        return message.text
    def compress(self, request, *, model=""):
        system, *history, question = request.messages
        found = "\\n".join(self.shown(each) for each in history if self.wanted(each, question.text))
        return Compressed(Request((system, Message("user", f"Recalled:\\n{found}"), question), request.tools))
    def expand(self, handle):
        return None

class Forgets(Recalls):
    def wanted(self, message, question):
        return "weather" in message.text

class Undated(Recalls):
    def shown(self, message):
        return message.text.partition("] ")[2]

class Breaks(Recalls):
    def shown(self, message):
        raise OSError("the index is gone")
"""


def sample(pets=PETS):
    conversation = {"speaker_a": "Ada", "speaker_b": "Bo"}
    questions = []
    for n in reversed(range(1, pets + 1)):
        conversation[f"session_{n}_date_time"] = f"9:00 am on 3 May, {1950 + n}"
        conversation[f"session_{n}"] = [
            {"speaker": "Ada", "dia_id": f"D{n}:1", "text": f"Today I took in pet{n} and named it Rex{n}."},
            {"speaker": "Bo", "dia_id": f"D{n}:2", "text": "Fine weather for it."},
        ]
        about = {"question": f"What did Ada name pet{n}?", "answer": f"Rex{n}", "category": 4}
        if n % 4 == 0:
            about = {"question": f"In which year did Ada get pet{n}?", "answer": 1950 + n, "category": 2}
        questions.append(about | {"evidence": [f"D{n}:1"]})
    unanswerable = {"question": "What did Bo name pet0?", "adversarial_answer": "Rex1", "category": 5}
    return {"sample_id": "conv-1", "conversation": conversation, "qa": [*questions, unanswerable]}


def reads_the_conversation(received):
    if is_judging(received):
        return judge(received)
    *history, last = "\n".join(message.text for message in received.request.messages).splitlines()
    pet = last.split()[-1].rstrip("?")
    line = next((line for line in history if f"{pet} " in line), "")
    if "year" in last:
        return line.partition("]")[0][-4:] if line.startswith("[") else "unanswerable"
    return line.split()[-1] if line else "unanswerable"


@pytest.fixture
def memory(bench, model, tmp_path):
    (tmp_path / "memories.py").write_text(MEMORIES)
    model.default = reads_the_conversation

    def run(compressor, *more, data=None):
        (tmp_path / "locomo10.json").write_text(json.dumps(data or [sample()]))
        return bench(
            "benchmark", "--dataset", "locomo", "--data", tmp_path, "--compressor", compressor, *more
        )

    return run


def by_category(outcome):
    return {
        part["title"]: (part["passed_cases"], part["total_cases"]) for part in outcome.first["categories"]
    }


def test_a_memory_that_returns_the_evidence_passes(memory):
    outcome = memory("py:memories:Recalls", "--margin", "25")
    assert (outcome.exit_code, outcome.first["verdict"]) == (0, "pass")
    assert by_category(outcome) == {"time": (5, 5), "one fact": (15, 15), "unanswerable": (1, 1)}


def test_a_memory_that_drops_the_evidence_fails(memory):
    outcome = memory("py:memories:Forgets", "-n", "12", "--provider", "anthropic")
    assert (outcome.exit_code, outcome.first["verdict"], outcome.first["baseline_cases"]) == (1, "fail", 12)


def test_each_view_shows_the_category_that_suffered(memory, tmp_path):
    outcome = memory("py:memories:Undated", data=[sample(8)])
    assert by_category(outcome) == {"time": (0, 2), "one fact": (6, 6), "unanswerable": (1, 1)}
    saved = [(tmp_path / "out" / name).read_text() for name in ("report_card.md", "report.html")]
    assert all("of which time" in view for view in (outcome.stdout, *saved))


@pytest.mark.parametrize(
    ("compressor", "verdict", "in_view"),
    [
        ("py:memories:Recalls", "pass", {"time": (2, 2), "one fact": (6, 6)}),
        ("py:memories:Undated", "fail", {"time": (0, 2), "one fact": (6, 6)}),
        ("last:5", "fail", {"time": (1, 2), "one fact": (1, 6)}),
        ("last:500", "not_exercised", {"time": (2, 2), "one fact": (6, 6)}),
        ("py:memories:Breaks", "unmeasured", {"time": (0, 2), "one fact": (0, 6)}),
    ],
)
def test_with_no_model_the_evidence_must_stay_in_view(
    memory, model, monkeypatch, compressor, verdict, in_view
):
    monkeypatch.delenv("OPENAI_API_KEY")
    outcome = memory(compressor, "--offline", data=[sample(8)])
    assert (outcome.first["verdict"], by_category(outcome)) == (verdict, in_view)
    assert "left out: 1 unanswerable question" in outcome.stdout
    assert outcome.saved["spend"]["calls"] == 0


def test_words_that_another_turn_has_too_are_no_evidence(memory):
    data = sample(3)
    data["qa"] = [{"question": "How was it?", "answer": "fine", "category": 4, "evidence": ["D1:2"]}]
    assert memory("last:3", "--offline", data=[data]).first["verdict"] == "fail"


@pytest.mark.parametrize(
    ("given", "found"),
    [(["D1:1; D2:2"], ["D1:1", "D2:2"]), (["D:2:1", "D01:02"], ["D2:1", "D1:2"]), (["D1:1", "D9:9"], [])],
)
def test_evidence_is_read_as_the_published_file_spells_it(tmp_path, given, found):
    data = sample(2)
    data["qa"][0]["evidence"] = given
    (tmp_path / "one.json").write_text(json.dumps([data]))
    assert [turn.id for turn in read_questions(tmp_path / "one.json")[0].evidence] == found


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"qa": [{"question": "Why?", "category": 4}]}, "question 1 has no answer"),
        ({"qa": [{"question": "Why?", "answer": "x", "category": 9}]}, "category"),
        ({"conversation": {"session_1": []}}, "session_1_date_time"),
        ({"conversation": {}}, "no turn"),
    ],
)
def test_another_layout_is_refused_with_the_reason(memory, change, message):
    outcome = memory("last:5", "--offline", data=[sample(2) | change])
    assert outcome.exit_code == 2 and "item 1" in outcome.stderr and message in outcome.stderr


def test_the_file_must_be_given_and_other_datasets_need_a_model(bench):
    assert "--data" in bench("benchmark", "--dataset", "locomo", "--offline").stderr
    assert "needs a model" in bench("benchmark", "--dataset", "squad", "--offline").stderr
