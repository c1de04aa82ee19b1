"""Matches names, the values of records, and lines of text. The steps are in `words/`."""

from headroom_probes.analyzer.facts.values import FoundFact
from headroom_probes.analyzer.facts.words import word_facts
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.kinds.kind import Kind
from headroom_probes.analyzer.matching.matches import Findings, Matches
from headroom_probes.analyzer.matching.words.edits import match_edited_lines
from headroom_probes.analyzer.matching.words.kept import check_kept_lines
from headroom_probes.analyzer.matching.words.keys import match_plain_keys, match_titles
from headroom_probes.analyzer.matching.words.lines import LineSearch
from headroom_probes.analyzer.matching.words.names import match_names
from headroom_probes.analyzer.matching.words.records import RecordSearch
from headroom_probes.analyzer.matching.words.stream import WordStream


def _match(facts: list[FoundFact], alignment: Alignment, matches: Matches) -> Findings:
    """Goes from the surest evidence to the weakest."""
    olds = [old for _, places in facts if places[0].cell for old in places]
    if not (left := [old for old in olds if old not in matches]):
        return
    stream = WordStream(alignment)
    yield from match_edited_lines(left, alignment, matches)
    values = [old for old in olds if old.cell and old.cell.row >= 0]
    yield from RecordSearch(alignment, stream, values).match(matches)
    # Equal lines are one fact, so it is enough to find the first.
    firsts = (places[0] for _, places in facts if not any(old in matches for old in places))
    lines = [old for old in firsts if old.cell and old.cell.row < 0]
    yield from LineSearch(alignment, stream).match(lines, matches)


_LAST_PASSES = (check_kept_lines, match_titles, match_names, match_plain_keys)
KIND = Kind(word_facts, (_match,), _LAST_PASSES, is_copied=False)
