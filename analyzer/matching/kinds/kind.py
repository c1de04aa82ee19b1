"""The interface of a kind of fact."""

from collections.abc import Callable

import msgspec

from headroom_probes.analyzer.facts.parsed import ParsedText
from headroom_probes.analyzer.facts.values import FoundFact
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.matches import Findings, Matches
from headroom_probes.analyzer.model.config import Config

type Pass = Callable[[list[FoundFact], Alignment, Matches], Findings]
"""Takes its kind's facts, and yields findings. Each match is among `Matches` before the pass goes on."""


class Kind(msgspec.Struct, frozen=True, eq=False):
    """How facts of one kind are found and matched. On a kept line they are retained without any pass."""

    find: Callable[[ParsedText, Config], list[FoundFact]]
    passes: tuple[Pass, ...] = ()
    """Run in order, unless the compressor only deleted lines."""
    last_passes: tuple[Pass, ...] = ()
    """Always run, after every kind's `passes`: a fact whose line was deleted may still stand on another."""
    is_copied: bool = True
    """An agent may copy such a fact into a later call."""
    overrides: bool = False
    """Its facts replace those of other kinds that have the same dimension and place."""
