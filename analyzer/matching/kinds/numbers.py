"""Matches numbers: by value, by label, and by the row that they stand in. The steps are in `numbers/`."""

from bisect import bisect_left
from operator import attrgetter

from rapidfuzz.distance import Levenshtein

from headroom_probes.analyzer.facts.numbers import number_facts
from headroom_probes.analyzer.facts.values import FoundFact, Value
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.distortions.numbers import OtherRows, changed_number, is_comparable
from headroom_probes.analyzer.matching.kinds.kind import Kind
from headroom_probes.analyzer.matching.limits import LONGEST_CONTEXT, MOST_NUMBERS
from headroom_probes.analyzer.matching.matches import Findings, Matches, both
from headroom_probes.analyzer.matching.nearby.columns import match_in_columns
from headroom_probes.analyzer.matching.nearby.counts import match_counts
from headroom_probes.analyzer.matching.nearby.dates import match_dates
from headroom_probes.analyzer.matching.nearby.entries import match_joined_entries
from headroom_probes.analyzer.matching.nearby.numbers import match_near_names
from headroom_probes.analyzer.matching.nearby.places import match_places_in_fields, match_places_in_text
from headroom_probes.analyzer.matching.numbers import across_rows
from headroom_probes.analyzer.matching.numbers.in_row import RowSearch
from headroom_probes.analyzer.matching.numbers.reflow import match_embedded, match_reflowed
from headroom_probes.analyzer.matching.numbers.thinned import match_thinned

_EXACT = attrgetter("exact")
_FURTHEST_CHANGE, _LONGEST_COMPARED = 0.5, 60
"""Of several numbers, one was altered only if half its characters are left. No real number is longer."""


def _match(_: list[FoundFact], alignment: Alignment, matches: Matches) -> Findings:
    """Goes from the surest evidence to the weakest. What is still unmatched may be an altered number."""
    search = RowSearch(alignment, matches)
    pairs = [pair for pair in alignment.rows.pairs if pair.numbers and pair.origin >= 0]
    for pair in pairs:
        yield from search.match(pair)
    yield from match_reflowed(alignment, matches)
    yield from across_rows.match_joined_rows(search, pairs)
    yield from across_rows.match_constants(alignment, matches)
    yield from across_rows.match_titles(search)
    yield from match_in_columns(search)
    yield from match_near_names(search)
    yield from match_joined_entries(search)
    for pair in pairs:
        olds = alignment.original.numbers.get(pair.origin, [])
        if max(len(olds), len(pair.numbers)) <= MOST_NUMBERS:
            yield from match_dates(olds, pair.numbers, matches)
    yield from match_thinned(search, pairs)
    yield from match_embedded(alignment, matches)
    yield from match_counts(alignment, matches)
    yield from match_places_in_text(alignment, matches)
    yield from match_places_in_fields(alignment, matches)
    yield from (changed_number(*pair) for pair in alignment.edited_numbers if is_comparable(*pair))
    yield from _match_altered(search, OtherRows(alignment))
    yield from across_rows.match_moved_lines(alignment, matches)


def _match_altered(search: RowSearch, other_rows: OtherRows) -> Findings:
    """An unmatched new number is a changed form of the unmatched old one whose place it took.

    `{"host": "elm", "workers": 4}`
    `host=elm workers=5`
    """
    compressed, matches, in_place_of = search.compressed, search.matches, search.in_place_of
    # A value that still stands in the row, with no label to match it by, was not replaced.
    unlabelled = (new for new in compressed.all_numbers() if new not in matches and new not in in_place_of)
    still_there = {(compressed.row_of(new), new.exact) for new in unlabelled}
    by_value: dict[int, list[Value]] = {}
    for new, olds in in_place_of.items():
        if len(olds) > MOST_NUMBERS:
            # Too many to compare with each. A rounded or cut number sorts next to what it was.
            if id(olds) not in by_value:
                by_value[id(olds)] = sorted((old for old in olds if old not in matches), key=_EXACT)
            at = bisect_left(by_value[id(olds)], new.exact, key=_EXACT)
            olds = by_value[id(olds)][max(at - MOST_NUMBERS // 2, 0) : at + MOST_NUMBERS // 2]
        row, exact = compressed.row_of(new), new.exact[:_LONGEST_COMPARED]
        distances = {
            old: Levenshtein.normalized_distance(old.exact[:_LONGEST_COMPARED], exact)
            for old in olds
            if new not in matches and old not in matches and (row, old.exact) not in still_there
        }
        old = min(distances, key=distances.__getitem__, default=None)
        if old and (len(distances) == 1 or distances[old] <= _FURTHEST_CHANGE):
            yield from both(old, new, "altered")
            # In a long line, the last name before a number is too weak a sign of its row.
            is_named = new in search.misplaced and len(compressed.rows[row].line) <= LONGEST_CONTEXT
            if is_comparable(old, new) and (is_named or not other_rows.may_explain(old, new)):
                yield changed_number(old, new)


KIND = Kind(lambda parsed, _: number_facts(parsed.rows, parsed.numbers), (_match,))
