"""Follows a compressor's notice that a line was repeated."""

from headroom_probes.analyzer.facts.values import FoundFact, Value
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.matches import Findings, Match, Matches, is_kept


def match_repeats(_: list[FoundFact], alignment: Alignment, matches: Matches) -> Findings:
    """Under such a notice, a kept line stands for its neighbours that are the same.

    `retry in 5s` / `retry in 5s` / `retry in 5s`
    `retry in 5s [×3]`: all three are retained.
    """
    if not alignment.expanded.repeats:
        return
    lines, original = alignment.lines.before, alignment.original
    runs = [0] * len(lines.keys)
    for line in range(1, len(runs)):
        runs[line] = runs[line - 1] if lines.keys[line] == lines.keys[line - 1] else line
    places: dict[tuple[int, int, str], list[Value]] = {}
    for value in (*original.all_numbers(), *original.errors):
        line = lines.at(value.span[0])
        places.setdefault((runs[line], value.span[0] - lines.starts[line], value.exact), []).append(value)
    for values in places.values():
        if kept := next((matches[value].evidence for value in values if is_kept(value, matches)), None):
            yield from (Match(value, "reformatted", kept) for value in values if value not in matches)
