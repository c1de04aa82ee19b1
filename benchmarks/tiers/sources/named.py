"""The datasets that load by name."""

from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from headroom_probes.analyzer.model.figures import count
from headroom_probes.benchmarks.tiers.cases import EvalCase, EvalSuite
from headroom_probes.benchmarks.tiers.sources import shapes
from headroom_probes.benchmarks.tiers.sources.hub import Split, origin, sampled_rows
from headroom_probes.benchmarks.tiers.sources.rows import JsonRow
from headroom_probes.benchmarks.tiers.sources.tool_outputs import tool_outputs
from headroom_probes.records.errors import ProbesError

LONGEST_CONTEXT = 400_000
"""Characters: about what fits a window of 128,000 tokens. A longer row is left out."""


class Dataset(NamedTuple):
    title: str
    about: str
    split: Split | None = None
    """None for the built-in cases."""
    shape: Callable[[JsonRow], EvalCase] | None = None
    n: int = 100


def _hub(
    shape: Callable[[JsonRow], EvalCase],
    title: str,
    about: str,
    place: tuple[str, str | None, str],
    columns: str,
    *,
    n: int = 100,
    file: str = "",
) -> tuple[str, Dataset]:
    split = Split(shape.__name__, *place, tuple(columns.split()), file)
    return split.name, Dataset(title, about, split, shape, n)


_BFCL = "gorilla-llm/Berkeley-Function-Calling-Leaderboard"
_BFCL_ANSWERS = Split(
    "bfcl_answers", _BFCL, None, "answers", ("id", "ground_truth"), file="possible_answer/BFCL_v3_simple.json"
)

DATASETS = dict(
    [
        ("tool_outputs", Dataset("Tool Outputs", "what an agent's tools return")),
        _hub(
            shapes.squad,
            "SQuAD v2",
            "one paragraph; half have no answer",
            ("rajpurkar/squad_v2", None, "validation"),
            "id context question answers",
        ),
        _hub(
            shapes.hotpotqa,
            "HotpotQA",
            "two of ten paragraphs",
            ("hotpotqa/hotpot_qa", "distractor", "validation"),
            "id question answer context",
        ),
        _hub(
            shapes.natural_questions,
            "Natural Questions",
            "a whole Wikipedia page",
            ("google-research-datasets/natural_questions", "dev", "validation"),
            "id document question annotations",
        ),
        _hub(
            shapes.triviaqa,
            "TriviaQA",
            "trivia, with Wikipedia pages",
            ("mandarjoshi/trivia_qa", "rc.wikipedia", "validation"),
            "question_id question entity_pages answer",
        ),
        _hub(
            shapes.msmarco,
            "MS MARCO",
            "web search results",
            ("microsoft/ms_marco", "v2.1", "validation"),
            "query_id query answers passages",
        ),
        _hub(
            shapes.narrativeqa,
            "NarrativeQA",
            "summaries of stories",
            ("deepmind/narrativeqa", None, "test"),
            "document question answers",
        ),
        _hub(
            shapes.longbench,
            "LongBench",
            "research papers (Qasper)",
            ("zai-org/LongBench", None, "test"),
            "_id input context answers",
            n=50,
            file="data.zip::data/qasper.jsonl",
        ),
        _hub(
            shapes.bfcl,
            "BFCL",
            "function calls",
            (_BFCL, None, "simple"),
            "id question function",
            file="BFCL_v3_simple.json",
        ),
        _hub(
            shapes.toolbench,
            "ToolBench",
            "choosing among APIs",
            ("tuandunghcmut/toolbench-v1", "benchmark", "g1_instruction"),
            "query_id query api_list",
        ),
        _hub(
            shapes.codesearchnet,
            "CodeSearchNet",
            "what a Python function does",
            ("code-search-net/code_search_net", "python", "test"),
            "repository_name func_name func_code_string func_documentation_string",
        ),
        _hub(
            shapes.humaneval,
            "HumanEval",
            "writing a Python function",
            ("openai/openai_humaneval", None, "test"),
            "task_id prompt canonical_solution test entry_point",
            n=164,
        ),
    ]
)


def load_dataset(
    name: str,
    n: int | None = None,
    *,
    seed: int = 0,
    data: Path | None = None,
    note: Callable[[str], object] = lambda notice: None,
) -> tuple[EvalSuite, str]:
    """A seeded sample, and where it came from. `note` is told of rows that were left out."""
    dataset = DATASETS[name]
    n = n or dataset.n
    if dataset.split is None or dataset.shape is None:
        return EvalSuite(name, tool_outputs(n, seed)), "built in"
    cases, too_long = [], 0
    for case in _cases(dataset.split, dataset.shape, data, seed):
        if len(case.context) > LONGEST_CONTEXT:
            too_long += 1
        else:
            cases.append(case)
        if len(cases) == n:
            break
    if too_long:
        note(f"left out: {count(too_long, 'row')} of {dataset.title} over {LONGEST_CONTEXT:,} characters")
    return EvalSuite(name, cases), origin(dataset.split, data)


def _cases(
    split: Split, shape: Callable[[JsonRow], EvalCase], data: Path | None, seed: int
) -> Iterator[EvalCase]:
    rows = sampled_rows(split, data, seed)
    repeats: Counter[str] = Counter()
    for row in _with_answers(rows, data) if shape is shapes.bfcl else rows:
        try:
            case = shape(row)
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            fault = f"it lacks `{error.args[0]}`" if isinstance(error, KeyError) else error
            raise ProbesError(
                f"{origin(split, data)}: a row does not have the layout of {split.hub_id}: {fault}."
            ) from error
        # Some datasets name only the document, which several questions share.
        repeats[case.id] += 1
        yield (
            case
            if repeats[case.id] == 1
            else msgspec.structs.replace(case, id=f"{case.id}#{repeats[case.id]}")
        )


def _with_answers(rows: Iterator[JsonRow], data: Path | None) -> Iterator[JsonRow]:
    answers: dict[str, JsonRow] = {}
    for row in rows:
        if "ground_truth" not in row:
            answers = answers or {answer["id"]: answer for answer in sampled_rows(_BFCL_ANSWERS, data)}
            if row["id"] not in answers:
                raise ProbesError(f"{origin(_BFCL_ANSWERS, data)} has no answer for {row['id']}.")
        yield row | answers.get(row["id"], {})
