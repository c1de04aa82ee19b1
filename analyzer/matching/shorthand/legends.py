"""Replaces aliases by what a legend says that they stand for."""

import functools
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from headroom_probes.records.text.source import Edit

_ALIAS = r"""
    [<\[{⟨⟦«]{1,2} [$@\#§]? \w{1,12} [>\]}⟩⟧»]{1,2}
  | (?: [$@\#%&^~] | [^\w\s\x00-\x7f] ){1,2} (?: \{\w{1,12}\} | \w{1,12}+ [$@\#%§]? )?
  | [A-Z]{1,6}\d{0,4} | [^\W\d]{1,3}\d{0,4}"""
_IS = r"[ ]?(?: => | := | -> | [=→≡] | :(?!:) )[ ]?"
_DEFINITION = re.compile(
    rf"""(?x) (?<![^\s,;|{{\[(:]) (?P<quote>["'`]?) (?P<alias>{_ALIAS}) (?P=quote) (?P<sign>{_IS}) (?=\S)"""
)
_QUOTED = re.compile(r"""(["'`])(.{1,1000}?)\1(?![^\s,;|)\]}])""").match
_NEXT_DEFINITION = re.compile(rf"(?x) (?: [ ]?[,;|][ ]? | [ ] ) (?:{_ALIAS}) {_IS}")
_HAS_A_WORD = re.compile(r"[^\W_]").search
_SEPARATOR = re.compile(r" ?[,;|]? ?")
_LAYOUT = str.maketrans("", "", " \t\r\n\"'")
_SHORTEST_MEANING, _LONGEST_MEANING = 4, 1000
_MOST_ALIASES = 500
"""Each is searched for in both texts."""
_USES_CHECKED, _NEIGHBOURS = 4, 3
"""How many uses of a doubtful alias are tried, and how many characters beside each."""


class _Entry(NamedTuple):
    alias: str
    pattern: str
    meaning: str
    start: int
    end: int


def replace_aliases(original: str, compressed: str) -> Iterator[Edit]:
    """An alias is a short token that the original lacks, defined as a piece of the original.

    `src/shop/cart.py:3` / `src/shop/cart.py:9`
    `$1=src/shop/cart.py` / `$1:3` / `$1:9`
    """
    definitions: dict[str, list[re.Match[str]]] = {}
    for found in _DEFINITION.finditer(compressed):
        definitions.setdefault(found["alias"], []).append(found)
    texts = _Texts(original, compressed)
    entries = map(texts.entry, islice(definitions.values(), _MOST_ALIASES))
    legend = {entry.alias: entry for entry in entries if entry}
    if not legend:
        return
    any_alias = "|".join(legend[alias].pattern for alias in sorted(legend, key=len, reverse=True))
    edits = [(entry.start, entry.end, "") for entry in legend.values()]
    edits += ((*use.span(), legend[use[0]].meaning) for use in re.finditer(any_alias, compressed))
    done = 0
    for edit in sorted(edits, key=lambda each: (each[0], -each[1])):
        if edit[0] >= done:
            done = edit[1]
            yield edit


class _Texts:
    def __init__(self, original: str, compressed: str) -> None:
        self._original, self._compressed = original, compressed

    def entry(self, definitions: list[re.Match[str]]) -> _Entry | None:
        """A legend stands before or after the text, so it has the first or last of what look like these."""
        alias, quote = definitions[0].group("alias", "quote")
        if self._compressed.count(alias) < 2:
            return None
        for found in dict.fromkeys((definitions[0], definitions[-1])):
            meaning, end = self._meaning(found.end())
            if len(meaning) <= len(alias) or alias in meaning.split():
                continue
            patterns = (_pattern(alias, each) for each in dict.fromkeys(("", quote)))
            if not (pattern := next((each for each in patterns if not re.search(each, self._original)), "")):
                return None
            entry = _Entry(alias, pattern, meaning, found.start(), end)
            every = re.finditer(pattern, self._compressed)
            uses = list(islice((use for use in every if not entry.start <= use.start() < end), _USES_CHECKED))
            # `L10: message` and `✗: name` look the same, and define nothing.
            form = found.group("quote", "sign")
            is_once = sum(each.group("quote", "sign") == form for each in definitions) == 1
            has_a_sign = not alias.isalnum() and (_HAS_A_WORD(alias) or ":" not in found["sign"])
            if uses and ((is_once and has_a_sign) or any(self._fits(meaning, use) for use in uses)):
                return entry
        return None

    def _meaning(self, start: int) -> tuple[str, int]:
        """The piece of the original that is given here, if any, and where the next entry starts."""
        rest = self._compressed[start : start + _LONGEST_MEANING].partition("\n")[0]
        readings = [(quoted[2], quoted.end())] if (quoted := _QUOTED(rest)) else []
        bare = rest[: following.start()] if (following := _NEXT_DEFINITION.search(rest)) else rest
        readings += ((each, len(each)) for each in (rest.rstrip(), bare.rstrip(), bare.rstrip(" ,;)]}>")))
        for meaning, length in readings:
            if len(meaning) >= _SHORTEST_MEANING and _HAS_A_WORD(meaning) and meaning in self._original:
                separator = _SEPARATOR.match(rest, length)
                return meaning, start + (separator.end() if separator else length)
        return "", start

    def _fits(self, meaning: str, use: re.Match[str]) -> bool:
        """Whether the original has the meaning beside what now stands beside the alias."""
        text, reach = self._compressed, 10 * _NEIGHBOURS
        before = text[max(use.start() - reach, 0) : use.start()].translate(_LAYOUT)[-_NEIGHBOURS:]
        after = text[use.end() : use.end() + reach].translate(_LAYOUT)[:_NEIGHBOURS]
        meaning = meaning.translate(_LAYOUT)
        if after[:1] in (":", "=") and meaning + after not in self._packed:
            return False  # It is a label, and what follows is its value.
        return meaning + after in self._packed or before + meaning in self._packed

    @functools.cached_property
    def _packed(self) -> str:
        return self._original.translate(_LAYOUT)


def _pattern(alias: str, quote: str) -> str:
    """Finds the alias as a whole token, or only between these quotes."""
    escaped = re.escape(alias)
    if quote:
        return f"{escaped}(?<={quote}{escaped})(?={quote})"
    start = rf"(?<![^\W_]{escaped})" if alias[0].isalnum() else ""
    end = r"(?![^\W_])" if alias.isalpha() else r"(?!\d)" if alias[-1].isdigit() else ""
    return escaped + start + end
