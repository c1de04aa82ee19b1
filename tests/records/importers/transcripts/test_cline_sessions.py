import json

import pytest

from headroom_probes.records.importers.sources import read as read_paths
from headroom_probes.records.model import Exchange, Usage
from tests.records.importers.transcripts.more_samples import cline_call as call
from tests.records.importers.transcripts.more_samples import cline_says as says
from tests.records.importers.transcripts.more_samples import cline_session as session
from tests.records.importers.transcripts.more_samples import text
from tests.records.importers.transcripts.samples import read, stories, story

DONE = says("assistant", "done")


def results(turn):
    return [message.text for message in turn.original.messages if message.role == "tool"]


def file_read(id, query, length):
    return call(id, [{"query": query, "result": "x" * length}], "read_files")


def folder(tmp_path, **files):
    (tmp_path / "s").mkdir()
    (tmp_path / "s/s.json").write_text('{"session_id": "s"}')
    for name, content in files.items():
        (tmp_path / f"s/s.{name}.json").write_text(json.dumps(content))
    return list(read_paths(tmp_path))


def compaction(last):
    summary = says("user", "summary", metadata={"kind": "compaction_summary"})
    head = {"version": 1, "updated_at": "", "source_message_count": 1}
    return head | {"source_last_message_key": f"id:result-{last}", "messages": [summary]}


def test_a_turn_has_the_prompt_the_results_as_json_and_its_usage(tmp_path):
    details = {"ts": 2000, "modelInfo": {"id": "m"}, "metrics": {"inputTokens": 9, "cacheReadTokens": 4}}
    error = says("assistant", "failed", metadata={"displayOnly": True})
    stored = session(*call("a", [{"result": "A\n"}], **details), error, DONE) | {"system_prompt": "rules"}
    (first, second), gaps = read(tmp_path, stored)
    assert (story(second), gaps) == ('rules go (a) a=[{"result":"A\\n"}] -> done', [])
    assert (first.time, first.model, first.client, first.reply.usage) == (2, "m", "cline", Usage(9, 0, 4))


def test_a_long_text_is_cut_in_the_units_of_javascript(tmp_path):
    (sent,) = results(read(tmp_path, session(*call("a", "x" + "😀" * 5000)))[0][-1])
    assert sent == f"x{'😀' * 1991}�\n\n...[truncated 2033 chars]...\n\n{'😀' * 1992}"


@pytest.mark.parametrize(
    ("version", "is_cut", "notices"), [("3.0.76", False, 0), ("3.0.65", True, 0), ("3.0.70", False, 1)]
)
def test_the_limit_for_reads_follows_the_version_or_is_noted(tmp_path, version, is_cut, notices):
    turns, gaps = read(tmp_path, session(*file_read("a", "f", 9000), version=version))
    assert ("truncated" in results(turns[-1])[0], [gap.kind for gap in gaps]) == (
        is_cut,
        ["notice"] * notices,
    )


@pytest.mark.parametrize(("version", "start"), [("3.0.76", '[{"type":"text","text":"xx'), ("3.0.65", "xx")])
def test_a_long_mcp_result_becomes_a_list_of_parts(tmp_path, version, start):
    turns, _ = read(tmp_path, session(*call("a", "x" * 9000, "server__tool"), version=version))
    assert results(turns[-1])[0].startswith(start)


def test_outdated_reads_are_cleared_once_that_saves_enough(tmp_path):
    reads = [("a", "f", 40_000), ("b", "g", 40_000), ("c", "f:1-5", 5), ("d", "f", 40_000), ("e", "f", 5)]
    turns, _ = read(tmp_path, session(*(message for each in reads for message in file_read(*each))))
    cleared = [["[outdated" in result for result in results(turn)] for turn in turns[-2:]]
    assert cleared == [[False] * 4, [True, False, True, True, False]]


def test_an_image_leaves_the_text_of_its_result(tmp_path):
    image = {"type": "image", "data": "AAAA", "mediaType": "image/png"}
    turns, _ = read(tmp_path, session(*call("a", [{"result": [text("Read"), image]}])))
    result = turns[-1].original.messages[-1]
    assert (result.text, [found.size for found in result.attachments]) == ('[{"result":["Read"]}]', [3])


def test_an_interrupted_call_gets_a_result(tmp_path):
    last = stories(tmp_path, session(call("a", "")[0], says("user", "again"), DONE))[-1]
    assert last.startswith("go (a) a=[") and "was interrupted" in last and last.endswith("] again -> done")


def test_the_compaction_beside_a_session_replaces_its_start(tmp_path):
    turns = folder(
        tmp_path, messages=session(*call("a", "A"), *call("b", "B"), DONE), compaction=compaction("a")
    )
    assert list(map(story, turns)) == ["go -> (a)", "summary -> (b)", "summary (b) b=B -> done"]
    assert turns[1].original.messages[0].compaction == "summary"


def test_turns_after_a_compaction_that_was_overwritten_are_gaps(tmp_path):
    counts = {"a": 900, "b": 300, "c": 900}
    calls = [m for id, tokens in counts.items() for m in call(id, "R", metrics={"inputTokens": tokens})]
    *turns, gap = folder(tmp_path, messages=session(*calls, DONE), compaction=compaction("c"))
    assert (list(map(story, turns)), gap.kind, gap.count) == (["go -> (a)", "summary -> done"], "dropped", 2)


@pytest.mark.parametrize(
    ("files", "turns", "reason"),
    [
        ({"messages": session(DONE), "compaction": compaction("gone")}, 1, "does not fit"),
        ({"messages": session(DONE) | {"version": 2}}, 0, "session of version 2"),
        ({"messages": session(says("user", {"type": "new"}), DONE)}, 1, "unknown type 'new'"),
        ({"messages": session({"role": "user", "content": 7}, DONE)}, 1, "holds no text"),
        ({"messages": session(says("assistant", text(None)), DONE)}, 1, "holds no text"),
        ({"compaction": compaction("a")}, 0, "is not beside it"),
    ],
)
def test_what_cannot_be_rebuilt_is_a_gap(tmp_path, files, turns, reason):
    records = folder(tmp_path, **files)
    assert sum(isinstance(record, Exchange) for record in records) == turns
    assert any(reason in getattr(record, "reason", "") for record in records)
