"""Text that was split at its signs, or lost them."""

import json
import re

import pytest

from headroom_probes.analyzer.matching.judge import judge
from tests.analyzer.matching.test_said_otherwise import lost


def spaced(text):
    return re.sub(r" ([.,:])", r"\1", " ".join(re.findall(r"\w+|\S", text)))


def test_a_tokenizers_spaces_alter_only_the_values_that_they_split():
    original = json.dumps([{"id": 715 + at, "kwh": 22.5 + at, "file": f"src/m{at}.py"} for at in range(2)])
    judgement = judge(original, spaced(original))
    split = {fact.text: fact.reason for fact in judgement.facts if fact.verdict != "retained"}
    assert split == dict.fromkeys(["22.5", "src/m0.py", "23.5", "src/m1.py"], "altered")
    assert judgement.distortions == []
    assert "715" in lost(original, spaced(original.replace("715", "751")))


def test_lines_that_were_run_together_without_their_signs_keep_their_numbers():
    original = "tray   4.26.0 lib/a-b/tray.js\nflour  3.3.0  lib/c-d/flour.js\npeel   1.2.0  lib/e-f/peel.js"
    compressed = "tray {} lib a b tray js flour {} lib c d flour js peel 1.2.0 lib e f peel js"
    assert not {"4.26.0", "3.3.0", "1.2.0"} & set(lost(original, compressed.format("4.26.0", "3.3.0")))
    assert {"3.3.0", "4.26.0"} <= set(lost(original, compressed.format("3.3.0", "4.26.0")))


def test_a_name_that_fell_into_pieces_states_no_count():
    original = (
        "t/test_codes.py::test_want_bytes PASSED\nt/test_codes.py::test_base64 PASSED\n2 passed in 0.1s"
    )
    pieces = "t test_codes py test_want_bytes PASSED t test_codes py test_base 64 PASSED 2 passed in 0.1s"
    assert judge(original, pieces).distortions == []


@pytest.mark.parametrize(("old", "new"), [("-5", "5"), ("1.5", "15")])
def test_a_value_that_lost_a_sign_is_still_a_distortion(old, new):
    line = "the second oven in the cellar has offset={} since the thermostat was replaced"
    assert [each.text for each in judge(line.format(old), line.format(new)).distortions] == [new]


def test_a_changed_number_is_not_excused_by_a_name_elsewhere():
    text = "host node2 is up\nnode {} holds the lock on the oven"
    assert [each.text for each in judge(text.format(1), text.format(2)).distortions] == ["2"]


def test_a_digit_that_moved_to_the_next_number_is_a_distortion():
    line = "the second oven in the cellar has range {} since the thermostat was replaced"
    assert [each.text for each in judge(line.format("1, 25"), line.format("12, 5")).distortions] == [
        "12",
        "5",
    ]


STOCK = (
    '# trays\nName  Has  Wants\nrye   12   40\noat   12   12\nspelt 7    12\n# ovens\nleft =\n  "hot" 230\n'
)
WRAPPERS = {
    "json": lambda text: json.dumps({"brief": f"2 blocks.\n• {text}", "blocks": ["b0", "b1"]}, indent=2),
    "prose": lambda text: f"Brief: {text}\n" + "Nothing in this line was ever in the original.\n" * 3,
}


@pytest.mark.parametrize("wrap", WRAPPERS.values(), ids=WRAPPERS)
def test_lines_that_stand_on_one_line_inside_a_wrapper_are_retained(wrap):
    judgement = judge(STOCK, wrap(" ".join(STOCK.split())))
    assert {fact.verdict for fact in judgement.facts} == {"retained"}
    assert judgement.distortions == []
    assert "40" in lost(STOCK, wrap(" ".join(STOCK.replace("40", "41").split())))


def test_python_that_stands_on_one_line_inside_a_wrapper_loses_its_blocks():
    original = (
        "for tray in trays:\n    if tray.is_cold:\n        continue\n    serve(tray)\nclose_the_oven()\n"
    )
    assert "continue" in lost(original, WRAPPERS["json"](" ".join(original.split())))


@pytest.mark.parametrize("row", ['"{}","{}","a kind of flour"', "[2026-03-01] {} is at {} since noon"])
def test_lines_that_only_start_like_json_are_read_when_run_together(row):
    rows = [row.format(*each) for each in [("rye", "1.4.1"), ("oat", "2.0.5"), ("spelt", "3.1.0")]]
    original = "\n".join(['"name","version","summary"' if '"' in row else "[2026-03-01] stock", *rows])
    assert not {"1.4.1", "2.0.5", "3.1.0"} & set(lost(original, " ".join(rows)))
    assert "2.0.5" in lost(original, " ".join(rows).replace("2.0.5", "2.0.6"))


def test_a_line_of_json_is_not_retained_as_the_start_of_another_on_the_same_line():
    scripts = {"lint": "run the lint", "test": "make all tests", "h2": "make all tests-h2", "doc": "run docs"}
    original = json.dumps(scripts, indent=2)
    kept = [line.strip() for line in original.split("\n")[1:-1] if '"test"' not in line]
    assert set(lost(original, " ".join(kept))) == {"test", "make all tests"}
