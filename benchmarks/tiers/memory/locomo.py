"""Reads LoCoMo (Maharana et al., 2024): long conversations, and questions that name their evidence."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec

from headroom_probes.benchmarks.tiers.sources.rows import json_rows
from headroom_probes.records.errors import ProbesError

NAME, TITLE, ABOUT = "locomo", "LoCoMo", "memory of a long conversation (needs --data)"
DEFAULT_CASES = 100
TIME, UNANSWERABLE = "time", "unanswerable"
CATEGORIES = {1: "several turns", 2: TIME, 3: "outside knowledge", 4: "one fact", 5: UNANSWERABLE}

_FILES = ("locomo10.json", "locomo.json", "locomo.jsonl")
_SESSION = re.compile(r"session_(\d{1,9})")
_TURN_ID = re.compile(r"D:?(\d{1,9}):(\d{1,9})")
"""The published file also has `D8:6; D9:17`, `D:11:26` and `D30:05`."""


class Utterance(NamedTuple):
    """One turn of the conversation."""

    id: str
    role: Literal["user", "assistant"]
    date: str
    speaker: str
    text: str
    picture: str

    def as_text(self) -> str:
        """Each turn carries its date, so that a memory which recalls it alone still can."""
        picture = f" [shares a picture: {self.picture}]" if self.picture else ""
        return f"[{self.date}] {self.speaker}: {self.text}{picture}"


class Question(NamedTuple):
    id: str
    text: str
    answer: str | None
    """None when the conversation does not hold it."""
    category: str
    history: list[Utterance]
    evidence: list[Utterance]
    """Empty unless the file names some turns, and all of them exist."""


class _TurnRow(msgspec.Struct):
    speaker: str
    dia_id: str
    text: str
    blip_caption: str | None = None


class _QuestionRow(msgspec.Struct):
    question: str
    category: Literal[1, 2, 3, 4, 5]
    answer: str | int | float | None = None
    evidence: list[str] = []


class _SampleRow(msgspec.Struct):
    sample_id: str | int
    conversation: dict[str, Any]
    qa: list[_QuestionRow]


def find_file(data: Path | None) -> Path:
    if data is None:
        raise ProbesError(
            "LoCoMo's licence is non-commercial, so it is not downloaded. "
            "Get data/locomo10.json from github.com/snap-research/locomo, and give it with --data."
        )
    if not data.is_dir():
        return data
    if found := next((data / name for name in _FILES if (data / name).exists()), None):
        return found
    raise ProbesError(f"{data} holds no {' or '.join(_FILES)}.")


def read_questions(path: Path) -> list[Question]:
    questions: dict[str, Question] = {}
    for where, row in json_rows(path):
        try:
            for question in _questions(msgspec.convert(row, _SampleRow, strict=False)):
                if questions.setdefault(question.id, question) is not question:
                    raise ValueError("its sample_id is used twice")
        except (msgspec.ValidationError, ValueError) as error:
            raise ProbesError(f"{path}, {where}, does not have LoCoMo's layout: {error}.") from None
    return list(questions.values())


def _questions(sample: _SampleRow) -> Iterator[Question]:
    history = list(_history(sample.conversation))
    if not history:
        raise ValueError("its conversation has no turn in any session_N")
    by_id = {id: turn for turn in history for id in _turn_ids(turn.id)}
    for number, row in enumerate(sample.qa, 1):
        category = CATEGORIES[row.category]
        answer = None if category == UNANSWERABLE else str("" if row.answer is None else row.answer).strip()
        if answer == "":
            raise ValueError(f"question {number} has no answer")
        ids = dict.fromkeys(_turn_ids(" ".join(row.evidence)))
        evidence = [by_id[id] for id in ids] if ids.keys() <= by_id.keys() else []
        yield Question(f"{sample.sample_id}:{number}", row.question, answer, category, history, evidence)


def _history(conversation: dict[str, Any]) -> Iterator[Utterance]:
    sessions = (found for key in conversation if (found := _SESSION.fullmatch(key)))
    first_speaker = conversation.get("speaker_a")
    for session in sorted(sessions, key=lambda found: int(found[1])):
        if not isinstance(date := conversation.get(f"{session[0]}_date_time"), str):
            raise ValueError(f"it lacks {session[0]}_date_time")
        for turn in msgspec.convert(conversation[session[0]], list[_TurnRow]):
            role: Literal["user", "assistant"] = "user" if turn.speaker == first_speaker else "assistant"
            yield Utterance(turn.dia_id, role, date, turn.speaker, turn.text, turn.blip_caption or "")


def _turn_ids(text: str) -> list[tuple[int, int]]:
    return [(int(session), int(turn)) for session, turn in _TURN_ID.findall(text)]
