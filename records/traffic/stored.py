"""Puts back the history of a request that sends only its new turn, and names the reply that it follows."""

from collections import OrderedDict
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from headroom_probes.records.model import Exchange, Record, Request
from headroom_probes.records.protocols.openai_responses import continued
from headroom_probes.records.traffic.seen import SeenRequest

_TURNS_KEPT = 64
"""Enough for dozens of conversations at once. The turns of one conversation share their texts."""


class StoredConversations:
    """The latest exchanges that a provider keeps, by the id of their reply. Give it exchanges in order."""

    def __init__(self) -> None:
        self._turns: OrderedDict[str, Exchange] = OrderedDict()

    def completed(
        self, records: Iterable[Record], client: SeenRequest, sent: Sequence[SeenRequest]
    ) -> Iterator[Record]:
        """`records`, with the earlier turns in the client's exchange. `sent` is what the provider got."""
        for record in records:
            if (
                isinstance(record, Exchange)
                and record.original is client.request
                and client.previous_id is not None
            ):
                record = self._with_history(record, client.previous_id, sent)
                if id := client.reply_id():
                    self._turns[id] = replace(record, reply=client.reply(), followups=())
                    if len(self._turns) > _TURNS_KEPT:
                        self._turns.popitem(last=False)
            yield record

    def _with_history(self, exchange: Exchange, previous_id: str, sent: Sequence[SeenRequest]) -> Exchange:
        earlier = self._turns.get(previous_id)
        if not (earlier and earlier.original and earlier.reply and exchange.original):
            return exchange
        reply = earlier.reply

        def after(history: Request, new: Request) -> Request:
            return replace(continued(history, reply, new, ()), tools=new.tools)

        whole = replace(exchange, original=after(earlier.original, exchange.original))
        # A compressor that keeps the history itself sends all of it.
        if exchange.compressed is None or not any(seen.previous_id for seen in sent):
            return whole
        if earlier.compressed is None:
            # With history on one side only, every old result would seem to have been dropped.
            return exchange
        followups = tuple(
            replace(each, request=after(earlier.compressed, each.request)) for each in exchange.followups
        )
        return replace(whole, compressed=after(earlier.compressed, exchange.compressed), followups=followups)
