"""Reads a user's own fixtures from TOML, JSON or JSON Lines."""

import json
import re
import tomllib
from collections import Counter
from decimal import Decimal
from pathlib import Path
from typing import Any

from headroom_probes.analyzer.model.keys import check_keys
from headroom_probes.benchmarks.gate.cases import BadFixtures, CompressionCase, CompressionFixtures
from headroom_probes.records.files import Location, is_url, read_text
from headroom_probes.records.text.kinds import content_kind

_KEYS = (*CompressionCase.__struct_fields__, "content_file")
_JSON = re.compile(r"\s*(?:\{|\[\s*[{\]])")
_SPACE = re.compile(r"\s*")


def load_fixtures(path: Location) -> CompressionFixtures:
    """Reads `name`, `version` and a list of `cases`, or in JSON the cases alone."""
    text = read_text(path)
    try:
        # Decimal keeps a number as it was written: 7.50 must not be expected as 7.5.
        document = _from_json(text) if _JSON.match(text) else tomllib.loads(text, parse_float=Decimal)
        check_keys(document, CompressionFixtures.__struct_fields__, "the file")
        tables = document.get("cases")
        if not isinstance(tables, list) or not tables:
            raise BadFixtures("it has no cases. Write each under [[cases]], or as an object in a JSON list.")
        cases = tuple(_case(table, f"case {number}", path) for number, table in enumerate(tables, 1))
        name = str(document.get("name") or Path(path).stem)
        return CompressionFixtures(name, str(document.get("version") or ""), cases)
    except tomllib.TOMLDecodeError as error:
        raise BadFixtures(f"{path} is neither JSON nor valid TOML: {error}.") from None
    except json.JSONDecodeError as error:
        raise BadFixtures(f"{path} is not valid JSON: {error}.") from None
    except RecursionError:
        raise BadFixtures(f"{path} is nested too deeply.") from None
    except (BadFixtures, ValueError) as error:
        raise BadFixtures(f"{path}: {error}") from None


def _from_json(text: str) -> Any:
    decoder = json.JSONDecoder(parse_float=Decimal, object_pairs_hook=_without_repeats)
    values, at = [], 0
    while (space := _SPACE.match(text, at)) and space.end() < len(text):
        value, at = decoder.raw_decode(text, space.end())
        values += value if isinstance(value, list) else [value]
    is_whole = len(values) == 1 and isinstance(values[0], dict) and "question" not in values[0]
    return values[0] if is_whole else {"cases": values}


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for key, times in Counter(key for key, _ in pairs).items():
        if times > 1:
            raise BadFixtures(f"the key {key!r} stands {times} times in one object.")
    return dict(pairs)


def _case(table: Any, where: str, path: Location) -> CompressionCase:
    check_keys(table, _KEYS, where)
    fields = {key: value for key, value in table.items() if value is not None}
    if missing := [key for key in ("id", "question", "expected") if key not in fields]:
        raise BadFixtures(f"{where} has no {missing[0]}.")
    if ("content" in fields) == ("content_file" in fields):
        raise BadFixtures(f"{where} needs either content or content_file.")
    if "content_file" in fields:
        name = str(fields.pop("content_file"))
        beside = f"{str(path).rpartition('/')[0]}/{name}" if is_url(path) else Path(path).parent / name
        fields["content"] = read_text(beside, errors="replace")
    for key in ("id", "expected"):
        if type(fields[key]) in (int, Decimal):
            fields[key] = str(fields[key])
    if isinstance(fields["content"], str):
        fields.setdefault("kind", content_kind(fields["content"]))
    return CompressionCase(**{"kind": "unknown", **fields})
