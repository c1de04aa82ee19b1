"""Sends the in-line compressor's requests, with the proxy and TLS settings that mitmproxy would use."""

import ssl
from pathlib import Path

import httpx
from mitmproxy import ctx, http

_HOP_BY_HOP_HEADERS = ("connection", "expect", "keep-alive", "proxy-authorization", "te", "transfer-encoding")
_BODY_HEADERS = ("accept-encoding", "content-encoding", "content-length")
_CONNECT_SECONDS = 30
"""Generous for a connection, but an unreachable provider must not hold the client for good."""

type Fields = list[tuple[bytes, bytes]]


def end_to_end(fields: Fields) -> Fields:
    """The headers that still hold on another connection, for a body that is encoded anew."""
    left_out = (*_HOP_BY_HOP_HEADERS, *_BODY_HEADERS)
    return [(name, value) for name, value in fields if name.decode("latin-1").lower() not in left_out]


class Destination:
    """Where a flow's request was going."""

    def __init__(self, client: httpx.AsyncClient, request: http.Request) -> None:
        self._client, self._url = client, request.url
        self._headers = [*end_to_end(list(request.headers.fields)), (b"accept-encoding", b"gzip")]

    async def send(self, data: bytes, encoding: str) -> httpx.Response:
        """The reply, with its body still to be read."""
        headers = [*self._headers, (b"content-encoding", encoding.encode())] if encoding else self._headers
        request = httpx.Request("POST", self._url, headers=headers, content=data)
        return await self._client.send(request, stream=True)


class Upstream:
    def __init__(self) -> None:
        self._clients: dict[tuple[str, Path | None], httpx.AsyncClient] = {}

    def destination(self, flow: http.HTTPFlow) -> Destination:
        via = flow.server_conn.via
        key = f"{via[0]}://{via[1][0]}:{via[1][1]}" if via else "", _client_certificate(flow.request.host)
        if key not in self._clients:
            self._clients[key] = _client(*key)
        return Destination(self._clients[key], flow.request)


def _client_certificate(host: str) -> Path | None:
    if not ctx.options.client_certs:
        return None
    path = Path(ctx.options.client_certs).expanduser()
    return next((each for each in (path, path / f"{host}.pem") if each.is_file()), None)


def _client(proxy: str, certificate: Path | None) -> httpx.AsyncClient:
    options = ctx.options
    trusted = options.ssl_verify_upstream_trusted_ca, options.ssl_verify_upstream_trusted_confdir
    if any(trusted) and not options.ssl_insecure:
        context = ssl.create_default_context(cafile=trusted[0], capath=trusted[1])
    else:
        context = httpx.create_ssl_context(verify=not options.ssl_insecure, trust_env=False)
    if certificate:
        context.load_cert_chain(certificate)
    user, _, password = (options.upstream_auth or "").partition(":")
    return httpx.AsyncClient(
        verify=context,
        proxy=httpx.Proxy(proxy, auth=(user, password) if user else None) if proxy else None,
        trust_env=False,
        limits=httpx.Limits(max_connections=None),
        # A model gets as long as mitmproxy would give it, not httpx's 5 seconds.
        timeout=httpx.Timeout(options.tcp_timeout, connect=_CONNECT_SECONDS),
    )
