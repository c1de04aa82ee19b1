"""Saves a run's results as a report card, JSON and a page, and reads the JSON back."""

import json
import os
from pathlib import Path

import msgspec

from headroom_probes.benchmarks.tiers.render.card import report_card
from headroom_probes.benchmarks.tiers.render.page import page
from headroom_probes.benchmarks.tiers.results import SCHEMA, SuiteResult
from headroom_probes.records.errors import ProbesError
from headroom_probes.records.files import Location, parse_json, read_text

_RESULTS = "results.json"


def save_reports(result: SuiteResult, directory: Location) -> dict[str, Path]:
    """Writes `report_card.md`, `results.json` and `report.html`, and gives their paths by format."""
    # The standard library's encoder, since an answer can hold a lone surrogate.
    files = {
        "json": (_RESULTS, json.dumps(msgspec.to_builtins(result), indent=1) + "\n"),
        "markdown": ("report_card.md", report_card(result)),
        "html": ("report.html", page(result)),
    }
    folder = Path(directory)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in files.values():
            # Answers quote their context, which can be a user's own traffic.
            with open(folder / name, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                file.write(text.encode("utf-8", "backslashreplace"))
    except OSError as error:
        raise ProbesError(f"Cannot write to {folder}: {error.strerror}.") from error
    return {form: folder / name for form, (name, _) in files.items()}


def load_results(path: Location) -> SuiteResult:
    """`path` is a `results.json`, or the folder that holds it."""
    path = Path(path, _RESULTS) if Path(path).is_dir() else path
    try:
        data = parse_json(read_text(path))
        schema = data.get("schema") if isinstance(data, dict) else None
        if isinstance(schema, int) and schema > SCHEMA:
            raise ProbesError(f"{path} was written by a newer headroom-probes. Upgrade to read it.")
        return msgspec.convert(data, SuiteResult)
    except ValueError as error:
        raise ProbesError(f"{path} is not the {_RESULTS} of a benchmark run: {error}.") from error
