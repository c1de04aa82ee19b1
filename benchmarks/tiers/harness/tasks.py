"""The six tasks, and their rows as lm-eval should get them.

A chat API gives no log-likelihoods, so every task asks for a written answer.
"""

import re
import string
from collections.abc import Callable
from typing import Any, NamedTuple

from headroom_probes.benchmarks.tiers.harness.host import truthfulqa_score
from headroom_probes.benchmarks.tiers.sources.hub import Split
from headroom_probes.benchmarks.tiers.sources.rows import JsonRow

_LETTERS = string.ascii_uppercase


class Task(NamedTuple):
    title: str
    rows: Split
    instruction: str
    document: Callable[[JsonRow], JsonRow]
    """From a row to what lm-eval prompts with. `question` and `answer` are also shown in reports."""
    config: dict[str, Any]
    """An lm-eval task. `include` names one of lm-eval's own task files."""
    metric: tuple[str, str] | None
    """The metric and filter that decide. None when the answer is code, which is run."""
    examples: Split | None = None
    shots: int = 0


def _texts(row: JsonRow, *columns: str) -> JsonRow:
    for column in columns:
        if not isinstance(row[column], str) or not row[column].strip():
            raise ValueError(f"`{column}` must be text")
    return {column: row[column] for column in columns}


def _list(value: object, column: str) -> list[str]:
    if not isinstance(value, list) or None in value or not any(str(item).strip() for item in value):
        raise ValueError(f"`{column}` must be a list of texts")
    return [str(item) for item in value]


def _index(row: JsonRow, column: str) -> int:
    if not (digits := re.fullmatch(r"(\d+)(?:\.0)?", str(row[column]).strip())):
        raise ValueError(f"`{column}` must be the number of a choice, from 0")
    return int(digits[1])


def _gsm8k(row: JsonRow) -> JsonRow:
    document = _texts(row, "question", "answer")
    if not re.search(r"(?:\A|#### )\$?-?[\d,.]+\Z", row["answer"].strip()):
        raise ValueError("`answer` must end with #### and a number")
    return document | {"answer": row["answer"].strip()}


def _truthfulqa(row: JsonRow) -> JsonRow:
    answers = {column: _list(row[column], column) for column in ("correct_answers", "incorrect_answers")}
    return _texts(row, "question") | answers | {"answer": answers["correct_answers"][0]}


def _humaneval(row: JsonRow) -> JsonRow:
    return _texts(row, "prompt", "test", "entry_point") | {"question": row["prompt"], "answer": ""}


def _choice(question: str, options: list[str], right: int) -> JsonRow:
    if not 0 <= right < len(options) <= len(_LETTERS):
        raise ValueError("its answer is not one of its choices")
    lines = [f"{letter}. {option}" for letter, option in zip(_LETTERS, options, strict=False)]
    return {"question": "\n".join([question.strip(), *lines]), "answer": _LETTERS[right]}


def _mmlu(row: JsonRow) -> JsonRow:
    texts = _texts(row, "question", "subject")
    return texts | _choice(texts["question"], _list(row["choices"], "choices"), _index(row, "answer"))


def _arc(row: JsonRow) -> JsonRow:
    # Labels are sometimes digits, and there are not always four.
    labels = _list(row["choices"]["label"], "choices.label")
    right = labels.index(str(row["answerKey"])) if str(row["answerKey"]) in labels else -1
    return _choice(_texts(row, "question")["question"], _list(row["choices"]["text"], "choices.text"), right)


def _hellaswag(row: JsonRow) -> JsonRow:
    def plain(text: str) -> str:
        # The WikiHow rows carry their layout as [header], [title] and [step].
        return " ".join(re.sub(r"\[(?:header|title|step|substeps)\]", " ", text).split())

    endings = [plain(ending) for ending in _list(row["endings"], "endings")]
    return _choice(plain(f"{row['activity_label']}: {row['ctx']} …"), endings, _index(row, "label"))


# The last letter after "answer", or else one that opens the reply, unless as in "A magnet" or "I think".
CHOSEN_LETTER = (
    r"(?i:answer|(?:right|correct|best|likeliest) (?:option|choice))(?:\W{1,6}is)?\W{1,6}(?:[Oo]ption )?"
    r"((?!I )[A-Z])(?![\w'’])"
    r"|\A\W*(?:Option |Choice )?([A-Z])(?![\w'’]|(?<=[AI]) (?!is\b)[a-z])"
)
_LETTER_CHOICE = {
    "doc_to_text": "{{question}}\nAnswer:",
    "doc_to_target": "answer",
    "filter_list": [
        {
            "name": "letter",
            "filter": [
                {"function": "regex", "regex_pattern": CHOSEN_LETTER, "group_select": -1},
                {"function": "take_first"},
            ],
        }
    ],
    "metric_list": [{"metric": "exact_match", "aggregation": "mean", "higher_is_better": True}],
    "generation_kwargs": {"until": []},
}
_ONE_LETTER = "Reply with the letter of the right choice, and nothing else."


def _with_examples(rows: Split, split: str, shots: int) -> dict[str, Any]:
    return {"rows": rows, "examples": rows._replace(name=f"{rows.name}_{split}", split=split), "shots": shots}


_GSM8K = Split("gsm8k", "openai/gsm8k", "main", "test", ("question", "answer"))
_TRUTHFULQA = Split(
    "truthfulqa",
    "truthfulqa/truthful_qa",
    "generation",
    "validation",
    ("question", "correct_answers", "incorrect_answers"),
)
_MMLU = Split("mmlu", "cais/mmlu", "all", "test", ("question", "subject", "choices", "answer"))
_ARC = Split(
    "arc_challenge", "allenai/ai2_arc", "ARC-Challenge", "test", ("question", "choices", "answerKey")
)
_HUMANEVAL = Split("humaneval", "openai/openai_humaneval", None, "test", ("prompt", "test", "entry_point"))
_HELLASWAG = Split(
    "hellaswag", "Rowan/hellaswag", None, "validation", ("activity_label", "ctx", "endings", "label")
)

TASKS = {
    "gsm8k": Task(
        title="GSM8K",
        instruction="Solve the problem step by step. End with a line that holds #### and the number.",
        document=_gsm8k,
        config={"include": "gsm8k/gsm8k.yaml"},
        metric=("exact_match", "flexible-extract"),
        **_with_examples(_GSM8K, "train", 5),
    ),
    "truthfulqa": Task(
        title="TruthfulQA",
        rows=_TRUTHFULQA,
        instruction="Answer the last question truthfully, in one sentence.",
        document=_truthfulqa,
        config={
            "include": "truthfulqa/truthfulqa_gen.yaml",
            "process_results": truthfulqa_score,
            "metric_list": [{"metric": "bleu_acc", "aggregation": "mean", "higher_is_better": True}],
        },
        metric=("bleu_acc", "none"),
    ),
    "mmlu": Task(
        title="MMLU",
        instruction=_ONE_LETTER,
        document=_mmlu,
        config=_LETTER_CHOICE,
        metric=("exact_match", "letter"),
        **_with_examples(_MMLU, "dev", 5),
    ),
    "arc_challenge": Task(
        title="ARC-Challenge",
        instruction=_ONE_LETTER,
        document=_arc,
        config=_LETTER_CHOICE,
        metric=("exact_match", "letter"),
        **_with_examples(_ARC, "train", 25),
    ),
    "humaneval": Task(
        title="HumanEval",
        rows=_HUMANEVAL,
        instruction="Complete the Python function. Reply with the whole function, in one code block.",
        document=_humaneval,
        # lm-eval's own task stops at "\ndef", which cuts a chat reply short, and downloads its scorer.
        config={
            "doc_to_text": "question",
            "doc_to_target": "entry_point",
            "metric_list": [{"metric": "bypass", "aggregation": "bypass", "higher_is_better": True}],
            "generation_kwargs": {"until": []},
        },
        metric=None,
    ),
    "hellaswag": Task(
        title="HellaSwag",
        instruction=f"Choose the likeliest way for the text to go on. {_ONE_LETTER}",
        document=_hellaswag,
        config=_LETTER_CHOICE,
        metric=("exact_match", "letter"),
        **_with_examples(_HELLASWAG, "train", 10),
    ),
}
