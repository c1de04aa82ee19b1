"""The real Headroom, as a library and as a server."""

import asyncio
import json

import pytest

from headroom_probes.benchmarks import (
    CompressionCase,
    CompressionFixtures,
    Floor,
    FloorPolicy,
    ReadingSolver,
    measure_compression,
)
from headroom_probes.benchmarks.replay.turns import replay
from headroom_probes.compressors import CompressorError, compress_safely, expand_safely, load_router
from headroom_probes.records.markers.definitions import MarkerSet
from headroom_probes.records.model import Exchange, Tool
from tests.builders import analyze_records, exchange, request, write_recording
from tests.compressors.samples import LOG, ROWS, replayed, results
from tests.headroom_proxy import headroom_proxy

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", params=["library", "url"])
def router(request):
    if request.param == "library":
        yield load_router("headroom")
        return
    from tests.provider import provider

    with provider() as upstream, headroom_proxy(upstream.url) as proxy:
        yield load_router(proxy.url)
        assert not upstream.received


@pytest.mark.parametrize("model", ["gpt-4o", "claude-sonnet-4-5"])
def test_it_compresses_and_its_handle_gives_the_original(router, model):
    answer = compress_safely(router, request(ROWS, LOG, task=f"Ask {model}"), model=model)
    rows, log = results(answer)
    assert not answer.failures and len(rows) < len(ROWS) and len(log) < len(LOG) / 2
    (handle,) = {marker.handle for marker in MarkerSet.builtin().added(LOG, log)} - {""}
    assert expand_safely(router, handle).text == LOG
    assert [tool.name for tool in answer.request.tools] == ["headroom_retrieve"]


def test_an_unknown_handle_is_known_to_be_missing(router):
    assert expand_safely(router, "0" * 24).text is None


def test_tool_definitions_are_shortened_as_by_the_proxy(router):
    parameters = {"type": "object", "properties": {"port": {"type": "integer", "examples": [4411]}}}
    wordy = Tool("wordy", json.dumps({"name": "wordy", "description": "Dials.", "parameters": parameters}))
    plain = Tool("plain", '{"name": "plain", "description": "Waits.", "parameters": {"type": "object"}}')
    tools = compress_safely(router, request(tools=(wordy, plain))).request.tools
    assert "port" in tools[0].definition and "4411" not in tools[0].definition
    assert tools[1] == plain


def test_a_replay_verifies_its_markers_and_keeps_history_as_sent(router):
    turns = [request(*(LOG, ROWS, "ok")[:count], task="Replay") for count in (1, 2, 3)]
    captured = [Exchange(id=str(n), original=t, compressed=None, mode="capture") for n, t in enumerate(turns)]
    report = analyze_records(replay(captured, router), jobs=1).report
    assert report.summary.changed == 2 and report.traffic.history_rewrites == 0
    assert report.by_reason["verified"] > 300 and "claimed" not in report.by_reason


def test_the_gate_recovers_through_its_handle_and_reads_its_tables(router):
    cases = [
        CompressionCase("log", "log", LOG, "When was worker 211 done?", "2477ms", True),
        CompressionCase("rows", "json", ROWS, "What is the ms of item-150?", "10550"),
    ]
    floors = FloorPolicy("1", [Floor("log", 1, 0.5), Floor("json", 1, 0.2)])
    fixtures = CompressionFixtures("real", "1", cases)
    report = asyncio.run(measure_compression(fixtures, router, ReadingSolver(router), floors=floors))
    assert [case.outcome for case in report.cases] == ["recovered", "kept"] and report.exit_code == 0


def test_a_fault_that_headroom_swallows_is_unmeasured_at_every_turn(tmp_path, monkeypatch):
    # Runs as the worker starts, and breaks the real pipeline from within.
    (tmp_path / "sitecustomize.py").write_text(
        "from headroom.transforms.pipeline import TransformPipeline\n"
        "TransformPipeline.apply = lambda *arguments, **options: 1 / 0\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    broken = load_router("headroom:kompress_model=disabled")
    assert "division by zero" in compress_safely(broken, request(LOG)).failures["call_0"]
    assert set(compress_safely(broken, request(LOG, ROWS)).failures) == {"call_0", "call_1"}


def test_an_unknown_option_is_an_error():
    with pytest.raises(CompressorError, match="no option 'ratio'"):
        load_router("headroom:ratio=0.5")


def test_forgetting_leaves_nothing_of_the_last_conversation():
    router, asked = load_router("headroom"), request(ROWS, LOG, task="Find the failure")
    fresh = compress_safely(router, asked)
    (handle,) = {marker.handle for marker in MarkerSet.builtin().added(LOG, results(fresh)[1])} - {""}
    router.forget()
    assert expand_safely(router, handle).text is None
    assert compress_safely(router, asked) == fresh
    assert expand_safely(router, handle).text == LOG


def test_the_library_warns_where_the_proxy_would_offer_no_way_back(router):
    def warns(provider):
        records = replayed(router, request(LOG, task=provider), provider=provider)
        return any("headroom-proxy" in getattr(record, "reason", "") for record in records)

    assert (warns("openai-responses"), warns("anthropic")) == (router.name == "headroom", False)


def test_an_option_that_is_ignored_gets_a_warning(router, cli, tmp_path):
    if router.name == "headroom":
        pytest.skip("the library refuses a key that it does not know")
    write_recording(tmp_path, exchange((LOG.replace("worker", "job"),) * 2))
    said = cli("replay", tmp_path, "--compressor", f"{router.name}#mode=ccr,banana=1").stderr
    assert "banana=1 changed nothing" in said and "mode=ccr changed nothing" not in said
