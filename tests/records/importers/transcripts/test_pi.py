import re

from tests.records.importers.transcripts.more_samples import ANSWER, pi, pi_entry, pi_says
from tests.records.importers.transcripts.samples import read, stories


def short(told):
    return [re.sub(r"(?s)The [^<]*<summary>\s*(.*?)\s*</summary>", r"<\1>", turn) for turn in told]


def test_each_branch_has_its_own_history(tmp_path):
    session = [
        *pi("A"),
        pi_entry("5", "1", "branch_summary", summary="tried"),
        pi_says("6", "5", "assistant", "other"),
        pi_says("7", "4", "user", "back"),
        pi_says("8", "7", "assistant", "cut short", stopReason="aborted"),
        pi_says("9", "8", "assistant", "ok"),
    ]
    assert short(stories(tmp_path, session))[2:] == ["go <tried> -> other", f"go (a) a=A {ANSWER} back -> ok"]


def test_a_compaction_keeps_the_entries_that_it_names_by_id_or_by_index(tmp_path):
    rest = [pi_says("6", "5", "user", "on"), pi_says("7", "6", "assistant", "ok")]
    by_id = [*pi("A"), pi_entry("5", "4", "compaction", summary="so far", firstKeptEntryId="4"), *rest]
    header, *entries = [
        *pi("A"),
        pi_entry("5", "4", "compaction", summary="so far", firstKeptEntryIndex=4),
        *rest,
    ]
    by_index = [header, *({k: v for k, v in e.items() if k not in ("id", "parentId")} for e in entries)]
    for session in (by_id, by_index):
        assert short(stories(tmp_path, session))[2:] == [f"<so far> {ANSWER} on -> ok"]


def test_a_users_command_is_sent_unless_it_was_hidden(tmp_path):
    run = {"role": "bashExecution", "command": "ls", "output": "x", "exitCode": 2}
    session = [
        *pi("A"),
        pi_entry("5", None, message=run),
        pi_entry("6", "5", message=run | {"excludeFromContext": True}),
        pi_says("7", "6", "assistant", "ok"),
    ]
    assert stories(tmp_path, session)[2] == "Ran `ls`\n```\nx\n```\n\nCommand exited with code 2 -> ok"


def test_a_missing_entry_is_counted(tmp_path):
    session = pi("A")
    del session[3]
    assert [gap.reason for gap in read(tmp_path, session)[1]] == ["the entry before this one is missing"]
