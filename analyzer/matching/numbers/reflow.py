"""Matches the numbers of lines that were joined or wrapped, and are otherwise the same."""

from bisect import bisect_left
from collections import Counter
from itertools import islice
from operator import attrgetter

from headroom_probes.analyzer.facts.failures import stamp_of
from headroom_probes.analyzer.facts.values import Value
from headroom_probes.analyzer.formats.document import Cell, Row
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.limits import LONGEST_CONTEXT, MOST_CANDIDATES
from headroom_probes.analyzer.matching.matches import Findings, Matches, both, first_unmatched
from headroom_probes.analyzer.matching.numbers.index import index_by_value
from headroom_probes.analyzer.matching.phrases import tokens

_SHORTEST_SENTENCE = 4
"""In words. A shorter value is a field, which needs its record."""
_BESIDE_A_LINE = " \t\r\n\"',;|()[]"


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


def match_embedded(alignment: Alignment, matches: Matches) -> Findings:
    """A line that no other is like stands whole inside a longer one, with or without its timestamp.

    `10:11:12 install oven 2.10-1`
    `install oven 2.10-1 (10:11:12)`
    """
    original = alignment.original
    news = [new for new in alignment.compressed.all_numbers() if new not in matches]
    wanted = {new.text for new in news}
    lines = {
        index: row.line
        for index, olds in (original.numbers.items() if news else ())
        if (row := original.rows[index]).parent < 0 and not row.header and len(row.line) < LONGEST_CONTEXT
        if any(old.text in wanted and old not in matches for old in olds)
    }
    if not lines:
        return
    news = sorted(alignment.compressed.all_numbers(), key=attrgetter("span"))
    copies = Counter(_unstamped(row.line) for row in original.rows if len(row.line) < LONGEST_CONTEXT)
    text = alignment.expanded.text
    for index, line in lines.items():
        if copies[line := _unstamped(line)] > 1 or len(line.split()) < _SHORTEST_SENTENCE:
            continue
        for start, end in alignment.phrases.find(line)[:1]:
            if text[start - 1 : start].strip(_BESIDE_A_LINE) or text[end : end + 1].strip(_BESIDE_A_LINE):
                continue
            first, last = (bisect_left(news, (at, 0), key=attrgetter("span")) for at in (start, end))
            # From the end, since the timestamp has numbers too.
            for old, new in zip(reversed(original.numbers[index]), reversed(news[first:last]), strict=False):
                if old.text == new.text and old not in matches and new not in matches:
                    yield from both(old, new, "verbatim")


def _unstamped(line: str) -> str:
    return line.removeprefix(stamp_of(line)).strip() if ":" in line else line.strip()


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
