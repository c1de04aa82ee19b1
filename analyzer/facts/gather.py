"""Gathers the places where each fact of a text stands."""

from bisect import bisect_right
from collections.abc import Callable, Hashable

from headroom_probes.analyzer.facts.parsed import Side
from headroom_probes.analyzer.facts.values import Value
from headroom_probes.analyzer.model.config import Config
from headroom_probes.analyzer.model.verdicts import Dimension, Span

type Places = tuple[Dimension, list[Value]]


def own_values(text: str, config: Config) -> list[Value]:
    return [
        Value(pattern.name, text[start:end], text[start:end], (start, end))
        for pattern in config.patterns
        for start, end in pattern.spans(text)
    ]


def gather(text: str, side: Side, errors: list[Value], own: list[Value], config: Config) -> list[Places]:
    facts = _numbers(side)
    facts += [("artifacts", values) for values in _by_value(side.artifacts)]
    facts += [("errors", values) for values in _by_value(errors)]
    if own:
        # A user's name for a value takes the place of ours.
        dimensions = {pattern.name: pattern.dimension for pattern in config.patterns}
        named = {(dimensions[value.kind], value.span) for value in own}
        facts = _without(facts, lambda dimension, span: (dimension, span) in named)
        facts += [(dimensions[values[0].kind], values) for values in _by_value(own)]
    if config.ignore:
        is_ignored = within(config.ignored(text))
        facts = _without(facts, lambda _, span: is_ignored(span))
    return facts


def within(spans: list[Span]) -> Callable[[Span], bool]:
    """Tells whether a span lies inside one of these, which are in order and do not overlap."""
    starts = [start for start, _ in spans]
    return lambda span: (at := bisect_right(starts, span[0]) - 1) >= 0 and span[1] <= spans[at][1]


def _numbers(side: Side) -> list[Places]:
    """A number stands in two places only where its whole line of text is repeated, under the same heading."""
    facts: list[Places] = []
    lines: dict[Hashable, list[Places]] = {}
    rows = side.rows
    for index, numbers in side.numbers.items():
        row = rows[index]
        found: list[Places] = [("numerics", [number]) for number in numbers]
        if not row.is_record and row.line:
            heading = row.parent >= 0 and (rows[row.parent].line or row.parent)
            first = lines.setdefault((row.line, heading, len(numbers)), found)
            if first is not found:
                for (_, values), number in zip(first, numbers, strict=True):
                    values.append(number)
                continue
        facts += found
    return facts


def _by_value(values: list[Value]) -> list[list[Value]]:
    same: dict[Hashable, list[Value]] = {}
    for value in values:
        same.setdefault((value.kind, value.exact, value.key and value.span), []).append(value)
    return list(same.values())


def _without(facts: list[Places], is_unwanted: Callable[[Dimension, Span], bool]) -> list[Places]:
    left = [
        (dimension, [v for v in values if not is_unwanted(dimension, v.span)]) for dimension, values in facts
    ]
    return [fact for fact in left if fact[1]]
