"""Judges one result: what became of each fact of the original in the compressed text."""

import functools
import re
from operator import attrgetter

from headroom_probes.analyzer.facts.gather import Places, gather, own_values, within
from headroom_probes.analyzer.facts.parsed import Side
from headroom_probes.analyzer.formats.source import Source
from headroom_probes.analyzer.matching.comparison import Comparison
from headroom_probes.analyzer.matching.distortions import merged
from headroom_probes.analyzer.matching.form import form_of
from headroom_probes.analyzer.matching.notices import Shown
from headroom_probes.analyzer.matching.recovery import Recovery
from headroom_probes.analyzer.model.config import Config
from headroom_probes.analyzer.model.verdicts import Context, Dimension, Fact, Judgement, Reason, Verdict

_LONGEST_TEXT = 64 * 2**20
"""In characters, for each side of one result."""
_MOST_NUMBERS = 8_000_000
"""Each takes about a kilobyte while its result is judged."""
_WIDEST_SPAN = 2000
_NO_CONTEXT, _NO_CONFIG = Context(), Config()


def judge(
    original: str, compressed: str, context: Context = _NO_CONTEXT, config: Config = _NO_CONFIG
) -> Judgement:
    """The verdict on every fact of `original`, and what `compressed` states that it does not."""
    if reason := _too_large(original) or _too_large(compressed):
        return Judgement(unmeasured=reason)
    exact_original, original, compressed = original, _one_line_break(original), _one_line_break(compressed)
    shown = Shown(original, compressed, config.marker_set(), context.earlier)
    comparison, places = _compare(original, shown, context, config)

    @functools.cache
    def held(retrieved: str) -> list[bool]:
        again = _compare(
            original, Shown(original, _one_line_break(retrieved), config.marker_set(), {}), context, config
        )[1]
        return [any(value.is_kept for value in values) for _, values in again]

    recovery = Recovery(exact_original, comparison.original.document, shown.markers, context, held)
    facts = [_fact(index, each, shown, recovery) for index, each in enumerate(places)]
    facts.sort(key=attrgetter("spans"))
    is_ignored = within(config.ignored(compressed))
    distortions = [
        each
        for each in comparison.distortions
        if not (is_ignored(each.spans[0]) or shown.is_pointer(each.spans[0]))
    ]
    return Judgement(facts, merged(distortions, _WIDEST_SPAN), form_of(shown, comparison))


def find_values(text: str, config: Config = _NO_CONFIG) -> list[tuple[Dimension, str]]:
    """The distinct numbers, artifacts and user's facts of a text, in order."""
    if _too_large(text):
        return []
    text = _one_line_break(text)
    places = gather(text, Side(Source(text).colourless()), [], own_values(text, config), config)
    places.sort(key=lambda each: each[1][0].span)
    return list(dict.fromkeys((dimension, values[0].text) for dimension, values in places))


def _one_line_break(text: str) -> str:
    """A carriage return alone ends a line too. Offsets stay as they are."""
    return re.sub(r"\r(?![\r\n])", "\n", text) if "\r" in text else text


def _too_large(text: str) -> str:
    if len(text) > _LONGEST_TEXT:
        return f"a text is longer than {_LONGEST_TEXT:,} characters"
    if len(text) > 2 * _MOST_NUMBERS:
        pieces = (text[start : start + 2**20] for start in range(0, len(text), 2**20))
        if sum(len(re.findall(r"(?<![\w.-])-?\d(?<!\d:\d)", piece)) for piece in pieces) > _MOST_NUMBERS:
            return f"a text holds more than {_MOST_NUMBERS:,} numbers"
    return ""


def _compare(
    original: str, shown: Shown, context: Context, config: Config
) -> tuple[Comparison, list[Places]]:
    side = Side(Source(original).colourless())
    if context.is_error:
        side.flag()
    own = own_values(original, config)
    return Comparison(original, side, own, shown), gather(original, side, side.errors, own, config)


def _fact(index: int, places: Places, shown: Shown, recovery: Recovery) -> Fact:
    dimension, values = places
    first = best = values[0]
    spans = (first.span,) if len(values) == 1 else tuple(sorted({value.span for value in values}))
    if len(values) > 1:
        best = max(values, key=lambda value: (value.is_kept, value.evidence is not None))
    verdict: Verdict = "lost"
    reason: Reason = best.reason
    evidence = best.evidence
    if evidence and reason != "altered":
        verdict = "retained"
        if shown.pointers and shown.is_pointer(evidence):
            reason = "referenced"
    elif offer := recovery.offer(index, spans):
        if offer[0] in ("verified", "claimed"):
            verdict, (reason, evidence) = "recoverable", offer
        elif not evidence:
            reason, evidence = offer
    if len(spans) > 1 or first.span[1] - first.span[0] > _WIDEST_SPAN:
        spans = tuple((start, min(end, start + _WIDEST_SPAN)) for start, end in spans)
    label = first.key or first.before or first.after
    return Fact(dimension, first.kind, first.text[:_WIDEST_SPAN], spans, verdict, reason, label, evidence)
