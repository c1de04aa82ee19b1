import json

import pytest

from headroom_probes.records.importers.sources import read as read_paths
from headroom_probes.records.model import Usage
from tests.records.importers.transcripts.more_samples import ANSWER, cline, text
from tests.records.importers.transcripts.samples import read, story

ROO = "<environment_details>\n# Current Mode\n<slug>code</slug>\n<model>m</model>\n</environment_details>"


def task(tmp_path, history, **beside):
    for name, content in {"api_conversation_history": history, "ui_messages": [], **beside}.items():
        if content is not None:
            (tmp_path / f"{name}.json").write_text(json.dumps(content))
    return list(read_paths(tmp_path))


def first_lines(turn):
    return [message.text.partition("\n")[0] for message in turn.original.messages]


def says(role, words, **fields):
    return {"role": role, "content": [text(words)], **fields}


def request_line(time, **fields):
    counts = {"tokensIn": 70, "tokensOut": 7, "cacheReads": 60, "cacheWrites": 0}
    return {"ts": time, "say": "api_req_started", "text": json.dumps(counts), **fields}


@pytest.mark.parametrize("merged", [False, True])
@pytest.mark.parametrize("in_a_body", [False, True])
def test_a_result_in_a_users_text_answers_the_call_in_the_replys_text(tmp_path, merged, in_a_body):
    history = cline("A")
    if merged:
        history[2]["content"][:2] = [text("[execute_command for 'ls'] Result:\nA")]
    (first, second), gaps = read(tmp_path, json.dumps({"messages": history} if in_a_body else history))
    (call,) = first.reply.calls
    assert (first.reply.text, call.name, call.arguments) == (
        "Looking.",
        "execute_command",
        '{"command":"ls"}',
    )
    result, environment = second.original.messages[2:]
    assert (result.role, result.call_id, result.text, environment.role) == ("tool", call.id, "A", "user")
    assert [gap.kind for gap in gaps] == ([] if in_a_body else ["notice"])


def test_clines_usage_edits_and_dropped_range_come_from_the_files_beside_it(tmp_path):
    more = [says("user", "u4"), says("assistant", "a5"), says("user", "u6"), says("assistant", "a7")]
    screen = [request_line(1000 * (n + 1), conversationHistoryIndex=2 * n - 1) for n in range(4)]
    screen.append({"ts": 4500, "conversationHistoryIndex": 6, "conversationHistoryDeletedRange": [2, 3]})
    turns = task(
        tmp_path,
        [*cline("A"), *more],
        ui_messages=screen,
        context_history=[[2, [2, [[1, [[2000, "text", ["[NOTE] removed"], []]]]]]]],
        task_metadata={"model_usage": [{"ts": 900, "model_id": "m"}, {"ts": 3500, "model_id": "n"}]},
    )
    assert [(turn.time, turn.model) for turn in turns] == [(1, "m"), (2, "m"), (3, "m"), (4, "n")]
    assert (turns[0].client, turns[0].reply.usage) == ("cline", Usage(130, 7, 60))
    assert [first_lines(turn)[2] for turn in turns[1:3]] == ["A", "[NOTE] removed"]
    assert first_lines(turns[3]) == ["go", "Looking.", "u4", "a5", "u6"]


def test_roos_summary_replaces_the_history_from_where_it_stands(tmp_path):
    history = [message | {"ts": 1000 * n, "condenseParent": "c"} for n, message in enumerate(cline("A", ROO))]
    history += [says("user", "summary", isSummary=True, condenseId="c"), says("assistant", "ok")]
    turns = task(tmp_path, history, ui_messages=[request_line(500)])
    assert (turns[0].client, turns[0].model, turns[0].reply.usage) == ("roo-code", "m", Usage(70, 7, 60))
    assert [first_lines(turn)[0] for turn in turns] == ["go", "go", "summary"]


def test_roos_truncation_holds_from_its_time_and_is_a_gap_without_one(tmp_path):
    history = [*cline("A", ROO), says("user", "u4"), says("assistant", "a5")]
    history = [
        m | {"ts": n + 1} | ({"truncationParent": "t"} if n in (1, 2) else {}) for n, m in enumerate(history)
    ]
    history.insert(3, says("user", "hidden", isTruncationMarker=True, truncationId="t"))
    assert "marks a truncation" in task(tmp_path, history)[-1].reason
    turns = task(tmp_path, history, ui_messages=[{"ts": 5, "contextTruncation": {"truncationId": "t"}}])
    assert first_lines(turns[1])[:3] == ["go", "Looking.", "A"]
    assert first_lines(turns[2]) == ["go", "hidden", ANSWER, "u4"]


def use(id, name="read_file"):
    return {"role": "assistant", "content": [{"type": "tool_use", "id": id, "name": name, "input": {}}]}


def answer(id, words):
    return {
        "role": "user",
        "content": [{"type": "tool_result", "tool_use_id": id, "content": "R"}, text(words)],
    }


def test_a_function_call_that_is_answered_in_text_is_one_call(tmp_path):
    history = [cline()[0], use("a", "attempt_completion"), says("user", "more"), use("b")]
    history += [says("user", "[read_file for 'x'] Result:\nB"), says("assistant", "ok")]
    assert story(task(tmp_path, history)[-1]).endswith("(a) a=result missing more (b) b=B -> ok")


@pytest.mark.parametrize(
    ("first_kept", "sent", "compaction"),
    [
        (answer("b", "next"), "next", ""),
        (says("user", "[read_file for 'x'] Result:\nB"), "[read_file for 'x'] Result:\nB", ""),
        (says("user", "[summarize_task] Result:\nS"), "[summarize_task] Result:\nS", "summary"),
    ],
)
def test_a_dropped_range_leaves_no_call_or_result_alone(tmp_path, first_kept, sent, compaction):
    history = [cline()[0], use("a"), answer("a", "u2"), use("b"), first_kept, says("assistant", "ok")]
    screen = [{"conversationHistoryIndex": 4, "conversationHistoryDeletedRange": [2, 3]}]
    turn = task(tmp_path, history, ui_messages=screen)[-1]
    assert story(turn).endswith(f"(a) a=result missing {sent} -> ok")
    assert turn.original.messages[-1].compaction == compaction


def test_roo_sends_no_result_whose_call_was_summarised(tmp_path):
    history = [cline("A", ROO)[0], use("a"), says("user", "summary", isSummary=True, condenseId="c")]
    history += [answer("a", "next"), says("assistant", "ok")]
    assert story(task(tmp_path, history)[-1]) == "summary next -> ok"


@pytest.mark.parametrize(("provider", "tokens"), [("openai", 70), ("anthropic", 130)])
def test_cached_tokens_count_once(tmp_path, provider, tokens):
    screen = [request_line(1, conversationHistoryIndex=-1, modelInfo={"providerId": provider})]
    assert task(tmp_path, cline("A"), ui_messages=screen)[0].reply.usage == Usage(tokens, 7, 60)


def test_a_damaged_companion_is_counted_and_costs_no_turn(tmp_path):
    (tmp_path / "ui_messages.json").write_text("[{")
    *turns, torn, odd = task(tmp_path, cline("A"), ui_messages=None, context_history=[[1]])
    assert len(turns) == 2
    assert torn.reason.startswith("ui_messages.json: not JSON") and odd.reason.startswith(
        "context_history.json"
    )


def test_a_history_without_its_screen_is_noted(tmp_path):
    *turns, gap = task(tmp_path, cline("A"), ui_messages=None)
    assert (len(turns), gap.kind, "without its ui_messages.json" in gap.reason) == (2, "notice", True)


@pytest.mark.parametrize("as_text", [False, True])
@pytest.mark.parametrize(
    ("tool", "heading"), [("use_subagents", "subagents"), ("use_subagent_x", "subagent: X")]
)
def test_a_subagents_result_answers_its_call_though_the_heading_differs(tmp_path, tool, heading, as_text):
    reply = says("assistant", f"<{tool}><prompt>look</prompt></{tool}>") if as_text else use("a", tool)
    first, second = task(tmp_path, [cline()[0], reply, says("user", f"[{heading}] Result:\nA")])
    (call,) = first.reply.calls
    assert (first.reply.text, call.name) == ("", tool)
    assert [(m.call_id, m.text) for m in second.original.messages[2:]] == [(call.id, "A")]


@pytest.mark.parametrize(("at", "block"), [(-1, 0), (-99, 0), (2, -99), (2, 99)])
def test_an_edit_of_a_block_that_is_not_there_is_a_gap(tmp_path, at, block):
    edits = [[at, [2, [[block, [[1, "text", ["edited"], []]]]]]]]
    *turns, gap = task(tmp_path, cline("A"), context_history=edits)
    assert ("edited" in story(turns[-1]), "is not there" in gap.reason) == (False, True)
