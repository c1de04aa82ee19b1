"""The gate's test cases, and the interfaces for answering and scoring them."""

from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from typing import Protocol

import msgspec

from headroom_probes.analyzer.checks.policy import ALL
from headroom_probes.benchmarks.asking import scoring
from headroom_probes.records.errors import ProbesError


class BadFixtures(ProbesError):
    """The fixtures cannot be used as they stand."""


class CompressionCase(msgspec.Struct, frozen=True):
    """A tool result, and a question that it answers."""

    id: str
    kind: str
    """The floor that it counts towards: `json`, `tabular`, `code`, `prose`, `unknown` or a name of yours."""
    content: str
    question: str
    expected: str
    needs_detail: bool = False
    """No summary should hold the answer, so one that is given without a retrieval counts as a guess."""

    def __post_init__(self) -> None:
        for key in ("id", "kind", "content", "question", "expected"):
            value = getattr(self, key)
            # An empty `expected` is contained in every answer.
            if not isinstance(value, str) or not value.strip():
                raise BadFixtures(f"{key} of the case {self.id!r} must be text, and not empty.")
        if not isinstance(self.needs_detail, bool):
            raise BadFixtures(f"needs_detail of the case {self.id!r} must be true or false.")
        if self.kind == ALL:
            raise BadFixtures(f"the case {self.id!r} has the kind {ALL!r}, which stands for every kind.")


class CompressionFixtures(msgspec.Struct, frozen=True):
    name: str
    version: str
    cases: Sequence[CompressionCase]

    def __post_init__(self) -> None:
        msgspec.structs.force_setattr(self, "cases", tuple(self.cases))
        if not all(isinstance(case, CompressionCase) for case in self.cases):
            raise BadFixtures(f"each case of {self.name!r} must be a CompressionCase.")
        for id, times in Counter(case.id for case in self.cases).items():
            if times > 1:
                raise BadFixtures(f"{times} cases have the id {id!r}. Give each its own.")


type Scorer = Callable[[CompressionCase, str], bool | Awaitable[bool]]


def contains(case: CompressionCase, answer: str) -> bool:
    """The default scorer."""
    return scoring.is_right(answer, case.expected, "contains")


def scorer_at(level: scoring.Level) -> Scorer:
    if level not in scoring.LEVELS:
        raise ProbesError(f"There is no scorer {level!r}. Give a function, or {', '.join(scoring.LEVELS)}.")
    return lambda case, answer: scoring.is_right(answer, case.expected, level)


class Answer(msgspec.Struct, frozen=True):
    text: str
    expanded: Sequence[str] = ()
    """The handles that the solver expanded."""


class Solver(Protocol):
    async def answer(self, case: CompressionCase, content: str, *, handle: str) -> Answer:
        """Answer `case.question` from `content`.

        `handle` is that of the first marker which the compressor left in `content`, or empty.
        """
        ...
