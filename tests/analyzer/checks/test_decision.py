import pytest

from headroom_probes.analyzer.checks.decision import decide
from headroom_probes.analyzer.checks.resampling import Resampler
from headroom_probes.analyzer.checks.runs import Run, named_runs
from headroom_probes.analyzer.render import decision as views
from headroom_probes.records.errors import NothingMeasured
from headroom_probes.records.model import Gap, Reply
from tests.builders import analyze_records, exchange

PATH = "/srv/app/billing/invoice.py"
PADDING = "=-=-=-=-=- " * 40 + "\n"


def text(padding, path=PATH):
    return f"{PADDING * padding}wrote {path}\ndone"


def run(name, after, *, conversations=6, model="claude-sonnet-4-5", extra=(), **fields):
    """In each conversation the agent uses the path. `after` gives the compressed text, by conversation."""
    fields = {"mode": "replay", "reply": Reply(f"See {PATH}"), "model": model, "compressor": name} | fields
    turns = [
        exchange((text(10), after(at)), id=f"r{at}", session=f"s{at}", **fields)
        for at in range(conversations)
    ]
    return Run(name, analyze_records([*turns, *extra], jobs=1))


def standings(*runs):
    return {row.run.name: row.standing for row in decide(runs).rows}


def said(*runs):
    return " ".join(views.as_text(decide(runs)).split())


def test_each_compressor_gets_the_standing_that_its_figures_earn():
    runs = [
        run("grows", lambda at: text(12)),
        run("idle", lambda at: text(10)),
        run("weaker", lambda at: text(7)),
        run("harsh", lambda at: "done"),
        run("safe", lambda at: text(4)),
        run("broken", lambda at: text(10), failures={"call_0": "boom"}),
        Run("absent", None, "no such program"),
    ]
    assert list(standings(*runs).items()) == [
        ("safe", "worth"),
        ("harsh", "trade"),
        ("weaker", "beaten"),
        ("grows", "dearer"),
        ("idle", "idle"),
        ("broken", "failed"),
        ("absent", "failed"),
    ]
    words = said(*runs)
    assert words.startswith("Worth having: safe (saves ") and "weaker (by safe)" in words
    assert (
        f"harsh: For example, it removed '{PATH}'" in words and "boom" in words and "no such program" in words
    )


def test_a_saving_that_rests_on_one_conversation_cannot_be_told_from_chance():
    assert standings(run("lucky", lambda at: text(11 if at else 0))) == {"lucky": "unsure"}


def test_a_lead_within_chance_beats_nobody():
    runs = run("a", lambda at: text(2 if at % 2 else 6)), run("b", lambda at: text(6 if at % 2 else 3))
    assert set(standings(*runs).values()) == {"worth"} and "cannot tell which of those saves most" in said(
        *runs
    )


def test_a_much_slower_compressor_does_not_beat_a_quick_one():
    quick = run("quick", lambda at: text(7), compressor_seconds=0.002)
    slow = run("slow", lambda at: text(4), compressor_seconds=2.5)
    assert standings(quick, slow) == {"slow": "worth", "quick": "worth"} and "2,500 ms" in said(quick, slow)


def test_too_few_conversations_decide_nothing():
    runs = [run(name, lambda at: text(1), conversations=4) for name in "ab"]
    assert set(standings(*runs).values()) == {"unsure"} and said(*runs).startswith("Too few conversations")


def test_a_run_with_something_unmeasured_neither_passes_nor_beats_another():
    gappy = run("gappy", lambda at: text(1), extra=[Gap("dropped", "the disk was full")])
    assert standings(gappy, run("whole", lambda at: text(5))) == {"whole": "worth", "gappy": "incomplete"}


def test_every_row_covers_only_the_conversations_that_all_have():
    long, short = (run(str(size), lambda at: "done", conversations=size) for size in (8, 5))
    decision = decide([long, short])
    assert [row.figures.lacking.value for row in decision.rows] == [5, 5] and decision.left_out == 3
    with pytest.raises(NothingMeasured, match="No conversation is whole"):
        decide([long, Run("other", analyze_records([exchange(("a=1234", "a"), session="s0")]))])


def test_with_no_price_and_no_needs_it_counts_tokens_and_facts_and_says_so():
    words = said(run("live", lambda at: "done", model="in-house", mode="live"))
    assert "of tokens, loses" in words and "No model here has a known price" in words and "$" not in words


def test_a_saving_is_not_trusted_while_its_retrievals_are_unknown():
    hidden = run(
        "hides",
        lambda at: "[12 lines compressed to 0. Retrieve more: hash=0123456789abcdef01234567]",
        reply=None,
    )
    assert standings(hidden) == {"hides": "unsure"} and "leaves out retrievals" in said(hidden)


def test_a_recommendation_says_when_it_depends_on_retrievals():
    marker = "[12 lines compressed to 0. Retrieve more: hash=0123456789abcdef01234567]"
    hides = run("hides", lambda at: text(0) if at else marker, conversations=30)
    assert "asks for hidden text when it needs it: hides (1 turn)" in said(hides)


def test_a_monthly_spend_scales_the_share():
    decision = decide([run("safe", lambda at: text(4))], 10_000)
    assert f"${10_000 * decision.rows[0].figures.saved.value:,.0f} a month" in views.answer(decision, str)[0]


def test_two_runs_of_one_compressor_are_told_apart_by_their_paths():
    analysis = run("same", lambda at: text(1), conversations=1).analysis
    assert [each.name for each in named_runs(["old", "new"], [analysis] * 2)] == [
        "same in old",
        "same in new",
    ]


def test_the_interval_is_seeded_and_as_wide_as_theory_says():
    parts, wholes = [0, 1] * 50, [1] * 100
    interval = Resampler(100).share(parts, wholes).interval
    assert (
        interval == Resampler(100).share(parts, wholes).interval == pytest.approx((0.402, 0.598), abs=0.015)
    )
