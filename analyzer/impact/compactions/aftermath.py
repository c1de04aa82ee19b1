"""Finds the calls that fetched again what the agent had already seen, and the mistakes that it made again."""

import re
from collections.abc import Iterator, Sequence

from headroom_probes.analyzer.impact.compactions.steps import Step

_REMINDER = re.compile(r"<system-reminder>.*?</system-reminder>", re.DOTALL)
# It starts with a line feed, since a search can skip to that and cannot skip to `^`.
_NOT_CONTENT = re.compile(
    r"\n(?:(?:Chunk ID|Wall time|Process exited|Exit code|Original token count|Process Group PGID|Output:$).*"
    r"|[\w./-]+\.\w++[:-]\d++[\t→:-]| *+\d++[\t→:-])",
    re.MULTILINE,
)
"""Line numbers, and what clients put around a result, which differs in each call or is the same in all."""
_LEAST_CONTENT = 40
"""Characters. A shorter result, such as `No matches found`, is the same by chance."""
_BOOKKEEPING = re.compile(r"(?i)todo|plan|task(?:create|update)")


def refetches(steps: Sequence[Step]) -> list[bool]:
    """For each step, whether every line of its result had been in an earlier result, and is unchanged."""
    seen: dict[str, int] = {}
    last_edit, stale = -1, set[str]()
    found = []
    for at, step in enumerate(steps):
        content = _NOT_CONTENT.sub("\n", "\n" + _REMINDER.sub("", step.output))
        lines = set(filter(None, map(str.strip, content.split("\n"))))
        is_fetch = not (step.edited or step.result.is_error or _BOOKKEEPING.search(step.call.name))
        # Running something again after an edit checks the edit, even if it prints the same.
        since = last_edit if step.runs else -1
        found.append(
            is_fetch
            and step.file not in stale
            and sum(map(len, lines)) >= _LEAST_CONTENT
            and all(seen.get(line, -1) > since for line in lines)
        )
        seen.update(dict.fromkeys(lines, at))
        stale.discard(step.file)
        stale.update(step.edited)
        last_edit = at if step.edited else last_edit
    return found


def mistakes(before: Sequence[Step], after: Sequence[Step]) -> Iterator[Step]:
    """The calls that failed just as one had before the compaction. Running a failing check again is none."""

    def fault(step: Step) -> tuple[object, ...]:
        return step.call.name, step.runs[:1] or step.command or step.file, step.errors[0]

    old = [fault(step) for step in before if step.errors]
    for step in after:
        if step.errors and fault(step) in old and (not step.checks or _never_started(step)):
            yield step


def _never_started(step: Step) -> bool:
    return bool(
        re.search(r"(?i)not found|no such file|unknown (?:option|flag)|no module named", step.errors[0])
    )
