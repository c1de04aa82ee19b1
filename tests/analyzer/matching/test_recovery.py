import hashlib
import json

import pytest

from headroom_probes.analyzer.matching.judge import judge
from headroom_probes.analyzer.model.verdicts import Context
from tests.analyzer.labelled import check

TEXT = "a=11\nb=22\nc=33"


def handle(text, length=12):
    return hashlib.sha256(text.encode()).hexdigest()[:length]


def marker(text):
    return f"[2 lines compressed to 1. Retrieve more: hash={handle(text, 24)}]"


def reasons(original, compressed, **context):
    return [fact.reason for fact in judge(original, compressed, Context(**context)).facts]


@pytest.mark.parametrize(
    ("context", "expected"),
    [
        ({}, ["claimed", "claimed"]),
        ({"tools": frozenset({"mcp__x__headroom_retrieve"})}, ["claimed", "claimed"]),
        ({"tools": frozenset({"bash"})}, ["no_tool", "no_tool"]),
        ({"retrieved": {handle(TEXT, 24): TEXT}}, ["verified", "verified"]),
        ({"retrieved": {handle(TEXT, 24): None}}, ["dangling", "dangling"]),
        ({"retrieved": {handle(TEXT, 24): "a=11\nb=22"}}, ["verified", "dangling"]),
        ({"retrieved": {handle(TEXT, 24): '{"c":33,"b":220}'}}, ["dangling", "verified"]),
        ({"retrieved": {handle(TEXT, 24): marker(TEXT)}}, ["dangling", "dangling"]),
    ],
)
def test_a_marker_is_as_good_as_the_recording_shows(context, expected):
    assert reasons(TEXT, f"a=11\n{marker(TEXT)}", **context) == ["verbatim", *expected]


def test_a_marker_covers_only_the_array_or_cell_that_its_hash_names():
    note = "the run took 55 minutes\nin all"
    compressed = {
        "a": [1, f"<<ccr:{handle('[1,2]')} 1_items_offloaded>>"],
        "note": f"<<ccr:{handle(note)},string,30B>>",
    }
    check(
        '{"a": [«+1», «?2»], "b": [«-3»], "note": "the run took «?55» minutes\\nin all"}',
        json.dumps(compressed),
    )


def test_one_dead_marker_does_not_spoil_another():
    original = '{"a":[1,2],"b":[3,4]}'
    first, second = handle("[1,2]"), handle("[3,4]")
    compressed = f'{{"a":"<<ccr:{first} 2_items_offloaded>>","b":"<<ccr:{second} 2_items_offloaded>>"}}'
    assert reasons(original, compressed, retrieved={first: None, second: "[3,4]"}) == 2 * ["dangling"] + 2 * [
        "verified"
    ]


def test_a_retrieved_run_of_lines_is_the_scope_of_its_marker():
    part = "b=22"
    assert reasons(TEXT, f"a=11\n{marker(part)}", retrieved={handle(part, 24): part}) == [
        "verbatim",
        "verified",
        "dropped",
    ]


def test_a_changed_value_is_a_distortion_even_if_the_true_one_is_recoverable():
    check("a=«+11»\nb=«?22»\nc=«?33»", f"a=11\nb=20\n{marker(TEXT)}", distortions=["20"])


def test_a_pointer_retains_only_what_the_earlier_message_still_shows():
    pointer = "[↑3L same as msg 2: 'a=11']"
    assert reasons(TEXT, pointer, earlier={2: f"x\n{TEXT}"}) == 3 * ["referenced"]
    assert reasons(TEXT, pointer, earlier={2: "a=11\n[2 lines omitted]"}) == [
        "referenced",
        "dropped",
        "dropped",
    ]
    assert reasons(TEXT, pointer) == 3 * ["dropped"]


def test_a_pointer_is_followed_through_another():
    earlier = {2: TEXT, 4: "[↑2L same as msg 2: 'a=11']\nc=33"}
    assert reasons(TEXT, "[↑2L same as msg 4: '[↑2L same as msg ...']", earlier=earlier) == 3 * ["referenced"]


def test_each_pointer_with_the_same_anchor_finds_its_own_lines():
    original = "package one\nsize=1\npackage two\nsize=2"
    pointer = "[↑2L same as msg 2: 'package...']"
    assert reasons(original, f"{pointer}\n{pointer}", earlier={2: original}) == 4 * ["referenced"]


def test_repeats_are_retained_only_under_a_notice():
    rows = "n,v\na,«+1»\na,«%s1»\nb,«-1»"
    check(rows % "+", "n,v\na,1\n... (repeated 2 times)")
    check(rows % "-", "n,v\na,1")


def test_a_count_after_a_word_such_as_show_is_no_handle():
    judgement = judge(TEXT, "[filtered git show: 182 lines → 1 kept, 181 omitted]\na=11")
    assert judgement.unknown_markers == []
    assert {fact.reason for fact in judgement.facts if fact.verdict == "lost"} == {"dropped"}


def test_a_program_after_a_colon_is_taken_for_the_way_back():
    judgement = judge(TEXT, "a=11\n[original saved. Retrieve: oven-trim output 3f9a1c77d2]")
    assert "command = 'oven-trim output (?P<handle>" in judgement.unknown_markers[0]
