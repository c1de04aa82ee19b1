"""Tool output of each kind, large enough to be worth compressing."""

import json

from headroom_probes.benchmarks.replay.turns import replay
from headroom_probes.records.model import Exchange, Message, Request, ToolCall

ROWS = json.dumps([{"id": 1000 + n, "name": f"item-{n}", "ms": 5000 + 37 * n} for n in range(300)])
TABLE = "sku,depot,units\n" + "\n".join(f"SKU-{n},depot-{n % 7},{4000 + 13 * n}" for n in range(300))
CODE = "".join(
    f"def step_{n}(value):\n    scale = {300 + n}\n    return value * scale\n\n\n" for n in range(90)
)
PROSE = "\n\n".join(f"The crew reached camp {n} on foot. They rested there for a while." for n in range(90))
OTHER = "\n".join(f"blk{n}@{7000 + n}~ok" for n in range(300))
LOG = "\n".join(f"2026-01-01 10:00:{n % 60:02} INFO worker {n} done in {1000 + n * 7}ms" for n in range(400))


def results(answer):
    return [message.text for message in answer.request.messages if message.role == "tool"]


def called(*uses):
    """A request from (tool, arguments, result) triples."""
    messages = [Message("user", "Do the task")]
    for number, (tool, arguments, text) in enumerate(uses):
        call = ToolCall(f"call_{number}", tool, json.dumps(arguments))
        messages += [Message("assistant", calls=(call,)), Message("tool", text, call_id=call.id)]
    return Request(tuple(messages))


def replayed(router, original, **fields):
    """The records of one replayed turn."""
    return list(replay([Exchange(id="r1", original=original, compressed=None, **fields)], router))
