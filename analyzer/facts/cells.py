"""Finds the numbers and artifacts of a cell. One scan finds both, so the digits of a path are no number."""

import re
from collections.abc import Iterable

from headroom_probes.analyzer.facts.artifacts import QUOTED, classify, exact_path, is_base64, is_lone_path
from headroom_probes.analyzer.facts.numbers import labelled_number, read_number
from headroom_probes.analyzer.facts.patterns import MAY_HOLD_A_VALUE, VALUE
from headroom_probes.analyzer.facts.values import Value
from headroom_probes.analyzer.formats.document import Cell

_URL_IN_A_LIST = re.compile(r"[,(\[]([a-z]{2,20}://[^,]++)")
_IMPORT = re.compile(r"import [\w.]++$|.{0,200}?\bfrom [\w.]++ import ")
_IN_A_POD_NAME = re.compile(r"(?<=[a-z\d]-)[0-9a-f]{8,10}-[a-z\d]{5}(?![\w-])")
"""The hash in `api-7d9f8b6c5d-x2k4p` is no fact of its own: the whole name is."""
_PRODUCT = (
    r"(?i:node|next|nuxt|nest|vue|react|angular|ember|backbone|express|three|d3|chart|moment)\.js\b(?![:.]\w)"
)
_PRODUCT_IN_PROSE = re.compile(
    rf"(?<=[A-Za-z]{{2}} |[a-z], ){_PRODUCT}|{_PRODUCT},? (?:[A-Za-z]|\d++[.+ ]|\d\d$)"
)
"""These are named like files. Beside a word or a version, they are the product."""
_SHORTEST_URL = 8
"""If no more than this follows a URL in its token, it is punctuation and not another URL."""


def values_of(cells: Iterable[Cell]) -> list[Value]:
    """In order."""
    found: list[Value] = []
    may_hold_a_value = MAY_HOLD_A_VALUE.search
    paths: dict[str, str] = {}
    """Cells that are one path, with its exact form. A search names its file again on every line."""
    for cell in cells:
        text, role = cell.text, cell.role
        if role == "gutter":
            continue
        if cell.folder or (role != "text" and " " in text and is_lone_path(text)):
            found.append(Value("path", text, exact_path(cell.folder + text), cell.span(), cell))
        elif text.isdigit() and text.isascii():
            found.append(Value("number", text, text.lstrip("0") or "0", cell.span(), cell, cell.key))
        elif role == "name" and text in paths:
            found.append(Value("path", text, paths[text], cell.span(), cell))
        elif first := may_hold_a_value(text):
            after_paths = _quoted_paths(cell, found) if " " in text else 0
            _scan(cell, after_paths or text.rfind(" ", 0, first.start()) + 1, len(text), found)
            if role == "name" and found and (found[-1].kind, found[-1].text) == ("path", text):
                paths[text] = found[-1].exact
    return found


def _quoted_paths(cell: Cell, into: list[Value]) -> int:
    """Adds the values up to the last path that has spaces and quotes. Returns where that ends, or 0."""
    text, start = cell.text, 0
    for quoted in QUOTED.finditer(text) if "/" in text or "\\" in text else ():
        if is_lone_path(quoted[2]):
            _scan(cell, start, quoted.start(), into)
            span = cell.source.locate(cell.start + quoted.start(2), cell.start + quoted.end(2))
            into.append(Value("path", quoted[2], exact_path(quoted[2]), span, cell))
            start = quoted.end()
    return start


def _scan(cell: Cell, start: int, end: int, into: list[Value], *, in_url: bool = False) -> None:
    text = cell.text
    for match in VALUE.finditer(text, start, end):
        group, start = match.lastgroup or "", match.start()
        if group in ("number", "compound"):
            if number := read_number(match, cell):
                into.append(number)
            continue
        if group == "name" and text.endswith(("from ", "import "), 0, start) and _IMPORT.match(text):
            continue
        if group == "name" and _PRODUCT_IN_PROSE.match(text, start):
            continue
        if group == "hash" and _IN_A_POD_NAME.match(text, start):
            continue
        kind, word, exact = classify(group, match[0])
        stop = start + len(word)
        if kind == "number":
            into.append(labelled_number(cell, start, stop, exact))
        elif kind:
            span = cell.source.locate(cell.start + start, cell.start + stop)
            into.append(Value(kind, word, exact, span, cell))
        else:
            _scan_parts(cell, start, match[0], into)
        if kind == "url" and match.end() - stop > _SHORTEST_URL and word.count("://") == 1 and not in_url:
            for rest in _URL_IN_A_LIST.finditer(text, stop, match.end()):
                _scan(cell, *rest.span(1), into, in_url=True)


def _scan_parts(cell: Cell, start: int, word: str, into: list[Value]) -> None:
    """What looked like a path and is none, such as `pods/7f3a9c2e1` or `12/s`, may still hold values."""
    if "/" in word and any(map(str.isdigit, word)) and not is_base64(word):
        for part in word.split("/"):
            _scan(cell, start, start + len(part), into)
            start += len(part) + 1
