"""Gives the items of JSON arrays their keys back, where one line above them lists those."""

import json
import re
from collections.abc import Iterator

from headroom_probes.analyzer.matching.shorthand.original import Original
from headroom_probes.records.text.source import Edit
from headroom_probes.records.text.spans import line_end

_KEYS = re.compile(r'(?<![\w$@.-])"?[\w$@.-]++"?(?:, ?"?[\w$@.-]++"?)++')
_NAME = re.compile(r'[^\s",]++')
_BEFORE_A_ROW = re.compile(r"(?m)^(.{1,2000}+)\n(?=[ \t]*+\[)")
_ROW_START, _ROW_END = re.compile(r"[ \t]*+\[ ?"), re.compile(r" ?(\]),?[ \r]*+(?:\n|\Z)")
_COMMA = re.compile(r", ?")
_DECODER = json.JSONDecoder()


def name_array_items(original: Original, compressed: str) -> Iterator[Edit]:
    """The names must be keys of the original, and each row must have as many items.

    `[{"id": 1, "cpu": 2}, {"id": 2, "cpu": 8}]`
    `<<cols=["id","cpu"]>>` / `[1,2]` / `[2,8]`
    """
    at = 0
    while header := _BEFORE_A_ROW.search(compressed, at):
        at = header.end()
        lists = (_NAME.findall(each) for each in _KEYS.findall(header[1]))
        keys = max(lists, key=len, default=[]) if not original.has_line(header[1]) else []
        while keys and original.keys.issuperset(keys) and (row := _named(compressed, at, keys)):
            edits, at = row
            yield from edits


def _named(text: str, at: int, keys: list[str]) -> tuple[list[Edit], int] | None:
    """What turns the array on this line into an object, and where the next line starts."""
    edits: list[Edit] = []
    # Only this line is decoded, since a failure costs as much as all the text before it.
    start, line = at, text[at : line_end(text, at)]
    for key in keys:
        if not (gap := (_COMMA if edits else _ROW_START).match(text, at)):
            return None
        edits.append((*gap.span(), f'{"," if edits else "{"}"{key}":'))
        try:
            at = start + _DECODER.raw_decode(line, gap.end() - start)[1]
        except (ValueError, RecursionError):
            return None
    return ([*edits, (*end.span(1), "}")], end.end()) if (end := _ROW_END.match(text, at)) else None
