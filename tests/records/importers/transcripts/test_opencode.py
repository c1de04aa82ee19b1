import contextlib
import json
import sqlite3

import pytest

from headroom_probes.records.files import UnreadableFile
from headroom_probes.records.importers.repeats import without_repeats
from headroom_probes.records.importers.sources import find_sources
from headroom_probes.records.importers.sources import read as read_paths
from tests.records.importers.transcripts.more_samples import (
    ANSWER,
    SECONDS,
    opencode,
    opencode_reply,
    opencode_tool,
    opencode_user,
    text,
)
from tests.records.importers.transcripts.samples import stories, story


def open_store(path, sessions):
    """A store in WAL mode, as opencode's is. `sessions` has each one's id, parent and messages."""
    store = sqlite3.connect(path, isolation_level=None)
    store.executescript(
        """PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;
        CREATE TABLE session (id, parent_id, version, time_created);
        CREATE TABLE message (id, session_id, time_created, data);
        CREATE TABLE part (id, message_id, session_id, data);
        CREATE TABLE session_message (session_id, type);"""
    )
    for created, (session, parent, messages) in enumerate(sessions):
        store.execute("INSERT INTO session VALUES (?, ?, '1.2.3', ?)", (session, parent, created))
        for at, message in enumerate(messages):
            id = session + message["info"]["id"]
            store.execute(
                "INSERT INTO message VALUES (?, ?, ?, ?)", (id, session, at, json.dumps(message["info"]))
            )
            for number, part in enumerate(message["parts"]):
                store.execute("INSERT INTO part VALUES (?, ?, ?, ?)", (number, id, session, json.dumps(part)))
    return contextlib.closing(store)


def test_a_store_gives_subagents_and_counts_a_forks_copies_once_and_is_left_as_it_was(tmp_path):
    first = opencode("A")["messages"]
    child = [opencode_user("1", text("look")), opencode_reply("2", text("seen"))]
    fork = [*first, opencode_user("4", text("again")), opencode_reply("5", text("ok"), at=5)]
    path = tmp_path / "odd #name?.db"
    with open_store(path, [("s", None, first), ("c", "s", child), ("f", None, fork)]):
        pass
    before = path.read_bytes()
    assert [(turn.session, story(turn)) for turn in without_repeats(read_paths(path))] == [
        ("s", "go -> (a)"),
        ("s", f"go (a) a=A -> {ANSWER}"),
        ("s/c", "look -> seen"),
        ("s", f"go (a) a=A {ANSWER} again -> ok"),
    ]
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == before


def test_a_store_in_use_is_read_with_its_log_and_what_is_not_understood_is_counted(tmp_path):
    path = tmp_path / "opencode.db"
    with open_store(path, [("s", None, opencode("A")["messages"]), ("new", None, [])]) as store:
        store.execute("INSERT INTO part VALUES (9, 's1', 's', '{torn')")
        store.execute("INSERT INTO session_message VALUES ('new', 'assistant')")
        _, last, torn, newer = read_paths(path)
    assert story(last) == f"go (a) a=A -> {ANSWER}"
    assert "part 9: not JSON" in torn.reason
    assert "'session_message'" in newer.reason and "opencode 1.2.3" in newer.reason


def test_a_turn_that_is_still_in_the_log_changes_the_source_that_the_cache_knows_the_store_by(tmp_path):
    path = tmp_path / "opencode.db"
    with open_store(path, [("s", None, opencode("A")["messages"])]) as store:
        before = find_sources(path)
        assert find_sources(path) == before
        store.execute("INSERT INTO message VALUES ('s4', 's', 4, '{}')")
        assert find_sources(path) != before


def test_a_damaged_store_and_another_programs_database_are_refused(tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE session (id)")
    with pytest.raises(UnreadableFile, match="no format that this reads"):
        list(read_paths(tmp_path / "other.db"))
    (tmp_path / "cut.db").write_bytes((tmp_path / "other.db").read_bytes()[:150])
    with pytest.raises(UnreadableFile, match="Cannot read the database"):
        list(read_paths(tmp_path / "cut.db"))


@pytest.mark.parametrize(("tail", "kept"), [(None, ""), ("3", f" {ANSWER}")])
def test_a_summary_replaces_all_but_the_tail(tmp_path, tail, kept):
    export = opencode(
        "A",
        opencode_user("4", {"type": "compaction", "tail_start_id": tail}),
        opencode_reply("5", text("summary"), summary=True, finish="stop", parentID="4"),
        opencode_user("6", text("on")),
        opencode_reply("7", text("ok")),
    )
    assert stories(tmp_path, export)[2:] == [f"What did we do so far? summary{kept} on -> ok"]


def test_a_cleared_result_is_whole_until_it_was_cleared(tmp_path):
    export = opencode("A", opencode_user("4", text("on")), opencode_reply("5", text("ok"), at=9))
    export["messages"][1]["parts"][1]["state"]["time"] = {"compacted": (SECONDS + 5) * 1000}
    assert stories(tmp_path, export)[1:] == [
        f"go (a) a=A -> {ANSWER}",
        f"go (a) a=[Old tool result content cleared] {ANSWER} on -> ok",
    ]


def test_steps_failures_and_interruptions(tmp_path):
    export = opencode(
        "A",
        opencode_reply("4", text("refused"), error={"name": "APIError"}),
        opencode_reply(
            "5",
            opencode_tool("b", None, status="error", error="no file"),
            {"type": "step-start"},
            opencode_tool("c", None, status="running"),
            error={"name": "MessageAbortedError"},
        ),
    )
    assert [turn.partition(ANSWER)[2] for turn in stories(tmp_path, export)[2:]] == [
        " -> (b)",
        " (b) b=no file -> (c)",
        " (b) b=no file (c) c=[Tool execution was interrupted] -> none",
    ]
