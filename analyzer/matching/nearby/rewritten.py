"""The steps for an error or a line of prose that does not stand anywhere as it was."""

from headroom_probes.analyzer.facts.values import Value
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.matches import Findings, Matches
from headroom_probes.analyzer.matching.nearby.counts import match_lines_of_counts
from headroom_probes.analyzer.matching.nearby.fields import match_in_fields
from headroom_probes.analyzer.matching.nearby.idioms import match_idioms
from headroom_probes.analyzer.matching.nearby.messages import match_regrouped
from headroom_probes.analyzer.matching.nearby.places import match_listed_places
from headroom_probes.analyzer.matching.nearby.states import match_states
from headroom_probes.analyzer.matching.nearby.wording import match_shortened


def match_rewritten(
    olds: list[Value], prose: list[Value], alignment: Alignment, matches: Matches
) -> Findings:
    """`prose` is those that do not look like code, which must keep its punctuation and its order."""
    if alignment.lines.new:
        for step in (match_regrouped, match_in_fields, match_listed_places):
            yield from step(prose, alignment, matches)
        for step in (match_shortened, match_lines_of_counts, match_idioms, match_states):
            yield from step(olds, alignment, matches)
