"""Recognises a value in another spelling, since an agent seldom writes one just as it read it.

Exact searches are in `records.text.presence`, which compares the two.
"""

import functools
import re
from itertools import filterfalse

_NUMBER = re.compile(r"\D*(\d{1,3}(?:,\d{3})+|\d+)(?:\.(\d+))?[^\d/]*")
_HEX = re.compile(r"(?=\d*[a-f])[0-9a-f]{7,}", re.IGNORECASE)
_SEPARATORS = re.compile(r"[/\\?=&#]+")
_DIGITS = re.compile(r"\d+")
_ONLY_WORDS = bytes(byte if byte > 127 or chr(byte).isalnum() else ord(" ") for byte in range(256)).lower()
_WHOLE_NAME = re.compile(r"(?<!\w)"), re.compile(r"(?!-?\w)")
_WHOLE_NUMBER = re.compile(r"(?<!\d)"), re.compile(r"(?!\d)")
_WHOLE_PATH = re.compile(r"(?<![\w/.-])|(?<=\./)(?<![\w/.-]\./)"), re.compile(r"(?![\w-])")
_SHORTEST_HASH = 7
"""Git shortens a commit to this many digits."""
_DISTINCTIVE_DIGITS = 4
"""Numbers with fewer digits are equal by chance, so their unit and form must agree too."""
_LAST_GROUP = 3
"""The last digits of a whole number, which no thousands separator splits."""
_WORD_START = re.compile(rf"(\w{{1,{_SHORTEST_HASH}}})\w*+")
_NUMBER_END = re.compile(rf"\d\d{{0,{_LAST_GROUP - 1}}}+(?!\d)")


def digits(number: str) -> int:
    """How many digits it has, less the zeros at its ends."""
    return len(re.sub(r"\D", "", number).strip("0"))


def spells(fact: str, value: str) -> bool:
    """Whether both are the same value: `12,345` and `12345`, a hash and its start, `/app/a/b` and `a/b`."""
    if fact == value:
        return True
    if amount := _amount(value):
        return amount == _amount(fact)
    if _HEX.fullmatch(value):
        return fact.lower().startswith(value.lower()) and _HEX.fullmatch(fact) is not None
    short, long = sorted((fact, value), key=lambda path: len(_slashed(path)))
    # A file's name alone could be in any folder, so a relative path needs two parts.
    is_relative = not short.startswith("/") and _slashed(short).count("/") > 2
    return _slashed(short) == _slashed(long) or (is_relative and _slashed(long).endswith(_slashed(short)))


def holds(fact: str, value: str) -> bool:
    """Whether `fact` gives a reader `value`: in any spelling, or as some parts of a path or URL."""
    return spells(fact, value) or _slashed(value) in _slashed(fact)


def parts(value: str) -> list[str]:
    """The parts of a path or URL, between its slashes and query separators."""
    return _slashed(value).split("/")[1:-1]


def index_keys(data: bytes) -> set[str]:
    """What to file a UTF-8 text under, so that `clues` leads to it: words' starts and numbers' ends."""
    # Splitting is several times as fast as a pattern, which is left the few words that need it.
    text = data.translate(_ONLY_WORDS).decode()
    words = set(text.split())
    foreign = set() if text.isascii() else set(filterfalse(str.isascii, words))
    keys = {word[:_SHORTEST_HASH] for word in (words - foreign if foreign else words)}
    keys.update(_NUMBER_END.findall(" ".join(filterfalse(str.isalpha, words))))
    return keys | word_keys(" ".join(foreign)) if foreign else keys


def clues(value: str, *, is_number: bool) -> set[str]:
    """Index keys that a text has if it holds the value in any spelling."""
    if number := _DIGITS.search(_amount(value) or value * is_number):
        return {number[0][-_LAST_GROUP:]}
    return word_keys(parts(value)[-1]) or word_keys(value)


def common_piece(value: str) -> str:
    """What every spelling of the value holds, in lower case and without commas."""
    piece = value[:_SHORTEST_HASH] if _HEX.fullmatch(value) else _amount(value) or parts(value)[-1]
    return piece.lower().replace(",", "")


def word_keys(text: str) -> set[str]:
    """Index keys that a text has if it holds these words."""
    return set(_WORD_START.findall(text.lower().replace("_", " ")))


def may_hold(lines: list[str], value: str) -> list[str]:
    """The lines that can spell or hold a value. Those for a path must have its last two parts."""
    steps = parts(value)[-2:]
    if len(steps) < 2 or (last := "/".join(steps)) not in value:
        return lines
    return [
        line for line in lines if last in line or (steps[0] in line and last in _SEPARATORS.sub("/", line))
    ]


def mentions(text: str, value: str, *, is_number: bool) -> bool:
    """Whether free text has the value, or as much of it as would let an agent write it."""
    if amount := _amount(value):
        whole, _, fraction = amount.partition(".")
        grouped = re.sub(r"(?<=\d)(?=(?:\d{3})+$)", ",?", whole)
        return bool(re.search(rf"(?<!\d){grouped}{rf'\.{fraction}0*' * bool(fraction)}(?!\d)", text))
    if is_number:
        return _stands_in(text, value, *_WHOLE_NUMBER)
    if _HEX.fullmatch(value):
        return value[:_SHORTEST_HASH].lower() in text.lower()
    # The end of a path is enough to write it, but the end of a URL lacks its host.
    steps = [] if "://" in value else parts(value)
    tails = ("/".join(steps[start:]) for start in range(len(steps) - 1))
    return value.removeprefix("./") in text or any(_stands_in(text, tail, *_WHOLE_PATH) for tail in tails)


@functools.lru_cache(maxsize=2**16)
def _amount(text: str) -> str:
    """A distinctive number without its sign, unit, commas and final zeros. Empty for anything else."""
    match = _NUMBER.fullmatch(text)
    # A file's name or an id can hold one number too.
    if not match or digits(text) < _DISTINCTIVE_DIGITS or re.search(r"[A-Za-z_/\\]", text[: match.start(1)]):
        return ""
    if _HEX.fullmatch(text) or "." in text[match.end(match.lastindex or 1) :]:
        return ""
    return f"{match[1].replace(',', '')}.{match[2] or ''}".rstrip("0").removesuffix(".")


@functools.lru_cache(maxsize=2**16)
def _slashed(path: str) -> str:
    """A path or URL with `/` around each part, so that a search in it finds only whole parts."""
    return f"/{_SEPARATORS.sub('/', path).removeprefix('./').strip('/')}/"


def has_name(text: str, name: str) -> bool:
    """Whether a name stands whole in a text: `web-7d` does not in `web-7d9f` or `web-7d-x2`."""
    return _stands_in(text, name, *_WHOLE_NAME)


def _stands_in(text: str, part: str, starts: re.Pattern[str], ends: re.Pattern[str]) -> bool:
    """Whether `part` stands somewhere between these two. A pattern for each part would be slow to compile."""
    start = text.find(part)
    while start >= 0:
        if ends.match(text, start + len(part)) and starts.match(text, start):
            return True
        start = text.find(part, start + 1)
    return False
