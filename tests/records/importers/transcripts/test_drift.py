"""A transcript that is not understood says so."""

import pytest

from headroom_probes.records.files import UnreadableFile
from tests.records.importers.transcripts.samples import (
    LOG,
    claude,
    codex,
    item,
    prompt,
    read,
    reply,
    result,
    says,
)

CLAUDE = [prompt("1", None, "go", version="2.9"), reply("2", "1", "m1", "done")]
CODEX = [codex("session_meta", id="s", cli_version="0.9"), says("user", "go"), says("assistant", "done")]
GEMINI = [{"sessionId": "s", "projectHash": "p"}, {"id": "1", "type": "gemini", "content": "done"}]


@pytest.mark.parametrize(
    ("start", "entry", "named"),
    [
        (CLAUDE, {"type": "snip", "removedUuids": ["1"]}, "'snip', written by claude-code 2.9"),
        (CLAUDE, claude("3", "2", "note", text="hi"), "'note', written by claude-code 2.9"),
        (
            CLAUDE,
            {"type": "system", "subtype": "snip_boundary"},
            "'system/snip_boundary', written by claude-code",
        ),
        (CODEX, codex("history_edit", drop=[1]), "'history_edit', written by codex 0.9"),
        (CODEX, item(type="memo", content="hi"), "'memo', written by codex 0.9"),
        (GEMINI, {"$splice": {"at": 1}}, "'$splice', written by gemini-cli"),
        (GEMINI, {"$patch": {"hideIds": ["1"]}}, "'$patch.hideIds', written by gemini-cli"),
    ],
)
def test_an_unknown_entry_is_one_counted_gap_that_names_its_type_and_writer(tmp_path, start, entry, named):
    again = entry | {"uuid": "4"} if "uuid" in entry else entry
    turns, (gap,) = read(tmp_path, [*start, entry, again])
    assert (len(turns), gap.kind, gap.count) == (1, "malformed", 2)
    assert named in gap.reason
    assert gap.where.endswith(f"line {len(start) + 1}")


def test_an_unknown_label_or_switch_is_no_gap(tmp_path):
    assert read(tmp_path, [*CLAUDE, {"type": "tab-colour", "colour": "red", "sessionId": "s"}])[1] == []
    assert read(tmp_path, [*CODEX, codex("wake_up", trigger=True)])[1] == []


@pytest.mark.parametrize(
    ("entry", "client"),
    [
        (prompt("1", None, "go", sessionId="session-5de7", version="1.0.0"), "iFlow"),
        (claude("1", None, "user", message={"role": "user", "parts": [{"text": "go"}]}), "Qwen Code"),
    ],
)
def test_a_look_alike_of_claude_code_is_refused(tmp_path, entry, client):
    with pytest.raises(UnreadableFile, match=client):
        read(tmp_path, [entry])


@pytest.mark.parametrize(
    ("output", "grown", "warning"),
    [
        (LOG * 20, 25_000, None),
        (LOG * 20, 3_000, "far fewer tokens"),
        ("short", 25_000, "far more new tokens"),
        ("short", -25_000, "far fewer tokens"),
    ],
    ids=["agrees", "cut before sending", "text not recorded", "history cleared"],
)
def test_a_request_is_checked_against_its_usage(tmp_path, output, grown, warning):
    entries = [
        CLAUDE[0],
        reply("2", "1", "m1", call="a", usage={"input_tokens": 50_000}),
        result("3", "2", "a", output),
        reply("4", "3", "m2", "done", usage={"input_tokens": 50_000 + grown}),
    ]
    _, gaps = read(tmp_path, entries)
    assert [warning in gap.reason and "claude-code 2.9" in gap.reason for gap in gaps] == [True] * bool(
        warning
    )


def test_reasoning_that_joins_and_leaves_the_history_is_no_fault(tmp_path):
    entries = [
        CLAUDE[0],
        reply("2", "1", "m1", "one", usage={"input_tokens": 50_000, "output_tokens": 20_000}),
        reply("3", "2", "m2", "two", usage={"input_tokens": 70_000}),
        reply("4", "3", "m3", "three", usage={"input_tokens": 50_000}),
    ]
    assert read(tmp_path, entries)[1] == []
