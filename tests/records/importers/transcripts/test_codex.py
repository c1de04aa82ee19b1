import pytest

from headroom_probes.records.importers.transcripts.codex_truncation import Limit, as_sent
from headroom_probes.records.model import Usage
from tests.records.importers.transcripts.samples import (
    answers,
    calls,
    codex,
    item,
    jsonl,
    read,
    says,
    stories,
    story,
)

START = [codex("session_meta", id="s", cli_version="0.9"), says("user", "go"), calls("a")]
DONE = says("assistant", "done")


def numbered(entries, start=0):
    return [entry | {"ordinal": ordinal} for ordinal, entry in enumerate(entries, start)]


def text(value):
    return {"type": "input_text", "text": value}


def counted(tokens):
    return codex("event_msg", type="token_count", info={"last_token_usage": {"input_tokens": tokens}})


def fork(id, parent, end, *entries):
    meta = codex("session_meta", id=id, history_base={"thread_id": parent, "end_ordinal_exclusive": end})
    return numbered([meta, *entries], end)


@pytest.mark.parametrize(
    ("stored", "sent"),
    [
        ("12345678", "12345678"),
        ("1234567890abc", "1234…2 tokens truncated…0abc"),
        ("123é567é890", "123…2 tokens truncated…890"),
        (
            [text("1"), text("234567"), text("8")],
            [text("1"), text("23…1 tokens truncated…67"), text("[omitted 1 text items ...]")],
        ),
    ],
)
def test_an_output_is_cut_in_the_middle(stored, sent):
    assert as_sent(stored, Limit(2)) == sent


@pytest.mark.parametrize(
    ("stored", "sent"),
    [
        ("1234567", "1234567"),
        ("1234567890", "123…3 chars truncated…7890"),
        ("12é☕☕é890", "12…4 chars truncated…890"),
        (
            [text("123456"), text("789"), text("0")],
            [text("123456"), text("…2 chars truncated…9"), text("[omitted 1 text items ...]")],
        ),
    ],
)
def test_a_limit_in_bytes_counts_the_characters_that_it_cuts(stored, sent):
    assert as_sent(stored, Limit(7, in_bytes=True)) == sent


def limited_to(limit, mode="bytes"):
    return codex("turn_context", truncation_policy={"mode": mode, "limit": limit})


def test_a_turn_may_have_its_limit_in_bytes(tmp_path):
    entries = [limited_to(5), *START, answers("a", "x" * 100)]
    assert stories(tmp_path, entries)[-1] == "go (a) a=xxx…94 chars truncated…xxx -> none"


@pytest.mark.parametrize(
    ("version", "context", "length", "notices"),
    [
        ("0.150.0", codex("turn_context"), 12_001, 1),
        ("0.150.0", limited_to(5, "lines"), 12_001, 1),
        ("0.150.0", codex("turn_context"), 12_000, 0),
        ("0.50.0", codex("turn_context"), 12_001, 0),
    ],
)
def test_a_long_output_with_no_stored_limit_is_noted(tmp_path, version, context, length, notices):
    meta = codex("session_meta", id="s", cli_version=version)
    turns, gaps = read(tmp_path, [meta, context, *START[1:], answers("a", "x" * length)])
    assert len(turns[-1].original.messages[-1].text) == length
    assert [(gap.kind, "is not stored" in gap.reason) for gap in gaps] == [("notice", True)] * notices


@pytest.mark.parametrize(("length", "notices"), [(7, 1), (6, 0)])
def test_a_new_limit_that_may_have_cut_earlier_outputs_is_noted(tmp_path, length, notices):
    _, gaps = read(tmp_path, [limited_to(50), *START, answers("a", "x" * length), limited_to(5), DONE])
    assert [(gap.kind, "changed" in gap.reason) for gap in gaps] == [("notice", True)] * notices


def test_the_limit_comes_from_the_entry_or_else_from_the_turn(tmp_path):
    output = answers("a", "x" * 100)
    policy = codex("turn_context", truncation_policy={"mode": "tokens", "limit": 1})
    limited = output | {"metadata": {"fallback_token_limit_override": 1}}
    assert stories(tmp_path, [policy, *START, output])[-1] == "go (a) a=xxxx…23 tokens truncated…xxxx -> none"
    assert stories(tmp_path, [policy, *START, limited])[-1] == "go (a) a=xx…24 tokens truncated…xx -> none"


def test_a_fork_starts_from_its_ancestors_in_other_folders(tmp_path):
    def save(name, entries):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(jsonl(entries))

    save("archived_sessions/rollout-1-s.jsonl", numbered([*START, answers("a", "A"), says("user", "later")]))
    save("sessions/2026/01/31/rollout-2-t.jsonl", fork("t", "s", 4, says("assistant", "first")))
    (tmp_path / "sessions/2026/02/01").mkdir(parents=True)
    own = fork("u", "t", 6, says("user", "again"), DONE)
    assert stories(tmp_path / "sessions/2026/02/01", own) == ["go (a) a=A first again -> done"]


@pytest.mark.parametrize("parent", ["gone", "u", "*"])
def test_a_fork_whose_parent_is_not_there_says_so(tmp_path, parent):
    (tmp_path / "rollout-1-s.jsonl").write_text(jsonl(numbered(START)))
    turns, (gap,) = read(tmp_path, fork("u", parent, 3, says("user", "again"), DONE), "rollout-2-u.jsonl")
    assert list(map(story, turns)) == ["again -> done"]
    assert (gap.kind, f"session {parent!r} was not found" in gap.reason) == ("dropped", True)


def test_the_turns_that_an_older_fork_copied_count_only_where_its_parent_is_missing(tmp_path):
    parent = [*START, answers("a", "A"), DONE]
    own = [codex("session_meta", id="t", forked_from_id="s"), *parent, says("user", "again"), DONE]
    assert len(stories(tmp_path, own)) == 3
    (tmp_path / "rollout-1-s.jsonl").write_text(jsonl([*parent, says("user", "later"), DONE]))
    assert stories(tmp_path, own) == ["go (a) a=A done again -> done"]


def test_a_subagent_has_its_task_and_no_turns_of_its_parent(tmp_path):
    meta = codex("session_meta", id="child", subagent_history_start_ordinal=4)
    entries = numbered([meta, *START, item(type="agent_message", content=[text("task")]), DONE])
    assert stories(tmp_path, entries) == ["go (a) a=aborted task -> done"]


def test_the_prompt_counts_once_and_the_tools_are_read(tmp_path):
    tools = item(type="additional_tools", role="developer", tools=[{"type": "function", "name": "shell"}])
    meta = codex("session_meta", id="s", base_instructions={"text": "rules"})
    (turn,), _ = read(tmp_path, [meta, tools, says("developer", "rules"), says("user", "go"), DONE])
    assert (story(turn), [tool.name for tool in turn.original.tools]) == ("rules go -> done", ["shell"])


@pytest.mark.parametrize(
    "entries",
    [
        [counted(10), calls("a"), answers("a", "A"), codex("turn_context"), counted(20), DONE],
        [calls("a"), counted(10), answers("a", "A"), counted(10), DONE, counted(20)],
        [calls("a"), answers("a", "A"), counted(10), codex("turn_context"), counted(10), DONE, counted(20)],
    ],
)
def test_usage_finds_its_reply_wherever_the_version_writes_it(tmp_path, entries):
    turns, _ = read(tmp_path, START[:2] + entries)
    assert [turn.reply.usage for turn in turns] == [Usage(10), Usage(20)]


def test_a_reply_with_no_usage_does_not_take_that_of_the_next(tmp_path):
    turns, _ = read(tmp_path, [*START, answers("a", "A"), codex("turn_context"), counted(20), DONE])
    assert [turn.reply.usage for turn in turns] == [None, Usage(20)]


def test_a_summary_is_no_part_of_the_reply_before_it(tmp_path):
    summary = says("assistant", "short") | {"metadata": {"compaction_output": True}}
    assert stories(tmp_path, [*START[:2], DONE, summary, codex("compacted", message="short")]) == [
        "go -> done"
    ]
