import gzip
import json
from collections import Counter

import pytest
from mitmproxy.test import tflow
from mitmproxy.websocket import WebSocketData, WebSocketMessage

from headroom_probes.records.files import UnreadableFile
from headroom_probes.records.importers.dumps import read_dump
from headroom_probes.records.model import Exchange, Gap
from tests.records.flows import COMPRESSOR, PROVIDER, SHORT, START, as_flows, as_har, flow, sandwich
from tests.records.importers.transcripts.samples import LOG, responses_items, story

both_formats = pytest.mark.parametrize("save", [as_flows, as_har])


@pytest.fixture
def read(tmp_path):
    def read(data):
        (tmp_path / "dump").write_bytes(data)
        return list(read_dump(tmp_path / "dump"))

    return read


@both_formats
def test_the_two_sides_of_a_compressor_are_paired(read, save):
    (exchange,) = read(save(sandwich()))
    assert (exchange.original.messages[-1].text, exchange.compressed.messages[-1].text) == (LOG, SHORT)
    assert (exchange.mode, exchange.model, exchange.time) == ("live", "gpt-x", START)
    assert exchange.reply.text == "Déjà vu ✓"


@both_formats
def test_a_dump_gives_the_same_records_each_time_and_when_zipped(read, save):
    data = save(sandwich() + sandwich(10))
    assert len({exchange.id for exchange in read(data)}) == 2
    assert read(data) == read(gzip.compress(data))


@both_formats
def test_traffic_with_no_compressor_is_a_capture(read, save):
    (exchange,) = read(save([flow(PROVIDER, LOG, 0, 1)]))
    assert (exchange.mode, exchange.compressed) == ("capture", None)


@both_formats
def test_a_compressors_own_answer_is_not_taken_for_a_capture(read, save):
    _, cached = read(save([*sandwich(), flow(COMPRESSOR, LOG, 10, 11)]))
    assert (cached.mode, cached.compressed) == ("live", None)
    assert "answered by itself" in cached.note


@both_formats
def test_other_traffic_is_left_out(read, save):
    (gap,) = read(
        save([flow(PROVIDER, LOG, 0, 1, "/v1/embeddings"), tflow.tflow(resp=True), tflow.ttcpflow()])
    )
    assert (gap.kind, gap.reason) == ("notice", "the dump holds no request to a model")


@both_formats
def test_a_request_that_got_no_answer_is_kept_and_one_with_no_body_is_counted(read, save):
    failed, streamed = flow(PROVIDER, LOG, 0, 1), flow(PROVIDER, LOG, 5, 6)
    failed.response, streamed.request.raw_content = None, None
    exchange, gap = read(save([failed, streamed]))
    assert (exchange.original.messages[-1].text, exchange.reply) == (LOG, None)
    assert gap.kind == "unreadable"
    assert "body was not kept" in gap.reason


@both_formats
def test_each_turn_of_a_websocket_is_an_exchange(read, save):
    prompt, _, call, answer, said = responses_items("A")
    events = [
        {"type": "response.create", "input": [prompt]},
        {"type": "response.completed", "response": {"id": "r1", "output": [call]}},
        {"type": "response.create", "previous_response_id": "r1", "input": [answer]},
        {"type": "response.completed", "response": {"id": "r2", "output": [said]}},
    ]
    socket = flow(PROVIDER, "", 0, 1, "/v1/responses")
    socket.request.method, socket.response.status_code, socket.websocket = "GET", 101, WebSocketData()
    for at, event in enumerate(events):
        socket.websocket.messages.append(
            WebSocketMessage(1, at % 2 == 0, json.dumps(event).encode(), START + at)
        )
    assert list(map(story, read(save([socket])))) == ["go -> (a)", "go (a) a=A -> See /srv/out/part-30.csv"]


def test_a_flow_dump_that_is_cut_off_gives_its_whole_flows(read):
    exchange, gap = read(as_flows([*sandwich(), flow(PROVIDER, LOG, 9, 10)])[:-100])
    assert exchange.compressed
    assert (gap.kind, gap.where[-6:]) == ("damaged", "flow 3")


def test_a_bad_flow_or_entry_costs_only_itself(read):
    bad = as_flows([flow(PROVIDER, LOG, 9, 10)]).replace(b"7:request;", b"7:reqXest;")
    har = json.loads(as_har(sandwich()))
    har["log"]["entries"].insert(0, {"request": None})
    timeless = json.loads(as_har([flow(PROVIDER, LOG, 9, 10), *sandwich()]))
    del timeless["log"]["entries"][0]["time"]
    for data, where in (
        (bad + as_flows(sandwich()), "flow 1"),
        (json.dumps(har).encode(), "entry 1"),
        (json.dumps(timeless).encode(), "entry 1"),
    ):
        exchange, gap = read(data)
        assert exchange.compressed
        assert gap.kind == "malformed"
        assert gap.where.endswith(where)


def test_a_flow_from_a_newer_mitmproxy_says_to_upgrade(read):
    data = as_flows([flow(PROVIDER, LOG, 0, 1)])
    start = data.index(b"7:version;2:") + 12
    (gap,) = read(data[:start] + b"99" + data[start + 2 :])
    assert "upgrade mitmproxy" in gap.reason


def test_a_har_that_is_cut_off_says_so(read):
    with pytest.raises(UnreadableFile, match="HAR file that is cut off"):
        read(as_har(sandwich())[:-50])


@pytest.mark.parametrize("text", ["", "12:30:45 started", '{"log": {"level": "info"}}', '{"log": "entries"}'])
def test_a_log_is_no_dump(tmp_path, text):
    (tmp_path / "log").write_text(text)
    assert read_dump(tmp_path / "log") is None


def test_the_dump_and_the_har_of_a_real_headroom_agree(shared):
    flows, har = (
        list(read_dump(shared / f"reference/headroom/dumps/sandwich.{end}")) for end in ("flows", "har")
    )
    assert not any(isinstance(record, Gap) for record in flows + har)

    def content(exchange: Exchange):
        return exchange.original, exchange.compressed, exchange.reply, exchange.followups

    assert list(map(content, flows)) == list(map(content, har))
    # By the id header that the dump carries on both sides: 190 requests went through, and 2 hit the cache.
    assert Counter(exchange.compressed is not None for exchange in flows) == {True: 190, False: 2}
