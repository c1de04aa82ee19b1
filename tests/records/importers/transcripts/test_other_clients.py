import json

from tests.records.importers.transcripts.samples import (
    answers,
    anthropic_messages,
    calls,
    chat_messages,
    codex,
    gemini_call,
    item,
    read,
    says,
    stories,
    story,
)

CODEX = [codex("session_meta", id="s"), says("user", "go"), calls("a"), answers("a", "A")]
GEMINI = [{"sessionId": "s", "projectHash": "p"}, {"id": "1", "type": "user", "content": [{"text": "go"}]}]


def test_codex_text_and_parallel_calls_are_one_reply(tmp_path):
    patch = item(type="custom_tool_call", call_id="b", name="apply_patch", input="*** Begin Patch")
    entries = [
        codex("session_meta", id="s", base_instructions={"text": "rules"}),
        says("user", "go"),
        says("assistant", "looking"),
        calls("a"),
        patch,
        answers("a", "A"),
        item(type="custom_tool_call_output", call_id="b", output="B"),
    ]
    assert stories(tmp_path, entries) == [
        "rules go -> looking(a)(b)",
        "rules go looking(a)(b) a=A b=B -> none",
    ]


def test_codex_compaction_keeps_the_prompts_or_what_it_lists(tmp_path):
    done = says("assistant", "done")
    summarised = stories(tmp_path, [*CODEX, codex("compacted", message="summary"), done])
    assert summarised == ["go -> (a)", "go (a) a=A -> none", "go summary -> done"]
    listed = codex("compacted", message="", replacement_history=[says("user", "kept")["payload"]])
    assert stories(tmp_path, [*CODEX, listed, done])[-1] == "kept -> done"


def test_codex_rollback_drops_the_last_prompts(tmp_path):
    entries = [
        *CODEX,
        says("user", "wrong"),
        says("assistant", "oops"),
        says("user", "<environment_context>"),
        codex("event_msg", type="thread_rolled_back", num_turns=1),
        says("user", "right"),
        says("assistant", "done"),
    ]
    assert stories(tmp_path, entries)[-1] == "go (a) a=A right -> done"


def test_early_codex_files_hold_bare_items(tmp_path):
    header = [
        {"id": "s", "timestamp": "2025-06-01T00:00:00Z", "instructions": None},
        {"record_type": "state"},
    ]
    assert stories(tmp_path, header + [entry["payload"] for entry in CODEX[1:]])[-1] == "go (a) a=A -> none"


def test_gemini_log_uses_the_last_form_of_each_message(tmp_path):
    call = gemini_call("a", {"error": "denied"})
    entries = [
        *GEMINI,
        {"id": "2", "type": "gemini", "content": "looking"},
        {"id": "2", "type": "gemini", "content": "looking", "toolCalls": [call]},
        {"$set": {"lastUpdated": "2026-03-04T09:00:00Z"}},
        {"id": "3", "type": "user", "content": call["result"]},
        {"id": "4", "type": "gemini", "content": "done"},
    ]
    turns, _ = read(tmp_path, entries)
    assert list(map(story, turns)) == ["go -> looking(a)", "go looking(a) a=denied -> done"]
    assert turns[1].original.messages[-1].is_error


def test_gemini_turns_that_were_rewound_or_compressed_away_keep_their_own_history(tmp_path):
    entries = [
        *GEMINI,
        {"id": "2", "type": "gemini", "toolCalls": [gemini_call("a", {"output": "A"})]},
        {"id": "3", "type": "gemini", "content": "ok"},
        {"id": "4", "type": "user", "content": "wrong"},
        {"id": "5", "type": "gemini", "content": "oops"},
        {"$rewindTo": "4"},
        {"id": "6", "type": "user", "content": "right"},
        {"id": "7", "type": "gemini", "content": "fine"},
        {"$set": {"messages": [{"id": "8", "type": "user", "content": "summary"}]}},
        {"id": "9", "type": "gemini", "content": "done"},
    ]
    assert stories(tmp_path, entries) == [
        "go -> (a)",
        "go (a) a=A -> ok",
        "go (a) a=A ok wrong -> oops",
        "go (a) a=A ok right -> fine",
        "summary -> done",
    ]


def test_gemini_result_that_is_plain_text_still_answers_its_call(tmp_path):
    call = gemini_call("a", {}) | {"result": "A"}
    assert stories(tmp_path, [*GEMINI, {"id": "2", "type": "gemini", "toolCalls": [call]}])[-1] == (
        "go (a) a=A -> none"
    )


def test_commands_written_as_text_become_calls_with_results(tmp_path):
    task = {"role": "user", "content": "go"}
    swe = {
        "role": "assistant",
        "content": "Look.\n```\nls\n```",
        "thought": "Look.",
        "action": "ls",
        "agent": "main",
    }
    mini = {"role": "assistant", "content": "Look.\n```bash\nls\n```"}
    output = {"role": "user", "content": "<returncode>0</returncode>\n<output>A</output>"}
    for action in (swe, mini):
        (first, second), gaps = read(tmp_path, {"messages": [task, action, output, {"role": "exit"}]})
        (call,) = first.reply.calls
        answer = second.original.messages[-1]
        assert (first.reply.text, call.arguments, gaps) == ("Look.", '{"command":"ls"}', [])
        assert (answer.role, answer.call_id, answer.text) == ("tool", call.id, output["content"])


def test_a_user_who_answers_a_code_block_is_not_a_tool(tmp_path):
    messages = [{"role": "assistant", "content": "```bash\nls\n```"}, {"role": "user", "content": "thanks"}]
    assert [turn.reply.calls for turn in read(tmp_path, messages)[0]] == [()]


def test_a_request_body_gives_its_system_prompt_tools_and_model(tmp_path):
    tools = [{"name": "Bash", "input_schema": {"type": "object"}}]
    body = {"model": "claude-x", "system": "rules", "tools": tools, "messages": anthropic_messages("A")}
    turn = read(tmp_path, body)[0][1]
    assert story(turn).startswith("rules go (a) a=A ->")
    assert (turn.provider, turn.model, [t.name for t in turn.original.tools]) == (
        "anthropic",
        "claude-x",
        ["Bash"],
    )


def test_runs_of_one_task_are_separate_sessions(tmp_path):
    runs = [{"messages": chat_messages(output)} for output in "AB"]
    for content in (runs, json.dumps(runs), json.dumps([run["messages"] for run in runs])):
        turns, _ = read(tmp_path, content)
        assert [turn.original.messages[-1].text for turn in turns] == ["go", "A", "go", "B"]
        assert len({turn.session for turn in turns}) == 2


def test_a_log_of_growing_requests_is_one_conversation(tmp_path):
    messages = chat_messages("A")
    log = [{"messages": messages[:end]} for end in (1, 3, 4)]
    assert stories(tmp_path, log) == stories(tmp_path, messages)


def test_a_bad_message_is_named_and_the_rest_is_read(tmp_path):
    messages = chat_messages("A")
    turns, (gap,) = read(tmp_path, {"messages": [messages[0], {"role": "critic"}, *messages[1:]]})
    assert len(turns) == 2
    assert gap.reason == "message 2: a message has the unknown role 'critic'"


def test_numbers_in_a_structured_result_keep_their_digits(tmp_path):
    rows = '{"id":12345678901234567890123,"price":7.50}'
    text = json.dumps(chat_messages("ROWS")).replace('"ROWS"', rows)
    assert read(tmp_path, text)[0][1].original.messages[-1].text == rows
