"""Clears what only looks new because the signs and spaces around it changed."""

import functools
import re
from collections.abc import Iterator

from headroom_probes.analyzer.facts.spellings import has_name
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.model.verdicts import Distortion

_SIGNS, _BETWEEN_NUMBERS = re.compile(r"(?:[^\w\0]|_)++"), re.compile(r"(?<=\d)[\W_]++(?=\d)")
_WORD_BEFORE, _DIGITS = re.compile(r"\b(\w*[^\W\d]) \Z").search, re.compile(r"\d++").match
_CONTEXT = 30
"""Letters and digits on each side. So many do not stand around another value by chance."""
_REACH = 10 * _CONTEXT
_MOST_SEARCHES = 1000
"""Each reads the whole original."""


def copied_in_pieces(suspects: list[Distortion], alignment: Alignment) -> Iterator[Distortion]:
    """The original has the same letters and digits there, and on both sides, split in another way.

    `test_base64 PASSED`
    `test_base 64 PASSED` counts no tests.

    A value that changed only in its signs, as `-5` to `5` or `1.5` to `15`, stays accused.
    """
    text, original = alignment.expanded.text, alignment.original.text
    bare_original = functools.cache(lambda: _bare(original))
    squeezed = functools.cache(lambda: " ".join(original.split()))
    for each in suspects[:_MOST_SEARCHES]:
        start, end = each.spans[0]
        before, after = text[max(start - _REACH, 0) : start], text[end : end + _REACH]
        word, digits = _WORD_BEFORE(before[-_CONTEXT:]), _DIGITS(text, start, end)
        # Where the original has the word by itself too, the number may well be that one's.
        if word and digits and has_name(original, word[1] + digits[0]) and not has_name(original, word[1]):
            yield each
        own = _bare(text[start:end])
        around = _bare(before)[-_CONTEXT:] + own + _bare(after)[:_CONTEXT]
        is_telling = own and own != _bare(each.before) and len(around) >= len(own) + _CONTEXT
        # Where even the signs are the same, it was read rightly, and is accused for standing in another row.
        near = before[-_CONTEXT:] + text[start:end] + after[:_CONTEXT]
        if is_telling and around in bare_original() and " ".join(near.split()) not in squeezed():
            yield each


def _bare(text: str) -> str:
    """Its letters and digits. Two numbers stay apart, since `1, 25` is not `12, 5`."""
    return _SIGNS.sub("", _BETWEEN_NUMBERS.sub("\0", text)).lower()
