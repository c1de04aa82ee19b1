"""mitmproxy flow dumps and HAR files. Of their headers and URLs, which hold the keys, nothing is kept."""

import base64
import contextlib
import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import msgspec

from headroom_probes.records.files import Location, UnreadableFile, utf8_blocks
from headroom_probes.records.importers.transcripts.entries import seconds
from headroom_probes.records.model import Exchange, Gap, Record
from headroom_probes.records.protocols import detect
from headroom_probes.records.protocols.bodies import Object, as_object, count, mapping, objects, parse, string
from headroom_probes.records.protocols.openai_responses import OpenAIResponses
from headroom_probes.records.storage.schema import to_bytes
from headroom_probes.records.traffic.pairing import pair
from headroom_probes.records.traffic.seen import Place, SeenRequest, SocketSplitter
from headroom_probes.records.traffic.unknown import unknown_request

# A flow is a netstring that holds a dictionary, so it opens with two lengths and a key.
_FLOWS = re.compile(rb"\d{2,12}:\d{1,2}:[a-z_]+[;,]")
_LENGTH = re.compile(rb"(\d{1,12}):")
_HAR = re.compile(rb'\s*\{\s*"log"\s*:\s*\{.*?"(?:entries|creator)"\s*:', re.DOTALL)
_SNIFFED_BYTES = 2**16
"""Enough to reach "entries" in a HAR file that lists its pages first."""
_NOT_SENT_ON = "the compressor answered by itself, or its own request is not in the dump"


class _Frame(NamedTuple):
    from_client: bool
    data: bytes
    time: float


class _Flow(NamedTuple):
    """What both formats hold. Headers are looked up by lower-case name."""

    method: str
    destination: str
    path: str
    headers: Mapping[str, str]
    body: bytes | None
    start: float
    end: float
    status: int
    reply_headers: Mapping[str, str]
    reply: bytes
    frames: list[_Frame]


def read_dump(location: Location) -> Iterator[Record] | None:
    """The model requests in a dump, paired where it has both sides of a compressor. None if it is no dump."""
    opening = next(utf8_blocks(location), b"")[:_SNIFFED_BYTES]
    if _FLOWS.match(opening):
        return _records(_mitmproxy_flows(location), location)
    if _HAR.match(opening):
        return _records(_har_flows(location), location)
    return None


def _records(flows: Iterable[_Flow | Gap], location: Location) -> Iterator[Record]:
    gaps: list[Gap] = []
    destinations: dict[float, str] = {}
    compressors: set[str] = set()

    def seen_requests() -> Iterator[SeenRequest]:
        for flow in flows:
            if isinstance(flow, Gap):
                gaps.append(flow)
                continue
            if flow.method == "POST" and not detect(flow.path):
                unknown = unknown_request(flow.path, flow.body, flow.headers.get("content-encoding", ""))
                gaps.extend(msgspec.structs.replace(gap, where=str(location)) for gap in unknown)
            for seen in _requests_in(flow):
                destinations[seen.time] = flow.destination
                yield seen

    number = 0
    for number, record in enumerate(pair(seen_requests()), 1):
        if isinstance(record, Exchange):
            # Not random, so that a dump gives the same report each time that it is read.
            id = hashlib.sha256(f"{record.time}:{number}".encode()).hexdigest()[:16]
            record = msgspec.structs.replace(record, id=id)
            if record.original and record.compressed:
                compressors.add(destinations[record.time])
            elif record.mode == "capture" and destinations[record.time] in compressors:
                # The model may well have seen something else, so this is no capture.
                record = msgspec.structs.replace(record, mode="live", note=_NOT_SENT_ON)
        elif isinstance(record, Gap):
            record = msgspec.structs.replace(record, where=str(location))
        yield record
    yield from gaps
    if not number and not gaps:
        yield Gap("notice", "the dump holds no request to a model", 1, str(location))


def _requests_in(flow: _Flow) -> Iterator[SeenRequest]:
    protocol = detect(flow.path)
    if flow.frames and isinstance(protocol, OpenAIResponses):
        socket = SocketSplitter(flow.path, flow.headers, Place("either", flow.destination))
        for frame in flow.frames:
            if not frame.from_client:
                socket.received(frame.data, frame.time)
            elif turn := socket.sent(frame.data, frame.time):
                yield turn
        for turn in socket.waiting:
            turn.end = flow.frames[-1].time
    elif protocol and flow.method == "POST":
        place = Place("either", flow.destination, flow.headers.get("x-request-id", ""))
        seen = SeenRequest(protocol, flow.path, flow.headers, flow.body, flow.start, place)
        if flow.status:
            seen.answer(flow.status, flow.reply_headers)
            seen.receive(flow.reply)
        seen.end = flow.end
        yield seen


def _mitmproxy_flows(location: Location) -> Iterator[_Flow | Gap]:
    number = 0
    try:
        for number, data in enumerate(_netstrings(utf8_blocks(location)), 1):
            try:
                if flow := _mitmproxy_flow(data):
                    yield flow
            except Exception as error:  # noqa: BLE001 - mitmproxy raises many kinds, and may quote a key
                newer = "flow format version" in str(error)
                reason = "upgrade mitmproxy to read this flow" if newer else "not a mitmproxy flow"
                yield Gap("malformed", reason, 1, f"{location}, flow {number}")
    except (ValueError, UnreadableFile):
        reason = "the dump is cut off or damaged here, and the rest of it was not read"
        yield Gap("damaged", reason, 1, f"{location}, flow {number + 1}")


def _netstrings(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """mitmproxy's own reader stops at the first bad flow, and allocates whatever a damaged length says."""
    pending = bytearray()
    for block in blocks:
        pending += block
        while length := _LENGTH.match(pending[:13]):
            end = length.end() + int(length[1]) + 1
            if end > len(pending):
                break
            yield bytes(pending[:end])
            del pending[:end]
        if not length and len(pending) > 13:
            break
    if pending.strip():
        raise ValueError("not a netstring")


def _mitmproxy_flow(data: bytes) -> _Flow | None:
    from mitmproxy import http
    from mitmproxy.flow import Flow
    from mitmproxy.io import compat, tnetstring

    state: Any = tnetstring.loads(data)
    flow = Flow.from_state(compat.migrate_flow(state))
    if not isinstance(flow, http.HTTPFlow):
        return None
    request, response = flow.request, flow.response
    start = _time(request.timestamp_start)
    end = response.timestamp_end if response else None
    messages = flow.websocket.messages if flow.websocket else []
    return _Flow(
        method=request.method,
        destination=f"{request.host}:{request.port}",
        path=request.path,
        headers=_lower_case(request.headers),
        body=request.raw_content,
        start=start,
        end=_time(end or (flow.error and flow.error.timestamp)) or start,
        status=count(response.status_code) if response else 0,
        reply_headers=_lower_case(response.headers) if response else {},
        reply=bytes(response.raw_content or b"") if response else b"",
        frames=[_Frame(m.from_client, bytes(m.content), _time(m.timestamp)) for m in messages],
    )


def _lower_case(headers: Mapping[str, str]) -> dict[str, str]:
    return {name.lower(): value for name, value in headers.items()}


def _har_flows(location: Location) -> Iterator[_Flow | Gap]:
    try:
        entries = mapping(mapping(parse(b"".join(utf8_blocks(location)))).get("log")).get("entries")
        if not isinstance(entries, list):
            raise ValueError('it has no list of "entries"')
    except ValueError as error:
        raise UnreadableFile(f"{location} is a HAR file that is cut off or damaged: {error}.") from error
    for index in range(len(entries)):
        entry, entries[index] = entries[index], None
        try:
            yield _har_flow(as_object(entry, "it"))
        except ValueError:
            # The error's own text may quote the URL.
            reason = "not a HAR entry with a request, a start and a duration"
            yield Gap("malformed", reason, 1, f"{location}, entry {index + 1}")


def _har_flow(entry: Object) -> _Flow:
    request, response = as_object(entry.get("request"), '"request"'), mapping(entry.get("response"))
    url = urlsplit(string(request.get("url")))
    start = seconds(entry.get("startedDateTime"))
    # Pairing rests on when each request was open.
    if not start or not isinstance(entry.get("time"), int | float):
        raise ValueError("it has no times")
    reply_headers = _har_headers(response)
    frames = [
        _Frame(frame.get("type") == "send", to_bytes(string(frame.get("data"))), _time(frame.get("time")))
        for frame in objects(entry.get("_webSocketMessages"))
        if frame.get("opcode", 1) == 1
    ]
    headers = _har_headers(request)
    return _Flow(
        method=string(request.get("method")).upper(),
        destination=f"{url.hostname}:{url.port}",
        path=url.path,
        headers=headers,
        body=_har_body(mapping(request.get("postData")), headers) or None,
        start=start,
        end=start + _time(entry.get("time")) / 1000,
        status=count(response.get("status")),
        reply_headers=reply_headers,
        reply=_har_body(mapping(response.get("content")), reply_headers),
        frames=frames,
    )


def _har_headers(message: Object) -> dict[str, str]:
    headers = {string(h.get("name")).lower(): string(h.get("value")) for h in objects(message.get("headers"))}
    # A HAR keeps this header, but holds the body decoded.
    headers.pop("content-encoding", None)
    return headers


def _har_body(content: Object, headers: Mapping[str, str]) -> bytes:
    text = string(content.get("text"))
    if content.get("encoding") == "base64":
        return base64.b64decode(text)
    if not re.search("json|charset", headers.get("content-type", "")):
        # mitmproxy reads an event stream's UTF-8 as Latin-1.
        with contextlib.suppress(UnicodeError):
            text = text.encode("latin-1").decode()
    return to_bytes(text)


def _time(value: Any) -> float:
    return float(value) if isinstance(value, int | float) and 0 < value < 2**53 else 0.0
