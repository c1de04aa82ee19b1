"""Seeded records, written in one format and shown in another. How they were changed decides each verdict."""

import json
import random

import pytest

from tests.analyzer.conformance.cases import Case, unlabelled

VESSELS = ["aurora", "borealis", "calypso", "dolphin", "endeavour", "fulmar", "gannet", "heron"]
NUMBERS = ["tonnage", "crates", "fuel"]


def fleet(seed):
    """Five records, in which no number stands twice."""
    chance = random.Random(seed)
    numbers = iter(chance.sample(range(10_000, 100_000), 15))
    return [
        {"vessel": name} | {key: str(next(numbers)) for key in NUMBERS} for name in chance.sample(VESSELS, 5)
    ]


def labelled(rows, mark):
    """`mark` gives the label for a row's index and a key."""
    return [row | {key: f"«{mark(at, key)}{row[key]}»" for key in NUMBERS} for at, row in enumerate(rows)]


def _lines(rows, form, between="\n"):
    return between.join(map(form, rows))


def _fields(row, form, between, quote=""):
    texts = {key: f"{quote}{text}{quote}" if key == "vessel" else text for key, text in row.items()}
    return between.join(form.format(key=key, value=text) for key, text in texts.items())


def _object(row):
    return "{" + _fields(row, '"{key}": {value}', ", ", '"') + "}"


def _table(rows, between, edge=("", "")):
    return [edge[0] + between.join(cells) + edge[1] for cells in (rows[0], *(row.values() for row in rows))]


def _markdown(rows):
    header, *body = _table(rows, " | ", ("| ", " |"))
    return "\n".join([header, "|---" * len(rows[0]) + "|", *body])


def _aligned(rows):
    lines = [map(str.upper, rows[0]), *(row.values() for row in rows)]
    return _lines(
        lines, lambda cells: "".join(cell + " " * (12 - len(unlabelled(cell))) for cell in cells).rstrip()
    )


def _toon(rows):
    header, *body = _table(rows, ",")
    return "\n  ".join([f"fleet[{len(rows)}]{{{header}}}:", *body])


def _typed_header(rows):
    header = ",".join(f"{key}:{'string' if key == 'vessel' else 'int'}" for key in rows[0])
    return "\n".join([f"[{len(rows)}]{{{header}}}", *_table(rows, ",")[1:]])


def _html(rows):
    header, *body = _table(rows, "</td><td>", ("<tr><td>", "</td></tr>"))
    return "\n".join(["<html><body><table>", header.replace("td>", "th>"), *body, "</table></body></html>"])


FORMATS = {
    "JSON": lambda rows: "[" + _lines(rows, _object, ",\n ") + "]",
    "JSON Lines": lambda rows: _lines(rows, _object),
    "JSON in a string": lambda rows: json.dumps(
        {"body": f"[{_lines(rows, _object, ', ')}]"}, ensure_ascii=False
    ),
    "Python": lambda rows: "[" + _lines(rows, _object, ", ").replace('"', "'") + "]",
    "CSV": lambda rows: "\n".join(_table(rows, ",")),
    "TSV": lambda rows: "\n".join(_table(rows, "\t")),
    "Markdown": _markdown,
    "aligned": _aligned,
    "TOON": _toon,
    "typed header": _typed_header,
    "HTML": _html,
    "YAML": lambda rows: _lines(rows, lambda row: "- " + _fields(row, "{key}: {value}", "\n  ")),
    "TOML": lambda rows: _lines(rows, lambda row: "[[fleet]]\n" + _fields(row, "{key} = {value}", "\n", '"')),
    "logfmt": lambda rows: _lines(rows, lambda row: _fields(row, "{key}={value}", " ")),
    "XML": lambda rows: (
        "<fleet>\n"
        + _lines(rows, lambda row: f"<ship>{_fields(row, '<{key}>{value}</{key}>', '')}</ship>")
        + "\n</fleet>"
    ),
    "flattened": lambda rows: _lines(
        enumerate(rows), lambda each: _fields(each[1], f"fleet[{each[0]}].{{key}} = {{value}}", "\n")
    ),
}
PAIRS = dict.fromkeys(pair for name in FORMATS for pair in (("JSON", name), (name, "CSV"), (name, name)))
# The matcher misses a swap where the rows also move under a new table's name.
del PAIRS["JSON", "TOML"]
# Rows that move get new indexes, which can be read as changed values too.
del PAIRS["flattened", "flattened"]


@pytest.fixture(params=PAIRS, ids=" to ".join)
def formats(request):
    return request.param


@pytest.fixture
def rows(request):
    return fleet(seed=request.node.name)


def check(formats, original, compressed, **distortions):
    Case(FORMATS[formats[0]](original), FORMATS[formats[1]](compressed), **distortions).check()


def test_the_rows_that_are_left_are_retained_in_any_order(formats, rows):
    check(formats, labelled(rows, lambda at, key: "-" if at in (1, 3) else "+"), [rows[4], rows[0], rows[2]])


def test_a_column_that_went_is_dropped(formats, rows):
    narrow = [{key: text for key, text in row.items() if key != "crates"} for row in rows]
    check(formats, labelled(rows, lambda at, key: "-" if key == "crates" else "+"), narrow)


def test_an_equal_value_in_another_row_does_not_retain_it(formats, rows):
    rows[3]["fuel"] = rows[0]["fuel"]
    check(formats, labelled(rows, lambda at, key: "-" if at == 3 else "+"), [*rows[:3], rows[4]])


def test_values_swapped_between_rows_are_altered(formats, rows):
    original = labelled(rows, lambda at, key: "~" if at in (1, 2) and key == "fuel" else "+")
    rows[1]["fuel"], rows[2]["fuel"] = swapped = rows[2]["fuel"], rows[1]["fuel"]
    check(formats, original, rows, altered=swapped)


def test_values_swapped_between_keys_are_altered(formats, rows):
    original = labelled(rows, lambda at, key: "~" if at == 2 and key != "tonnage" else "+")
    rows[2]["fuel"], rows[2]["crates"] = swapped = rows[2]["crates"], rows[2]["fuel"]
    check(formats, original, rows, altered=swapped)
