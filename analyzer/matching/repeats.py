"""Lets one kept line stand for its copies."""

import re
from collections import Counter

from headroom_probes.analyzer.facts.values import FoundFact, Value
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.limits import LONGEST_CONTEXT
from headroom_probes.analyzer.matching.matches import Findings, Match, Matches, is_kept
from headroom_probes.records.text.spans import line_start

_TIMES = re.compile(
    r"(?i)(?<![^\W_])(?:[x×] ?(\d{1,9})"
    r"|(\d{1,9}) ?(?:[x×]|(?:more )?(?:time|identical|duplicate|repeat)\w*+))(?!\w)"
)
"""Any way to say how often: `<<x2>>`, `(2x)`, `repeated 1 more time`."""


def match_counted_copies(facts: list[FoundFact], alignment: Alignment, matches: Matches) -> Findings:
    """A line that says how often the original has it stands for all its copies, as if they had been moved.

    `with lock:` / `add()` / `with lock:` / `pop()`
    `with lock: [×2]` / `add()` / `pop()`

    A field is not retained so, since it needs its record, unless the line is a whole row of a table.
    """
    text, before, rows = alignment.expanded.text, alignment.lines.before, alignment.original.rows
    stated: dict[int, int] = {}
    for marker in alignment.expanded.repeats:
        if said := _TIMES.search(text, marker.start, marker.end):
            stated[line_start(text, marker.start)] = int(said[1] or said[2])
    if not stated:
        return
    times, copies = Counter(before.keys), dict[tuple[str, str], list[Value]]()
    for value in (value for _, values in facts for value in values):
        is_whole = not value.key or (value.cell and value.cell.row >= 0 and rows[value.cell.row].header)
        if is_whole and times[key := before.keys[before.at(value.span[0])]] > 1:
            copies.setdefault((key, value.exact), []).append(value)
    for (key, _), values in copies.items():
        kept = next((matches[value].evidence for value in values if is_kept(value, matches)), None)
        if kept and stated.get(line_start(text, kept[0])) == times[key]:
            yield from (Match(value, "reformatted", kept) for value in values if value not in matches)


def match_repeats(facts: list[FoundFact], alignment: Alignment, matches: Matches) -> Findings:
    """Under such a notice, a kept line stands for its neighbours that are the same.

    `retry in 5s` / `retry in 5s` / `retry in 5s`
    `retry in 5s [×3]`: all three are retained.
    """
    lines, after = alignment.lines.before, alignment.lines.after
    counts = {
        line: said
        for line in alignment.lines.new
        if (said := _TIMES.findall(after.keys[line][-LONGEST_CONTEXT:]))
    }
    if not alignment.expanded.repeats and not counts:
        return
    runs = [0] * len(lines.keys)
    for line in range(1, len(runs)):
        runs[line] = runs[line - 1] if lines.keys[line] == lines.keys[line - 1] else line
    places: dict[tuple[int, int, str], list[Value]] = {}
    for value in (value for _, values in facts for value in values):
        line = lines.at(value.span[0])
        places.setdefault((runs[line], value.span[0] - lines.starts[line], value.exact), []).append(value)
    for values in places.values():
        kept = next((matches[value].evidence for value in values if is_kept(value, matches)), None)
        if not kept or len(values) < 2:
            continue
        if not alignment.expanded.repeats:
            # A wording that is not known must stand at the line, and count its copies or the missing ones.
            line = after.at(kept[0])
            stated = {int(a or b) for each in (line, line + 1) for a, b in counts.get(each, ())}
            if stated.isdisjoint((len(values), len(values) - 1)):
                continue
        yield from (Match(value, "reformatted", kept) for value in values if value not in matches)
