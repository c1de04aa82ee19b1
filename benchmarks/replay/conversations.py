"""Reads the sources once, and sorts their turns into conversations, which can be replayed side by side."""

import contextlib
import functools
import hashlib
from collections import defaultdict
from collections.abc import Callable, Container, Iterator
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec

from headroom_probes.analyzer.model.figures import count
from headroom_probes.analyzer.model.selection import Selection, partial_replay, replayed_parts
from headroom_probes.analyzer.pipeline.workers import Progress, Workers, is_heavy
from headroom_probes.benchmarks.replay.turns import NO_ORIGINAL, outlives_replay
from headroom_probes.records.errors import NothingMeasured
from headroom_probes.records.importers.repeats import Fingerprints, Repeats, Sighting
from headroom_probes.records.importers.sources import Source, read_source
from headroom_probes.records.model import Exchange, Gap
from headroom_probes.records.storage.in_memory import Packer, unpacked
from headroom_probes.records.storage.schema import to_bytes

_PLAIN = "the files were read as plain tool outputs, each a result with no conversation around it"


class Choice(NamedTuple):
    """Which turns to replay. The default is all."""

    since: float | None = None
    until: float | None = None
    sample: int | None = None
    """A number of conversations."""
    seed: int = 0


class _Part(NamedTuple):
    """The turns of one conversation that one file holds."""

    packed: bytes
    wanted: Container[int]
    """The indexes of those that are no repeats."""


class Conversation(msgspec.Struct):
    name: str
    turn_count: int = 0
    parts: list[_Part] = []

    def turns(self) -> Iterator[Exchange]:
        for packed, wanted in self.parts:
            for index, turn in enumerate(unpacked(packed)):
                if index in wanted and isinstance(turn, Exchange):
                    yield msgspec.structs.replace(turn, session=self.name)


class Workload(NamedTuple):
    """What there is to replay. It is held packed, at about a tenth of the size of transcripts."""

    conversations: list[Conversation]
    gaps: list[Gap]


class _Read(NamedTuple):
    """One file."""

    turns: list[tuple[Sighting, int | None]]
    """Each with its index among the packed turns of its conversation, or None if it was not chosen."""
    packed: dict[str, bytes]
    gaps: list[Gap]
    without_original: set[str]


def read_workload(
    sources: list[Source],
    choice: Choice,
    workers: Workers,
    progress: Progress,
    meanwhile: Callable[[], object] | None = None,
) -> Workload:
    """`meanwhile` is as in `Workers`."""
    select = Selection(choice.since, choice.until)
    repeats = Repeats(originals_only=True)
    conversations: dict[str, Conversation] = {}
    gaps: list[Gap] = []
    without_original: set[str] = set()
    all_turns = 0
    files = workers.map(
        functools.partial(_read, select), sources, heavy=is_heavy(sources), meanwhile=meanwhile
    )
    with contextlib.closing(files):
        for done in range(len(sources)):
            progress("Reading", done, len(sources))
            file = next(files)
            gaps += file.gaps
            without_original |= file.without_original
            wanted: dict[tuple[str, str], set[int]] = defaultdict(set)
            for sighting, index in file.turns:
                if (name := repeats.conversation_of(sighting)) is not None:
                    all_turns += 1
                    if index is not None:
                        wanted[name, sighting[1]].add(index)
            for (name, session), indexes in wanted.items():
                conversation = conversations.setdefault(name, Conversation(name))
                conversation.parts.append(_Part(file.packed[session], indexes))
                conversation.turn_count += len(indexes)
    if without_original:
        gaps.append(Gap("unpaired", NO_ORIGINAL, len(without_original)))
    chosen = list(conversations.values())
    notices = _period_notices(choice, sum(each.turn_count for each in chosen), all_turns)
    if choice.sample is not None and choice.sample < len(chosen):
        part = f"a sample of {choice.sample:,} of {count(len(chosen), 'conversation')}, seed {choice.seed}"
        notices.append(partial_replay(part))
        chosen = _sample(chosen, choice.sample, choice.seed)
    if any(source.plain for source in sources):
        notices.append(Gap("notice", _PLAIN))
    return Workload(chosen, notices + gaps)


def _read(select: Selection, source: Source) -> _Read:
    file = _Read([], {}, [], set())
    fingerprints = Fingerprints(originals_only=True)
    packers: dict[str, Packer] = defaultdict(Packer)
    for record in read_source(source):
        if isinstance(record, Gap) and (outlives_replay(record) or replayed_parts([record])):
            file.gaps.append(record)
        elif isinstance(record, Exchange):
            fingerprint, session = sighting = fingerprints.sighting(record)
            is_chosen = select.admits(record, session)
            if record.original:
                file.turns.append((sighting, packers[session].add(record) if is_chosen else None))
            elif is_chosen:
                file.without_original.add(fingerprint)
    file.packed.update((session, packer.finish()) for session, packer in packers.items())
    return file


def _period_notices(choice: Choice, chosen: int, all_turns: int) -> list[Gap]:
    if chosen == all_turns:
        return []
    bounds = {"from": choice.since, "before": choice.until}
    period = " and ".join(
        f"{word} {datetime.fromtimestamp(time, UTC):%Y-%m-%dT%H:%M:%SZ}"
        for word, time in bounds.items()
        if time is not None
    )
    if not chosen:
        raise NothingMeasured(
            f"None of the {count(all_turns, 'request')} is {period}. One with no time counts as from 1970."
        )
    return [partial_replay(f"the {chosen:,} of {count(all_turns, 'request')} {period}")]


def _sample(conversations: list[Conversation], size: int, seed: int) -> list[Conversation]:
    """Drawn by name, so that a larger sample holds a smaller one, and new files change it little."""
    names = [each.name for each in conversations]
    drawn = set(sorted(names, key=lambda name: hashlib.sha256(to_bytes(f"{seed}:{name}")).digest())[:size])
    return [each for each in conversations if each.name in drawn]
