"""Made-up rows in the schemas of the Hub's datasets, and copies of them in the forms that users have."""

import json
import re
import zipfile

from headroom_probes.benchmarks.tiers.sources.named import DATASETS
from headroom_probes.records.model import Reply, ToolCall
from tests.benchmarks.tiers import scripted

FILLER = "The river runs past the old mill, and the town holds a fair each spring. " * 9


def fact(i):
    return f"The keeper of tower {i} is Warden{i}."


def text(i):
    return f"{FILLER}{fact(i)} {FILLER}"


def question(i):
    return f"Who keeps tower {i}?"


def _natural_questions(i):
    words = ["<P>", *text(i).split(), "</P>"]
    span = {"start_token": 0, "end_token": len(words), "start_byte": 0, "end_byte": 9, "candidate_index": 0}
    short = {"start_token": [1], "end_token": [2], "start_byte": [0], "end_byte": [1], "text": [f"Warden{i}"]}
    return {
        "id": str(i),
        "document": {
            "title": "Towers",
            "url": "https://example.com/towers",
            "html": " ".join(words),
            "tokens": {"token": words, "is_html": [word.startswith("<") for word in words]},
        },
        "question": {"text": question(i), "tokens": question(i).split()},
        "annotations": {
            "id": ["a", "b"],
            "long_answer": [dict.fromkeys(span, -1), span],
            "short_answers": [{key: [] for key in short}, short],
            "yes_no_answer": [-1, -1],
        },
    }


def _codesearchnet(i):
    docstring = f"Greets the keeper Warden{i}\n\n    More words."
    body = "".join(f"    step_{step} = walk(tower, {step})\n" for step in range(40))
    code = f'def greet_{i}(tower):\n    """{docstring}\n    """\n{body}    return "{fact(i)}"\n'
    return {
        "repository_name": "example/towers",
        "func_name": f"greet_{i}",
        "whole_func_string": code,
        "language": "python",
        "func_code_string": code,
        "func_documentation_string": docstring,
    }


def _toolbench(i):
    apis = [
        {"category_name": "Data", "tool_name": "Towers", "api_name": name, "api_description": about}
        for name, about in (("Get Keeper", FILLER), ("Get Keeper By Tower", fact(i)), ("Get Fair", FILLER))
    ]
    gold = [["Towers", "Get Keeper By Tower"]]
    return {
        "query_id": i,
        "query": question(i),
        "api_list": json.dumps(apis),
        "relevant_apis": json.dumps(gold),
    }


def _bfcl(i):
    properties = {"tower": {"type": "integer"}, "height": {"type": "float"}}
    parameters = {"type": "dict", "properties": properties, "required": ["tower"]}
    function = {"name": "towers.keeper", "description": fact(i), "parameters": parameters}
    return {
        "id": f"simple_{i}",
        "question": [[{"role": "user", "content": question(i)}]],
        "function": [function],
    }


def bfcl_answer(i):
    return {"id": f"simple_{i}", "ground_truth": [{"towers.keeper": {"tower": [i], "height": ["", 9.5]}}]}


ROWS = {
    "squad": lambda i: {
        "id": f"s{i}",
        "title": "Towers",
        "context": text(i) if i % 12 else FILLER * 2,
        "question": question(i),
        "answers": {"text": [f"Warden{i}"] * bool(i % 12), "answer_start": [len(FILLER)] * bool(i % 12)},
    },
    "hotpotqa": lambda i: {
        "id": f"h{i}",
        "question": question(i),
        "answer": f"Warden{i}",
        "type": "bridge",
        "level": "hard",
        "supporting_facts": {"title": ["Tower"], "sent_id": [0]},
        "context": {"title": ["Mill", "Tower", "Fair"], "sentences": [[FILLER], [fact(i), " So."], [FILLER]]},
    },
    "natural_questions": _natural_questions,
    "triviaqa": lambda i: {
        "question": question(i),
        "question_id": f"t{i}",
        "entity_pages": {"title": ["Towers"], "filename": ["Towers.txt"], "wiki_context": [text(i)]},
        "answer": {"value": f"The Keeper of the Keys {i}", "aliases": [f"Warden{i}"]},
    },
    "msmarco": lambda i: {
        "query": question(i),
        "query_id": i,
        "query_type": "PERSON",
        "answers": [f"It is kept by Warden{i}" if i % 12 else "No Answer Present."],
        "passages": {
            "is_selected": [0, int(bool(i % 12))],
            "passage_text": [FILLER, text(i) if i % 12 else FILLER],
            "url": ["https://example.com/a", "https://example.com/b"],
        },
    },
    "narrativeqa": lambda i: {
        "document": {"id": "d" * 40, "kind": "movie", "text": FILLER, "summary": {"text": text(i)}},
        "question": {"text": question(i), "tokens": question(i).split()},
        "answers": [{"text": f"A man called Warden{i}", "tokens": []}, {"text": "The old man", "tokens": []}],
    },
    "longbench": lambda i: {
        "input": question(i),
        "context": text(i),
        "answers": [f"Warden{i}"],
        "length": 300,
        "dataset": "qasper",
        "language": "en",
        "all_classes": None,
        "_id": f"l{i}",
    },
    "codesearchnet": _codesearchnet,
    "toolbench": _toolbench,
    "bfcl": _bfcl,
    "humaneval": lambda i: {
        "task_id": f"HumanEval/{i}",
        "prompt": f'def keeper():\n    """{text(i)}"""\n',
        "canonical_solution": f"    return 'Warden{i}'\n",
        "test": f"def check(candidate):\n    assert candidate() == 'Warden{i}'\n",
        "entry_point": "keeper",
    },
}


def answer(received):
    """A model that knows a tower's keeper only when it is sent that fact."""
    if scripted.is_judging(received):
        task = json.loads(received.request.messages[-1].text)
        if "towers" in task["references"][0]:
            return json.dumps({"reason": "scripted", "score": 5})
        return scripted.judge(received)
    request = received.request
    asked = next(message.text for message in request.messages if message.role == "user")
    shown = [message.text for message in request.messages if message.role == "tool"]
    found = re.search(r"tower (\d+) is (Warden\d+)", " ".join(shown or [t.definition for t in request.tools]))
    if not found:
        return "unanswerable"
    if not shown:
        return Reply(calls=(ToolCall("c1", "towers_keeper", f'{{"tower": {found[1]}}}'),))
    if "Python function" in asked:
        return f"```python\ndef keeper():\n    return '{found[2]}'\n```"
    return "- Towers: Get Keeper By Tower" if "Which APIs" in asked else f"{found[2]}."


def jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def write_jsonl(folder, name, cases=12):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.jsonl").write_text(jsonl(map(ROWS[name], range(cases))))
    if name == "bfcl":
        (folder / "bfcl_answers.jsonl").write_text(jsonl(map(bfcl_answer, range(cases))))
    return folder


def write_repository(folder, name, cases=12):
    """The dataset as its repository holds it, with a train split that cannot be read and so must not be."""
    import pyarrow
    import pyarrow.parquet

    split, rows = DATASETS[name].split, list(map(ROWS[name], range(cases)))
    folder.mkdir(parents=True)
    if name == "bfcl":
        (folder / "possible_answer").mkdir()
        (folder / split.file).write_text(jsonl(rows))
        (folder / "possible_answer" / split.file).write_text(jsonl(map(bfcl_answer, range(cases))))
    elif name == "longbench":
        with zipfile.ZipFile(folder / "data.zip", "w") as archive:
            archive.writestr("data/qasper.jsonl", jsonl(rows))
    else:
        config = split.config or "plain"
        (folder / config).mkdir()
        table = pyarrow.Table.from_pylist(rows)
        pyarrow.parquet.write_table(table, folder / config / f"{split.split}-00000-of-00001.parquet")
        (folder / config / "train-00000-of-00001.parquet").write_text("never read")
        files = [{"split": each, "path": f"{config}/{each}-*"} for each in ("train", split.split)]
        card = {"configs": [{"config_name": config, "data_files": files}]}
        (folder / "README.md").write_text(f"---\n{json.dumps(card)}\n---\n")
    return folder
