"""Models that need another API or a signature, and what is paid before a refusal shows."""

import pytest

from headroom_probes.benchmarks.asking.providers import DEFAULT_MODELS
from headroom_probes.benchmarks.tiers.sources.tool_outputs import tool_outputs
from headroom_probes.records.model import Reply
from tests import provider, wire
from tests.benchmarks.tiers.scripted import reader

CASES = tool_outputs(8)
CHAT, RESPONSES = "/v1/chat/completions", "/v1/responses"


@pytest.fixture
def quick(bench, model):
    def run(*options):
        model.default = reader(CASES, retrieves=True)
        outcome = bench("quick", *options)
        assert (outcome.first["passed_cases"], outcome.first["unmeasured_cases"]) == (8, 0), outcome.stdout
        assert outcome.first["retrievals"]
        return [received.path for received in model.received]

    return run


@pytest.mark.parametrize(
    "name, path",
    [("gpt-6-luna", RESPONSES), ("gpt-6.2-sol", RESPONSES), ("gpt-4o-mini", CHAT), ("gpt-35-turbo", CHAT)],
)
def test_both_arms_go_through_the_api_that_the_model_needs(quick, name, path):
    assert set(quick("--model", name)) == {path}


def test_the_default_model_has_a_price_and_is_not_stored_or_left_to_reason(quick, model):
    quick("--budget", 1)
    asked = {(r.body["model"], r.body["store"], r.body["reasoning"]["effort"]) for r in model.received}
    assert asked == {(DEFAULT_MODELS["openai"], False, "none")}


def test_a_gateways_own_name_for_such_a_model_moves_both_arms_to_responses(quick, model, monkeypatch):
    refusal = provider.chat_refusal
    monkeypatch.setattr(provider, "chat_refusal", lambda body: refusal(body | {"model": "gpt-6-luna"}))
    quick("--model", "team-default")
    originals = {r.request.messages[-1].text for r in model.received if r.path == RESPONSES}
    assert originals >= {case.context for case in CASES}


def test_a_gateway_with_no_responses_route_is_asked_through_chat(quick, monkeypatch):
    detect = provider.detect
    monkeypatch.setattr(provider, "detect", lambda path: None if path == RESPONSES else detect(path))
    assert quick("--model", "gpt-5.2", "--concurrency", 1)[:2] == [RESPONSES, CHAT]


def test_gemini_gets_a_signature_on_the_made_up_call_and_its_own_back(quick, model, monkeypatch):
    def signing(reply, name):
        whole, events = wire.chat(reply, name)
        for call in whole["choices"][0]["message"].get("tool_calls", ()):
            call["extra_content"] = {"google": {"thought_signature": "its own"}}
        return whole, events

    monkeypatch.setitem(provider._FORMS, "openai", signing)
    quick("--model", "gemini-3-flash")
    longest = max((received.body["messages"] for received in model.received), key=len)
    calls = [call for message in longest for call in message.get("tool_calls", ())]
    signatures = [call["extra_content"]["google"]["thought_signature"] for call in calls]
    assert signatures == ["skip_thought_signature_validator", "its own"]


def test_only_two_cases_are_paid_for_when_compressed_requests_are_refused(bench, model):
    contexts = {case.context for case in CASES}
    model.default = lambda got: "x" if got.request.messages[-1].text in contexts else Reply(status=400)
    outcome = bench("quick", "--compressor", "truncate:0.5")
    assert (outcome.first["verdict"], outcome.first["unmeasured_cases"]) == ("unmeasured", 8)
    assert (outcome.saved["spend"]["calls"], len(model.received)) == (2, 4)
    assert "the first compressed requests were refused: HTTP 400" in outcome.first["reason"]
