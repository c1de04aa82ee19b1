"""What an agent wrote in one reply, and which parts of that it may have copied."""

import functools
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from headroom_probes.analyzer.facts.spellings import digits
from headroom_probes.analyzer.impact.quotes import is_old_text, quotes_in
from headroom_probes.analyzer.model.verdicts import Dimension
from headroom_probes.records.files import parse_json
from headroom_probes.records.model import Reply

_DISTINCTIVE_DIGITS = 3
"""An agent writes 12 or 1000 without having read it anywhere."""
_SHORTEST_NAME, _LONGEST_NAME = 3, 200
_COMMON = re.compile(
    r"20\d\d|/dev/(?:null|std\w+)|(?:/usr)?/bin/\w+|/tmp/?|__\w+__|[uif]\d+|(?:u?int|float)\d+|assert\w+"
    r"|\w+://(?:[\w.]+\.)?example\.\w+.*|0?1234?5?6?7?8?9?0?|(?:abc|def|test|foo)-?\d+"
)
_WORD = re.compile(r"(?<![\w\\])(?:--)?\w++(?:-\w++)*+")
_IDENTIFIER = re.compile(r"[^\W_]_|_[^\W_]|[a-z][A-Z]|[A-Z]{2}[a-z]{2}|[^\W\d]-?\d|\d[^\W\d]")
_NOT_PLAIN = re.compile(r"[\d/\\@\r\n]|\.\w")
_QUANTITY = re.compile(r"[\d_-]+[a-zA-Z]{0,3}")
_DECLARED = re.compile(
    r"\b(?:let(?: mut)?|const|var|for|as|def|fn|func|function|class|struct|enum|interface|type) (\w+)"
    r"|^[ \t+]*(\w+) :?= ",
    re.MULTILINE,
)
_FILE_KEY = re.compile(r"(?:path|file|filename)$", re.IGNORECASE)
_PATCHED_FILE = re.compile(r"\n(?:\*\*\* Update File: |\+\+\+ (?:b/)?)(.+)")
_COMMAND_KEY = re.compile(r"command|cmd")
_POSITION_KEY = re.compile(r"offset|limit|range|line|timeout", re.IGNORECASE)
_SHOWS_LINES = re.compile(r"\b(?:sed|head|tail)(?: +-\w+)* +['\"]?[-+\d,]+")
_IDENTITY_KEY = re.compile(
    r"(?:^|_)(?:id|name|user|username|owner|assignee|branch|namespace|pod|service|package|repo|table|key)s?$"
    r"|[a-z](?:Id|Name)$"
)


class Piece(NamedTuple):
    """The answer, or one string or number among a call's arguments."""

    used_by: str
    text: str
    key: str = ""
    is_old_text: bool = False
    file: str = ""
    """The file that the call names, if any."""

    @property
    def quotes(self) -> list[str]:
        if self.used_by == "answer":
            return []
        found = [self.text] if self.is_old_text else quotes_in(self.text)
        return [quote.replace("\r\n", "\n").strip("\n") for quote in found]


def pieces(reply: Reply) -> Iterator[Piece]:
    for call in reply.calls:
        found = list(arguments(call.name, call.arguments))
        file = next((piece.text for piece in found if _FILE_KEY.search(piece.key)), "")
        for piece in found:
            patched = set(_PATCHED_FILE.findall(f"\n{piece.text}"))
            yield piece._replace(file=patched.pop() if len(patched) == 1 else file)
    if reply.text:
        yield Piece("answer", reply.text)


def arguments(tool: str, text: str) -> Iterator[Piece]:
    """The strings and numbers in a call's JSON arguments, or else the whole text."""
    try:
        pending: list[tuple[str, object, bool]] = [("", parse_json(text), False)]
    except ValueError:
        pending = [("", text, False)]
    while pending:
        key, value, is_old = pending.pop()
        if isinstance(value, dict):
            pending += [(name, value[name], is_old_text(name, value)) for name in reversed(value)]
        elif isinstance(value, list):
            pending += [(key, item, is_old) for item in reversed(value)]
        elif isinstance(value, str | int | float) and not isinstance(value, bool):
            yield Piece(tool, str(value), key, is_old)


def names_in(piece: Piece) -> Iterator[str]:
    """The words that are shaped like names, or stand where a name must, less those that it declares."""
    text = piece.text
    declared = {name for names in _DECLARED.findall(text) for name in names} if "\n" in text else set()
    placed = set(command_words(piece))
    if piece.used_by != "answer" and (not text.islower() or "-" in text or _IDENTITY_KEY.search(piece.key)):
        placed.add(text)
    for word in dict.fromkeys(_WORD.findall(text)):
        if (
            (is_identifier(word) or word in placed or ("-" in word and f"`{word}`" in text))
            and word not in declared
            and _SHORTEST_NAME <= len(word) <= _LONGEST_NAME
            and not _QUANTITY.fullmatch(word)
        ):
            yield word


def command_words(piece: Piece) -> list[str]:
    """What a shell command is given on its first line, outside quotes."""
    if not _COMMAND_KEY.fullmatch(piece.key):
        return []
    line = re.sub(r"""'[^']*'?|"[^"]*"?|#.*""", "", piece.text.partition("\n")[0])
    return [
        word for command in re.split(r"[|;&]+", line) for word in re.split(r"[ /=]+", command.strip())[1:]
    ]


@functools.lru_cache(maxsize=2**14)
def is_identifier(word: str) -> bool:
    """`max_size`, `maxSize` and `web-7d9f` are. `size` and `read-only` could be words of any sentence."""
    return not word.startswith("--") and _IDENTIFIER.search(word) is not None


def is_plain(text: str) -> bool:
    """Whether it is one line of words alone, as many arguments are, with no number, path or hash to find."""
    return not _NOT_PLAIN.search(text)


def is_in_a_name(value: str, piece: Piece) -> bool:
    """Whether a hash is only a part of a name, such as a pod's, which is then what was copied."""
    is_hash = value.isalnum() and not value.isdigit()
    return is_hash and not re.search(rf"(?<!\w-){value}(?!-\w)", piece.text)


def is_position(number: str, piece: Piece) -> bool:
    """Whether a number says which part of a file to show, or how long to wait."""
    commands = _SHOWS_LINES.findall(piece.text) if _COMMAND_KEY.fullmatch(piece.key) else ()
    return bool(_POSITION_KEY.search(piece.key)) or any(number in command for command in commands)


def is_unaided(dimension: Dimension, value: str) -> bool:
    """Whether an agent writes this without having read it."""
    if dimension == "numerics" and digits(value) < _DISTINCTIVE_DIGITS:
        return True
    return value in _well_known() or _COMMON.fullmatch(value) is not None


@functools.cache
def _well_known() -> frozenset[str]:
    lists = tomllib.loads(Path(__file__).with_name("well_known.toml").read_text(encoding="utf-8"))
    return frozenset(word for words in lists.values() for word in words.split())
