"""Replaces references in JSON by the entries of the table that they point to."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import msgspec

from headroom_probes.analyzer.matching.limits import MOST_CANDIDATES
from headroom_probes.analyzer.matching.shorthand.original import Original, packed
from headroom_probes.records.text.source import Edit

_REFERENCE = re.compile(
    r'\{\s*+"([^"\\]{1,40}+)": ?(?:(\d{1,6}+)|"(?:[^"/\\]{0,40}+/){0,4}+([\w$@#.-]{1,40}+)")\s*+\}'
)
_TABLE = re.compile(r'"([^"\\]{1,40}+)": ?(?=[\[{])')
_TABLES_TRIED = 4
"""A compressor adds few keys of its own, and each try reads the whole table."""


def follow_json_references(original: Original, compressed: str) -> Iterator[Edit]:
    """The keys of the references and of the table are new. Most entries must be pieces of the original.

    `[{"cpu": 2}, {"cpu": 2}]`
    `{"shared": [{"cpu": 2}], "data": [{"$ref": 0}, {"$ref": 0}]}`
    """
    found = list(_REFERENCE.finditer(compressed))
    keys = Counter(each[1] for each in found).most_common(_TABLES_TRIED)
    key = next((key for key, _ in keys if f'"{key}"' not in original.text), None)
    if not (uses := [each for each in found if each[1] == key]):
        return
    names = {use[2] or use[3] for use in uses}
    tables = (each for each in _TABLE.finditer(compressed) if f'"{each[1]}"' not in original.text)
    for table in islice(tables, _TABLES_TRIED):
        entries, end = _entries(compressed, table.end())
        used = [entries[name] for name in sorted(names) if name in entries]
        if 2 * sum(packed(each) in original.packed for each in used[:MOST_CANDIDATES]) > min(
            len(names), MOST_CANDIDATES
        ):
            edits = [(*use.span(), entries.get(use[2] or use[3], use[0])) for use in uses]
            outside = [edit for edit in edits if not table.end() <= edit[0] < end]
            yield from sorted([*outside, (table.end(), end, "[]")])
            return


def _entries(text: str, start: int) -> tuple[dict[str, str], int]:
    """Each entry as it is spelled, by its key or its place, and where the table ends."""
    try:
        end = json.JSONDecoder().raw_decode(text, start)[1]
        table = msgspec.json.decode(text[start:end], type=list[msgspec.Raw] | dict[str, msgspec.Raw])
    except (ValueError, RecursionError):
        return {}, start
    entries = table.items() if isinstance(table, dict) else enumerate(table)
    return {str(name): bytes(entry).decode() for name, entry in entries}, end
