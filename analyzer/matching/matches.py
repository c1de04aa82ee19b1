"""What a pass finds. A pass changes no value: it yields its findings, and its caller records them."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping

import msgspec

from headroom_probes.analyzer.facts.values import Value
from headroom_probes.analyzer.model.verdicts import Distortion, Reason, Span


class Match(msgspec.Struct, frozen=True, gc=False):
    """Says that the other text has this value, or a changed form of it."""

    value: Value
    reason: Reason
    evidence: Span
    """Where it stands in the other text."""


type Matches = Mapping[Value, Match]
"""The matches so far, of both texts. An old value with none was dropped, and a new one may be invented."""
type Findings = Iterator[Match | Distortion]


def both(old: Value, new: Value, reason: Reason) -> tuple[Match, Match]:
    return Match(old, reason, new.span), Match(new, reason, old.span)


def is_kept(value: Value, matches: Matches) -> bool:
    return value in matches and matches[value].reason != "altered"


def is_altered(value: Value, matches: Matches) -> bool:
    return value in matches and matches[value].reason == "altered"


def match_copies(groups: Iterable[list[Value]], matches: Matches) -> Iterator[Match]:
    """In each group of copies, one that was kept stands for those that have no match."""
    for values in groups:
        if kept := next((matches[value].evidence for value in values if is_kept(value, matches)), None):
            yield from (Match(value, "reformatted", kept) for value in values if value not in matches)


def first_unmatched(values: deque[Value] | None, matches: Matches) -> Value | None:
    """The first that has no match yet, or else the last. Drops those before it, to keep searches short."""
    while values and len(values) > 1 and values[0] in matches:
        values.popleft()
    return values[0] if values else None
