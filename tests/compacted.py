"""A small working session, and the ways in which it can be compacted."""

import itertools
import json

from headroom_probes.records.model import Exchange, Message, Reply, Request, ToolCall

OPENING = "This session is being continued from a previous conversation that ran out of context.\n\n"
POINTER = "\n\nIf you need specific details, read the full transcript at: /home/dev/.claude/projects/s.jsonl"
TASK = (
    "Move the billing service to port 8443. Keep the timeout at 30 seconds, and do not touch legacy_ledger."
)
FAILURE = "FAILED tests/test_refund.py::test_partial_refund - AssertionError: totals differ"
SETTINGS = "listen_port = 8080\npool_size = 250\nlog_file = /var/log/billing/app.log\n"
FAITHFUL = """The user wants billing on port 8443, with a thirty-odd second budget: the timeout stays 30s.
`legacy_ledger` must not be touched. I edited src/billing/server.py. The pool size is 250.
test_partial_refund is still failing, because the totals differ."""

_numbers = itertools.count()


def step(tool, result, *, is_error=False, **arguments):
    call = ToolCall(f"call_{next(_numbers)}", tool, json.dumps(arguments))
    return [Message("assistant", calls=(call,)), Message("tool", result, call_id=call.id, is_error=is_error)]


def read_settings(text=SETTINGS):
    return step("Read", text, file_path="/app/config/billing.toml")


def edit(file="/app/src/billing/server.py"):
    return step("Edit", "Updated.", file_path=file, old_string="8080", new_string="8443")


def run_tests(output=FAILURE, command="pytest tests"):
    return step("Bash", output, is_error="FAILED" in output, command=command)


def work(task=TASK):
    return [Message("user", task), *read_settings(), *edit(), *run_tests()]


def turns(messages, start=0, **fields):
    """An exchange for each reply from `start` on, and one for a last request that has none."""
    fields = {"mode": "capture", "session": "s", "model": "claude-sonnet-4-5", **fields}
    ends = [at for at in range(start, len(messages)) if messages[at].role == "assistant"]
    for end in ends + [len(messages)] * (messages[-1].role != "assistant"):
        reply = Reply(messages[end].text, messages[end].calls) if end < len(messages) else None
        original = Request(tuple(messages[:end]))
        yield Exchange(id=f"r{next(_numbers)}", original=original, compressed=None, reply=reply, **fields)


def compacted(summary, history=None, later=(), **fields):
    after = [Message("user", OPENING + summary), *later, Message("assistant", "Going on.")]
    return [*turns(history or work(), **fields), *turns(after, **fields)]
