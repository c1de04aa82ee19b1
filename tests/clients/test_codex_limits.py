"""The real Codex with a model that it does not know, whose results it limits in bytes."""

from unittest.mock import patch

import pytest

from headroom_probes.records.importers.sources import read
from headroom_probes.records.model import Gap
from tests import provider
from tests.clients.programs import Codex
from tests.clients.scenarios import _OVERSIZED, Run, _Model, _responses
from tests.clients.test_transcripts import calls_and_results, rebuilt

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("package", "notice"),
    [("@openai/codex", "tokens truncated"), ("codex-with-turn-limits", "chars truncated")],
)
def test_results_are_cut_as_they_were_sent(tmp_path, package, notice):
    model = _Model()
    command = "exec_command", {"cmd": _OVERSIZED, "max_output_tokens": 100_000, "login": False}
    # The shell tool may cut its own output. The error for an unknown tool is always stored whole.
    unknown = "é☕" * 9000, {}
    with (
        patch.dict(provider._FORMS, {"openai-responses": _responses}),
        provider.provider(default=model) as mock,
    ):
        client = Codex(tmp_path, mock.url)
        client.package = package
        thread = client.run("--model=unknown", model.plan("first", [command, unknown]))
        client.run("--model=unknown", "resume", thread, model.plan("resumed"))
    output, error = (message.text for message in model.turns[-1].request.messages if message.role == "tool")
    assert "chars truncated" in output
    assert notice in error
    for sent, turn in rebuilt(Run(client.transcripts, model.turns, [])):
        assert calls_and_results(turn.original) == calls_and_results(sent.request)
    assert [record for record in read(client.transcripts) if isinstance(record, Gap)] == []
