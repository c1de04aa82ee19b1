"""Lets one kept line stand for its copies."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from headroom_probes.analyzer.facts.values import FoundFact, Value
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.limits import LONGEST_CONTEXT, LONGEST_LINE
from headroom_probes.analyzer.matching.lines import Lines
from headroom_probes.analyzer.matching.matches import Findings, Match, Matches, is_kept
from headroom_probes.analyzer.model.verdicts import Span
from headroom_probes.records.text.spans import line_start

_TIMES = re.compile(
    r"(?i)(?<![^\W_])(?:[x×] ?(\d{1,9})"
    r"|(\d{1,9}) ?(?:[x×]|(?:more )?(?:time|identical|duplicate|repeat)\w*+))(?!\w)"
)
"""Any way to say how often: `<<x2>>`, `(2x)`, `repeated 1 more time`."""
_SIGNS = r"[^\w\s\"'`×]{0,3}+"
_IN_SIGNS = rf"(?i){_SIGNS}(?:repeated )?{_TIMES.pattern.removeprefix('(?i)')}(?: similar)?{_SIGNS}"
_FIRST, _LAST = re.compile(_IN_SIGNS), re.compile(rf"{_IN_SIGNS}$")
_ALIKE = re.compile(
    r"(?i)(?<![\w.])(\d{1,9}) (?:more )?(?:similar|(?:near\w*+.)?identical|duplicate|repeated)\b"
)
"""In a notice under a line: `… 23 similar lines …`."""
_LONGEST_NOTICE = 80
_DIGITS = re.compile(r"\d++")
_LONGEST_COUNT = 32
"""In characters, with its words and brackets."""


class _Counted(NamedTuple):
    """A line with a count on it or under it."""

    key: str
    times: int
    unshown: int
    """How many of the lines that it counts are not among the compressed text's plain lines."""
    span: Span


def match_counted_copies(facts: list[FoundFact], alignment: Alignment, matches: Matches) -> Findings:
    """A line that says how often the original has it stands for all its copies, as if they had been moved.

    `with lock:` / `add()` / `with lock:` / `pop()`
    `with lock: [×2]` / `add()` / `pop()`

    It may also count the lines that differ from it only in digits, as in their time. Then it stands for what
    all of them have. A field needs its record and a listed file its folder, so they are not retained so. A
    table's row is.
    """
    if not (counted := list(_counted_lines(alignment))):
        return
    lines, rows = alignment.lines.before, alignment.original.rows
    shapes = list(map(_shape, lines.keys))
    copies, alike = Counter(lines.keys), Counter(shapes)
    groups = {each.key: (each.times, each.span) for each in counted if each.times == copies[each.key] > 1}
    notices: dict[str, list[_Counted]] = {}
    for each in counted:
        if each.key in copies and each.key not in groups:
            notices.setdefault(_shape(each.key), []).append(each)
    shown = Counter(map(_shape, alignment.lines.after.keys))
    for shape, said in notices.items():
        if shown[shape] + sum(each.unshown for each in said) == alike[shape]:
            groups[shape] = alike[shape], said[0].span
    same: dict[tuple[str, int, str], list[Value]] = {}
    for value in (value for _, values in facts for value in values):
        line = lines.at(value.span[0])
        if (group := lines.keys[line] if lines.keys[line] in groups else shapes[line]) in groups:
            before = lines.raw[line][: min(value.span[0] - lines.starts[line], LONGEST_LINE)]
            same.setdefault((group, len(_DIGITS.findall(before)), value.exact), []).append(value)
    for (group, *_), values in same.items():
        times, evidence = groups[group]
        is_in_all = group in copies or len({lines.at(value.span[0]) for value in values}) == times
        for value in values if is_in_all else ():
            row = rows[value.cell.row] if value.cell and value.cell.row >= 0 else None
            is_whole = not value.key or (row and (row.header or not row.is_record))
            if is_whole and value not in matches and not (value.cell and value.cell.folder):
                yield Match(value, "reformatted", evidence)


def _shape(key: str) -> str:
    return _DIGITS.sub("\0", key)


def _counted_lines(alignment: Alignment) -> Iterator[_Counted]:
    text, lines = alignment.expanded.text, alignment.lines
    notices = [(marker.start, marker.end) for marker in alignment.expanded.markers]
    for marker in alignment.expanded.repeats:
        if said := _TIMES.search(text, marker.start, marker.end):
            span = line_start(text, marker.start), marker.start
            yield _Counted(_key(text, span), times := int(said[1] or said[2]), times - 1, span)
    for line in lines.new:
        key = lines.after.keys[line]
        notices.append(lines.span(line))
        for said in filter(None, (_FIRST.match(key), _LAST.search(key, max(len(key) - _LONGEST_COUNT, 0)))):
            rest = (key[: said.start()] + key[said.end() :]).strip().removesuffix(",")
            yield _Counted(rest, times := int(said[1] or said[2]), times, lines.span(line))
    for start, end in notices:
        if end - start <= _LONGEST_NOTICE and (said := _ALIKE.search(text, start, end)):
            before = text[max(start - LONGEST_LINE, 0) : start]
            stop = start - len(before) + len(before.rstrip())
            span = line_start(text, stop), stop
            yield _Counted(_key(text, span), int(said[1]) + 1, int(said[1]), span)


def _key(text: str, line: Span) -> str:
    return Lines(text[max(line[0], line[1] - LONGEST_LINE) : line[1]]).keys[-1]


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
