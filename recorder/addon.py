"""The mitmproxy addon. Its hooks only note what passes: parsing and writing are on the sink's thread."""

import contextlib
import ipaddress
import logging
import os
import secrets
import sys
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from mitmproxy import ctx, http
from mitmproxy.addonmanager import Loader
from mitmproxy.utils import human

from headroom_probes.recorder.sink import Sink
from headroom_probes.records.errors import ProbesError
from headroom_probes.records.model import Gap
from headroom_probes.records.pairing import TAG_HEADER, Pairer
from headroom_probes.records.protocols import Protocol, detect
from headroom_probes.records.protocols.openai_responses import OpenAIResponses
from headroom_probes.records.trips import Place, Side, Socket, Trip

# At Python's own 5 ms, a busy writer thread would hold up the event loop that long at every read.
_SWITCH_SECONDS = 0.0002

_log = logging.getLogger(__name__)


class Recorder:
    name = "probes"

    def __init__(self) -> None:
        self.sink: Sink | None = None
        self._pairer = Pairer(self._put)
        self._places: dict[str, tuple[Protocol, Place]] = {}
        self._trips: dict[str, Trip] = {}
        self._sockets: dict[str, Socket] = {}

    def load(self, loader: Loader) -> None:
        add = loader.add_option
        add("probes_dir", str, "", "Record here. Default: $HEADROOM_PROBE_RECORD_DIR, or Headroom's folder.")
        add("probes_capture", bool, False, "There is no compressing proxy: every listener faces the client.")
        add("probes_redact", bool, False, "Replace secrets in what is recorded.")
        add("probes_max_disk", str, "", "Remove the oldest record files above this size, as in 500m or 2g.")
        add("probes_store", str, "", "Look each marker up in Headroom's database, or at its URL.")

    def running(self) -> None:
        options = ctx.options
        try:
            folder = recording_folder(options.probes_dir)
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
        if server := ctx.master.addons.get("proxyserver"):
            warn_if_wide(server.listen_addrs())

    def done(self) -> None:
        if self.sink:
            self._pairer.close_all()
            self.sink.close()

    def requestheaders(self, flow: http.HTTPFlow) -> None:
        with self._guard():
            request, side = flow.request, _side(flow)
            tag = request.headers.pop(TAG_HEADER, "")
            is_socket = request.headers.get("upgrade", "").lower() == "websocket"
            protocol = detect(request.path) if self.sink else None
            if not protocol or not (
                isinstance(protocol, OpenAIResponses) if is_socket else request.method == "POST"
            ):
                return
            if side == "client":
                tag = request.headers[TAG_HEADER] = secrets.token_hex(8)
            self._places[flow.id] = protocol, Place(side, f"{request.host}:{request.port}", tag)

    def request(self, flow: http.HTTPFlow) -> None:
        with self._guard():
            request = flow.request
            if request.method == "POST" and flow.id in self._places:
                protocol, place = self._places.pop(flow.id)
                trip = Trip(protocol, request.path, request.headers, request.raw_content, time.time(), place)
                self._pairer.open(trip)
                self._trips[flow.id] = trip

    def responseheaders(self, flow: http.HTTPFlow) -> None:
        with self._guard():
            response, trip = flow.response, self._trips.get(flow.id)
            if response is None or response.status_code == 101:
                return
            # mitmproxy would hold every reply until it is whole.
            response.stream = response.stream or True
            if trip:
                trip.answer(response.status_code, response.headers)
                response.stream = trip.receive

    def response(self, flow: http.HTTPFlow) -> None:
        if not flow.websocket:
            self._end(flow)

    def error(self, flow: http.HTTPFlow) -> None:
        self._end(flow)

    def websocket_start(self, flow: http.HTTPFlow) -> None:
        with self._guard():
            if found := self._places.pop(flow.id, None):
                self._sockets[flow.id] = Socket(flow.request.path, flow.request.headers, found[1])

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
                    self._pairer.open(turn)
            elif turn := socket.received(message.content, time.time()):
                self._close(turn)

    def websocket_end(self, flow: http.HTTPFlow) -> None:
        with self._guard():
            if socket := self._sockets.pop(flow.id, None):
                for turn in socket.waiting:
                    self._close(turn)

    def _end(self, flow: http.HTTPFlow) -> None:
        with self._guard():
            if self._places.pop(flow.id, None) and flow.request.method == "POST":
                self._put(Gap("unreadable", "a request was broken off before its end"))
            if trip := self._trips.pop(flow.id, None):
                self._close(trip)

    def _close(self, trip: Trip) -> None:
        trip.end = time.time()
        self._pairer.close(trip)

    def _put(self, item: Any, /, *, size: int = 0) -> None:
        if self.sink:
            self.sink.put(item, size=size)

    @contextlib.contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # noqa: BLE001 - the request goes on, and the fault is counted
            # Only the type is kept: the message may quote a key.
            reason = f"the recorder failed on it ({type(error).__name__})"
            _log.warning(f"A request was passed on, but {reason}.")
            self._put(Gap("unreadable", reason))


def recording_folder(named: str | None = None) -> Path:
    folder = named or os.environ.get("HEADROOM_PROBE_RECORD_DIR") or "~/.headroom/probe-recordings"
    return Path(os.path.expanduser(folder))  # noqa: PTH111 - Path's own raises on an unknown user


def parse_size(text: str) -> int | None:
    if not text:
        return None
    with contextlib.suppress(ValueError):
        size = human.parse_size(text.strip().lower().removesuffix("ib").removesuffix("b"))
        if size and size > 0:
            return size
    raise ProbesError(f"{text!r} is not a size. Write it as 500m or 2g.")


def warn_if_wide(addresses: Iterable[tuple[Any, ...]]) -> None:
    wide = [address for address in addresses if not ipaddress.ip_address(address[0]).is_loopback]
    if wide:
        _log.warning(
            f"Listening on {human.format_address(wide[0])}, so other machines can use this proxy, and reach "
            "through it what serves only this machine. Add --listen-host 127.0.0.1."
        )


def _side(flow: http.HTTPFlow) -> Side:
    modes = ctx.options.mode
    if ctx.options.probes_capture:
        return "direct"
    if len(modes) == 1:
        # The destination may be the provider, which must not get a tag.
        return "either"
    return "client" if flow.client_conn.proxy_mode.full_spec == modes[0] else "provider"
