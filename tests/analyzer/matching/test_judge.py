import json
import os
import subprocess
import sys

import pytest

from headroom_probes.analyzer.matching import judge as module
from headroom_probes.analyzer.matching.judge import find_values, judge
from headroom_probes.analyzer.model.config import Config, Pattern
from headroom_probes.analyzer.model.verdicts import Context
from tests.analyzer.labelled import check

ROWS = json.dumps([{"n": name, "v": value} for value, name in enumerate("abcd")], indent=1)
ORDERS = Config(
    patterns=(Pattern("order", r"ORD-[A-Z]+"), Pattern("seat", r"seat (?P<value>\d+)", "numerics"))
)


def test_a_users_pattern_is_a_fact_of_its_own_kind():
    judgement = check("«-ORD-AB» and «+ORD-ABC», seat «+14»", "order,seat\nORD-ABC,14", Context(), ORDERS)
    kinds = [(fact.dimension, fact.kind) for fact in judgement.facts if fact.dimension != "text"]
    assert kinds == 2 * [("artifacts", "order")] + [("numerics", "seat")]
    assert find_values("cancel ORD-AB", ORDERS) == [("artifacts", "ORD-AB")]


def test_what_a_user_ignores_is_neither_a_fact_nor_a_distortion():
    check("took=«05.25» n=«+2»", "took=5.3 n=2", Context(), Config(ignore=(r"took=\S+",)))


def test_spans_and_evidence_point_into_the_texts_as_given():
    original, compressed = '{"out":"\\u00e9 \\ud83d\\ude00\\n\\u001b[1msize=412\\u001b[0m"}', "😀\nsize: 412"
    (fact,) = (fact for fact in judge(original, compressed).facts if fact.kind == "number")
    assert original[slice(*fact.spans[0])] == compressed[slice(*fact.evidence)] == "412"


def test_no_span_is_wider_than_the_report_allows():
    (fact,) = judge("Error: " + "very " * 1000 + "bad", "").facts
    assert (fact.spans, len(fact.text)) == (((0, 2000),), 2000)


@pytest.mark.parametrize(
    ("original", "compressed", "form"),
    [
        (ROWS, "n,v\na,0\nb,1", "table"),
        (ROWS, json.dumps(json.loads(ROWS)), "minified"),
        (ROWS, json.dumps(json.loads(ROWS)[:2]), "rows_dropped"),
        (ROWS, json.dumps([{"n": name} for name in "abcd"]), "fields_dropped"),
        ("a\nb\nc", "a\n[2 lines omitted]", "lines_dropped"),
        ("a  b\n\nc", "a b\nc", "whitespace"),
        ("a\na\na", "a\n... (repeated 3 times)", "repeats_collapsed"),
        ("src/a.py\nsrc/b.py", "src/\na.py\nb.py", "headings"),
        ("<html><body><p>Hello there</p></body></html>", "Hello there", "markup_stripped"),
        ("a\nb", "", "cleared"),
        ("a\nb", "<<ccr:0123456789ab,string,3B>>", "offloaded"),
        ("a\nb", "[↑2L same as msg 2: 'a']", "pointer"),
        ("The job ran and then it stopped.", "job stopped", "rewritten"),
    ],
)
def test_the_form_names_what_was_done(original, compressed, form):
    assert judge(original, compressed).form == form


def test_a_text_over_the_limit_is_unmeasured():
    judgement = judge("x" * (64 * 2**20 + 1), "x")
    assert "longer than 67,108,864" in judgement.unmeasured
    assert not judgement.facts


def test_a_text_with_too_many_numbers_to_hold_is_unmeasured(monkeypatch):
    monkeypatch.setattr(module, "_MOST_NUMBERS", 100)
    assert "more than 100 numbers" in judge("1," * 101, "1").unmeasured
    assert not judge("1111," * 100, "1").unmeasured


@pytest.mark.slow
def test_the_judgement_is_the_same_in_every_process():
    program = (
        "import random; from tests.analyzer.matching.test_properties import *\n"
        "for seed in range(30):\n"
        "    rng = random.Random(seed); rows = make_rows(rng)\n"
        "    print(judge(json.dumps(rows), mangled(rng, rng.choice(list(ENCODINGS.values()))(rows))))"
    )
    outputs = {
        subprocess.run(
            [sys.executable, "-c", program],
            env=os.environ | {"PYTHONHASHSEED": seed},
            capture_output=True,
            check=True,
        ).stdout
        for seed in "12"
    }
    assert len(outputs) == 1


@pytest.mark.slow
def test_real_outputs_get_the_same_verdicts_in_every_process(shared):
    command = [sys.executable, "-m", "headroom_probes.cli", "replay", shared / "corpus/outputs"]
    command += ["--compressor", "reference", "--facts", "all", "--json-output"]
    first, second = (
        json.loads(subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": seed}))["results"]
        for seed in "13"
    )
    assert first
    assert [one["id"] for one, other in zip(first, second, strict=True) if one != other] == []


def test_headrooms_lossless_forms_lose_nothing_and_none_distorts(shared):
    pairs = [
        json.loads(line) for line in (shared / "reference/headroom/formats.jsonl").read_bytes().splitlines()
    ]
    assert sum(pair["lossless"] for pair in pairs) > 15
    for pair in pairs:
        earlier = {2: pair["earlier"][0]} if pair.get("earlier") else {}
        judgement = judge(pair["original"], pair["compressed"], Context(earlier=earlier))
        assert not judgement.distortions, pair["name"]
        if pair["lossless"]:
            assert {fact.verdict for fact in judgement.facts} == {"retained"}, pair["name"]


@pytest.mark.slow
@pytest.mark.parametrize("script", ["check.py", "field.py"])
def test_the_conformance_check_passes(shared, script):
    command = [
        sys.executable,
        "-B",
        shared / "conformance" / script,
        "--",
        sys.executable,
        "-m",
        "headroom_probes.cli",
    ]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr


AWKWARD = [
    "[",
    '{"a":',
    "<a>",
    '"',
    "\\",
    "a/",
    "1,",
    "1:",
    "a=1 ",
    "- ",
    "a: 1\n",
    "Error: x\n",
    "a/\n",
    "…1",
]


@pytest.mark.parametrize("piece", [*AWKWARD, "\0\xff\ud800", "[↑1L same as msg 2: '[']\n"])
def test_any_piece_repeated_thousands_of_times_gets_an_answer(piece):
    original = piece * 2000 + "\nsize=412"
    judgement = judge(original, "new\n" + piece * 1000, Context(earlier={2: original}))
    assert [fact.verdict for fact in judgement.facts if fact.text == "412"] == ["lost"]


def test_a_notice_of_a_billion_repeats_is_not_expanded():
    compressed = (
        "a=1\n" + "... (repeats 999999999 lines from 1 lines back)\n... (repeated 999999999 times)\n" * 50
    )
    check("a=«+1»\nb=«-2»", compressed)


def test_json_nested_ten_thousand_deep_is_read():
    assert check('{"a":' * 10_000 + "«+412»" + "}" * 10_000, "a: 412").facts


@pytest.mark.slow
def test_a_single_line_of_ten_megabytes_is_judged():
    original = "lorem ipsum dolor " * 600_000 + "size=412 /srv/app/x.py"
    judgement = judge(original, "size=412")
    assert [(fact.text[:17], fact.verdict) for fact in judgement.facts] == [
        ("lorem ipsum dolor", "lost"),
        ("412", "retained"),
        ("/srv/app/x.py", "lost"),
    ]
