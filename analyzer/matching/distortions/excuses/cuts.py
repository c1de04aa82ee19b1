"""Tells a value that a cut or a lost line break moved, from one that was changed."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from headroom_probes.analyzer.facts.values import Value
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.limits import MOST_CELLS
from headroom_probes.analyzer.matching.terms import name
from headroom_probes.analyzer.model.verdicts import Distortion

_ELLIPSIS = re.compile(r"""(?:\.\.\.|…)(?![.…"'])""")
"""One that ends a string cuts only that string."""
_APART = re.compile(r"(?<![\w.])(\d{1,9}+)(?:[^\w,]{2,80}+|[\t\n:|-])([A-Za-z]++)(?![:=]\W?\d)")
_NUMBER_AND_WORD = re.compile(r"(?i)(?<![=:])(?<!: )(\d{1,9}) ((?:err|warn|fail|pass|skip|file)\w*+)").match
_LEVELS = 2
"""The headings or parents that say which row a value is in."""


def across_a_cut(suspects: list[Distortion], alignment: Alignment) -> Iterator[Distortion]:
    """The two sides of a cut are not one row, so a value that the original has under its label may be right.

    `a: {low: 1, high: 2}, b: {low: 3, high: 4}`
    `a low=1 … high=4`
    """
    original, compressed, expanded = alignment.original, alignment.compressed, alignment.expanded
    cuts = [each.start for each in expanded.markers if each.style.name != "repeat"]
    ellipses = [each.start() for each in _ELLIPSIS.finditer(expanded.text)]
    cuts = sorted(cuts + ellipses if ellipses and not _ELLIPSIS.search(original.text) else cuts)
    if not cuts:
        return
    numbers = {new.span: new for new in compressed.all_numbers()}
    known = {(label, old.exact) for old in original.all_numbers() for label in _labels(old)}
    known |= {(name(cell.key), cell.text) for row in original.rows for cell in row.cells if cell.key}

    def is_across(each: Distortion) -> bool:
        span = each.spans[0]
        if new := numbers.get(span):
            index, is_known = compressed.row_of(new), all((x, new.exact) in known for x in _labels(new)[:1])
        elif rows := compressed.rows_within(span):
            cells = compressed.rows[index := rows[0]].cells[:MOST_CELLS]
            is_known = any(x.text == each.text and (name(x.key), x.text) in known for x in cells)
        else:
            return False
        above = (compressed.rows[row].cells for row in (index, *compressed.ancestors(index, _LEVELS)))
        start = min(cells[0].span()[0] for cells in above if cells)
        end = compressed.rows[index].cells[-1].span()[1]
        if expanded.text.endswith("...", 0, end):
            end -= len("..")  # A cut at the end of a row has joined nothing to it.
        return is_known and bisect_left(cuts, start) < bisect_left(cuts, end - 1)

    yield from filter(is_across, suspects)


def joined_to_a_word(suspects: list[Distortion], alignment: Alignment) -> Iterator[Distortion]:
    """A number and a word that only a gutter or a line break parted in the original are no new count.

    `54 | errors = []`
    `54 errors`
    """
    said = [_NUMBER_AND_WORD(alignment.expanded.text, each.spans[0][0]) for each in suspects]
    apart = set(_APART.findall(alignment.original.text)) if any(said) else set()
    return (each for each, pair in zip(suspects, said, strict=True) if pair and pair.groups() in apart)


def _labels(number: Value) -> list[str]:
    return [name(each) for each in (number.key, number.before, number.after) if each] + [""]
