"""A request and its reply as one listener saw them. Nothing is parsed until it is asked for."""

import hashlib
import secrets
from collections import OrderedDict, deque
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, Literal, NamedTuple

import msgspec

from headroom_probes.records.model import Exchange, Gap, Record, Reply, Request, Tool
from headroom_probes.records.protocols import Protocol, parse_body
from headroom_probes.records.protocols.bodies import Object, count, mapping, string
from headroom_probes.records.protocols.codings import LARGEST_BODY, TOO_LARGE, decode
from headroom_probes.records.protocols.context_edits import with_cleared_calls
from headroom_probes.records.protocols.history import History
from headroom_probes.records.protocols.openai_responses import ENDINGS, OpenAIResponses, continued, item_tools

type Side = Literal["client", "provider", "either", "direct"]
"""Whom a listener faces, around a compressing proxy. `either`: maybe both. `direct`: there is no proxy."""

_SESSION_HEADERS = ("x-headroom-session-id", "x-claude-code-session-id")
# Codex puts its conversation id in these, but another service may put a login there, so they are hashed.
_HASHED_SESSION_HEADERS = ("session-id", "session_id")
_REPLY_HEADERS = (
    "content-type",
    "content-encoding",
    "x-headroom-transforms",
    "x-headroom-tokens-before",
    "x-headroom-tokens-after",
)
_MOST_DIGITS = 15
"""A longer token count is nonsense, and would not survive JSON as an exact number."""
_LONGEST_SESSION = 200
"""Characters. A header can be any length, and the session is stored with every exchange."""
_SOCKET_TURNS_KEPT = 32
"""How many of a WebSocket's latest turns a new one can follow, on any lane."""
_HISTORY = History()


class Place(NamedTuple):
    """Where a request was seen."""

    side: Side = "either"
    destination: str = ""
    """Its host and port. They differ between a request to the compressor and the one that it sends on."""
    tag: str = ""
    """A header value that the request carries both before and after the compressor, if there is one."""


class SeenRequest:
    """One request and its reply, at one listener.

    `headers` is looked up by lower-case name. Only the few that are needed are kept.
    """

    def __init__(
        self,
        protocol: Protocol,
        path: str,
        headers: Mapping[str, str],
        body: bytes | None,
        time: float,
        place: Place,
    ) -> None:
        self.protocol = protocol
        self.place = place
        self.time = time
        self.end: float | None = None
        self.status = 0
        """0 until a reply starts."""
        self.problem = ""
        """Why the request cannot be read, once `request` has been asked for."""
        self.model = ""
        self.previous_id: str | None = None
        """See `Protocol.previous_id`. Known once `request` has been asked for."""
        # The query may hold a key.
        self.path = path.partition("?")[0]
        self._session = _session(headers)
        self._encoding = headers.get("content-encoding", "")
        self._body = body
        self._reply_headers: dict[str, str] = {}
        self._chunks: list[bytes] = []
        self._reply_size = 0
        if body is None:
            self.problem = "its body was not kept"
        elif len(body) > LARGEST_BODY:
            self._body, self.problem = None, TOO_LARGE

    def answer(self, status: int, headers: Mapping[str, str]) -> None:
        self.status = status
        self._reply_headers = {name: headers.get(name, "") for name in _REPLY_HEADERS}

    def receive(self, chunk: bytes) -> bytes:
        """Keeps a piece of the reply's body as it came, and gives it back."""
        self._reply_size += len(chunk)
        if self._reply_size <= LARGEST_BODY:
            self._chunks.append(chunk)
        return chunk

    @property
    def size(self) -> int:
        return len(self._body or b"") + min(self._reply_size, LARGEST_BODY)

    @property
    def succeeded(self) -> bool:
        return 200 <= self.status < 300

    def body(self) -> Object:
        return parse_body(self._data())

    @cached_property
    def request(self) -> Request | None:
        try:
            data = self._data()
            if known := _HISTORY.read(self.protocol, data):
                self._note(known[0])
                return known[1]
            return self._read(parse_body(data))
        except ValueError as error:
            self.problem = str(error)
            return None

    def whole_reply(self) -> Object:
        return self.protocol.whole_reply(self._reply_data(), self._reply_headers["content-type"])

    def reply(self) -> Reply | None:
        """As much of the reply as has come. None if none has, or it cannot be read."""
        if not self.succeeded:
            return Reply(status=self.status) if self.status else None
        try:
            content_type = self._reply_headers["content-type"]
            reply = self.protocol.read_reply(self._reply_data(), content_type, self.status)
        except ValueError:
            return None
        # A request that follows a stored reply lacks the oldest calls.
        if any(edit.count for edit in reply.edits) and (request := self.request) and not self.previous_id:
            edits = tuple(with_cleared_calls(edit, self.body(), request) for edit in reply.edits)
            return msgspec.structs.replace(reply, edits=edits)
        return reply

    def reply_id(self) -> str:
        try:
            return string(self.whole_reply().get("id")) if self.succeeded else ""
        except ValueError:
            return ""

    def exchange(self, **fields: Any) -> Exchange:
        """An exchange with this request's time, provider, model and session."""
        known: dict[str, Any] = {
            "provider": self.protocol.name,
            "model": self.model,
            "session": self._session,
        }
        return Exchange(id=secrets.token_hex(8), time=self.time, **known | fields)

    def headroom_claims(self) -> dict[str, Any]:
        """The fields of an exchange that Headroom states in its reply's headers."""
        labels = self._reply_headers.get("x-headroom-transforms", "").split(",")
        fields: dict[str, Any] = {"transforms": tuple(filter(None, map(str.strip, labels)))}
        # Its counts are wrong for streamed Responses.
        if not isinstance(self.protocol, OpenAIResponses):
            for when in ("before", "after"):
                claimed = self._reply_headers.get(f"x-headroom-tokens-{when}", "")
                if claimed.isdecimal() and len(claimed) <= _MOST_DIGITS:
                    fields[f"tokens_{when}"] = int(claimed)
        return fields

    def unreadable(self) -> Gap:
        return Gap("unreadable", f"a request ({self.protocol.name}) could not be read: {self.problem}")

    def with_notice(self, exchange: Exchange) -> Iterable[Record]:
        """The exchange that holds this request's reply, and a notice if that could not be read."""
        yield exchange
        if self.succeeded and exchange.reply is None:
            yield Gap("notice", f"a reply ({self.protocol.name}) was cut off or could not be read")

    def _data(self) -> bytes:
        if self._body is None:
            raise ValueError(self.problem)
        return decode(self._body, self._encoding)

    def _read(self, body: Object) -> Request:
        self._note(body)
        return self.protocol.read_request(body)

    def _note(self, body: Object) -> None:
        self.model = self.protocol.model(body, self.path)
        self.previous_id = self.protocol.previous_id(body)

    def _reply_data(self) -> bytes:
        if self._reply_size > LARGEST_BODY:
            raise ValueError(TOO_LARGE)
        return decode(b"".join(self._chunks), self._reply_headers["content-encoding"])


class _SocketTurn(SeenRequest):
    """A turn on a WebSocket. It may send only its new messages, so `request` adds the earlier turns'."""

    previous: "_SocketTurn | None" = None
    _carried_tools: tuple[Tool, ...] = ()

    def body(self) -> Object:
        frame = super().body()
        return mapping(frame.get("response")) or frame

    def _read(self, body: Object) -> Request:
        body = mapping(body.get("response")) or body
        previous, self.previous = self.previous, None
        request = super()._read(body)
        self._carried_tools = item_tools(body)
        if previous and previous.request and (reply := previous.reply()) and previous.succeeded:
            self.previous_id = None
            self._carried_tools = tuple(dict.fromkeys(previous._carried_tools + self._carried_tools))
            return continued(previous.request, reply, request, self._carried_tools)
        return request

    def _reply_data(self) -> bytes:
        return b"[" + b",".join(self._chunks) + b"]"


class _Response(msgspec.Struct):
    id: Any = None
    previous_response_id: Any = None


class _Frame(msgspec.Struct):
    type: Any = None
    status: Any = None
    stream_id: Any = None
    previous_response_id: Any = None
    response: _Response | None = None


class SocketSplitter:
    """Splits a Responses WebSocket into turns. Give it every frame, in order.

    Turns with the same `stream_id` form a lane, and are answered in order. Lanes run side by side.
    """

    def __init__(self, path: str, headers: Mapping[str, str], place: Place) -> None:
        self._path, self._place = path, place
        names = (*_SESSION_HEADERS, *_HASHED_SESSION_HEADERS)
        self._headers = {name: headers.get(name, "") for name in names}
        self._lanes: dict[str, deque[_SocketTurn]] = {}
        self._by_reply_id: OrderedDict[str, _SocketTurn] = OrderedDict()

    @property
    def waiting(self) -> list[SeenRequest]:
        """The turns that have not ended."""
        return [turn for lane in self._lanes.values() for turn in lane]

    def sent(self, frame: bytes, time: float) -> SeenRequest | None:
        """The turn that a client's frame starts. A frame that is not JSON starts one that cannot be read."""
        head = _head(frame) or _Frame("response.create")
        if head.type != "response.create":
            return None
        turn = _SocketTurn(OpenAIResponses(), self._path, self._headers, frame, time, self._place)
        turn.previous = self._by_reply_id.get(string((head.response or head).previous_response_id))
        self._lanes.setdefault(string(head.stream_id), deque()).append(turn)
        return turn

    def received(self, frame: bytes, time: float) -> SeenRequest | None:
        """The turn that a provider's frame ends."""
        if not (self._lanes and (head := _head(frame)) and (lane := self._lanes.get(string(head.stream_id)))):
            return None
        turn = lane[0]
        if head.response and (id := string(head.response.id)):
            self._by_reply_id[id] = turn
            if len(self._by_reply_id) > _SOCKET_TURNS_KEPT:
                self._by_reply_id.popitem(last=False)
        if head.type == "error":
            turn.answer(count(head.status) or 500, {})
        elif head.type in ("response.output_item.done", *ENDINGS):
            turn.answer(200, {})
            turn.receive(frame)
        if head.type not in ("error", *ENDINGS):
            return None
        turn.end = time
        if len(lane) == 1:
            del self._lanes[string(head.stream_id)]
        return lane.popleft()


def _head(frame: bytes) -> _Frame | None:
    try:
        return msgspec.json.decode(frame, type=_Frame)
    except (ValueError, RecursionError):
        pass
    try:
        # Slower, but it takes lone surrogates.
        event = parse_body(frame)
    except ValueError:
        return None
    inner = mapping(event.get("response"))
    response = _Response(inner.get("id"), inner.get("previous_response_id")) if inner else None
    names = ("type", "status", "stream_id", "previous_response_id")
    return _Frame(**{name: event.get(name) for name in names}, response=response)


def _session(headers: Mapping[str, str]) -> str:
    for name in (*_SESSION_HEADERS, *_HASHED_SESSION_HEADERS):
        if value := headers.get(name, ""):
            if name in _SESSION_HEADERS:
                return value[:_LONGEST_SESSION]
            return hashlib.sha256(value.encode("utf-8", "surrogatepass")).hexdigest()[:12]
    return ""
