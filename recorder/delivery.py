"""Makes one reply for the client from the provider's replies to a request and to its retrievals."""

import httpx

from headroom_probes.recorder.relay import Client
from headroom_probes.records.model import Reply
from headroom_probes.records.protocols import Protocol
from headroom_probes.records.protocols.splicing import SPLICERS, Splicer
from headroom_probes.records.traffic.seen import SeenRequest


class Delivery:
    def __init__(self, client: Client, protocol: Protocol, *, may_retrieve: bool) -> None:
        self.error = b""
        """The body of the last reply, if that was an error."""
        self._client, self._protocol, self._may_retrieve = client, protocol, may_retrieve
        self._failed = False
        self._splicer: Splicer | None = None
        self._given: list[bytes] = []
        self._held: list[bytes] = []

    @property
    def has_begun(self) -> bool:
        return self._client.has_begun

    async def take(self, reply: httpx.Response, seen: SeenRequest) -> None:
        """Reads one reply into `seen`, and passes on as much of it as cannot be a retrieval."""
        kind = reply.headers.get("content-type", "")
        seen.answer(reply.status_code, {"content-type": kind})
        self._client.set_head(reply.status_code, reply.headers.raw)
        self._failed = not reply.is_success
        if self._failed:
            self._stay_silent_unless_begun()
            self.error = await reply.aread()
            return
        if self._may_retrieve:
            # The backend of a ChatGPT login streams with no content type.
            is_stream = "stream" in kind or ("json" not in kind and seen.body().get("stream") is True)
            if is_stream and not self._splicer:
                self._splicer = SPLICERS[self._protocol.name](is_aws="amazon" in kind)
            # JSON may start with white space.
            self._client.keep_alive = self._splicer.keep_alive if self._splicer else b"\n"
        async for chunk in reply.aiter_bytes():
            seen.receive(chunk)
            if self._splicer:
                self._given.append(self._splicer.feed(chunk))
                await self._client.write(self._given[-1])
            elif self._may_retrieve:
                self._held.append(chunk)
            else:
                await self._client.write(chunk)

    def unreachable(self, reason: str) -> None:
        self._failed, self.error = True, f"The provider could not be reached: {reason}".encode()
        self._client.set_head(502, [(b"content-type", b"text/plain")])
        self._stay_silent_unless_begun()

    def discard(self) -> None:
        """The last reply asked for a retrieval, so the client gets no more of it."""
        self._held = []
        if self._splicer:
            self._splicer.discard()

    def reply(self) -> Reply:
        """What the client will have got, once the last reply is finished."""
        return self._protocol.read_reply(b"".join([*self._given, self._rest()]))

    async def finish(self) -> None:
        if not self._failed:
            await self._client.end(self._rest())
        elif not self.has_begun:
            await self._client.end(self.error)
        # Otherwise it is too late for the error's status, so the reply breaks off.

    def _rest(self) -> bytes:
        if self._splicer:
            self._held, self._splicer = [self._splicer.release()], None
        return b"".join(self._held)

    def _stay_silent_unless_begun(self) -> None:
        """A keep-alive would settle the status as that of an error which may yet be overcome."""
        if not self.has_begun:
            self._client.keep_alive = b""
