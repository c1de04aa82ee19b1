"""Pairs what a client sent with what the provider got, and says why where that cannot be done.

A provider request belongs to a client request that was open when it started: the one with the same tag
header, or else the one whose content fits best. If several different ones fit equally, it stays unpaired.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from typing import Protocol

from headroom_probes.records.model import Followup, Record, Reply, Request
from headroom_probes.records.traffic.by_content import RequestContent
from headroom_probes.records.traffic.seen import SeenRequest
from headroom_probes.records.traffic.stored import StoredConversations

TAG_HEADER = "x-probes-id"
"""Added on the client's side and removed on the provider's. Headroom would drop an `x-headroom-` name."""

# A compressor may still forward a request after its client gave up. Such requests are remembered for a
# while, so that it is not paired with another client's. These bound the memory that they hold.
_ABANDONED_KEPT = 64
_ABANDONED_SECONDS = 120
_ABANDONED_BYTES = 4 * 2**20

_NO_CLIENT = "no request that was open on the client's side fits it"
_AMBIGUOUS = "the compressor dropped the pairing header, and several requests fit equally well"
_OWN_QUESTION = "it looks like a question of the compressor's own, and not like the client's request"
_ONLY_OWN_QUESTIONS = "the provider-side listener saw only what look like the compressor's own questions"
_GAVE_UP = "the client had given up by then"

type Job = Callable[[], Iterable[Record]]


class Put(Protocol):
    def __call__(self, item: Job, /, *, size: int = 0) -> None: ...


def pair(requests: Iterable[SeenRequest]) -> Iterator[Record]:
    """Pairs finished requests, given in any order. One with no `end` counts as open until all have ended."""
    ordered = sorted(requests, key=lambda seen: seen.time)
    events = [(seen.time, 0, index) for index, seen in enumerate(ordered)]
    for index, seen in enumerate(ordered):
        # Of two that end at the same moment, the one that started later (the provider's) ends first.
        events.append((float("inf") if seen.end is None else max(seen.end, seen.time), 1, -index))
    jobs: deque[Job] = deque()
    pairer = Pairer(lambda job, size=0: jobs.append(job))
    left = dict(enumerate(ordered))
    del ordered
    for _, ends, index in sorted(events):
        if ends:
            pairer.close(left.pop(-index))
        else:
            pairer.open(left[index])
        while jobs:
            yield from jobs.popleft()()


class Pairer:
    """`open` and `close` parse nothing. The work is in the jobs given to `put`, which must run in order.

    They may run on another thread, and leaving one out loses only its own request.
    """

    def __init__(self, put: Put) -> None:
        self._put = put
        self._open: dict[SeenRequest, _Link] = {}
        self._abandoned: deque[_Link] = deque(maxlen=_ABANDONED_KEPT)
        self._stored = StoredConversations()

    def open(self, seen: SeenRequest) -> None:
        link, place = _Link(seen), seen.place
        while self._abandoned and (self._abandoned[0].seen.end or 0) < seen.time - _ABANDONED_SECONDS:
            self._abandoned.popleft()
        if place.side in ("provider", "either"):
            outer = [other for other in self._open.values() if _may_enclose(other.seen, seen)]
            tagged = [other for other in outer if place.tag and other.seen.place.tag == place.tag]
            if len(tagged) == 1:
                link.clients, link.tagged = tagged, True
            elif tagged or (place.tag and place.side == "provider"):
                link.candidates = tagged
            else:
                link.candidates = outer
                link.abandoned = [other for other in self._abandoned if _may_enclose(other.seen, seen)]
            for other in link.clients or link.candidates:
                other.inner[link] = None
        self._open[seen] = link

    def close(self, seen: SeenRequest) -> None:
        link = self._open.pop(seen)
        inner, link.inner = list(link.inner), {}
        if link.tagged:
            return
        size = seen.size + sum(other.seen.size for other in inner if other.tagged)
        if seen.place.side in ("client", "either") and not seen.succeeded and size < _ABANDONED_BYTES:
            self._abandoned.append(link)
        self._put(partial(link.records, inner, self._stored), size=size)


def _may_enclose(outer: SeenRequest, inner: SeenRequest) -> bool:
    if outer.place.side == "either":
        return outer.place.destination != inner.place.destination
    return outer.place.side == "client"


class _Link:
    """A request, and those that may be the same request on the other side of the compressor."""

    def __init__(self, seen: SeenRequest) -> None:
        self.seen = seen
        self.inner: dict[_Link, None] = {}
        """In order, the requests that the compressor may have made for this one."""
        self.candidates: list[_Link] = []
        self.abandoned: list[_Link] = []
        self.clients: list[_Link] = []
        """The client's request that this was made for. Several only if they are identical."""
        self.tagged = False
        self._why_unpaired = ""
        self._claimed = self._finished = self._ambiguous = False

    @cached_property
    def _content(self) -> RequestContent | None:
        return RequestContent(self.seen.request) if self.seen.request else None

    def records(self, inner: list["_Link"], stored: StoredConversations) -> Iterable[Record]:
        seen = self.seen
        self._find_clients()
        if self.clients:
            return ()
        if seen.place.side == "provider" or self._why_unpaired:
            return _provider_only(seen, self._why_unpaired or _NO_CLIENT)
        sent = self._claim(inner)
        if seen.request is None:
            note = "the client's request could not be read"
            others = (record for other in sent if other.request for record in _provider_only(other, note))
            return [seen.unreadable(), *others]
        if seen.place.side == "either" and sent and all(_is_copy(other, seen) for other in sent):
            return [record for one in (seen, *sent) for record in _captured(one)]
        if sent:
            return stored.completed(_paired(seen, sent), seen, sent)
        if seen.place.side != "client" and not self._ambiguous:
            return stored.completed(_captured(seen), seen, sent)
        return _client_only(seen, _AMBIGUOUS if self._ambiguous else _why_not_sent(seen))

    def _find_clients(self) -> None:
        candidates, abandoned = self.candidates, self.abandoned
        self.candidates, self.abandoned = [], []
        if (candidates or abandoned) and (content := self._content):
            known = [(link, link._content) for link in (*candidates, *abandoned) if link._may_be_client()]
            readable = [(link, other) for link, other in known if other]
            best = [readable[index][0] for index in content.best_originals([other for _, other in readable])]
            if any(link.seen.request != best[0].seen.request for link in best):
                self._why_unpaired = _AMBIGUOUS
                for link in best:
                    link._ambiguous = True
            elif best:
                self.clients = [link for link in best if link in candidates]
                self._why_unpaired = "" if self.clients or self.seen.place.side == "either" else _GAVE_UP
        for link in candidates:
            if link not in self.clients:
                link.inner.pop(self, None)

    def _may_be_client(self) -> bool:
        self._find_clients()
        return not self.clients and not self._why_unpaired

    def _claim(self, inner: list["_Link"]) -> list[SeenRequest]:
        """The provider requests that were made for this client request.

        Identical concurrent requests each claim one, and the last to finish claims any left over.
        """
        for link in inner:
            link._find_clients()
        self._finished = True
        free = [link for link in inner if self in link.clients and not link._claimed]
        mine = {link for link in free if all(client._finished for client in link.clients)}
        if len(mine) < len(free) and not any(link.seen.succeeded for link in mine):
            answer = _said(self.seen.reply())
            mine.add(
                min(free, key=lambda link: (_said(link.seen.reply()) != answer, not link.seen.succeeded))
            )
        for link in mine:
            link._claimed = True
        return [link.seen for link in free if link in mine]


def _said(reply: Reply | None) -> object:
    return reply and (reply.text, reply.calls)


def _is_copy(other: SeenRequest, seen: SeenRequest) -> bool:
    """Whether a client asked two providers the same thing, and got two answers."""
    if not (other.request and seen.request and other.request.messages == seen.request.messages):
        return False
    return other.succeeded and seen.succeeded and _said(other.reply()) != _said(seen.reply())


def _captured(seen: SeenRequest) -> Iterable[Record]:
    alone = seen.exchange(original=seen.request, compressed=None, reply=seen.reply(), mode="capture")
    return seen.with_notice(alone)


def _paired(client: SeenRequest, sent: list[SeenRequest]) -> Iterable[Record]:
    readable = [seen for seen in sent if seen.request]
    if not readable:
        return _client_only(client, f"the provider's request could not be read: {sent[0].problem}")
    # Of an attempt and its retries, only the last is kept.
    kept = [
        seen
        for seen, after in zip(readable, [*readable[1:], None], strict=True)
        if after is None or (seen.succeeded and seen.request != after.request)
    ]
    main = _compressed_request(client, kept)
    if main is None:
        questions = (record for seen in sent for record in _provider_only(seen, _OWN_QUESTION))
        return [*_client_only(client, _ONLY_OWN_QUESTIONS), *questions]
    followups = tuple(Followup(t.request, t.reply()) for t in kept if t is not main and t.request)
    exchange = client.exchange(
        original=client.request,
        compressed=main.request,
        reply=main.reply(),
        followups=followups,
        **client.headroom_claims(),
    )
    return [*main.with_notice(exchange), *(seen.unreadable() for seen in sent if not seen.request)]


def _compressed_request(client: SeenRequest, sent: list[SeenRequest]) -> SeenRequest | None:
    """Picks out the compressed request. A compressor may also ask the model things, such as for a summary."""
    assert client.request
    original, got = RequestContent(client.request), client.reply()
    replies = {seen: seen.reply() for seen in sent}
    relayed = next((seen for seen in sent if _is_relayed(replies[seen], got)), None)
    for seen, reply in replies.items():
        assert seen.request
        # Such a question may quote the whole conversation, but its answer never reaches the client.
        withheld = got and any(_text_and_call_names(got)) and reply and reply.text and not reply.calls
        if withheld and not _is_relayed(reply, got) and (relayed or _asks_more(seen.request, client.request)):
            continue
        if RequestContent(seen.request).could_come_from(original):
            return seen
    return relayed


def _text_and_call_names(reply: Reply) -> tuple[str, list[str]]:
    """The parts of a reply that survive translation to another provider's format."""
    return "".join(reply.text.split()), [call.name for call in reply.calls]


def _is_relayed(reply: Reply | None, got: Reply | None) -> bool:
    return bool(
        reply and got and any(gist := _text_and_call_names(got)) and _text_and_call_names(reply) == gist
    )


def _asks_more(sent: Request, original: Request) -> bool:
    """Whether `sent` ends with a user message that was added to the original."""
    if not (sent.messages and original.messages) or sent.messages[-1].role != "user":
        return False
    last = original.messages[-1]
    return last.role != "user" or (sent.messages[-1] != last and sent.messages[-2:-1] == (last,))


def _client_only(seen: SeenRequest, note: str) -> Iterable[Record]:
    return [seen.exchange(original=seen.request, compressed=None, reply=seen.reply(), note=note)]


def _provider_only(seen: SeenRequest, note: str) -> Iterable[Record]:
    if seen.request is None:
        return [seen.unreadable()]
    return [seen.exchange(original=None, compressed=seen.request, reply=seen.reply(), note=note)]


def _why_not_sent(seen: SeenRequest) -> str:
    if seen.succeeded:
        return "the compressor answered from its cache, or sent it past the provider-side listener"
    if seen.status:
        return f"the compressor answered with status {seen.status}"
    return "the compressor could not be reached, or the client hung up first"
