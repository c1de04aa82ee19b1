"""Tells whether two numbers go by the same name, and whether their spelling matters."""

import re

from headroom_probes.analyzer.facts.values import Value, path_of
from headroom_probes.analyzer.formats.document import Path
from headroom_probes.analyzer.matching.limits import LONGEST_CONTEXT
from headroom_probes.analyzer.matching.terms import key_words, name, neighbour

_SAME_KEY, _SIMILAR_KEY, _KEY_AS_WORD, _SAME_WORD = 4, 3, 2, 1
"""Scores for labels that agree. A key is surer than the words next to a number, which may be chance."""
_UNITS_IN_KEYS = {"ns": "ns", "ms": "ms", "s": "s", "sec": "s", "second": "s", "byte": "B", "kb": "kB"}
_UNITS_IN_KEYS |= {"mb": "MB", "gb": "GB", "pct": "%", "percent": "%", "%": "%"}
_VERSION = re.compile(r"(?i)version$")
_PADDED = re.compile(r"\+|0\d")


def is_bare(number: Value) -> bool:
    return not (number.key or number.before or number.after)


def is_same(old: Value, new: Value) -> bool:
    """Whether the text, the labels and the parents are all the same."""
    has_same_labels = old.key == new.key and old.before == new.before and old.after == new.after
    return old.text == new.text and has_same_labels and path_of(old) == path_of(new)


def names(number: Value) -> list[str]:
    """What a number may be looked up by."""
    found = [neighbour(word) for word in (number.before, number.after) if word]
    if number.key:
        found += (name(number.key), *key_words(number.key)[-1:])
    return [each for each in dict.fromkeys(found) if each]


def affinity(old: Value, new: Value) -> int:
    """How well the labels agree. 0: not at all."""
    score = 0
    for mine, theirs in ((old.before, new.before), (old.after, new.after)):
        if mine and theirs and neighbour(mine) and neighbour(mine) == neighbour(theirs):
            score += _SAME_WORD
    if old.key and new.key:
        if old.key == new.key or name(old.key) == name(new.key):
            return score + _SAME_KEY
        if _is_named_beside(old, new) or _is_named_beside(new, old):
            return score + _SIMILAR_KEY
        if _is_spelled_out(old, new) or _is_spelled_out(new, old):
            return score + _SIMILAR_KEY
    for keyed, other in ((old, new), (new, old)):
        if keyed.key and _is_next_to(keyed.key, other):
            score += _KEY_AS_WORD
    if not score and not old.key and not new.key:
        return int(bool({neighbour(old.before), neighbour(old.after)} - {""} & set(names(new))))
    return score


def shares_a_label(old: Value, new: Value) -> bool:
    """Whether the labels agree well enough to match numbers from different rows."""
    return affinity(old, new) >= (_SIMILAR_KEY if old.key and new.key else _SAME_WORD)


def _is_named_beside(number: Value, other: Value) -> bool:
    """Whether a number in a table of names and values has the other's key for its name."""
    return name(number.key) == "value" and name(number.before) == name(other.key)


def _is_spelled_out(long: Value, short: Value) -> bool:
    """Whether the extra words of one key stand around the other: `limits_cpu`, and `cpu` under `limits`."""
    whole, tail = key_words(long.key), key_words(short.key)
    if not tail or whole[-len(tail) :] != tail or short.cell is None:
        return False
    around = {word for part in path_of(short) for word in key_words(part)}
    if short.cell.key != short.key:
        around.update(key_words(short.cell.text[:LONGEST_CONTEXT]))
    return around.issuperset(whole[: -len(tail)])


def _is_next_to(key: str, number: Value) -> bool:
    near = (neighbour(number.before), neighbour(number.after))
    if name(key) in near:
        return True
    parts = key_words(key)
    if len(parts) < 2 or number.key or number.cell is None or not (parts[-1] in near or parts[0] in near):
        return False
    return set(key_words(number.cell.text[:LONGEST_CONTEXT])).issuperset(parts)


def is_misspelled(old: Value, new: Value) -> bool:
    """Whether zeros or a plus came or went where they count: in a quoted string, or in a version."""
    if _VERSION.search(old.key or old.before) and "." in old.text and "." in new.text:
        return old.text.partition(".")[2] != new.text.partition(".")[2]
    if not (cell := old.cell) or not (_PADDED.match(old.text) or _PADDED.match(new.text)):
        return False
    around = cell.text[old.at - 1 : old.at] + cell.text[old.at + len(old.text) :][:1]
    return (cell.role == "string" and old.text == cell.text) or around in ('""', "''")


def with_unit(number: Value) -> tuple[Path, str]:
    """The words of its key and its exact value, with a unit moved from the key to the value."""
    parts = key_words(number.key)
    if len(parts) > 1 and number.exact[-1].isdigit() and (unit := _UNITS_IN_KEYS.get(parts[-1])):
        return parts[:-1], number.exact + unit
    return parts, number.exact
