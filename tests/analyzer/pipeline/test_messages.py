"""Prompts, answers and call arguments that a compressor changed or removed."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from headroom_probes.analyzer.checks.compare import compare
from headroom_probes.analyzer.model.report import all_judged
from headroom_probes.records.model import Attachment, Exchange, Message, Reply, Request, ToolCall
from tests.builders import analyze_records, write_recording

CODE = "def retry(job, limit):\n    if job.tries < limit and not job.done:\n        return put(job, 4500)\n"
WRITE = ToolCall("c1", "write", json.dumps({"path": "job.py", "content": CODE}))
MESSAGES = (
    Message("system", "Never delete customer data. Answer briefly."),
    Message("user", "Refund order 88213 before Friday, using staging credentials."),
    Message("assistant", "Writing retry logic first.", (WRITE,)),
    Message("tool", "Wrote job.py successfully", call_id="c1"),
    Message("user", "Continue"),
)


def sent(*compressed, original=MESSAGES, id="r1", **fields):
    return Exchange(id=id, original=Request(original), compressed=Request(compressed), session="s", **fields)


def changed(index, **fields):
    return (*MESSAGES[:index], replace(MESSAGES[index], **fields), *MESSAGES[index + 1 :])


def report_of(*records):
    return analyze_records(records).report


NO_QUESTION = (MESSAGES[0], *MESSAGES[2:])
CUT_CALL = changed(
    2, calls=(replace(WRITE, arguments='{"path": "job.py", "content": "def re...[truncated]"}'),)
)
NO_CALL = changed(2, calls=())


@pytest.mark.parametrize(
    ("compressed", "part", "lost"),
    [
        (NO_QUESTION, "user", "88213"),
        ((MESSAGES[0], Message("user", "Refund order"), *MESSAGES[2:4]), "user", "88213"),
        (changed(1, text="Refund the order."), "user", "88213"),
        (CUT_CALL, "arguments", "4500"),
        (NO_CALL, "arguments", "4500"),
    ],
)
def test_a_changed_message_is_judged(compressed, part, lost):
    report = report_of(sent(*compressed))
    assert report.results == [] and report.messages[0].part == part
    assert lost in [fact.text for fact in report.messages[0].facts]


@pytest.mark.parametrize(
    "compressed",
    [
        changed(2, calls=(replace(WRITE, arguments=json.dumps(json.loads(WRITE.arguments), indent=1)),)),
        (Message("user", f"{MESSAGES[0].text}\n\n{MESSAGES[1].text}"), *MESSAGES[2:]),
        (
            *MESSAGES[:2],
            replace(MESSAGES[2], calls=(replace(WRITE, id="x"),)),
            replace(MESSAGES[3], call_id="x"),
            MESSAGES[4],
        ),
        (Message("system", "Markers can be retrieved."), *MESSAGES),
    ],
    ids=["the same JSON", "joined", "new ids", "one added"],
)
def test_a_message_that_only_moved_is_not_changed(compressed):
    assert all_judged(report_of(sent(*compressed))) == []


def test_a_removed_image_is_unmeasured():
    original = changed(1, attachments=(Attachment("image/png", 9, "ab"),))
    assert [each.tool for each in report_of(sent(*MESSAGES, original=original)).unmeasured] == [
        "(user message)"
    ]


def test_every_token_saved_belongs_to_something_judged():
    short = (*changed(0, text="Be brief.")[:1], *CUT_CALL[2:])
    turns = [sent(*short[:end], original=MESSAGES[: end + 1], id=f"r{end}") for end in (1, 3, 4)]
    report = report_of(*turns)
    assert [each.times_sent for each in report.messages] == [3, 3, 2]
    assert report.summary.tokens_saved == report.traffic.tokens_saved > 0


def test_a_turn_lacks_what_it_used_from_a_removed_prompt():
    reply = Reply(calls=(ToolCall("c2", "refund", '{"order": 88213}'),))
    forms = (MESSAGES, NO_QUESTION, NO_QUESTION)
    turns = [sent(*form, id=f"r{at}", mode="replay", reply=reply) for at, form in enumerate(forms)]
    assert report_of(*turns).turns.lacking == 2


def test_a_result_whose_call_was_removed_is_named(cli, tmp_path):
    recording = write_recording(tmp_path, sent(*NO_CALL))
    assert "left 1 result with no call" in cli("analyze", recording).stdout
    assert "The call c1 was removed" in cli("show", recording, "arguments:c1").stdout
    assert not any(each.incidents for each in report_of(sent(*NO_CALL[:3], NO_CALL[4])).messages)


@pytest.mark.parametrize(
    ("mode", "notice", "found"),
    [("live", "...[truncated]", 1), ("live", "[omitted]", 0), ("replay", "...[truncated]", 0)],
)
def test_a_notice_that_the_agent_wrote_into_a_file_is_named(mode, notice, found):
    reply = Reply(
        calls=(ToolCall("c2", "write", json.dumps({"path": "b.py", "content": f"def re{notice}"})),)
    )
    (message,) = report_of(sent(*CUT_CALL, mode=mode, reply=reply)).messages
    assert [(each.kind, each.tool_call_id) for each in message.incidents] == [
        ("notice_written", "c2")
    ] * found


def test_every_view_shows_a_run_that_changed_only_messages(cli, tmp_path):
    recording = write_recording(tmp_path / "run", sent(*NO_QUESTION))
    page, floors = tmp_path / "page.html", tmp_path / "floors.toml"
    for view in (
        ["analyze", "--html", page],
        ["analyze", "--markdown", "-"],
        ["show", "user:1"],
        ["find", "88213"],
    ):
        done = cli(view[0], recording, *view[1:])
        assert done.exit_code == 0 and "88213" in done.stdout and "(user message)" in done.stdout
    assert "88213" in page.read_text()
    assert json.loads(cli("analyze", recording, "--json-output").stdout)["messages"][0]["part"] == "user"
    floors.write_text("[floors.all]\nnumerics = 1")
    assert cli("analyze", recording, "--floors", floors).exit_code == 1


def test_a_newly_changed_message_is_a_regression():
    whole, cut = analyze_records([sent(*MESSAGES)]), analyze_records([sent(*NO_QUESTION)])
    assert "88213" in [fact.text for _, fact in compare(whole, cut).worse.facts]
    assert compare(cut, whole).better and not compare(cut, whole).regressed


def with_text(index, text):
    """The messages with one text replaced. The last index stands for the code that the call writes."""
    if index < len(MESSAGES):
        return changed(index, text=text)
    return changed(2, calls=(replace(WRITE, arguments=json.dumps({"path": "job.py", "content": text})),))


TEXTS = [*(message.text for message in MESSAGES), CODE]
PLACES = [
    (index, match.span())
    for index, text in enumerate(TEXTS)
    for match in re.finditer(r"\w+|[^\w\s]" if text is CODE else r"\w+", text)
]


@settings(max_examples=40, deadline=None)
@given(st.sampled_from(PLACES), st.sampled_from(["", "zebra", "71"]))
def test_no_word_of_a_request_changes_unreported(place, new):
    index, (start, end) = place
    report = report_of(sent(*with_text(index, TEXTS[index][:start] + new + TEXTS[index][end:])))
    assert any(each.full_tally.lost or each.distortions for each in all_judged(report))
