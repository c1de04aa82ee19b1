"""How many tokens a provider counts for one of ours."""

from collections import defaultdict
from collections.abc import Iterable

from headroom_probes.analyzer.model.inventory import ScannedTurn

_LEAST_DIFFERENCE = 200
"""Two steps that differ by fewer tokens say more about the provider's framing of messages than their text."""
_PLAUSIBLE = (0.5, 3.0)
"""A ratio outside these is something else: an image, reasoning, or a prompt that was not stored."""

type Step = tuple[int, int]
"""How much a request grew since the turn before, in our count and in the provider's."""


def token_ratios(turns: Iterable[ScannedTurn]) -> dict[str, float]:
    """By model, where the recorded usage shows it."""
    last: dict[tuple[str, str, str], tuple[int, int]] = {}
    steps: dict[str, set[Step]] = defaultdict(set)
    for turn in turns:
        if not (turn.billing and turn.billing.usage):
            continue
        ours, theirs = turn.tokens_after if turn.live else turn.tokens_before, turn.billing.usage.input_tokens
        key = (turn.session, turn.compressor, turn.model)
        earlier, last[key] = last.get(key), (ours, theirs)
        if earlier:
            steps[turn.model].add((ours - earlier[0], theirs - earlier[1]))
    ratios = {model: _slope(sorted(found)) for model, found in steps.items()}
    return {model: ratio for model, ratio in ratios.items() if ratio}


def _slope(steps: list[Step]) -> float | None:
    """The median ratio of the differences between a large step and a small one.

    Every step also holds framing and reasoning, which no compressor removes, and a difference cancels those.
    Where the steps are all alike, their own ratios have to do.
    """
    pairs = zip(steps, steps[(len(steps) + 1) // 2 :], strict=False)
    return _median([(large[0] - small[0], large[1] - small[1]) for small, large in pairs]) or _median(steps)


def _median(steps: list[Step]) -> float | None:
    """Weighted by size, since large results are what compressors remove."""
    ratios = sorted((theirs / ours, ours) for ours, theirs in steps if ours >= _LEAST_DIFFERENCE)
    ratios = [(ratio, size) for ratio, size in ratios if _PLAUSIBLE[0] <= ratio <= _PLAUSIBLE[1]]
    left = sum(size for _, size in ratios) / 2
    for ratio, size in ratios:
        left -= size
        if left <= 0:
            return ratio
    return None
