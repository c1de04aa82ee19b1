"""The kinds of fact, and the order of their passes. To add a kind, add a file with a `Kind` and list it."""

from itertools import chain

from headroom_probes.analyzer.facts.values import FoundFact, is_within
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.echoes import match_echoes
from headroom_probes.analyzer.matching.kinds import artifacts, custom, errors, numbers, words
from headroom_probes.analyzer.matching.kinds.kind import Kind
from headroom_probes.analyzer.matching.matches import Match, Matches
from headroom_probes.analyzer.matching.misplaced import check_misplaced_lines
from headroom_probes.analyzer.matching.quotes import match_quoted_again
from headroom_probes.analyzer.matching.repeats import match_counted_copies, match_repeats
from headroom_probes.analyzer.matching.spacing import check_needed_spaces
from headroom_probes.analyzer.model.verdicts import Distortion, Span

KINDS = (artifacts.KIND, numbers.KIND, errors.KIND, custom.KIND, words.KIND)
"""In the order that they are judged: a shortened commit may be all digits, and so must be matched before the
numbers are, and an error is not retained if a number in it was altered."""


def match_kinds(alignment: Alignment, found: dict[Kind, list[FoundFact]]) -> tuple[Matches, list[Distortion]]:
    """Runs every pass. Returns all matches, and the distortions met on the way, the last pass's first."""
    matches = dict(alignment.matches)
    passes = [(each, found[kind]) for kind in found for each in kind.passes if not alignment.only_deleted]
    facts = list(chain(*found.values()))
    passes += [(each, facts) for each in (match_repeats, match_counted_copies)]
    passes += [(each, found[kind]) for kind in found for each in kind.last_passes]
    passes += [(each, facts) for each in (match_quoted_again, match_echoes)]
    passes += [(each, facts) for each in (check_misplaced_lines, check_needed_spaces)]
    distortions: list[Distortion] = []
    for each, facts in passes:
        met = []
        for finding in each(facts, alignment, matches):
            if isinstance(finding, Match):
                matches[finding.value] = finding
            else:
                met.append(finding)
        distortions = met + distortions
    return matches, distortions


def reported_facts(found: dict[Kind, list[FoundFact]], ignored: list[Span]) -> list[FoundFact]:
    """The facts of all kinds, without the places that a user ignores or has named with a pattern."""
    overriding = (fact for kind in found if kind.overrides for fact in found[kind])
    taken = {(dimension, value.span) for dimension, places in overriding for value in places}
    if not taken and not ignored:
        return list(chain.from_iterable(found.values()))
    facts = []
    for kind in found:
        for dimension, places in found[kind]:
            left = [value for value in places if kind.overrides or (dimension, value.span) not in taken]
            if left := [value for value in left if not is_within(value.span, ignored)]:
                facts.append((dimension, left))
    return facts
