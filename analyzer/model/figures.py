"""Writes shares and counts as text. A share is never rounded to 0% or 100%."""


def percent(part: float, whole: float) -> str:
    """To one decimal: 9,999 of 10,000 is `99.9%`, 1 of 10,000 is `<0.1%`, and 0 of 0 is `-`."""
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


def dollars(amount: float) -> str:
    """`$310`, `$4.20` or `$0.0031`: enough digits to compare, and never `$0` for something that costs."""
    size = abs(amount)
    if 0 < size < 0.00005:
        return "under $0.0001"
    digits = 0 if size >= 99.995 or not size else 2 if size >= 0.1 else 4
    return f"{'-' * (amount < 0)}${size:,.{digits}f}"
