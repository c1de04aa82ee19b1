"""Gives each lost fact and each distortion of one result its cause."""

import functools
import re
from collections import defaultdict

import orjson

from headroom_probes.analyzer.impact.causes import removals
from headroom_probes.analyzer.impact.causes.edits import Edit, LineEdits
from headroom_probes.analyzer.impact.causes.wording import REWORDED, WORDS_DROPPED, describe_change
from headroom_probes.analyzer.model.verdicts import Distortion, Fact, Judgement

FALSE_SUCCESS = "Failure shown as success"

_MARKER_FAULTS = {
    "dangling": "Marker does not lead back to what it replaced",
    "no_tool": "Marker left with no tool to follow it",
    "unknown_marker": "Marker in a form that is not configured",
}
_JSON = re.compile(r'\s*(?:\[\s*)*(?:\{\s*"|\[\s*["\d-][^\]\n]*,)')
_SAY_LITTLE = (removals.REWRITTEN, removals.SCATTERED, removals.REPEATS)
"""Of JSON, its records and fields say more than these descriptions of its lines."""
_LINES_READ = 20
"""Of a fact that spans several lines, such as a long error."""

type Finding = Fact | Distortion


class Explainer:
    """Each private answer is a description, with the example's text before and after."""

    def __init__(self, original: str, compressed: str, judgement: Judgement) -> None:
        self._original, self._compressed, self._facts = original, compressed, judgement.facts
        self._is_json = bool(_JSON.match(original))
        self._distortions = judgement.distortions
        self._examples: dict[Edit, tuple[str, str, str]] = {}
        self._of_text: dict[str, str] = {}
        """The cause of each lost fact, which is also that of a distortion in its place."""

    def by_cause(self) -> dict[str, list[Finding]]:
        """The lost facts and the distortions, by the description of their cause."""
        found: dict[str, list[Finding]] = defaultdict(list)
        for fact in self._facts:
            if fact.verdict == "lost":
                found[_MARKER_FAULTS.get(fact.reason) or self._cut or self._of_fact(fact)[0]].append(fact)
        if self._distortions:
            self._of_text = {each.text: description for description, group in found.items() for each in group}
        for distortion in self._distortions:
            found[self._of_distortion(distortion)[0]].append(distortion)
        if untouched := found.pop("", None):
            # Their own lines stand as they were, so they went with a heading or a row that something took.
            found[max(found, key=lambda each: len(found[each]), default="Lines moved or regrouped")] += (
                untouched
            )
        return dict(found)

    def example(self, finding: Finding) -> tuple[str, str]:
        """The text before and after."""
        return (self._of_fact(finding) if isinstance(finding, Fact) else self._of_distortion(finding))[1:]

    @functools.cached_property
    def _cut(self) -> str:
        if self._is_json and _is_valid_json(self._compressed):
            return ""
        cut = removals.single_cut(self._original, self._compressed)
        is_rewritten = cut == removals.WHOLE and any(fact.verdict == "retained" for fact in self._facts)
        return "" if is_rewritten else cut

    @functools.cached_property
    def _edits(self) -> LineEdits:
        return LineEdits(self._original, self._compressed)

    @functools.cached_property
    def _removal(self) -> str:
        by_line = removals.dropped_lines(self._edits, self._compressed)
        if by_line == removals.ERRORS or not self._is_json:
            return by_line
        if by_line in _SAY_LITTLE or _is_valid_json(self._compressed):
            return removals.dropped_from_json(self._facts)
        return by_line

    def _of_fact(self, fact: Fact) -> tuple[str, str, str]:
        if fact.reason in _MARKER_FAULTS:
            return _MARKER_FAULTS[fact.reason], fact.text, ""
        now = self._compressed[slice(*fact.evidence)] if fact.evidence else ""
        if self._cut:
            return self._cut, fact.text, now
        edits, span = self._edits, fact.spans[0]
        first = edits.before.at(span[0])
        for line in range(first, edits.before.at(span[1] - 1) + 1)[:_LINES_READ]:
            edit = edits.nearest(line, span) if line in edits.partner else None
            if edit and self._is_believable(edit, is_altered=bool(now)):
                return self._example(edit)
            if line in edits.partner or edits.is_dropped(line):
                if now:
                    return describe_change(fact.text, now), fact.text, now
                is_reworded = line in edits.partner and not self._is_json
                return REWORDED if is_reworded else self._removal, fact.text, ""
        return "", fact.text, now

    def _of_distortion(self, distortion: Distortion) -> tuple[str, str, str]:
        pair, of_its_fact = (distortion.before, distortion.text), self._of_text.get(distortion.before, "")
        if distortion.kind == "false_success":
            return FALSE_SUCCESS, *pair
        if self._cut or (of_its_fact and of_its_fact not in _MARKER_FAULTS.values()):
            return self._cut or of_its_fact, *pair
        edits, span = self._edits, distortion.spans[0]
        line = edits.origin.get(edits.after.at(span[0]))
        edit = None if line is None else edits.nearest(line, span, in_compressed=True)
        if edit and edit.after[0] <= span[1] and span[0] <= edit.after[1]:
            return self._example(edit)
        return describe_change(*pair) if distortion.before else "Value that the original does not have", *pair

    def _is_believable(self, edit: Edit, *, is_altered: bool) -> bool:
        """In JSON, the words of a dropped record line up by chance with those of the next."""
        if not self._is_json:
            return True
        is_vague = edit.description in (WORDS_DROPPED, REWORDED)
        return not is_vague and (is_altered or not edit.description.endswith("changed"))

    def _example(self, edit: Edit) -> tuple[str, str, str]:
        # One edit can be a whole line of megabytes, which each of its facts would otherwise copy.
        if edit not in self._examples:
            before, after = self._original[slice(*edit.before)], self._compressed[slice(*edit.after)]
            self._examples[edit] = edit.description, before, after
        return self._examples[edit]


def _is_valid_json(text: str) -> bool:
    try:
        orjson.loads(text)
    except orjson.JSONDecodeError:
        return False
    return True
