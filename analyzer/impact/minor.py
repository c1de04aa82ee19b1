"""Facts that seldom matter: times, short durations, file modes and the numbers of a list."""

import functools
import re

from headroom_probes.analyzer.model.verdicts import Distortion, Fact

_MINOR = re.compile(
    r"""
    (?= [-\dA-Zdlm(\[@] | ^ ) (?:   # most places end here
      \d{4}-\d\d-\d\d[T\ ]\d\d:\d\d[\d:.,]*(?:Z|[+-]\d\d:?\d\d)?
    | (?:[A-Z][a-z]{2}\ +\d\d?\ +)? (?<![\d:])\d\d:\d\d(?::\d\d[.,]?\d*)?(?![\d:])
    | ^(?:\ *\d+[\t→])? [\s#]*\d{1,3}[.)](?=\s)
    | (?<![\w-])[-dl](?:[r-][w-][xsStT-]){3}[@+.]?(?:\ +\d+)?
    | \b100(?:644|755)\b | \bmode\W{1,3}0?[0-7]{3}\b
    | (?<![\d.])\d\.\d+\ ?m?s\b | \(\d+\ ?ms\) | \[\ *\d+%\]
    | @@[-+\d,\ ]+@@ )
    """,
    re.VERBOSE | re.MULTILINE,
)
_MINOR_PIECES = re.compile(r"(?=\W*+\w)(?:[\W\d]|[A-Z][a-z]{2}|mode|[dlrwxmsStTZ])*+")
"""A minor fact is made of these, and not of signs alone. Most names and lines need no search."""
_MAY_BE_MINOR = re.compile(r"[0-9w-](?<![^r]w)").search
"""Anything minor has a digit or a piece of a file mode. Most names and lines have neither."""
_HINT = re.compile(r"[0-9r](?:(?<!r)(?:[:.)]| ?ms)|(?<=[-dl]r)[w-])")
"""A quick test of whether a line can hold anything minor."""
_MINOR_LABEL = re.compile(r"(?i)timestamp|(?:created|updated)_?at|mtime|duration\w*|elapsed\w*")
_REACH = 40
"""Characters on each side of a fact: more than the longest timestamp."""


def is_minor(fact: Fact, original: str) -> bool:
    if fact.dimension == "errors" or not fact.spans:
        return False
    if fact.label and _MINOR_LABEL.fullmatch(fact.label):
        return True
    start, end = fact.spans[0]
    if end - start > _REACH or not _MINOR_PIECES.fullmatch(original, start, end):
        return False
    near = _MINOR.finditer(original, max(start - _REACH, 0), end + _REACH)
    return any(match.start() <= start and end <= match.end() for match in near)


def minor_losses(facts: list[Fact], original: str, compressed: str) -> list[Fact]:
    """The lost facts that seldom matter."""
    lost = [fact for fact in facts if fact.verdict == "lost" and (fact.label or _MAY_BE_MINOR(fact.text))]
    return [fact for fact in lost if _lost_only_minor(fact, original, compressed)]


def _lost_only_minor(fact: Fact, original: str, compressed: str) -> bool:
    """Whether it is minor, or a line from which only what is minor went."""
    if fact.dimension == "text" and _HINT.search(fact.text):
        rest, removed = _MINOR.subn("", fact.text)
        return bool(removed) and tuple(rest.split()) in _lines_without_minor(compressed)
    return is_minor(fact, original)


@functools.lru_cache(maxsize=1)
def _lines_without_minor(text: str) -> set[tuple[str, ...]]:
    return {(), *(tuple(line.split()) for line in _MINOR.sub("", text).split("\n"))}


def is_minor_distortion(distortion: Distortion) -> bool:
    return distortion.kind != "false_success" and bool(_MINOR.fullmatch(distortion.before or distortion.text))
