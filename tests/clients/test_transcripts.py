"""What is rebuilt from a real client's transcripts is what the provider received from it."""

import json

import pytest

from headroom_probes.records.importers.repeats import without_repeats
from headroom_probes.records.importers.sources import read
from headroom_probes.records.model import Exchange, Gap
from headroom_probes.records.protocols.calls import canonical
from tests.clients.programs import PINS
from tests.clients.scenarios import SCENARIOS

pytestmark = pytest.mark.slow
every_client = pytest.mark.parametrize("name", SCENARIOS)


def rebuilt(run):
    """Each turn that the provider saw, beside the exchange that was read for it."""
    turns = [r for r in without_repeats(read(run.transcripts)) if isinstance(r, Exchange) and r.reply]
    assert sorted(turn.reply.text for turn in turns) == sorted(sent.reply.text for sent in run.turns)
    by_reply = {turn.reply.text: turn for turn in turns}
    return [(sent, by_reply[sent.reply.text]) for sent in run.turns]


def calls_and_results(request):
    return [
        [(call.id, call.name, canonical(call.arguments)) for call in message.calls]
        or (message.call_id, message.is_error, message.text)
        for message in request.messages
        if message.calls or message.role == "tool"
    ]


def results(run):
    return {m.text for turn in run.turns for m in turn.request.messages if m.role == "tool"}


@every_client
def test_every_request_holds_the_calls_and_results_that_were_sent(client_run, name):
    for sent, turn in rebuilt(client_run(name)):
        assert calls_and_results(turn.original) == calls_and_results(sent.request), sent.reply.text


@pytest.mark.parametrize(
    ("name", "shortened"),
    [
        ("claude-code", ["<persisted-output>", "Fork started"]),
        ("codex", ["tokens truncated", "aborted"]),
        ("gemini-cli", ["Output too large", "Tool output collapsed"]),
    ],
)
def test_the_client_went_through_every_scenario(client_run, name, shortened):
    run = client_run(name)
    for text in ["port=8080", "no rule for café", "subagent", "forked", "compacted", *shortened]:
        assert any(text in result for result in results(run)), text
    assert len(run.turns[0].reply.calls) == 2
    assert run.summarised
    after_compaction = rebuilt(run)[-1][1].original
    assert any("listens on port 8080" in message.text for message in after_compaction.messages)
    assert len(calls_and_results(after_compaction)) == 2


@every_client
def test_every_turn_has_its_usage_its_time_and_its_client(client_run, name):
    pins = json.loads(PINS.read_text())["dependencies"]
    # Gemini CLI does not write its version down.
    version = next(
        (pin for package, pin in pins.items() if package.endswith(name) and "gemini" not in name), ""
    )
    for sent, turn in rebuilt(client_run(name)):
        assert turn.reply.usage == sent.reply.usage
        assert (turn.client, turn.client_version) == (name, version)
        assert turn.time > 0


@every_client
def test_nothing_is_unknown_or_at_odds_with_the_usage(client_run, name):
    reasons = {record.reason for record in read(client_run(name).transcripts) if isinstance(record, Gap)}
    assert [
        reason for reason in reasons if not reason.startswith(("passed over", "a turn that was copied"))
    ] == []


def test_codex_requests_are_rebuilt_whole(client_run):
    for sent, turn in rebuilt(client_run("codex")):
        assert (turn.original.messages, turn.original.tools) == (sent.request.messages, sent.request.tools)


def test_claude_code_requests_have_the_tools_that_were_sent(client_run):
    for sent, turn in rebuilt(client_run("claude-code")):
        # The placeholder is a deferred tool that is never loaded, so the model does not see it.
        offered = {tool for tool in sent.request.tools if tool.name != "DeferredToolPlaceholder"}
        assert set(turn.original.tools) == offered, sent.reply.text


@pytest.mark.parametrize(
    ("name", "known", "renamed"),
    [("codex", "fallback_token_limit_override", "limit"), ("gemini-cli", '"updates"', '"changes"')],
)
def test_the_usage_shows_a_change_of_format(client_run, tmp_path, name, known, renamed):
    for file in client_run(name).transcripts.rglob("*.jsonl"):
        (tmp_path / file.name).write_text(file.read_text().replace(known, renamed))
    assert any("far fewer tokens" in record.reason for record in read(tmp_path) if isinstance(record, Gap))
