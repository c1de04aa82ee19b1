from tests.records.importers.transcripts.more_samples import ANSWER, copilot
from tests.records.importers.transcripts.more_samples import copilot_event as event
from tests.records.importers.transcripts.samples import read, story


def test_a_subagent_has_its_own_history(tmp_path):
    session = copilot("A")
    session[3:3] = [
        event("subagent.started", "x", toolCallId="a"),
        event("assistant.message", "x", content="seen"),
        event("assistant.turn_end", "x"),
    ]
    turns, gaps = read(tmp_path, session)
    assert not gaps and sorted((turn.session, story(turn)) for turn in turns) == [
        ("s", f"go (a) a=A -> {ANSWER}"),
        ("s", "go -> (a)"),
        ("s/x", "look -> seen"),
    ]


def test_a_compaction_keeps_the_system_prompt_and_what_was_said_while_it_ran(tmp_path):
    session = [
        *copilot("A"),
        event("system.message", content="old rules"),
        event("system.message", content="rules"),
        event("session.compaction_start"),
        event("user.message", content="meanwhile"),
        event("session.compaction_complete", success=True, summaryContent="summary"),
        event("assistant.message", content="ok"),
    ]
    rules, summary, meanwhile = (message.text for message in read(tmp_path, session)[0][2].original.messages)
    assert (rules, meanwhile) == ("rules", "meanwhile") and "meanwhile" not in summary
    assert "<user_message>\nas typed\n" in summary and "<summary>\nsummary\n" in summary


def test_a_failed_call_gives_its_error_and_a_truncation_is_a_gap(tmp_path):
    session = [*copilot("A"), event("session.truncation", messagesRemovedDuringTruncation=2)]
    session[3] = event("tool.execution_complete", toolCallId="a", success=False, error={"message": "no"})
    turns, (gap,) = read(tmp_path, session)
    result = turns[1].original.messages[-1]
    assert (result.text, result.is_error) == ("no", True) and "'session.truncation'" in gap.reason


def test_results_are_sent_in_the_order_of_their_calls_and_then_a_skills_text(tmp_path):
    session = copilot("A")
    session[2]["data"]["toolRequests"].append({"toolCallId": "b", "name": "skill"})
    session[3:3] = [
        event("skill.invoked", content="be brief"),
        event("tool.execution_complete", toolCallId="b", result={"content": "B"}),
        event("skill.context_delivered_ref", prefix="<", suffix=">"),
    ]
    assert story(read(tmp_path, session)[0][1]) == f"go (a)(b) a=A b=B <be brief> -> {ANSWER}"
