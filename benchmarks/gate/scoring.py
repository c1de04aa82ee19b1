"""Whether an answer is right."""

import unicodedata
from collections.abc import Awaitable, Callable

import regex

from headroom_probes.benchmarks.gate.cases import CompressionCase

type Scorer = Callable[[CompressionCase, str], bool | Awaitable[bool]]

# Not every letter: scripts that put no spaces between words have no boundaries to respect.
_LETTER = r"[\p{Latin}\p{Greek}\p{Cyrillic}]"
_THOUSANDS = regex.compile(r"(?<![\w,.])\d{1,3}(?:,\d{3})+(?!,?\d)")


def contains(case: CompressionCase, answer: str) -> bool:
    """Whether the answer holds `expected`, in any case and spacing, but not within a word or number."""
    expected = _plain(case.expected)
    before = after = ""
    if expected[0].isdigit():
        before = rf"(?<!{_LETTER}|\d|\d\.|(?<!\w)[-−])"
    elif regex.match(_LETTER, expected):
        before = rf"(?<!{_LETTER}|\d)"
    if number := regex.search(r"(?<![\w.])\d+(\.\d+)?$", expected):
        # A unit may follow, and zeros after the point.
        after = r"0*(?!\.?\d)" if number[1] else r"(?!\d|\.\d*[1-9])"
    elif expected[-1].isdigit():
        after = rf"(?!{_LETTER}|\.?\d)"
    elif regex.match(_LETTER, expected[-1]):
        after = rf"(?!{_LETTER}|\d)"
    return regex.search(before + regex.escape(expected) + after, _plain(answer)) is not None


def _plain(text: str) -> str:
    words = " ".join(unicodedata.normalize("NFC", text).casefold().split())
    return _THOUSANDS.sub(lambda number: number[0].replace(",", ""), words)
