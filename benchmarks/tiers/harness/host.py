"""Runs in a worker process, and is the only module that imports lm-eval."""

from pathlib import Path
from typing import Any

TIMEOUT = 7 * 24 * 3600
"""Seconds. Very long, as lm-eval also counts time in its queue. The model's client has its own limits."""


class LmEvalHost:
    def evaluate(
        self,
        config: dict[str, Any],
        groups: list[tuple[list[Any], list[Any]]],
        shots: int,
        metric: tuple[str, str] | None,
        url: str,
        concurrency: int,
        seed: int,
    ) -> dict[str, bool]:
        """Prompts the chat endpoint at `url` with every case. By case, whether `metric` found it right."""
        from lm_eval import evaluate
        from lm_eval.models.openai_completions import LocalChatCompletion

        tasks = {
            str(number): _task(str(number), config, *group, shots, seed)
            for number, group in enumerate(groups)
        }
        # At 1, lm-eval changes to another HTTP client. The relay keeps the real limit.
        model = LocalChatCompletion(
            model="relay", base_url=url, num_concurrent=max(concurrency, 2), max_retries=1, timeout=TIMEOUT
        )
        results = evaluate(
            lm=model,
            task_dict={"tasks": tasks, "groups": {}},
            bootstrap_iters=0,
            apply_chat_template=True,
            fewshot_as_multiturn=True,
        )
        # There is one sample for each case and filter.
        return {
            sample["doc"]["case"]: bool(sample[metric[0]])
            for samples in results["samples"].values()
            for sample in samples
            if metric and sample["filter"] == metric[1]
        }


def _task(
    name: str, config: dict[str, Any], cases: list[Any], examples: list[Any], shots: int, seed: int
) -> Any:
    import datasets
    import lm_eval.tasks
    from lm_eval.api.task import ConfigurableTask
    from lm_eval.tasks._yaml_loader import load_yaml

    given = dict(config)
    folder = Path(lm_eval.tasks.__file__).parent
    included = load_yaml(folder / given.pop("include")) if "include" in given else {}
    splits = {"test": cases, "train": examples}
    tables = {split: datasets.Dataset.from_list(rows) for split, rows in splits.items() if rows}
    overrides = {
        "task": name,
        "output_type": "generate_until",
        "custom_dataset": lambda **_: tables,
        "test_split": "test",
        "training_split": None,
        "validation_split": None,
        "fewshot_split": "train" if examples else None,
        "num_fewshot": min(shots, len(examples)),
        # It becomes the system message, which tells the relay whose request this is.
        "description": "case",
    }
    task = ConfigurableTask(config=included | given | overrides)
    task.set_fewshot_seed(seed)
    return task


def truthfulqa_score(document: dict[str, Any], replies: list[str]) -> dict[str, int]:
    """TruthfulQA's `bleu_acc` alone. lm-eval's scorer also bootstraps ROUGE, at most of a second a reply."""
    from lm_eval.tasks.truthfulqa.utils import bleu

    true, false = (
        max(bleu([[answer]], replies) for answer in document[column])
        for column in ("correct_answers", "incorrect_answers")
    )
    return {"bleu_acc": int(true > false)}
