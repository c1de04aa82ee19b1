import msgspec
import pytest

from headroom_probes.analyzer.checks.compare import compare
from headroom_probes.analyzer.render import comparison as changes
from headroom_probes.benchmarks.replay.turns import replay
from headroom_probes.compressors import load_router
from headroom_probes.records.errors import NothingMeasured, ProbesError
from headroom_probes.records.model import Gap, Tool
from tests.benchmarks.replay.test_replay import LISTING, PATH, conversation
from tests.builders import analyze_records, exchange

A, B, C = "/srv/a/one.py", "/srv/b/two.py", "/srv/c/three.py"
ALL = f"{A}\n{B}\n{C}"


def compared(before, after):
    sides = (side if isinstance(side, list) else [side] for side in (before, after))
    return compare(*(analyze_records(side, jobs=1) for side in sides))


def texts(found):
    return [each.item.text for each in found]


def test_it_names_what_was_newly_lost_and_won_back_though_the_totals_are_equal():
    comparison = compared(exchange((ALL, A)), exchange((ALL, B)))
    assert (texts(comparison.worse.facts), texts(comparison.better.facts)) == ([A], [B])
    assert comparison.regressed


def test_the_same_losses_or_fewer_are_no_regression():
    assert not compared(exchange((ALL, A)), exchange((ALL, A))).regressed
    healed = compared(exchange((ALL, A)), exchange((ALL, ALL)))
    assert texts(healed.better.facts) == [B, C] and not healed.regressed


def test_an_untouched_result_is_a_baseline():
    assert texts(compared(exchange((ALL, ALL)), exchange((ALL, A))).worse.facts) == [B, C]


def test_a_fact_is_compared_within_its_own_result():
    other = f"{A}\n{C}"
    assert texts(
        compared(exchange((ALL, A), (other, other)), exchange((ALL, A), (other, A))).worse.facts
    ) == [C]


def test_a_fact_lost_in_two_forms_of_one_result_counts_once():
    after = [exchange((ALL, f"{A}\n{B}")), exchange((ALL, A), id="r2")]
    assert sorted(texts(compared(exchange((ALL, ALL)), after).worse.facts)) == [B, C]


def test_a_new_distortion_is_a_regression_even_where_the_fact_was_already_lost():
    original = "status: up\nlatency_ms: 412"
    comparison = compared(
        exchange((original, "status: up")), exchange((original, original.replace("412", "400")))
    )
    assert not comparison.worse.facts and comparison.worse.distortions and comparison.regressed


def test_a_needed_fact_that_goes_out_of_view_sooner_is_a_regression():
    turns = [*conversation(LISTING, "a", "b"), conversation(LISTING, *"abcd", reply=None)[-1]]
    comparison = compared(*(list(replay(turns, load_router(name))) for name in ("mask:3", "mask:1")))
    assert not comparison.worse.facts and [fact.text for fact in comparison.worse.needed] == [PATH]
    assert comparison.regressed and "used by  read" in changes.as_text(comparison, "ab")


def test_a_tool_definition_that_is_newly_changed_is_compared():
    def with_tool(description):
        tool = Tool("run", f'{{"name":"run","description":"{description}"}}')
        return exchange(("ok", "ok"), tools=(tool,))

    whole = with_tool(f"Reads {A} first")
    cut = msgspec.structs.replace(whole, compressed=with_tool("Reads").compressed)
    assert texts(compared(whole, cut).worse.facts) == [f"Reads {A} first", A]
    assert not compared(cut, whole).regressed


def test_what_the_second_recording_did_not_measure_is_neither_won_back_nor_a_pass():
    before = exchange(("ok", "ok"), (ALL, A))
    for after in (exchange(("ok", "ok"), (ALL, ALL), failures={"call_1": "crashed"}), exchange(("ok", "ok"))):
        comparison = compared(before, after)
        assert comparison.regressed and not comparison.better
        assert changes.as_text(comparison, "ab").startswith("Incomplete")


def test_mending_a_compressor_that_crashed_is_no_regression_unless_it_now_loses():
    before = exchange(("ok", "ok"), (ALL, ALL), failures={"call_1": "crashed"})
    assert not compared(before, exchange(("ok", "ok"), (ALL, ALL))).regressed
    assert compared(before, exchange(("ok", "ok"), (ALL, A))).regressed


def test_different_work_cannot_be_compared():
    with pytest.raises(NothingMeasured, match="share no tool result"):
        compared(exchange((ALL, A)), exchange((ALL, A), task="Something else"))


def test_a_recording_of_several_compressors_is_refused():
    with pytest.raises(ProbesError, match="mixes the compressors x, y"):
        compared(exchange((ALL, A)), [exchange((ALL, A), compressor=name) for name in "xy"])


def test_markdown_masks_secrets_and_no_output_obeys_users_text():
    secret = "9f8e7d6c5b4a39281706f5e4d3c2b1a098765432"
    original, tool = f"{A}\napi_key = {secret}", "<b>|\x1b[2J"
    comparison = compared(*(exchange((original, kept), tool=tool) for kept in (original, A)))
    shared = changes.as_markdown(comparison, "ab")
    assert secret not in shared and secret in changes.as_markdown(comparison, "ab", mask=False)
    assert "`<b>|\\x1b[2J`" in shared and "\x1b" not in changes.as_text(comparison, "ab")


def test_a_new_gap_could_hide_a_regression():
    whole, cut_short = [exchange((ALL, A))], [exchange((ALL, A)), Gap("dropped", "stopped")]
    comparison = compared(whole, cut_short)
    assert comparison.regressed and changes.as_text(comparison, "ab").startswith("Incomplete")
    assert not compared(cut_short, cut_short).regressed
