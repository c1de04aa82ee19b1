"""Finds what a compressed text states and its original does not."""

from itertools import chain

from headroom_probes.analyzer.facts.values import is_within
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.distortions.fields import changed_fields
from headroom_probes.analyzer.matching.distortions.invented import invented_errors, invented_numbers
from headroom_probes.analyzer.matching.limits import WIDEST_SPAN
from headroom_probes.analyzer.matching.matches import Matches
from headroom_probes.analyzer.model.verdicts import Distortion, Span
from headroom_probes.records.text.presence import first_places

_CHECKS = (invented_numbers, changed_fields, invented_errors)
"""Each looks at the compressed text once all kinds are judged. To add a check, list it here."""


def find_distortions(
    alignment: Alignment, matches: Matches, changes: list[Distortion], ignored: list[Span]
) -> list[Distortion]:
    """The `changes` that the passes met and what the checks add, except where the text is honest."""
    if alignment.only_deleted:
        return []
    expanded = alignment.expanded
    found = [
        (each, expanded.piece_at_a_cut(span))
        for each in chain(changes, *(check(alignment, matches) for check in _CHECKS))
        if not alignment.is_unchanged[(span := each.spans[0])[0]]
        and not (is_within(span, ignored) or expanded.is_pointer(span))
    ]
    # `amount=42…` is a visibly clipped `amount=4200`, and claims nothing.
    pieces = {piece for _, piece in found if piece}
    honest = first_places(pieces, "\0".join(alignment.vocabulary.texts)) if pieces else {}
    return _merged([each for each, piece in found if piece not in honest])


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
