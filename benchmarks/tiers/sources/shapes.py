"""From one row of each Hub dataset to a case. Nothing in a prompt marks the passage that holds the answer."""

import ast
import json
import textwrap
from typing import Any

import msgspec

from headroom_probes.benchmarks.tiers.cases import EvalCase, Scoring, json_text
from headroom_probes.benchmarks.tiers.scoring.calls import Accepted, as_tool
from headroom_probes.benchmarks.tiers.sources.rows import JsonRow


def squad(row: JsonRow) -> EvalCase:
    return _case(row["id"], row["context"], row["question"], row["answers"]["text"])


def hotpotqa(row: JsonRow) -> EvalCase:
    pages = zip(row["context"]["title"], row["context"]["sentences"], strict=True)
    context = "\n\n".join(f"{title}\n{''.join(sentences)}" for title, sentences in pages)
    return _case(row["id"], context, row["question"], [row["answer"]])


def natural_questions(row: JsonRow) -> EvalCase:
    tokens, notes = row["document"]["tokens"], row["annotations"]

    def text(start: int = 0, end: int | None = None) -> str:
        pairs = zip(tokens["token"][start:end], tokens["is_html"][start:end], strict=True)
        joined = " ".join("\n" if html else token for token, html in pairs)
        return "\n".join(filter(None, map(str.strip, joined.split("\n"))))

    short = [answer for note in notes["short_answers"] for answer in note["text"]]
    short += [("no", "yes")[answer] for answer in notes["yes_no_answer"] if answer >= 0]
    long = [text(s["start_token"], s["end_token"]) for s in notes["long_answer"] if s["start_token"] >= 0]
    return _case(row["id"], text(), row["question"]["text"], short or long, "match" if short else "judge")


def triviaqa(row: JsonRow) -> EvalCase:
    pages = zip(row["entity_pages"]["title"], row["entity_pages"]["wiki_context"], strict=True)
    context = "\n\n".join(f"{title}\n{text}" for title, text in pages)
    answers = [row["answer"]["value"], *row["answer"]["aliases"]]
    return _case(row["question_id"], context, row["question"], answers)


def msmarco(row: JsonRow) -> EvalCase:
    passages = zip(row["passages"]["url"], row["passages"]["passage_text"], strict=True)
    context = json_text([{"url": url, "text": text} for url, text in passages])
    answers = [answer for answer in row["answers"] if answer != "No Answer Present."]
    return _case(row["query_id"], context, row["query"], answers, "judge", tool="search")


def narrativeqa(row: JsonRow) -> EvalCase:
    document, answers = row["document"], [answer["text"] for answer in row["answers"]]
    return _case(document["id"][:12], document["summary"]["text"], row["question"]["text"], answers, "judge")


def longbench(row: JsonRow) -> EvalCase:
    answers = [answer for answer in row["answers"] if answer.lower() != "unanswerable"]
    return _case(row["_id"], row["context"], row["input"] or "Summarize the text.", answers, "judge")


def codesearchnet(row: JsonRow) -> EvalCase:
    summary = row["func_documentation_string"].strip()
    code = _without_docstring(row["func_code_string"], summary)
    name, question = f"{row['repository_name']}:{row['func_name']}", "What does this function do?"
    return _case(name, code, question, [summary.partition("\n\n")[0]], "judge", tool="get_function")


def humaneval(row: JsonRow) -> EvalCase:
    question = f"Complete the Python function `{row['entry_point']}`."
    tests = {"tests": row["test"], "entry_point": row["entry_point"], "tool": "get_function"}
    solution = row["prompt"] + row["canonical_solution"]
    return EvalCase(row["task_id"], row["prompt"], question, solution, tests, scoring="code")


def toolbench(row: JsonRow) -> EvalCase:
    apis = _listed(row["api_list"])
    gold = _listed(row["relevant APIs"] if "relevant APIs" in row else row["relevant_apis"])
    question = f"Which APIs does this request need? Write each as `tool_name: api_name`.\n\n{row['query']}"
    truth = "\n".join(f"{tool}: {api}" for tool, api in gold)
    choices = {"choices": [f"{api['tool_name']}: {api['api_name']}" for api in apis], "tool": "list_apis"}
    return EvalCase(str(row["query_id"]), json_text(apis), question, truth, choices, scoring="choices")


def bfcl(row: JsonRow) -> EvalCase:
    question = "\n\n".join(message["content"] for message in row["question"][0])
    # A wrong layout must show now, and not after the calls were paid for.
    msgspec.convert(row["ground_truth"], list[dict[str, Accepted]])
    for function in row["function"]:
        as_tool(function)
    return EvalCase(
        row["id"], json_text(row["function"]), question, json_text(row["ground_truth"]), scoring="calls"
    )


def _case(
    id: object, context: str, query: str, answers: list[str], scoring: Scoring = "match", **metadata: str
) -> EvalCase:
    """With no answer, the case stays in: the right reply is to decline."""
    if not isinstance(answers, list) or not isinstance(context, str) or not isinstance(query, str):
        raise TypeError("the context and the question must be text, and the answers a list")
    given = list(dict.fromkeys(filter(None, map(str.strip, answers))))
    if not given:
        return EvalCase(str(id), context, query, None, metadata, scoring="unanswerable")
    return EvalCase(str(id), context, query, given[0], metadata, tuple(given[1:]), scoring)


def _listed(value: Any) -> Any:
    return json.loads(value) if isinstance(value, str) else value


def _without_docstring(code: str, docstring: str) -> str:
    """The docstring is the answer."""
    try:
        source = textwrap.dedent(code)
        function = ast.parse(source).body[0]
    except (SyntaxError, IndexError, ValueError):
        function = None
    if isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef) and ast.get_docstring(function):
        return source.replace(ast.get_source_segment(source, function.body[0]) or "", "", 1)
    # Python 2, or another language.
    for line in filter(None, map(str.strip, docstring.splitlines())):
        code = code.replace(line, "", 1)
    return code
