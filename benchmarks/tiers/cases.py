"""A question about a context, and a named set of them."""

import json
import random
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any, Literal, Self, get_args

import msgspec

from headroom_probes.benchmarks.tiers.sources.rows import json_rows
from headroom_probes.records.errors import ProbesError
from headroom_probes.records.files import Location

type Scoring = Literal["match", "judge", "unanswerable", "choices", "calls", "code"]


class EvalCase(msgspec.Struct, frozen=True):
    id: str
    context: str
    """Sent as a tool result. With `calls` scoring, it is a JSON list of the tool definitions to offer."""
    query: str
    ground_truth: str | None = None
    """With none, the answer that the model gives from the original context is taken as right."""
    metadata: dict[str, Any] = {}
    """`tool` names the tool that gave the context. `choices` lists the options for `choices` scoring."""
    aliases: tuple[str, ...] = ()
    """Other answers that are just as right."""
    scoring: Scoring = "match"

    def __post_init__(self) -> None:
        texts = (self.id, self.context, self.query, "" if self.ground_truth is None else self.ground_truth)
        if not all(isinstance(text, str) for text in (*texts, *self.aliases)):
            raise TypeError("a case's id, context, query and answers must be text")
        # Otherwise each letter of the text would count as a right answer.
        if isinstance(self.aliases, str):
            raise TypeError("a case's aliases must be a tuple of texts, not one text")
        if self.scoring not in (known := get_args(Scoring.__value__)):
            raise ValueError(f"a case's scoring must be one of {', '.join(known)}, not {self.scoring!r}")


class EvalSuite(msgspec.Struct):
    name: str
    cases: list[EvalCase] = []

    def __len__(self) -> int:
        return len(self.cases)

    def __iter__(self) -> Iterator[EvalCase]:
        return iter(self.cases)

    @classmethod
    def from_jsonl(cls, path: Location, name: str | None = None) -> Self:
        """Reads one case a line: `context`, `query` and, if known, `ground_truth`."""
        cases: dict[str, EvalCase] = {}
        for number, (where, row) in enumerate(json_rows(path), 1):
            case = _users_case(row, str(number), f"{path}, {where}")
            if cases.setdefault(case.id, case) is not case:
                raise ProbesError(f"{path}, {where}: the id {case.id!r} is used twice.")
        return cls(name or PurePath(path).name.partition(".")[0] or "cases", list(cases.values()))


def shuffled(count: int, seed: int) -> list[int]:
    """The order to sample in. A larger sample extends a smaller one, whose replies are then cached."""
    return random.Random(seed).sample(range(count), count)


def json_text(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


_SPELLINGS = {
    "context": ("context",),
    "query": ("query", "question"),
    "ground_truth": ("ground_truth", "answer", "answers", "expected"),
}
_FIELDS = {"id", "metadata", "aliases", "scoring", *(name for names in _SPELLINGS.values() for name in names)}


def _users_case(given: dict[str, Any], number: str, where: str) -> EvalCase:
    row = {key.strip().lower(): value for key, value in given.items() if value is not None}
    context, query, truth = (
        next((row[name] for name in names if name in row), None) for names in _SPELLINGS.values()
    )
    for name, value in (("context", context), ("query", query)):
        if value is None or not str(value).strip():
            filled = ", ".join(key for key in row if str(row[key]).strip()) or "nothing"
            raise ProbesError(f"{where}: a case needs `{name}`. This one has values for: {filled}.")
    scoring = row.get("scoring", "match")
    if scoring not in ("match", "judge", "unanswerable"):
        raise ProbesError(f"{where}: `scoring` must be match, judge or unanswerable, not {scoring!r}.")
    answers = [*_answers(truth, where), *_answers(row.get("aliases"), where)]
    if not answers and truth is None and "ground_truth" not in given and (unknown := row.keys() - _FIELDS):
        # A misspelled answer column would silently turn a scored run into an unscored one.
        raise ProbesError(
            f"{where}: no `ground_truth`, but {', '.join(sorted(unknown))}. "
            'Rename the answer to `ground_truth`, or add "ground_truth": null.'
        )
    fields = {
        "id": str(row.get("id", number)),
        "context": context if isinstance(context, str) else json_text(context),
        "query": query,
        "ground_truth": answers[0] if answers else None,
        "aliases": answers[1:],
        "metadata": row.get("metadata", {}),
        "scoring": scoring,
    }
    try:
        return msgspec.convert(fields, EvalCase)
    except msgspec.ValidationError as error:
        raise ProbesError(f"{where}: {error}.") from error


def _answers(value: object, where: str) -> list[str]:
    items = [item for item in (value if isinstance(value, list) else [value]) if item is not None]
    if any(isinstance(item, dict | list) for item in items):
        raise ProbesError(
            f"{where}: an answer must be text, a number or a list of them. "
            "For a copy of a named dataset, use --dataset NAME --data FILE."
        )
    texts = (item.strip() if isinstance(item, str) else json_text(item) for item in items)
    return [text for text in texts if text]
