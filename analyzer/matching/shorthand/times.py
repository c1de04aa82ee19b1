"""Writes out times that are given as the distance from an earlier one."""

import re
from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal

from headroom_probes.analyzer.matching.shorthand.original import Original
from headroom_probes.records.text.source import Edit

_STAMP = (
    r"(?P<seconds>(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d)(?:[.,](?P<fraction>\d{1,9}+))?"
    r"(?P<zone>Z|[+-]\d\d:?\d\d)?"
)
_DISTANCE = r"\+(?P<amount>\d{1,18}+(?:\.\d{1,9}+)?)(?P<unit>[nuµm]?s)\b"
_STAMPS = re.compile(rf"(?m)^\[?(?P<time>{_STAMP})")
_TIMES = re.compile(rf"(?m)^\[?(?P<time>{_STAMP}|{_DISTANCE})")
_STARTS_WITH_A_DISTANCE = re.compile(rf"(?m)^\[?{_DISTANCE}").search
_DIGITS = {"s": 0, "ms": 3, "us": 6, "µs": 6, "ns": 9}


def restore_times(original: Original, compressed: str) -> Iterator[Edit]:
    """Distances count from the line above or from the last full time, whichever gives the original's times.

    `10:00:04 open` / `10:00:06 read`
    `10:00:04 open` / `+2s read`
    """
    times = list(_TIMES.finditer(compressed)) if "+" in compressed else []
    if not any(each["unit"] for each in times) or _STARTS_WITH_A_DISTANCE(original.text):
        return
    spellings = {_seconds(each): each["time"] for each in _STAMPS.finditer(original.text)}
    yield from max((list(_added_up(times, spellings, is_chained)) for is_chained in (True, False)), key=len)


def _added_up(
    times: list[re.Match[str]], spellings: dict[Decimal | None, str], is_chained: bool
) -> Iterator[Edit]:
    """A sum that is no time of the original, as where distances were rounded, stays as it is."""
    base = None
    for each in times:
        if not each["unit"]:
            base = _seconds(each)
        elif base is not None:
            now = base + Decimal(each["amount"]).scaleb(-_DIGITS[each["unit"]])
            base = now if is_chained else base
            if now in spellings:
                yield *each.span("time"), spellings[now]


def _seconds(stamp: re.Match[str]) -> Decimal | None:
    text = stamp["seconds"] if "-" in stamp["seconds"] else f"2000-01-01 {stamp['seconds']}"
    try:
        whole = datetime.fromisoformat(text + (stamp["zone"] or "Z")).timestamp()
    except ValueError:
        return None
    return int(whole) + Decimal(f"0.{stamp['fraction'] or 0}")
