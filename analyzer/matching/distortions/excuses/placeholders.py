"""Finds where a compressor visibly put a sign of its own in place of text: `<N>`, `$ROOT/`, `12..97`, `T3`.

What holds such a sign claims no exact value. The value is lost, but nothing false stands there.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator

from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.distortions.excuses.negations import negations
from headroom_probes.analyzer.model.verdicts import Distortion, Span

_NAMED = re.compile(r"<[\w*:|-]{1,24}>|\{[\w*]{0,24}\}|\$[A-Z][A-Z_\d]{0,24}|%[sd]\b|\[[A-Z_*]{1,24}\d?\]")
"""These are placeholders only if the original does not have them."""
_WILDCARD = re.compile(
    r"(?<=\w)\.\.(?=\w) | (?<![\w/])~(?=[/\\]) | (?<=\w[./:-])[*#]++(?!\w)"
    r"| (?<![\w*#])[*#]++(?=[./:-][\w*#]) | \ ?[\[(<]\+\d++\ ?[a-z]{0,6}[\])>]",
    re.VERBOSE,
)
_MASKABLE = re.compile(r"(?:[^\W_]|[#*])++")
_DIGITS_OR_MASK = re.compile(r"[\dNX#*]++")
_ALIAS = re.compile(r"(?<![\w$@#§%&^~])(?:[$@#§%&^~][A-Za-z]{0,3}\d{0,4}|[A-Za-z]{1,3}\d{1,4})(?<=\w)(?!\w)")
_DEFINES = re.compile(r"""["'\]]? ?(?:=|:|→|->) ?["']?\W{0,3}(\w+)""").match
_SAME_TOKEN = re.compile(r"[\w./\\:@+-]{0,200}").match


def with_a_placeholder(suspects: list[Distortion], alignment: Alignment) -> Iterator[Distortion]:
    text = alignment.expanded.text
    spans = sorted(_widened(text, span) for span in _placeholders(alignment))
    starts = [start for start, _ in spans]

    def is_excused(each: Distortion) -> bool:
        start, end = each.spans[0]
        at = bisect_right(starts, end - 1) - 1
        has_one = at >= 0 and spans[at][1] > start
        return has_one and each.kind != "false_success" and _negations(each.before) == _negations(each.text)

    return filter(is_excused, suspects)


def _placeholders(alignment: Alignment) -> list[Span]:
    text, vocabulary = alignment.expanded.text, alignment.vocabulary
    old = {each for source in vocabulary.texts for each in (*_NAMED.findall(source), *_ALIAS.findall(source))}
    tags = {f"<{each}>" for each in re.findall(r"</([\w:-]{1,24})>", text)}
    found = [each.span() for each in _NAMED.finditer(text) if each[0] not in old and each[0] not in tags]
    aliases = [each for each in _ALIAS.finditer(text) if each[0] not in old]
    defined = {
        each[0]
        for each in aliases
        if (meaning := _DEFINES(text, each.end())) and meaning[1].lower().split("_")[0] in vocabulary.words
    }
    found += [each.span() for each in aliases if each[0] in defined]
    return found + _wildcards(text, vocabulary.texts) + _masked(text, vocabulary.texts)


def _wildcards(text: str, originals: list[str]) -> list[Span]:
    """Not those that the original has beside the same word, such as the `..` of `0..10` in `0..11`."""
    signs = list(_WILDCARD.finditer(text))
    olds = (each for source in originals for each in _WILDCARD.finditer(source)) if signs else ()
    old = {side for each in olds for side in _sides(each)}
    return [each.span() for each in signs if old.isdisjoint(_sides(each))]


def _sides(sign: re.Match[str]) -> tuple[str, str]:
    """The sign with the token before it, and with the token after it."""
    start, end = _widened(sign.string, sign.span())
    return sign.string[start : sign.end()], sign.string[sign.start() : end]


def _masked(text: str, originals: list[str]) -> list[Span]:
    """The new words that are old ones with a sign in place of their digits: `N`, `vN`, `python#`."""
    old = {word for source in originals for word in _MASKABLE.findall(source)}
    shapes = {_DIGITS_OR_MASK.sub("#", word) for word in old if not word.isalpha()}
    return [
        each.span()
        for each in _MASKABLE.finditer(text)
        if each[0] not in old
        and each[0].strip("#*X")
        and not any(map(str.isdigit, each[0]))
        and _DIGITS_OR_MASK.sub("#", each[0]) in shapes
    ]


def _widened(text: str, span: Span) -> Span:
    """With the rest of the token that it is a part of."""
    start, end = span
    before, after = _SAME_TOKEN(text[max(start - 200, 0) : start][::-1]), _SAME_TOKEN(text, end)
    assert before
    assert after
    return start - before.end(), after.end()


def _negations(text: str) -> int:
    return negations(text) if " " in text else 0
