"""Says in plain words how a piece of text was changed."""

import re
from decimal import Decimal

from rapidfuzz.distance import Postfix, Prefix

WORDS_DROPPED = "Words dropped from a line"
REWORDED = "Text reworded"

_SHAPES = {
    "URL": r"[a-z][a-z0-9+.-]{1,20}://\S+",
    "UUID": r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}",
    "Date or time": r"(?<![\d.])(?:\d{4}-\d\d-\d\d(?:[T ][\d:]+)?|\d\d(?::\d\d)+)[.\d]*(?:Z|[+-][\d:]+)?",
    "IP address": r"(?<![\d.])\d{1,3}(?:\.\d{1,3}){3}(?!\.?\d)",
    "Version": r"\d+(?:\.\d+){2,}",
    "Hash": r"(?<![a-z0-9])(?=\d*[a-f])(?=[a-f]*\d)[0-9a-f]{7,}(?![a-z0-9])",
    "Number": r"(?<![\d.])\d+(?:,\d{3})*(?:\.\d+)?",
    "Path": r"(?<![\w.~@-])[\w.~@-]*+(?:[/\\]+[\w.~@+-]+)+/?",
}
"""What a changed value is called. The first that holds the whole change names it."""
_PATTERNS = {name: re.compile(pattern, re.IGNORECASE) for name, pattern in _SHAPES.items()}
_NEGATION = re.compile(r"(?i)\b(?:not|no|never|none|without|cannot)\b|n't\b")
_DECIMAL = re.compile(r"(\d+(?:\.\d+)?)")
_DOTTED = re.compile(r"\d\.\d+\.\d")
_ELLIPSIS = re.compile(r"(?:\.\.\.|…).{0,40}$")
"""What a compressor leaves at a cut, with any short notice after it."""


def describe_change(old: str, new: str) -> str:
    """`10.42.0.133` to `10.42.0.1` is "IP address cut short". `new` is empty where `old` was removed."""
    if old == new:
        return "Value moved to another row or label"
    if old.split() == new.split():
        return "Indentation or spacing changed"
    if old.casefold() == new.casefold():
        return "Letter case changed"
    if not old.isascii() and new.isascii() and _ascii(old).split() == new.replace("?", "").split():
        return "Characters outside ASCII dropped"
    if len(_NEGATION.findall(old)) > len(_NEGATION.findall(new)) and len(old.split()) <= len(new.split()) + 1:
        return "Negation dropped"
    if _is_rounded(old, new):
        return "Number rounded"
    new = without_ellipsis(old, new)
    start = Prefix.similarity(old, new)
    end = len(old) - Postfix.similarity(old[start:], new[start:])
    is_removal = len(old) - len(new) == end - start
    if is_removal and old[start:end] == "-" and old[end : end + 1].isdigit():
        return "Minus sign dropped"
    for name, pattern in _PATTERNS.items():
        for value in pattern.finditer(old):
            if value.start() <= start and end <= value.end():
                return f"{name} {_verb(value.span(), (start, end)) if is_removal else 'changed'}"
    if not new:
        return WORDS_DROPPED
    if len(old.split()) > 1:
        return WORDS_DROPPED if is_removal else REWORDED
    return "Name or word cut short" if is_removal else "Name or word changed"


def without_ellipsis(old: str, new: str) -> str:
    """`new` without the ellipsis that a compressor ended it with."""
    found = _ELLIPSIS.search(new)
    return new[: found.start()].rstrip() if found and found[0][:3] not in old else new


def _verb(value: tuple[int, int], removed: tuple[int, int]) -> str:
    if removed == value:
        return "dropped"
    return "cut short" if removed[1] == value[1] else "shortened"


def _ascii(text: str) -> str:
    return text.encode("ascii", "ignore").decode().replace("?", "")


def _is_rounded(old: str, new: str) -> bool:
    """Whether the two differ only in numbers, each of which lost decimal places."""
    before, after = _DECIMAL.split(old), _DECIMAL.split(new)
    if before[::2] != after[::2] or _DOTTED.search(old):
        return False
    for exact, rough in zip(before[1::2], after[1::2], strict=True):
        places = len(rough.partition(".")[2])
        is_shorter = places < len(exact.partition(".")[2])
        if exact != rough and not (
            is_shorter and abs(Decimal(exact) - Decimal(rough)) < Decimal(10) ** -places
        ):
            return False
    return True
