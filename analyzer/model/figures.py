"""Percentages that never flatter."""


def percent(part: float, whole: float) -> str:
    """`part` of `whole` to one decimal. Only all is 100%, only none is 0%, and nothing of nothing is `-`."""
    if not whole:
        return "-"
    if part == whole:
        return "100%"
    if part == 0:
        return "0%"
    share = 100 * part / whole
    if 0 < share < 0.05:
        return "<0.1%"
    return f"{min(share, 99.9) if share < 100 else share:.1f}%"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
