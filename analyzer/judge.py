"""Judges one result: what became of each fact of the original in the compressed text."""

import functools
import re
from bisect import bisect_right
from collections.abc import Callable, Hashable

from headroom_probes.analyzer.config import Config
from headroom_probes.analyzer.formats.source import Source
from headroom_probes.analyzer.matching.comparison import Comparison
from headroom_probes.analyzer.matching.distortions import merged
from headroom_probes.analyzer.matching.form import form_of
from headroom_probes.analyzer.matching.notices import Shown
from headroom_probes.analyzer.matching.recovery import Recovery
from headroom_probes.analyzer.matching.side import Side
from headroom_probes.analyzer.matching.values import Value
from headroom_probes.analyzer.verdicts import Context, Dimension, Fact, Judgement, Reason, Span, Verdict

LONGEST_TEXT = 64 * 2**20
"""In characters, for each side of one result."""
_MOST_NUMBERS = 8_000_000
"""Each takes about half a kilobyte while a result is judged."""
_WIDEST_SPAN = 2000
_NO_CONTEXT, _NO_CONFIG = Context(), Config()

type _Group = tuple[Dimension, list[Value]]
"""The places where one fact stands."""


def judge(
    original: str, compressed: str, context: Context = _NO_CONTEXT, config: Config = _NO_CONFIG
) -> Judgement:
    """The verdict on every fact of `original`, and what `compressed` states that it does not."""
    if reason := _too_large(original) or _too_large(compressed):
        return Judgement(unmeasured=reason)
    shown = Shown(original, compressed, config.marker_set(), context.earlier)
    comparison, groups = _compare(original, shown.source, context, config)
    if shown.repeats:
        _keep_repeats(comparison)
    recovery = Recovery(original, comparison.original.document, shown.markers, context)

    @functools.cache
    def retrieved() -> list[_Group]:
        return _compare(original, Source("\n".join(recovery.unchecked)), context, config)[1]

    facts = [
        _fact(dimension, values, shown, recovery, lambda at=at: _kept(retrieved()[at][1]) is not None)  # type: ignore[misc]
        for at, (dimension, values) in enumerate(groups)
    ]
    facts.sort(key=lambda fact: fact.spans[0])
    is_ignored = _within(config.ignored(compressed))
    distortions = [
        d for d in comparison.distortions if not is_ignored(d.spans[0]) and not shown.is_pointer(d.spans[0])
    ]
    return Judgement(facts, merged(distortions), form_of(shown, comparison))


def find_values(text: str, config: Config = _NO_CONFIG) -> list[tuple[Dimension, str]]:
    """The distinct numbers, artifacts and user's facts of a text, in order."""
    if _too_large(text):
        return []
    side = Side(Source(text).colourless())
    groups = _groups(text, side, _own_facts(text, config), [], config)
    groups.sort(key=lambda group: group[1][0].span)
    return list(dict.fromkeys((dimension, values[0].text) for dimension, values in groups))


def _too_large(text: str) -> str:
    if len(text) > LONGEST_TEXT:
        return f"a text of {len(text):,} characters is over the limit of {LONGEST_TEXT:,}"
    if len(text) > 2 * _MOST_NUMBERS and re.subn(r"(?<![\w.:-])-?\d", "", text)[1] > _MOST_NUMBERS:
        return f"a text holds more than {_MOST_NUMBERS:,} numbers"
    return ""


def _compare(
    original: str, shown: Source, context: Context, config: Config
) -> tuple[Comparison, list[_Group]]:
    side = Side(Source(original).colourless())
    if context.is_error:
        side.flag()
    own = _own_facts(original, config)
    return Comparison(original, side, own, shown), _groups(original, side, own, side.errors, config)


def _own_facts(text: str, config: Config) -> list[Value]:
    return [
        Value(pattern.name, text[start:end], text[start:end], (start, end))
        for pattern in config.patterns
        for start, end in pattern.spans(text)
    ]


def _groups(text: str, side: Side, own: list[Value], errors: list[Value], config: Config) -> list[_Group]:
    """Gathers the places of each fact. A number is the same fact only in a repeat of its line."""
    groups: list[_Group] = []
    lines: dict[Hashable, list[list[Value]]] = {}
    rows = side.rows
    for index, numbers in side.numbers.items():
        row = rows[index]
        places = [[number] for number in numbers]
        if not row.is_record and row.line:
            parent = rows[row.parent] if row.parent >= 0 else None
            first = lines.setdefault((row.line, parent and (parent.line or row.parent), len(numbers)), places)
            if first is not places:
                for same, number in zip(first, numbers, strict=True):
                    same.append(number)
                continue
        groups += [("numerics", each) for each in places]
    dimensions = {pattern.name: pattern.dimension for pattern in config.patterns}
    kinds: list[tuple[Dimension | None, list[Value]]] = [
        ("artifacts", side.artifacts),
        ("errors", errors),
        (None, own),
    ]
    for dimension, values in kinds:
        if dimension is None and own:
            # A user's name for a value takes the place of ours.
            named = {(dimensions[value.kind], value.span) for value in own}
            groups = _without(groups, lambda dimension, span: (dimension, span) in named)  # noqa: B023
        same_value: dict[Hashable, list[Value]] = {}
        for value in values:
            same_value.setdefault((value.kind, value.exact, value.key and value.span), []).append(value)
        groups += [(dimension or dimensions[each[0].kind], each) for each in same_value.values()]
    if config.ignore:
        is_ignored = _within(config.ignored(text))
        groups = _without(groups, lambda _, span: is_ignored(span))
    return groups


def _without(groups: list[_Group], is_unwanted: Callable[[Dimension, Span], bool]) -> list[_Group]:
    left = [
        (dimension, [v for v in values if not is_unwanted(dimension, v.span)]) for dimension, values in groups
    ]
    return [group for group in left if group[1]]


def _within(spans: list[Span]) -> Callable[[Span], bool]:
    starts = [start for start, _ in spans]
    return lambda span: (at := bisect_right(starts, span[0]) - 1) >= 0 and span[1] <= spans[at][1]


def _keep_repeats(comparison: Comparison) -> None:
    """Under a notice that lines repeat, a kept line stands for its neighbours that are the same."""
    lines = comparison.lines.before
    kept: dict[tuple[str, int], Span] = {}
    values = [*comparison.original.all_numbers(), *comparison.original.errors]
    for is_first_pass in (True, False):
        for value in values:
            line = lines.at(value.span[0])
            place = (lines.keys[line], value.span[0] - lines.starts[line])
            if is_first_pass and value.evidence and value.reason != "altered":
                kept[place] = value.evidence
            elif (
                not is_first_pass
                and not value.evidence
                and place in kept
                and lines.keys[line] in lines.keys[max(line - 1, 0) : line + 2 : 2]
            ):
                value.reason, value.evidence = "reformatted", kept[place]


def _kept(values: list[Value]) -> Value | None:
    for value in values:
        if value.evidence and value.reason != "altered":
            return value
    return None


def _fact(
    dimension: Dimension, values: list[Value], shown: Shown, recovery: Recovery, is_held: Callable[[], bool]
) -> Fact:
    first = values[0]
    spans = (first.span,) if len(values) == 1 else tuple(sorted({value.span for value in values}))
    verdict: Verdict
    reason: Reason
    if kept := _kept(values):
        verdict, reason, evidence = "retained", kept.reason, kept.evidence
        if shown.pointers and evidence and shown.is_pointer(evidence):
            reason = "referenced"
    else:
        evidence = first.evidence or next((value.evidence for value in values if value.evidence), None)
        verdict, reason = "lost", "altered" if evidence else "dropped"
        if offer := recovery.offer(spans, is_held):
            if offer[0] in ("verified", "claimed"):
                verdict, (reason, evidence) = "recoverable", offer
            elif not evidence:
                reason, evidence = offer
    if dimension != "numerics" or len(first.text) > _WIDEST_SPAN // 8:
        spans = tuple((start, min(end, start + _WIDEST_SPAN)) for start, end in spans)
    label = first.key or first.after or first.before
    return Fact(dimension, first.kind, first.text[:_WIDEST_SPAN], spans, verdict, reason, label, evidence)
