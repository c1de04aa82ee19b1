"""Tells whether two numbers go by the same name."""

from headroom_probes.analyzer.facts.values import Value
from headroom_probes.analyzer.formats.document import Path
from headroom_probes.analyzer.matching.terms import key_words, name, neighbour

_SAME_KEY = 4


def path_of(number: Value) -> Path:
    return number.cell.path if number.cell else ()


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
            score += 1
    if old.key and new.key:
        if old.key == new.key or name(old.key) == name(new.key):
            return score + _SAME_KEY
        if _is_named_beside(old, new) or _is_named_beside(new, old):
            return score + _SAME_KEY - 1
        if _is_spelled_out(old, new) or _is_spelled_out(new, old):
            return score + _SAME_KEY - 1
    for keyed, other in ((old, new), (new, old)):
        if keyed.key and (_is_next_to(keyed.key, other)):
            score += 2
    if not score and not old.key and not new.key:
        return int(bool({neighbour(old.before), neighbour(old.after)} - {""} & set(names(new))))
    return score


def shares_a_label(old: Value, new: Value) -> bool:
    """Whether the labels agree well enough to match numbers from different rows."""
    return affinity(old, new) >= (_SAME_KEY - 1 if old.key and new.key else 1)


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
        around.update(key_words(short.cell.text[:300]))
    return around.issuperset(whole[: -len(tail)])


def _is_next_to(key: str, number: Value) -> bool:
    near = (neighbour(number.before), neighbour(number.after))
    if name(key) in near:
        return True
    parts = key_words(key)
    if len(parts) < 2 or number.key or number.cell is None or not (parts[-1] in near or parts[0] in near):
        return False
    return set(key_words(number.cell.text[:300])).issuperset(parts)
