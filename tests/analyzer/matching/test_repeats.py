"""What the original says several times, and the compressed text once."""

import pytest

from headroom_probes.analyzer.matching.judge import judge
from headroom_probes.analyzer.matching.shorthand.copies import repeat_listed_lines
from headroom_probes.analyzer.matching.shorthand.original import Original
from tests.analyzer.matching.test_said_otherwise import assert_same, lost

HITS = "a.py:3:    retry()\na.py:7:def bake():\na.py:19:    retry()\nb.py:4:    retry()"


@pytest.mark.parametrize(
    "compressed",
    [
        "a.py:\n  3,19:     retry()\n  7: def bake():\nb.py:\n  4:     retry()",
        "a.py:3, 19:    retry()\na.py:7:def bake():\nb.py:4:    retry()",
    ],
)
def test_a_line_may_be_listed_once_with_all_its_numbers(compressed):
    assert_same(HITS, compressed)


def test_a_number_that_the_list_lacks_is_a_lost_line():
    original = "\n".join(f"a.py:{line}: error: no type given" for line in (3, 19, 44))
    assert lost(original, "a.py:\n  3,19: error: no type given") == ["a.py:44: error: no type given"]


def test_a_name_in_a_kept_field_is_retained_when_its_other_line_goes():
    warning = "warning: unused import: `std::HashMap`\n --> src/lib.rs:2:5"
    assert lost(f"{warning}\n2 | use std::HashMap;", warning) == ["2 | use std::HashMap;"]


def test_a_count_of_like_lines_stands_for_what_they_all_have():
    lines = [f"10:00:0{at} GET /health 200 in {ms}ms" for at, ms in enumerate((7, 7, 9))]
    original = "\n".join(f"{line}\nbaked {at}" for at, line in enumerate(lines))
    rest = "\nbaked 0\nbaked 1\nbaked 2"
    assert lost(original, f"{lines[0]} [×3]{rest}") == ["10:00:01", "7ms", "10:00:02", "9ms"]
    assert "200" in lost(original, f"{lines[0]} [×5]{rest}")


def test_source_over_a_caret_is_one_fact_for_each_of_its_places():
    def error(line, message):
        return f"Oven.java:{line}: error: {message}\n    bake(rye, heat);\n         ^\n"

    first, bare = error(6, "cannot find symbol"), "Oven.java:{}: error: bad type\n"
    assert lost(first + error(6, "bad type"), first + bare.format(6)) == []
    assert lost(first + error(9, "bad type"), first + bare.format(9)) != []


@pytest.mark.parametrize(
    "notice",
    [" ⟪×{all} similar⟫", "\n  … {missing} similar lines …", "\n... [{missing} similar lines omitted]"],
)
def test_a_notice_of_similar_lines_stands_for_what_they_all_have(notice):
    original = "\n".join(f"GET part {at} gave 200" for at in range(11, 17))

    def lost_with(more):
        return lost(original, "GET part 11 gave 200" + notice.format(all=more + 1, missing=more))

    assert lost_with(5) == ["12", "13", "14", "15", "16"]
    assert "200" in lost_with(2)


def test_a_note_under_every_finding_is_one_fact():
    note = "note: This fix may change behavior\n"
    first, second = "B1 Needless else here\n --> a.py:3:1\n", "B2 Needless pass here\n --> a.py:9:1\n"
    assert lost(first + note + second + note, first + second + note) == []
    assert lost(first + note + second + note, first + second).count("This fix may change behavior") == 1


def test_a_counted_line_with_an_equals_sign_is_no_reference():
    original = "[run]\n\nsource =\n\toven\n\n[paths]\nsource =\n\tsrc"
    assert lost(original, "[run]\n\nsource = [x2]\n\toven\n\n[paths]\n\tsrc") == []


@pytest.mark.parametrize("again", ["26 | |     bake(rye)", "26 -     bake(rye)"])
def test_source_is_the_same_quote_in_a_span_or_a_fix(again):
    first = "B1 Needless call\n  --> a.py:26:5\n   |\n26 |     bake(rye)\n   |"
    assert lost(f"{first}\n{again}", first) == []
    assert lost(f"{first}\n{again.replace('26', '27')}", first) != []


def test_a_call_in_a_counted_line_is_no_handle():
    line = "27 |     s.chars().fold(0, |a, b| a + b)"
    assert_same(f"warning: one\n{line}\nwarning: two\n{line}", f"warning: one\n{line}  [×2]\nwarning: two")


def test_a_number_with_a_thousands_comma_is_not_listed_lines():
    assert judge("1200: rye loaves\n200: oat loaves", "1,200: rye loaves").distortions == []


def test_a_note_in_every_record_is_a_fact_of_each():
    original = "- name: elm\n  note: is broken\n- name: oak\n  note: is broken"
    assert lost(original, original.rpartition("\n")[0]) == ["is broken"]


@pytest.mark.parametrize("frame", ["\tat Oven.bake(Oven.java:6)", "    at bake (/srv/oven.js:6:11)"])
def test_a_frame_in_two_stacks_is_one_fact(frame):
    first = f"Error: too hot\n{frame}\nError: too cold"
    assert lost(f"{first}\n{frame}", first) == []
    assert lost(f"{first}\n{frame.replace('6', '7')}", first) != []


@pytest.mark.parametrize("start", ["FAILED a.py::test_heat - ", "a.py:9: "])
def test_a_message_that_pytest_prints_again_keeps_its_numbers(start):
    first = "___ test_heat ___\nE   AssertionError: assert 12 == 13"
    gone = lost(f"{first}\n{start}AssertionError: assert 12 == 13", first)
    assert gone and "12" not in gone
    assert "12" in lost(f"{first}\n{start}AssertionError: assert 12 == 14", first)


def test_a_count_that_pytest_prints_again_is_retained():
    header, summary = "collected 80 items / {} deselected\n", "=== 6 passed, 74 deselected in 0.1s ==="
    assert "74" not in lost(header.format(74) + summary, summary)
    assert "71" in lost(header.format(71) + summary, summary)


def test_a_list_that_stands_for_far_more_than_the_original_is_not_written_out():
    assert list(repeat_listed_lines(Original("a.py:1:x"), "1," * 500 + "1:" + "y" * 500)) == []
