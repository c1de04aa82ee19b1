import json

import pytest

from tests.records.importers.transcripts.more_samples import ANSWER, SECONDS, genai_spans, otlp
from tests.records.importers.transcripts.samples import read, stories

BARE = {"gen_ai.operation.name": "chat", "gen_ai.request.model": "m"}


def test_a_request_that_several_libraries_wrap_counts_once(tmp_path):
    first, second = genai_spans("A")
    agent = second | {"gen_ai.operation.name": "invoke_agent"}
    trace = otlp([agent, BARE, first, first, second, BARE], {1: "0", 2: "1", 3: "2", 4: "0", 5: "4"})
    assert stories(tmp_path, trace) == ["go -> (a)", f"go (a) a=A -> {ANSWER}"]


def test_a_collectors_lines_are_read_together_and_each_agent_is_a_session(tmp_path):
    first, second = genai_spans("A")
    named = {"gen_ai.conversation.id": "s", "gen_ai.agent.name": "main"}
    whole = otlp([named, first, second | {"gen_ai.agent.name": "scout"}], {1: "0", 2: "0"})
    spans = whole["resourceSpans"][0]["scopeSpans"][0]["spans"]
    lines = [{"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]} for span in spans]
    assert [turn.session for turn in read(tmp_path, lines)[0]] == ["s", "s/scout"]


def test_messages_may_be_events_and_the_system_prompt_and_tools_are_read(tmp_path):
    events = [
        ("gen_ai.user.message", {"content": "go"}),
        ("gen_ai.assistant.message", {"tool_calls": json.dumps([{"id": "a", "function": {"name": "ls"}}])}),
        ("gen_ai.tool.message", {"id": "a", "content": '[{"type": "text",  "n": 1.50}]'}),
        ("gen_ai.choice", {"message": '{"content": "ok"}'}),
    ]
    fields = BARE | {
        "gen_ai.system_instructions": '[{"type": "text", "content": "rules"}]',
        "gen_ai.tool.definitions": '[{"type": "function", "name": "ls", "parameters": {}}]',
    }
    trace = otlp([fields], events=events)
    assert stories(tmp_path, trace) == ['rules go (a) a=[{"type": "text",  "n": 1.50}] -> ok']
    assert [tool.name for tool in read(tmp_path, trace)[0][0].original.tools] == ["ls"]


@pytest.mark.parametrize(
    ("fields", "kind", "reason"),
    [
        (BARE, "malformed", "turn on the instrumentation's capture of content"),
        (BARE | {"gen_ai.input.messages": '[{"role": "us'}, "malformed", "may have been cut to a limit"),
        (BARE | {"gen_ai.prompt.0.role": "user", "gen_ai.prompt.2.role": "user"}, "malformed", "is missing"),
        (BARE | {"gen_ai.prompt.7.role": "user"}, "malformed", "is missing"),
        ({"http.method": "GET"}, "notice", "no GenAI request"),
    ],
)
def test_a_span_that_lacks_its_messages_says_why(tmp_path, fields, kind, reason):
    turns, (gap,) = read(tmp_path, otlp([fields]))
    assert not turns and gap.kind == kind and reason in gap.reason


def test_a_time_may_have_become_a_float(tmp_path):
    trace = otlp(genai_spans("A")[:1])
    trace["resourceSpans"][0]["scopeSpans"][0]["spans"][0]["startTimeUnixNano"] = SECONDS * 1e9
    assert read(tmp_path, trace)[0][0].time == SECONDS
