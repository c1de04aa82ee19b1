"""Leaves out the turns that several files share, as a copy or a forked session does with its source."""

from collections.abc import Iterable, Iterator

import msgspec

from headroom_probes.records.model import Exchange, Record


def without_repeats(records: Iterable[Record], *, originals_only: bool = False) -> Iterator[Record]:
    """Each exchange once. A fork goes on under the name of the session that it shares its start with.

    With `originals_only`, what a compressor made of a request does not tell it apart.
    """
    first_in: dict[int, str] = {}
    forks: dict[str, str] = {}
    for record in records:
        if isinstance(record, Exchange):
            own = record.conversation
            sent = None if originals_only and record.original else (record.compressed, record.compressor)
            # With no time, only the conversation tells two runs of one task apart.
            key = hash((record.id, record.time or own, record.original, record.reply, sent))
            if key in first_in:
                forks.setdefault(own, first_in[key])
                continue
            first_in[key] = forks.get(own, own)
            if first_in[key] != own:
                record = msgspec.structs.replace(record, session=first_in[key])
        yield record
