"""The small HTTP server that the demo's provider runs on."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from headroom_probes.records.protocols import dump_body, parse_body
from headroom_probes.records.protocols.bodies import Object


@contextlib.contextmanager
def serving(handle: Callable[[Object], Object]) -> Iterator[str]:
    """Answers each POST with `handle`, on a free loopback port. Yields the base URL."""

    class Endpoint(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = parse_body(self.rfile.read(int(self.headers["content-length"])))
            answer = dump_body(handle(body))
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
