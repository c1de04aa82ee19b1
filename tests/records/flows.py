"""Traffic on both sides of a compressor, saved by mitmproxy's own writers."""

import gzip
import io
import json

from mitmproxy import http
from mitmproxy.addons.savehar import SaveHar
from mitmproxy.io import FlowWriter
from mitmproxy.test import tflow

from tests.records.importers.transcripts.samples import LOG, chat_messages

KEY = "sk-test-0123456789abcdefghijklmn"
COMPRESSOR, PROVIDER = "http://compressor.test:8787", "https://provider.test"
SHORT = "\n".join(LOG.splitlines()[:3])
START = 1_772_614_800
STREAM = 'data: {"choices":[{"delta":{"content":"Déjà vu ✓"}}]}\n\ndata: [DONE]\n\n'.encode()


def flow(origin, output, start, end, path="/v1/chat/completions"):
    body = json.dumps({"model": "gpt-x", "messages": chat_messages(output)[:3]}, ensure_ascii=False).encode()
    headers = {"Content-Type": "application/json", "Authorization": f"Bearer {KEY}", "Cookie": f"k={KEY}"}
    made = tflow.tflow(req=http.Request.make("POST", f"{origin}{path}?key={KEY}", body, headers))
    made.request.encode("zstd")
    made.response = http.Response.make(200, b"", {"Content-Type": "text/event-stream", "Set-Cookie": KEY})
    made.response.headers["Content-Encoding"], made.response.raw_content = "gzip", gzip.compress(STREAM)
    made.request.timestamp_start = made.request.timestamp_end = START + start
    made.response.timestamp_start = made.response.timestamp_end = START + end
    made.server_conn.timestamp_tcp_setup = made.server_conn.timestamp_tls_setup = None
    return made


def sandwich(at=0):
    """In the order that mitmproxy saves them: the inner request ends first."""
    return [flow(PROVIDER, SHORT, at + 1, at + 2), flow(COMPRESSOR, LOG, at, at + 3)]


def as_flows(flows):
    file = io.BytesIO()
    for one in flows:
        FlowWriter(file).add(one)
    return file.getvalue()


def as_har(flows):
    return json.dumps(SaveHar().make_har(flows), indent=4).encode()
