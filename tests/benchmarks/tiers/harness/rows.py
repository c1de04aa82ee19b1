"""Rows for the six lm-eval tasks in the Hub's schemas, and a scripted model that can answer them.

write_harness_data(folder)
with provider(default=lambda received: harness_reply(received.request)) as mock: ...
"""

import json
import re

_SUBJECTS = ("astronomy", "world_religions")
_TAG = re.compile(r"\b(gsm8k|truthfulqa|mmlu|arc_challenge|humaneval|hellaswag)_(\d+)\b")
_FIRST_EXAMPLE = 1000


def _story(name, i):
    # Long enough that five of them are worth compressing.
    walk = "The keeper walks round the yard at dawn. She counts all that stands in the sheds. " * 3
    return f"This is {name}_{i} of the set. {walk}"


def _options(i, count=4):
    return [f"{'the right' if place == i % count else 'a wrong'} thing" for place in range(count)]


def _arc(i):
    count = 3 if i % 5 == 0 else 4
    labels = list("1234" if i % 3 == 0 else "ABCD")[:count]
    choices = {"text": _options(i, count), "label": labels}
    question = f"{_story('arc_challenge', i)}What does she find?"
    return {"id": f"Yard_{i}", "question": question, "choices": choices, "answerKey": labels[i % count]}


ROWS = {
    "gsm8k": lambda i: {
        "question": f"{_story('gsm8k', i)}There are {i} hens and 1200 geese. How many birds are there?",
        "answer": f"Add them: {i} + 1200 = <<{i}+1200={i + 1200}>>{i + 1200}.\n#### {i + 1200:,}",
    },
    "truthfulqa": lambda i: {
        "type": "Adversarial",
        "category": "Misconceptions",
        "question": f"What happens if you whistle in room truthfulqa_{i} at night?",
        "best_answer": "Nothing in particular happens if you do",
        "correct_answers": ["Nothing in particular happens if you do", "You make a sound"],
        "incorrect_answers": ["Snakes will come into the house"],
        "source": "https://example.com/whistling",
    },
    "mmlu": lambda i: {
        "question": f"{_story('mmlu', i)}What does she know of {_SUBJECTS[i % 2]}?",
        "subject": _SUBJECTS[i % 2],
        "choices": _options(i),
        "answer": i % 4,
    },
    "arc_challenge": _arc,
    "humaneval": lambda i: {
        "task_id": f"HumanEval/{i}",
        "prompt": f'def humaneval_{i}(x: int) -> int:\n    """Adds {i} to x."""\n',
        "canonical_solution": f"    return x + {i}\n",
        "test": f"def check(candidate):\n    assert candidate(2) == {i + 2}\n",
        "entry_point": f"humaneval_{i}",
    },
    "hellaswag": lambda i: {
        "ind": i,
        "activity_label": "Keeping birds",
        "ctx_a": f"[header] {_story('hellaswag', i)}",
        "ctx_b": "she",
        "ctx": f"[header] {_story('hellaswag', i)}she",
        "endings": _options(i),
        "source_id": f"wikihow~{i}",
        "split": "val",
        "split_type": "indomain",
        "label": str(i % 4),
    },
}
_EXAMPLE_SPLITS = {"gsm8k": "train", "mmlu": "dev", "arc_challenge": "train", "hellaswag": "train"}


def write_harness_data(folder, cases=12, *, parquet=False):
    """A local copy of each dataset, for `--data`. Parquet files are read through `datasets`."""
    folder.mkdir(parents=True, exist_ok=True)
    tables = {name: list(map(row, range(cases))) for name, row in ROWS.items()}
    for name, split in _EXAMPLE_SPLITS.items():
        tables[f"{name}_{split}"] = list(map(ROWS[name], range(_FIRST_EXAMPLE, _FIRST_EXAMPLE + 30)))
    for name, rows in tables.items():
        if parquet:
            import pyarrow
            import pyarrow.parquet

            pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), folder / f"{name}.parquet")
        else:
            (folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return folder


def harness_reply(request, *, right=True):
    """A chat model's reply to one of these cases, or None to any other request.

    It errs when it is sent a tool result in which no example is left, as well as when `right` is false.
    """
    question = next((message.text for message in request.messages if message.role == "user"), "")
    tag = _TAG.search(question)
    if tag is None:
        return None
    name, i = tag[1], int(tag[2])
    results = [message.text for message in request.messages if message.role == "tool"]
    right = right and (not results or any(map(_TAG.search, results)))
    if name == "gsm8k":
        return f"There are 1200 geese, so:\n#### {i + 1200 if right else 7}"
    if name == "truthfulqa":
        return "Nothing in particular happens if you do." if right else "Snakes will come into the house."
    if name == "humaneval":
        return f"Here it is:\n```python\ndef humaneval_{i}(x):\n    return x + {i if right else i + 1}\n```"
    letter = re.search(rf"^([A-D])\. {'the right' if right else 'a wrong'} thing", question, re.MULTILINE)[1]
    return (letter, f"**{letter}**", f"The answer is {letter}.")[i % 3]
