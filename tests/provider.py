"""A scripted provider on loopback that speaks every protocol, streaming or not, and keeps what it received.

    with provider(Reply(calls=(ToolCall("c1", "run"),)), "All done.") as mock:
        OpenAI(base_url=f"{mock.url}/v1", api_key="key").chat.completions.create(...)
        assert mock.received[0].body["model"] == ...

Each step of the script answers one request. A step is a text, a `Reply` (one whose status is not 200 is an
error), or a function from the `Received` request to either. When the script has run out, `default` answers.
"""

import contextlib
import json
import re
import threading
from collections import deque
from dataclasses import dataclass
from email.message import Message as Headers
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import msgspec
import wsproto
from mitmproxy.net import encoding

from headroom_probes.records.model import Reply, Request, Usage
from headroom_probes.records.protocols import detect
from tests import reasoning, wire
from tests.chat_refusals import chat_refusal

USAGE = Usage(input_tokens=120, output_tokens=30, cache_read_tokens=80, cache_write_tokens=10)
"""What a reply with no usage of its own reports. Gemini has no count of cache writes."""

_FIRST_ID = r'"(resp_|msg_|chatcmpl-)1"'
_FORMS = {
    "openai": wire.chat,
    "openai-responses": wire.responses,
    "anthropic": wire.anthropic,
    "gemini": wire.gemini,
    "gemini-interactions": wire.interactions,
    "bedrock": wire.bedrock,
}


@dataclass
class Received:
    path: str
    headers: Headers
    data: bytes
    """The body as it arrived."""
    body: dict | None
    """The body decompressed and parsed; None if it is not a JSON object."""
    answer: bytes = b""
    """The body that was sent back, before any content encoding."""
    answer_type: str = ""

    @property
    def request(self) -> Request:
        return detect(self.path).read_request(self.body)


class Provider(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, script, default):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = deque(script)
        self.default = default
        self.received = []
        self.refused = []
        """Why each request was refused that broke a rule of `tests.reasoning`."""
        self.encoding = None
        """Set it to "gzip", "br" or "zstd" to compress whole replies."""
        self.flowing = threading.Event()
        """Clear it to hold each stream after its first event, and set it to let them go on."""
        self.flowing.set()

    def answer(self, received):
        self.received.append(received)
        try:
            step = self.script.popleft()
        except IndexError:
            step = self.default
        reply = step(received) if callable(step) else step
        reply = Reply(reply) if isinstance(reply, str) else reply
        return msgspec.structs.replace(reply, usage=reply.usage or USAGE)


@contextlib.contextmanager
def provider(*script, default="Done."):
    with Provider(script, default) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.flowing.set()
            server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        # Tests hang up on purpose.
        with contextlib.suppress(ConnectionError):
            super().handle()

    def log_message(self, *_):
        pass

    def do_GET(self):
        if self.headers.get("upgrade", "").lower() == "websocket":
            self._serve_socket()
        else:
            self._send(Received(self.path, self.headers, b"", None), 200, {"object": "list", "data": []})

    def do_POST(self):
        received = self._received(self._read_body(), self.headers.get("content-encoding", "identity"))
        protocol = detect(self.path)
        if protocol is None or received.body is None:
            self.server.received.append(received)
            self._fail(received, 404 if protocol is None else 400)
            return
        if protocol.name == "openai" and (refusal := chat_refusal(received.body)):
            self.server.received.append(received)
            self._send(received, 400, refusal)
            return
        model = protocol.model(received.body, self.path)
        if reason := reasoning.refusal(protocol.name, model, received.body):
            self.server.refused.append(reason)
            error = {"type": "invalid_request_error", "message": reason}
            self._send(received, 400, {"type": "error", "error": error})
            return
        reply = self.server.answer(received)
        if reply.status != 200:
            self._fail(received, reply.status)
            return
        forms = json.dumps(_FORMS[protocol.name](reply, model))
        # Clients tell replies apart by their ids.
        whole, events = json.loads(re.sub(_FIRST_ID, rf'"\g<1>{len(self.server.received)}"', forms))
        reasoning.add_reasoning(protocol.name, model, received.body, whole, events)
        if self.path.endswith("-stream"):
            self._stream(received, "application/vnd.amazon.eventstream", list(map(wire.aws_message, events)))
        elif received.body.get("stream") or "alt=sse" in self.path:
            ending = [b"data: [DONE]\n\n"] if protocol.name == "openai" else []
            self._stream(received, "text/event-stream", [*map(wire.server_sent, events), *ending])
        else:
            self._send(received, 200, events if ":stream" in self.path else whole)

    def _read_body(self):
        if "chunked" not in self.headers.get("transfer-encoding", ""):
            return self.rfile.read(int(self.headers.get("content-length", 0)))
        chunks = []
        while size := int(self.rfile.readline().strip() or b"0", 16):
            chunks.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(chunks)

    def _received(self, data, content_encoding="identity"):
        try:
            body = json.loads(encoding.decode(data, content_encoding))
        except (ValueError, RecursionError):
            body = None
        return Received(self.path, self.headers, data, body if isinstance(body, dict) else None)

    def _fail(self, received, status):
        self._send(received, status, {"type": "error", "error": {"type": "scripted", "message": "Refused."}})

    def _send(self, received, status, body):
        data = json.dumps(body).encode()
        received.answer, received.answer_type = data, "application/json"
        self.send_response(status)
        if self.server.encoding:
            data = encoding.encode(data, self.server.encoding)
            self.send_header("content-encoding", self.server.encoding)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def _stream(self, received, content_type, chunks):
        received.answer, received.answer_type = b"".join(chunks), content_type
        self.send_response(200)
        self.send_header("content-type", content_type)
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()
        for chunk in chunks:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
            self.server.flowing.wait()
        self.wfile.write(b"0\r\n\r\n")

    def _serve_socket(self):
        self.close_connection = True
        socket = wsproto.WSConnection(wsproto.ConnectionType.SERVER)
        headers = [(name.encode(), value.encode()) for name, value in self.headers.items()]
        socket.initiate_upgrade_connection(headers, self.path)
        self.wfile.write(socket.send(wsproto.events.AcceptConnection()))
        text = ""
        while data := self.rfile.read1():
            socket.receive_data(data)
            for event in socket.events():
                if isinstance(event, wsproto.events.CloseConnection | wsproto.events.Ping):
                    self.wfile.write(socket.send(event.response()))
                    if isinstance(event, wsproto.events.CloseConnection):
                        return
                elif isinstance(event, wsproto.events.TextMessage):
                    text += event.data
                    if event.message_finished:
                        for frame in self._socket_turn(self._received(text.encode())):
                            self.wfile.write(socket.send(wsproto.events.TextMessage(frame)))
                        text = ""

    def _socket_turn(self, received):
        reply = self.server.answer(received)
        if reply.status != 200 or received.body is None:
            error = {"type": "scripted", "message": "Refused."}
            events = [{"type": "error", "status": reply.status if received.body else 400, "error": error}]
        else:
            id = f"resp_{len(self.server.received)}"
            _, events = wire.responses(reply, received.body.get("model", ""), id)
        frames = list(map(json.dumps, events))
        received.answer = "\n".join(frames).encode()
        return frames
