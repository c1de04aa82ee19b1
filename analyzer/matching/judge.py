"""Judges one result: what became of each fact of the original in the compressed text."""

import functools
import re
from itertools import chain

from headroom_probes.analyzer.facts.parsed import ParsedText
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.distortions import find_distortions
from headroom_probes.analyzer.matching.expanded import ExpandedText
from headroom_probes.analyzer.matching.form import form_of
from headroom_probes.analyzer.matching.kinds import KINDS, match_kinds, reported_facts
from headroom_probes.analyzer.matching.limits import TooMuchWork
from headroom_probes.analyzer.matching.matches import is_kept
from headroom_probes.analyzer.matching.recovery import Recovery, unknown_styles
from headroom_probes.analyzer.matching.unreadable import why_unreadable
from headroom_probes.analyzer.matching.verdicts import verdicts_on
from headroom_probes.analyzer.model.config import Config
from headroom_probes.analyzer.model.verdicts import (
    Context,
    Dimension,
    Judgement,
)
from headroom_probes.records.text.source import Source

LONGEST_TEXT = 64 * 2**20
"""In characters, for each side of one result."""
_MOST_NUMBERS = 8_000_000
"""Each takes about a kilobyte while its result is judged."""
_NO_CONTEXT, _NO_CONFIG = Context(), Config()


def judge(
    original: str, compressed: str, context: Context = _NO_CONTEXT, config: Config = _NO_CONFIG
) -> Judgement:
    """The verdict on every fact of `original`, and what `compressed` states that it does not."""
    if reason := _too_large(original) or _too_large(compressed):
        return Judgement(unmeasured=reason)
    try:
        return _judge(original, compressed, context, config)
    except TooMuchWork as error:
        return Judgement(unmeasured=str(error))


def _judge(original: str, compressed: str, context: Context, config: Config) -> Judgement:
    # 1. Read.
    parsed = ParsedText(
        Source(_one_line_break(original)),
        is_error=context.is_error,
        kind=None if "\r" in original else context.kind,
    )
    expanded = ExpandedText(parsed.text, _one_line_break(compressed), config.marker_set(), context.earlier)
    # 2. Find facts.
    found = {kind: kind.find(parsed, config) for kind in KINDS}
    facts = reported_facts(found, config.ignored(parsed.text))
    # 3. Align lines and rows.
    alignment = Alignment(parsed, expanded, chain(*found.values()))
    # 4. Judge each kind.
    matches, changes = match_kinds(alignment, found)
    # 5. Find distortions.
    distortions = find_distortions(alignment, matches, changes, config.ignored(expanded.text))

    # 6. Apply markers. What a retrieval gave goes through stages 3 and 4 like any compressed text.
    @functools.cache
    def facts_in(retrieved: str) -> list[bool]:
        text = ExpandedText(parsed.text, _one_line_break(retrieved), config.marker_set(), {})
        again, _ = match_kinds(Alignment(parsed, text, chain(*found.values())), found)
        return [any(is_kept(value, again) for value in places) for _, places in facts]

    recovery = Recovery(original, parsed.document, expanded.markers, context, facts_in)
    verdicts = verdicts_on(facts, matches, alignment, recovery)
    if reason := why_unreadable(alignment, verdicts, distortions):
        return Judgement(unmeasured=reason)
    unknown = unknown_styles(expanded.markers, verdicts)
    return Judgement(verdicts, distortions, form_of(alignment), unknown_markers=unknown)


def find_values(text: str, config: Config = _NO_CONFIG) -> list[tuple[Dimension, str]]:
    """The distinct facts of a text that an agent might copy into a call, in order."""
    if _too_large(text):
        return []
    parsed = ParsedText(Source(_one_line_break(text)))
    found = {kind: kind.find(parsed, config) for kind in KINDS if kind.is_copied}
    facts = sorted(reported_facts(found, config.ignored(parsed.text)), key=lambda fact: fact[1][0].span)
    return list(dict.fromkeys((dimension, places[0].text) for dimension, places in facts))


def _one_line_break(text: str) -> str:
    """A carriage return alone ends a line too. Offsets stay as they are."""
    return re.sub(r"\r(?![\r\n])", "\n", text) if "\r" in text else text


def _too_large(text: str) -> str:
    if len(text) > LONGEST_TEXT:
        return f"a text is longer than {LONGEST_TEXT:,} characters"
    # Only a long text can hold that many. It is counted a megabyte at a time, to save memory.
    if len(text) > 2 * _MOST_NUMBERS:
        pieces = (text[start : start + 2**20] for start in range(0, len(text), 2**20))
        if sum(len(re.findall(r"(?<![\w.-])-?\d(?<!\d:\d)", piece)) for piece in pieces) > _MOST_NUMBERS:
            return f"a text holds more than {_MOST_NUMBERS:,} numbers"
    return ""
