"""The 95% interval of a paired difference in accuracy.

Tango's score interval (Statistics in Medicine 17, 1998) with a continuity correction. Unlike a Wald or
bootstrap interval, it keeps its width when no pair disagrees: 8 of 8 on both arms proves little.
"""

import math

_Z = 1.959964
_MOST_CASES = 100_000


def paired_interval(lost: float, gained: float, cases: int) -> tuple[float, float]:
    """Bounds on compressed accuracy minus original accuracy, as shares.

    `lost` cases were right only with the original, and `gained` cases only with the compressed context.
    """
    return _lower_bound(lost, gained, cases), -_lower_bound(gained, lost, cases)


def cases_for_verdict(lost: int, gained: int, cases: int, margin: float) -> int | None:
    """How many cases in all would give a pass or a fail, at these rates. None if no practical number."""

    def is_decided(total: int) -> bool:
        low, high = paired_interval(lost * total / cases, gained * total / cases, total)
        return low > -margin or high < -margin

    if not is_decided(_MOST_CASES):
        return None
    too_few, enough = cases, _MOST_CASES
    while enough - too_few > 1:
        middle = (too_few + enough) // 2
        too_few, enough = (too_few, middle) if is_decided(middle) else (middle, enough)
    return enough


def _lower_bound(lost: float, gained: float, cases: int) -> float:
    rejected, accepted = -1.0, (gained - lost) / cases
    for _ in range(50):
        middle = (rejected + accepted) / 2
        if gained - lost - cases * middle - 0.5 > _Z * _deviation(lost, gained, cases, middle):
            rejected = middle
        else:
            accepted = middle
    return rejected


def _deviation(lost: float, gained: float, cases: int, difference: float) -> float:
    """The standard deviation of `gained - lost`, were `difference` the true one."""
    linear = (2 * cases - gained + lost) * difference - gained - lost
    constant = -lost * difference * (1 - difference)
    likeliest_loss_rate = (math.sqrt(max(linear**2 - 8 * cases * constant, 0)) - linear) / (4 * cases)
    return math.sqrt(max(cases * (2 * likeliest_loss_rate + difference * (1 - difference)), 0))
