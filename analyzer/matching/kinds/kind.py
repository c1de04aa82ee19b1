"""The interface of a kind of fact."""

from collections.abc import Callable

import msgspec

from headroom_probes.analyzer.facts.parsed import ParsedText
from headroom_probes.analyzer.facts.values import FoundFact
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.matches import Findings, Matches
from headroom_probes.analyzer.model.config import Config

type Pass = Callable[[Alignment, Matches], Findings]
"""Yields findings. Each match is recorded before the pass goes on, so it sees its own among `Matches`."""


class Kind(msgspec.Struct, frozen=True, eq=False):
    """How facts of one kind are found and matched. On a kept line they are retained without any pass."""

    find: Callable[[ParsedText, Config], list[FoundFact]]
    passes: tuple[Pass, ...] = ()
    """Run in order, unless the compressor only deleted lines."""
    look_elsewhere: Callable[[list[FoundFact], Alignment, Matches], Findings] | None = None
    """Always runs, last, on this kind's facts: a fact whose line was deleted may still stand on another."""
    is_copied: bool = True
    """An agent may copy such a fact into a later call."""
    overrides: bool = False
    """Its facts replace those of other kinds that have the same dimension and place."""
