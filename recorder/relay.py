"""Lets the addon stream a reply of its own.

mitmproxy streams only what a server sends. So the flow is pointed at a listener on loopback that lasts for
one request. mitmproxy closes that connection when the client hangs up, which stops the work on the reply.
"""

import asyncio
import contextlib
import secrets
import time
from collections.abc import Callable, Coroutine
from typing import Any

from mitmproxy import connection, http
from mitmproxy.net.http.status_codes import RESPONSES

from headroom_probes.recorder.upstream import Fields, end_to_end

KEEP_ALIVE_SECONDS = 2
"""Well under any client's read timeout, and long enough for most errors to keep their own status."""

_HOST = "127.0.0.1"
_TOKEN_HEADER = "x-probes-relay"
_LONGEST_HEAD = 2**20
"""Bytes. Providers refuse far smaller headers."""


class Client:
    """The reply to the client. Its status can change until the first byte is written."""

    def __init__(self, writer: asyncio.StreamWriter) -> None:
        self.has_begun = False
        self.keep_alive = b""
        """What to write while there is nothing else."""
        self._writer = writer
        self._head = b""
        self._written_at = time.monotonic()

    def set_head(self, status: int, fields: Fields) -> None:
        lines = [f"HTTP/1.1 {status} {RESPONSES.get(status, '')}".encode(), b"transfer-encoding: chunked"]
        lines += [name + b": " + value for name, value in end_to_end(fields)]
        self._head = b"\r\n".join(lines) + b"\r\n\r\n"
        if not self.has_begun:
            self._written_at = time.monotonic()

    async def write(self, data: bytes) -> None:
        if data:
            await self._send(b"%x\r\n%s\r\n" % (len(data), data))

    async def end(self, data: bytes = b"") -> None:
        """Without this, the client sees a connection that broke."""
        self.keep_alive = b""
        await self.write(data)
        await self._send(b"0\r\n\r\n")

    async def keep_open(self) -> None:
        with contextlib.suppress(ConnectionError):
            while True:
                await asyncio.sleep(KEEP_ALIVE_SECONDS / 4)
                if time.monotonic() - self._written_at >= KEEP_ALIVE_SECONDS:
                    await self.write(self.keep_alive)

    async def _send(self, data: bytes) -> None:
        self._writer.write(data if self.has_begun else self._head + data)
        self.has_begun, self._written_at = True, time.monotonic()
        await self._writer.drain()


class Relay:
    def __init__(self, flow: http.HTTPFlow, serve: Callable[[Client], Coroutine[Any, Any, None]]) -> None:
        self._flow, self._serve = flow, serve
        self._address = flow.request.scheme, flow.request.host, flow.request.port
        self._token = secrets.token_hex(16)
        self._server: asyncio.Server | None = None
        self._tasks: list[asyncio.Task[None]] = []

    async def open(self) -> None:
        self._server = await asyncio.start_server(self._accept, _HOST, 0, limit=_LONGEST_HEAD)
        port = self._server.sockets[0].getsockname()[1]
        self._point_at("http", _HOST, port)
        # Other programs can reach loopback too, and must not get the reply.
        self._flow.request.headers[_TOKEN_HEADER] = self._token
        # A new one, so that no upstream proxy is asked for it.
        self._flow.server_conn = connection.Server(address=(_HOST, port))

    def close(self) -> None:
        """Stops the work, and gives the flow its own address back."""
        if self._server:
            self._server.close()
        for task in self._tasks:
            task.cancel()
        self._point_at(*self._address)
        self._flow.request.headers.pop(_TOKEN_HEADER, None)

    def _point_at(self, scheme: str, host: str, port: int) -> None:
        # Not through the request's own setters, which would change its Host header.
        data = self._flow.request.data
        data.scheme, data.host, data.port = scheme.encode(), host, port

    async def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(OSError, EOFError, asyncio.LimitOverrunError):
            if self._token.encode() not in await reader.readuntil(b"\r\n\r\n") or self._tasks:
                return
            client = Client(writer)
            jobs = self._serve(client), client.keep_open(), _until_closed(reader)
            self._tasks = [asyncio.create_task(job) for job in jobs]
            await asyncio.wait(self._tasks, return_when=asyncio.FIRST_COMPLETED)
            self.close()


async def _until_closed(reader: asyncio.StreamReader) -> None:
    with contextlib.suppress(OSError):
        while await reader.read(2**16):
            pass
