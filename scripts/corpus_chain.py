"""Sends saved conversations through the recorder and the real Headroom proxy, offline, and reports on them.

    python -m scripts.corpus_chain CONVERSATIONS --output DIR

CONVERSATIONS is a folder of JSON files, each a list of OpenAI chat messages or an object with `messages`.
They take turns at the `openai` and `anthropic` clients, whole and streaming. A scripted provider answers with
what the model said next. It needs the `ci` dependency group.
"""

import argparse
import itertools
import json
import math
import subprocess
import sys
from pathlib import Path

from headroom_probes.records.model import Reply, ToolCall
from tests.headroom_proxy import recorded_headroom
from tests.provider import provider
from tests.recorder.agent import ROUTES, ask


def load(file):
    try:
        data = json.loads(file.read_bytes())
        messages = data["messages"] if isinstance(data, dict) else data
        if not any([message["role"] == "tool" for message in messages]):  # noqa: C419 - each needs a role
            raise ValueError("it has no tool result")
    except (OSError, ValueError, KeyError, TypeError) as error:
        print(f"Passed over {file}, which is not a conversation: {error}", file=sys.stderr)
        return None
    # Anthropic wants the user to speak first, and some logs leave the task out.
    opening = [{"role": "user", "content": "Go on."}] if messages[0]["role"] == "assistant" else []
    return opening + messages


def turns(messages, most):
    """Up to `most` evenly spaced requests, the last included, each with the reply that followed it."""
    ends = [at for at, message in enumerate(messages) if message["role"] == "assistant"]
    ends += [] if messages[-1]["role"] == "assistant" else [len(messages)]
    for end in reversed(ends[:: -math.ceil(len(ends) / most)]):
        said = messages[end] if end < len(messages) else {"content": "Done."}
        calls = tuple(ToolCall(call["id"], **call["function"]) for call in said.get("tool_calls") or ())
        yield messages[:end], Reply(said.get("content") or "", calls)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("conversations", type=Path)
    parser.add_argument("--output", type=Path, required=True, help="the folder to record to")
    parser.add_argument("--requests", type=int, default=3, help="the most for a conversation (default: 3)")
    parser.add_argument("--mode", choices=("token", "cache"), default="token", help="Headroom's mode")
    options = parser.parse_args()
    if options.requests < 1:
        parser.error("--requests must be 1 or more")
    files = sorted(options.conversations.rglob("*.json"))
    found = {file: messages for file in files if (messages := load(file))}
    if not found:
        parser.error(f"no conversations in {options.conversations}")

    sent = 0
    with provider() as mock, recorded_headroom(options.output, mock.url, "--mode", options.mode) as url:
        for (file, messages), (client, stream) in zip(found.items(), itertools.cycle(ROUTES)):
            session = file.relative_to(options.conversations).with_suffix("").as_posix()
            print(f"{session}: {client}{', streaming' if stream else ''}", file=sys.stderr)
            tools = sorted({c["function"]["name"] for m in messages for c in m.get("tool_calls") or ()})
            for history, reply in turns(messages, options.requests):
                mock.default = reply
                ask(client, url, history, session=session, stream=stream, tools=tools)
                mock.received.clear()
                sent += 1
    print(f"Sent {sent} requests of {len(found)} conversations.", file=sys.stderr)
    return subprocess.call([sys.executable, "-m", "headroom_probes.cli", "analyze", options.output])


if __name__ == "__main__":
    sys.exit(main())
