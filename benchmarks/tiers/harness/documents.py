"""Draws a task's cases, and the rows that its few-shot examples come from."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from headroom_probes.benchmarks.tiers.harness.tasks import Task
from headroom_probes.benchmarks.tiers.sources.hub import Split, local_copy, origin, sampled_rows
from headroom_probes.benchmarks.tiers.sources.rows import JsonRow
from headroom_probes.records.errors import ProbesError

_EXAMPLE_POOL = 500
"""More than the whole of MMLU's dev split, so that no subject goes short."""


class Group(NamedTuple):
    """Cases that draw on the same examples: a subject of MMLU, or the whole of any other task."""

    cases: list[JsonRow]
    examples: list[JsonRow]


class Sample(NamedTuple):
    cases: list[JsonRow]
    """Each with its number, from 1, in `case`."""
    groups: list[Group]
    source: str


def draw(task: Task, n: int, data: Path | None, seed: int) -> Sample:
    documents = _documents(task, task.rows, data, seed)
    source = origin(task.rows, data)
    if task.examples is None:
        examples = []
    elif data is None or _has_copy(task.examples, data):
        examples = list(itertools.islice(_documents(task, task.examples, data, seed), _EXAMPLE_POOL))
    else:
        head = list(itertools.islice(documents, 2 * task.shots))
        examples, documents = head[: len(head) // 2], itertools.chain(head[len(head) // 2 :], documents)
        source += f", less {len(examples)} rows used as examples"
    shown = {example["question"] for example in examples}
    # An example that is also the question would give the answer away.
    unseen = (document for document in documents if document["question"] not in shown)
    cases = [case | {"case": str(number)} for number, case in enumerate(itertools.islice(unseen, n), 1)]
    by_subject: defaultdict[str | None, list[JsonRow]] = defaultdict(list)
    for case in cases:
        by_subject[case.get("subject")].append(case)
    groups = []
    for subject, members in by_subject.items():
        same_subject = [example for example in examples if example.get("subject") == subject]
        groups.append(Group(members, same_subject if len(same_subject) >= task.shots else examples))
    return Sample(cases, groups, source)


def _documents(task: Task, split: Split, data: Path | None, seed: int) -> Iterator[JsonRow]:
    for row in sampled_rows(split, data, seed):
        try:
            yield task.document(row)
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise ProbesError(
                f"{origin(split, data)}: a row is not laid out like those of {split.hub_id} ({error})."
            ) from None


def _has_copy(split: Split, data: Path) -> bool:
    try:
        local_copy(split, data)
    except ProbesError:
        return False
    return True
