"""What can be said only once a replay is over, such as that an option changed nothing."""

import contextlib
import itertools
from collections.abc import Iterator
from pathlib import Path

from headroom_probes.benchmarks.replay.batches import Named
from headroom_probes.benchmarks.replay.turns import Replayer
from headroom_probes.compressors import Compressor, CompressorError, load_router
from headroom_probes.compressors.names import without_each_option
from headroom_probes.compressors.per_result import call_of
from headroom_probes.compressors.protocol import Forgetful, Surveying
from headroom_probes.records.importers.sources import read
from headroom_probes.records.markers.definitions import MarkerSet
from headroom_probes.records.model import Exchange, ToolCall
from headroom_probes.records.text.public_names import without_secrets_of

MOST_TURNS_TRIED = 300
"""Without an option. It bounds the time that the check adds to a long replay."""


def run_notices(named: Named, folder: Path, markers: MarkerSet) -> list[str]:
    """Notices for the recording that this compressor's replay has just written to `folder`."""
    notices = named.compressor.survey(_calls(folder)) if isinstance(named.compressor, Surveying) else []
    for option, other in without_each_option(named.name).items():
        # A compressor that cannot run without the option does not ignore it.
        with contextlib.suppress(CompressorError):
            if turns := _turns_alike(load_router(other, timeout=named.timeout), folder, markers):
                tried = f"the first {turns:,} turns" if turns == MOST_TURNS_TRIED else "any turn"
                notices.append(
                    f"{without_secrets_of(named.name, option)} changed nothing in {tried}: the compressor "
                    "ignores it, it is the default, or it does not apply to this work"
                )
    return notices


def _turns_alike(other: Compressor, folder: Path, markers: MarkerSet) -> int:
    """How many recorded turns were tried, if the other compressor gave the same for all. Else 0."""
    turns = 0
    tried = itertools.islice(_exchanges(folder), MOST_TURNS_TRIED)
    for _, conversation in itertools.groupby(tried, lambda exchange: exchange.conversation):
        if isinstance(other, Forgetful):
            other.forget()
        replayer = Replayer(other, markers)
        for recorded in conversation:
            again = next(record for record in replayer.turn(recorded) if isinstance(record, Exchange))
            if again.failures or recorded.failures or again.compressed != recorded.compressed:
                return 0
            turns += 1
    return turns


def _exchanges(folder: Path) -> Iterator[Exchange]:
    return (record for record in read(folder) if isinstance(record, Exchange))


def _calls(folder: Path) -> Iterator[ToolCall]:
    """The call of each tool result, once."""
    seen: set[int] = set()
    for exchange in _exchanges(folder):
        messages, conversation = (
            exchange.original.messages if exchange.original else (),
            exchange.conversation,
        )
        for index, message in enumerate(messages):
            if message.role == "tool" and (key := hash((conversation, message))) not in seen:
                seen.add(key)
                yield call_of(messages, index)
