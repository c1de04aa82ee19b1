"""Conversations that are spread over a folder, after the folder was compressed, renamed or damaged."""

import gzip
import json

import pytest

from headroom_probes.records.importers.sources import NOT_RECOGNISED, find_sources, read
from headroom_probes.records.model import Exchange, Gap
from tests.records.importers.transcripts import more_samples as samples
from tests.records.importers.transcripts.samples import story
from tests.records.importers.transcripts.test_cline import request_line
from tests.records.importers.transcripts.test_cline_sessions import DONE, compaction

EVENTS = [samples.sdk_event("0", "SystemPromptEvent", system_prompt="rules"), *samples.openhands_sdk("A")]
USAGE = {"agent": {"token_usages": [{"response_id": "r1", "prompt_tokens": 10}]}}
FOLDERS = {
    "cline 2": {
        "api_conversation_history.json": samples.cline("A"),
        "ui_messages.json": [request_line(1, conversationHistoryIndex=-1)],
    },
    "cline 3": {
        "s.json": {"session_id": "s"},
        "s.messages.json": samples.cline_session(*samples.cline_call("a", "A"), DONE),
        "s.compaction.json": compaction("a"),
    },
    "openhands": {
        "base_state.json": {"agent": {}, "stats": {"usage_to_metrics": USAGE}},
        **{f"events/event-{at:05}-{at}.json": event for at, event in enumerate(EVENTS)},
    },
}


@pytest.fixture
def folder(tmp_path):
    """Not beside the other tests' folders, in which OpenHands' reader would look for a fork's source."""
    return tmp_path / "one"


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(json.dumps(content))
    return folder


def turns_and_reasons(folder):
    records = list(read(folder))
    turns = [record for record in records if isinstance(record, Exchange)]
    return turns, [record.reason for record in records if isinstance(record, Gap)]


@pytest.mark.parametrize("which", [slice(None), slice(1), slice(-1, None)], ids=["all", "first", "last"])
@pytest.mark.parametrize("client", FOLDERS)
def test_compressing_a_folders_files_changes_no_turn(folder, client, which):
    turns, reasons = turns_and_reasons(write(folder, FOLDERS[client]))
    assert (len(turns), reasons) == (2, [])
    for file in sorted(folder.rglob("*.json"))[which]:
        file.with_suffix(".json.gz").write_bytes(gzip.compress(file.read_bytes()))
        file.unlink()
    assert turns_and_reasons(folder) == (turns, [])


def test_a_renamed_folder_of_events_is_still_one_conversation(folder):
    write(folder, FOLDERS["openhands"])
    (folder / "events/.eventlog.lock").touch()
    turns, reasons = turns_and_reasons(folder)
    (folder / "events/.eventlog.lock").unlink()
    (folder / "events").rename(folder / "saved")
    assert (turns_and_reasons(folder), reasons) == ((turns, []), [])


@pytest.mark.parametrize(("content", "reason"), [(None, "are missing"), ('{"kind": "Sys', "not JSON")])
def test_a_lost_first_event_is_a_gap_and_costs_no_other(folder, content, reason):
    first = write(folder, FOLDERS["openhands"]) / "events/event-00000-0.json"
    first.write_text(content) if content else first.unlink()
    turns, reasons = turns_and_reasons(folder)
    assert list(map(story, turns)) == ["go -> (a)", f"go (a) a=A -> {samples.ANSWER}"]
    assert reason in reasons[-1]


def test_events_of_two_conversations_in_one_folder_are_a_gap(folder):
    other = {"events/event-00001-x.json": samples.sdk_says("x", "user", "other")}
    assert "share a number" in turns_and_reasons(write(folder, FOLDERS["openhands"] | other))[1][0]


@pytest.mark.parametrize("content", [{"level": 3}, {}, 7, None])
@pytest.mark.parametrize(
    ("client", "name"),
    [("cline 2", "ui_messages.json"), ("cline 3", "s.compaction.json"), ("openhands", "base_state.json")],
)
def test_a_companion_with_other_content_is_a_gap(folder, client, name, content):
    turns, reasons = turns_and_reasons(write(folder, FOLDERS[client] | {name: content}))
    assert (len(turns), sum(reason.startswith(name) for reason in reasons)) == (2, 1)


@pytest.mark.parametrize(
    "names",
    [
        ("base_state.json", "events/event-00000-a.json"),
        ("s.compaction.json", "s.messages.json"),
        ("s/s.json", "s/s.messages.json"),
    ],
)
def test_another_programs_files_of_the_same_names_are_noted(folder, names):
    write(folder, {name: {"level": 3} for name in names})
    assert turns_and_reasons(folder) == ([], [NOT_RECOGNISED] * 2)


@pytest.mark.parametrize("messages", [None, [], "summary", [7]])
def test_a_compaction_without_its_messages_is_a_gap(folder, messages):
    damaged = {"s.compaction.json": compaction("a") | {"messages": messages}}
    (reason,) = turns_and_reasons(write(folder, FOLDERS["cline 3"] | damaged))[1]
    assert "compaction" in reason


@pytest.mark.parametrize(
    ("client", "history", "changed"),
    [
        ("cline 2", "api_conversation_history.json", "ui_messages.json"),
        ("cline 3", "s.messages.json", "s.compaction.json"),
        ("openhands", "events/event-00000-0.json", "events/event-00005-5.json"),
        ("openhands", "events/event-00000-0.json", "base_state.json"),
    ],
)
def test_a_change_beside_a_history_changes_the_source_that_the_cache_knows_it_by(
    folder, client, history, changed
):
    before = find_sources(write(folder, FOLDERS[client]) / history)
    assert find_sources(folder / history) == before
    write(folder, {changed: []})
    assert find_sources(folder / history) != before
