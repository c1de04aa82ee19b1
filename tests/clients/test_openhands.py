"""The real OpenHands SDK, offline: what is rebuilt is what the provider received."""

import itertools
from pathlib import Path

import pytest

from headroom_probes.records.model import Exchange
from tests import provider
from tests.clients.programs import INSTALLED, Program
from tests.clients.scenarios import _OVERSIZED, _PORT, _Model
from tests.clients.test_more_clients import conversation, usual_records

pytestmark = pytest.mark.slow
COMMAND = [INSTALLED.with_name("openhands") / "bin/python", Path(__file__).with_name("openhands_agent.py")]
OFFLINE = {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "DO_NOT_TRACK": "1", "ANONYMIZED_TELEMETRY": "false"}


def shell(command):
    return "terminal", {"command": command}


def steps(client, model):
    def echo(word):
        return model.plan(word, [shell(f"echo {word}")])

    (file := client.project / "table.txt").write_text("naïve row of the table\n" * 4000)
    views = [("file_editor", {"command": "view", "path": path}) for path in (str(file), f"{file}.old")]
    invalid = [*views, ("no_such_tool", {}), ("terminal", "{torn"), shell("echo last")]
    task = "task", {"prompt": echo("subagent"), "subagent_type": "looker"}
    first = [shell(_PORT), shell("echo café >&2; false")], [shell(_OVERSIZED)], invalid, [task]
    return [
        model.plan("first", *first, [("finish", {"message": "Finished."})]),
        *("/resume", echo("resumed"), f"/reject {echo('rejected')}", "/fork", echo("forked")),
        *("/condense", echo("condensed"), "/condense", echo("again"), "/rewind", echo("rewound")),
    ]


def joined_as_sent(request):
    """The SDK sends neighbouring user messages as the parts of one. We keep a summary apart."""
    for role, group in itertools.groupby(conversation(request), lambda message: message[0]):
        messages = list(group)
        yield "\n".join(message[1] for message in messages) if role == "user" else messages


def test_the_usual_folder_gives_every_message_that_was_sent(tmp_path, monkeypatch):
    model = _Model()
    with provider.provider(default=model) as mock:
        client = Program(tmp_path, mock.url)
        client.start([*COMMAND, mock.url, *steps(client, model)], OFFLINE)
    turns = usual_records(client, monkeypatch)
    assert [record for record in turns if not isinstance(record, Exchange)] == []
    # The conversation that was forked ends on a result, which was sent only in the fork.
    turns = [turn for turn in turns if turn.reply]
    assert (len(turns), len(model.turns), len(model.summarised)) == (18, 18, 2)
    rebuilt = {turn.reply.text: turn for turn in turns}
    for sent in model.turns:
        turn = rebuilt[sent.reply.text]
        assert list(joined_as_sent(turn.original)) == list(joined_as_sent(sent.request)), sent.reply.text
        assert turn.original.messages[0] == sent.request.messages[0]
        assert [call.id for call in turn.reply.calls] == [call.id for call in sent.reply.calls]
        assert (turn.model, turn.reply.usage) == ("openai/m", sent.reply.usage)
    results = "".join(m.text for sent in model.turns for m in sent.request.messages if m.role == "tool")
    for text in ("output has been saved to", "Task ID", "Action rejected", "An error occurred"):
        assert text in results
