"""The real opencode, Copilot CLI and pi, offline: what is rebuilt is what the provider received."""

import json

import pytest

from headroom_probes.records.importers.repeats import without_repeats
from headroom_probes.records.importers.selection import select_sources
from headroom_probes.records.importers.sources import read_source
from headroom_probes.records.model import Exchange
from headroom_probes.records.protocols.calls import canonical
from tests import provider
from tests.cli.test_replay_sources import VARIABLES
from tests.clients.programs import INSTALLED, KEY, Program
from tests.clients.scenarios import _Model

pytestmark = pytest.mark.slow


def shell(command):
    return "bash", {"command": command, "description": "Look"}


FIRST = [shell("sleep 0.3; echo port=8080"), shell("echo café >&2; exit 3")], [shell("seq 40000")]


def opencode(client, model):
    options = {"baseURL": f"{client.url}/v1", "apiKey": KEY}
    settings = {"model": "scripted/m", "permission": "allow", "share": "disabled", "snapshot": False}
    settings["provider"] = {
        "scripted": {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"m": {}}}
    }
    variables = {"OPENCODE_CONFIG_CONTENT": json.dumps(settings), "npm_config_offline": "true"}
    for feature in ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"):
        variables[f"OPENCODE_DISABLE_{feature}"] = "1"
    program = min(INSTALLED.glob("opencode-*-*/bin/opencode"))
    task = {
        "description": "Look",
        "subagent_type": "general",
        "prompt": model.plan("sub", [shell("echo sub")]),
    }
    client.start([program, "run", "--title=t", model.plan("first", *FIRST, [("task", task)])], variables)
    client.start(
        [program, "run", "--continue", "--fork", model.plan("fork", [shell("echo fork")])], variables
    )


def copilot_cli(client, model):
    variables = {"COPILOT_OFFLINE": "true", "COPILOT_AUTO_UPDATE": "false", "COPILOT_MODEL": "m"}
    variables |= {"COPILOT_PROVIDER_BASE_URL": f"{client.url}/v1", "COPILOT_PROVIDER_API_KEY": KEY}
    command = [INSTALLED / ".bin/copilot", "--allow-all-tools"]
    task = {"description": "Look", "name": "look", "agent_type": "general-purpose", "mode": "sync"}
    task["prompt"] = model.plan("sub", [shell("echo sub")])
    client.start([*command, "-p", model.plan("first", *FIRST, [("task", task)])], variables)
    for prompt in ("/compact", model.plan("compacted", [shell("echo compacted")])):
        client.start([*command, "--continue", "-p", prompt], variables)


def pi(client, model):
    scripted = {"baseUrl": f"{client.url}/v1", "api": "openai-completions", "apiKey": KEY}
    (client.home / ".pi").mkdir()
    models = {"providers": {"scripted": scripted | {"models": [{"id": "m"}]}}}
    client.configure(".pi/agent/models.json", json.dumps(models))
    command, variables = (
        [INSTALLED / ".bin/pi", "--model", "scripted/m"],
        {"PI_OFFLINE": "1", "PI_TELEMETRY": "0"},
    )
    client.start([*command, "-p", model.plan("first", *FIRST)], variables)
    client.start([*command, "--continue", "-p", model.plan("resumed", [shell("echo resumed")])], variables)


def conversation(request):
    return [
        (m.role, m.text, m.call_id, [(call.id, call.name, canonical(call.arguments)) for call in m.calls])
        for m in request.messages
        if m.role != "system"
    ]


def usual_records(client, monkeypatch):
    monkeypatch.setenv("HOME", str(client.home))
    for variable in VARIABLES:
        monkeypatch.delenv(variable, raising=False)
    sources = select_sources([]).sources
    return list(without_repeats(record for source in sources for record in read_source(source)))


@pytest.mark.parametrize(("scenario", "requests"), [(opencode, 8), (copilot_cli, 8), (pi, 5)])
def test_the_usual_folder_gives_every_message_that_was_sent(tmp_path, monkeypatch, scenario, requests):
    model = _Model()
    with provider.provider(default=model) as mock:
        client = Program(tmp_path, mock.url)
        scenario(client, model)
    turns = usual_records(client, monkeypatch)
    assert len(select_sources([]).sources) == 1
    assert [record for record in turns if not isinstance(record, Exchange)] == []
    assert len(turns) == len(model.turns) == requests
    rebuilt = {turn.reply.text: turn for turn in turns}
    for sent in model.turns:
        turn = rebuilt[sent.reply.text]
        assert conversation(turn.original) == conversation(sent.request), sent.reply.text
        assert turn.reply.usage == (None if scenario is copilot_cli else sent.reply.usage)
