"""Leaves out the turns that several files share, as a copy or a forked session does with its source."""

import functools
import hashlib
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence

import msgspec

from headroom_probes.records.model import Exchange, Message, Record, Request
from headroom_probes.records.prefixes import shared_start

type Sighting = tuple[str, str]
"""An exchange's fingerprint and its conversation: all that is needed to tell whether it is a repeat."""

_MEMO_SIZE = 8192
"""Messages to remember: more than a long conversation holds, and still a bound on memory."""


class Fingerprints:
    """Names an exchange the same in any copy of its file, and in any process.

    With `originals_only`, exchanges that differ only in their compressed side get the same name.
    """

    def __init__(self, *, originals_only: bool = False) -> None:
        self._originals_only = originals_only
        self._of_part = functools.lru_cache(maxsize=_MEMO_SIZE)(_digest)
        self._original, self._compressed = _Chain(self._of_part), _Chain(self._of_part)

    def sighting(self, exchange: Exchange) -> Sighting:
        session = exchange.conversation
        # With no time, only the conversation tells two runs of one task apart.
        parts = [
            exchange.id,
            float(exchange.time) or session,
            exchange.reply,
            self._original.digest(exchange.original),
        ]
        if not (self._originals_only and exchange.original):
            parts += [exchange.compressor, self._compressed.digest(exchange.compressed)]
        return _digest(parts).hex(), session


class _Chain:
    """The digests of one request after another. Each goes on from what it shares with the last."""

    def __init__(self, of_part: Callable[[Hashable], bytes]) -> None:
        self._of_part = of_part
        self._messages: tuple[Message, ...] = ()
        self._digests = [b""]

    def digest(self, request: Request | None) -> bytes | None:
        if request is None:
            return None
        kept = shared_start(self._messages, request.messages)
        self._messages = request.messages
        del self._digests[kept + 1 :]
        for message in request.messages[kept:]:
            self._digests.append(hashlib.sha256(self._digests[-1] + self._of_part(message)).digest())
        return self._digests[-1] + self._of_part(request.tools or ())


class Repeats:
    """Remembers the exchanges that it was shown. Show it every file, in order."""

    def __init__(self, *, originals_only: bool = False) -> None:
        self.left_out = 0
        self._fingerprints = Fingerprints(originals_only=originals_only)
        self._first_in: dict[str, str] = {}
        self._forks: dict[str, str] = {}

    def filter(
        self, records: Iterable[Record], on_repeat: Callable[[Exchange, str], None] | None = None
    ) -> Iterator[Record]:
        """Each exchange once. A fork's later turns take the name of the session that it forked from.

        `on_repeat` is given each one that is left out, with that name.
        """
        for record in records:
            if isinstance(record, Exchange):
                sighting = self._fingerprints.sighting(record)
                if (name := self.conversation_of(sighting)) is None:
                    if on_repeat:
                        on_repeat(record, self._forks[sighting[1]])
                    continue
                if name != sighting[1]:
                    record = msgspec.structs.replace(record, session=name)
            yield record

    def conversation_of(self, sighting: Sighting) -> str | None:
        """Remembers an exchange, and gives the conversation that it belongs to. None for a repeat."""
        fingerprint, session = sighting
        if fingerprint in self._first_in:
            self._forks.setdefault(session, self._first_in[fingerprint])
            self.left_out += 1
            return None
        return self._first_in.setdefault(fingerprint, self._forks.get(session, session))

    def admit(self, sightings: Sequence[Sighting]) -> bool:
        """For a file that was read elsewhere: remembers its exchanges if `filter` would change none.

        On False nothing is remembered, and the file must be read again, through `filter`.
        """
        new = dict(sightings)
        renamed = any(self._forks.get(session, session) != session for session in new.values())
        if renamed or len(new) < len(sightings) or any(map(self._first_in.__contains__, new)):
            return False
        self._first_in.update(new)
        return True


def without_repeats(records: Iterable[Record], *, originals_only: bool = False) -> Iterator[Record]:
    return Repeats(originals_only=originals_only).filter(records)


def _digest(value: object) -> bytes:
    try:
        data = msgspec.msgpack.encode(value)
    except (UnicodeEncodeError, OverflowError):
        # msgspec rejects lone surrogates, and integers past 64 bits.
        data = ascii(value).encode()
    return hashlib.sha256(data).digest()[:16]
