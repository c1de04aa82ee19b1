import gzip
import hashlib
import json
import re

import pytest

from headroom_probes.benchmarks import EvalSuite
from headroom_probes.benchmarks.asking.scoring import holds
from headroom_probes.benchmarks.tiers.sources import shapes
from headroom_probes.benchmarks.tiers.sources.named import DATASETS, LONGEST_CONTEXT, load_dataset
from headroom_probes.benchmarks.tiers.sources.recordings import RecordingCases
from headroom_probes.benchmarks.tiers.sources.tool_outputs import tool_outputs
from headroom_probes.records.errors import ProbesError
from headroom_probes.records.model import Exchange, Lookup
from tests import builders
from tests.benchmarks.tiers import hub
from tests.benchmarks.tiers.scripted import reader


def test_twelve_datasets_have_their_default_sizes():
    sizes = {name: dataset.n for name, dataset in DATASETS.items()}
    assert sizes == dict.fromkeys([*hub.ROWS, "tool_outputs"], 100) | {"longbench": 50, "humaneval": 164}


@pytest.mark.slow
@pytest.mark.parametrize("name", hub.ROWS)
def test_each_dataset_is_answered_from_its_context_and_not_without(bench, model, tmp_path, name):
    model.default = hub.answer
    data = hub.write_jsonl(tmp_path, name, 4)
    outcome = bench(
        "benchmark", "--dataset", name, "--data", data, "--compressor", "truncate:30", "--run-code"
    )
    lost = {"squad": 3, "msmarco": 3, "bfcl": 0}.get(name, 4)
    assert [outcome.first[key] for key in ("unmeasured_cases", "baseline_cases", "lost")] == [0, 4, lost]
    assert len({case["session"] for case in outcome.first["cases"]}) == 4


def test_generated_code_is_not_run_without_consent(bench, model, tmp_path):
    outcome = bench("benchmark", "--dataset", "humaneval", "--data", hub.write_jsonl(tmp_path, "humaneval"))
    assert (outcome.exit_code, model.received) == (2, []) and "--run-code" in outcome.stderr


@pytest.mark.parametrize("tail", ["", "    print 'Python 2'\n"])
def test_a_functions_docstring_is_kept_out_of_its_prompt(tail):
    row = hub.ROWS["codesearchnet"](1)
    case = shapes.codesearchnet(row | {"func_code_string": row["func_code_string"] + tail})
    assert case.ground_truth == "Greets the keeper Warden1"
    assert "Greets" not in case.context and "More words" not in case.context and "step_39" in case.context


def test_natural_questions_keeps_every_kind_of_answer():
    row = hub.ROWS["natural_questions"](1)
    notes = row["annotations"]
    notes["short_answers"][1]["text"] = []
    long = shapes.natural_questions(row)
    assert long.scoring == "judge" and hub.fact(1) in long.ground_truth and "<P>" not in long.context
    notes["long_answer"].pop()
    assert shapes.natural_questions(row).scoring == "unanswerable"
    notes["yes_no_answer"][0] = 0
    assert shapes.natural_questions(row).ground_truth == "no"


def test_a_larger_sample_extends_a_smaller_one(tmp_path):
    data = hub.write_jsonl(tmp_path, "squad", 50)
    assert load_dataset("squad", 30, data=data)[0].cases[:10] == load_dataset("squad", 10, data=data)[0].cases


@pytest.mark.parametrize(
    "change, complaint",
    [({"answers": ...}, "lacks `answers`"), ({"answers": {}}, "lacks `text`"), ({"context": 3}, "layout")],
)
def test_a_copy_in_another_layout_is_refused_by_name(tmp_path, change, complaint):
    row = {key: value for key, value in (hub.ROWS["squad"](1) | change).items() if value is not ...}
    (tmp_path / "copy.json").write_text(json.dumps(row))
    with pytest.raises(ProbesError, match=complaint):
        load_dataset("squad", data=tmp_path / "copy.json")


@pytest.mark.slow
@pytest.mark.parametrize("name, rows", [("squad", 100), ("hotpotqa", 50), ("humaneval", 100), ("bfcl", 100)])
def test_real_rows_load(shared, name, rows):
    suite, _ = load_dataset(name, data=shared / "reference" / "benchmarks" / "rows")
    assert len({case.id for case in suite}) == rows
    assert sum(case.scoring == "unanswerable" for case in suite) == (49 if name == "squad" else 0)


def test_each_built_in_answer_stands_in_its_context_and_not_in_its_question():
    cases = tool_outputs(100)
    assert len({case.context for case in cases}) == 100 and len({c.metadata["tool"] for c in cases[:8]}) == 8
    for case in cases:
        assert holds(case.context, case.ground_truth) and not holds(case.query, case.ground_truth), case.id
    assert tool_outputs(8) == cases[:8] != tool_outputs(8, seed=1)


_MINE = [
    {"id": "a", "context": "port: 80 é", "query": "Port?", "ground_truth": "80"},
    {"context": {"up": True}, "Question": "Up?", "answer": [True, "yes"]},
]


@pytest.mark.parametrize(
    "data",
    [
        hub.jsonl(_MINE).encode(),
        hub.jsonl(_MINE).replace("\n", "\r\n\r\n").encode("utf-16"),
        json.dumps(_MINE, indent=2, ensure_ascii=False).encode("utf-8-sig"),
        gzip.compress(hub.jsonl(_MINE).encode(), mtime=0),
    ],
    ids=["plain", "windows", "array", "gzip"],
)
def test_a_users_file_reads_the_same_however_it_was_saved(tmp_path, data):
    (tmp_path / "mine.jsonl").write_bytes(data)
    cases = EvalSuite.from_jsonl(tmp_path / "mine.jsonl").cases
    assert [(c.id, c.context, c.query, c.ground_truth, c.aliases) for c in cases] == [
        ("a", "port: 80 é", "Port?", "80", ()),
        ("2", '{"up": true}', "Up?", "true", ("yes",)),
    ]


@pytest.mark.parametrize(
    "second, complaint",
    [
        ('{"context": "x", "que', "line 2, is not JSON"),
        ('{"context": "x"}', "line 2: a case needs `query`"),
        ('{"context": " ", "query": "y"}', "needs `context`. This one has values for: query."),
        ('{"context": "x", "query": "y", "gold": "z"}', "line 2: no `ground_truth`, but gold"),
        (json.dumps(_MINE[0]), "line 2: the id 'a' is used twice"),
        ("3", "line 2: each row must be a JSON object"),
    ],
)
def test_a_bad_line_is_named_and_nothing_is_asked(bench, model, tmp_path, second, complaint):
    (tmp_path / "mine.jsonl").write_text(f"{json.dumps(_MINE[0])}\n{second}\n")
    outcome = bench("benchmark", "--dataset", "mine.jsonl")
    assert (outcome.exit_code, model.received) == (2, []) and complaint in outcome.stderr


def _report(i):
    return "".join(
        f"step {step} of job {i} wrote /srv/out/{i}/part-{7 * step}.bin\n" for step in range(10, 50)
    )


def _filler(received):
    """Fills the blank from the tool results, and retrieves when it cannot."""
    request = received.request
    before, after = request.messages[1].text.partition("\n\n")[2].split("_____")
    shown = "\n".join(message.text for message in request.messages if message.role == "tool")
    found = re.search(f"{re.escape(before)}(.+?){re.escape(after) or '$'}", shown)
    return found[1] if found else reader([], retrieves=True)(received)


def test_a_recording_is_asked_about_as_it_was_compressed(bench, model, tmp_path):
    model.default = _filler
    exchanges = [builders.exchange((_report(i), "Done."), id=str(i), compressor="mine") for i in range(4)]
    builders.write_recording(tmp_path / "recording", *exchanges, builders.exchange(("took 45 ms",) * 2))
    outcome = bench("benchmark", "--dataset", "recording")
    assert (outcome.saved["compressor"], outcome.saved["chosen_by"]) == ("mine", "from the recording")
    assert [outcome.first[key] for key in ("verdict", "baseline_cases", "lost")] == ["fail", 12, 12]
    assert not any(holds(case["query"], case["ground_truth"]) for case in outcome.first["cases"])
    again = bench("benchmark", "--dataset", "recording", "--compressor", "reference", "-n", 5)
    assert (again.saved["compressor"], again.first["passed_cases"]) == ("reference", 5)


@pytest.mark.parametrize(
    "lookups, expected",
    [([_report(1)], (3, 0)), ([None], (0, 0)), ([], (0, 3))],
    ids=["verified", "dangling", "unknown"],
)
def test_a_retrieval_gives_what_the_recording_shows_and_no_more(bench, model, tmp_path, lookups, expected):
    model.default = _filler
    exchange = builders.exchange((_report(1), f"[40 lines compressed to 0. Retrieve more: hash={'ab' * 12}]"))
    builders.write_recording(tmp_path / "r", exchange, *(Lookup("ab" * 12, text) for text in lookups))
    outcome = bench("benchmark", "--dataset", "r")
    assert (outcome.first["passed_cases"], outcome.first["unmeasured_cases"]) == expected


def test_a_retrieval_that_the_recording_never_shows_is_said_to_be_on_trust(bench, model, tmp_path):
    model.default = _filler
    handle = hashlib.md5(_report(1).encode()).hexdigest()[:24]
    exchange = builders.exchange((_report(1), f"[40 lines compressed to 0. Retrieve more: hash={handle}]"))
    builders.write_recording(tmp_path / "claimed", exchange)
    builders.write_recording(tmp_path / "verified", exchange, Lookup(handle, _report(1)))
    outcome = bench("benchmark", "--dataset", "claimed")
    assert outcome.first["passed_cases"] == 3 and "taken on trust: 1 marker" in outcome.stdout
    assert bench("benchmark", "--dataset", "verified").saved["notices"] == []


def test_what_is_too_long_to_ask_about_is_counted(bench, tmp_path):
    long = "word " * (LONGEST_CONTEXT // 5 + 1)
    rows = [hub.ROWS["squad"](1), hub.ROWS["squad"](2) | {"context": long}]
    (tmp_path / "squad.jsonl").write_text(hub.jsonl(rows))
    assert "left out: 1 row of SQuAD" in bench("benchmark", "--dataset", "squad", "--data", ".").stdout
    builders.write_recording(tmp_path / "r", builders.exchange((_report(1), ""), (long, "")))
    assert "left out: 1 result over" in bench("benchmark", "--dataset", "r", "-n", 1).stdout


def test_headrooms_own_recording_and_a_capture_are_sources_too(bench, model, tmp_path):
    model.default = _filler
    (tmp_path / "events.jsonl").write_text(builders.headroom_line((_report(1), "Done.")))
    assert bench("benchmark", "--dataset", "events.jsonl").first["lost"] == 3
    capture = Exchange(id="a", original=builders.request(_report(1)), compressed=None, mode="capture")
    builders.write_recording(tmp_path / "capture", capture)
    assert bench("benchmark", "--dataset", "capture").saved["chosen_by"] == "the default"


def test_a_counter_is_not_asked_for(tmp_path):
    text = json.dumps([{"i": i, "size": 1000 + 7 * i} for i in range(10, 60)])
    builders.write_recording(tmp_path, builders.exchange((text, "")))
    suites = [RecordingCases(tmp_path).cases("r", 3, seed, changed_only=True) for seed in range(4)]
    assert min(int(case.ground_truth) for suite in suites for case in suite) > 1000


def test_no_question_has_two_answers(tmp_path):
    rows = [{"name": f"job {chr(97 + i)}", "note": "waiting " * 8, "millis": 100 + 7 * i} for i in range(20)]
    text = json.dumps(rows, indent=8)
    builders.write_recording(tmp_path, builders.exchange((text, "")))
    for case in RecordingCases(tmp_path).cases("r", 9, 0, changed_only=True):
        before, after = map(re.escape, case.query.partition("\n\n")[2].split("_____"))
        assert re.findall(rf"(?={before}(\d+){after})", text) == [case.ground_truth]
