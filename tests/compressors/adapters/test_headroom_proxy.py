import pytest

from headroom_probes.benchmarks.replay.turns import replay
from headroom_probes.compressors import CompressorError, expand_safely, load_router
from headroom_probes.compressors.adapters.client_bodies import client_turn, encoded
from headroom_probes.records.model import Exchange, Gap, Lookup, Message, Reply, Request, Tool
from headroom_probes.records.protocols import detect
from tests.builders import analyze_records, request
from tests.compressors.samples import LOG, replayed
from tests.provider import provider

RUN = Tool("run", '{"name":"run","description":"Runs.","parameters":{"type":"object"}}')


@pytest.mark.parametrize("streams", [False, True])
@pytest.mark.parametrize("name", ["anthropic", "openai", "openai-responses", "gemini"])
def test_a_turn_reads_back_as_it_was_recorded(name, streams):
    original = Request((Message("system", "Be brief"), *request("one", "two").messages), (RUN,))
    turn = client_turn(name, original, "a-model", original.messages[2], streams=streams)
    protocol = detect(turn.path)
    read = protocol.read_request(turn.body)
    assert protocol.name == name and read.tools == (RUN,)
    assert [(m.role, m.text, m.call_id) for m in read.messages] == [
        (m.role, m.text, m.call_id) for m in original.messages
    ]
    content_type, data = encoded(turn.reply)
    assert [call.id for call in protocol.read_reply(data, content_type).calls] == ["call_0"]


@pytest.mark.parametrize(
    "arguments",
    ["--backend bedrock", "--openai-api-url=http://127.0.0.1:1", "--mode --http-proxy", "--memory", "-p 1"],
)
def test_a_flag_that_could_send_a_transcript_elsewhere_is_refused(arguments):
    with pytest.raises(CompressorError, match="does not take -"):
        load_router(f"headroom-proxy:{arguments}")


@pytest.fixture(scope="module")
def proxy():
    """Loaded by a user whose environment names a provider, which must never be called."""
    with provider() as real, pytest.MonkeyPatch.context() as patch:
        for name in (
            "OPENAI_TARGET_API_URL",
            "ANTHROPIC_TARGET_API_URL",
            "HTTP_PROXY",
            "HEADROOM_HTTP_PROXY",
        ):
            patch.setenv(name, real.url)
        yield load_router("headroom-proxy")
        assert not real.received


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fields", "is_recoverable"),
    [
        ({"provider": "anthropic", "model": "claude-sonnet-4-5"}, True),
        ({"provider": "openai"}, True),
        ({"provider": "openai", "client": "pi"}, False),
        ({"provider": "openai-responses", "client": "codex"}, False),
    ],
)
def test_the_protocol_decides_whether_a_marker_can_be_followed(proxy, fields, is_recoverable):
    records = replayed(proxy, request(LOG, task=str(fields), tools=(RUN,)), **fields)
    assert LOG in [record.text for record in records if isinstance(record, Lookup)]
    tally = analyze_records(records).report.summary.tally
    assert (tally.recoverable > 0, tally.lost > 0) == (is_recoverable, not is_recoverable)
    assert any("ignored HEADROOM_HTTP_PROXY" in each.reason for each in records if isinstance(each, Gap))


@pytest.mark.slow
def test_gemini_results_pass_as_they_are(proxy):
    original = request(LOG, tools=(RUN,))
    turn = replayed(proxy, original, provider="gemini", model="gemini-2.5-pro")[-1]
    assert turn.compressed.messages == original.messages and not turn.failures
    assert expand_safely(proxy, "0" * 24).text is None


@pytest.mark.slow
def test_later_turns_of_a_conversation_are_compressed_too(proxy):
    whole = request(*(LOG.replace("worker", name) for name in "abc"), task="Three turns").messages
    turns = [
        Exchange(
            id=str(end),
            original=Request(whole[:end]),
            compressed=None,
            model="claude-sonnet-4-5",
            reply=Reply(calls=whole[end].calls if end < len(whole) else ()),
        )
        for end in (3, 5, 7)
    ]
    last = [record for record in replay(turns, proxy) if isinstance(record, Exchange)][-1]
    assert ["hash=" in m.text for m in last.compressed.messages if m.role == "tool"] == [True] * 3
    assert [tool.name for tool in last.compressed.tools] == ["headroom_retrieve"]
