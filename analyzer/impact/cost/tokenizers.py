"""How many tokens a provider counts for one of ours."""

from collections import defaultdict
from collections.abc import Iterable

from headroom_probes.analyzer.model.inventory import ScannedTurn

_LARGE_STEP = 200
"""In a smaller step from one turn to the next, the provider's framing of messages outweighs their text."""
_PLAUSIBLE = (0.5, 3.0)
"""A step outside these ratios is something else: an image, reasoning, or a prompt that was not stored."""


def token_ratios(turns: Iterable[ScannedTurn]) -> dict[str, float]:
    """By model, the median ratio of a request's growth in the usage to its growth in our count.

    The median is weighted by size, since large results are what compressors remove.
    """
    last: dict[tuple[str, str, str], tuple[int, int]] = {}
    steps: dict[str, list[tuple[float, int]]] = defaultdict(list)
    for turn in turns:
        if not (turn.billing and turn.billing.usage):
            continue
        ours, theirs = turn.tokens_after if turn.live else turn.tokens_before, turn.billing.usage.input_tokens
        key = (turn.session, turn.compressor, turn.model)
        earlier, last[key] = last.get(key), (ours, theirs)
        if earlier and (step := ours - earlier[0]) >= _LARGE_STEP:
            ratio = (theirs - earlier[1]) / step
            if _PLAUSIBLE[0] <= ratio <= _PLAUSIBLE[1]:
                steps[turn.model].append((ratio, step))
    return {model: _weighted_median(found) for model, found in steps.items()}


def _weighted_median(values: list[tuple[float, int]]) -> float:
    left = sum(weight for _, weight in values) / 2
    for value, weight in sorted(values):
        left -= weight
        if left <= 0:
            return value
    return 1.0
