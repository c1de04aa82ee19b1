"""Finds the lines that kept their words and now stand under another heading, or behind another file."""

import re
from collections import defaultdict
from collections.abc import Iterator

from headroom_probes.analyzer.facts.values import FoundFact, Value, is_within
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.lines import KeptLines, Lines
from headroom_probes.analyzer.matching.matches import Findings, Match, Matches, is_kept
from headroom_probes.analyzer.model.verdicts import Span

_HIT = re.compile(r"([^\s:]{1,400}+(?<!\d))(:\d++:.*\w.*)").fullmatch
_IS_A_TITLE = re.compile(r"#{2,6} \w.*|\[[\w. -]++\]|\w[\w -]*+:").fullmatch
"""It heads the lines after it even if they are not indented. One `#` may start a comment."""


def check_misplaced_lines(facts: list[FoundFact], alignment: Alignment, matches: Matches) -> Findings:
    """What such a line says is now said of something else. A path or a name in it counts wherever it stands.

    `Added:` / `dark mode` / `Removed:` / `old menu`
    `Added:` / `Removed:` / `dark mode` / `old menu`: `dark mode` is altered.
    """
    lines = alignment.lines
    wrong: dict[int, list[Span]] = defaultdict(list)
    for old, new in (*_under_another_heading(lines), *_behind_another_file(lines)):
        wrong[old].append(lines.span(new))
    for dimension, places in facts if wrong else ():
        for value in places if dimension != "artifacts" else ():
            line = lines.before.at(value.span[0])
            if line in wrong and is_kept(value, matches) and _needs_its_place(value, lines.before.keys[line]):
                start = matches[value].evidence[0]
                if is_within((start, start + 1), wrong[line]):
                    yield Match(value, "altered", matches[value].evidence)


def _needs_its_place(value: Value, line: str) -> bool:
    return value.kind != "name" or value.text == line.lstrip("-* ")


def _under_another_heading(lines: KeptLines) -> Iterator[tuple[int, int]]:
    """Each old and new line. Both headings must be there: a line whose own heading went has not moved."""
    if lines.in_order:
        return
    before, after = lines.before.keys, lines.after.keys
    was, now = dict(_headings(lines.before, set())), dict(_headings(lines.after, set(lines.new)))
    old_pairs = {(before[line], heading) for line, heading in was.items()}
    new_pairs = {(after[line], heading) for line, heading in now.items()}
    headings, shown = set(was.values()), set(after)
    strays = {
        after[line]: line
        for line, heading in now.items()
        if heading in headings and (after[line], heading) not in old_pairs
    }
    for line, heading in was.items():
        if before[line] in strays and heading in shown and (before[line], heading) not in new_pairs:
            yield line, strays[before[line]]


def _headings(lines: Lines, new: set[int]) -> Iterator[tuple[int, str]]:
    """Each line with the one that it is indented under, or else the last title."""
    above: list[tuple[int, str]] = []
    title = ""
    for line, (raw, key) in enumerate(zip(lines.raw, lines.keys, strict=True)):
        if line in new or (not key and title.endswith(":")):
            above, title = [], ""  # What the compressor wrote may start a part of its own.
        if not key or line in new:
            continue
        indent = len(raw) - len(raw.lstrip())
        while above and above[-1][0] >= indent:
            above.pop()
        if not indent and _IS_A_TITLE(key):
            title = key
        elif above or title:
            yield line, above[-1][1] if above else title
            title = "" if above and above[-1][1] == title and title.endswith(":") else title
        above.append((indent, key))


def _behind_another_file(lines: KeptLines) -> Iterator[tuple[int, int]]:
    """Each old and new line that differ only in their file, which the original has other hits in."""
    news = {line: hit for line in lines.new if (hit := _HIT(lines.after.keys[line]))}
    if not news:
        return
    olds = {line: hit for line, key in enumerate(lines.before.keys) if (hit := _HIT(key))}
    files = {hit[1] for hit in olds.values()}
    strays = {hit[2]: line for line, hit in news.items() if hit[1] in files}
    for line, hit in olds.items():
        if hit[2] in strays and not hit[1].endswith(f"/{news[strays[hit[2]]][1]}"):
            yield line, strays[hit[2]]
