"""Whether a value stands in a text. All agree that `80` is not in `8080` or `80.5`, and differ in the rest:

                             `80` in `-80`   `id` in `user_id`   `80` in `80ms`   escapes
    find_token               no              no                  no               as written
    has_token_unescaped      no              no                  no               undone on both sides
    word_pattern             yes             yes                 yes              any, and any spacing

Looser tests are elsewhere: `analyzer.facts.spellings` accepts another spelling of a number, hash or path,
and `benchmarks.asking.scoring` reads a model's answer, in any case.
"""

import functools
import json
import re
from collections.abc import Iterable

import ahocorasick

_ESCAPES = re.compile(r'(?:\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})+')
_RUNS_IN = re.compile(r"(?:(?<!\\)\w\w|\d\.\d|-\d)\Z")
_RUNS_ON = re.compile(r"\w\w|\d\.\d")
_SEARCHED_ONE_BY_ONE = 50
"""`str.find` is about this many times as fast as one pass for all pieces."""
_LONGEST_PREFIX = 100
"""An index takes tens of bytes a character, so long pieces are looked up by their start."""
_DEEPEST_QUOTING = 3
"""Layers of escapes to undo: a string, in a JSON cell, in a table that is itself a JSON string."""
_MOST_SLASHES = 2**_DEEPEST_QUOTING
_SLASHES = rf"\\{{1,{_MOST_SLASHES}}}"
_COLOUR = rf"(?:\x1b|{_SLASHES}(?:x1b|u001b))\[[\d;]*m"
_BLANK = rf"(?:\s|{_SLASHES}[nrt])"
_QUOTE = rf"""(?:(?:{_SLASHES})?["'])?"""
_TYPED = re.compile(r":?\s+|\\+(?:[nt]|x[0-9a-f]{2})?|[A-Za-z0-9]+|.")


def has_token_unescaped(text: str, value: str) -> bool:
    """Whether `value` stands in `text` as whole tokens, however either is escaped for JSON or CSV."""
    return any(find_token(view, form) >= 0 for view in _unescaped(text) for form in _unescaped(value))


def find_token(text: str, value: str) -> int:
    """Where `value` first stands as whole tokens, so that 80 is not found in 8080, 80.5 or -80. Else -1."""
    start = text.find(value)
    while start >= 0 and value:
        end = start + len(value)
        before, after = text[max(start - 2, 0) : start + 1], text[end - 1 : end + 2]
        if not _RUNS_IN.search(before if start else "") and not _RUNS_ON.match(after):
            break
        start = text.find(value, start + 1)
    return start


def first_places(pieces: Iterable[str], text: str) -> dict[str, int]:
    """Where each piece that the text has first starts, inside a token too. Many pieces take one pass."""
    wanted = set(filter(None, pieces))
    if len(wanted) <= _SEARCHED_ONE_BY_ONE:
        return {piece: at for piece in wanted if (at := text.find(piece)) >= 0}
    automaton = ahocorasick.Automaton()
    for piece in wanted:
        automaton.add_word(piece[:_LONGEST_PREFIX], piece[:_LONGEST_PREFIX])
    automaton.make_automaton()
    starts: dict[str, int] = {}
    for last, prefix in automaton.iter(text):
        starts.setdefault(prefix, last + 1 - len(prefix))
    candidates = ((piece, starts.get(piece[:_LONGEST_PREFIX], -1)) for piece in wanted)
    return {piece: at for piece, start in candidates if start >= 0 and (at := text.find(piece, start)) >= 0}


def word_pattern(text: str, *, loose: bool = False) -> re.Pattern[str]:
    """The text as a reader would type it, however it is spaced, escaped or coloured.

    Unless `loose`, `80` is not in `8080` or `80.5`. The page's `search.js` follows the same rules.
    """
    either = f"(?:{_COLOUR})*".join(map(_spellings, _TYPED.findall(text)))
    if loose:
        return re.compile(either, re.IGNORECASE)
    start = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=[\[;]\dm)|(?<=[\[;]\d\dm))" if text[0].isalnum() else ""
    start += r"(?<!\d\.)" if text[0].isdigit() else ""
    end = r"(?!\.?\d)" if text[-1].isdigit() else r"(?![A-Za-z0-9])" if text[-1].isalnum() else ""
    return re.compile(start + either + end)


def _spellings(typed: str) -> str:
    """A pattern for the ways in which a tool may have written one match of `_TYPED`."""
    if typed.isspace():
        return f"{_BLANK}+"
    if typed[0] == ":" and typed[1:].isspace():
        # Views write any key and its value as `key: value`.
        return f"{_QUOTE}{_BLANK}*[:=]{_BLANK}*{_QUOTE}"
    if typed[0] == "\\":
        letters = typed.lstrip("\\")
        slashes = len(typed) - len(letters)
        literal = rf"\\{{{slashes},{slashes * _MOST_SLASHES}}}{letters}"
        # Views spell out the characters that they cannot show.
        return f"(?:{literal}|\\{letters})" if letters else literal
    if typed.isascii() and typed.isalnum():
        return typed
    units = typed.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    escaped = "".join(f"{_SLASHES}u(?i:{unit})" for unit in units)
    before = f"(?:{_SLASHES})?" if typed in "\"'/" else ""
    return f"(?:{before}{re.escape(typed)}|{escaped})"


@functools.lru_cache(maxsize=64)
def _unescaped(text: str) -> tuple[str, ...]:
    """The text, then with each layer of escapes undone; and each of those without CSV's doubled quotes."""
    views = [text]
    for _ in range(_DEEPEST_QUOTING):
        views.append(_ESCAPES.sub(lambda run: json.loads(f'"{run[0]}"'), views[-1]))
    return tuple(dict.fromkeys([*views, *(view.replace('""', '"') for view in views)]))
