"""A stand-in for a compressing proxy, which a test tells how to behave."""

import contextlib
import json
import os
import subprocess
import sys
import threading
import time
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import httpx
from mitmproxy.net import encoding

from headroom_probes.recorder.launch import free_ports, launch
from headroom_probes.records.importers.sources import read
from headroom_probes.records.model import Exchange
from headroom_probes.records.protocols import detect


def first_line(text):
    return text.partition("\n")[0]


def shortened(request):
    results = {i: first_line(m.text) for i, m in enumerate(request.messages) if m.role == "tool"}
    return request.with_results(results)


class Middle(ThreadingHTTPServer):
    """Cuts each tool result to its first line."""

    request_queue_size = 256

    def __init__(self, upstream, client):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.upstream, self.client = upstream, client
        self.reset()

    def reset(self):
        self.keeps_headers = True
        self.before_sending = lambda: None
        self.route = lambda path: self.upstream
        self.sent = []


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        middle = self.server
        data = self.rfile.read(int(self.headers["content-length"]))
        headers = {name.lower(): value for name, value in self.headers.items() if middle.keeps_headers}
        with contextlib.suppress(ValueError):
            body = json.loads(encoding.decode(data, headers.pop("content-encoding", "identity")))
            protocol = detect(self.path)
            data = json.dumps(protocol.write_request(body, shortened(protocol.read_request(body)))).encode()
        headers = {name: value for name, value in headers.items() if name not in ("host", "content-length")}
        middle.sent.append(data)
        middle.before_sending()
        url = middle.route(self.path) + self.path
        with middle.client.stream("POST", url, content=data, headers=headers) as response:
            self.send_response(response.status_code)
            for name in {"content-type", "content-encoding"} & set(response.headers):
                self.send_header(name, response.headers[name])
            self.send_header("transfer-encoding", "chunked")
            self.end_headers()
            for chunk in response.iter_raw():
                self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
            self.wfile.write(b"0\r\n\r\n")


def http_client(**options):
    return httpx.Client(trust_env=False, timeout=120, limits=httpx.Limits(max_connections=None), **options)


@contextlib.contextmanager
def middle(upstream, **client_options):
    with http_client(**client_options) as client, Middle(upstream, client) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextlib.contextmanager
def chain(folder, *upstreams, **options):
    """Yields the recorder and the compressor that stands between its listeners."""
    ports = free_ports(1 + len(upstreams))
    with (
        middle(f"http://127.0.0.1:{ports[1]}") as compressor,
        launch(folder, [compressor.url, *upstreams], ports=ports, options=options) as recorder,
    ):
        yield recorder, compressor


def mitmdump_command(home, *arguments, mode="regular", port):
    program = Path(sys.executable).with_name("mitmdump")
    listener = ["--mode", mode, "--listen-host", "127.0.0.1", "--listen-port", port]
    return list(map(str, [program, "--set", f"confdir={home}/mitmproxy", *listener, *arguments]))


@contextlib.contextmanager
def mitmdump(home, *arguments, mode="regular", env=None):
    """The real program, as a user starts it."""
    [port] = free_ports(1)
    log = home / f"mitmdump-{port}.log"
    command = mitmdump_command(home, *arguments, mode=mode, port=port)
    env = os.environ | {"PYTHONUNBUFFERED": "1"} | (env or {})
    with log.open("w") as out, subprocess.Popen(command, stdout=out, stderr=out, env=env) as process:
        try:
            until(lambda: "listening at" in log.read_text() or process.poll() is not None)
            assert process.poll() is None, log.read_text()
            authority = home / "mitmproxy" / "mitmproxy-ca-cert.pem"
            yield SimpleNamespace(url=f"http://127.0.0.1:{port}", port=port, authority=authority, log=log)
        finally:
            process.terminate()


def until(condition):
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


class Tail:
    """Gives what has been recorded since it was last asked, while the recorder runs."""

    def __init__(self, folder):
        self._folder = folder
        self._seen = Counter()

    def take(self, count, kind=Exchange):
        start = self._seen[kind]
        found = until(lambda: len(all := records(self._folder, kind)) >= start + count and all)
        self._seen[kind] = len(found)
        assert len(found) == start + count, found[start:]
        return found[start:]


def records(folder, kind):
    return [
        record for record in read(folder) if isinstance(record, kind) and not getattr(record, "where", "")
    ]
