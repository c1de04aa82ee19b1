"""Small exchanges and recordings for tests."""

import json
import tempfile

from headroom_probes.analyzer import analyze
from headroom_probes.records.model import Exchange, Message, Request, ToolCall
from headroom_probes.records.storage.writer import Writer


def request(*results, task="Do the task", tool="run", tools=None):
    """A conversation with one tool call for each result. The calls are `call_0`, `call_1` and so on."""
    messages = [Message("user", task)]
    for number, text in enumerate(results):
        call = ToolCall(f"call_{number}", tool, f'{{"step": {number}}}')
        messages += [Message("assistant", calls=(call,)), Message("tool", text, call_id=call.id)]
    return Request(tuple(messages), tools)


def exchange(*pairs, id="r1", task="Do the task", tool="run", tools=None, **fields):
    """An exchange from (original, compressed) pairs."""
    sides = [request(*(pair[side] for pair in pairs), task=task, tool=tool, tools=tools) for side in (0, 1)]
    return Exchange(id=id, original=sides[0], compressed=sides[1], **fields)


def write_recording(directory, *records):
    with Writer(directory) as writer:
        for record in records:
            writer.write(record)
            writer.commit()
    return directory


def analyze_records(records, **options):
    with tempfile.TemporaryDirectory() as folder:
        return analyze(write_recording(folder, *records), cache=False, **options)


def headroom_line(*pairs, id="r1", task="Do the task", **fields):
    """The same exchange as a line of Headroom's own recording."""

    def side(index):
        messages = [{"role": "user", "content": task}]
        for number, pair in enumerate(pairs):
            function = {"name": "run", "arguments": f'{{"step": {number}}}'}
            call = {"id": f"call_{number}", "type": "function", "function": function}
            messages.append({"role": "assistant", "content": None, "tool_calls": [call]})
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": pair[index]})
        return messages

    event = {"request_id": id, "original_messages": side(0), "compressed_messages": side(1), **fields}
    return json.dumps(event) + "\n"
