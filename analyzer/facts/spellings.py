"""Tells one value in another spelling, since an agent seldom writes a value just as it read it."""

import functools
import re

_NUMBER = re.compile(r"\D*(\d{1,3}(?:,\d{3})+|\d+)(?:\.(\d+))?[^\d/]*")
_HEX = re.compile(r"(?=\d*[a-f])[0-9a-f]{7,}", re.IGNORECASE)
_SEPARATORS = re.compile(r"[/\\?=&#]+")
_PLAIN = re.compile(r"[A-Za-z0-9_.-]+")
_SHORTEST_HASH = 7
# Shorter numbers meet by chance, so their unit and form must agree too.
_TELLING_DIGITS = 4


def digits(number: str) -> int:
    """How many digits it has, less the zeros at its ends."""
    return len(re.sub(r"\D", "", number).strip("0"))


def spells(fact: str, value: str) -> bool:
    """Whether both name one thing: a number, a hash and its head, or a path from two starting points."""
    if fact == value:
        return True
    if amount := _amount(value):
        return amount == _amount(fact)
    if _HEX.fullmatch(value):
        return fact.lower().startswith(value.lower()) and _HEX.fullmatch(fact) is not None
    short, long = sorted((fact, value), key=lambda path: len(_steps(path)))
    is_relative = not short.startswith("/") and _steps(short).count("/") > 2
    return _steps(short) == _steps(long) or (is_relative and _steps(long).endswith(_steps(short)))


def holds(fact: str, value: str) -> bool:
    """Whether a reader of `fact` has `value`: in any spelling, or as some steps of a path or URL."""
    return spells(fact, value) or _steps(value) in _steps(fact)


def parts(value: str) -> list[str]:
    """The steps of a path or URL, where an id may stand."""
    return _steps(value).split("/")[1:-1]


def clue(value: str) -> str:
    """A piece that each spelling has, in lower case and however it is escaped, to rule texts out quickly."""
    if amount := _amount(value):
        return amount.partition(".")[0][-3:]
    if _HEX.fullmatch(value):
        return value[:_SHORTEST_HASH].lower()
    pieces: list[str] = _PLAIN.findall(parts(value)[-1])
    return max(pieces, key=len, default="").lower()


def mention(value: str, *, is_number: bool) -> re.Pattern[str]:
    """Finds the value in free text, or as much of it as would let an agent write it."""
    if amount := _amount(value):
        whole, _, fraction = amount.partition(".")
        grouped = re.sub(r"(?<=\d)(?=(?:\d{3})+$)", ",?", whole)
        return re.compile(rf"(?<!\d){grouped}{rf'\.{fraction}0*' * bool(fraction)}(?!\d)")
    if is_number:
        return re.compile(rf"(?<!\d){re.escape(value)}(?!\d)")
    if _HEX.fullmatch(value):
        return re.compile(value[:_SHORTEST_HASH], re.IGNORECASE)
    # No tail of a URL gives its host.
    steps = [] if "://" in value else parts(value)
    tails = ["/".join(steps[start:]) for start in range(len(steps) - 1)]
    forms = [rf"(?<![\w/.-])(?:\./)?{re.escape(tail)}(?![\w-])" for tail in tails]
    return re.compile("|".join([re.escape(value.removeprefix("./")), *forms]))


@functools.lru_cache(maxsize=2**16)
def _amount(text: str) -> str:
    """A telling number without its sign, unit, commas and final zeros. Empty for anything else."""
    match = _NUMBER.fullmatch(text)
    # A file's name or an id can hold one number too.
    if not match or digits(text) < _TELLING_DIGITS or re.search(r"[A-Za-z_/\\]", text[: match.start(1)]):
        return ""
    if _HEX.fullmatch(text) or "." in text[match.end(match.lastindex or 1) :]:
        return ""
    return f"{match[1].replace(',', '')}.{match[2] or ''}".rstrip("0").removesuffix(".")


@functools.lru_cache(maxsize=2**16)
def _steps(path: str) -> str:
    return f"/{_SEPARATORS.sub('/', path).removeprefix('./').strip('/')}/"
