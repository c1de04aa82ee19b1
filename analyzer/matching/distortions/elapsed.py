"""Tells a true time since the line before, such as `+2s`, from an altered timestamp."""

import contextlib
import re
from collections.abc import Iterator
from datetime import datetime
from itertools import pairwise

from headroom_probes.analyzer.model.verdicts import Distortion

_STAMP = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d{1,9})?")
_ELAPSED = re.compile(r"\+(\d{1,12})(ms|s|m|h)").fullmatch
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}


def without_true_elapsed(found: list[Distortion], original: str) -> list[Distortion]:
    if not any(_ELAPSED(each.text) for each in found):
        return found
    gaps = {
        (stamp, round((time - earlier).total_seconds(), 3))
        for (_, earlier), (stamp, time) in pairwise(_times(original))
    }

    def is_true(each: Distortion) -> bool:
        stamp, said = _STAMP.match(each.before), _ELAPSED(each.text)
        return bool(stamp and said and (stamp[0], round(int(said[1]) * _SECONDS[said[2]], 3)) in gaps)

    return [each for each in found if not is_true(each)]


def _times(text: str) -> Iterator[tuple[str, datetime]]:
    for stamp in _STAMP.finditer(text):
        with contextlib.suppress(ValueError):  # It only looked like a time.
            yield stamp[0], datetime.fromisoformat(stamp[0])
