"""The mitmproxy addon. Its hooks only collect bytes. Parsing and writing happen on the sink's thread."""

import contextlib
import ipaddress
import logging
import secrets
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from mitmproxy import ctx, http
from mitmproxy.addonmanager import Loader
from mitmproxy.proxy.mode_specs import ReverseMode
from mitmproxy.proxy.server_hooks import ServerConnectionHookData
from mitmproxy.utils import human

from headroom_probes.compressors import load_router
from headroom_probes.compressors.protecting import Exemptions, protecting
from headroom_probes.compressors.protocol import DEFAULT_TIMEOUT
from headroom_probes.recorder.compressing import Compressing
from headroom_probes.recorder.conversations import Conversations
from headroom_probes.recorder.inline import InLine, Unchangeable, require_changeable
from headroom_probes.recorder.settings import parse_size, recording_folder
from headroom_probes.recorder.sink import Item, Sink, fault_gap
from headroom_probes.recorder.upstream import Upstream
from headroom_probes.records.errors import ProbesError
from headroom_probes.records.model import Gap
from headroom_probes.records.protocols import Protocol, detect
from headroom_probes.records.protocols.openai_responses import OpenAIResponses
from headroom_probes.records.traffic.pairing import TAG_HEADER, Pairer
from headroom_probes.records.traffic.seen import Place, SeenRequest, Side, SocketSplitter
from headroom_probes.records.traffic.unknown import unknown_request

# At Python's own 5 ms, a busy writer thread would hold up the event loop that long at every read.
_SWITCH_SECONDS = 0.00005

_log = logging.getLogger(__name__)


class Recorder:
    name = "probes"

    def __init__(self) -> None:
        self.sink: Sink | None = None
        self._pairer = Pairer(self._put)
        self._places: dict[str, tuple[Protocol, Place]] = {}
        self._in_flight: dict[str, SeenRequest] = {}
        self._sockets: dict[str, SocketSplitter] = {}
        self._compressing: Compressing | None = None
        self._upstream = Upstream()
        self._conversations = Conversations()
        self._in_line: dict[str, InLine] = {}
        self._unknown_paths: dict[str, str] = {}
        """By flow, the path of each POST that the compressing proxy is serving and no protocol reads."""
        self._unreachable: object = None
        self._modes: list[str] = []
        self._is_direct = False

    def load(self, loader: Loader) -> None:
        add = loader.add_option
        add("probes_dir", str, "", "Record here. Default: $HEADROOM_PROBE_RECORD_DIR, or Headroom's folder.")
        add("probes_capture", bool, False, "There is no compressing proxy: every listener faces the client.")
        add("probes_compressor", str, "", "Compress in line with this compressor, and serve its retrievals.")
        add("probes_shadow", bool, False, "Send the original, and only record the compressed form.")
        add(
            "probes_timeout", str, f"{DEFAULT_TIMEOUT:g}", "Seconds that probes_compressor has for a request."
        )
        add("probes_protect", Sequence[str], [], "Keep this tool's results from probes_compressor. A glob.")
        add("probes_protect_command", Sequence[str], [], "The same for a shell command, such as 'git diff'.")
        add("probes_redact", bool, False, "Replace secrets in what is recorded.")
        add("probes_max_disk", str, "", "Remove the oldest record files above this size, as in 500m or 2g.")
        add("probes_store", str, "", "Look each marker up in Headroom's database, or at its URL.")

    def configure(self, updated: set[str]) -> None:
        # Kept, since mitmproxy copies an option each time that it is read.
        self._modes = list(ctx.options.mode)
        self._is_direct = bool(ctx.options.probes_capture or ctx.options.probes_compressor)

    def running(self) -> None:
        options = ctx.options
        # mitmdump would print each URL that httpx logs, and a query can hold a key.
        logging.getLogger("httpx").setLevel(logging.WARNING)
        try:
            folder = recording_folder(options.probes_dir)
            self._compressing = self._load_compressor()
            self.sink = Sink(
                folder,
                redact=options.probes_redact,
                max_bytes=parse_size(options.probes_max_disk),
                store=options.probes_store or None,
            )
        except ProbesError as error:
            # mitmdump exits on an error that is logged at start-up.
            _log.error(str(error))
            return
        sys.setswitchinterval(_SWITCH_SECONDS)
        _log.info(f"Recording model traffic to {folder}")
        if server := ctx.master.addons.lookup.get("proxyserver"):
            warn_if_wide(server.listen_addrs())

    def _load_compressor(self) -> Compressing | None:
        options = ctx.options
        exemptions = Exemptions(tuple(options.probes_protect), tuple(options.probes_protect_command))
        if not options.probes_compressor:
            if any(exemptions):
                raise ProbesError("probes_protect needs a compressor. Add --set probes_compressor=NAME.")
            if options.probes_shadow:
                raise ProbesError("probes_shadow needs a compressor. Add --set probes_compressor=NAME.")
            return None
        try:
            timeout = float(options.probes_timeout)
        except ValueError:
            raise ProbesError("probes_timeout must be a number of seconds.") from None
        compressor = protecting(load_router(options.probes_compressor, timeout=timeout), exemptions)
        return Compressing(compressor, timeout, self._put, self._expect)

    def done(self) -> None:
        if self.sink:
            # Latest first, so that a provider request is closed before the client request that led to it.
            waiting = [turn for socket in self._sockets.values() for turn in socket.waiting]
            for seen in sorted([*self._in_flight.values(), *waiting], key=lambda seen: -seen.time):
                self._close(seen)
            for call in self._in_line.values():
                call.record()
            for kept in (self._in_flight, self._sockets, self._in_line):
                kept.clear()
            if self._compressing:
                self._compressing.close()
            self.sink.close()

    def requestheaders(self, flow: http.HTTPFlow) -> None:
        with self._guard():
            request, side = flow.request, self._side(flow)
            tag = request.headers.pop(TAG_HEADER, "")
            is_socket = request.headers.get("upgrade", "").lower() == "websocket"
            protocol = detect(request.path) if self.sink else None
            if not protocol or not (
                isinstance(protocol, OpenAIResponses) if is_socket else request.method == "POST"
            ):
                return
            if is_socket and self._compresses_in_line and "x-codex-turn-metadata" in request.headers:
                # On this status Codex goes on over HTTP, where retrievals can be served.
                flow.response = http.Response.make(426)
                return
            if side == "client":
                tag = request.headers[TAG_HEADER] = secrets.token_hex(8)
            self._places[flow.id] = protocol, Place(side, f"{request.host}:{request.port}", tag)

    async def request(self, flow: http.HTTPFlow) -> None:
        with self._guard():
            request = flow.request
            if request.method == "POST" and not detect(request.path):
                self._count_unknown(flow)
            if request.method == "POST" and flow.id in self._places:
                protocol, place = self._places.pop(flow.id)
                seen = SeenRequest(
                    protocol, request.path, request.headers, request.raw_content, time.time(), place
                )
                if self._compressing and self._compresses_in_line:
                    try:
                        require_changeable(protocol, request)
                        to = self._upstream.destination(flow)
                        self._in_line[flow.id] = InLine(seen, self._compressing, self._conversations, to)
                        await self._in_line[flow.id].compress(flow)
                    except Unchangeable as reason:
                        self._in_line.pop(flow.id, None)
                        self._compressing.notice(f"{reason}, so it was only shadowed")
                    else:
                        return
                self._open(seen)
                self._in_flight[flow.id] = seen

    def responseheaders(self, flow: http.HTTPFlow) -> None:
        with self._guard():
            response, seen = flow.response, self._in_flight.get(flow.id)
            if response is None or response.status_code == 101:
                return
            if call := self._in_line.get(flow.id):
                seen = None if call.relay else call.sent
            # mitmproxy would hold every reply until it is whole.
            response.stream = response.stream or True
            if seen:
                seen.answer(response.status_code, response.headers)
                response.stream = seen.receive

    def response(self, flow: http.HTTPFlow) -> None:
        if not flow.websocket:
            self._end(flow)

    def error(self, flow: http.HTTPFlow) -> None:
        self._end(flow)

    def server_connect_error(self, data: ServerConnectionHookData) -> None:
        address = data.server.address
        if address != self._unreachable and isinstance(data.client.proxy_mode, ReverseMode):
            self._unreachable = address
            _log.warning(f"Cannot reach {human.format_address(address)}: {data.server.error}")

    def websocket_start(self, flow: http.HTTPFlow) -> None:
        with self._guard():
            if found := self._places.pop(flow.id, None):
                self._sockets[flow.id] = SocketSplitter(flow.request.path, flow.request.headers, found[1])
                if self._compressing and self._compresses_in_line:
                    self._compressing.notice(
                        "a WebSocket's turns are not changed, so they were only shadowed"
                    )

    def websocket_message(self, flow: http.HTTPFlow) -> None:
        with self._guard():
            socket = self._sockets.get(flow.id)
            if not socket or not flow.websocket:
                return
            # mitmproxy would keep every message for as long as the connection lasts.
            del flow.websocket.messages[:-1]
            message = flow.websocket.messages[0]
            if message.from_client:
                if turn := socket.sent(message.content, time.time()):
                    self._open(turn)
            elif turn := socket.received(message.content, time.time()):
                self._close(turn)

    def websocket_end(self, flow: http.HTTPFlow) -> None:
        with self._guard():
            if socket := self._sockets.pop(flow.id, None):
                for turn in socket.waiting:
                    self._close(turn)

    @property
    def _compresses_in_line(self) -> bool:
        return self._compressing is not None and not ctx.options.probes_shadow

    def _side(self, flow: http.HTTPFlow) -> Side:
        if self._is_direct:
            return "direct"
        if len(self._modes) == 1:
            # The destination may be the provider, which must not get a tag.
            return "either"
        return "client" if flow.client_conn.proxy_mode.full_spec == self._modes[0] else "provider"

    def _count_unknown(self, flow: http.HTTPFlow) -> None:
        request, side = flow.request, self._side(flow)
        path = request.path.partition("?")[0]
        if side == "client":
            self._unknown_paths[flow.id] = path
        elif path in self._unknown_paths.values():
            # The compressing proxy is passing on one that was counted.
            return
        body, encoding = request.raw_content, request.headers.get("content-encoding", "")
        self._put(partial(unknown_request, path, body, encoding), size=len(body or b""))

    def _end(self, flow: http.HTTPFlow) -> None:
        with self._guard():
            self._unknown_paths.pop(flow.id, None)
            if self._places.pop(flow.id, None) and flow.request.method == "POST":
                self._put(Gap("unreadable", "a request was broken off before its end"))
            if seen := self._in_flight.pop(flow.id, None):
                self._close(seen)
            if call := self._in_line.pop(flow.id, None):
                call.record()

    def _open(self, seen: SeenRequest) -> None:
        if not self._compressing:
            self._pairer.open(seen)

    def _close(self, seen: SeenRequest) -> None:
        seen.end = time.time()
        if self._compressing:
            self._compressing.shadow(seen)
        else:
            self._pairer.close(seen)

    def _put(self, item: Item, /, *, size: int = 0) -> None:
        if self.sink:
            self.sink.put(item, size=size)

    def _expect(self, change: int) -> None:
        if self.sink:
            self.sink.expect(change)

    @contextlib.contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # noqa: BLE001 - the request goes on, and the fault is counted
            gap = fault_gap(error)
            _log.warning(f"A request was passed on, but {gap.reason}.")
            self._put(gap)


def warn_if_wide(addresses: Iterable[tuple[Any, ...]]) -> None:
    wide = [address for address in addresses if not ipaddress.ip_address(address[0]).is_loopback]
    if wide:
        _log.warning(
            f"Listening on {human.format_address(wide[0])}, so other machines can use this proxy, and reach "
            "through it what serves only this machine. Add --listen-host 127.0.0.1."
        )
