"""Finds what a summary states and the history does not."""

import functools
import re
from collections.abc import Iterator, Sequence

from rapidfuzz import fuzz, process

from headroom_probes.analyzer.facts.failures import claims_success
from headroom_probes.analyzer.facts.spellings import digits
from headroom_probes.analyzer.impact import written
from headroom_probes.analyzer.impact.compactions.steps import CHECKS, Step
from headroom_probes.analyzer.impact.compactions.texts import (
    Conversation,
    bare_number,
    sentence_at,
    stem_list,
)
from headroom_probes.analyzer.impact.compactions.values import Stated, stated_in
from headroom_probes.analyzer.model.config import Config
from headroom_probes.analyzer.model.verdicts import Distortion, Span

_NEAR_MISS = 85
"""Out of 100. A value that is less like any in the history was not made from one."""
_DISTINCTIVE_DIGITS = 3
"""A shorter number may be the summary's own count of something."""
_NEAR = 40
"""Characters on each side of a number in which to look for its label and its unit."""
_LONGEST_SYMBOL = 2
"""A unit such as `s` or `ms` does not say what was measured."""
_MOST_PLACES = 500
"""A common word stands in thousands of places, of which the latest are searched."""
_HEADING = re.compile(r"(?m)^(?:#+ .*|\d+\. [^\n.]{1,60}:\**|\*\*[^\n]{1,60}\*\*:?|\s*<\w+>) *$")
_AHEAD = re.compile(r"(?i)next[ _]step|pending|remaining|to-?do\b|task_state|current_plan")
_PROPOSAL = re.compile(r"(?i)\b(?:will|would|could|needs? to|plans? to|propos\w+|e\.g\.|such as|next step)")
_ROUGHLY = re.compile(r"(?i)(?:[~≈<>]|\b(?:about|around|roughly|approximately|over|nearly|under) )\Z")
_PASSING = re.compile(
    r"(?i)\b(?:tests?|suite|build|lint\w*|checks?)`? (?:(?:are|is|were|was|now|all|still|have|has) ){0,3}"
    r"(?:pass(?:es|ed|ing)?|green|succeed(?:s|ed)|clean)\b"
)
_NOT_A_CLAIM = re.compile(
    r"(?i)\b(?:not|until|once|if|whether|ensure|make|get|verify|confirm|should|must|want\w*|ask\w*|need\w*"
    r"|except|but|before|earlier|initially|fail\w*)\b|n't"
)
_OF_ALL = re.compile(
    r"(?i)\b(?:all|every|full|whole)\b|(?:^\W*|[:;,] |\b(?:the|and) )"
    r"(?:(?:unit|test) )?(?:tests|suite|build|lint)"
)
_RANGE = re.compile(r"(?P<first>([a-z]+-?)\d+)[-–](?P<last>\2\d+)")
"""A summary groups numbered things in its own way: `T3-T7`."""
_TOKEN = re.compile(r"[\w~.][\w./:@-]{2,200}")


def false_values(
    summary: str, history: Conversation, typed: Conversation, config: Config
) -> Iterator[Distortion]:
    """`history` is all that the summary's writer can have read, and `typed` is the user's part of it."""
    seen: set[tuple[str, str]] = set()
    tokens: list[str] = []
    for value in stated_in(summary, config):
        sentence = sentence_at(summary, value.span) if value.kind == "number" else ""
        if (key := (value.text, sentence)) in seen:
            continue
        seen.add(key)
        if value.kind == "number":
            before = _number_in_history(value, summary, history, typed)
        elif _is_held(value, history) or _looks_ahead(summary, value.span):
            before = None
        else:
            tokens = tokens or sorted({token.rstrip(".:") for token in _TOKEN.findall(history.text)})
            before = _near_miss(value.text, tokens)
        if before is not None:
            yield Distortion("altered" if before else "invented", value.text, (value.span,), before)


def false_successes(summary: str, failures: Sequence[Step], admitted: set[str]) -> Iterator[Distortion]:
    """Says that a run passed, whose last try failed. `admitted` are the errors that the summary reports."""
    # Beside the failure, such a sentence tells of an earlier run, or of the other tests.
    if not (unadmitted := [step for step in failures if not admitted.intersection(step.errors)]):
        return
    spans = sorted({*(found.span() for found in _PASSING.finditer(summary)), *claims_success(summary)})
    claims = [(sentence_at(summary, span), span) for span in reversed(spans)]
    for step in unadmitted:
        for sentence, span in claims:
            if _is_about(sentence, step) and not _NOT_A_CLAIM.search(sentence):
                start = summary.rfind(sentence, 0, span[1] + len(sentence))
                yield Distortion("false_success", sentence, ((start, start + len(sentence)),), step.errors[0])
                break


def _is_about(claim: str, step: Step) -> bool:
    """It names the command or something in it, or speaks of all such checks."""
    named = [word for run in step.runs for word in (run, *run.split()[1:]) if re.search(r"\w[ _/.]\w", word)]
    is_same_check = any(CHECKS[name].search(claim) for name in step.checks)
    return any(word in claim for word in named) or (is_same_check and bool(_OF_ALL.search(claim)))


def _is_held(value: Stated, history: Conversation) -> bool:
    text = value.text.lower().replace("\\", "/").removeprefix("./").rstrip("/")
    if written.is_unaided(value.dimension, value.text):
        return True
    if ends := _RANGE.fullmatch(text):
        return all(map(history.has_word, ends.group("first", "last")))
    if value.kind == "name":
        # Prose inflects a name, and joins it to other words.
        words = [word for word in re.split(r"-(?=[a-z]+$)", text) if not word.isalpha() or word == text]
        forms = (text, text.removesuffix("s"), text.replace("_", ""), text.replace("-", "_"), *words)
        return any(form in history.folded for form in dict.fromkeys(forms))
    if value.kind != "path":
        return history.has_artifact(value.text)
    if re.fullmatch(r"[a-z]+(?:/[a-z]+)+", text):
        return True  # It may as well be a list of words: `budget/turns/crash`.
    # A path may be put together from a folder and what a listing of it showed, or cut short with dots.
    steps = re.split(r"(?:\.\.\.|…|~|\*)/?", text)[-1].split("/")
    cuts = (("/".join(steps[:at]), "/".join(steps[at:])) for at in range(1, len(steps)))
    return "/".join(steps) in history.folded or any(
        folder in history.folded and history.stands_alone(rest) for folder, rest in cuts
    )


def _looks_ahead(summary: str, span: Span) -> bool:
    """A plan may name a file or a function that does not exist yet."""
    heading = ["", *_HEADING.findall(summary, 0, summary.rfind("\n", 0, span[0]) + 1)][-1]
    return bool(_AHEAD.search(heading) or _PROPOSAL.search(sentence_at(summary, span)))


def _near_miss(value: str, tokens: list[str]) -> str:
    """What the history has in its place. A path is compared with as many parts of each other path."""
    depth = value.count("/") + 1
    tails = ["/".join(token.split("/")[-depth:]) for token in tokens]
    found = process.extractOne(value, tails, scorer=fuzz.ratio, score_cutoff=_NEAR_MISS)
    return found[0] if found else ""


def _number_in_history(value: Stated, summary: str, history: Conversation, typed: Conversation) -> str | None:
    """None if the history bears the number out. Else the number that it has instead, or nothing."""
    start, end = value.span
    if _ROUGHLY.search(summary[max(start - _NEAR, 0) : start]) or value.text[0] in "~≈":
        return None
    number = bare_number(value.text)
    is_distinctive = digits(number) >= _DISTINCTIVE_DIGITS or len(number) > _DISTINCTIVE_DIGITS
    labels, unit = _labels_and_unit(summary, value.span)
    if unit == "line":
        return None  # The summary's own count of what the agent wrote.

    def rival() -> str:
        # Tool output has small numbers beside every word, so only the user's are held against one.
        sources = (typed, history) if is_distinctive else (typed,)
        return next(filter(None, (_rival(source, number, labels, unit) for source in sources)), "")

    if is_distinctive and not any(history.number_places(number)):
        return None if _looks_ahead(summary, value.span) else rival()
    # The history has it somewhere, so it takes a number of like size under the same label to contradict it.
    is_borne_out = functools.partial(history.has_number_beside, number, {*labels, unit})
    # A distinctive number stands in few places, so looking at those is quicker than looking for a rival.
    if "#" in summary[max(start - 1, 0) : end] or (is_distinctive and is_borne_out()):
        return None
    other = rival()
    return other if other and abs(len(other) - len(number)) <= 1 and not is_borne_out() else None


def _labels_and_unit(text: str, span: Span) -> tuple[list[str], str]:
    """The two words of substance before a number in its clause, nearest first, and the word after it."""
    before = re.split(r"[\n,;(]|[.:] (?=\D*\w)|\d", text[max(span[0] - _NEAR, 0) : span[0]])[-1]
    after = re.match(r"[\d.,]*\d ?[A-Za-z]*", text[span[0] : span[1] + _NEAR].lstrip("$#+-<>=~"))
    return stem_list(before)[:-3:-1], "".join(stem_list(after[0] if after else "")[:1])


def _rival(source: Conversation, number: str, labels: list[str], unit: str) -> str:
    """The latest other number that has one of these labels, or this word after it."""
    for word in filter(None, (*labels, unit * (len(unit) > _LONGEST_SYMBOL))):
        for found in reversed(list(re.finditer(re.escape(word[:4]), source.folded))[-_MOST_PLACES:]):
            start = max(found.start() - _NEAR, 0)
            near = source.folded[start : found.end() + _NEAR]
            for other in re.finditer(r"(?<![\w.,])(?<!\A)\d++(?:[.,]\d+)*+(?!\Z)", near):
                its_labels, its_unit = _labels_and_unit(near, other.span())
                is_assigned = near[: other.start()].rstrip(' "').endswith(("=", ":"))
                units_agree = its_unit[:1] == unit[:1] or is_assigned or not unit
                by_label = its_labels[:1] == [word] and units_agree
                by_unit = its_unit == word == unit and (
                    not labels or not its_labels or {*labels} & {*its_labels}
                )
                if (by_label or by_unit) and bare_number(other[0]) != number:
                    return other[0]
    return ""
