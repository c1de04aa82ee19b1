"""`analyze --floors`."""

import json
from xml.etree import ElementTree

import pytest

from headroom_probes.analyzer.checks.policy import found_against, reaches
from headroom_probes.benchmarks.replay.turns import replay
from headroom_probes.compressors import load_router
from headroom_probes.records.model import Gap
from tests.benchmarks.replay.test_replay import LISTING, conversation
from tests.builders import exchange, write_recording

ROWS = [{"name": f"n{n}", "ms": 1000 + 37 * n} for n in range(4)]
HALVED = (json.dumps(ROWS), json.dumps(ROWS[:2]))
SHRUNK = (LISTING.replace("\n", "\n\n\n"), LISTING)


@pytest.fixture
def hold(cli, tmp_path):
    def run(floors, *records, options=()):
        (tmp_path / "floors.toml").write_text(floors)
        folder = write_recording(tmp_path / f"recording-{len(list(tmp_path.iterdir()))}", *records)
        return cli("analyze", folder, "--jobs", 1, "--floors", tmp_path / "floors.toml", *options)

    return run


@pytest.mark.parametrize(
    ("floors", "code"),
    [
        ("[floors.json]\nnumerics = 0.5", 0),
        ("[floors.json]\nnumerics = 0.51", 1),
        ("[floors.json]\nsavings = 0.4", 0),
        ("[floors.json]\nsavings = 0.6", 1),
        ("[floors.search]\nartifacts = 1", 0),
        ("[floors.search]\nartifacts = 1\n[floors.json]\nnumerics = 0.9", 1),
        ("[floors.all]\ndistortions = 0", 0),
    ],
)
def test_each_kind_is_held_to_its_own_floor(hold, floors, code):
    result = hold(floors, exchange(HALVED, SHRUNK))
    assert result.exit_code == code and result.stdout.splitlines()[-1].startswith(("PASS", "FAIL")[code])


@pytest.mark.parametrize(
    ("floor", "code"),
    [("names = 0.5", 0), ("names = 0.6", 1), ("text = 0.5", 0), ("text = 0.6", 1), ("numerics = 1", 0)],
)
def test_names_and_text_have_floors_of_their_own(hold, floor, code):
    pair = ("found 2 branches\nblue-dev\nteal-prod\nnone is merged", "found 2 branches\nblue-dev")
    result = hold(f"[floors.all]\n{floor}", exchange(pair))
    assert result.exit_code == code
    assert "lost 0% of exact facts; also lost 1 name and 1 line of text" in " ".join(result.stdout.split())


def test_a_distortion_fails_its_floor(hold):
    altered = exchange(('{"latency_ms": 412}', '{"latency_ms": 400}'))
    assert [hold(f"[floors.json]\ndistortions = {most}", altered).exit_code for most in (0, 1)] == [1, 0]


@pytest.mark.parametrize(
    ("compressor", "more", "code"),
    [("truncate", "", 1), ("reference", "", 0), ("reference", "retained_only = true", 1)],
)
def test_needed_facts_have_a_floor(hold, compressor, more, code):
    records = replay(conversation(LISTING), load_router(compressor))
    assert hold(f"[floors.all]\nneeded = 1\n{more}", *records).exit_code == code


def test_savings_for_all_are_those_of_the_headline(hold):
    wordy = exchange(HALVED, task="Think it over. " * 200)
    assert [hold(f"[floors.{kind}]\nsavings = 0.4", wordy).exit_code for kind in ("json", "all")] == [0, 1]


def test_a_compressor_that_changed_nothing_fails_its_savings_floor(hold):
    result = hold("[floors.json]\nsavings = 0.01", exchange((HALVED[0], HALVED[0])))
    assert result.exit_code == 1 and "1 of 1 results passed through" in result.stdout


@pytest.mark.parametrize(
    ("floors", "records"),
    [
        ("errors = 0", [exchange(HALVED)]),
        ("needed = 0", [exchange(HALVED)]),
        ("numerics = 0", [exchange(HALVED, (LISTING, LISTING), failures={"call_1": "crashed"})]),
        ("numerics = 0", [exchange(HALVED), Gap("dropped", "the queue was full")]),
    ],
)
def test_what_was_not_measured_fails(hold, floors, records):
    result = hold(f"[floors.json]\n{floors}", *records)
    assert result.exit_code == 1 and "UNMEASURED" in result.stdout


def test_gaps_can_be_allowed(hold):
    assert hold("[floors.all]\ngaps = 1", exchange(HALVED), Gap("dropped", "full")).exit_code == 0


@pytest.mark.parametrize(
    ("floors", "said"),
    [
        ("[floors.json]\nsavngs = 0.5", "Did you mean 'savings'"),
        ("[floor.json]\nsavings = 0.5", "Did you mean 'floors'"),
        ("[floors.jsno]\nsavings = 0.5", "Did you mean 'json'"),
        ("[floors.prose]\nsavings = 0.5", "no result of that kind"),
        ("[floors.json]\nsavings = 50", "0.95 for 95%"),
        ("[floors.json]\nsavings = nan", "0.95 for 95%"),
        ("[floors.json]\nsavings = true", "0.95 for 95%"),
        ("[floors.json]\ndistortions = 0.5", "the most there may be"),
        ("[floors.json]\naccuracy = 1", "for `gate`"),
        ("[floors.json]", "could never fail"),
        ("[floors.json]\nsavings = 0,5", "not valid TOML"),
        ("", "needs a table"),
    ],
)
def test_a_floor_that_cannot_be_held_is_an_error(hold, floors, said):
    result = hold(floors, exchange(HALVED))
    assert result.exit_code == 2 and said in result.stderr


def test_junit_has_a_case_for_each_floor(hold, tmp_path):
    floors = "[floors.json]\nsavings = 0.1\nnumerics = 1\nerrors = 1"
    result = hold(floors, exchange(HALVED), options=["--junit", "-", "--markdown", tmp_path / "pr.md"])
    (suite,) = ElementTree.fromstring(result.stdout_bytes)
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["3", "1", "1"]
    assert {case.get("name"): [child.tag for child in case] for case in suite} == {
        "savings": [],
        "numerics": ["failure"],
        "errors": ["error"],
    }
    assert result.exit_code == 1 and "FAIL: 2 of 3" in (tmp_path / "pr.md").read_text()


def test_shares_are_exact_and_a_near_miss_does_not_print_as_met():
    assert reaches(57, 100, 0.57) and not reaches(0, 0, 0)
    assert found_against(94_999, 100_000, 0.95) == "94.99%"


def test_an_empty_name_for_the_floors_does_not_switch_them_off(cli, tmp_path):
    assert cli("analyze", write_recording(tmp_path, exchange(HALVED)), "--floors", "").exit_code == 2


def test_one_compressor_cannot_hide_behind_another(hold):
    turns = exchange(HALVED, compressor="good"), exchange((HALVED[0], HALVED[0]), compressor="idle")
    result = hold("[floors.all]\nsavings = 0.1", *turns)
    assert result.exit_code == 2 and "good, idle" in result.stderr


def test_a_chosen_tool_cannot_pass_on_the_savings_of_others(hold):
    turns = exchange((LISTING, "gone"), tool="ls"), exchange((LISTING, LISTING), tool="cat", task="Other")
    codes = [
        hold("[floors.all]\nsavings = 0.3", *turns, options=["--tool", t]).exit_code for t in ("ls", "cat")
    ]
    assert codes == [0, 1]
