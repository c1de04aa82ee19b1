"""Reads a number as an amount of something: a size, a time or a share."""

import re

from headroom_probes.analyzer.facts.values import Value

type _Scales = tuple[str, tuple[float, ...]]
"""What a unit measures, and how many of the smallest unit it may stand for."""

UNITS: dict[str, _Scales] = {
    **{
        letter + ending: ("size", (1024.0**power,) if "i" in ending else (1000.0**power, 1024.0**power))
        for power, letters in enumerate(("kK", "M", "G", "T"), 1)
        for letter in letters
        for ending in ("", "B", "b", "i", "iB")
    },
    "pct": ("share", (0.01,)),
    "B": ("size", (1,)),
    "bn": ("size", (1e9,)),
    **{unit: ("time", (seconds,)) for unit, seconds in {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1}.items()},
    **{unit: ("time", (seconds,)) for unit, seconds in {"m": 60, "min": 60, "h": 3600, "d": 86400}.items()},
}
_UNIT_IN_A_KEY = re.compile(r"(?:_|(?<=[a-z])(?=[A-Z]))(?i:(ns|us|ms|s|[kmgt]i?b)|(sec|millis)\w*)$")
_AMOUNT = re.compile(r"~?(\d{1,30}(?:\.\d{1,30})?)([A-Za-z]{0,3})").fullmatch
_CLOCK = re.compile(r"(?=\d+[hm]\d)(?:(\d{1,9})h)?(?:(\d{1,9})m)?(?:(\d{1,9}(?:\.\d{1,9})?)s)?").fullmatch
BARE = {"size": (1.0, 1024.0), "time": (1.0, 1e-3, 1e-6, 1e-9), "share": (1.0,)}
"""What a number with no unit may count: `df` counts kilobytes, and a duration is often in milliseconds."""


def amount_of(number: Value) -> tuple[float, str, float] | None:
    """Its value, its unit, and what its last digit is worth: `5.0K` gives 5, `K` and 0.1."""
    fraction = re.search(r"\.(\d{1,30})", number.text)
    step = 10.0 ** -len(fraction[1]) if fraction else 1.0
    if clock := _CLOCK(number.exact):
        # In minutes, so that it is another unit than seconds.
        hours, minutes, seconds = (float(part or 0) for part in clock.groups())
        return 60 * hours + minutes + seconds / 60, "min", step / (60 if clock[3] else 1)
    amount = _AMOUNT(number.exact.replace("%", "pct"))
    return (float(amount[1]), amount[2] or _unit_of(number.key), step) if amount else None


def measure_of(number: Value) -> str:
    """`size`, `time` or `share`, or "" if its unit does not tell."""
    amount = amount_of(number)
    return UNITS[amount[1]][0] if amount and amount[1] in UNITS else ""


def ratios(unit: str, old_unit: str) -> set[float]:
    """How many of `old_unit` one `unit` may be. There are none for the same unit, or for another measure."""
    measure, scales = UNITS[unit]
    old_measure, old_scales = UNITS.get(old_unit, ("", ())) if old_unit else (measure, BARE[measure])
    if old_measure != measure or (old_unit and set(old_scales) & set(scales)):
        return set()
    return {scale / old_scale for scale in scales for old_scale in old_scales}


def _unit_of(key: str) -> str:
    if not (unit := _UNIT_IN_A_KEY.search(key)):
        return ""
    said = {"sec": "s", "millis": "ms"}.get(
        unit[0].lstrip("_").lower()[: len(unit[2] or "")], unit[1] or ""
    ).lower()
    return said[0].upper() + said[1:-1] + "B" if said.endswith("b") else said
