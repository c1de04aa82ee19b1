"""BFCL's functions as tools, and its exact check of the calls that a model makes."""

import json
import re
from collections.abc import Sequence
from typing import Any

from headroom_probes.records.model import Tool, ToolCall

type Schema = dict[str, Any]
type Accepted = dict[str, list[Any]]
"""By parameter, the values that are right. An empty string among them means that it may be left out."""

_JSON_TYPES = {"dict": "object", "float": "number", "tuple": "array", "any": "string"}
_PYTHON_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "float": (float, int),
    "boolean": (bool,),
    "array": (list,),
    "tuple": (list,),
    "dict": (dict,),
}


def wire_name(name: str) -> str:
    """Providers refuse the dots that many of BFCL's names hold."""
    return re.sub(r"[^a-zA-Z0-9_-]", "_", name)[:64]


def as_tool(function: Schema) -> Tool:
    name = wire_name(function["name"])
    definition = {
        "name": name,
        "description": function.get("description", ""),
        "parameters": _json_schema(function["parameters"]),
    }
    return Tool(name, json.dumps(definition, ensure_ascii=False, separators=(",", ":")))


def calls_match(calls: Sequence[ToolCall], truth: list[dict[str, Accepted]], functions: list[Schema]) -> bool:
    """Whether each expected call was made exactly once, in any order."""
    if len(calls) != len(truth):
        return False
    schemas = {function["name"]: function["parameters"] for function in functions}
    fits = [
        [
            index
            for index, call in enumerate(calls)
            if call.name == wire_name(name) and _arguments_match(call, accepted, schemas.get(name, {}))
        ]
        for expected in truth
        for name, accepted in expected.items()
    ]
    return _assignable(fits, frozenset())


def _assignable(fits: list[list[int]], taken: frozenset[int]) -> bool:
    return not fits or any(_assignable(fits[1:], taken | {index}) for index in fits[0] if index not in taken)


def _json_schema(schema: Schema) -> Schema:
    mapped = dict(schema)
    if isinstance(kind := schema.get("type"), str):
        mapped["type"] = _JSON_TYPES.get(kind, kind)
    if isinstance(schema.get("properties"), dict):
        mapped["properties"] = {name: _json_schema(part) for name, part in schema["properties"].items()}
    if mapped.get("type") == "array":
        items = schema.get("items")
        mapped["items"] = _json_schema(items) if isinstance(items, dict) else {}
    return mapped


def _arguments_match(call: ToolCall, accepted: Accepted, schema: Schema) -> bool:
    try:
        arguments = json.loads(call.arguments)
    except ValueError:
        return False
    properties = schema.get("properties", {})
    return (
        isinstance(arguments, dict)
        and set(schema.get("required", ())) <= arguments.keys() <= properties.keys()
        and _fields_match(arguments, accepted)
        and all(_typed(value, properties[name], accepted[name]) for name, value in arguments.items())
    )


def _fields_match(given: dict[str, Any], accepted: Accepted) -> bool:
    return given.keys() <= accepted.keys() and all(
        any(_equal(given[name], value) for value in values) if name in given else "" in values
        for name, values in accepted.items()
    )


def _typed(value: Any, schema: Schema, accepted: list[Any]) -> bool:
    allowed = _PYTHON_TYPES.get(schema.get("type", ""))
    # Some answers name a variable, or are null, where the schema asks for another type.
    return allowed is None or type(value) in (*allowed, *(type(other) for other in accepted if other != ""))


def _equal(given: Any, wanted: Any) -> bool:
    if isinstance(wanted, str):
        return isinstance(given, str) and _plain(given) == _plain(wanted)
    if isinstance(wanted, list):
        return isinstance(given, list) and len(given) == len(wanted) and all(map(_equal, given, wanted))
    if isinstance(wanted, dict):
        listed = {key: value if isinstance(value, list) else [value] for key, value in wanted.items()}
        return isinstance(given, dict) and _fields_match(given, listed)
    return bool(given == wanted) and isinstance(given, bool) == isinstance(wanted, bool)


def _plain(text: str) -> str:
    return re.sub(r"[ ,./\-_*^]", "", text).lower().replace("'", '"')
