"""Finds what a compressed text states and its original does not."""

from itertools import chain

from headroom_probes.analyzer.facts.values import is_within
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.distortions.commas import lost_commas
from headroom_probes.analyzer.matching.distortions.counts import false_counts
from headroom_probes.analyzer.matching.distortions.diffstats import false_line_counts
from headroom_probes.analyzer.matching.distortions.excuses import unexcused
from headroom_probes.analyzer.matching.distortions.fields import changed_fields
from headroom_probes.analyzer.matching.distortions.invented import invented_errors, invented_numbers
from headroom_probes.analyzer.matching.distortions.nothing import false_nothings
from headroom_probes.analyzer.matching.distortions.success import unfounded_fixes, unfounded_successes
from headroom_probes.analyzer.matching.distortions.swaps import swapped_counts
from headroom_probes.analyzer.matching.limits import WIDEST_SPAN
from headroom_probes.analyzer.matching.matches import Matches
from headroom_probes.analyzer.model.verdicts import Distortion, Span

_CHECKS = (
    lost_commas,
    invented_numbers,
    changed_fields,
    invented_errors,
    false_line_counts,
    swapped_counts,
    unfounded_fixes,
)
"""Each looks at the compressed text once all kinds are judged. To add a check, list it here."""


def find_distortions(
    alignment: Alignment, matches: Matches, changes: list[Distortion], ignored: list[Span]
) -> list[Distortion]:
    """The `changes` that the passes met and what the checks add, unless one of `excuses/` explains it."""
    if alignment.only_deleted or alignment.only_cut:
        return []
    found = list(chain(changes, *(check(alignment, matches) for check in _CHECKS)))
    said = sorted(each.spans[0] for each in found)
    claims = chain(unfounded_successes(alignment, matches), false_nothings(alignment, matches))
    found += [each for each in claims if not is_within(each.spans[0], said)]
    suspects = [
        each
        for each in _with_counts(found, list(false_counts(alignment, matches, set(said))))
        if not alignment.is_unchanged[(span := each.spans[0])[0]]
        and not (is_within(span, ignored) or alignment.expanded.is_pointer(span))
    ]
    return _merged(unexcused(suspects, alignment))


def _with_counts(found: list[Distortion], counts: list[Distortion]) -> list[Distortion]:
    """Says each false count once: in place of its bare number, or as part of a wider distortion."""
    if not counts:
        return found
    phrases = sorted(each.spans[0] for each in counts)
    wider = [each for each in found if not is_within(each.spans[0], phrases)]
    spans = sorted(each.spans[0] for each in wider)
    return wider + [each for each in counts if not is_within(each.spans[0], spans)]


def _merged(distortions: list[Distortion]) -> list[Distortion]:
    """One distortion for each place, and one for each statement. The first given for a place wins."""
    places = {each.spans[0]: each for each in reversed(distortions)}
    statements: dict[Distortion, list[Span]] = {}
    for (start, end), each in sorted(places.items()):
        statement = Distortion(each.kind, each.text, (), each.before)
        statements.setdefault(statement, []).append((start, min(end, start + WIDEST_SPAN)))
    return [
        Distortion(each.kind, each.text[:WIDEST_SPAN], tuple(spans), each.before[:WIDEST_SPAN])
        for each, spans in statements.items()
    ]
