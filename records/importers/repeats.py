"""Leaves out the turns that several files share, as a copy or a forked session does with its source."""

from collections.abc import Iterable, Iterator

import msgspec

from headroom_probes.records.model import Exchange, Record


def without_repeats(records: Iterable[Record], *, originals_only: bool = False) -> Iterator[Record]:
    """Each exchange once. A forked session's later turns take the name of the session that it forked from.

    With `originals_only`, exchanges that differ only in their compressed side count as repeats.
    """
    first_in: dict[int, str] = {}
    forks: dict[str, str] = {}
    for record in records:
        if isinstance(record, Exchange):
            session = record.conversation
            sent = None if originals_only and record.original else (record.compressed, record.compressor)
            # With no time, only the conversation tells two runs of one task apart.
            key = hash((record.id, record.time or session, record.original, record.reply, sent))
            if key in first_in:
                forks.setdefault(session, first_in[key])
                continue
            first_in[key] = forks.get(session, session)
            if first_in[key] != session:
                record = msgspec.structs.replace(record, session=first_in[key])
        yield record
