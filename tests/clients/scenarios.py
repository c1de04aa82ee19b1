"""Drives each real client through parallel calls, an oversized result, a subagent, a resume, a fork and a
compaction. The `client_run` fixture gives each run to any test that wants real transcripts.
"""

import itertools
import json
import re
from collections import deque
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from headroom_probes.records.model import Reply, Request, ToolCall, Usage
from headroom_probes.records.text.tokens import estimate_tokens
from tests import provider, wire
from tests.clients.programs import ClaudeCode, Codex, GeminiCli

SUMMARY = "<summary><state_snapshot>The service listens on port 8080.</state_snapshot></summary>"
_ASKS_FOR_SUMMARY = re.compile(
    r"detailed summary|CONTEXT CHECKPOINT|<state_snapshot>`? ?(?:you|based|\.)"
    r"|Now summarize|Summarize this session"
)
_PLAN = re.compile(r"Follow plan (\w+)")
_PORT, _FAILURE = "echo port=8080", "echo 'error: no rule for café' >&2; exit 3"
_OVERSIZED = "seq -f 'row %g of the naïve ☕ table' 9000"


class Turn(NamedTuple):
    request: Request
    reply: Reply


class Run(NamedTuple):
    transcripts: Path
    turns: list[Turn]
    """What the provider received and answered, apart from the requests for a summary."""
    summarised: list[Request]


class _Model:
    """Gives the next step of the plan that the latest prompt names. No two of its replies have one text."""

    def __init__(self):
        self.plans, self.turns, self.summarised = {}, [], []
        self._numbers = itertools.count(1)

    def plan(self, name, *steps):
        """Each step is a list of `(tool, arguments)`. Gives the prompt that starts the plan."""
        self.plans[name] = deque(steps)
        return f"Follow plan {name} now."

    def __call__(self, received):
        request = received.request
        prompts = [message.text for message in request.messages if message.role == "user"]
        if _ASKS_FOR_SUMMARY.search(prompts[-1]):
            self.summarised.append(request)
            return SUMMARY
        # Codex marks a subagent's task as encrypted, which only the provider reads.
        prompts += [str(item) for item in received.body.get("input", ()) if item["type"] == "agent_message"]
        names = _PLAN.findall("\n".join(prompts))
        steps = self.plans[names[-1]] if names else ()
        return self.reply(request, steps.popleft() if steps else ())

    def reply(self, request, step):
        number = next(self._numbers)
        calls = tuple(
            ToolCall(f"call_{number}_{at}", tool, given if isinstance(given, str) else json.dumps(given))
            for at, (tool, given) in enumerate(step)
        )
        texts = [message.text for message in request.messages] + [t.definition for t in request.tools or ()]
        reply = Reply(f"Reply {number}.", calls, Usage(sum(map(estimate_tokens, texts)), number, 80))
        self.turns.append(Turn(request, reply))
        return reply


def _claude_code(client, model):
    def shell(command):
        return "Bash", {"command": command}

    def agent(kind):
        prompt = model.plan(kind.replace("-", "_"), [shell(f"echo {kind} subagent")])
        return "Agent", {"description": "Look", "subagent_type": kind, "prompt": prompt}

    first = [shell(_PORT), shell(_FAILURE)], [shell(_OVERSIZED)]
    loading = [("ToolSearch", {"query": "select:NotebookEdit,CronList"})]
    session = client.run(model.plan("first", *first, loading, [agent("general-purpose")], [agent("fork")]))
    client.run(model.plan("resumed", [shell("echo resumed")]), "--resume", session)
    client.run(model.plan("forked", [shell("echo forked")]), "--resume", session, "--fork-session")
    client.run("/compact", "--resume", session)
    client.run(model.plan("compacted", [shell("echo compacted")]), "--resume", session)


def _codex(client, model):
    def shell(command):
        options = json.dumps({"cmd": command, "max_output_tokens": 100_000, "login": False})
        script = f"text((await tools.exec_command({options})).output)"
        return "exec", f'// @exec: {{"max_output_tokens": 100000}}\n{script}'

    task = {"task_name": "look", "message": model.plan("subagent", [shell("echo subagent")])}
    agent = [("collaboration.spawn_agent", task)], [("collaboration.wait_agent", {})]
    thread = client.run(model.plan("first", [shell(_PORT), shell(_FAILURE)], [shell(_OVERSIZED)], *agent))
    client.run("resume", thread, model.plan("resumed", [shell("echo resumed")]))
    fork = client.run("fork", thread, model.plan("forked", [shell("echo forked")]))
    client.run("fork", fork, model.plan("forked_again", [shell("echo forked again")]))
    prompt = model.plan("compacted", [shell("echo compacted")])
    client.run("--config=model_auto_compact_token_limit=20000", "resume", thread, prompt)


def _gemini_cli(client, model):
    def shell(command):
        return "run_shell_command", {"command": command}

    report = [("complete_task", {"result": {"response": "Looked."}})]
    task = {"agent_name": "generalist", "prompt": model.plan("subagent", [shell("echo subagent")], report)}
    first = [shell(_PORT), shell(_FAILURE)], [shell(_OVERSIZED)], [("invoke_agent", task)]
    session = client.run(model.plan("first", *first))
    # Enough output for it to collapse the older results, which it writes as a patch.
    bulk = [[shell(f"seq -f 'batch {batch} row %g' 1900")] for batch in range(12)]
    client.run(model.plan("resumed", *bulk), "--resume", session)
    (file,) = client.transcripts.glob("*.jsonl")
    client.run(model.plan("forked", [shell("echo forked")]), "--session-file", file)
    client.settings["model"] = {"compressionThreshold": 0.03}
    client.run(model.plan("compacted", [shell("echo compacted")]), "--resume", session)


SCENARIOS = {
    "claude-code": (ClaudeCode, _claude_code),
    "codex": (Codex, _codex),
    "gemini-cli": (GeminiCli, _gemini_cli),
}


def drive(name, folder):
    program, scenario = SCENARIOS[name]
    model = _Model()
    forms = {"anthropic": _anthropic, "openai-responses": _responses}
    with patch.dict(provider._FORMS, forms), provider.provider(default=model) as mock:
        client = program(folder, mock.url)
        scenario(client, model)
    return Run(client.transcripts, model.turns, model.summarised)


def _anthropic(reply, model, **_):
    """Claude Code takes replies with one id for one reply."""
    whole, events = wire.anthropic(reply, model)
    events[0]["message"]["id"] = whole["id"] = f"msg_{reply.usage.output_tokens}"
    return whole, events


def _responses(reply, model, **_):
    """Codex's tools stand in namespaces, and `exec` takes free text."""
    whole, events = wire.responses(reply, model, f"resp_{reply.usage.output_tokens}")
    for item in whole["output"]:
        if item["type"] == "message":
            item["id"] = f"msg_{reply.usage.output_tokens}"
        elif item["name"] == "exec":
            item.update(type="custom_tool_call", input=item.pop("arguments"))
        elif "." in item["name"]:
            item["namespace"], item["name"] = item["name"].split(".")
    return whole, [event for event in events if event["type"].endswith(("created", "item.done", "completed"))]
