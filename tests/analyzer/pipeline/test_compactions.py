"""Finds compactions and cleared results in each kind of traffic."""

import pytest
from msgspec.structs import replace

from headroom_probes.analyzer import Selection, analyze
from headroom_probes.analyzer.checks.decision import decide
from headroom_probes.analyzer.checks.floors import check_floors
from headroom_probes.analyzer.checks.policy import Floor, FloorPolicy
from headroom_probes.analyzer.checks.runs import Run
from headroom_probes.analyzer.model.compactions import CALLS_AFTER
from headroom_probes.analyzer.model.report import missing_parts
from headroom_probes.benchmarks import write_recording
from headroom_probes.records.markers.summaries import is_summary
from headroom_probes.records.model import ContextEdit, Exchange, Message, Reply, Request
from tests.builders import analyze_records
from tests.compacted import FAITHFUL, OPENING, TASK, compacted, read_settings, step, turns, work

WRONG = FAITHFUL.replace("8443", "8444")


def findings(records, **options):
    return [
        (each.by, [fact.text for fact in each.facts], [one.text for one in each.distortions])
        for each in analyze_records(records, **options).report.compactions
    ]


def test_the_request_for_a_summary_does_not_vouch_for_it():
    asked = [*work(), Message("user", "Write a detailed summary in 900 words."), Message("assistant", WRONG)]
    side = turns([Message("user", "Give this a title."), Message("assistant", "Billing")], session="")
    after = turns([Message("user", OPENING + WRONG), Message("assistant", "Going on.")], session="")
    assert findings([*turns(asked, session=""), *side, *after]) == [("client", ["8443"], ["8444"])]


def test_a_provider_ignores_what_stands_before_its_summary():
    *before, last = turns(work())
    last = replace(last, reply=Reply("Going on.", edits=(ContextEdit("summary", WRONG),)))
    block = Message("assistant", WRONG, compaction="summary")
    later = list(turns([*last.original.messages, block, *read_settings()], start=99))
    assert (
        findings([*before, last]) == findings([*before, last, *later]) == [("provider", ["8443"], ["8444"])]
    )


def test_an_encrypted_summary_is_unmeasured_and_has_an_aftermath():
    history, hidden = work(), Message("assistant", compaction="encrypted_summary")
    first, second = ([history[0], hidden, *read_settings()] for _ in range(2))
    report = analyze_records([*turns(history), *turns(first, 2), *turns(second, 2)]).report
    assert [("encrypted" in e.unmeasured, e.facts, e.refetched) for e in report.compactions] == [
        (True, [], 1)
    ] * 2


def test_an_encrypted_summary_in_the_last_reply_is_counted():
    *before, last = turns(work())
    last = replace(last, reply=Reply(edits=(ContextEdit("encrypted_summary"),)))
    (found,) = analyze_records([*before, last]).report.compactions
    assert "encrypted" in found.unmeasured


def test_a_second_summary_still_owes_what_the_first_kept():
    second = turns(
        [Message("user", OPENING + FAITHFUL.replace(" on port 8443", "")), Message("assistant", "Yes.")]
    )
    assert findings([*compacted(FAITHFUL), *second]) == [("client", [], []), ("client", ["8443"], [])]


def test_a_summary_with_no_history_is_unmeasured_unless_it_was_judged_elsewhere():
    resumed = list(
        turns([Message("user", OPENING + FAITHFUL), Message("assistant", "Yes.")], session="other")
    )
    (alone,) = analyze_records(resumed).report.compactions
    assert "not in the same file" in alone.unmeasured
    assert findings([*compacted(FAITHFUL), *resumed]) == [("client", [], [])]


def test_filters_choose_compactions_and_keep_their_history():
    records = [replace(each, time=float(at + 1)) for at, each in enumerate(compacted(WRONG))]
    assert findings(records, select=Selection(since=len(records))) == [("client", ["8443"], ["8444"])]
    assert findings(records, select=Selection(sessions=("other",))) == []


def shortened(text):
    history = [*work(), Message("assistant", "Shall I go on?"), Message("user", "Yes.")]
    original, compressed = Request(tuple(history)), Request((Message("user", text), *history[-2:]))
    fields = {"original": original, "compressed": compressed, "mode": "replay", "compressor": "memory"}
    return analyze_records([Exchange(id=id, reply=Reply("Done."), **fields) for id in "ab"]).report


def test_a_compressors_summary_is_a_compaction_and_counts_among_its_losses():
    report = shortened(WRONG)
    assert [(each.by, each.name) for each in report.compactions] == [("compressor", "memory")]
    assert (report.results, report.messages) == ([], [])
    assert (report.summary.tally.lost, report.by_compressor["memory"].distortions) == (1, 1)


def test_a_notice_in_the_place_of_messages_is_no_summary():
    report = shortened("[7 earlier messages were removed to save space]")
    assert (report.compactions, len(report.results)) == ([], 3)


def test_in_a_replay_the_clients_compaction_is_not_the_compressors_loss():
    replayed = [replace(e, compressed=e.original, mode="replay", compressor="none") for e in compacted(WRONG)]
    report = analyze_records(replayed).report
    assert [len(each.distortions) for each in report.compactions] == [1]
    assert (report.summary.distortions, report.summary.full_tally.total) == (0, 0)


def test_a_result_that_the_client_cleared_is_charged_to_it():
    history = work()
    cleared = [*history[:2], replace(history[2], text="[Old tool result content cleared]"), *history[3:]]
    later = turns([*cleared, *read_settings()], len(history), client="claude-code")
    report = analyze_records([*turns(history), *later]).report
    (result,) = report.results
    assert (result.compressor, result.tool, result.times_sent) == ("claude-code", "Read", 2)
    assert "8080" in [fact.text for fact in result.facts]
    assert missing_parts(report) == []


def test_a_result_that_the_provider_cleared_is_charged_to_it():
    *before, last = turns(history := work(), provider="anthropic")
    edit = ContextEdit("clear_tool_uses", count=1, call_ids=(history[2].call_id,))
    report = analyze_records([*before, replace(last, reply=Reply("Done.", edits=(edit,)))]).report
    assert [(result.compressor, result.tool) for result in report.results] == [("anthropic", "Read")]


def replayed_with_summary(text, later, task=TASK):
    """The summary stands for the task, the reading of the settings and an edit."""
    history, fields = work(task), {"mode": "replay", "compressor": "memory"}
    records = []
    for each in turns([*history, *later, Message("assistant", "Done.")], **fields):
        sent = each.original.messages
        sent = (Message("user", text), *sent[5:]) if len(sent) >= len(history) else sent
        records.append(replace(each, compressed=Request(sent)))
    return records


@pytest.mark.parametrize(
    ("summary", "lacking"), [(FAITHFUL, 1), (f"{FAITHFUL} It logs to /var/log/billing/app.log.", 0)]
)
def test_a_turn_lacks_what_a_compressors_summary_left_out_however_late_it_comes(summary, lacking):
    idle = [message for _ in range(CALLS_AFTER) for message in step("Bash", "ok", command="true")]
    later = [*idle, *step("Read", "started", file_path="/var/log/billing/app.log")]
    analysis = analyze_records(records := replayed_with_summary(summary, later))
    report = analysis.report
    (found,) = report.compactions
    assert [(fact.owed, fact.text) for fact in found.facts] == [
        ("used", "/var/log/billing/app.log")
    ] * lacking
    assert (report.turns.total, report.turns.lacking, report.turns.unmeasured) == (len(records), lacking, 0)
    assert report.by_compressor["memory"].needed.lost == lacking
    for floor in (Floor("all", turns=1), Floor("compaction", needed=1)):
        (check,) = check_floors(analysis, FloorPolicy("1", [floor]), Selection())
        assert check.status == ("fail" if lacking else "pass")


def test_a_compressor_that_only_summarises_is_not_idle():
    analysis = analyze_records(replayed_with_summary(FAITHFUL, []))
    (row,) = decide([Run("memory", analysis)]).rows
    assert (row.changed, row.standing) == (1, "unsure")


def test_a_summary_that_quotes_what_looks_like_a_marker_is_still_a_summary():
    asked = "read docs/theme.md in full"
    records = replayed_with_summary(f"{asked}\n{FAITHFUL}", [], task=f"{asked}\n{TASK}")
    assert [each.by for each in analyze_records(records).report.compactions] == ["compressor"]


def test_a_compaction_keeps_its_history_when_a_fork_of_it_is_read_first(tmp_path):
    records = compacted(FAITHFUL)
    shared = [each for each in records if not any(map(is_summary, each.original.messages))]
    for name, part in (("a-fork", shared), ("b-source", records), ("c-copy", records)):
        write_recording(part, tmp_path / name)
    (found,) = analyze(tmp_path, facts="all").report.compactions
    assert (found.unmeasured, found.facts) == (
        "",
        analyze(tmp_path / "b-source", facts="all").report.compactions[0].facts,
    )
