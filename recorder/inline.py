"""One request that the addon compresses itself, and the retrievals that it then serves.

Whatever goes wrong on the way, the client gets the provider's answer to its original request.
"""

import contextlib
import ssl
import time
from collections.abc import Iterator
from functools import partial

import httpx
import msgspec
from mitmproxy import ctx, http

from headroom_probes.compressors import Compressed
from headroom_probes.compressors.guard import failed
from headroom_probes.recorder.compressing import Compressing
from headroom_probes.records.markers.definitions import MarkerSet
from headroom_probes.records.model import Followup, Record, ToolCall
from headroom_probes.records.protocols import dump_body
from headroom_probes.records.protocols.bodies import mapping, parse
from headroom_probes.records.traffic.seen import SeenRequest

RETRIEVAL_ROUNDS = 4
"""Each round is billed. A model that still retrieves after these gets the original request."""

_CONNECT_SECONDS = 30
"""Generous for a connection, but an unreachable provider must not hold the client for good."""
_REFUSALS = (400, 422)
"""The statuses with which providers reject a request's body."""
_HOP_BY_HOP_HEADERS = ("connection", "content-length", "expect", "keep-alive", "te", "transfer-encoding")
_NOT_FOUND = "Error: nothing is stored under that handle."
_NOT_RUN = "This call was not run, since it came beside a retrieval. Make it again if it is still needed."


def is_signed(request: http.Request) -> bool:
    """Whether the request has an AWS signature, which a changed body would break."""
    return str(request.headers.get("authorization", "")).startswith("AWS4-")


class Upstream:
    """Sends follow-up requests to the provider, with the proxy and TLS settings that mitmproxy uses."""

    def __init__(self) -> None:
        self._clients: dict[str | None, httpx.AsyncClient] = {}

    async def send(self, flow: http.HTTPFlow, data: bytes, encoding: str = "") -> http.Response | None:
        left_out = (*_HOP_BY_HOP_HEADERS, "content-encoding")
        headers = [
            field for field in flow.request.headers.fields if field[0].decode().lower() not in left_out
        ]
        if encoding:
            headers.append((b"content-encoding", encoding.encode()))
        request = httpx.Request("POST", flow.request.url, headers=headers, content=data)
        try:
            client = self._client(flow)
            async with contextlib.aclosing(await client.send(request, stream=True)) as reply:
                content = b"".join([chunk async for chunk in reply.aiter_raw()])
        except httpx.HTTPError:
            return None
        response = http.Response.make(reply.status_code)
        response.http_version = flow.request.http_version
        fields = [(name.lower(), value) for name, value in reply.headers.raw]
        response.headers = http.Headers(
            field for field in fields if field[0].decode() not in _HOP_BY_HOP_HEADERS
        )
        response.headers["content-length"] = str(len(content))
        response.raw_content = content
        return response

    def _client(self, flow: http.HTTPFlow) -> httpx.AsyncClient:
        via = flow.server_conn.via
        proxy = f"{via[0]}://{via[1][0]}:{via[1][1]}" if via else None
        if proxy not in self._clients:
            options = ctx.options
            verify: ssl.SSLContext | bool = not options.ssl_insecure
            trusted = options.ssl_verify_upstream_trusted_ca, options.ssl_verify_upstream_trusted_confdir
            if verify and any(trusted):
                verify = ssl.create_default_context(cafile=trusted[0], capath=trusted[1])
            self._clients[proxy] = httpx.AsyncClient(
                verify=verify,
                proxy=proxy,
                trust_env=False,
                limits=httpx.Limits(max_connections=None),
                # A model gets as long as it had for the first request, not httpx's 5 seconds.
                timeout=httpx.Timeout(options.tcp_timeout, connect=_CONNECT_SECONDS),
            )
        return self._clients[proxy]


class InLine:
    def __init__(self, seen: SeenRequest, compressing: Compressing, upstream: Upstream) -> None:
        self.sent = seen
        """The request that the provider got."""
        self._from_client, self._compressing, self._upstream = seen, compressing, upstream
        self._original = b"", ""
        self._answer: Compressed | None = None
        self._added_tools: set[str] = set()
        self._followups: list[SeenRequest] = []

    async def compress(self, request: http.Request) -> None:
        self._original = request.raw_content or b"", request.headers.get("content-encoding", "")
        if data := await self._compressing.run(self._compressed_body):
            request.headers.pop("content-encoding", None)
            request.content = data

    def must_hold(self, status: int) -> bool:
        """Whether the reply has to be seen whole before the client may have it."""
        return self.sent is not self._from_client and (
            status in _REFUSALS or (status == 200 and bool(self._added_tools))
        )

    async def follow_up(self, flow: http.HTTPFlow, response: http.Response) -> None:
        """Serves the retrievals in a held reply, and leaves the reply for the client in `flow`."""
        last = _finished(self.sent, response)
        for rounds_left in reversed(range(RETRIEVAL_ROUNDS + 1)):
            if last.status in _REFUSALS:
                break
            data = await self._compressing.run(partial(self._after_retrievals, last))
            if data is None:
                return
            answer = await self._upstream.send(flow, data) if data and rounds_left else None
            if answer is None:
                break
            last = _finished(self._with_body(data), answer)
            self._followups.append(last)
            flow.response = answer
        await self._send_original(flow)

    def record(self) -> None:
        self._compressing.record(self._from_client, self._answer, self._records)

    async def _send_original(self, flow: http.HTTPFlow) -> None:
        answer = await self._upstream.send(flow, *self._original)
        if answer is None:
            if self.sent.succeeded:
                flow.response = http.Response.make(502, "The provider could not be reached.")
            return
        flow.response = answer
        _finished(self._from_client, answer)
        if self.sent.succeeded:
            self._followups.append(self._from_client)
            self._compressing.notice("a retrieval led to no answer, so the original request was sent")
            return
        self.sent = self._from_client
        if self._from_client.succeeded:
            self._compressing.notice("the provider refused a compressed request, so the original was sent")

    def _compressed_body(self) -> bytes | None:
        seen = self._from_client
        if seen.request is None:
            return None
        answer = self._compressing.compress(seen.request, seen.model)
        if answer.request == seen.request:
            self._answer = answer
            return None
        try:
            data = dump_body(seen.protocol.write_request(seen.body(), answer.request))
            sent = self._with_body(data)
            if sent.request is None:
                raise ValueError(sent.problem)
        except ValueError as error:
            self._answer = failed(seen.request, f"its answer makes no valid request: {error}")
            return None
        # What is recorded is what went out: only results and tools can be written back.
        self._answer, self.sent = msgspec.structs.replace(answer, request=sent.request), sent
        before, after = ({tool.name for tool in each.tools or ()} for each in (seen.request, sent.request))
        self._added_tools = after - before
        return data

    def _after_retrievals(self, last: SeenRequest) -> bytes | None:
        """The next request's body: None if the reply asks for no retrieval, and empty if none can be made."""
        reply = last.reply()
        if not reply or not any(call.name in self._added_tools for call in reply.calls):
            return None
        try:
            return dump_body(last.protocol.answered(last.body(), last.whole_reply(), self._result))
        except ValueError:
            return b""

    def _result(self, name: str, arguments: str) -> str:
        if name not in self._added_tools:
            return _NOT_RUN
        handle = MarkerSet.builtin().retrieval(ToolCall("", name, arguments)) or _first_text(arguments)
        lookup = self._compressing.expand(handle)
        return lookup.text if lookup and lookup.text else _NOT_FOUND

    def _with_body(self, data: bytes) -> SeenRequest:
        return SeenRequest(
            self._from_client.protocol, self._from_client.path, {}, data, time.time(), self._from_client.place
        )

    def _records(self) -> Iterator[Record]:
        seen, answer = self._from_client, self._answer
        if seen.request and not answer:
            answer = failed(seen.request, "it had not answered when the request ended")
        refused = self.sent is seen and answer is not None and answer.request != seen.request
        return self._compressing.records(
            seen,
            answer,
            mode="shadow" if refused else "live",
            reply=self.sent.reply(),
            followups=tuple(Followup(t.request, t.reply()) for t in self._followups if t.request),
        )


def _finished(seen: SeenRequest, response: http.Response) -> SeenRequest:
    seen.answer(response.status_code, response.headers)
    seen.receive(response.raw_content or b"")
    return seen


def _first_text(arguments: str) -> str:
    with contextlib.suppress(ValueError):
        return next((value for value in mapping(parse(arguments)).values() if isinstance(value, str)), "")
    return ""
