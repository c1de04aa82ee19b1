"""A dataset's rows in a seeded order, from the Hugging Face Hub or from a local copy."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from headroom_probes.benchmarks.tiers.cases import shuffled
from headroom_probes.benchmarks.tiers.sources.rows import JsonRow, json_rows
from headroom_probes.records.errors import MissingExtra, ProbesError
from headroom_probes.records.text.printable import one_line

_SUFFIXES = (".jsonl", ".json", ".jsonl.gz", ".parquet")
_REVISIONS = {
    "allenai/ai2_arc": "210d026faf9955653af8916fad021475a3f00453",
    "cais/mmlu": "c30699e8356da336a370243923dbaf21066bb9fe",
    "openai/gsm8k": "cc7b047b6e5bb11b4f1af84efc572db110a51b3c",
    "openai/openai_humaneval": "7dce6050a7d6d172f3cc5c32aa97f52fa1a2e544",
    "rajpurkar/squad_v2": "3ffb306f725f7d2ce8394bc1873b24868140c412",
    "Rowan/hellaswag": "218ec52e09a7e7462a5400043bb9a69a41d06b76",
    "truthfulqa/truthful_qa": "741b8276f2d1982aa3d5b832d3ee81ed3b896490",
    "tuandunghcmut/toolbench-v1": "36de9b189753ad5de276181974f97df15e8c3202",
}
"""By Hub id, the commit to load, so that a sample stays the same. Other datasets load their latest."""


class Split(NamedTuple):
    name: str
    """What its local copy is called, as `gsm8k` or `gsm8k_train`."""
    hub_id: str
    config: str | None
    split: str
    columns: tuple[str, ...]
    file: str = ""
    """For a repository that `datasets` cannot load, its JSON Lines file: `NAME`, or `ARCHIVE.zip::NAME`."""


def sampled_rows(split: Split, data: Path | None, seed: int = 0) -> Iterator[JsonRow]:
    """Every row, lazily, in the order to sample in. With `data`, the Hub is never asked."""
    copy = local_copy(split, data) if data else None
    rows = _load(split, copy)
    if not len(rows):
        raise ProbesError(f"{copy or split.hub_id} holds no rows.")
    for index in shuffled(len(rows), seed):
        row = rows[index]
        if missing := [column for column in split.columns if column not in row]:
            raise ProbesError(
                f"{copy or split.hub_id}: row {index + 1} lacks `{missing[0]}`, a column of {split.hub_id}."
            )
        yield row


def origin(split: Split, data: Path | None) -> str:
    """Where the rows come from, for the report."""
    if data:
        return str(local_copy(split, data))
    return " ".join(filter(None, (split.hub_id, split.config, split.file or split.split)))


def local_copy(split: Split, data: Path) -> Path:
    """`data` is the copy, or a folder of copies. An extra split, such as `gsm8k_train`, lies beside it."""
    dataset, _, part = split.name.rpartition("_")
    is_extra = part in ("train", "dev", "answers")
    if not data.exists():
        raise ProbesError(f"{data} does not exist.")
    if data.is_file() and not is_extra:
        return data
    if data.is_file():
        folder, name, folders = data.parent, f"{data.name.partition('.')[0]}_{part}", []
    else:
        folder, name = data, split.name
        folders = [data / name, *([data / dataset] if is_extra else [])]
    names = [name, name.removesuffix("_answers") + "_possible_answer"] if part == "answers" else [name]
    for path in (*(folder / (each + suffix) for each in names for suffix in _SUFFIXES), *folders):
        if path.exists():
            return path
    named = data.resolve().name in (split.name, dataset or split.name, split.hub_id.partition("/")[2])
    if data.is_dir() and (named or _is_saved(data)):
        return data
    raise ProbesError(
        f"{folder} has no copy of {split.hub_id}. Save its {split.split} split there as {name}.jsonl."
    )


def _load(split: Split, copy: Path | None) -> Sequence[JsonRow]:
    if copy and copy.is_file() and copy.suffix != ".parquet":
        # Not through `datasets`, which reads an answer such as "2001-09-11" as a timestamp.
        return [row for _, row in json_rows(copy)]
    try:
        import datasets
    except ImportError as error:
        raise MissingExtra.named("bench", f"The dataset {split.name}") from error
    if split.file:
        return _file_rows(split, copy)
    with _loading(split, copy):
        rows: Sequence[JsonRow] = _table(datasets, split, copy)
    return rows


def _table(datasets: Any, split: Split, copy: Path | None) -> Any:
    if copy and copy.is_file():
        return datasets.Dataset.from_parquet(str(copy))
    if copy and _is_saved(copy):
        saved = datasets.load_from_disk(str(copy))
        return saved[split.split] if isinstance(saved, dict) else saved
    revision = None if copy else _REVISIONS.get(split.hub_id)
    builder = datasets.load_dataset_builder(str(copy or split.hub_id), split.config, revision=revision)
    if builder.name == "parquet":
        # Asked for one split, `datasets` still downloads them all: 97 GB for Natural Questions.
        return datasets.Dataset.from_parquet(list(builder.config.data_files[split.split]))
    builder.download_and_prepare()
    return builder.as_dataset(split.split)


def _is_saved(folder: Path) -> bool:
    """Whether `save_to_disk` wrote it."""
    return any((folder / name).exists() for name in ("state.json", "dataset_dict.json"))


def _file_rows(split: Split, copy: Path | None) -> list[JsonRow]:
    from huggingface_hub import hf_hub_download

    name, _, member = split.file.partition("::")
    with _loading(split, copy):
        path = copy / name if copy else hf_hub_download(split.hub_id, name, repo_type="dataset")
    return [row for _, row in json_rows(f"zip://{member}::{path}" if member else path)]


@contextlib.contextmanager
def _loading(split: Split, copy: Path | None) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        # The Hub's client, Arrow and `datasets` each have errors of their own, with no common base.
        reason = one_line(f"{type(error).__name__}: {' '.join(str(error).split())}", 160)
        if copy:
            raise ProbesError(f"Cannot read {copy} as {split.hub_id} ({reason}).") from error
        raise ProbesError(
            f"Cannot load {split.hub_id} from the Hugging Face Hub ({reason}). "
            f"Give --data DIR, with a copy in it named {split.name}.jsonl."
        ) from error
