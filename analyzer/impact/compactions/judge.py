"""Judges one compaction."""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from headroom_probes.analyzer.facts.spellings import digits
from headroom_probes.analyzer.impact.compactions import aftermath, owed
from headroom_probes.analyzer.impact.compactions.distortions import false_successes, false_values
from headroom_probes.analyzer.impact.compactions.steps import CHECKS, Step, steps_of
from headroom_probes.analyzer.impact.compactions.texts import Conversation, bare_number, stems
from headroom_probes.analyzer.impact.compactions.values import stated_in
from headroom_probes.analyzer.model.compactions import CALLS_AFTER, OWED, Compaction, OwedFact, Repeat
from headroom_probes.analyzer.model.config import Config
from headroom_probes.analyzer.model.inventory import Use
from headroom_probes.analyzer.model.verdicts import Distortion, Tally
from headroom_probes.records.model import Message

_POINTER = re.compile(
    r"(?i)\b(?:full|complete|whole) (?:conversation )?(?:transcript|history|conversation)\b"
    r"[a-z ]{0,30}:? [`'\"]?((?:[~/]|\w:\\)[^\n`'\"]*?\.(?:jsonl?|md|txt|log))\b"
)
_NOT_THE_WRITERS = re.compile(
    r"(?s:<(system-reminder|session_context)>.*?</\1>"
    r"|(?:If you need specific details from before|continue the conversation from where"
    r"|</state_snapshot>).*)|" + _POINTER.pattern.removeprefix("(?i)"),
    re.IGNORECASE,
)
"""The client puts its own notes around the summary, and may join the user's next message to it."""
_FAILING = re.compile(
    r"(?i)fail|error|conflict|exception|broke|crash|\bnot\b|n't|\bno\b|missing|refus|denied|timed? ?out"
)
_STILL = re.compile(r"(?i)\b(?:failing|fails|still)\b")
_UNMISTAKABLE_DIGITS = 5
"""A number this long needs no subject beside it."""
_RESTATED = 0.6
"""The share of an error's words that a line of the summary must have, if it has none of the error's names."""
_ARGUMENTS_SHOWN = 500


class Sides(NamedTuple):
    history: Sequence[Message]
    summary: Message
    view: Sequence[Message]
    """All that the model had after the compaction: the summary, and what was kept or attached again."""
    later: Sequence[Message]
    """What the conversation went on to add."""
    earlier: Sequence[OwedFact] = ()
    """The verdicts of the compaction before. What that one kept of the user's words is still owed."""
    lacking: Sequence[Use] = ()
    """In a replay, what any later turn used that only the replaced messages held."""


def judge_compaction(
    found: Compaction, sides: Sides, config: Config, count_tokens: Callable[[str], int], *, was_seen: bool
) -> tuple[str, str]:
    """Fills in `found`, and gives the two sides as texts. Unless the model saw the summary, as it does not
    in a replay, its later calls show what it needed, but are no aftermath.
    """
    history, view = Conversation(sides.history), Conversation(sides.view)
    before, after = steps_of(sides.history), steps_of(sides.later)[:CALLS_AFTER]
    again = _add_aftermath(found, before, after, count_tokens) if was_seen and sides.history else None
    if found.unmeasured:
        return history.text, view.text
    failures = owed.open_failures(before)
    uses = list(owed.used_later(history, after, again, config))
    uses += [(owed.from_use(history, use), True) for use in sides.lacking]
    debts = [
        *owed.open_errors(history, failures),
        *owed.edited_files(history, before),
        *owed.said_by_the_user(history, config),
        *(
            replace(fact, spans=history.span_of(fact.text), verdict="lost", reason="dropped")
            for fact in sides.earlier
            if fact.verdict == "retained" and fact.owed in ("user", "edited")
        ),
        *(fact for fact, _ in uses),
    ]
    pointer = _POINTER.search(sides.summary.text)
    found.transcript = pointer[1] if pointer else ""
    facts = _verdicts(_distinct(debts), view, config, recoverable=bool(pointer))
    # A value that the agent came by in some other way, or guessed, was not missed.
    missed = {fact.text for fact, shows in uses if shows}
    facts = [
        each for each in facts if each.owed != "used" or each.verdict == "retained" or each.text in missed
    ]
    admitted = {fact.text for fact in facts if fact.owed == "error" and fact.verdict == "retained"}
    found.distortions = _distortions(sides, history, view, failures, admitted, config)
    if not any(message.role == "user" for message in sides.history):
        # The prompt was not recorded, and whatever the history lacks may have stood in it.
        found.unchecked = sum(each.kind == "invented" for each in found.distortions)
        found.distortions = [each for each in found.distortions if each.kind != "invented"]
    altered = {each.before for each in found.distortions if each.kind == "altered"}
    found.owed = {kind: Tally() for kind in OWED}
    for fact in facts:
        if fact.verdict == "lost" and {fact.text, bare_number(fact.text) * (fact.kind == "number")} & altered:
            fact = replace(fact, reason="altered")
        found.facts.append(fact)
        found.owed[fact.owed].count(fact.verdict)
        found.dimensions[fact.dimension].count(fact.verdict)
    return history.text, view.text


def _add_aftermath(
    found: Compaction, before: list[Step], after: list[Step], count_tokens: Callable[[str], int]
) -> list[bool]:
    """Gives, for each step after the compaction, whether it was a refetch."""

    def repeat(step: Step, error: str = "") -> Repeat:
        call = step.call
        return Repeat(call.id, call.name, call.arguments[:_ARGUMENTS_SHOWN], count_tokens(step.output), error)

    again = aftermath.refetches([*before, *after])
    # A history's first calls have little to repeat, or are the aftermath of the compaction before.
    elsewhere = again[CALLS_AFTER : len(before)]
    found.calls_elsewhere, found.refetched_elsewhere = len(elsewhere), sum(elsewhere)
    found.refetches = [
        repeat(step) for step, is_one in zip(after, again[len(before) :], strict=True) if is_one
    ]
    found.calls_after, found.refetched = len(after), len(found.refetches)
    found.refetched_tokens = sum(each.tokens for each in found.refetches)
    found.mistakes = [repeat(step, step.errors[0]) for step in aftermath.mistakes(before, after)]
    return again[len(before) :]


def _distinct(facts: Iterable[OwedFact]) -> list[OwedFact]:
    """Each value once, for the first reason that it is owed. A number is another fact in each sentence."""
    first: dict[tuple[str, str], OwedFact] = {}
    for fact in facts:
        first.setdefault((fact.text, fact.line * (fact.kind == "number" and fact.owed == "user")), fact)
    # One file may have been edited under its full path, and under a relative one.
    files = [fact.text for fact in first.values() if fact.owed == "edited"]
    twice = {short for short in files if any(long.endswith(f"/{short}") for long in files)}
    return [fact for fact in first.values() if fact.text not in twice]


def _verdicts(
    facts: list[OwedFact], view: Conversation, config: Config, *, recoverable: bool
) -> list[OwedFact]:
    names = Counter(_file_name(fact.text) for fact in facts if fact.owed == "edited")
    # In a list, the line above often names the file that a line is about.
    has_errors = any(fact.kind == "error" for fact in facts)
    lines = itertools.pairwise(["", *view.text.split("\n")] if has_errors else [])
    failing = [f"{above} {line}" for above, line in lines if _FAILING.search(line)]

    def is_kept(fact: OwedFact) -> bool:
        if fact.kind == "error":
            return fact.text in view.text or _restates(fact, failing, config)
        if fact.kind == "number":
            number, subject = bare_number(fact.text), stems(fact.line)
            if digits(number) >= _UNMISTAKABLE_DIGITS or not subject or fact.owed == "used":
                return any(view.number_places(number))
            return view.has_number_beside(number, subject)
        if fact.kind == "name":
            return view.has_word(fact.text)
        # Of two edited files with one name, the name alone gives neither.
        if names[_file_name(fact.text)] > 1:
            return view.has_word("/".join(re.split(r"[/\\]", fact.text)[-2:])) and view.has_artifact(
                fact.text
            )
        return view.has_artifact(fact.text)

    judged = []
    for fact in facts:
        if is_kept(fact):
            fact = replace(
                fact, verdict="retained", reason="verbatim" if fact.text in view.text else "reformatted"
            )
        elif recoverable:
            fact = replace(fact, verdict="recoverable", reason="claimed")
        judged.append(fact)
    return judged


def _file_name(path: str) -> str:
    return re.split(r"[/\\]", path)[-1]


def _restates(error: OwedFact, lines: list[str], config: Config) -> bool:
    """Whether one of the lines, which all speak of failure, tells of this one.

    It has the error's words, one of its names, or its file and a word of it.
    An error with no name is known by the run that gave it.
    """
    named = _names(error.text, config)
    run = error.line.partition(" ")[2]
    checks = [] if named else [words for words in CHECKS.values() if words.search(run)]
    files = [_file_name(value.text) for value in stated_in(error.text, config) if value.kind == "path"]
    named, words = named or _names(run, config), stems(error.text)
    wording = stems(re.sub(r"\S*[/.]\w\S*", "", error.text))
    return any(
        any(name in line for name in named)
        or (any(file in line for file in files) and not wording.isdisjoint(stems(line)))
        or (words and len(words & stems(line)) >= _RESTATED * len(words))
        or (_STILL.search(line) and any(check.search(line) for check in checks))
        for line in lines
    )


def _names(text: str, config: Config) -> list[str]:
    names = (value.text for value in stated_in(text, config) if value.kind == "name")
    return [name for name in names if not name.endswith(("Error", "Exception")) and name[0] != "-"]


def _distortions(
    sides: Sides,
    history: Conversation,
    view: Conversation,
    failures: list[Step],
    admitted: set[str],
    config: Config,
) -> list[Distortion]:
    text = _NOT_THE_WRITERS.sub(lambda found: " " * len(found[0]), sides.summary.text)
    attached = [m for m in sides.view if m != sides.summary and m not in history.starts]
    readable = Conversation(attached, after=history) if attached else history
    users_words = filter(None, map(owed.users_words, readable.messages))
    typed = Conversation([Message("user", words) for words in users_words])
    found = [
        *false_successes(text, failures, admitted),
        *false_values(text, readable, typed, config),
    ]
    offset = view.starts[sides.summary]
    distinct = {(each.text, each.before): each for each in reversed(found)}
    return [
        replace(each, spans=tuple((start + offset, end + offset) for start, end in each.spans))
        for each in reversed(distinct.values())
    ]
