"""Tells a negation that came or went from one that is only said in another way."""

import re
from collections import Counter
from collections.abc import Iterator

from headroom_probes.analyzer.facts.wording import NEGATIONS, plain_words
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.model.verdicts import Distortion

_OTHER_WAYS = re.compile(
    r"""(?ix) [¬∅≠✗✘] | (?<![\w!])!(?=\S) | \b(?: 0(?=[ -][a-z]) | w/o | n/a | nvr | wtht | cn?nt | instead
    | (?:is|are|was|were|do|does|did|has|have|ca|wo|could|should|would)nt
    | missing | lack\w* | absent | unable | fail\w*(?=\ to)
    | (?:un|dis)[a-z]{3,}(?:ed|ble) | invalid | unknown )\b"""
)
_REACH = 6
"""A sign may stand this many characters before the words that it negates."""


def negations(text: str) -> int:
    return sum(word in NEGATIONS for word in plain_words(text))


def negated_otherwise(suspects: list[Distortion], alignment: Alignment) -> Iterator[Distortion]:
    """The side that lacks the `not` has a sign or word for it, which the other side lacks.

    `the key is not defined`
    `the key is !defined`, `key undefined`
    """
    altered = (each for each in suspects if each.kind == "altered")
    return (each for each in altered if _has_another_negation(each, alignment.expanded.text))


def _has_another_negation(distortion: Distortion, compressed: str) -> bool:
    start, end = distortion.spans[0]
    was, now = distortion.before, compressed[max(start - _REACH, 0) : end]
    lost = negations(was) - negations(distortion.text)
    old, new = (Counter(_OTHER_WAYS.findall(each.lower())) for each in (was, now))
    return bool(lost) and (new - old if lost > 0 else old - new).total() >= abs(lost)
