"""Size changes no verdict: past every bound on its work, the matcher is still right or says `unmeasured`."""

import functools
import hashlib
import json
import random

import pytest

from headroom_probes.analyzer.matching import phrases, pointers
from headroom_probes.analyzer.matching.distortions import messages
from headroom_probes.analyzer.matching.judge import judge
from headroom_probes.analyzer.matching.numbers import order
from headroom_probes.analyzer.model.verdicts import Context


def texts(judgement, verdict, dimension="numerics"):
    assert not judgement.unmeasured
    return [fact.text for fact in judgement.facts if (fact.verdict, fact.dimension) == (verdict, dimension)]


def word(number):
    return "".join("bcdfghjklm"[int(digit)] for digit in f"{number:05}")


def series(count, seed=1, highest=999_999):
    rng = random.Random(seed)
    return [str(rng.randint(1, highest)) for _ in range(count)]


def test_a_changed_value_is_found_after_many_honestly_clipped_ones():
    lines = [f"job {word(n)} amount={71_000_000 + 1000 * n}" for n in range(500)]
    clipped = [line[:-2] + "..." for line in lines]
    original = "\n".join([*lines, "job last amount=4200 and more"])
    judgement = judge(original, "\n".join([*clipped, "job last amount=9900 and ..."]))
    assert [each.text for each in judgement.distortions] == ["9900"]


@pytest.mark.parametrize("highest", [9, 999_999])
def test_a_long_row_with_both_ends_and_a_middle_cut_distorts_nothing(highest):
    numbers = series(11_000, highest=highest)
    kept = numbers[400:6000] + numbers[6100:-500]
    judgement = judge(" ".join(numbers), " ".join(kept))
    assert judgement.distortions == []
    assert sum(len(fact.spans) for fact in judgement.facts) == len(numbers)
    assert set(texts(judgement, "retained")) == set(kept)


def test_a_short_piece_from_the_middle_of_a_long_row_is_retained():
    numbers = series(6000)
    judgement = judge(" ".join(numbers), " ".join(numbers[3000:3012]))
    assert (texts(judgement, "retained"), judgement.distortions) == (numbers[3000:3012], [])


def test_one_changed_number_in_a_long_cut_row_is_found():
    numbers = series(11_000)
    kept = [*numbers[400:7000], "5555555", *numbers[7001:-500]]
    judgement = judge(" ".join(numbers), " ".join(kept))
    assert [(each.text, each.before) for each in judgement.distortions] == [("5555555", numbers[7000])]


def test_a_changed_item_late_in_a_long_array_is_found():
    sizes = list(range(1000, 1600))
    judgement = judge(json.dumps({"sizes": sizes}), json.dumps({"sizes": [*sizes[:500], 77, *sizes[501:]]}))
    assert [(each.text, each.before) for each in judgement.distortions] == [("77", "1500")]


def test_units_move_out_of_every_key_of_a_wide_record():
    fields = {word(n): 100 + n for n in range(400)}
    original = json.dumps({"host": "elm"} | {f"{key}_ms": value for key, value in fields.items()})
    compressed = json.dumps({"host": "elm"} | {key: f"{value}ms" for key, value in fields.items()})
    assert texts(judge(original, compressed), "lost") == []


def test_every_constant_of_wide_records_may_be_stated_once():
    constants = {word(n): 100 + n for n in range(400)}
    rows = [{"host": host, "zone": f"{host}-west"} for host in ("elm", "oak", "ash")]
    original = json.dumps([row | constants for row in rows])
    assert texts(judge(original, json.dumps(constants | {"rows": rows})), "lost") == []


def test_an_error_of_common_words_is_found_among_many_like_it():
    words = ["read", "write", "open", "close", "seek", "sync"]
    rng = random.Random(2)
    lines = list(dict.fromkeys(f"ERROR cannot {' '.join(rng.choices(words, k=5))}" for _ in range(600)))
    assert texts(judge("\n".join(lines), " | ".join(lines)), "lost", "errors") == []


def test_every_line_of_a_long_failure_is_an_error():
    lines = [f"    field {word(n)} is missing" for n in range(100)]
    judgement = judge("\n".join(["ValidationError:", *lines]), "\n".join(["ValidationError:", *lines[:60]]))
    assert texts(judgement, "lost", "errors") == [line.strip() for line in lines[60:]]


def test_a_negation_lost_late_in_a_long_error_is_a_distortion():
    start = "Error: request with " + " ".join(map(word, range(500)))
    judgement = judge(f"{start} was not sent to the queue", f"{start} was sent to the queue")
    assert [each.kind for each in judgement.distortions] == ["altered"]


def test_a_success_claimed_in_a_long_summary_is_found():
    summary = "The suite covers " + " and ".join(map(word, range(60))) + ". All tests passed."
    judgement = judge("FAILED test_login - AssertionError\n1 failed, 30 passed", json.dumps([summary]))
    assert "false_success" in [each.kind for each in judgement.distortions]


def test_pieces_of_the_originals_own_notices_are_content_however_many():
    lines = [f"{word(n)} x{word(n)}[+{2000 + n} lines omitted] done" for n in range(150)]
    judgement = judge("\n".join(lines), "\n".join(line.partition(" x")[2][5:] for line in lines))
    assert len(texts(judgement, "retained")) == len(texts(judge(lines[0], lines[0][12:]), "retained")) * 150


def test_each_of_many_markers_covers_only_its_own_lines():
    parts = [f"{word(n)} took={5000 + n}" for n in range(1100)]
    handles = [hashlib.sha256(part.encode()).hexdigest()[:24] for part in parts]
    compressed = "\n".join(f"[1 lines compressed to 0. Retrieve more: hash={handle}]" for handle in handles)
    context = Context(retrieved=dict(zip(handles, parts, strict=True)))
    judgement = judge("\n".join([*parts, "dropped took=77"]), compressed, context)
    assert [(f.text, f.reason) for f in judgement.facts if f.text == "77"] == [("77", "dropped")]


def test_every_state_of_a_long_list_is_found_in_its_own_row():
    states = ["ok"] * 30 + ["failed"]
    table = "\n".join(["job,status", *(f"nightly,{state}" for state in states)])
    assert texts(judge(json.dumps({"job": "nightly", "status": states}), table), "lost", "errors") == []


def test_a_pointer_finds_its_lines_among_many_with_the_same_start():
    context = Context(earlier={2: "\n".join(f"import os\nsize={100 + n}" for n in range(300))})
    judgement = judge("import os\nsize=350", "[↑2L same as msg 2: 'import os']", context)
    assert texts(judgement, "retained") == ["350"]


def test_values_swapped_far_down_in_nested_keys_are_altered():
    def nested(value):
        return functools.reduce(lambda inner, key: {key: inner}, map(word, range(20)), value)

    original = json.dumps({"east": nested(111), "west": nested(222)})
    assert texts(judge(original, json.dumps(json.loads(original), indent=1)), "lost") == []
    swapped = judge(original, json.dumps({"east": nested(222), "west": nested(111)}, indent=1))
    assert texts(swapped, "lost") == ["111", "222"]


def test_a_very_wide_table_is_read():
    names = ["NAME", *(word(n).upper() for n in range(600))]
    rows = [[host, *series(600, seed)] for seed, host in enumerate(["elm", "oak"])]
    table = "\n".join("".join(cell.ljust(8) for cell in row) for row in [names, *rows])
    assert texts(judge(table, json.dumps([dict(zip(names, row, strict=True)) for row in rows])), "lost") == []


ROW = " ".join(series(3000))
BOUNDED = {
    "pointers": (pointers, "_MOST_WORK", "a=11\nb=22", "[↑2L same as msg 2: 'a=11']"),
    "phrases": (phrases, "_MOST_TRIES", "Error: disk is full", '{"log": "Error: disk is full"}'),
    "a message": (messages, "LARGEST_ALIGNMENT", "Error: disk is not full", "Error: disk is full"),
    "a row": (order, "LARGEST_ALIGNMENT", ROW, " ".join(["1", *ROW.split()[::2]])),
}


@pytest.mark.parametrize(("module", "bound", "original", "compressed"), BOUNDED.values(), ids=BOUNDED)
def test_work_past_a_bound_is_unmeasured(monkeypatch, module, bound, original, compressed):
    context = Context(earlier={2: original})
    assert judge(original, compressed, context).facts
    monkeypatch.setattr(module, bound, 0)
    judgement = judge(original, compressed, context)
    assert judgement.unmeasured and not judgement.facts


def test_pointers_that_stand_for_far_more_than_the_original_are_unmeasured():
    earlier = "\n".join(f"line {word(n)}" for n in range(300))
    assert judge("size=412", "[↑300L same as msg 2: 'line bbbbb']", Context(earlier={2: earlier})).unmeasured
