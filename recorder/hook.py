"""Records from inside Headroom, with no mitmproxy: `headroom proxy --proxy-extension probes`."""

import asyncio
import contextlib
import logging
import os
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, MutableMapping
from contextvars import ContextVar
from functools import partial
from typing import Any

import httpx

from headroom_probes.recorder.settings import DEFAULT_FOLDER, parse_size, recording_folder
from headroom_probes.recorder.sink import Sink, fault_gap
from headroom_probes.records.errors import ProbesError
from headroom_probes.records.model import Gap
from headroom_probes.records.protocols import Protocol, detect
from headroom_probes.records.protocols.codings import LARGEST_BODY
from headroom_probes.records.traffic.pairing import pair
from headroom_probes.records.traffic.seen import Place, SeenRequest
from headroom_probes.records.traffic.unknown import unknown_request

type _Event = MutableMapping[str, Any]
type _Receive = Callable[[], Awaitable[_Event]]
type _Send = Callable[[_Event], Awaitable[None]]
type _App = Callable[[_Event, _Receive, _Send], Awaitable[None]]

# Each call is paired alone, so one tag serves for all. It is never sent.
_CLIENT, _PROVIDER = Place("client", tag="hook"), Place("provider", tag="hook")
_HTTP_CLIENTS = ("http_client", "http_client_h1")
_SWITCH = {"": False, "0": False, "false": False, "no": False, "1": True, "true": True, "yes": True}

_log = logging.getLogger(__name__)


def install(app: Any, config: Any) -> None:
    """Headroom's entry point. If this raises, Headroom says so and starts without the hook."""
    setting = os.environ.get
    redact = _SWITCH.get(setting("HEADROOM_PROBES_REDACT", "").strip().lower())
    if redact is None:
        raise ProbesError("HEADROOM_PROBES_REDACT must be 1 or 0.")
    max_bytes = parse_size(setting("HEADROOM_PROBES_MAX_DISK", ""))
    if setting("HEADROOM_PROBE_RECORD_DIR"):
        _log.warning(
            "HEADROOM_PROBE_RECORD_DIR makes Headroom write a second recording, with no redaction. "
            "Unset it: the hook's folder is HEADROOM_PROBES_DIR."
        )
    folder = recording_folder(setting("HEADROOM_PROBES_DIR") or DEFAULT_FOLDER)
    sink = Sink(folder, redact=redact, max_bytes=max_bytes, store=setting("HEADROOM_PROBES_STORE"))
    app.add_middleware(_Middleware, sink=sink, state=app.state)


class _Call:
    """One request of a client, and the requests that Headroom makes to answer it."""

    def __init__(self, sink: Sink, protocol: Protocol, scope: _Event) -> None:
        self._sink, self._protocol, self._scope = sink, protocol, scope
        self._time = time.time()
        self._body: list[bytes] = []
        self._client: SeenRequest | None = None
        self._sent: list[tuple[httpx.Request, SeenRequest]] = []

    def received(self, event: _Event) -> None:
        with self._guard():
            if event["type"] == "http.request" and self._client is None:
                self._body.append(event.get("body", b""))
                if not event.get("more_body"):
                    body, self._body = b"".join(self._body), []
                    path, headers = self._scope["path"], _headers(self._scope["headers"])
                    self._client = SeenRequest(self._protocol, path, headers, body, self._time, _CLIENT)

    def answered(self, event: _Event) -> None:
        with self._guard():
            if self._client and event["type"] == "http.response.start":
                self._client.answer(event["status"], _headers(event.get("headers", ())))
            elif self._client and event["type"] == "http.response.body":
                self._client.receive(bytes(event.get("body", b"")))

    def forwarded(self, request: httpx.Request) -> None:
        with self._guard():
            if self._client and request.method == "POST" and (protocol := detect(request.url.path)):
                try:
                    body = request.content
                except httpx.RequestNotRead:
                    body = None
                # All get the client request's time, as a clock can be set back. The list has their order.
                seen = SeenRequest(protocol, request.url.path, request.headers, body, self._time, _PROVIDER)
                self._sent.append((request, seen))

    def replied(self, response: httpx.Response) -> None:
        with self._guard():
            seen = next((seen for request, seen in reversed(self._sent) if request is response.request), None)
            if seen and isinstance(response.stream, httpx.AsyncByteStream):
                seen.answer(response.status_code, response.headers)
                response.stream = _Tee(response.stream, seen)

    def end(self) -> None:
        client, sent = self._client, self._sent
        # A task that Headroom started for this request may keep the call alive.
        self._client, self._sent, self._body = None, [], []
        if client is None:
            self._sink.put(Gap("unreadable", "a request was refused or broken off before its end"))
            return
        requests = [client, *(seen for _, seen in sent)]
        self._sink.put(partial(pair, requests), size=sum(seen.size for seen in requests))

    @contextlib.contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # noqa: BLE001 - the request goes on, and the fault is counted
            self._sink.put(fault_gap(error))


_current: ContextVar[_Call | None] = ContextVar("probes_call", default=None)


class _Tee(httpx.AsyncByteStream):
    def __init__(self, stream: httpx.AsyncByteStream, seen: SeenRequest) -> None:
        self._stream, self._seen = stream, seen

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for chunk in self._stream:
            yield self._seen.receive(chunk)

    async def aclose(self) -> None:
        await self._stream.aclose()


class _Middleware:
    def __init__(self, app: _App, sink: Sink, state: Any) -> None:
        self._app, self._sink, self._state = app, sink, state
        self._warned = False

    async def __call__(self, scope: _Event, receive: _Receive, send: _Send) -> None:
        protocol = detect(scope.get("path", ""))
        if protocol and scope.get("method") == "POST":
            await self._record(_Call(self._sink, protocol, scope), scope, receive, send)
        elif scope.get("method") == "POST":
            await self._count_if_for_a_model(scope, receive, send)
        elif scope["type"] == "lifespan":
            await self._app(scope, receive, partial(self._close_first, send))
        else:
            if protocol and scope["type"] == "websocket":
                self._sink.put(Gap("unreadable", "a WebSocket connection, which the hook does not record"))
            await self._app(scope, receive, send)

    async def _record(self, call: _Call, scope: _Event, receive: _Receive, send: _Send) -> None:
        async def noting_receive() -> _Event:
            call.received(event := await receive())
            return event

        async def noting_send(event: _Event) -> None:
            call.answered(event)
            await send(event)

        self._watch_clients()
        token = _current.set(call)
        try:
            await self._app(scope, noting_receive, noting_send)
        finally:
            _current.reset(token)
            call.end()

    async def _count_if_for_a_model(self, scope: _Event, receive: _Receive, send: _Send) -> None:
        body = bytearray()

        async def noting_receive() -> _Event:
            event = await receive()
            if len(body) <= LARGEST_BODY:
                body.extend(event.get("body", b""))
            return event

        try:
            await self._app(scope, noting_receive, send)
        finally:
            encoding = _headers(scope.get("headers", ())).get("content-encoding", "")
            self._sink.put(partial(unknown_request, scope["path"], bytes(body), encoding), size=len(body))

    async def _close_first(self, send: _Send, event: _Event) -> None:
        # The server ends itself with the signal that it got, so no exit handler would run.
        if event["type"].startswith("lifespan.shutdown") or event["type"] == "lifespan.startup.failed":
            await asyncio.to_thread(self._sink.close)
        await send(event)

    def _watch_clients(self) -> None:
        """Headroom makes its clients after it installs the hook, and they are not a public API."""
        proxy = getattr(self._state, "proxy", None)
        found = [getattr(proxy, name, None) for name in _HTTP_CLIENTS]
        clients = [client for client in found if isinstance(client, httpx.AsyncClient)]
        for client in clients:
            if _on_request not in client.event_hooks["request"]:
                client.event_hooks["request"].append(_on_request)
                client.event_hooks["response"].append(_on_response)
        if not clients and not self._warned:
            self._warned = True
            reason = "the hook cannot see what this version of Headroom sends: use `headroom-probes record`"
            _log.warning("Only the client's side is recorded, since %s.", reason)
            self._sink.put(Gap("notice", reason))


async def _on_request(request: httpx.Request) -> None:
    if call := _current.get():
        call.forwarded(request)


async def _on_response(response: httpx.Response) -> None:
    if call := _current.get():
        call.replied(response)


def _headers(pairs: Iterable[tuple[bytes, bytes]]) -> dict[str, str]:
    return {name.decode("latin-1").lower(): value.decode("latin-1") for name, value in pairs}
