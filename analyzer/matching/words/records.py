"""Matches the strings, booleans and nulls of records, each by its key and its row."""

import functools
import re
from collections import Counter
from itertools import pairwise
from typing import Literal

from headroom_probes.analyzer.facts.values import Value
from headroom_probes.analyzer.facts.wording import NEGATIONS, content_words, is_code, plain_words
from headroom_probes.analyzer.formats.document import Cell
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.distortions.fields import is_another_word
from headroom_probes.analyzer.matching.distortions.notices import ABOUT_COMPRESSION
from headroom_probes.analyzer.matching.limits import LONGEST_CONTEXT, MOST_CELLS
from headroom_probes.analyzer.matching.matches import Findings, Match, Matches
from headroom_probes.analyzer.matching.nearby.wording import is_short_for
from headroom_probes.analyzer.matching.rows import RowPair
from headroom_probes.analyzer.matching.terms import name
from headroom_probes.analyzer.matching.words.lines import has_tokens, is_subsequence
from headroom_probes.analyzer.matching.words.stream import Run, WordStream
from headroom_probes.analyzer.model.verdicts import Distortion

_IN_A_URL = re.compile(r"://[^\s,;|\"]*/\Z").search
_IN_BRACKETS = re.compile(r"\[[^\[\]\"]{1,400}+\]\s*+").fullmatch
_HEADING_LEVELS = 3
"""Rows are seldom grouped under more headings than this."""


class RecordSearch:
    def __init__(self, alignment: Alignment, stream: WordStream, olds: list[Value]) -> None:
        self._alignment, self._stream, self._olds = alignment, stream, olds
        self._cells = functools.lru_cache(16)(self._cells_from)

    def match(self, matches: Matches) -> Findings:
        unsure: list[tuple[Value, Cell]] = []
        for old in self._olds:
            if old in matches or not (cell := old.cell):
                continue
            if found := self._in_its_row(old, cell):
                yield found
                # If the key had no other value in any row, the new one is false whichever row it is in.
                if found.reason == "altered" and len(self._texts_by_key[cell.key]) == 1:
                    new = self._alignment.expanded.text[slice(*found.evidence)]
                    if is_another_word(old.text, new):
                        yield Distortion("altered", new, (found.evidence,), old.text)
            elif found is None:
                unsure.append((old, cell))
        copies = Counter(old.text for old, _ in unsure)
        for old, cell in unsure:
            if _needs_its_key(old) and not all(word in self._stream.places for word in plain_words(cell.key)):
                continue
            if found := self._said_once(old, cell) or self._anywhere(old, copies[old.text]):
                yield found
        claimed = {matches[old].evidence[1] for old in self._olds if old in matches}
        # A spare copy more likely belongs to a row of which something else is left.
        for old, cell in sorted(unsure, key=lambda each: not self._pairs(each[1].row)):
            if old not in matches and (found := self._spare_copy(old, cell, claimed)):
                claimed.add(found.evidence[1])
                yield found

    def _pairs(self, row: int) -> list[RowPair]:
        return self._alignment.rows.by_origin.get(row, [])

    def _cells_from(self, row: int) -> tuple[dict[str, list[Cell]], dict[str, list[Cell]]]:
        """The compressed cells that came from a row of the original: by key, and by text."""
        by_key: dict[str, list[Cell]] = {}
        by_text: dict[str, list[Cell]] = {}
        for pair in self._pairs(row):
            for cell in pair.cells:
                by_key.setdefault(name(cell.key), []).append(cell)
                by_text.setdefault(cell.text, []).append(cell)
        return by_key, by_text

    def _in_its_row(self, old: Value, cell: Cell) -> Match | Literal[False] | None:
        """Finds it in the rows that came from its own. False: they show that it is gone. None: they do not.

        `{"host": "elm", "state": "up"}`
        `host,state` / `elm,up`
        """
        by_key, by_text = self._cells(cell.row)
        if not by_key:
            return None
        key = name(cell.key)
        same_text = by_text.get(cell.text, [])[:MOST_CELLS]
        for new in same_text:
            if name(new.key) == key and not _is_under_another_parent(cell, new, by_key[key]):
                return Match(old, "verbatim", new.span())
        for new in by_key.get(key, [])[:MOST_CELLS]:
            if _says(new.text, old, is_alone=bool(key)) and not _is_under_another_parent(
                cell, new, by_key[key]
            ):
                return Match(old, "reformatted", new.span())
            if old.kind == "line" and is_short_for(new.text, old) and len(by_key[key]) == 1:
                return Match(old, "reformatted", new.span())
        original, compressed = self._alignment.original, self._alignment.compressed
        pairs, row = self._pairs(cell.row), original.rows[cell.row]
        shape = (row.layout, len(row.cells))
        if changed := self._in_its_place(cell):
            return Match(old, "altered", changed.span())
        is_same_shape = [(compressed.rows[pair.row].layout, len(pair.cells)) for pair in pairs] == [shape]
        if is_same_shape and key not in by_key and any(new.path == cell.path for new in same_text):
            return False  # Its key was renamed.
        for pair in pairs[:MOST_CELLS]:
            above = [compressed.rows[each].cells for each in compressed.ancestors(pair.row, _HEADING_LEVELS)]
            for new in (*pair.cells[:MOST_CELLS], *(each for cells in above for each in cells[:MOST_CELLS])):
                if self._is_a_notice(new.text):
                    continue
                is_another_field = name(new.key) != key and name(new.key) in self._old_keys
                texts = (*new.path[-2:], new.key) if is_another_field else (*new.path[-2:], new.key, new.text)
                if any(_says(text, old, is_alone=False) for text in texts if text):
                    return Match(old, "reformatted", new.span())
            # A table shows null as an empty cell.
            header = compressed.rows[pair.row].header
            if header and key not in by_key and plain_words(old.text) == ["null"] and cell.key in header.text:
                return Match(old, "reformatted", pair.cells[0].span())
        return None

    def _in_its_place(self, cell: Cell) -> Cell | None:
        """The one cell with its key, in a row that is otherwise much the same."""
        same_key = self._cells(cell.row)[0].get(name(cell.key), [])[:MOST_CELLS]
        same_key = [new for new in same_key if new.path[-1:] == cell.path[-1:]] or same_key
        if not cell.key or len(same_key) != 1 or len(self._pairs(cell.row)) != 1:
            return None
        olds = self._alignment.original.rows[cell.row].cells[:MOST_CELLS]
        is_listed = sum(each.key == cell.key for each in olds if each.path == cell.path) > 1
        is_anothers = same_key[0].path[-1:] != cell.path[-1:] and sum(o.key == cell.key for o in olds) > 1
        is_cut = "…" in same_key[0].text and not plain_words(same_key[0].text)
        return None if is_listed or is_anothers or is_cut or cell.role == "item" else same_key[0]

    def _said_once(self, old: Value, cell: Cell) -> Match | None:
        """A value that all rows share may be said once for those that are left.

        `elm,eu` / `oak,eu`
        `all in region eu` / `elm` / `oak`
        """
        if len(self._texts_by_key[cell.key]) > 1 or not self._pairs(cell.row):
            return None
        stream, key = self._stream, plain_words(cell.key)
        run = next((each for each in stream.runs(plain_words(old.text)) if self._is_whole(old, each)), None)
        is_said_once = run and len(stream.places.get("".join(key[-1:]), ())) <= 1
        return Match(old, "reformatted", stream.span(run)) if run and is_said_once else None

    def _anywhere(self, old: Value, copies: int) -> Match | None:
        """In a layout that no reader knows, a value is retained if no copy of it is missing."""
        stream, wanted = self._stream, plain_words(old.text)
        spare = min((len(stream.places.get(word, ())) - self._needed[word] for word in wanted), default=-1)
        if spare < 0 and (old.kind != "line" or copies > 1):
            return None
        for run in stream.runs(_wanted(old), wanted):
            if _says(stream.lines(run), old, is_alone=False) and self._is_whole(old, run):
                return Match(old, "reformatted", stream.span(run))
        return None

    def _is_whole(self, old: Value, run: Run) -> bool:
        """A step of a URL is no field, though it has the same letters. Nor is a word of a notice."""
        start = self._stream.span(run)[0]
        before = self._alignment.expanded.text[max(start - LONGEST_CONTEXT, 0) : start]
        return ("/" in old.text or not _IN_A_URL(before)) and not self._is_a_notice(self._stream.lines(run))

    def _is_a_notice(self, line: str) -> bool:
        """Whether the compressor speaks of itself, in brackets: `[slim: ps filter saved 96%]`."""
        said = ABOUT_COMPRESSION.findall(line.lower()) if _IN_BRACKETS(line) else []
        return bool(said) and not self._alignment.vocabulary.words.issuperset(said)

    def _spare_copy(self, old: Value, cell: Cell, claimed: set[int]) -> Match | None:
        """It stands after its key, or after its old neighbour, in a place that no other value accounts for.

        `claimed` holds the offsets at which those others end.
        """
        stream, wanted = self._stream, plain_words(old.text)
        if old.kind != "value" or any(word not in stream.places for word in wanted):
            return None
        cells = self._alignment.original.rows[cell.row].cells[:MOST_CELLS]
        neighbours = [
            before.text for before, each in pairwise(cells) if each is cell and before.key != cell.key
        ]
        for label in filter(None, (cell.key, *neighbours)):
            for _, last in stream.runs(plain_words(label) + wanted):
                span = stream.span((last + 1 - len(wanted), last))
                is_whole = self._alignment.expanded.text.startswith(old.text, span[0])
                if is_whole and span[1] not in claimed:
                    return Match(old, "reformatted", span)
        return None

    @functools.cached_property
    def _needed(self) -> Counter[str]:
        """How often each word stands in the values that are not on kept lines."""
        kept = self._alignment.matches
        return Counter(word for old in self._olds if old not in kept for word in plain_words(old.text))

    @functools.cached_property
    def _texts_by_key(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {}
        for row in self._alignment.original.rows:
            for cell in row.cells:
                found.setdefault(cell.key, set()).add(cell.text)
        return found

    @functools.cached_property
    def _old_keys(self) -> set[str]:
        return {name(key) for key in self._texts_by_key if key}


def _needs_its_key(old: Value) -> bool:
    """Some other field nearly always has the same."""
    return plain_words(old.text) in (["true"], ["false"], ["null"])


def _wanted(old: Value) -> list[str]:
    return content_words(old.exact) if old.kind == "line" else plain_words(old.exact)


def _says(text: str, old: Value, *, is_alone: bool) -> bool:
    """Whether a text has the value's words in order. `is_alone`: and may add none, as in its own cell."""
    wanted, words = _wanted(old), plain_words(text)
    if not is_subsequence(wanted, words) or (
        old.kind == "line" and is_code(old.exact) and not has_tokens(text, old)
    ):
        return False
    if old.kind == "value" and old.exact == old.text and wanted not in (["true"], ["false"], ["null"]):
        return old.text in text and not (is_alone and NEGATIONS.intersection(words).difference(wanted))
    return not (is_alone and NEGATIONS.intersection(words).difference(plain_words(old.text)))


def _is_under_another_parent(old: Cell, new: Cell, same_key: list[Cell]) -> bool:
    parent = old.path[-1:]
    return new.path[-1:] != parent and any(each.path[-1:] == parent for each in same_key[:MOST_CELLS])
