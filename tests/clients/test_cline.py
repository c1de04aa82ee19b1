"""The real Cline CLI, offline, in version 3 and in version 2, which stores tasks as the extension does."""

import json
import re

import msgspec
import pytest

from headroom_probes.records.model import Exchange
from tests import provider
from tests.clients.programs import INSTALLED, KEY, Program
from tests.clients.scenarios import _FAILURE, _OVERSIZED, _PORT, _Model
from tests.clients.test_more_clients import conversation, usual_records

pytestmark = pytest.mark.slow
OFFLINE = {
    "CLINE_NO_AUTO_UPDATE": "1",
    "CLINE_TELEMETRY_DISABLED": "1",
    "CLINE_SESSION_BACKEND_MODE": "local",
}


def tables(client, number, rows, width=1):
    for at in range(number):
        (client.project / f"table{at}").write_text(f"naïve {'row ' * width}{at} of the table\n" * rows)
    return [str(client.project / f"table{at}") for at in range(number)]


def cline_3(client, prompt):
    # The `cline` package of version 3 only starts this binary, and needs a newer Node.js to be installed.
    program = min(INSTALLED.glob("@cline/cli-*/bin/cline"))
    settings = {"provider": "openai-compatible", "apiKey": KEY, "model": "m", "baseUrl": f"{client.url}/v1"}
    entry = {"settings": settings | {"contextWindow": 100_000}, "updatedAt": "2026-01-01T00:00:00.000Z"}
    saved = {"version": 1, "lastUsedProvider": "openai-compatible", "providers": {"openai-compatible": entry}}
    (client.home / ".cline/data").mkdir(parents=True)
    client.configure(".cline/data/settings/providers.json", json.dumps(saved))
    client.start([program, "--json", "--act", "--auto-approve=true", "--compaction=agentic", prompt], OFFLINE)


def shell(command):
    return "run_commands", {"commands": [command]}


def read_files(path, **lines):
    return [("read_files", {"files": [{"path": path, **lines}]})]


def test_version_3_gives_every_message_that_was_sent(tmp_path, monkeypatch):
    model = _Model()
    with provider.provider(default=model) as mock:
        client = Program(tmp_path, mock.url)
        first, *others = tables(client, 5, 1400)
        agent = "spawn_agent", {"systemPrompt": "Look.", "task": model.plan("sub", [shell("echo sub")])}
        long = [shell(_OVERSIZED), shell("printf x; printf '😀%.0s' $(seq 5000)"), ("no_such_tool", {})]
        again = read_files(first), read_files(first, start_line=1, end_line=5), read_files(first)
        steps = [shell(_PORT), shell(_FAILURE)], long, [agent], read_files(first), *again
        cline_3(client, model.plan("first", *steps, *map(read_files, others)))
    turns = usual_records(client, monkeypatch)
    assert [record for record in turns if not isinstance(record, Exchange)] == []
    assert (len(turns), len(model.summarised)) == (len(model.turns), 1)
    rebuilt = {turn.reply.text: turn for turn in turns}
    for sent in model.turns:
        turn = rebuilt[sent.reply.text]
        assert conversation(turn.original) == conversation(sent.request), sent.reply.text
        assert (turn.model, turn.client_version, turn.reply.usage) == ("m", "3.0.76", sent.reply.usage)
    assert rebuilt["Reply 1."].original.messages[0] == model.turns[0].request.messages[0]
    assert rebuilt[model.turns[-1].reply.text].original.messages[1].compaction == "summary"
    assert len({turn.session for turn in turns}) == 2
    results = "".join(m.text for sent in model.turns for m in sent.request.messages if m.role == "tool")
    assert "[outdated" in results and "...[truncated" in results


class _Persistent(_Model):
    """Keeps to its plan when the prompt is gone, and writes its calls as text if it is given no tools."""

    def __init__(self, *steps):
        super().__init__()
        self.steps = list(steps)

    def __call__(self, received):
        request = received.request
        if '"summarize_task"' in request.messages[-1].text:
            step = [("summarize_task", {"context": "The service listens on port 8080."})]
        else:
            step = self.steps.pop(0) if self.steps else [("attempt_completion", {"result": "Done."})]
        reply = self.reply(request, step)
        if request.tools:
            return reply
        fields = ["".join(f"<{key}>{value}</{key}>" for key, value in given.items()) for _, given in step]
        calls = [f"<{tool}>{inside}</{tool}>" for (tool, _), inside in zip(step, fields, strict=True)]
        return msgspec.structs.replace(reply, text="\n".join([reply.text, *calls]), calls=())


def words(request):
    """The text that was sent, less what marks calls and results, which we read as messages of their own."""
    marks = r"(?m)<(execute_command|read_file)>.*</\1>|^\[\w+ for .*\] Result:$|^result missing$"
    return re.sub(marks, "", "\n".join(m.text for m in request.messages if m.role != "system")).split()


@pytest.mark.parametrize(
    ("name", "options", "shortened"),
    [("m", [], "file read has been removed"), ("gpt-5", ["--auto-condense"], "listens on port 8080")],
)
def test_version_2_gives_all_the_text_that_was_sent(tmp_path, monkeypatch, name, options, shortened):
    def command(text):
        return "execute_command", {"command": text, "requires_approval": "false"}

    model = _Persistent([command(_PORT), command(_FAILURE)], [command(_OVERSIZED)])
    with provider.provider(default=model) as mock:
        client = Program(tmp_path, mock.url)
        first, *others = tables(client, 8, 1000, width=12)
        reads = [[("read_file", {"path": path})] for path in (first, *others)]
        model.steps += [reads[0], [command(f"touch {first}")]] * 2 + reads
        state = {"telemetrySetting": "disabled", "enableCheckpointsSetting": False}
        state |= {"nativeToolCallEnabled": name != "m", "enableParallelToolCalling": True}
        (client.home / ".cline").mkdir()
        client.configure(".cline/data/globalState.json", json.dumps(state))
        program = ["node", INSTALLED / "cline/dist/cli.mjs"]
        client.start(
            [*program, "auth", "-p", "openai", "-k", KEY, "-m", name, "-b", f"{mock.url}/v1"], OFFLINE
        )
        client.start([*program, "--json", "--yolo", *options, "Look."], OFFLINE)
    turns = usual_records(client, monkeypatch)
    assert [record for record in turns if not isinstance(record, Exchange)] == []
    for sent, turn in zip(model.turns, turns, strict=True):
        assert words(turn.original) == words(sent.request), sent.reply.text
        assert (turn.model, turn.reply.usage) == (name, sent.reply.usage)
        messages = turn.original.messages
        assert [m.call_id for m in messages if m.role == "tool"] == [c.id for m in messages for c in m.calls]
    for sent, turn in zip(model.turns[:-1], turns, strict=False):
        made = [
            [(call.name, json.loads(call.arguments)) for call in each.reply.calls] for each in (sent, turn)
        ]
        assert made[0] == made[1]
    texts = "".join(message.text for sent in model.turns for message in sent.request.messages)
    assert shortened in texts and "Some previous conversation history" in texts
