import json

import pytest

from headroom_probes.analyzer.matching.judge import judge

TRIPS = json.dumps(
    [
        {"trip": "north", "prices": {"coach": 122, "sleeper": 450}, "date": "2024-05-24"},
        {"trip": "south", "prices": {"coach": 186, "sleeper": 322}, "date": "2024-05-25"},
        {"trip": "west", "prices": {"coach": 121, "sleeper": 351}, "date": "2024-05-26"},
    ]
)
NOTICE = "\n... 150 characters omitted ...\n"
HEAD, TAIL = TRIPS[: TRIPS.index(' "sleeper"')], TRIPS[TRIPS.rindex('"sleeper"') :]


def test_a_value_from_across_a_cut_does_not_alter_the_one_that_went():
    judgement = judge(TRIPS, HEAD + NOTICE + TAIL)
    assert not judgement.distortions
    assert [fact.reason for fact in judgement.facts if fact.text == "450"] == ["dropped"]


def test_no_visible_cut_is_a_distortion():
    for kept in range(1, len(TRIPS) // 2, 3):
        assert not judge(TRIPS, TRIPS[:kept] + NOTICE + TRIPS[-kept:]).distortions, kept


@pytest.mark.parametrize(
    "compressed",
    [
        HEAD + TAIL,
        HEAD + NOTICE + TAIL.replace("351", "999"),
        HEAD.replace("122", "999") + NOTICE + TAIL,
        HEAD + NOTICE + '"coach": 999' + NOTICE + TAIL,
    ],
)
def test_a_hidden_cut_or_a_change_beside_a_cut_is_a_distortion(compressed):
    assert judge(TRIPS, compressed).distortions
