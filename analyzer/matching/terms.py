"""Splits text and keys into words that can be compared."""

import functools
import re

_WORD = re.compile(r"\b(?!___++\b)\w++(?:[.-]\w++)*+")
"""A rule of underscores is no word."""
_KEY_WORD = re.compile(r"[A-Z]++(?![a-z])|[^\W\d_][^\W\d_A-Z]*+|\d++|%")
_FILLER_WORDS = "a an the of to in on at by for from with and or is are was were be has had have as it"
_FILLERS = frozenset(_FILLER_WORDS.split())


def words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


@functools.lru_cache(8192)
def key_words(key: str) -> tuple[str, ...]:
    """The same for `bytesOut`, `bytes_out` and `Bytes out`."""
    return tuple(_stem(word.lower()) for word in _KEY_WORD.findall(key))


@functools.lru_cache(8192)
def name(key: str) -> str:
    """A key or a neighbouring word, as one comparable string."""
    return "".join(key_words(key)) or key


@functools.lru_cache(8192)
def neighbour(word: str) -> str:
    """The name of a word next to a number. Empty if the word says nothing about it."""
    return "" if word.lower() in _FILLERS else name(word)


def _stem(word: str) -> str:
    """The singular. Short words, such as `ms` and `ties`, keep more of their ending."""
    if word in ("failed", "failing", "failure", "failures", "passed", "passing"):
        return word[:4]
    if word == "σ":  # A capital sigma, in lower case.
        return "total"
    if len(word) > 4 and word.endswith("ies"):
        return word[:-3] + "y"
    return word[:-1] if len(word) > 3 and word[-1] == "s" and word[-2] != "s" else word
