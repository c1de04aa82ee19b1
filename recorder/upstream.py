"""Sends the in-line compressor's requests, with the proxy and TLS settings that mitmproxy would use."""

import ssl
from pathlib import Path

import httpx
from mitmproxy import ctx, http

from headroom_probes.compressors.guard import describe

_HOP_BY_HOP_HEADERS = ("connection", "expect", "keep-alive", "proxy-authorization", "te", "transfer-encoding")
_BODY_HEADERS = ("accept-encoding", "content-encoding", "content-length")
_CONNECT_SECONDS = 30
"""Generous for a connection, but an unreachable provider must not hold the client for good."""

type Fields = list[tuple[bytes, bytes]]


def end_to_end(fields: Fields) -> Fields:
    """The headers that still hold on another connection, for a body that is encoded anew."""
    left_out = (*_HOP_BY_HOP_HEADERS, *_BODY_HEADERS)
    return [(name, value) for name, value in fields if name.decode("latin-1").lower() not in left_out]


def why_unreachable(error: httpx.HTTPError) -> str:
    # This error quotes the header that it refuses, which may be a key.
    return "a header is not valid HTTP" if isinstance(error, httpx.LocalProtocolError) else describe(error)


class Destination:
    """Where a flow's request was going."""

    def __init__(self, client: httpx.AsyncClient, request: http.Request, tls_name: str) -> None:
        self._client, self._url, self._extensions = client, request.url, {"sni_hostname": tls_name}
        self._headers = [*end_to_end(list(request.headers.fields)), (b"accept-encoding", b"gzip")]
        if "host" not in request.headers and request.authority:
            # HTTP/2 has no such header, and the URL may hold only an address.
            self._headers.insert(0, (b"host", request.data.authority))

    async def send(self, data: bytes, encoding: str) -> httpx.Response:
        """The reply, with its body still to be read."""
        headers = [*self._headers, (b"content-encoding", encoding.encode())] if encoding else self._headers
        request = httpx.Request("POST", self._url, headers=headers, content=data, extensions=self._extensions)
        return await self._client.send(request, stream=True)


class Upstream:
    def __init__(self) -> None:
        self._clients: dict[tuple[str, str], httpx.AsyncClient] = {}

    def destination(self, flow: http.HTTPFlow) -> Destination:
        via, name = flow.server_conn.via, _tls_name(flow)
        proxy = str(httpx.URL(scheme=via[0], host=via[1][0], port=via[1][1])) if via else ""
        # A client for each name, since one address can serve several and httpx pools by address.
        if (proxy, name) not in self._clients:
            self._clients[proxy, name] = _client(proxy, _client_certificate(name))
        return Destination(self._clients[proxy, name], flow.request, name)


def _tls_name(flow: http.HTTPFlow) -> str:
    """The name on the provider's certificate. In transparent and SOCKS modes the host is only an address."""
    server, request = flow.server_conn, flow.request
    if server.address != (request.host, request.port):
        return request.host
    return server.sni or flow.client_conn.sni or request.host


def _client_certificate(host: str) -> Path | None:
    if not ctx.options.client_certs:
        return None
    path = Path(ctx.options.client_certs).expanduser()
    return next((each for each in (path, path / f"{host}.pem") if each.is_file()), None)


def _tls_context(certificate: Path | None) -> ssl.SSLContext:
    options = ctx.options
    trusted = options.ssl_verify_upstream_trusted_ca, options.ssl_verify_upstream_trusted_confdir
    if any(trusted) and not options.ssl_insecure:
        context = ssl.create_default_context(cafile=trusted[0], capath=trusted[1])
    else:
        context = httpx.create_ssl_context(verify=not options.ssl_insecure, trust_env=False)
    # Python 3.13 would refuse the certificates of many company gateways, which mitmproxy accepts.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if certificate:
        context.load_cert_chain(certificate)
    return context


def _client(proxy: str, certificate: Path | None) -> httpx.AsyncClient:
    options = ctx.options
    user, _, password = (options.upstream_auth or "").partition(":")
    login = (user, password) if user else None
    proxy_context = _tls_context(None) if proxy.startswith("https:") else None
    return httpx.AsyncClient(
        verify=_tls_context(certificate),
        proxy=httpx.Proxy(proxy, auth=login, ssl_context=proxy_context) if proxy else None,
        trust_env=False,
        limits=httpx.Limits(max_connections=None),
        # A model gets as long as mitmproxy would give it, not httpx's 5 seconds.
        timeout=httpx.Timeout(options.tcp_timeout, connect=_CONNECT_SECONDS),
    )
