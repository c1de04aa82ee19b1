"""Turns the matches of a fact's places, and the markers over them, into its verdict."""

import re
from operator import attrgetter

from headroom_probes.analyzer.facts.subjects import subject_of
from headroom_probes.analyzer.facts.values import FoundFact, Value
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.limits import WIDEST_SPAN
from headroom_probes.analyzer.matching.matches import Match, Matches, is_kept
from headroom_probes.analyzer.matching.recovery import Recovery
from headroom_probes.analyzer.model.verdicts import Fact, Reason, Span, Verdict

_CORE = re.compile(r"\w\S*\w")


def verdicts_on(
    facts: list[FoundFact], matches: Matches, alignment: Alignment, recovery: Recovery
) -> list[Fact]:
    """In order. A fact is as well off as the best of its places, and may be behind a marker."""
    found, rows = [], alignment.original.rows
    is_as_written = not (alignment.expanded.pointers or alignment.expanded.has_shorthand)
    has_offers = recovery.has_offers
    for index, (dimension, places) in enumerate(facts):
        first = places[0]
        spans: tuple[Span, ...]
        if len(places) == 1:
            spans, match = (first.span,), matches.get(first)
        else:
            spans, match = tuple(sorted({value.span for value in places})), _best_match(places, matches)
        verdict: Verdict = "lost"
        reason: Reason = "dropped"
        evidence = None
        if match and not is_as_written and dimension != "text" and _was_split(places, matches, alignment):
            match = Match(match.value, "altered", match.evidence)
        if match and match.reason != "altered":
            verdict, evidence = "retained", match.evidence
            reason = match.reason if is_as_written else _why_retained(match, alignment)
        else:
            if match and not _is_across_a_cut(match, alignment):
                reason, evidence = "altered", match.evidence
            if has_offers and (offer := recovery.offer(index, spans)):
                if offer[0] in ("verified", "claimed"):
                    verdict, (reason, evidence) = "recoverable", offer
                elif not evidence:
                    reason, evidence = offer
        text, label = first.text, first.key or first.before or first.after
        if len(text) > WIDEST_SPAN or spans[-1][1] - spans[0][0] > WIDEST_SPAN:
            text = text[:WIDEST_SPAN]
            spans = tuple([(start, min(end, start + WIDEST_SPAN)) for start, end in spans])
        has_a_subject = verdict == "lost" and first.cell and first.cell.row >= 0
        subject = subject_of(first, rows) if has_a_subject else ""
        found.append(Fact(dimension, first.kind, text, spans, verdict, reason, label, evidence, subject))
    return sorted(found, key=attrgetter("spans"))


def _best_match(places: list[Value], matches: Matches) -> Match | None:
    altered = None
    for match in map(matches.get, places):
        if match and match.reason != "altered":
            return match
        altered = altered or match
    return altered


def _why_retained(match: Match, alignment: Alignment) -> Reason:
    expanded = alignment.expanded
    if expanded.is_pointer(match.evidence):
        return "referenced"
    is_in_shorthand = expanded.has_shorthand and match.value.text not in expanded.text[slice(*match.evidence)]
    return "reformatted" if is_in_shorthand else match.reason


def _was_split(places: list[Value], matches: Matches, alignment: Alignment) -> bool:
    """Whether a value is left only with spaces in it. `3. 7` and `src / a. py` cannot be copied."""
    if places[0].kind == "error":
        return False
    kept = [matches[value] for value in places if is_kept(value, matches)]
    return bool(kept) and all(_has_new_spaces(each, alignment.expanded.text) for each in kept)


def _has_new_spaces(match: Match, text: str) -> bool:
    start, end = match.evidence
    old, now = match.value.text, text[start : min(end, start + WIDEST_SPAN)]
    # A sign may stand apart, as in `- 3` and `16 %`.
    core = _CORE.search(old)
    return bool(core and core[0] not in now and core[0] in now.replace(" ", ""))


def _is_across_a_cut(match: Match, alignment: Alignment) -> bool:
    """Whether what looks like its changed form is no piece of it, but another value after the cut."""
    return alignment.only_cut and alignment.expanded.text[slice(*match.evidence)] not in match.value.text
