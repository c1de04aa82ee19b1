import base64
import json

from headroom_probes.records.model import Usage
from tests.records.importers.transcripts.samples import (
    claude,
    claude_session,
    jsonl,
    prompt,
    read,
    reply,
    result,
    stories,
    story,
)

START = [prompt("1", None, "go"), reply("2", "1", "m1", call="a"), result("3", "2", "a", "A")]


def test_the_entries_of_one_reply_are_one_turn(tmp_path):
    usage = {"input_tokens": 3, "cache_read_input_tokens": 100}
    entries = [
        prompt("1", None, "go"),
        reply("2", "1", "m1", usage=usage | {"output_tokens": 1}),
        reply("3", "2", "m1", "looking"),
        reply("4", "3", "m1", call="a", usage=usage | {"output_tokens": 40}),
    ]
    (turn,), _ = read(tmp_path, entries)
    assert story(turn) == "go -> looking(a)"
    assert turn.reply.usage == Usage(103, 40, 100, 0)
    assert (turn.mode, turn.model, turn.session, turn.time) == ("capture", "claude-x", "s", 1772614800)


def test_parallel_results_reach_the_next_turn_whichever_entry_they_hang_off(tmp_path):
    entries = [
        *START,
        reply("4", "2", "m1", call="b"),
        result("5", "4", "b", "B"),
        reply("6", "3", "m2", "done"),
    ]
    assert stories(tmp_path, entries) == ["go -> (a)(b)", "go (a)(b) a=A b=B -> done"]


def test_a_branch_does_not_see_the_one_that_was_abandoned(tmp_path):
    entries = [
        *START,
        reply("4", "3", "m2", "ok"),
        prompt("5", "4", "left"),
        reply("6", "5", "m3", call="b"),
        result("7", "6", "b", "B"),
        prompt("8", "4", "right"),
        reply("9", "8", "m4", "done"),
    ]
    assert stories(tmp_path, entries)[2:] == [
        "go (a) a=A ok left -> (b)",
        "go (a) a=A ok right -> done",
        "go (a) a=A ok left (b) b=B -> none",
    ]


def test_a_turn_never_sees_a_result_that_came_later(tmp_path):
    entries = [*START[:2], prompt("p", "2", "stop"), reply("4", "p", "m2", "ok"), START[2]]
    assert stories(tmp_path, entries)[1] == "go (a) stop -> ok"


def test_subagents_in_the_same_file_are_conversations_of_their_own(tmp_path):
    side = {"isSidechain": True}
    entries = [
        *START[:2],
        prompt("x1", None, "first", **side),
        prompt("y1", None, "second", **side),
        reply("x2", "x1", "mx", "one", **side),
        reply("y2", "y1", "my", "two", **side),
        START[2],
        reply("4", "3", "m2", "done"),
    ]
    turns, _ = read(tmp_path, entries)
    assert [(turn.session, story(turn)) for turn in turns[1:]] == [
        ("s/x1", "first -> one"),
        ("s/y1", "second -> two"),
        ("s", "go (a) a=A -> done"),
    ]


def test_a_compaction_replaces_the_history_with_its_summary(tmp_path):
    entries = [
        *START,
        claude("4", None, "system", subtype="compact_boundary", logicalParentUuid="3"),
        prompt("5", "4", "summary", isCompactSummary=True),
        reply("6", "5", "m2", "done"),
    ]
    assert stories(tmp_path, entries) == ["go -> (a)", "go (a) a=A -> none", "summary -> done"]


def test_the_messages_that_a_compaction_kept_follow_its_summary(tmp_path):
    kept = {"preservedSegment": {"headUuid": "4", "tailUuid": "5", "anchorUuid": "7"}}
    entries = [
        *START,
        reply("4", "3", "m2", call="b"),
        result("5", "4", "b", "B"),
        claude("6", None, "system", subtype="compact_boundary", compactMetadata=kept),
        prompt("7", "6", "summary"),
        reply("8", "7", "m3", "done"),
    ]
    assert stories(tmp_path, entries)[-1] == "summary (b) b=B -> done"


def test_results_that_claude_code_cleared_are_gone_from_then_on(tmp_path):
    entries = [
        *START,
        reply("4", "3", "m2", "ok"),
        claude("5", "4", "system", microcompactMetadata={"compactedToolIds": ["a"]}),
        reply("6", "5", "m3", "done"),
    ]
    assert stories(tmp_path, entries)[1:] == [
        "go (a) a=A -> ok",
        "go (a) a=[Old tool result content cleared] ok -> done",
    ]


def test_repeated_entries_progress_and_api_errors_are_not_turns(tmp_path):
    entries = [
        *START,
        *START,
        claude("4", "3", "progress", data={"type": "hook_progress"}),
        reply("5", "4", "e1", "API Error: 529", model="<synthetic>"),
        reply("6", "5", "m2", "done"),
    ]
    assert stories(tmp_path, entries) == ["go -> (a)", "go (a) a=A -> done"]


def test_what_the_user_attached_is_in_the_history(tmp_path):
    file = {"type": "file", "filename": "/a.py", "content": {"type": "text", "file": {"content": "x=1"}}}
    entries = [
        prompt("1", None, "go"),
        claude("2", "1", "attachment", attachment=file),
        claude("3", "2", "attachment", attachment={"type": "queued_command", "prompt": "hurry"}),
        claude("4", "3", "attachment", attachment={"type": "hook_success", "content": "unseen"}),
        reply("5", "4", "m1", "ok"),
    ]
    assert stories(tmp_path, entries) == ["go /a.py\nx=1 hurry -> ok"]


def test_an_image_is_noted_and_an_error_flag_is_kept(tmp_path):
    source = {"type": "base64", "media_type": "image/png", "data": base64.b64encode(b"x" * 300).decode()}
    content = [{"type": "text", "text": "crashed"}, {"type": "image", "source": source}]
    turns, _ = read(tmp_path, [*START[:2], result("3", "2", "a", content, is_error=True)])
    last = turns[-1].original.messages[-1]
    assert (last.text, last.is_error) == ("crashed", True)
    assert [(found.media_type, found.size) for found in last.attachments] == [("image/png", 300)]


def test_a_damaged_line_does_not_cut_off_the_history_before_it(tmp_path):
    text = jsonl(START) + '{"uuid": "4", "par\n' + jsonl([reply("5", "4", "m2", "done")])
    turns, (gap,) = read(tmp_path, text)
    assert story(turns[-1]) == "go (a) a=A -> done"
    assert gap.kind == "malformed"
    assert gap.where.endswith("session.jsonl, line 4")


def test_print_mode_output_is_read_as_lines_and_as_one_list(tmp_path):
    def streamed(entry, parent=None):
        return {
            "type": entry["type"],
            "message": entry["message"],
            "session_id": "s",
            "parent_tool_use_id": parent,
        }

    entries = [
        {"type": "system", "subtype": "init", "session_id": "s"},
        streamed(START[1]),
        streamed(reply("", "", "mx", "inner"), parent="a"),
        streamed(START[2]),
        streamed(reply("", "", "m2", "done")),
        {"type": "result", "result": "done", "session_id": "s"},
    ]
    for content in (entries, json.dumps(entries, indent=1)):
        assert stories(tmp_path, content) == ["-> (a)", "-> inner", "(a) a=A -> done"]


def test_a_file_of_summaries_alone_is_an_empty_session(tmp_path):
    assert read(tmp_path, [{"type": "summary", "summary": "Old", "leafUuid": "9"}]) == ([], [])


def test_later_versions_give_the_system_prompt_the_tools_and_each_reminder_as_sent(tmp_path):
    tools = [{"name": "Bash", "schema": {"name": "Bash", "input_schema": {"type": "object"}}}]
    snapshot = {"type": "prompt_snapshot", "systemPrompt": ["rules"]}
    shown = {"rendered": [{"content": "cwd is /srv"}], "renderedRole": "system"}
    entries = [
        prompt("1", None, "go"),
        claude("2", "1", "attachment", attachment={"type": "environment"}, **shown),
        claude("3", "2", "attachment", attachment=snapshot | {"tools": tools}),
        claude("4", "3", "attachment", attachment=snapshot | {"systemPrompt": ["new rules"]}),
        {"type": "api-request", "sessionId": "s"},
        reply("5", "4", "m1", "ok"),
    ]
    (turn,), gaps = read(tmp_path, entries)
    assert (story(turn), gaps) == ("new rules go cwd is /srv -> ok", [])
    assert [message.role for message in turn.original.messages] == ["system", "user", "system"]
    assert json.loads(turn.original.tools[0].definition)["parameters"] == {"type": "object"}


def forked_subagent(last):
    side = {"isSidechain": True, "agentId": "f"}
    return [
        {"type": "fork-context-ref", "parentSessionId": "s", "parentLastUuid": last},
        reply("a", None, "m2", call="fork", **side),
        result("b", "a", "fork", "started", **side),
        reply("c", "b", "m3", "done", **side),
    ]


def test_a_forked_subagent_starts_from_its_parents_history(tmp_path):
    (tmp_path / "s.jsonl").write_text(jsonl(claude_session("A")))
    (folder := tmp_path / "s/subagents").mkdir(parents=True)
    assert stories(folder, forked_subagent("3")) == ["go (a) a=A (fork) fork=started -> done"]
    turns, (gap,) = read(folder, forked_subagent("gone"))
    assert (list(map(story, turns)), gap.kind) == (["(fork) fork=started -> done"], "dropped")


def test_a_subagent_in_progress_entries_is_read_unless_it_has_its_own_file(tmp_path):
    def progress(uuid, parent, kind, message):
        inner = {"type": kind, "uuid": f"inner{uuid}", "message": message}
        data = {"type": "agent_progress", "agentId": "x", "prompt": "task", "message": inner}
        return claude(uuid, parent, "progress", data=data)

    entries = [
        prompt("1", None, "go"),
        reply("2", "1", "m1", call="a"),
        progress("3", "2", "assistant", reply("", "", "m2", call="b")["message"]),
        progress("4", "3", "user", result("", "", "b", "B")["message"]),
        result("5", "4", "a", "A"),
        reply("6", "5", "m3", "done"),
    ]
    assert [(turn.session, story(turn)) for turn in read(tmp_path, entries)[0]] == [
        ("s", "go -> (a)"),
        ("s/x", "task -> (b)"),
        ("s", "go (a) a=A -> done"),
        ("s/x", "task (b) b=B -> none"),
    ]
    (tmp_path / "s/subagents").mkdir(parents=True)
    (tmp_path / "s/subagents/agent-x.jsonl").touch()
    assert stories(tmp_path, entries) == ["go -> (a)", "go (a) a=A -> done"]


def test_entries_that_share_a_line_are_all_read(tmp_path):
    entries = claude_session("A")
    for joins in (1, 3):
        assert stories(tmp_path, jsonl(entries).replace("\n", "", joins)) == stories(tmp_path, entries)
    turns, (gap,) = read(tmp_path, jsonl(entries).rstrip() + '{"type": "us')
    assert (len(turns), gap.kind) == (2, "malformed")


def test_tools_are_known_from_the_first_request_and_deferred_ones_once_loaded(tmp_path):
    def attached(uuid, parent, kind, **fields):
        return claude(uuid, parent, "attachment", attachment={"type": kind, **fields})

    entries = [
        attached("1", None, "prompt_snapshot", systemPrompt=["rules"]),
        reply("2", "1", "m1", "one"),
        attached("3", "2", "prompt_snapshot", systemPrompt=["rules"], tools=[{"name": "Bash"}]),
        attached("4", "3", "deferred_tools_record", entries=[{"name": "Cron"}]),
        reply("5", "4", "m2", "two"),
    ]
    turns, _ = read(tmp_path, entries)
    assert [[tool.name for tool in turn.original.tools] for turn in turns] == [["Bash"], ["Bash", "Cron"]]


def test_a_replaced_result_is_replaced_from_then_on(tmp_path):
    change = {"type": "content-replacement", "replacements": [{"toolUseId": "a", "replacement": "saved"}]}
    entries = [*claude_session("A")[:4], reply("4", "3", "m2", "ok"), change, reply("5", "4", "m3", "done")]
    assert stories(tmp_path, entries)[1:] == ["go (a) a=A -> ok", "go (a) a=saved ok -> done"]


def test_a_turn_has_the_version_that_wrote_it_and_its_hour_long_cache_writes(tmp_path):
    usage = {"cache_creation_input_tokens": 9, "cache_creation": {"ephemeral_1h_input_tokens": 7}}
    entries = [
        reply("1", None, "m1", "a", usage=usage, version="2.1"),
        reply("2", "1", "m2", "b", version="2.2"),
    ]
    turns, _ = read(tmp_path, entries)
    assert [(turn.client, turn.client_version) for turn in turns] == [
        ("claude-code", "2.1"),
        ("claude-code", "2.2"),
    ]
    assert turns[0].reply.usage.cache_write_1h_tokens == 7
