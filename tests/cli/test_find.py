"""`find`: the agent should have seen this value; where did it go?"""

import json

import pytest

from headroom_probes.records.model import Exchange
from tests.builders import exchange, request, write_recording
from tests.views import LISTING, MARKED, SEARCHES
from tests.views import recording as recording


@pytest.fixture
def find(cli, tmp_path):
    def run(text, *records):
        done = cli("find", write_recording(tmp_path, *records), "--", text)
        assert done.exit_code == 0
        return " ".join(done.stdout.split())

    return run


@pytest.mark.parametrize(
    ("text", "fate", "detail"),
    [
        ("45127", "lost", "line 3: pid=45127"),
        ("pid=45127", "lost", "kill 45127"),
        ("worker.log", "lost", "lost, dropped"),
        ("totals differ", "lost", "pytest"),
        ("docs/guide/usage.md", "recoverable", "recoverable, claimed"),
        ("8080", "retained", "retained, verbatim"),
        ("77031", "untouched", "sent as it was"),
        ("drains at dawn", "lost", "lost, dropped"),
        ("state=running", "retained", "line 1: state=running"),
        ("All tests passed", "added", "the original does not"),
    ],
)
def test_each_fate_is_named_with_its_place(cli, recording, text, fate, detail):
    done = cli("find", recording, text)
    assert done.exit_code == 0
    assert done.stdout.splitlines()[0] == f'"{text}" is in 1 result: {fate} in 1'
    assert detail in " ".join(done.stdout.split())


def test_a_longer_value_does_not_stand_in_for_the_one_asked_for(find):
    out = find("80", exchange(("admin=8080\nload=80.5\nport=80", "admin=8080\nload=80.5"), ("x=180",) * 2))
    assert out.startswith('"80" is in 1 result: lost in 1')
    assert "line 3: port=80" in out


def test_a_loose_match_is_used_only_for_want_of_an_exact_one_and_says_so(cli, recording):
    out = cli("find", recording, "ASSERTIONERR").stdout
    assert "lost in 1" in out
    assert "No result has exactly this" in out


def test_a_kept_number_does_not_vouch_for_the_words_around_it(find):
    assert "lost in 1" in find("never use port 8080", exchange(("never use port 8080", "port 8080")))


def test_words_that_are_gone_may_be_behind_a_marker(find):
    assert "recoverable in 1" in find("see also", exchange((f"{LISTING}\nsee also", MARKED)))


def test_what_is_no_fact_is_only_kept_or_gone(find):
    assert "may lead to them" in find("=====", exchange((f"{LISTING}\n=====", MARKED)))
    assert "kept in 1" in find("=====", exchange(("=====\nport=80", "=====")))


def test_a_value_is_found_where_json_escaped_it(find):
    path = "C:\\work\\café.txt"
    assert find(path, exchange((json.dumps({"file": path}), "{}"))).startswith(f'"{path}" is in 1 result')


@pytest.mark.parametrize(("text", "typed"), SEARCHES)
def test_it_finds_what_the_page_finds(find, text, typed):
    out = find(typed, exchange((text, "")))
    assert "is in 1 result" in " ".join(out.split())
    assert "No result has exactly this" not in out


def test_a_result_that_was_sent_whole_and_later_cleared_shows_both(find):
    turns = exchange(("pid=45127",) * 2, id="r1"), exchange(("pid=45127", "[cleared]"), id="r2")
    assert find("45127", *turns).startswith('"45127" is in 2 results: lost in 1, untouched in 1')


@pytest.mark.parametrize(
    ("turn", "why"),
    [
        (exchange(("pid=45127",) * 2, failures={"call_0": "timed out"}), "timed out"),
        (Exchange(id="r", original=request("pid=45127"), compressed=None), "only one side"),
    ],
)
def test_what_was_not_measured_is_never_called_untouched(find, turn, why):
    out = find("45127", turn)
    assert out.startswith('"45127" is in 1 result: unmeasured in 1')
    assert why in out


def test_a_value_that_no_tool_gave_is_traced_to_the_message_that_has_it(find):
    out = find("-17.5", exchange(("pid=45127", ""), task="Set the offset to -17.5"))
    assert out.startswith('"-17.5" is in no recorded tool result It stands in 1 user message.')


def test_many_sightings_are_cut_short_worst_first(cli, tmp_path):
    write_recording(tmp_path, exchange(*[("pid=45127\n", "pid=45127")] * 8, ("pid=45127", "")))
    out = cli("find", tmp_path, "45127").stdout
    assert out.index("lost, dropped") < out.index("retained, verbatim")
    assert "And 4 more" in out
    assert cli("find", tmp_path, "45127", "--all").stdout.count("retained, verbatim") == 8


def test_an_empty_recording_or_text_is_an_error_not_an_answer(cli, recording, tmp_path):
    assert cli("find", tmp_path, "45127").exit_code == 2
    assert cli("find", recording, " ").exit_code == 2
