"""What the hook does when things are not as it expects. `test_real_headroom` has it inside Headroom."""

import asyncio
import json
from types import SimpleNamespace

import pytest

from headroom_probes.recorder.hook import install
from headroom_probes.records.errors import ProbesError
from headroom_probes.records.importers.sources import read
from headroom_probes.records.model import Exchange, Gap

POST = {"type": "http", "method": "POST", "path": "/v1/chat/completions", "headers": []}
BODY = json.dumps({"model": "m", "messages": [{"role": "user", "content": "Hello"}]}).encode()
ANSWER = [{"type": "http.response.start", "status": 503}, {"type": "http.response.body", "body": b"busy"}]


class Host:
    """An application with none of Headroom's insides."""

    state = SimpleNamespace()

    def add_middleware(self, middleware, **options):
        self.outer = middleware(self.inner, **options)

    async def inner(self, scope, receive, send):
        if scope["type"] == "lifespan":
            await send({"type": "lifespan.shutdown.complete"})
        elif scope["type"] == "http":
            while (event := await receive()).get("more_body"):
                pass
            if event["type"] == "http.disconnect":
                raise ConnectionError
            for event in ANSWER:
                await send(event)

    def call(self, scope, *events):
        incoming, sent = iter(events), []

        async def receive():
            return next(incoming)

        async def send(event):
            sent.append(event)

        asyncio.run(self.outer(scope, receive, send))
        return sent


@pytest.fixture
def host(tmp_path, monkeypatch):
    monkeypatch.setenv("HEADROOM_PROBES_DIR", str(tmp_path))
    install(app := Host(), None)
    return app


def part(body, more=False):
    return {"type": "http.request", "body": body, "more_body": more}


def recorded(host, folder):
    host.call({"type": "lifespan"})
    return list(read(folder))


def test_a_headroom_without_its_http_client_still_answers_and_the_recording_says_so(host, tmp_path):
    assert host.call(POST, part(BODY[:9], more=True), part(BODY[9:])) == ANSWER
    records = recorded(host, tmp_path)
    (exchange,) = (record for record in records if isinstance(record, Exchange))
    assert (exchange.original.messages[0].text, exchange.compressed) == ("Hello", None)
    (notice,) = (record for record in records if isinstance(record, Gap))
    assert "cannot see what this version of Headroom sends" in notice.reason


def test_a_websocket_and_half_a_request_are_counted_and_other_traffic_is_not(host, tmp_path):
    host.call({"type": "websocket", "path": "/v1/responses"})
    host.call({**POST, "path": "/v1/embeddings"}, part(BODY))
    with pytest.raises(ConnectionError):
        host.call(POST, part(BODY[:9], more=True), {"type": "http.disconnect"})
    socket, half = (record for record in recorded(host, tmp_path) if record.kind != "notice")
    assert "WebSocket" in socket.reason
    assert "broken off" in half.reason


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [("REDACT", "ture", "1 or 0"), ("MAX_DISK", "lots", "not a size"), ("STORE", "typo.db", "as the store")],
)
def test_a_bad_setting_records_nothing(tmp_path, monkeypatch, name, value, message):
    monkeypatch.setenv("HEADROOM_PROBES_DIR", str(tmp_path))
    monkeypatch.setenv(f"HEADROOM_PROBES_{name}", value)
    with pytest.raises(ProbesError, match=message):
        install(Host(), None)
    assert list(tmp_path.iterdir()) == []


def test_headrooms_own_recorder_gets_a_warning_and_not_the_hooks_files(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("HEADROOM_PROBE_RECORD_DIR", str(tmp_path / "theirs"))
    install(host := Host(), None)
    assert recorded(host, tmp_path / ".headroom" / "probe-recordings") == []
    assert "no redaction" in caplog.text


def test_a_model_request_in_an_api_that_is_not_read_is_counted(host, tmp_path):
    for path in ("/api/chat", "/v1/compress"):
        assert host.call(POST | {"path": path}, part(BODY[:9], more=True), part(BODY[9:])) == ANSWER
    host.call({"type": "lifespan"})
    [gap] = read(tmp_path)
    assert (gap.kind, "looks like a request to a model" in gap.reason) == ("unreadable", True)
