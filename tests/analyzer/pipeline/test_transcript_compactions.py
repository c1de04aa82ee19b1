"""From each client's own file to the report: its summary is found and judged, and so are its cuts."""

import json

import pytest

from headroom_probes.analyzer import analyze
from tests.records.importers.transcripts import more_samples as more
from tests.records.importers.transcripts.samples import answers, calls, codex, jsonl, says
from tests.records.importers.transcripts.test_cline import ROO

RESULT, SUMMARY = "pool_size = 250", "The pool size is 275."


def opencode():
    return more.opencode(
        RESULT,
        more.opencode_user("4", {"type": "compaction"}),
        more.opencode_reply("5", more.text(SUMMARY), summary=True, finish="stop", parentID="4"),
        more.opencode_user("6", more.text("on")),
        more.opencode_reply("7", more.text("ok")),
    )


def roo():
    return [
        *(message | {"condenseParent": "c"} for message in more.cline(RESULT, ROO)),
        {"role": "user", "content": [more.text(SUMMARY)], "isSummary": True, "condenseId": "c"},
        {"role": "assistant", "content": [more.text("ok")]},
    ]


def openhands():
    span = {"forgotten_events_start_id": 1, "forgotten_events_end_id": 2}
    return [
        *more.openhands(RESULT),
        more.openhands_action(4, "condensation", summary=SUMMARY, summary_offset=1, **span),
        more.openhands_action(5, "message", content="ok"),
    ]


def openhands_sdk():
    forgotten = {"forgotten_event_ids": ["2", "3"], "summary": SUMMARY, "summary_offset": 1}
    condensation = more.sdk_event("5", "Condensation", **forgotten)
    return [*more.openhands_sdk(RESULT), condensation, more.sdk_says("6", "assistant", "ok")]


def atif():
    boundary = {
        "source": "system",
        "message": "Compacted",
        "observation": {"results": [{"content": SUMMARY}]},
        "extra": {"context_management": {"type": "compaction", "boundary": "replace"}},
    }
    return more.atif(RESULT, boundary, {"source": "agent", "message": "ok"})


def pi():
    compaction = more.pi_entry("5", "4", "compaction", summary=SUMMARY, firstKeptEntryId="4")
    later = more.pi_says("6", "5", "user", "on"), more.pi_says("7", "6", "assistant", "ok")
    return jsonl([*more.pi(RESULT), compaction, *later])


@pytest.mark.parametrize("client", [opencode, roo, openhands, openhands_sdk, atif, pi])
def test_a_false_value_in_each_clients_summary_is_found(tmp_path, client):
    content = client()
    file = tmp_path / ("api_conversation_history.json" if client is roo else "session.json")
    file.write_text(content if isinstance(content, str) else json.dumps(content))
    (found,) = analyze(file, jobs=1).report.compactions
    assert (found.by, found.unmeasured) == ("client", "")
    assert [(each.before, each.text) for each in found.distortions] == [("250", "275")]


def rollout(folder, limit):
    output = "\n".join(f"worker_{n} port={8000 + n}" for n in range(40))
    entries = [
        codex("session_meta", id="s"),
        codex("turn_context", truncation_policy={"mode": "tokens", "limit": limit}),
        *(says("user", "go"), calls("a"), answers("a", output), calls("b"), answers("b", "ok")),
        says("assistant", "done"),
    ]
    (folder / "rollout.jsonl").write_text(jsonl(entries))
    return folder / "rollout.jsonl"


def test_what_codex_cut_before_sending_is_charged_to_it(tmp_path):
    report = analyze(rollout(tmp_path, 50), jobs=1).report
    (result,) = report.results
    lost = [fact.text for fact in result.facts if fact.verdict == "lost"]
    assert (result.compressor, result.times_sent, report.advice) == ("codex", 2, None)
    assert ("8020" in lost, "8000" in lost, "8039" in lost, result.distortions) == (True, False, False, [])


def test_a_rollout_in_which_nothing_was_cut_has_nothing_to_compare(cli, tmp_path):
    assert cli("analyze", rollout(tmp_path, 5000)).exit_code == 2
