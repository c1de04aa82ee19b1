"""Fills a template that a legend names, on each line that gives its name and values."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice, product
from typing import NamedTuple

from headroom_probes.analyzer.matching.limits import LONGEST_LINE
from headroom_probes.analyzer.matching.shorthand.definitions import (
    CLOSER_OF,
    Definition,
    possible_legends,
    readings,
)
from headroom_probes.analyzer.matching.shorthand.original import Original, squeezed
from headroom_probes.analyzer.matching.shorthand.templates import SLOT
from headroom_probes.records.text.source import Edit

_SIGNS = re.compile(r"([^\w\s]|_)\1*+")
_OPENS = re.compile(r" ?[^\w\s] ?|\s")
_BETWEEN_VALUES = ("\t", "|", ";", ",", " ")
_MOST_LEGENDS, _LINES_CHECKED, _MARKS_TRIED = 20, 6, 4
"""Each line that is checked, for each slot mark, reads the whole original."""
_MOST_SEARCHES = 2000


class _Call(NamedTuple):
    name: str
    values: str
    """All that follows the name."""
    start: int
    end: int


class _Syntax(NamedTuple):
    slot: re.Pattern[str]
    opens: str
    between: str

    def fill(self, template: str, values: str) -> str | None:
        """None if the values do not go with the slots."""
        pieces = self.slot.split(template)
        if len(pieces) == 1:
            return None if values.strip() not in ("", self.opens.strip(), "()") else template
        if not values.startswith(self.opens) or not "".join(pieces).strip():
            return None
        values = values[len(self.opens) :].removesuffix(CLOSER_OF.get(self.opens.strip(), ""))
        listed = values.split(self.between, len(pieces) - 2)
        if len(listed) != len(pieces) - 1:
            return None
        return "".join(chain(*zip(pieces, [*listed, ""], strict=True)))


def fill_named_templates(original: Original, compressed: str) -> Iterator[Edit]:
    """The slot mark and the separators are those that give back lines of the original.

    `job 7 took 35ms` / `job 8 took 41ms`
    `T1 = job @ took @` / `T1(7,35ms)` / `T1(8,41ms)`
    """
    edits: dict[int, Edit] = {}
    legends = (each for each in possible_legends(original, compressed) if each[0].alias not in original.words)
    lines: dict[str, list[_Call]] | None = None
    searches = iter(range(_MOST_SEARCHES))
    for legend in islice(legends, _MOST_LEGENDS):
        lines = _by_first_characters(original, compressed) if lines is None else lines
        calls = [call for call in _calls(legend, lines) if call.start not in edits]
        if legend[0].start in edits or not calls:
            continue
        one_of_each = list({call.name: call for call in calls}.values())
        sample = list(
            dict.fromkeys([*one_of_each[:_LINES_CHECKED], *calls[:: len(calls) // _LINES_CHECKED + 1]])
        )
        most, best = 0, None
        for templates in ({each.alias: each.meaning for each in reading} for reading in readings(legend)):
            for syntax in _syntaxes(templates, sample):
                filled = (syntax.fill(templates[call.name], call.values) for call in sample)
                fits = sum(_ends_a_line(line, original, searches) for line in filled if line)
                if fits > most:
                    most, best = fits, (templates, syntax)
        if best and 2 * most > len(sample):
            templates, syntax = best
            edits |= {each.start: (each.start, each.end, "") for each in legend}
            for name, values, start, end in calls:
                if line := syntax.fill(templates[name], values):
                    edits[start] = start, end, line
    done = 0
    for edit in sorted(edits.values()):
        if edit[0] >= done:
            done = edit[1]
            yield edit


def _by_first_characters(original: Original, text: str) -> dict[str, list[_Call]]:
    """The new lines, under their first character."""
    lines: dict[str, list[_Call]] = {}
    for found in re.finditer(r"(?m)^[ \t]*+(\S[^\r\n]*+)", text):
        if len(found[1]) <= LONGEST_LINE and not original.has_line(found[1]):
            lines.setdefault(found[1][0], []).append(_Call("", found[1], *found.span(1)))
    return lines


def _calls(legend: list[Definition], lines: dict[str, list[_Call]]) -> Iterator[_Call]:
    names = {each.alias for each in legend}
    lengths = sorted(set(map(len, names)), reverse=True)
    for _, line, start, end in chain(*(lines.get(first, ()) for first in sorted({n[0] for n in names}))):
        starts = (line[:length] for length in lengths if not line[length : length + 1].isalnum())
        name = next((each for each in starts if each in names), "")
        if name and not (legend[0].start < end and start < legend[-1].end):
            yield _Call(name, line[len(name) :], start, end)


def _syntaxes(templates: dict[str, str], calls: list[_Call]) -> Iterator[_Syntax]:
    """The likely marks are those that most templates have. A mark may count only where it stands alone."""
    used = [templates[name] for name in dict.fromkeys(call.name for call in calls)]
    marks = Counter(mark for each in used for mark in dict.fromkeys(m[0] for m in _SIGNS.finditer(each)))
    rarest_first = sorted(marks, key=lambda mark: (-marks[mark], mark in ".,:;-/()[]=\"'"))
    slots = [
        re.compile(pattern)
        for mark in map(re.escape, rarest_first[:_MARKS_TRIED])
        for pattern in (mark, rf"(?<!\S){mark}(?!\S)")
    ]
    for known in dict.fromkeys(found[0] for each in used for found in SLOT.finditer(each)):
        slots.insert(0, re.compile(re.sub(r"(?<!\\)\w+", r"\\w+", re.escape(known))))
    opening = _OPENS.match(next((call.values for call in calls if call.values), ""))
    if not opening:
        return
    opens = dict.fromkeys((opening[0], opening[0].rstrip(" ") or " ", opening[0][0]))
    others = (sign for call in calls for sign in call.values if not (sign.isascii() and sign.isprintable()))
    betweens = dict.fromkeys((", ", " | ", opening[0], *_BETWEEN_VALUES, *islice(others, 1)))
    for slot, start in product(dict.fromkeys(slots[: 3 * _MARKS_TRIED]), opens):
        if most := max(len(slot.findall(each)) for each in used):
            yield from (_Syntax(slot, start, each) for each in islice(betweens, 1 if most == 1 else None))


def _ends_a_line(line: str, original: Original, searches: Iterator[int]) -> bool:
    """The start of the line may have been said once, as a prefix."""
    if original.has_line(line):
        return True
    return next(searches, None) is not None and squeezed(line) + "\n" in original.squeezed
