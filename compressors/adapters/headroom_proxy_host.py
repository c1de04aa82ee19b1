"""The worker's side of `headroom-proxy`: Headroom's proxy and a stub provider, shut in one process.

No transcript can reach a real provider. The process has none of the user's keys or settings, takes only the
arguments that `headroom_proxy.py` lists, may connect only to its own two ports, and may start no program.
"""

import json
import logging
import os
import socket
import sys
import threading
from concurrent.futures import Future, wait
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple
from urllib.parse import quote

import httpx

from headroom_probes.compressors.adapters.client_bodies import Turn, client_turn, encoded
from headroom_probes.compressors.headroom_host import NO_PROSE_MODEL, FailureLog, load_prose_model
from headroom_probes.compressors.offline import LOOPBACK, refuse_network
from headroom_probes.compressors.protocol import CompressorError
from headroom_probes.compressors.wire import DEFAULT_MODEL
from headroom_probes.records.model import Message, Request
from headroom_probes.records.protocols import detect

_PROVIDERS = ("OPENAI", "ANTHROPIC", "GEMINI", "CLOUDCODE", "VERTEX")
_FIXED_ARGUMENTS = ("--no-rate-limit", "--no-cache", "--no-telemetry", "--no-subscription-tracking")
_KEY = "headroom-probes-stub"
_POLL_SECONDS = 0.1
_STARTS_A_PROGRAM = ("subprocess.Popen", "os.exec", "os.fork", "os.posix_spawn", "os.spawn", "os.system")


class Forwarded(NamedTuple):
    body: bytes
    """What the provider got."""
    transforms: str
    gave_up: str
    """What Headroom logged, if it passed something through because of a failure."""


class _Stub(ThreadingHTTPServer):
    """A provider that keeps the requests that it gets, and gives the reply that it was told to."""

    reply = ("application/json", b"{}")

    def __init__(self) -> None:
        super().__init__((LOOPBACK, 0), _Handler)
        self.bodies: list[bytes] = []


class _Handler(BaseHTTPRequestHandler):
    server: _Stub

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["content-length"]))
        if not detect(self.path):
            self.send_error(404)
            return
        self.server.bodies.append(body)
        content_type, data = self.server.reply
        self.send_response(200)
        self.send_header("content-type", content_type)
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)


class ProxyHost:
    def __init__(self, arguments: list[str]) -> None:
        os.chdir(os.environ["HOME"])
        self._stub = _Stub()
        threading.Thread(target=self._stub.serve_forever, daemon=True).start()
        with socket.create_server((LOOPBACK, 0)) as free:
            port = free.getsockname()[1]
        refuse_network(except_ports=(port, self._stub.server_port))
        sys.addaudithook(_refuse_programs)
        # uvloop opens its sockets in C, where they could not be refused.
        sys.modules["uvloop"] = None  # type: ignore[assignment]
        stub_url = f"http://{LOOPBACK}:{self._stub.server_port}"
        os.environ.update({f"{provider}_TARGET_API_URL": stub_url for provider in _PROVIDERS})
        self._notices: tuple[str, ...] = ()
        if "--disable-kompress" not in arguments and not load_prose_model(None):
            arguments, self._notices = [*arguments, "--disable-kompress"], (NO_PROSE_MODEL,)
        # The worker's own timeout cuts a call off.
        self._client = httpx.Client(base_url=f"http://{LOOPBACK}:{port}", timeout=None, trust_env=False)
        self._start([*arguments, *_FIXED_ARGUMENTS, "--host", LOOPBACK, "--port", str(port)])
        self._failure_log = FailureLog()
        logging.getLogger("headroom").addHandler(self._failure_log)
        # Had another program taken the port, this would not reach the stub, and no transcript would follow.
        hello = Request((Message("user", "Hello"),))
        self.forward(
            client_turn("openai", hello, DEFAULT_MODEL, Message("assistant", "Hi"), streams=False), "0"
        )

    def _start(self, arguments: list[str]) -> None:
        from headroom.cli.main import main

        ended: Future[str] = Future()

        def run() -> None:
            try:
                main.main(["proxy", *arguments], standalone_mode=False)
                ended.set_result("it ended at once")
            except BaseException as error:  # noqa: BLE001 - Headroom exits on a bad argument; reported below
                ended.set_result(str(getattr(error, "format_message", error.__repr__)()))

        threading.Thread(target=run, daemon=True).start()
        while not wait([ended], _POLL_SECONDS).done:
            try:
                if self._client.get("/readyz").is_success:
                    return
            except httpx.TransportError:
                continue
        raise CompressorError(f"the proxy did not start: {ended.result()}")

    def notices(self) -> tuple[str, ...]:
        return self._notices

    def forward(self, turn: Turn, session: str) -> Forwarded:
        self._stub.reply = encoded(turn.reply)
        self._stub.bodies.clear()
        self._failure_log.messages.clear()
        keys = {
            "/v1/messages": {"x-api-key": _KEY, "anthropic-version": "2023-06-01"},
            "/v1/chat/completions": {"authorization": f"Bearer {_KEY}"},
            "/v1/responses": {"authorization": f"Bearer {_KEY}"},
        }.get(turn.path, {"x-goog-api-key": _KEY})
        headers = keys | {"content-type": "application/json", "x-headroom-session-id": session}
        response = self._client.post(turn.path, content=json.dumps(turn.body), headers=headers)
        if not self._stub.bodies:
            raise CompressorError(
                f"the proxy forwarded nothing, and answered {response.status_code}: {response.text[:200]}"
            )
        transforms = response.headers.get("x-headroom-transforms", "")
        return Forwarded(self._stub.bodies[0], transforms, next(iter(self._failure_log.messages), ""))

    def expand(self, handle: str) -> str | None:
        response = self._client.get(f"/v1/retrieve/{quote(handle, safe='')}")
        return (
            None
            if response.status_code == 404
            else str(response.raise_for_status().json()["original_content"])
        )


def _refuse_programs(event: str, _: tuple[Any, ...]) -> None:
    if event in _STARTS_A_PROGRAM:
        raise PermissionError("headroom-probes lets Headroom's proxy start no program")
