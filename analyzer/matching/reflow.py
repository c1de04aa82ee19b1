"""Matches the numbers of lines that were joined or wrapped, and are otherwise the same."""

from collections import deque
from itertools import islice

from headroom_probes.analyzer.facts.parsed import Side
from headroom_probes.analyzer.facts.values import Value
from headroom_probes.analyzer.formats.document import Cell, Row
from headroom_probes.analyzer.matching.phrases import tokens
from headroom_probes.analyzer.matching.slots import first_open

_REACH, _TRIED = 300, 12


def match_reflowed(original: Side, compressed: Side) -> None:
    news = [new for new in compressed.all_numbers() if not new.evidence]
    wanted = {new.exact for new in news}
    olds: dict[str, deque[Value]] = {}
    for old in original.all_numbers():
        if not old.evidence and old.exact in wanted and _is_in_text(old, original.rows[original.row_of(old)]):
            olds.setdefault(old.exact, deque()).append(old)
    for new in news:
        if not first_open(olds.get(new.exact)) or not (cell := new.cell):
            continue
        line = compressed.rows[cell.row].line
        left, right = _around(cell.source.text, cell.start + new.at, len(new.text), 2 * _REACH)
        for old in islice(olds[new.exact], _TRIED):
            if (
                old.evidence
                or not old.cell
                or old.text != new.text
                or (line and line == original.rows[old.cell.row].line)
            ):
                continue
            before, after = _line_around(old, old.cell)
            if (
                len(before) + len(after) > 1
                and left[len(left) - len(before) :] == before
                and right[: len(after)] == after
            ):
                old.found(new, "verbatim")
                break


def _is_in_text(old: Value, row: Row) -> bool:
    """A field of a record needs its record. One whose value is a sentence is a line like any other."""
    return row.layout.is_running_text or (
        row.layout.wraps_sentences and old.cell is not None and old.cell.text.count(" ") > 2
    )


def _line_around(old: Value, cell: Cell) -> tuple[list[str], list[str]]:
    """The tokens of a sentence before and after its number."""
    text, start = (cell.text, old.at) if cell.role == "text" else (cell.source.text, cell.start + old.at)
    end = start + len(old.text)
    left, right = text[max(start - _REACH, 0) : start], text[end : end + _REACH]
    left, right = left.rpartition("\n")[2], right.partition("\n")[0]
    # A token at the edge of the reach may be cut in two.
    return tokens(left)[len(left) == _REACH :], tokens(right)[: -1 if len(right) == _REACH else None]


def _around(text: str, start: int, length: int, reach: int) -> tuple[list[str], list[str]]:
    return tokens(text[max(start - reach, 0) : start]), tokens(text[start + length : start + length + reach])
