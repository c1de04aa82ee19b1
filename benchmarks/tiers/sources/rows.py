"""Reads rows of JSON as people save them: one a line, or as one array."""

import json
import re
from collections.abc import Iterator
from typing import Any

from headroom_probes.records.errors import ProbesError
from headroom_probes.records.files import Location, read_text

type JsonRow = dict[str, Any]

_SPACE = re.compile(r"[\s\ufeff\x1a]*")
_DECODER = json.JSONDecoder()


def json_rows(path: Location) -> Iterator[tuple[str, JsonRow]]:
    """Each object, with where it stands, as `line 3`. Objects may also be spread over several lines."""
    text = read_text(path)
    at, line = 0, 1
    while (start := _skip_space(text, at)) < len(text):
        line += text.count("\n", at, start)
        try:
            value, at = _DECODER.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            reason = getattr(error, "msg", "nested too deeply, or a number too long").removesuffix(" at")
            where = getattr(error, "lineno", line) if text[start] == "[" else line
            raise ProbesError(f"{path}, line {where}, is not JSON: {reason}.") from None
        rows = enumerate(value, 1) if isinstance(value, list) else [(0, value)]
        for number, row in rows:
            place = f"item {number}" if number else f"line {line}"
            if not isinstance(row, dict):
                raise ProbesError(f"{path}, {place}: each row must be a JSON object.")
            yield place, row
        line += text.count("\n", start, at)


def _skip_space(text: str, at: int) -> int:
    match = _SPACE.match(text, at)
    return match.end() if match else at
