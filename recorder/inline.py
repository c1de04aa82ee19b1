"""One request that the addon compresses itself, and the retrievals that it then serves.

If the compressed request leads to no answer, the client gets the provider's answer to its original one.
"""

import asyncio
import contextlib
import time
from collections.abc import Iterator
from functools import partial

import httpx
import msgspec
from mitmproxy import http

from headroom_probes.compressors import Compressed
from headroom_probes.compressors.guard import failed
from headroom_probes.recorder.compressing import Compressing
from headroom_probes.recorder.conversations import Conversations
from headroom_probes.recorder.delivery import Delivery
from headroom_probes.recorder.relay import Client, Relay
from headroom_probes.recorder.upstream import Destination, why_unreachable
from headroom_probes.records.markers.definitions import MarkerSet
from headroom_probes.records.model import Followup, Message, Record, Request, ToolCall
from headroom_probes.records.protocols import Protocol, dump_body, turns
from headroom_probes.records.protocols.bodies import Object, count, mapping, parse
from headroom_probes.records.protocols.openai_responses import ResponsesCompact
from headroom_probes.records.traffic.seen import SeenRequest

RETRIEVAL_ROUNDS = 4
"""Each round is billed. A model that still retrieves after these gets the original request."""

_REFUSALS = (400, 422)
"""The statuses with which providers reject a request's body."""
_RETRY_SECONDS = (1, 4)
"""The waits before a request is tried again. A client whose reply has begun can no longer do that itself."""
_NOT_FOUND = "Error: nothing is stored under that handle."
_NOT_RUN = "This call was not run, since it came beside a retrieval. Make it again if it is still needed."
_ONLY_RESULTS = (
    "the compressor removed or changed messages, but in line only tool results and definitions can change: "
    "a removed result was sent empty, and other messages as they were. Use --shadow to measure all of it"
)


class Unchangeable(Exception):
    """Says why a request cannot be compressed in line."""


def require_changeable(protocol: Protocol, request: http.Request) -> None:
    if str(request.headers.get("authorization", "")).startswith("AWS4-"):
        raise Unchangeable("a signed request cannot be changed")
    if isinstance(protocol, ResponsesCompact):
        raise Unchangeable("a request for a compaction is not changed")
    if not turns.can_be_edited(protocol):
        raise Unchangeable(f"a request ({protocol.name}) cannot be changed")


def _require_servable(body: Object) -> None:
    """A retrieval in a reply that the addon does not read would reach the agent, which has no such tool."""
    if body.get("background") is True:
        raise Unchangeable("a background request is not changed")
    if max(count(body.get("n")), count(mapping(body.get("generationConfig")).get("candidateCount"))) > 1:
        raise Unchangeable("a request for several replies is not changed")


class InLine:
    def __init__(
        self, seen: SeenRequest, compressing: Compressing, conversations: Conversations, to: Destination
    ) -> None:
        self.relay: Relay | None = None
        """None for a request that is left for mitmproxy to pass on."""
        self.sent = seen
        """The request that the provider got."""
        self._from_client, self._protocol = seen, seen.protocol
        self._compressing, self._conversations, self._destination = compressing, conversations, to
        self._original = b"", ""
        self._answer: Compressed | None = None
        self._seconds: float | None = None
        self._was_refused = False
        self._added_tools: set[str] = set()
        self._followups: list[SeenRequest] = []
        self._hidden: list[Object] = []

    async def compress(self, flow: http.HTTPFlow) -> None:
        self._original = flow.request.raw_content or b"", flow.request.headers.get("content-encoding", "")
        if first := await self._compressing.run(self._first_body):
            relay = Relay(flow, partial(self._serve, first))
            await relay.open()
            self.relay = relay

    def record(self) -> None:
        if self.relay:
            self.relay.close()
        self._compressing.record(self._from_client, self._answer, self._records)

    def _first_body(self) -> tuple[bytes, str] | None:
        """The body to send and its encoding, or None if the request needs nothing more of the addon."""
        seen = self._from_client
        if seen.request is None:
            return None
        as_sent = seen.body()
        _require_servable(as_sent)
        given = self._conversations.with_last_reply_id(as_sent)
        if given is not as_sent:
            self._original = dump_body(given), ""
        try:
            body = self._compressed(given, seen.request)
        except ValueError as error:
            body, self._answer = given, failed(seen.request, f"its answer makes no valid request: {error}")
        if body != as_sent:
            return dump_body(body), ""
        # Before a restart, the provider may have bound its thinking to a compressed form.
        has_failed = self._answer and self._answer.failures
        return (
            self._original if has_failed and turns.signatures(turns.entries(self._protocol, body)) else None
        )

    def _compressed(self, given: Object, request: Request) -> Object:
        body = self._conversations.restored(self._protocol, given, request)
        plain = self._protocol.read_plain(body)
        started = time.perf_counter()
        answer = self._compressing.compress(plain, self._from_client.model)
        self._seconds = (self._seconds or 0.0) + time.perf_counter() - started
        if _without_results(answer.request) != _without_results(plain):
            self._compressing.notice(_ONLY_RESULTS)
        answer = self._conversations.steadied(plain, answer, request)
        body = self._protocol.write_request(body, answer.request)
        # What is recorded is what went out.
        sent = self._protocol.read_request(body)
        self._answer = msgspec.structs.replace(answer, request=sent)
        before, after = ({tool.name for tool in each.tools or ()} for each in (request, sent))
        self._added_tools = after - before
        return body

    async def _serve(self, first: tuple[bytes, str], client: Client) -> None:
        delivery = Delivery(client, self._protocol, may_retrieve=bool(self._added_tools))
        try:
            last = await self._retrieve(delivery, first) or await self._ask_original(delivery)
            if last.succeeded and self._followups:
                await self._compressing.run(partial(self._remember, last, delivery))
            await delivery.finish()
        except (httpx.HTTPError, ConnectionError):
            # The provider or the client broke off, and the other sees the same.
            return
        except Exception as error:  # noqa: BLE001 - counted, and the client can try again
            self._compressing.fault(error)

    async def _retrieve(self, delivery: Delivery, first: tuple[bytes, str]) -> SeenRequest | None:
        """Asks until a reply holds no retrieval. None if the original request has to be sent."""
        last = await self._ask(delivery, *first, is_followup=False)
        for rounds_left in reversed(range(RETRIEVAL_ROUNDS + 1)):
            if not last.succeeded:
                is_unanswered = last.status in _REFUSALS or (self._followups and not last.status)
                return None if is_unanswered and first != self._original else last
            data = await self._compressing.run(partial(self._after_retrievals, last))
            if data is None:
                return last
            delivery.discard()
            if not (data and rounds_left):
                break
            last = await self._ask(delivery, data, "", is_followup=True)
        return None

    async def _ask_original(self, delivery: Delivery) -> SeenRequest:
        self._hidden, self._was_refused = [], not self.sent.succeeded
        last = await self._ask(delivery, *self._original, is_followup=not self._was_refused)
        if not self._was_refused:
            self._compressing.notice("a retrieval led to no answer, so the original request was sent")
        elif last.succeeded:
            self._compressing.notice("the provider refused a compressed request, so the original was sent")
        return last

    async def _ask(self, delivery: Delivery, data: bytes, encoding: str, *, is_followup: bool) -> SeenRequest:
        """One request, which is sent again if its thinking is refused, or if the client cannot retry."""
        waits, dropped_before = list(_RETRY_SECONDS), False
        place = len(self._followups)
        while True:
            seen = self._with_body(data, encoding)
            if is_followup:
                self._followups[place:] = [seen]
            else:
                self.sent = seen
            try:
                reply = await self._destination.send(data, encoding)
            except httpx.HTTPError as error:
                delivery.unreachable(why_unreachable(error))
                self._compressing.notice(f"the provider could not be reached: {why_unreachable(error)}")
            else:
                async with contextlib.aclosing(reply):
                    await delivery.take(reply, seen)
            if seen.status in _REFUSALS:
                lighten = partial(self._drop_thinking, seen, delivery.error, is_repeat=dropped_before)
                if not (data := await self._compressing.run(lighten)):
                    return seen
                encoding, dropped_before = "", True
            elif delivery.has_begun and waits and (seen.status in (0, 408, 429) or seen.status >= 500):
                await asyncio.sleep(waits.pop(0))
            else:
                return seen

    def _drop_thinking(self, refused: SeenRequest, error: bytes, *, is_repeat: bool) -> bytes:
        """The body without the thinking that `error` is about. Empty if it is about something else."""
        body = refused.body()
        entries = turns.entries(self._protocol, body)
        if not (void := turns.refused_thinking(entries, error.decode(errors="replace"), is_repeat=is_repeat)):
            return b""
        self._compressing.notice("the provider refused thinking that followed a change, so that was left out")
        return dump_body(self._conversations.drop_thinking(self._protocol, body, void))

    def _after_retrievals(self, last: SeenRequest) -> bytes | None:
        """The next request's body: None if the reply asks for no retrieval, and empty if none can be made."""
        reply = last.reply() if self._added_tools else None
        if not reply or not any(call.name in self._added_tools for call in reply.calls):
            return None
        try:
            before = last.body()
            after = self._protocol.answered(before, last.whole_reply(), self._result)
            self._hidden += turns.entries(self._protocol, after)[len(turns.entries(self._protocol, before)) :]
            return dump_body(after)
        except ValueError:
            return b""

    def _remember(self, last: SeenRequest, delivery: Delivery) -> None:
        self._conversations.remember_reply_id(self.sent.reply_id(), last.reply_id())
        with contextlib.suppress(ValueError):
            body = last.body()
            earlier = len(turns.entries(self._protocol, body))
            said = turns.with_reply(self._protocol, body, last.whole_reply())[earlier:]
            if request := self._from_client.request:
                self._conversations.remember_turn(
                    self._protocol, request, delivery.reply(), self._hidden + said
                )

    def _result(self, name: str, arguments: str) -> str:
        if name not in self._added_tools:
            return _NOT_RUN
        handle = MarkerSet.builtin().retrieval(ToolCall("", name, arguments)) or _first_text(arguments)
        lookup = self._compressing.expand(handle)
        return lookup.text if lookup and lookup.text else _NOT_FOUND

    def _with_body(self, data: bytes, encoding: str) -> SeenRequest:
        seen, headers = self._from_client, {"content-encoding": encoding}
        return SeenRequest(seen.protocol, seen.path, headers, data, time.time(), seen.place)

    def _records(self) -> Iterator[Record]:
        seen, answer = self._from_client, self._answer
        if seen.request and not answer:
            answer = failed(seen.request, "it had not answered when the request ended")
        return self._compressing.records(
            seen,
            answer,
            compressor_seconds=self._seconds,
            mode="shadow" if self._was_refused else "live",
            reply=self.sent.reply(),
            followups=tuple(Followup(t.request, t.reply()) for t in self._followups if t.request),
        )


def _without_results(request: Request) -> list[Message | str]:
    return [message.call_id if message.role == "tool" else message for message in request.messages]


def _first_text(arguments: str) -> str:
    with contextlib.suppress(ValueError):
        return next((value for value in mapping(parse(arguments)).values() if isinstance(value, str)), "")
    return ""
