"""Matches an error or a line of text that became the fields of a record."""

import functools
from collections.abc import Iterable
from typing import NamedTuple

from headroom_probes.analyzer.facts.parsed import ParsedText
from headroom_probes.analyzer.facts.values import Value
from headroom_probes.analyzer.formats.document import Cell
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.limits import LONGEST_CONTEXT, LONGEST_LINE, MOST_CANDIDATES
from headroom_probes.analyzer.matching.matches import Findings, Match, Matches
from headroom_probes.analyzer.matching.nearby.parts import (
    FEWEST_WORDS,
    OUTCOMES,
    file_above,
    keep_numbers,
    lesser_forms,
    parts_of,
    tokens_of,
)
from headroom_probes.analyzer.matching.nearby.places import place_in
from headroom_probes.analyzer.matching.terms import name
from headroom_probes.analyzer.model.verdicts import Span

_MOST_FIELDS = 20
"""A record with more was not made from one line."""
_HEADING_LEVELS = 2
"""A file, and the list of its messages."""
_JOINING = frozenset(("in", "at"))
"""As in `a.py:3: in main`."""


class _Record(NamedTuple):
    pieces: set[tuple[str, ...]]
    """The tokens of each field, of each part of a place or an id, and of each key above it."""
    outcomes: set[str]
    span: Span


def match_in_fields(olds: Iterable[Value], alignment: Alignment, matches: Matches) -> Findings:
    """It can be put together from whole fields of one record, in any format.

    `app.py:10: error: Name "x" is not defined  [name-defined]`
    `{"errors": [{"file": "app.py", "line": 10, "code": "name-defined", "text": "Name 'x' is not defined"}]}`
    """
    original, records = alignment.original, functools.cache(lambda: _Records(alignment.compressed))
    for old in olds:
        if old in matches or old.key or len(old.text) > LONGEST_LINE:
            continue
        if not records().with_token:
            return
        file = file_above(old, original)
        if span := records().find(parts_of(old.text), file):
            yield Match(old, "reformatted", span)
            yield from keep_numbers(old, span, original, matches)
        elif old.kind == "error":
            forms = lesser_forms(old.text, records().says_error or old.text.startswith("E "))
            if span := next(filter(None, (records().find(parts, file) for parts, _ in forms)), None):
                yield Match(old, "reformatted", span)


class _Records:
    def __init__(self, compressed: ParsedText) -> None:
        self._records: dict[int, _Record] = {}
        self.with_token: dict[str, set[int]] = {}
        self.says_error = False
        above = functools.lru_cache(16)(lambda row: _pieces(compressed.rows[row].cells, LONGEST_CONTEXT))
        for index, row in enumerate(compressed.rows):
            if not row.is_record:
                continue
            self.says_error |= any(name(cell.key) == "error" for cell in row.cells[:_MOST_FIELDS])
            if 1 < len(row.cells) <= _MOST_FIELDS:
                own = _pieces(row.cells, LONGEST_LINE)
                pieces = own.union(*map(above, compressed.ancestors(index, _HEADING_LEVELS)))
                levels = {
                    each[0].lower() for each in (own if ("error",) in pieces else pieces) if len(each) == 1
                }
                span = (row.cells[0].span()[0], row.cells[-1].span()[1])
                self._records[index] = _Record(pieces, levels & OUTCOMES, span)
                for token in {token for piece in pieces for token in piece}:
                    self.with_token.setdefault(token, set()).add(index)
        self.says_error |= "error" in self.with_token

    def find(self, parts: list[list[str]], file: list[str]) -> Span | None:
        """A record that has this file, and whose fields make up these parts."""
        tokens = tuple(token for part in parts for token in part)
        wanted = {*tokens, *file} - _JOINING
        if len(tokens) < FEWEST_WORDS or not wanted or not wanted <= self.with_token.keys():
            return None
        fitting = set.intersection(*sorted((self.with_token[token] for token in wanted), key=len))
        for record in (self._records[index] for index in sorted(fitting)[:MOST_CANDIDATES]):
            if record.outcomes <= {token.lower() for token in tokens} and _is_made_of(tokens, record):
                return record.span
        return None


def _pieces(cells: list[Cell], longest: int) -> set[tuple[str, ...]]:
    """A number is a piece only as a line with its column. Any other needs its label."""
    cells = [cell for cell in cells[:_MOST_FIELDS] if len(cell.text) <= longest]
    found = [tokens_of(key) for key in {key for cell in cells for key in cell.path[-2:]}]
    for cell in cells:
        if not cell.text.isdigit():
            found += [tokens_of(cell.text), *(() if " " in cell.text else parts_of(cell.text))]
    return {tuple(piece) for piece in (*found, place_in(cells)) if piece}


def _is_made_of(tokens: tuple[str, ...], record: _Record) -> bool:
    reached = {0}
    for at, token in enumerate(tokens):
        if at in reached:
            reached.update(at + len(each) for each in record.pieces if tokens[at : at + len(each)] == each)
            if token in _JOINING and at and tokens[at - 1].isdigit():
                reached.add(at + 1)
    return len(tokens) in reached
