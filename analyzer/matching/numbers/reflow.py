"""Matches the numbers of lines that were joined or wrapped, and are otherwise the same."""

from itertools import islice

from headroom_probes.analyzer.facts.values import Value
from headroom_probes.analyzer.formats.document import Cell, Row
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.limits import LONGEST_CONTEXT, MOST_CANDIDATES
from headroom_probes.analyzer.matching.matches import Findings, Matches, both, first_unmatched
from headroom_probes.analyzer.matching.numbers.index import index_by_value
from headroom_probes.analyzer.matching.phrases import tokens

_SHORTEST_SENTENCE = 4
"""In words. A shorter value is a field, which needs its record."""


def match_reflowed(alignment: Alignment, matches: Matches) -> Findings:
    """A number is retained if all the tokens of its old line still stand around it.

    `The cache holds` / `512 entries at most.`
    `The cache holds 512 entries at most.`
    """
    original, compressed = alignment.original, alignment.compressed
    news = [new for new in compressed.all_numbers() if new not in matches]
    wanted = {new.exact for new in news}
    left = (old for old in original.all_numbers() if old.exact in wanted and old not in matches)
    olds = index_by_value(old for old in left if _is_in_a_sentence(old, original.rows[original.row_of(old)]))
    for new in news:
        if not first_unmatched(olds.get(new.exact), matches) or not (cell := new.cell):
            continue
        line = compressed.rows[cell.row].line
        head, tail = map(tokens, _around(cell.source.text, cell.start + new.at, new, 2 * LONGEST_CONTEXT))
        for old in islice(olds[new.exact], MOST_CANDIDATES):
            is_same_line = line and line == original.rows[original.row_of(old)].line
            if old.cell and old not in matches and old.text == new.text and not is_same_line:
                before, after = _line_around(old, old.cell)
                fits = head[len(head) - len(before) :] == before and tail[: len(after)] == after
                if fits and len(before) + len(after) > 1:
                    yield from both(old, new, "verbatim")
                    break


def _is_in_a_sentence(old: Value, row: Row) -> bool:
    is_long = row.layout.wraps_sentences and old.cell and old.cell.text.count(" ") + 1 >= _SHORTEST_SENTENCE
    return row.layout.is_running_text or bool(is_long)


def _line_around(old: Value, cell: Cell) -> tuple[list[str], list[str]]:
    """The tokens of a sentence before and after its number."""
    text, start = (cell.text, old.at) if cell.role == "text" else (cell.source.text, cell.start + old.at)
    left, right = _around(text, start, old, LONGEST_CONTEXT)
    left, right = left.rpartition("\n")[2], right.partition("\n")[0]
    # A token at the edge of what was read may be cut in two.
    first, last = int(len(left) == LONGEST_CONTEXT), -1 if len(right) == LONGEST_CONTEXT else None
    return tokens(left)[first:], tokens(right)[:last]


def _around(text: str, start: int, number: Value, reach: int) -> tuple[str, str]:
    end = start + len(number.text)
    return text[max(start - reach, 0) : start], text[end : end + reach]
