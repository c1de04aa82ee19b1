"""Text that a compressor printed through a terminal, or whose equal lines it listed once."""

import json
import re

import pytest

from headroom_probes.analyzer.matching.judge import judge
from tests.analyzer.matching.test_said_otherwise import assert_same, lost

FRAMES = "".join(
    f"   {at}: oven::bake\n at /srv/bakery/releases/spring/library/core/src/heat.rs:{line}:17\n"
    for at, line in enumerate((175, 3812, 439))
)
CODE = "class Oven:\n    def heat(self):\n        if cold:\n            start()\n        return 1\n" * 3
NUMBERED = "".join(f"{at:>6}\t{line}\n" for at, line in enumerate(CODE.splitlines(), 1))
TREE = "shop\n├── lib\n│   ├── a1.js\n│   ├── a2.js\n│   ├── a3.js\n│   └── cart.js\n└── package.json"
HITS = "a.py:3:    retry()\na.py:7:def bake():\na.py:19:    retry()\nb.py:4:    retry()"


def folded(text, width):
    return "\n".join(line[at : at + width] for line in text.split("\n") for at in range(0, len(line), width))


@pytest.mark.parametrize("width", [40, 53, 58, 59, 60, 61])
def test_a_word_broken_at_the_terminals_width_is_whole(width):
    assert_same(FRAMES, folded(FRAMES, width))


def test_a_word_may_fill_several_lines():
    original = f"see https://example.org/{'/'.join(f'part{at}' for at in range(30))} for more"
    assert_same(original, folded(original, 50))


def test_a_broken_word_that_also_changed_is_lost():
    assert "3812" in lost(FRAMES, folded(FRAMES.replace("3812", "3813"), 59))


@pytest.mark.parametrize("gap", [None, " ", "  "])
def test_the_tab_after_a_line_number_may_become_spaces(gap):
    assert_same(NUMBERED, NUMBERED.replace("\t", gap) if gap else NUMBERED.expandtabs())


def test_a_numbered_line_still_needs_its_block():
    moved = NUMBERED.expandtabs().replace("     4              start()", "     4          start()")
    assert lost(NUMBERED, moved) == ["start()"]


@pytest.mark.parametrize("remark", ["... [2 near-identical line(s) collapsed] ...", "│   (2 of a kind)"])
def test_a_tree_goes_on_below_a_remark(remark):
    compressed = TREE.replace("│   ├── a2.js\n│   ├── a3.js", remark)
    assert lost(TREE, compressed) == ["a2.js", "a3.js"]
    assert judge(TREE, compressed).distortions == []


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


def test_a_count_after_a_word_such_as_show_is_no_handle():
    judgement = judge(CODE, "[filtered git show: 182 lines → 1 kept, 181 omitted]\nclass Oven:")
    assert judgement.unknown_markers == []
    assert {fact.reason for fact in judgement.facts if fact.verdict == "lost"} == {"dropped"}


def test_a_program_after_a_colon_is_taken_for_the_way_back():
    judgement = judge(CODE, "class Oven:\n[original saved. Retrieve: oven-trim output 3f9a1c77d2]")
    assert "command = 'oven-trim output (?P<handle>" in judgement.unknown_markers[0]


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


def test_a_count_of_test_lines_is_no_count_of_tests():
    original = "tests/a.py ....\ntests/b.py ..\n=== 216 passed in 1.03s ==="
    assert judge(original, "[87 passing test lines compressed]\n216 passed in 1.03s").distortions == []
    assert judge(original, "87 passing test cases").distortions


@pytest.mark.parametrize("claim", ["0 diagnostic(s) across 0 file(s)", "no violations", "0 findings"])
def test_none_of_what_a_linter_finds_is_a_claim_of_success(claim):
    failing = "a.py:3:1: F821 Undefined name `rye`\nFound 1 error."
    assert "false_success" in [each.kind for each in judge(failing, claim).distortions]
    assert judge("All checks passed!", claim).distortions == []


@pytest.mark.parametrize(
    "header", ['<<table cols=["host","cpu","at"] n=12>>', '["host","cpu","at"]', "# host, cpu, at"]
)
def test_arrays_under_a_line_of_keys_are_records(header):
    records = [{"host": f"web{at}", "cpu": at + 20, "at": {"row": at + 50}} for at in range(12)]
    rows = "".join(f"\n{json.dumps(list(each.values()))}" for each in records)
    assert_same(json.dumps(records), header + rows)
    assert lost(json.dumps(records), header + rows.replace(" 21,", " 99,")) == ["21"]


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


@pytest.mark.parametrize("distances", [("+1.5s", "+250ms"), ("+1500ms", "+1750000us")])
def test_a_time_may_be_given_as_its_exact_distance_from_an_earlier_one(distances):
    log = "2031-03-04T23:59:59.000Z open\n{} read\n{} close"
    original = log.format("2031-03-05T00:00:00.500Z", "2031-03-05T00:00:00.750Z")
    assert_same(original, log.format(*distances))
    assert lost(original, log.format(distances[0], "+2s")) == ["2031-03-05T00:00:00.750Z"]


def test_a_note_under_every_finding_is_one_fact():
    note = "note: This fix may change behavior\n"
    first, second = "B1 Needless else here\n", "B2 Needless pass here\n"
    assert lost(first + note + second + note, first + second + note) == []
    assert lost(first + note + second + note, first + second).count("This fix may change behavior") == 1


def test_a_state_of_git_status_is_retained_by_its_letter():
    original = "Changes to be committed:\n\tdeleted:    NOTES.in\n\tmodified:   rye.py"
    assert lost(original, "staged (2): D NOTES.in, M rye.py") == []
    assert "deleted" in lost(original, "staged (2): M NOTES.in, M rye.py")


def spaced(text):
    return re.sub(r" ([.,:])", r"\1", " ".join(re.findall(r"\w+|\S", text)))


def test_a_tokenizers_spaces_alter_only_the_values_that_they_split():
    original = json.dumps([{"id": 715 + at, "kwh": 22.5 + at, "file": f"src/m{at}.py"} for at in range(2)])
    judgement = judge(original, spaced(original))
    split = {fact.text: fact.reason for fact in judgement.facts if fact.verdict != "retained"}
    assert split == dict.fromkeys(["22.5", "src/m0.py", "23.5", "src/m1.py"], "altered")
    assert judgement.distortions == []
    assert "715" in lost(original, spaced(original.replace("715", "751")))


def test_a_count_that_lost_its_small_words_is_not_read_backwards():
    assert judge("Found 18 errors in 2 files", "Found 18 errors 2 files").distortions == []


def test_a_counted_line_with_an_equals_sign_is_no_reference():
    original = "[run]\n\nsource =\n\toven\n\n[paths]\nsource =\n\tsrc"
    assert lost(original, "[run]\n\nsource = [x2]\n\toven\n\n[paths]\n\tsrc") == []


@pytest.mark.parametrize("again", ["26 | |     bake(rye)", "26 -     bake(rye)"])
def test_source_is_the_same_quote_in_a_span_or_a_fix(again):
    first = "B1 Needless call\n  --> a.py:26:5\n   |\n26 |     bake(rye)\n   |"
    assert lost(f"{first}\n{again}", first) == []
    assert lost(f"{first}\n{again.replace('26', '27')}", first) != []


def test_lines_that_were_run_together_without_their_signs_keep_their_numbers():
    original = "tray   4.26.0 lib/a-b/tray.js\nflour  3.3.0  lib/c-d/flour.js\npeel   1.2.0  lib/e-f/peel.js"
    compressed = "tray {} lib a b tray js flour {} lib c d flour js peel 1.2.0 lib e f peel js"
    assert not {"4.26.0", "3.3.0", "1.2.0"} & set(lost(original, compressed.format("4.26.0", "3.3.0")))
    assert "3.3.0" in lost(original, compressed.format("3.3.0", "4.26.0"))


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


def test_a_call_in_a_counted_line_is_no_handle():
    line = "27 |     s.chars().fold(0, |a, b| a + b)"
    assert_same(f"warning: one\n{line}\nwarning: two\n{line}", f"warning: one\n{line}  [×2]\nwarning: two")
