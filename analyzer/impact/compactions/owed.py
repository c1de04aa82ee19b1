"""What a summary owes. It is meant to drop nearly everything, so only these are held against it."""

import re
from collections.abc import Iterator, Sequence

from headroom_probes.analyzer.facts.spellings import has_name
from headroom_probes.analyzer.facts.values import is_within
from headroom_probes.analyzer.facts.wording import is_code
from headroom_probes.analyzer.impact import written
from headroom_probes.analyzer.impact.compactions.steps import Step
from headroom_probes.analyzer.impact.compactions.texts import Conversation, bare_number, sentence_at
from headroom_probes.analyzer.impact.compactions.values import stated_in
from headroom_probes.analyzer.model.compactions import OwedFact
from headroom_probes.analyzer.model.config import Config
from headroom_probes.analyzer.model.inventory import Use
from headroom_probes.records.markers.summaries import is_summary
from headroom_probes.records.model import Message

_ADDED_BY_THE_CLIENT = re.compile(
    r"""(?xs) <( system-reminder | environment_\w++ | \w+_context | (?:local-)?command-(?!args)[\w-]++
               | user_instructions | task-notification | subagent_notification | turn_aborted | skill
               | ide_\w++ | bash-std\w++ | teammate-message )\b .*? (?: </\1> | \Z )
    | \A (?: \#\ AGENTS\.md | Base\ directory\ for\ this\ skill | Caveat: | \[Request\ interrupted | \[Image
           | Message\ Type: | Task\ name:
           | Called\ the\ \w++\ tool | Result\ of\ calling | (?:/|\w:\\)\S++\n ) .*
    | If\ you\ need\ specific\ details\ from\ before [^\n]*+"""
)
"""Clients send their own notes, and the files that they attach, in the user's name."""
_FENCED = re.compile(r"(?ms)^ *```(\w*+)\n(.*?)^ *```")
_NOT_CODE = ("", "bash", "console", "env", "ini", "json", "log", "sh", "shell", "text", "toml", "yaml", "yml")
_LONGEST_LINE = 300


def users_words(message: Message) -> str:
    """What the user typed or pasted, with all else blanked."""
    if message.role != "user" or is_summary(message):
        return ""
    return _ADDED_BY_THE_CLIENT.sub(lambda found: "\n" * len(found[0]), message.text)


def said_by_the_user(history: Conversation, config: Config) -> Iterator[OwedFact]:
    """Short messages first: a value that was typed matters more than one in a pasted log or plan."""
    typed = [(users_words(message), start) for message, start in history.starts.items()]
    typed = [(text, start) for text, start in typed if text.strip()]
    for text, offset in sorted(typed, key=lambda each: len(each[0].strip())):
        fenced = _FENCED.finditer(text)
        samples = [block.span() for block in fenced if _is_code(block[1], block[2])]
        for dimension, kind, value, (start, end) in stated_in(text, config):
            # The variables of a code sample are its own business.
            if dimension != "artifacts" and is_within((start, end), samples):
                continue
            if dimension == "numerics" or not written.is_unaided(dimension, value):
                yield OwedFact(
                    owed="user",
                    dimension=dimension,
                    kind=kind,
                    text=value,
                    spans=((offset + start, offset + end),),
                    line=sentence_at(text, (start, end)),
                )


def edited_files(history: Conversation, steps: Sequence[Step]) -> Iterator[OwedFact]:
    for at, step in enumerate(steps):
        for file in step.edited:
            name = re.split(r"[/\\]", file)[-1]
            removals = (later.command for later in steps[at:] if name in later.command)
            if not any(re.search(rf"\brm [^|;&\n]*{re.escape(name)}", command) for command in removals):
                spans, line = history.span_of(file), f"{step.call.name} {file}"
                yield OwedFact(
                    owed="edited", dimension="artifacts", kind="path", text=file, spans=spans, line=line
                )


def open_failures(steps: Sequence[Step]) -> list[Step]:
    """The failed runs that nothing later repeated or put right."""
    failed: list[tuple[Step, int]] = []
    edits = 0
    for step in steps:
        edits += bool(step.edited)
        if step.was_stopped:
            continue
        failed = [(old, then) for old, then in failed if not _settles(step, old, edited=edits > then)]
        # A look that found nothing, or an edit that did not apply, leaves nothing broken.
        if step.errors and (step.runs or not (step.command or step.file or _is_misuse(step))):
            failed.append((step, edits))
    return [step for step, _ in failed]


def open_errors(history: Conversation, failures: Sequence[Step]) -> Iterator[OwedFact]:
    for step in failures:
        for error in step.errors:
            yield OwedFact(
                owed="error",
                dimension="errors",
                kind="error",
                text=error[:_LONGEST_LINE],
                spans=history.span_of(error[:_LONGEST_LINE], step.result),
                line=step.said[:_LONGEST_LINE],
            )


def used_later(
    history: Conversation, steps: Sequence[Step], refetched: Sequence[bool] | None, config: Config
) -> Iterator[tuple[OwedFact, bool]]:
    """The values of the history that later calls were made with, and whether the summary's lack would show.

    It shows if the agent first had to fetch the value again. `refetched` is None if it still had the history.
    """
    for at, step in enumerate(steps):
        # The text of an edit is the file's own, and a description is prose.
        for piece in (p for p in step.pieces if p.text in (step.file, step.command) or _is_short(p, step)):
            for dimension, kind, value, _ in stated_in(piece.text.partition("\n")[0], config):
                if (
                    written.is_unaided(dimension, value)
                    or value.startswith("--")
                    or not history.has_word(value)
                ):
                    continue
                if dimension == "numerics" and written.is_position(bare_number(value), piece):
                    continue
                source = next((n for n in range(at) if has_name(steps[n].output, value)), None)
                shows = source is None if refetched is None else source is not None and refetched[source]
                spans, line = history.span_of(value), step.said[:_LONGEST_LINE]
                fact = OwedFact(
                    owed="used", dimension=dimension, kind=kind, text=value, spans=spans, line=line
                )
                yield fact, shows


def from_use(history: Conversation, use: Use) -> OwedFact:
    return OwedFact(
        owed="used",
        dimension=use.dimension,
        kind={"numerics": "number", "names": "name", "artifacts": "path"}.get(use.dimension, "line"),
        text=use.value,
        spans=history.span_of(use.value),
        line=f"{use.used_by} {use.used_in}"[:_LONGEST_LINE],
    )


def _is_code(language: str, block: str) -> bool:
    """Settings, commands and logs are not."""
    lines = block.splitlines()
    return language not in _NOT_CODE or (
        not language and 2 * sum(map(bool, map(is_code, lines))) > len(lines)
    )


def _is_short(piece: written.Piece, step: Step) -> bool:
    return not step.edited and "\n" not in piece.text and piece.text.count(" ") < 3


def _is_misuse(step: Step) -> bool:
    return step.result.text.startswith("<tool_use_error>")


def _settles(new: Step, old: Step, *, edited: bool) -> bool:
    """Whether `new` is a later try at what `old` failed to do."""
    if not old.runs:
        return new.call.name == old.call.name
    if set(old.runs) <= set(new.runs):
        return True
    if old.checks:
        # With no edit between them, other tests that pass say nothing of those that failed.
        return bool(old.checks & new.checks or ("test" in new.checks and "build" in old.checks)) and (
            edited or any(run in other for run in new.runs for other in old.runs)
        )
    return not {run.split()[0] for run in old.runs}.isdisjoint(run.split()[0] for run in new.runs)
