"""The work for a turn must not grow with the conversation. Calls are counted, since times are noisy."""

import itertools
import sys

import pytest

from headroom_probes.records.importers.sources import read
from headroom_probes.records.model import Exchange
from tests.records.importers.transcripts import more_samples as more
from tests.records.importers.transcripts import samples
from tests.records.importers.transcripts.test_cline import request_line
from tests.records.importers.transcripts.test_cline_sessions import file_read
from tests.records.importers.transcripts.test_companions import write


def cline_2(turns):
    prompt, call, result, _ = more.cline("A")
    history = [message | {"ts": at + 1} for at, message in enumerate([prompt, *[call, result] * turns])]
    screen = [request_line(2 * turn + 1, conversationHistoryIndex=2 * turn - 1) for turn in range(turns)]
    return {"api_conversation_history.json": history, "ui_messages.json": screen}


def cline_3(turns):
    reads = [message for turn in range(turns) for message in file_read(f"c{turn}", f"f{turn % 9}", 2000)]
    return {"s.messages.json": more.cline_session(*reads)}


def openhands_1(turns):
    events = [more.sdk_says("first", "user", "go")]
    for id in map(str, range(turns)):
        events += [more.sdk_action(f"a{id}", id, id), more.sdk_observation(f"o{id}", id, "A")]
    return {f"events/event-{at:05}-{event['id']}.json": event for at, event in enumerate(events)}


def ids(turns):
    return [f"c{turn}" for turn in range(turns)]


def claude_code(turns):
    entries = [samples.prompt("u", None, "go")]
    for id in ids(turns):
        entries += [
            samples.reply(f"a{id}", entries[-1]["uuid"], id, call=id),
            samples.result(f"r{id}", f"a{id}", id, "A"),
        ]
    return {"s.json": entries}


def codex(turns):
    steps = [entry for id in ids(turns) for entry in (samples.calls(id), samples.answers(id, "A"))]
    return {"s.json": samples.codex_session()[:3] + steps}


def gemini_cli(turns):
    session = samples.gemini_session()
    prompt, _, reply, _ = session["messages"]
    replies = [
        reply | {"id": id, "toolCalls": [samples.gemini_call(id, {"output": "A"})]} for id in ids(turns)
    ]
    return {"s.json": session | {"messages": [prompt, *replies]}}


def opencode(turns):
    export = more.opencode()
    export["messages"][1:] = [more.opencode_reply(id, more.opencode_tool(id, "A")) for id in ids(turns)]
    return {"s.json": export}


def copilot_cli(turns):
    events = more.copilot()[:2]
    for id in ids(turns):
        events += [
            more.copilot_event("assistant.message", toolRequests=[{"toolCallId": id, "name": "bash"}]),
            more.copilot_event("tool.execution_complete", toolCallId=id, result={"content": "A"}),
        ]
    return {"s.json": events}


def pi(turns):
    entries = more.pi()[:2]
    for id in ids(turns):
        reply = {"role": "assistant", "content": [{"type": "toolCall", "id": id, "name": "bash"}]}
        entries += [
            more.pi_entry(f"a{id}", entries[-1]["id"], message=reply),
            more.pi_says(f"r{id}", f"a{id}", "toolResult", "A", toolCallId=id),
        ]
    return {"s.json": entries}


def atif(turns):
    trajectory = more.atif("A")
    trajectory["steps"][1:] = trajectory["steps"][1:2] * turns
    return {"s.json": trajectory}


def openhands_0(turns):
    events = more.openhands()[:1]
    for id in ids(turns):
        action = more.openhands_action(len(events), "run", calls=[id])
        events += [action, more.openhands_observation(len(events) + 1, "run", id, "A")]
    return {"s.json": events}


def message_list(turns):
    prompt, call, result, _ = samples.chat_messages("A")
    return {"s.json": {"messages": [prompt, *[call, result] * turns]}}


CLIENTS = [claude_code, codex, gemini_cli, opencode, copilot_cli, pi, cline_2, cline_3]
CLIENTS += [openhands_0, openhands_1, atif, message_list]


def calls_to_read(folder, turns):
    calls, before = itertools.count(), sys.getprofile()
    sys.setprofile(lambda *_: next(calls))
    try:
        found = sum(isinstance(record, Exchange) for record in read(folder))
    finally:
        sys.setprofile(before)
    assert found == turns + 1
    return next(calls)


@pytest.mark.parametrize("files", CLIENTS)
def test_ten_times_the_turns_take_about_ten_times_the_work(tmp_path, files):
    # The first read also imports the readers.
    _, short, long = (calls_to_read(write(tmp_path / str(n), files(n)), n) for n in (1, 20, 200))
    assert long < 12 * short
