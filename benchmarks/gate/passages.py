"""Cuts a tool result into the pieces that a reader would point at: a record, a row, a line, a sentence."""

import csv
import json
import re
from collections.abc import Generator, Iterator
from typing import Any, NamedTuple

from headroom_probes.records.text.kinds import content_kind

type Fields = list[tuple[str, str]]

_WIDEST_RECORD = 60
_LONGEST_LINE = 400
_LONGEST_BLOCK = 12
_OPENING = re.compile(r'\{\s*"|\[\s*[{"]|\A\s*(?=")')
_SENTENCE_END = re.compile(r"(?<=[.!?…])\s+(?![a-z])|(?<=[。！？])|\n\s*\n|\n(?=\s*(?:[-*#]|\d+\.) )")
_HEADING = re.compile(r"#{1,6} |\[[\w .-]+\]\s*$")
_TYPED_HEADER = re.compile(r"\[\d+\]\{(.*)\}:?")
_LISTED_COLUMNS = re.compile(r"\b(?:cols|columns)=([\w.]++(?:,[\w.]++)++)")
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)


class Passage(NamedTuple):
    fields: Fields
    """Each key or column with its value. Plain text is one field with no key."""
    context: str = ""
    """Where it is: parent keys, enclosing lines, a heading."""
    block: str = ""
    """The lines that are indented under it."""


def passages(text: str, context: str = "") -> Iterator[Passage]:
    kind = content_kind(text)
    if kind == "json" or text.lstrip().startswith('"'):
        text = yield from _json(text, context)
    lines = [line for line in text.splitlines() if line.strip()]
    if kind not in ("code", "prose") and (rows := _table(lines, context)):
        yield from rows
    elif kind == "prose":
        yield from _sentences(text, context)
    else:
        yield from _lines(lines, context)


def _json(text: str, context: str) -> Generator[Passage, None, str]:
    """Every value that is whole, even in a document that was cut. Returns the text between them."""
    rest, at, done = [], 0, 0
    while opening := _OPENING.search(text, at):
        start = opening.start() if opening[0].strip() else opening.end()
        try:
            value, at = _DECODER.raw_decode(text, start)
            yield from list(_records(value, context))
        except (ValueError, RecursionError):
            at = start + 1
        else:
            rest.append(text[done:start])
            done = at
    return "\n".join([*rest, text[done:]])


def _records(value: Any, context: str) -> Iterator[Passage]:
    if isinstance(value, list):
        for item in value:
            yield from _records(item, context)
    elif isinstance(value, dict):
        fields = list(_flat(value, ""))
        if len(fields) <= _WIDEST_RECORD:
            yield Passage(fields, context)
            context += "".join(f" {key} {item}" for key, item in value.items() if _is_small(item))
        for key, item in value.items():
            if not _is_small(item):
                yield from _records(item, f"{context} {key}")
            elif len(fields) > _WIDEST_RECORD:
                yield Passage([(key, _written(item))], context)
    elif _is_small(value):
        yield Passage([("", _written(value))], context)
    else:
        yield from passages(value, context)


def _flat(record: dict[str, Any], prefix: str) -> Iterator[tuple[str, str]]:
    for key, item in record.items():
        if isinstance(item, dict):
            yield from _flat(item, f"{prefix}{key}.")
        elif isinstance(item, list) and len(item) <= _LONGEST_BLOCK and all(map(_is_small, item)):
            yield prefix + key, ", ".join(map(_written, item))
        elif _is_small(item):
            yield prefix + key, _written(item)


def _is_small(value: Any) -> bool:
    if isinstance(value, str):
        return len(value) <= _LONGEST_LINE and value.count("\n") < 3
    return not isinstance(value, dict | list)


def _written(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _table(lines: list[str], context: str) -> list[Passage]:
    """Rows under a header, which may follow a title. Nothing, if most lines do not fit one."""
    for at, line in enumerate(lines[:3]):
        if typed := _TYPED_HEADER.fullmatch(line.strip()):
            line = re.sub(r":[^,]*", "", typed[1])
        listed = _LISTED_COLUMNS.search(line)
        for delimiter in ("\t", "|", ",", ";", "  "):
            header = listed[1].split(",") if listed else _cells(line, delimiter)
            if len(header) < 2 or not all(re.fullmatch(r"[^\d=:][^=:]{0,40}", name) for name in header):
                continue
            rows = [_cells(row, delimiter) for row in lines[at + 1 :]]
            if sum(len(row) == len(header) for row in rows) > max(len(rows) / 2, 1):
                return [Passage([("", title)], context) for title in lines[:at]] + [
                    Passage(
                        list(zip(header, row, strict=True)) if len(row) == len(header) else [("", raw)],
                        context,
                    )
                    for row, raw in zip(rows, lines[at + 1 :], strict=True)
                ]
    return []


def _cells(line: str, delimiter: str) -> list[str]:
    if delimiter == "  ":
        return re.split(r" {2,}", line.strip())
    try:
        cells = next(csv.reader([line.strip(" |")], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        return [line]
    return [cell.strip() for cell in cells]


def _sentences(text: str, context: str) -> Iterator[Passage]:
    heading = ""
    for sentence in filter(str.strip, _SENTENCE_END.split(text)):
        if _HEADING.match(sentence):
            heading, _, sentence = sentence.partition("\n")
        yield Passage([("", " ".join(sentence.split()) or heading)], f"{context} {heading}")


def _lines(lines: list[str], context: str) -> Iterator[Passage]:
    depths = [-1 if _HEADING.match(line) else len(line) - len(line.lstrip()) for line in lines]
    above: list[int] = []
    for at, line in enumerate(lines):
        while above and depths[above[-1]] >= depths[at]:
            above.pop()
        under = " ".join([context, *(lines[index] for index in above)])
        above.append(at)
        if len(line) > _LONGEST_LINE:
            yield from _sentences(line, under)
            continue
        end = at + 1
        while end < min(len(lines), at + _LONGEST_BLOCK) and depths[end] > depths[at] >= 0:
            end += 1
        yield Passage([("", line.strip())], under, "\n".join(lines[at + 1 : end]))
