"""Whether an answer gives the expected value, at one of three levels:

Answer            Expected    `contains`    `states`    `strict`
It is 8080        8080        right         right       right
It is not 8080    8080        right         wrong       wrong
8080 or 9090      8080        right         wrong       wrong
Jose              José        wrong         right       wrong

`contains` suits a program that quotes its source. A model can deny or hedge, so it needs one of the others:
`states` for a dataset's loosely spelled answers, and `strict` for a value that has to be quoted exactly.
"""

import itertools
import unicodedata
from typing import Literal, NamedTuple

import regex

type Level = Literal["contains", "states", "strict"]
LEVELS: tuple[Level, ...] = ("contains", "states", "strict")

# Not every letter: scripts that put no spaces between words have no boundaries to respect.
_LETTER = r"[\p{Latin}\p{Greek}\p{Cyrillic}]"
_THOUSANDS = regex.compile(r"(?<![\w,.])\d{1,3}(?:,\d{3})+(?!,?\d)")
_TOKEN = regex.compile(
    r"""(?x)
      (?P<number> (?:(?<![\w)\]-])-)? (?:\d{1,3}(?:,\d{3})+(?!\d)|\d+) (?:\.\d+)? ) (?=\p{L}{0,3}(?!\w))
    | [\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]
    | [^\W\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]+ (?:(?<=\p{L})(?:\+\+|\#)(?!\w))?
    """
)
_EMPHASIS = regex.compile(r"(?<!\w)_+(?=[^\W_])|(?<=[^\W_])_+(?!\w)|(?<=\p{Latin})\p{Mn}+")
_ARTICLES = frozenset({"a", "an", "the"})
_DECLINES = regex.compile(
    r"""(?ix) \bunanswerable\b | \bi\ (?:do\ not|don['’]t)\ know\b | ^\W*no\ answer\b
    | \b(?:cannot|can['’]t|can\ not|unable\ to)\ (?:be\ )?(?:answer|determine)
    | \b(?P<source>(?:context|text|passage|result|output|document|data)s?)\ (?:does|do)(?:\ not|n['’]t)
      \ (?:say|contain|mention|provide|specify|state|include|have|hold)\b
    | \bnot\ (?:found|given|mentioned|provided|specified|stated)\ in\ the\ (?:\w+\ ){0,2}(?&source)\b
    | ^\W*not\ (?:mentioned|provided|specified|stated)\W*$
    | (?:^\W*|\bthere\ is\ )(?:no|not\ enough)\ information\b
    | \bi\ (?:do\ not|don['’]t)\ have\ (?:\w+\ )?information\b"""
)
_PREAMBLE = regex.compile(r"(?i)^\W*(?:the )?answer(?: is\b|\W*:)")
_VALUE = regex.compile(r"\w+(?:(?:[./-]|(?<=\d),(?=\d{3}\b))\w+)*")
_CONJUNCTION = regex.compile(r"(?i)(?<=\s)(?:and|or)(?=\s)")
_NAME = regex.compile(r"(?=.*\p{L})\S*\w[./-]\w\S*")
_SPARE_WORDS = 60
"""A reply much longer than the answer may hold it only because it repeats the context."""


class _Token(NamedTuple):
    text: str
    joined: bool
    """It and the token before are parts of one name, as in `web-2` or `1.4.2`."""
    link: str
    """The one character between it and the word before, if that is all there is."""


def is_right(answer: str, expected: str, level: Level) -> bool:
    if level == "strict":
        return _contains(answer, expected) and _states(answer, expected)
    return _contains(answer, expected) if level == "contains" else _states(answer, expected)


def words(text: str) -> list[str]:
    """Lower case, with no punctuation or articles, and each number spelled one way."""
    return [token.text for token in _tokens(text)]


def declines(answer: str) -> bool:
    """Whether the answer says that it cannot be given, as in "I do not know"."""
    return bool(_DECLINES.search(answer))


def _contains(answer: str, expected: str) -> bool:
    """Whether `expected` occurs in the answer, in any case and spacing, but not inside a word or number."""
    expected = _normalized(expected)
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
    return regex.search(before + regex.escape(expected) + after, _normalized(answer)) is not None


def _states(answer: str, truth: str) -> bool:
    """Whether the answer commits to `truth`: it does not deny it, decline, or list it among guesses."""
    wanted = words(truth)
    if not wanted:
        return answer.strip() == truth.strip()
    tokens = _tokens(
        _PREAMBLE.sub("", answer) if "answer" not in wanted else answer,
        keep_articles=set(wanted) <= _ARTICLES,
    )
    if len(tokens) > 2 * len(wanted) + _SPARE_WORDS or (declines(answer) and not declines(truth)):
        return False
    given = [token.text for token in tokens]
    if wanted in (["yes"], ["no"]) or set(wanted) <= _ARTICLES:
        # These words turn up in any sentence.
        return given[: len(wanted)] == wanted
    is_name = bool(_NAME.fullmatch(truth))
    return not _among_guesses(answer, truth) and any(
        _stands_alone(tokens, start, start + len(wanted), is_name=is_name)
        for start in _occurrences(tokens, wanted)
    )


def _stands_alone(tokens: list[_Token], start: int, end: int, *, is_name: bool) -> bool:
    """Not denied, not one of two guesses, and not part of a longer name such as `web-1-canary`."""
    before, after = tokens[start - 1 : start], tokens[end : end + 1]
    if any(token.text in ("not", "or") for token in before) or any(token.text == "or" for token in after):
        return False
    return not is_name or not (tokens[start].link == "-" or any(t.link in ("-", ".", "/") for t in after))


def _among_guesses(answer: str, truth: str) -> bool:
    """Whether `truth` is listed beside a value of the same shape, as in the guess `web-1, web-2`."""

    def shape(value: str) -> str:
        return regex.sub(r"[^\W_]+", lambda part: "0" * len(part[0]) if part[0].isdigit() else "a", value)

    text = _CONJUNCTION.sub(",", answer)
    for first, second in itertools.pairwise(_VALUE.finditer(text)):
        pair = first[0], second[0]
        if (
            set(text[first.end() : second.start()]) & set(",;\n")
            and shape(pair[0]) == shape(pair[1])
            and all(any(map(str.isdigit, value)) for value in pair)
            and [words(value) for value in pair].count(words(truth)) == 1
        ):
            return True
    return False


def holds(text: str, value: str) -> bool:
    """Whether `value` occurs anywhere in `text`, as whole words."""
    wanted = words(value)
    return bool(_occurrences(_tokens(text), wanted)) if wanted else value in text


def _occurrences(tokens: list[_Token], wanted: list[str]) -> list[int]:
    size = len(wanted)
    return [
        start
        for start, token in enumerate(tokens)
        if token.text == wanted[0]
        and [part.text for part in tokens[start : start + size]] == wanted
        and not token.joined
        and not (start + size < len(tokens) and tokens[start + size].joined)
    ]


def _tokens(text: str, *, keep_articles: bool = False) -> list[_Token]:
    text = _EMPHASIS.sub("", unicodedata.normalize("NFKD", text).casefold().replace("−", "-"))
    text = regex.sub(r"(?<=\w)n['’]t\b", " not", text)
    tokens: list[_Token] = []
    articles: list[_Token] = []
    for match in _TOKEN.finditer(text):
        word, before = match[0], text[max(match.start() - 2, 0) : match.start()]
        link = before[1] if len(before) == 2 and before[0].isalnum() else ""
        joined = word[0].isdigit() and (link in ("-", ".") or (link in (":", "/") and before[0].isdigit()))
        if word in _ARTICLES and before[-1:] not in ("-", "/") and not keep_articles:
            articles.append(_Token(word, joined, link))
        else:
            versioned = joined or text[match.end() : match.end() + 2].removeprefix(".").isdigit()
            tokens.append(_Token(_number(word) if match["number"] and not versioned else word, joined, link))
    return tokens or articles


def _normalized(text: str) -> str:
    spaced = " ".join(unicodedata.normalize("NFC", text).casefold().split())
    return _THOUSANDS.sub(lambda number: number[0].replace(",", ""), spaced)


def _number(text: str) -> str:
    """`7.50` as `7.5` and `1,200` as `1200`. Leading zeros stay, since they mark a code."""
    plain = text.replace(",", "")
    return plain.rstrip("0").removesuffix(".") if "." in plain else plain
