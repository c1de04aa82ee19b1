"""A POST in an API that is not read is a gap if it looks like a model request, and is left alone if not."""

import json

import pytest

from headroom_probes.recorder.launch import free_ports, launch
from headroom_probes.records.importers.dumps import read_dump
from headroom_probes.records.model import Gap
from headroom_probes.records.traffic.unknown import unknown_request
from tests.provider import provider
from tests.recorder.middle import http_client, records
from tests.records.flows import KEY, PROVIDER, as_flows, as_har, flow

CHAT = {"model": "m", "messages": [{"role": "user", "content": "Hi."}]}


@pytest.mark.parametrize(
    "path, body, gaps",
    [
        ("/api/chat", CHAT, 1),
        ("/v1/completions", {"model": "m", "prompt": "Hi."}, 1),
        ("/v1/messages/batches", {"requests": [{"params": CHAT}]}, 1),
        ("/model/meta.llama3/invoke", {"prompt": "Hi."}, 1),
        ("/v9/new", {"contents": [{"parts": []}]}, 1),
        ("/v1/completions", None, 1),
        ("/v1/messages/count_tokens?beta=true", CHAT, 0),
        ("/v1/responses/input_tokens", CHAT, 0),
        ("/v1beta/models/m:countTokens", CHAT, 0),
        ("/v1/embeddings", {"model": "m", "input": "Hi."}, 0),
        ("/v1/compress", CHAT, 0),
        ("/api/event_logging/batch", {"events": [{"model": "m"}]}, 0),
        ("/upload", None, 0),
    ],
)
def test_what_looks_like_a_model_request(path, body, gaps):
    assert len(list(unknown_request(path, body and json.dumps(body).encode()))) == gaps


@pytest.mark.parametrize("save", [as_flows, as_har])
def test_a_dump_counts_it_and_keeps_no_key(tmp_path, save):
    (tmp_path / "dump").write_bytes(save([flow(PROVIDER, "7", 0, 1, f"/{KEY}/api/chat")]))
    [gap] = read_dump(tmp_path / "dump")
    assert (gap.kind, "/chat" in gap.reason, KEY in gap.reason) == ("unreadable", True, False)


@pytest.mark.slow
def test_the_addon_counts_it_and_passes_it_on(tmp_path):
    with (
        provider() as mock,
        launch(tmp_path, [mock.url], ports=free_ports(1), options={"probes_capture": True}) as recorder,
        http_client(base_url=recorder.urls[0]) as client,
    ):
        for path in ("/api/chat", "/v1/messages/count_tokens"):
            client.post(path, json=CHAT)
    assert [received.body for received in mock.received] == [CHAT, CHAT]
    assert [(gap.kind, gap.count) for gap in records(tmp_path, Gap)] == [("unreadable", 1)]
