"""One conversation through the real recorder, captured and then in line, against a provider that bills it."""

import copy
import random

import httpx
import pytest

from headroom_probes.analyzer import analyze
from headroom_probes.benchmarks.demo.server import serving
from headroom_probes.benchmarks.replay.turns import replay, write_recording
from headroom_probes.compressors.baselines import Mask, Truncate
from headroom_probes.recorder.launch import launch
from headroom_probes.records.importers.sources import read
from tests.analyzer.impact.cost.anthropic_billing import MODEL, BillingProvider

STEPS = 30
BREAKPOINT = {"cache_control": {"type": "ephemeral"}}
TOOLS = [{"name": "bash", "description": "Runs a command.", "input_schema": {"type": "object"}}]
SYSTEM = [{"type": "text", "text": "Work carefully, and check each step. " * 200, **BREAKPOINT}]


def write_reply(body):
    step = len(body["messages"]) // 2
    if step == STEPS:
        return [{"type": "text", "text": "Done."}]
    return [{"type": "tool_use", "id": f"toolu_{step}", "name": "bash", "input": {"command": f"make {step}"}}]


def output(step):
    rng = random.Random(step)
    words = ("compiling", "linking", "the", "module", "cache", "done", "for", "target")
    return "\n".join(" ".join(rng.choices(words, k=9)) for _ in range(rng.choice((3, 20, 60, 150))))


def billed(folder, options):
    """Runs the agent through the recorder. Like Claude Code, it puts a breakpoint on its last block."""
    provider = BillingProvider(write_reply)
    messages = [{"role": "user", "content": [{"type": "text", "text": "Build everything."}]}]
    with (
        serving(provider) as url,
        launch(folder, [url], options=options) as recorder,
        httpx.Client(trust_env=False, headers={"anthropic-version": "2023-06-01"}, timeout=60) as client,
    ):
        for step in range(STEPS + 1):
            sent = copy.deepcopy(messages)
            sent[-1]["content"][-1] |= BREAKPOINT
            body = {"model": MODEL, "max_tokens": 99, "tools": TOOLS, "system": SYSTEM, "messages": sent}
            reply = client.post(f"{recorder.urls[0]}/v1/messages", json=body).raise_for_status().json()
            result = {"type": "tool_result", "tool_use_id": f"toolu_{step}", "content": output(step)}
            messages.append({"role": "assistant", "content": reply["content"]})
            messages.append({"role": "user", "content": [result]})
    return provider.billed


@pytest.fixture(scope="module")
def capture(tmp_path_factory):
    folder = tmp_path_factory.mktemp("capture")
    return folder, billed(folder, {"probes_capture": True})


@pytest.mark.parametrize(
    ("name", "compressor", "keeps_cache"), [("truncate", Truncate(), True), ("mask:10", Mask(10), False)]
)
def test_predicted_and_billed_savings_agree_within_two_points(
    capture, tmp_path, name, compressor, keeps_cache
):
    captured, before = capture
    after = billed(tmp_path / "live", {"probes_compressor": name})
    write_recording(replay(read(captured), compressor), tmp_path / "replay")
    replayed, live = (analyze(tmp_path / each, jobs=1).report.cost for each in ("replay", "live"))
    print(f"{name}: billed {1 - after / before:.2%}", [f"{c.saved / c.before:.2%}" for c in (replayed, live)])

    assert (after < before) == keeps_cache
    assert (replayed.before, live.after) == pytest.approx((before, after))
    for cost in (replayed, live):
        assert cost.saved / cost.before == pytest.approx(1 - after / before, abs=0.02)
        assert (cost.basis, cost.cache_breaks == 0) == ("usage", keeps_cache)
