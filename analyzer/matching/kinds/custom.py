"""Matches the facts of users' patterns. This is the smallest example of a kind."""

from headroom_probes.analyzer.facts.custom import custom_facts
from headroom_probes.analyzer.facts.values import FoundFact
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.kinds.kind import Kind
from headroom_probes.analyzer.matching.matches import Findings, Match, Matches


def _match_tokens(facts: list[FoundFact], alignment: Alignment, matches: Matches) -> Findings:
    """A user's fact is the whole token, wherever it stands.

    `ORD-AB and ORD-ABC`
    `order,ORD-ABC`: only the second is retained.
    """
    for _, places in facts:
        first = places[0]
        if not any(value in matches for value in places) and (spans := alignment.phrases.find(first.text)):
            is_same = alignment.expanded.text[slice(*spans[0])] == first.text
            yield Match(first, "verbatim" if is_same else "reformatted", spans[0])


KIND = Kind(custom_facts, last_passes=(_match_tokens,), overrides=True)
