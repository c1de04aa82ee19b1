"""Compares what a compressor's store gives back with what was put in."""

import json
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any

from headroom_probes.records.text.presence import has_token_unescaped
from headroom_probes.records.text.printable import one_line

_NOT_JSON = object()


def round_trip_problems(original: str, compressed: str, retrieved: Mapping[str, str | None]) -> list[str]:
    """Each handle must give the result, or a part of it, and together all that is not shown."""
    value = _parsed(original)
    problems = []
    for handle, text in retrieved.items():
        if text is None:
            problems.append(f"retrieving {handle} found nothing")
        elif text not in original and not _is_part(_parsed(text), text, value):
            problems.append(f"retrieving {handle} gave something that the original does not hold")
    texts = [text for text in retrieved.values() if text is not None]
    if problems or not texts or any(_is_whole(text, original, value) for text in texts):
        return problems
    seen = [compressed, *texts]
    back = {leaf for text in texts for leaf in _leaves(_parsed(text))}
    pieces = original.splitlines() if value is _NOT_JSON else dict.fromkeys(_leaves(value))
    missing = [
        piece
        for piece in pieces
        if piece not in back and not any(has_token_unescaped(text, piece) for text in seen)
    ]
    if missing:
        example = one_line(missing[0], 60)
        return [f"{len(missing)} values are neither shown nor given back by retrieval, such as {example}"]
    return []


def _parsed(text: str) -> Any:
    try:
        return json.loads(text, parse_float=Decimal)
    except (ValueError, RecursionError):
        return _NOT_JSON


def _is_whole(text: str, original: str, value: Any) -> bool:
    return text == original or (value is not _NOT_JSON and _parsed(text) == value)


def _is_part(part: Any, text: str, whole: Any) -> bool:
    """Whether it is a value within `whole`, or some of the items of an array within it."""
    for node in _nodes(whole):
        if node is not _NOT_JSON and node in (part, text):
            return True
        if isinstance(node, list) and isinstance(part, list) and all(item in node for item in part):
            return True
    return False


def _nodes(value: Any) -> Iterator[Any]:
    yield value
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _nodes(item)


def _leaves(value: Any) -> Iterator[str]:
    """Strings and numbers. Tables spell true, false and null in too many ways to look for them."""
    for node in _nodes(value):
        if isinstance(node, str | int | Decimal) and not isinstance(node, bool):
            yield str(node)
