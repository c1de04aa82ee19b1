"""The steps for an error or a line of prose that does not stand anywhere as it was."""

from headroom_probes.analyzer.facts.values import Value
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.matches import Findings, Matches
from headroom_probes.analyzer.matching.nearby.counts import match_lines_of_counts
from headroom_probes.analyzer.matching.nearby.idioms import match_idioms
from headroom_probes.analyzer.matching.nearby.messages import match_regrouped
from headroom_probes.analyzer.matching.nearby.places import match_listed_places
from headroom_probes.analyzer.matching.nearby.wording import match_shortened


def match_rewritten(
    olds: list[Value], prose: list[Value], alignment: Alignment, matches: Matches
) -> Findings:
    """`prose` is those that do not look like code, which must keep its punctuation and its order."""
    if alignment.lines.new:
        yield from match_regrouped(prose, alignment, matches)
        yield from match_listed_places(prose, alignment, matches)
        for step in (match_shortened, match_lines_of_counts, match_idioms):
            yield from step(olds, alignment, matches)
