"""Clears the suspected distortions that have an honest explanation."""

from collections.abc import Callable, Iterable

from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.distortions.excuses.clipped import broken_off
from headroom_probes.analyzer.matching.distortions.excuses.copied import copied_in_pieces
from headroom_probes.analyzer.matching.distortions.excuses.cuts import across_a_cut, joined_to_a_word
from headroom_probes.analyzer.matching.distortions.excuses.negations import negated_otherwise
from headroom_probes.analyzer.matching.distortions.excuses.placeholders import with_a_placeholder
from headroom_probes.analyzer.matching.distortions.excuses.wrappers import (
    counted_in_a_listing,
    timed_by_a_wrapper,
)
from headroom_probes.analyzer.matching.distortions.restated import truly_restated
from headroom_probes.analyzer.model.verdicts import Distortion

type Excuse = Callable[[list[Distortion], Alignment], Iterable[Distortion]]
"""Yields the suspects that it explains. It judges each alone, so the order of excuses does not matter."""

_EXCUSES: tuple[Excuse, ...] = (
    joined_to_a_word,
    negated_otherwise,
    truly_restated,
    with_a_placeholder,
    across_a_cut,
    broken_off,
    timed_by_a_wrapper,
    counted_in_a_listing,
    copied_in_pieces,
)


def unexcused(suspects: list[Distortion], alignment: Alignment) -> list[Distortion]:
    """Those that no excuse explains. An excuse costs nothing unless a suspect is left for it."""
    for excuse in _EXCUSES:
        cleared = set(excuse(suspects, alignment)) if suspects else set()
        suspects = [each for each in suspects if each not in cleared]
    return suspects
