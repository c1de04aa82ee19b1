import pytest

from headroom_probes.analyzer import assert_floors, assert_no_regression, assert_preserved, diff
from headroom_probes.benchmarks import replay_recording
from headroom_probes.records import NothingMeasured, ProbesError
from tests.builders import exchange, write_recording
from tests.views import HANDLE, LISTING, MARKED, SERVICE


def test_a_failure_shows_the_two_texts_and_what_was_lost():
    assert assert_preserved("port=80\n\n\npid=412", "port=80\npid=412").tally.retained == 2
    with pytest.raises(AssertionError, match=r"(?s)1 fact lost.*pid: 412.*Original.*Compressed"):
        assert_preserved("port=80\npid=412", "port=80")


def test_an_invented_value_fails_though_nothing_is_lost():
    with pytest.raises(AssertionError, match="1 distortion"):
        assert_preserved("port=80", "port=80\nlog=/var/log/made/up.log")


def test_only_the_named_facts_are_checked_and_each_must_exist():
    assert_preserved("port=80\npid=412", "port=80", facts=["80"])
    with pytest.raises(AssertionError):
        assert_preserved("port=80\npid=412", "port=80", facts=["412"])
    with pytest.raises(ProbesError, match="'413' is not a fact"):
        assert_preserved("port=80\npid=412", "port=80", facts=["413"])
    with pytest.raises(NothingMeasured):
        assert_preserved("port=80", "", facts=[])


@pytest.mark.parametrize(
    ("expand", "reason"),
    [(None, "claimed"), ({}.get, "dangling"), ({}.__getitem__, "dangling"), (lambda _: "other", "dangling")],
)
def test_a_marker_passes_only_if_it_leads_back(expand, reason):
    assert diff(LISTING, MARKED, expand=expand).facts[-1].reason == reason
    with pytest.raises(AssertionError, match=reason):
        assert_preserved(LISTING, MARKED, expand=expand)
    assert assert_preserved(LISTING, MARKED, expand={HANDLE: LISTING}.get).facts[-1].reason == "verified"


def test_replay_then_compare_and_floors(tmp_path):
    source = write_recording(tmp_path / "source", exchange((SERVICE * 9, SERVICE * 9)))
    mild, harsh, floors = tmp_path / "mild", tmp_path / "harsh", tmp_path / "floors.toml"
    floors.write_text('version = "1"\n[floors.all]\nartifacts = 1.0\n')
    replay_recording(source, "truncate:500", mild)
    assert replay_recording(source, "truncate:10", harsh).report.causes

    assert_no_regression(harsh, mild)
    with pytest.raises(AssertionError, match="newly lost"):
        assert_no_regression(mild, harsh)
    assert_floors(mild, floors)
    with pytest.raises(AssertionError, match=r"artifacts.*FAIL"):
        assert_floors(harsh, floors)
    with pytest.raises(ProbesError, match="already holds a recording"):
        replay_recording(source, "truncate:10", harsh)
