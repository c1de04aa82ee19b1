"""Matches the numbers that left their row."""

import functools
import re
from collections import Counter
from itertools import islice

from headroom_probes.analyzer.facts.parsed import ParsedText
from headroom_probes.analyzer.facts.values import Value
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.features import labelled
from headroom_probes.analyzer.matching.limits import MOST_CANDIDATES, MOST_CELLS
from headroom_probes.analyzer.matching.matches import Findings, Match, Matches, first_unmatched, is_altered
from headroom_probes.analyzer.matching.numbers.in_row import RowSearch
from headroom_probes.analyzer.matching.numbers.index import index_by_value
from headroom_probes.analyzer.matching.numbers.labels import shares_a_label
from headroom_probes.analyzer.matching.rows import NEARLY_SAME, SAME, SIMILAR, RowPair
from headroom_probes.analyzer.matching.terms import name

_MOST_ANCESTORS = 4
"""A row may take a number from this many levels of headings or parents above it."""
_TITLE = re.compile(r"\s*+(?:#++|([=_*~─-])\1{2,}+) (.{1,300}?)(?: \1++)?\s*+").fullmatch


def match_joined_rows(search: RowSearch, pairs: list[RowPair]) -> Findings:
    """Matches a number from another row of the original, which was joined to this one or stood above it.

    `{"run": 7, "jobs": [{"name": "lint", "took": 3}]}`
    `run,name,took` / `7,lint,3`
    """
    original, rows, matches = search.original, search.rows, search.matches
    left = [(new, pair) for pair in pairs for new in pair.numbers if new not in matches]
    by_value = index_by_value(original.all_numbers() if left else ())
    for new, pair in left:
        if new in search.misplaced or not first_unmatched(by_value.get(new.exact), matches):
            continue
        above = sorted(original.ancestors(pair.origin, _MOST_ANCESTORS))
        # It takes more to explain away a number that seems to have replaced one in its own row.
        seems_altered = any(old not in matches for old in search.in_place_of.get(new, ())[:MOST_CANDIDATES])
        needed = NEARLY_SAME if seems_altered else SAME
        nearby = [first_unmatched(search.index(row).by_value.get(new.exact), matches) for row in above]
        for old in (*filter(None, nearby), *islice(by_value[new.exact], MOST_CANDIDATES)):
            row = original.row_of(old)
            if row == pair.origin or not shares_a_label(old, new):
                continue
            features = rows.features[row]
            is_joined = len(features) <= MOST_CELLS and rows.share(features, pair.features) >= needed
            is_only = bool(old.key) and len(rows.rows_with.get(name(old.key), ())) == 1
            if is_joined or (not seems_altered and (row in above or is_only)):
                was_unmatched = old not in matches
                yield from search.keep(old, new)
                if was_unmatched and old in matches:
                    break


def match_constants(alignment: Alignment, matches: Matches) -> Findings:
    """A field that is the same in every row may be stated once, apart from the rows.

    `{"host": "elm", "port": 80}` / `{"host": "oak", "port": 80}`
    `{"port": 80, "rows": [{"host": "elm"}, {"host": "oak"}]}`
    """
    compressed, rows_with = alignment.compressed, alignment.rows.rows_with
    stated = {labelled(new.key, new.exact): new for new in compressed.all_numbers() if new.key}
    keys_of = functools.cache(lambda row: {cell.key for cell in compressed.rows[row].cells})
    for origin, pairs in alignment.rows.by_origin.items():
        similar = (pair.row for pair in pairs if pair.similarity >= SIMILAR)
        records = [keys_of(row) for row in similar if compressed.rows[row].is_record]
        for old in alignment.original.numbers.get(origin, ()) if records else ():
            if old not in matches and (new := stated.get(feature := labelled(old.key, old.exact))):
                is_constant = len(rows_with[feature]) == len(rows_with[name(old.key)]) > 1
                if is_constant and any(map(keys_of(compressed.row_of(new)).isdisjoint, records)):
                    yield Match(old, "reformatted", new.span)


def match_titles(search: RowSearch) -> Findings:
    """A title keeps its numbers in another frame.

    `____ test_total[2] ____`
    `### test_total[2]`
    """
    matches = search.matches
    news = _titles(search.compressed, matches)
    for title, olds in _titles(search.original, matches).items() if news else ():
        for old, new in zip(olds, news.get(title, ()), strict=False):
            if old.exact == new.exact:
                yield from search.keep(old, new)


def _titles(parsed: ParsedText, matches: Matches) -> dict[str, list[Value]]:
    """The numbers of each title that has none matched."""
    return {
        title[2]: numbers
        for row, numbers in parsed.numbers.items()
        if numbers[0] not in matches
        and (title := _TITLE(parsed.rows[row].line))
        and matches.keys().isdisjoint(numbers)
    }


def match_moved_lines(alignment: Alignment, matches: Matches) -> Findings:
    """A whole line that moved keeps its numbers, even if it reads differently in its new place.

    `built in 3s` / `12 tests`
    `12 tests` / `built in 3s`
    """
    lines, before = alignment.lines, alignment.lines.before
    if lines.in_order:
        return
    places, counts = {key: line for line, key in enumerate(lines.after.keys)}, Counter(before.keys)
    changed = {new.text for new in alignment.compressed.all_numbers() if is_altered(new, matches)}
    for row, olds in alignment.original.numbers.items():
        for old in () if alignment.original.rows[row].after_gap else olds:
            if old not in matches and old.text not in changed:
                key = before.keys[before.at(old.span[0])]
                if key in places and counts[key] == 1 and not before.is_in_a_stamp(old.span[0]):
                    yield Match(old, "verbatim", lines.span(places[key]))
