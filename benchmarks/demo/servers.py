"""The demo's compressing proxy, and the small HTTP server that it and the provider run on."""

import contextlib
import json
import threading
from collections.abc import Callable, Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

from headroom_probes.compressors.baselines import Truncate
from headroom_probes.compressors.reference import RETRIEVE_TOOL, Reference
from headroom_probes.records.protocols import dump_body, parse_body
from headroom_probes.records.protocols.bodies import Object
from headroom_probes.records.protocols.openai_chat import OpenAIChat
from headroom_probes.records.text.kinds import content_kind

type Headers = dict[str, str]
type Handler = Callable[[Object, Headers], Object]


@contextlib.contextmanager
def serving(handle: Handler) -> Iterator[str]:
    """Answers each POST with `handle`, on a free loopback port. Yields the base URL."""

    class Endpoint(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = parse_body(self.rfile.read(int(self.headers["content-length"])))
            extra = {name: value for name, value in self.headers.items() if name.lower().startswith("x-")}
            answer = dump_body(handle(body, extra))
            self.send_response(200)
            self.send_header("content-type", "application/json")
            self.send_header("content-length", str(len(answer)))
            self.end_headers()
            self.wfile.write(answer)

        def log_message(self, *_: object) -> None:
            """Silent, so that the demo prints only its report."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Endpoint) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class Proxy:
    """Outlines JSON and leaves a handle to retrieve it, and cuts the middle out of other text."""

    def __init__(self, client: httpx.Client) -> None:
        self.upstream = ""
        """The provider's base URL, which is known once the recorder listens."""
        self._client = client
        self._protocol = OpenAIChat()
        self._reference, self._truncate = Reference(), Truncate(0.5)

    def __call__(self, body: Object, headers: Headers) -> Object:
        original = self._protocol.read_request(body)
        outlined = self._reference.compress(original).request
        cut = {
            index: self._truncate.shorten(message.text).text
            for index, message in enumerate(original.messages)
            if message.role == "tool" and content_kind(message.text) != "json"
        }
        body = self._protocol.write_request(body, outlined.with_results(cut))
        while True:
            response = self._client.post(f"{self.upstream}/v1/chat/completions", json=body, headers=headers)
            reply = parse_body(response.raise_for_status().content)
            message = reply["choices"][0]["message"]
            asked = [call for call in message.get("tool_calls", ()) if _is_retrieval(call)]
            if not asked:
                return reply
            body["messages"] += [message, *map(self._retrieve, asked)]

    def _retrieve(self, call: Object) -> Object:
        text = self._reference.expand(json.loads(call["function"]["arguments"])["handle"])
        return {"role": "tool", "tool_call_id": call["id"], "content": text or "No such handle."}


def _is_retrieval(call: Object) -> bool:
    return bool(call["function"]["name"] == RETRIEVE_TOOL.name)
