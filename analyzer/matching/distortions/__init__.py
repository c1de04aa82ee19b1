"""Finds what a compressed text states and its original does not."""

from itertools import chain

from headroom_probes.analyzer.facts.values import is_within
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.distortions.fields import changed_fields
from headroom_probes.analyzer.matching.distortions.invented import invented_errors, invented_numbers
from headroom_probes.analyzer.matching.limits import WIDEST_SPAN
from headroom_probes.analyzer.matching.matches import Matches
from headroom_probes.analyzer.model.verdicts import Distortion, Span

_CHECKS = (invented_numbers, changed_fields, invented_errors)
"""Each looks at the compressed text once all kinds are judged. To add a check, list it here."""
_MOST_CLIPPED = 200
"""Each search for a clipped piece reads the whole original. Later pieces are taken as honest, unchecked."""


def find_distortions(
    alignment: Alignment, matches: Matches, changes: list[Distortion], ignored: list[Span]
) -> list[Distortion]:
    """The `changes` that the passes met and what the checks add, except where the text is honest."""
    if alignment.only_deleted:
        return []
    found = []
    expanded, clipped = alignment.expanded, 0
    for each in chain(changes, *(check(alignment, matches) for check in _CHECKS)):
        span = each.spans[0]
        if alignment.is_unchanged[span[0]]:
            continue
        # `amount=42…` is a visibly clipped `amount=4200`, and claims nothing.
        if piece := expanded.piece_at_a_cut(span):
            clipped += 1
            if clipped > _MOST_CLIPPED or any(piece in text for text in alignment.vocabulary.texts):
                continue
        if not (is_within(span, ignored) or expanded.is_pointer(span)):
            found.append(each)
    return _merged(found)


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
