"""Matches a message that is said once, with a list of the places that have it."""

import functools
import re
from collections.abc import Iterable, Iterator
from itertools import product, zip_longest
from typing import NamedTuple

from headroom_probes.analyzer.facts.parsed import ParsedText
from headroom_probes.analyzer.facts.values import Value, path_of
from headroom_probes.analyzer.facts.wording import FILLERS, plain_words
from headroom_probes.analyzer.formats.document import Cell
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.limits import (
    LONGEST_CONTEXT,
    LONGEST_LINE,
    MOST_CANDIDATES,
    MOST_CELLS,
)
from headroom_probes.analyzer.matching.matches import Findings, Match, Matches
from headroom_probes.analyzer.matching.nearby.messages import says_all_parts
from headroom_probes.analyzer.matching.terms import name
from headroom_probes.analyzer.model.verdicts import Span

_FILE = r"(?<![\w./\\@-])(?:\./)?([\w./\\@-]{1,300}+(?<=[A-Za-z]))"
_AT_A_PLACE = re.compile(rf"{_FILE}[:(](\d++)(?:[:,](\d++))?\)?:? ?(.++)").fullmatch
_NUMBER = r"L?\d++(?::\d++|(?![ ](?:error|warning|more|time|match|issue)\w*+(?!:)))(?!\w|[.:]\d)"
_NUMBERS = rf"{_NUMBER}(?:,[ ]?{_NUMBER})*+"
_PLACES = re.compile(
    rf"""(?x) (?: (?<![\w./\\@"'`-]) (?:\./)? (?P<file>[\w./\\@-]{{1,300}}\.[A-Za-z]\w{{0,9}}+) (?::\ ?|\ \(?)
                | (?<![\w.]) (?=L\d) | ^(?=\d++:\d) )
    (?:lines?:?\ )? (?P<numbers>{_NUMBERS})
    | \b(?:lines?|at):?\ (?P<more>{_NUMBERS})"""
)
_FILE_BEFORE = re.compile(r'(?:[:(]| enil ,")([\w./\\@-]++)').match
"""Reads the text before a number backwards."""
_LINE = re.compile(r"\S.*")
_ONE_PLACE = re.compile(r"(\d++)(?::(\d++))?")
_A_FILE_ALONE = re.compile(r"[\W_]*?([\w./\\@-]{1,300}\.[A-Za-z]\w{0,9}+):?(?: ++\(\d[^()]*+\):?)?").fullmatch
_LIST_WORDS = "more same identical message error also other line location occurrence time file x"
_OF_A_LIST = FILLERS | frozenset(_LIST_WORDS.split())
"""A line with no other words only lists places, for the message above it."""
_LINE_KEYS, _COLUMN_KEYS = (
    ("line", "row", "linenumber", "lineno", "startline"),
    ("column", "col", "startcolumn"),
)
_STARTS = frozenset(("location", "start", "position", "pos", "loc", "range"))
"""The keys over a record's own place, and not that of its end or its fix."""


class _Place(NamedTuple):
    column: str
    message: str
    span: Span


def match_listed_places(olds: Iterable[Value], alignment: Alignment, matches: Matches) -> Findings:
    """The list stands beside the message or under it.

    `a.py:3: error: unused import` / `a.py:9: error: unused import`
    `a.py:3: error: unused import` / `(1 more with the same message at: a.py:9)`
    """
    places = functools.cache(lambda: _places(alignment))
    for old in olds:
        if old in matches or len(old.text) > LONGEST_LINE or not (found := _AT_A_PLACE(old.text)):
            continue
        file, line, column, message = found.groups("")
        for place in places().get((file, line), [])[:MOST_CANDIDATES]:
            if place.column == column and says_all_parts(place.message, message):
                yield Match(old, "reformatted", place.span)
                break


def match_places_in_text(alignment: Alignment, matches: Matches) -> Findings:
    """A line and a column belong to their file, whichever line that has joined.

    `error: bad type` / `  --> src/a.rs:10:5`, or `File "app/a.py", line 3, in load`
    `error: bad type (src/a.rs:10:5)`, or `app/a.py:3 load`
    """
    places = functools.cache(lambda: _places(alignment))
    for numbers in alignment.original.numbers.values():
        for old, following in zip_longest(numbers[:MOST_CELLS], numbers[1:MOST_CELLS]):
            if not old.cell or (old in matches and following in matches):
                continue
            # `88:23` was read as one number, like a time.
            if not (own := _ONE_PLACE.fullmatch(old.text)):
                continue
            before = old.cell.text[max(old.at - LONGEST_CONTEXT, 0) : old.at]
            if not before.endswith((":", "(", "line ")) or not (file := _FILE_BEFORE(before[::-1])):
                continue
            is_column = following and following.span[0] == old.span[1] + 1
            column = own[2] or (following.text if following and is_column else "")
            for place in places().get((file[1][::-1].removeprefix("./"), own[1]), [])[:MOST_CANDIDATES]:
                if place.column == column or not (place.column or own[2]):
                    found = (old, following) if place.column and not own[2] else (old,)
                    yield from (
                        Match(each, "reformatted", place.span) for each in found if each not in matches
                    )


def match_places_in_fields(alignment: Alignment, matches: Matches) -> Findings:
    """A record's line and column have joined the name of its file.

    `{"file": "src/a.py", "row": 3, "column": 9}`
    `a.py:3:9`
    """
    original = alignment.original
    lines = [old for old in original.all_numbers() if old not in matches and name(old.key) in _LINE_KEYS]
    if not lines:
        return
    places = {
        (file.rpartition("/")[2], line, place.column): (file, place.span)
        for (file, line), each in _places(alignment).items()
        for place in each
    }
    paths: dict[int, list[str]] = {}
    for artifact in original.artifacts:
        paths.setdefault(original.row_of(artifact), []).append(artifact.exact)
    for old in lines:
        row = original.row_of(old)
        is_a_part = any(name(key) in ("fix", "edit", "suggestion") for key in path_of(old))
        if is_a_part or not _STARTS.issuperset(map(name, path_of(old)[_depth(original, row) :])):
            continue
        beside = (each for each in original.numbers[row][:MOST_CELLS] if path_of(each) == path_of(old))
        column = next((each for each in beside if name(each.key) in _COLUMN_KEYS), None)
        own = paths.get(row) or paths.get(original.rows[row].parent, [])
        for path, said in product(own[:MOST_CANDIDATES], (column, None)):
            file, span = places.get(
                (path.rpartition("/")[2], old.text, said.text if said else ""), ("", (0, 0))
            )
            if file and f"/{path}".endswith(f"/{file}"):
                yield from (
                    Match(each, "reformatted", span) for each in (old, said) if each and each not in matches
                )


def place_in(cells: list[Cell]) -> list[str]:
    """A record's line, and its column if it has one."""
    numbers = {name(cell.key): cell.text for cell in reversed(cells) if cell.text.isdigit()}
    line, column = (
        [numbers[key] for key in keys if key in numbers][:1] for keys in (_LINE_KEYS, _COLUMN_KEYS)
    )
    return line and line + column


def _depth(parsed: ParsedText, row: int) -> int:
    """How many keys stand above the fields of the record itself."""
    return min(len(cell.path) for cell in parsed.rows[row].cells[:MOST_CELLS])


def _places(alignment: Alignment) -> dict[tuple[str, str], list[_Place]]:
    """By file and line."""
    found: dict[tuple[str, str], list[_Place]] = {}
    message = heading = ""
    # As it was sent, since a list may be part of a notice.
    for match in _LINE.finditer(alignment.expanded.text):
        line = match[0].rstrip()
        if alone := _A_FILE_ALONE(line[:LONGEST_LINE]):
            heading = alone[1].removeprefix("./")
            continue
        rest = _PLACES.sub(" ", line)[:LONGEST_LINE]
        if any(word not in _OF_A_LIST and not word.strip("x×").isdigit() for word in plain_words(rest)):
            message = rest
        for file, place in _listed(line, heading):
            entry = _Place(place[2] or "", message, match.span())
            found.setdefault((file, place[1]), []).append(entry)
    for file, line, column, span in _in_records(alignment.compressed):
        found.setdefault((file.removeprefix("./"), line), []).append(_Place(column, "", span))
    return found


def _in_records(parsed: ParsedText) -> Iterator[tuple[str, str, str, Span]]:
    """The file, line and column that a record has in one field or in several."""
    files: dict[int, list[Value]] = {}
    for path in parsed.artifacts:
        if path.kind == "path" and path.cell and path.cell.key:
            files.setdefault(path.cell.row, []).append(path)
            if (
                own := _ONE_PLACE.fullmatch(path.cell.text, len(path.text) + 1)
            ) and path.cell.text.startswith(f"{path.text}:"):
                yield path.text, own[1], own[2] or "", path.cell.span()
    for row, (path, *others) in files.items():
        cells = [cell for cell in parsed.rows[row].cells[:MOST_CELLS] if cell.path == path_of(path)]
        if not others and (place := place_in(cells)):
            yield path.text, place[0], "".join(place[1:]), (cells[0].span()[0], cells[-1].span()[1])


def _listed(line: str, file: str) -> Iterator[tuple[str, re.Match[str]]]:
    for run in _PLACES.finditer(line):
        file = run["file"] or file
        yield from ((file, place) for place in _ONE_PLACE.finditer(run["numbers"] or run["more"]))
