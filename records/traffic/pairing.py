"""Pairs what a client sent with what the provider got, and says why where that cannot be done.

A provider's request belongs to a client's request that was open when it started: the one with its tag, or
else the one that its content fits best. Where several fit as well, it is paired with none.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from typing import Protocol

from headroom_probes.records.model import Followup, Record, Reply, Request
from headroom_probes.records.traffic.captures import Trip
from headroom_probes.records.traffic.likeness import Likeness

TAG_HEADER = "x-probes-id"
"""Added on the client's side and removed on the provider's. Headroom would drop an `x-headroom-` name."""

# A compressor may go on with a request whose client has given up, and that must not pass for another's.
_ABANDONED_KEPT = 64
_ABANDONED_SECONDS = 120

_NO_CLIENT = "no request that was open on the client's side fits it"
_AMBIGUOUS = "the compressor dropped the pairing header, and several requests fit equally well"
_OWN_QUESTION = "it looks like a question of the compressor's own, and not like the client's request"
_ONLY_OWN_QUESTIONS = "the provider-side listener saw only what look like the compressor's own questions"
_GAVE_UP = "the client had given up by then"

type Job = Callable[[], Iterable[Record]]


class Put(Protocol):
    def __call__(self, item: Job, /, *, size: int = 0) -> None: ...


def pair(trips: Iterable[Trip]) -> Iterator[Record]:
    """The records of finished trips, which may come in any order. One with no `end` is open to the last."""
    ordered = sorted(trips, key=lambda trip: trip.time)
    events = [(trip.time, 0, index) for index, trip in enumerate(ordered)]
    for index, trip in enumerate(ordered):
        # Of two that end at one moment, the inner ends first.
        events.append((float("inf") if trip.end is None else max(trip.end, trip.time), 1, -index))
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
        self._open: dict[Trip, _Link] = {}
        self._abandoned: deque[_Link] = deque(maxlen=_ABANDONED_KEPT)

    def open(self, trip: Trip) -> None:
        link, place = _Link(trip), trip.place
        while self._abandoned and (self._abandoned[0].trip.end or 0) < trip.time - _ABANDONED_SECONDS:
            self._abandoned.popleft()
        if place.side in ("provider", "either"):
            outer = [other for other in self._open.values() if _may_enclose(other.trip, trip)]
            tagged = [other for other in outer if place.tag and other.trip.place.tag == place.tag]
            if len(tagged) == 1:
                link.owners, link.tagged = tagged, True
            elif tagged or (place.tag and place.side == "provider"):
                link.candidates = tagged
            else:
                link.candidates = outer
                link.abandoned = [other for other in self._abandoned if _may_enclose(other.trip, trip)]
            for other in link.owners or link.candidates:
                other.inner[link] = None
        self._open[trip] = link

    def close(self, trip: Trip) -> None:
        link = self._open.pop(trip)
        inner, link.inner = list(link.inner), {}
        if link.tagged:
            return
        size = trip.size + sum(other.trip.size for other in inner if other.tagged)
        if trip.place.side in ("client", "either") and not trip.succeeded and size < 2**22:
            self._abandoned.append(link)
        self._put(partial(link.records, inner), size=size)


def _may_enclose(outer: Trip, inner: Trip) -> bool:
    if outer.place.side == "either":
        return outer.place.destination != inner.place.destination
    return outer.place.side == "client"


class _Link:
    """A trip, and those that may be its other side."""

    def __init__(self, trip: Trip) -> None:
        self.trip = trip
        self.inner: dict[_Link, None] = {}
        """In order, the requests that the compressor may have made for this one."""
        self.candidates: list[_Link] = []
        self.abandoned: list[_Link] = []
        self.owners: list[_Link] = []
        """The client's request that this was made for. Several only where they are the same."""
        self.tagged = False
        self._doubt = ""
        self._taken = self._finished = self._rivalled = False

    @cached_property
    def _likeness(self) -> Likeness | None:
        return Likeness(self.trip.request) if self.trip.request else None

    def records(self, inner: list["_Link"]) -> Iterable[Record]:
        trip = self.trip
        self._find_owners()
        if self.owners:
            return ()
        if trip.place.side == "provider" or self._doubt:
            return _provider_only(trip, self._doubt or _NO_CLIENT)
        sent = self._take(inner)
        if trip.request is None:
            note = "the client's request could not be read"
            others = (record for other in sent if other.request for record in _provider_only(other, note))
            return [trip.unreadable(), *others]
        if trip.place.side == "either" and sent and all(_is_copy(other, trip) for other in sent):
            return [record for one in (trip, *sent) for record in _captured(one)]
        if sent:
            return _paired(trip, sent)
        if trip.place.side != "client" and not self._rivalled:
            return _captured(trip)
        return _client_only(trip, _AMBIGUOUS if self._rivalled else _why_not_sent(trip))

    def _find_owners(self) -> None:
        candidates, abandoned = self.candidates, self.abandoned
        self.candidates, self.abandoned = [], []
        if (candidates or abandoned) and (likeness := self._likeness):
            known = [(link, link._likeness) for link in (*candidates, *abandoned) if link._is_outer()]
            readable = [(link, other) for link, other in known if other]
            best = [readable[index][0] for index in likeness.sources([other for _, other in readable])]
            if any(link.trip.request != best[0].trip.request for link in best):
                self._doubt = _AMBIGUOUS
                for link in best:
                    link._rivalled = True
            elif best:
                self.owners = [link for link in best if link in candidates]
                self._doubt = "" if self.owners or self.trip.place.side == "either" else _GAVE_UP
        for link in candidates:
            if link not in self.owners:
                link.inner.pop(self, None)

    def _is_outer(self) -> bool:
        self._find_owners()
        return not self.owners and not self._doubt

    def _take(self, inner: list["_Link"]) -> list[Trip]:
        """The requests that were made for this one. Twins share theirs out, and the last takes the rest."""
        for link in inner:
            link._find_owners()
        self._finished = True
        free = [link for link in inner if self in link.owners and not link._taken]
        mine = {link for link in free if all(owner._finished for owner in link.owners)}
        if len(mine) < len(free) and not any(link.trip.succeeded for link in mine):
            answer = _said(self.trip.reply())
            mine.add(
                min(free, key=lambda link: (_said(link.trip.reply()) != answer, not link.trip.succeeded))
            )
        for link in mine:
            link._taken = True
        return [link.trip for link in free if link in mine]


def _said(reply: Reply | None) -> object:
    return reply and (reply.text, reply.calls)


def _is_copy(other: Trip, trip: Trip) -> bool:
    """Whether a client asked two providers the same thing, and got two answers."""
    if not (other.request and trip.request and other.request.messages == trip.request.messages):
        return False
    return other.succeeded and trip.succeeded and _said(other.reply()) != _said(trip.reply())


def _captured(trip: Trip) -> Iterable[Record]:
    alone = trip.exchange(original=trip.request, compressed=None, reply=trip.reply(), mode="capture")
    return trip.with_remarks(alone)


def _paired(client: Trip, sent: list[Trip]) -> Iterable[Record]:
    readable = [trip for trip in sent if trip.request]
    if not readable:
        return _client_only(client, f"the provider's request could not be read: {sent[0].problem}")
    # A retry stands in for the attempts before it.
    kept = [
        trip
        for trip, after in zip(readable, [*readable[1:], None], strict=True)
        if after is None or (trip.succeeded and trip.request != after.request)
    ]
    main = _main(client, kept)
    if main is None:
        own = (record for trip in sent for record in _provider_only(trip, _OWN_QUESTION))
        return [*_client_only(client, _ONLY_OWN_QUESTIONS), *own]
    followups = tuple(Followup(t.request, t.reply()) for t in kept if t is not main and t.request)
    exchange = client.exchange(
        original=client.request,
        compressed=main.request,
        reply=main.reply(),
        followups=followups,
        **client.claims(),
    )
    return [*main.with_remarks(exchange), *(trip.unreadable() for trip in sent if not trip.request)]


def _main(client: Trip, sent: list[Trip]) -> Trip | None:
    """The compressed request, among any questions of the compressor's own, such as for a summary."""
    assert client.request
    original, got = Likeness(client.request), client.reply()
    replies = {trip: trip.reply() for trip in sent}
    relayed = next((trip for trip in sent if _is_relayed(replies[trip], got)), None)
    for trip, reply in replies.items():
        assert trip.request
        # A question may quote the whole conversation, but the client never gets its answer.
        withheld = got and any(_gist(got)) and reply and reply.text and not reply.calls
        if withheld and not _is_relayed(reply, got) and (relayed or _asks_more(trip.request, client.request)):
            continue
        if Likeness(trip.request).could_come_from(original):
            return trip
    return relayed


def _gist(reply: Reply) -> tuple[str, list[str]]:
    """What a translation to another provider's format leaves of a reply."""
    return "".join(reply.text.split()), [call.name for call in reply.calls]


def _is_relayed(reply: Reply | None, got: Reply | None) -> bool:
    return bool(reply and got and any(gist := _gist(got)) and _gist(reply) == gist)


def _asks_more(sent: Request, original: Request) -> bool:
    """Whether it ends with a message of the user's where the original does not, or with one more."""
    if not (sent.messages and original.messages) or sent.messages[-1].role != "user":
        return False
    last = original.messages[-1]
    return last.role != "user" or (sent.messages[-1] != last and sent.messages[-2:-1] == (last,))


def _client_only(trip: Trip, note: str) -> Iterable[Record]:
    return [trip.exchange(original=trip.request, compressed=None, reply=trip.reply(), note=note)]


def _provider_only(trip: Trip, note: str) -> Iterable[Record]:
    if trip.request is None:
        return [trip.unreadable()]
    return [trip.exchange(original=None, compressed=trip.request, reply=trip.reply(), note=note)]


def _why_not_sent(trip: Trip) -> str:
    if trip.succeeded:
        return "the compressor answered from its cache, or sent it past the provider-side listener"
    if trip.status:
        return f"the compressor answered with status {trip.status}"
    return "the compressor could not be reached, or the client hung up first"
