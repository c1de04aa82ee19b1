"""Numbers, each with its exact value and its label. Dates, versions and IP addresses count as numbers."""

import re
from collections.abc import Hashable
from decimal import Decimal

from headroom_probes.analyzer.facts.patterns import UNITS
from headroom_probes.analyzer.facts.values import FoundFact, Value, path_of
from headroom_probes.analyzer.formats.document import Cell, Row

_IN_A_NAME = re.compile(r"(?<![\w.])[A-Za-z]\w*+-(?:\w++-)++\Z")
# These two read the text before a number backwards.
_OPERATOR = re.compile(
    r" ?(=[<>!~]|\^(?![^\s\x22'@])|==(?!=)|[≤≥≠≈~]|<(?![<-])|>(?![->=]|[^<>]*+(?<=[\w/])<))"
)
_LABEL = re.compile(
    r"""(?:["']?[ \t]*+([=:：(])[ \t]*+["']?|(?:\*\*|`)?[ \t]*+#?)((?:[\w.-]*[^\W\d])(?![\w]))?"""
)
_NEXT_WORD = re.compile(r"(?:\*\*|`)? ?([^\W\d][\w-]{0,40}+)(?![=:])")
_PACKAGE = re.compile(r"[^\w@]*+(@?[a-z][\w./-]*+@\d++\.\d\S*+)(?: deduped)?").fullmatch
_DEPENDENCIES = ("dependencies",)
_SAME_OPERATOR = {"≤": "<=", "≥": ">=", "≠": "!=", "≈": "~"}
_LOOK_BACK = 48
"""How many characters before a number are read for its label: more than a long key takes."""
_LONGEST_HEX = 19
"""In characters: `0x` and about 64 bits. Anything longer is data, which nobody restates in decimal."""


def read_number(match: re.Match[str], cell: Cell) -> Value | None:
    """The value of a `number` or `compound` match. None if it only ends a name, as in `web-eu-3`."""
    word, start, text = match[0], match.start(), cell.text
    if match.lastgroup == "compound":
        exact = word.lower().removeprefix("v").replace("t", " ")
        if exact.startswith("0x") and len(exact) <= _LONGEST_HEX:
            exact = str(int(exact, 16))
    elif text[start - 1 : start] == "-" and _IN_A_NAME.search(text, max(start - _LOOK_BACK, 0), start):
        return None
    else:
        exact = word if word.isdigit() and "0" < word[0] <= "9" else _exact_number(match)
    return labelled_number(cell, start, match.end(), exact)


def labelled_number(cell: Cell, start: int, end: int, exact: str) -> Value:
    """A number with the operator and words around it: `retries: >=3 times` is `>=3`, with key `retries`."""
    text, key, before = cell.text, "", ""
    if start:
        backwards = text[start - 1 : start - _LOOK_BACK - 1 if start > _LOOK_BACK else None : -1]
        width = 0
        if operator := _OPERATOR.match(backwards):
            sign, width = operator[1][::-1], operator.end()
            exact, start = _SAME_OPERATOR.get(sign, sign) + exact, start - width
        if (label := _LABEL.match(backwards, width)) and label[2]:
            key, before = (label[2][::-1], "") if label[1] and label[1] != "(" else ("", label[2][::-1])
    after = word[1] if (word := _NEXT_WORD.match(text, end)) else ""
    span = cell.source.locate(cell.start + start, cell.start + end)
    key = key if start else cell.key
    return Value("number", text[start:end], exact, span, cell, key, before, after, start)


def number_facts(rows: list[Row], numbers_by_row: dict[int, list[Value]]) -> list[FoundFact]:
    """Each number is a fact of its own, unless its whole line of text is repeated under the same heading.

    A version that is joined to its package, as in `oven@1.5.0`, is one fact wherever it stands. So is the
    version of a dependency in data.
    """
    facts: list[FoundFact] = []
    lines: dict[Hashable, list[FoundFact]] = {}
    versions: dict[Hashable, list[Value]] = {}
    for index, numbers in numbers_by_row.items():
        row = rows[index]
        found: list[FoundFact] = [("numerics", [number]) for number in numbers]
        first = found
        if not row.is_record and row.line:
            heading = row.parent >= 0 and (rows[row.parent].line or row.parent)
            package = "@" in row.line and len(numbers) == 1 and _PACKAGE(row.line)
            first = lines.setdefault(package[1] if package else (row.line, heading, len(numbers)), found)
        elif row.is_data and any(number.key == "version" for number in numbers):
            found = first = _without_copies(numbers, row, versions)
        if first is found:
            facts += found
        else:
            for (_, places), number in zip(first, numbers, strict=True):
                places.append(number)
    return facts


def _without_copies(numbers: list[Value], row: Row, versions: dict[Hashable, list[Value]]) -> list[FoundFact]:
    """The new facts of a row. A dependency's version that `versions` has already joins its places there."""
    names = {cell.path: cell.text for cell in row.cells if cell.key == "name"}
    facts: list[FoundFact] = []
    for number in numbers:
        places, path = [number], path_of(number)
        name = names.get(path) if path[-1:] == _DEPENDENCIES else path[-2:-1] == _DEPENDENCIES and path[-1]
        if name and number.cell and number.key == "version":
            first = versions.setdefault((name, number.cell.text, number.at), places)
            if first is not places:
                first.append(number)
                continue
        facts.append(("numerics", places))
    return facts


def _exact_number(match: re.Match[str]) -> str:
    sign, currency, digits, exponent, unit, spaced = match.group(
        "sign", "currency", "digits", "exponent", "unit", "spaced"
    )
    digits = digits.replace(",", "").replace("_", "")
    if exponent or not digits.isascii():
        digits = format(Decimal(digits + (exponent or "")), "f")
    whole, _, fraction = digits.partition(".")
    fraction = fraction.rstrip("0")
    unit = unit or spaced or ""
    minus = "-" if sign and sign != "+" and (fraction or whole.strip("0")) else ""
    point = "." if fraction else ""
    return f"{minus}{currency or ''}{whole.lstrip('0') or '0'}{point}{fraction}{UNITS.get(unit, unit)}"
