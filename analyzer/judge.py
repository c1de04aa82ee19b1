"""Judges one result: what became of each fact of the original in the compressed text."""

import re
from collections.abc import Iterator

from headroom_probes.analyzer.config import Config
from headroom_probes.analyzer.failures import claims_success, find_errors
from headroom_probes.analyzer.verdicts import (
    Context,
    Dimension,
    Distortion,
    Fact,
    Judgement,
    Reason,
    Span,
    Verdict,
)
from headroom_probes.records.markers import Marker, can_follow

_VALUE = re.compile(
    r"""(?<![\w./-])(?:(?P<url>[a-z][a-z0-9+]{1,20}://[^\s"'<>,\\]*[\w/])"""
    r"|(?P<uuid>[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})|(?P<hash>(?=\d*[a-f])[0-9a-f]{12,128}\b)"
    r"|(?P<path>/?(?:[\w.-]++/)++[\w.-]*\w)|(?P<number>-?\d++(?:\.\d++)?[a-z%]{0,3}+(?!\w)))"
)
_NO_CONTEXT, _NO_CONFIG = Context(), Config()


def find_values(text: str, config: Config = _NO_CONFIG) -> list[tuple[Dimension, str]]:
    """The numbers and artifacts of a text."""
    return [(dimension, text[a:b]) for dimension, _, (a, b) in _values(text, config)]


def judge(
    original: str, compressed: str, context: Context = _NO_CONTEXT, config: Config = _NO_CONFIG
) -> Judgement:
    """The verdict on every fact of `original`, and what `compressed` states that it does not."""
    shown = {compressed[a:b]: (a, b) for _, _, (a, b) in _values(compressed, config)}
    markers = [marker for marker in config.marker_set().added(original, compressed) if marker.handle]
    errors = find_errors(original, flagged=context.is_error)
    found = list(_values(original, config))
    found += [("errors", "error", span) for span in errors]
    facts = []
    for dimension, kind, (start, end) in sorted(found, key=lambda each: each[2]):
        text = original[start:end]
        evidence = shown.get(text)
        if dimension == "errors" and (at := compressed.find(text)) >= 0:
            evidence = (at, at + len(text))
        verdict, reason = ("retained", "verbatim") if evidence else _absent(text, markers, context)
        facts.append(Fact(dimension, kind, text, ((start, end),), verdict, reason, evidence=evidence))
    distortions = [
        Distortion("false_success", compressed[a:b], ((a, b),), original[slice(*errors[0])])
        for a, b in (claims_success(compressed) if errors and not find_errors(compressed) else ())
        if compressed[a:b] not in original
    ]
    return Judgement(facts, distortions)


def _values(text: str, config: Config) -> Iterator[tuple[Dimension, str, Span]]:
    for match in _VALUE.finditer(text):
        yield "numerics" if match["number"] else "artifacts", match.lastgroup or "", match.span()
    for pattern in config.patterns:
        for span in pattern.spans(text):
            yield pattern.dimension, pattern.name, span


def _absent(text: str, markers: list[Marker], context: Context) -> tuple[Verdict, Reason]:
    if not markers:
        return "lost", "dropped"
    if not can_follow(markers[0], context.tools):
        return "lost", "no_tool"
    if markers[0].handle not in context.retrieved:
        return "recoverable", "claimed"
    held = text in (context.retrieved[markers[0].handle] or "")
    return ("recoverable", "verified") if held else ("lost", "dangling")
