"""Describes a row by its words, keys and numbers, so that it can be recognised in another layout."""

import functools
import re

from headroom_probes.analyzer.facts.parsed import ParsedText
from headroom_probes.analyzer.facts.values import Value
from headroom_probes.analyzer.formats.document import Cell, Path
from headroom_probes.analyzer.matching.terms import name, words

type Features = dict[str, float]
"""What a row can be recognised by, and how much each says about which row it is."""

NAME_WEIGHT, _STAMP, _NUMBER, _KEY = 4.0, 2.0, 0.5, 0.3
"""A row is known by its names and ids. If numbers counted as much, swapped values would swap their rows."""
_UNDER_A_NAME_KEY, _UNDER_A_STATE_KEY = 2 * NAME_WEIGHT, NAME_WEIGHT / 3
"""A word under `name` says more than most about which row it is, and one under `status` less."""
_HEADING_LEVELS, _LONGEST_HEADING, _HEADING_WORDS = 2, 400, 24
"""Every row repeats its headings' words, so only the start of the nearest ones is taken."""
is_id = re.compile(r"i|n|no|[pu]?id|idx|index|number|key|line|seq|.*[_ ]id|.*[a-z]I[dD]|P?ID|#").fullmatch
_IS_NAME = re.compile(r"(?i).*(?:name|id|host|title|job|key|user)").fullmatch
_IS_STATE = re.compile(r"(?i).*(?:status|state|result|outcome|conclusion|phase|level|severity)").fullmatch
_SEPARATORS = re.compile(r"\D++0?")
_IS_HEX_ID = re.compile(r"(?=[\d-]*+[a-f][0-9a-f-])[0-9a-f-]{7}").match


def digits_of(stamp: str) -> str:
    """The feature that a date, time or address keeps when its separators are mangled."""
    return _SEPARATORS.sub(".", stamp)


def labelled(label: str, exact: str) -> str:
    """The feature of having this number under this label."""
    return f"{name(label)}\t{exact}"


@functools.lru_cache(4096)
def _weight_of_words(key: str) -> float:
    return _UNDER_A_NAME_KEY if _IS_NAME(key) else _UNDER_A_STATE_KEY if _IS_STATE(key) else NAME_WEIGHT


def features_of(parsed: ParsedText, index: int, cells: list[Cell], numbers: list[Value]) -> Features:
    features: Features = {}
    path: Path = ()
    for cell in cells:
        if cell.path != path:
            path = cell.path
            for part in path[-2:]:
                names_the_row = path[-1] is part and len(cells) > 1
                features.setdefault(part.lower(), NAME_WEIGHT if names_the_row else _KEY)
        if key := cell.key:
            features.setdefault(name(key), _KEY)
            if " " in key:
                features.update((word, _STAMP) for word in words(key) if word not in features)
        if cell.role == "gutter":
            features[cell.text] = NAME_WEIGHT
        elif not cell.text.isdigit():
            weight = _weight_of_words(key)
            for word in words(cell.folder + cell.text):
                if not word.removeprefix("v")[:1].isdigit() or _IS_HEX_ID(word):
                    features[word] = weight
                elif not numbers:
                    features.setdefault(word, _NUMBER)
    for number in numbers:
        exact = number.exact
        weight = _STAMP if ":" in exact or exact.count(".") > 1 else _NUMBER
        features.setdefault(exact, weight)
        if weight == _STAMP:
            features[digits_of(exact)] = _STAMP
        if label := number.key or number.after or number.before:
            features[labelled(label, exact)] = NAME_WEIGHT if is_id(number.key) else weight
            features[label.lower()] = features[name(label)] = _KEY
    if parsed.rows[index].side:
        features[f"diff{parsed.rows[index].side}"] = NAME_WEIGHT
    for parent in parsed.ancestors(index, _HEADING_LEVELS):
        heading = parsed.rows[parent]
        if not heading.is_record and heading.cells:
            for word in words(heading.cells[0].text[:_LONGEST_HEADING])[:_HEADING_WORDS]:
                features.setdefault(word, _STAMP if heading.layout.is_running_text else NAME_WEIGHT)
    return features
