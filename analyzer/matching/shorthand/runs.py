"""Finds stretches of the original that stand word for word, but on one line, anywhere in a text."""

import re
from collections.abc import Iterator
from itertools import pairwise

from headroom_probes.analyzer.matching.shorthand.original import Original, is_data
from headroom_probes.records.text.source import Edit

_RUN = 4
"""So many words in the original's order are taken to be that place in the original."""
_FEWEST_BREAKS = 2
"""One alone may be a sentence that the compressor put together."""
_WORD, _QUOTED_WORD = re.compile(r"\S++"), re.compile(r'(?:[^\s"\\]|\\[^nrt])++')
_ESCAPE = re.compile(r'\\(["\\/])')

_Words = tuple[str, ...]


def separate_runs(original: Original, compressed: str) -> Iterator[Edit]:
    """A space becomes a line break where the original has one between the same words.

    `# tiers` / `ok 1 front` / `ok 2 back`
    `{"brief": "2 blocks: # tiers ok 1 front ok 2 back"}`
    """
    if is_data(original.text):
        return
    breaks: dict[_Words, frozenset[int]] = {}
    for line in re.finditer(r"[^\r\n]++", compressed):
        if line[0].count(" ") < _RUN or original.has_line(line[0]):
            continue
        in_json = is_data(line[0])
        pattern, line_break = (_QUOTED_WORD, "\\n") if in_json else (_WORD, "\n")
        words = pattern.findall(line[0])
        if in_json and "\\" in line[0]:
            words = [_ESCAPE.sub(r"\1", word) if "\\" in word else word for word in words]
        # Few lines pass this, so the original's runs are seldom needed.
        if sum(map(original.seams.__contains__, pairwise(words))) < _FEWEST_BREAKS:
            continue
        breaks = breaks or _breaks_in_runs(original)
        starts = {first + at for first, run in enumerate(_runs(words)) for at in breaks.get(run, ())}
        found = list(pattern.finditer(compressed, *line.span()))
        gaps = [(found[at - 1].end(), found[at].start()) for at in sorted(starts)]
        gaps = [(start, end) for start, end in gaps if compressed[start:end].isspace()]
        if len(gaps) >= _FEWEST_BREAKS:
            yield from ((start, end, line_break) for start, end in gaps)


def _breaks_in_runs(original: Original) -> dict[_Words, frozenset[int]]:
    """For each run of the original's words, which of them start a line wherever it has that run."""
    words, starts = list[str](), set[int]()
    for line in original.in_order:
        starts.add(len(words))
        words += line.split()
    runs = list(_runs(words))
    breaks = {runs[first]: frozenset(range(1, _RUN)) for first in _firsts(starts, len(runs))}
    for first, run in enumerate(runs):
        if run in breaks:
            breaks[run] = frozenset(at for at in breaks[run] if first + at in starts)
    return breaks


def _firsts(starts: set[int], count: int) -> set[int]:
    return {first for start in starts for first in range(max(start - _RUN + 1, 0), min(start, count))}


def _runs(words: list[str]) -> Iterator[_Words]:
    return zip(*(words[at:] for at in range(_RUN)), strict=False)
