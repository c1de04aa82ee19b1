"""Takes a message apart into what a compressor may move: its place, its level, its code and its text."""

import re
from collections.abc import Iterator

from headroom_probes.analyzer.facts.parsed import ParsedText
from headroom_probes.analyzer.facts.values import Value
from headroom_probes.analyzer.facts.wording import plain
from headroom_probes.analyzer.matching.limits import LONGEST_CONTEXT
from headroom_probes.analyzer.matching.matches import Findings, Match, Matches, is_kept
from headroom_probes.analyzer.matching.numbers.inside import numbers_within
from headroom_probes.analyzer.model.verdicts import Span

_BETWEEN_PARTS = re.compile(
    r"""(?x) :\ (?!-?\d) | (?<=[A-Za-z])[:(](?=\d) | \ -\ | (?<=\.py):: | \ \ +| \t | \ \|[ ]
    | (?<=^FAILED)[ ] | (?<=^PASSED)[ ] | \ \[\*\][ ]
    | (?<!\S)\[(?=[^\s\[\]]++\]) | \](?!\S) | \ \((?=[\w/-]++\)$) | (?<=^[A-Z]\d{3})[ ]
    | (?<=\berror)[ ](?=[A-Z]++\d++:)"""
)
_TOKEN = re.compile(r"""(?:(?<!\w)-++)?\w++|(?<=[`'"‘])[^\w\s]{1,3}?(?=[`'"’])|[=!<>]=|[<>&*+/%$^~@|=✗✘✕]""")
"""A word, a flag, quoted punctuation or an operator. Other punctuation is layout."""
_PLACE = re.compile(r"\b(?:[LC](?=\d++\b)|(?i:line|ln|col|column) (?=\d))")
"""`L10` and `line 10` are the `10` of `app.py:10`."""
_OUTCOME_WORDS = "warning warn w hint note info passed pass ok fixed resolved ignored skipped"
OUTCOMES = frozenset(_OUTCOME_WORDS.split())
"""Beside a message that did not have them, these change what it says."""
_WITH_A_COLUMN = re.compile(r"^([^\s:(]++)[:(](\d++)[:,]\d++\)?:? ++")
_OUTCOME_LAST = re.compile(r"(\S++) (FAILED|ERROR|PASSED|SKIPPED)(?: ++\[[ \d]++%\])?")
_LEVELS = {
    word: level
    for level, words in {
        "error": "E ERR err",
        "warning": "W WARN warn",
        "failed": "FAIL ✗ ✘ ✕",
    }.items()
    for word in words.split()
}
_FILE_NAME = re.compile(r"[\w@-]++(?:\.[\w-]++)++(?=:?$)").search
FEWEST_WORDS = 3
"""Fewer words may stand together by chance."""


def parts_of(message: str) -> list[list[str]]:
    """A test's outcome comes first, wherever it stood."""
    if outcome := _OUTCOME_LAST.fullmatch(message):
        message = f"{outcome[2]} {outcome[1]}"
    return [part for text in _BETWEEN_PARTS.split(message) if (part := tokens_of(text)) not in ([], ["*"])]


def tokens_of(text: str) -> list[str]:
    """Names keep their case. A level or a count's noun, such as `ERROR` or `errors`, does not."""
    tokens = [_LEVELS.get(each, each) for each in _TOKEN.findall(_PLACE.sub("", text))]
    return [word if (word := plain(each)) in ("error", "failed", "warning") else each for each in tokens]


def lesser_forms(error: str, is_known_as_one: bool) -> Iterator[tuple[list[list[str]], bool]]:
    """Its parts without its column, and without the word `error` where the text says that elsewhere.

    With each, whether the column is gone, so that no other may stand in its place.
    """
    for text in dict.fromkeys((error, _WITH_A_COLUMN.sub(r"\1:\2: ", error))):
        parts = parts_of(text)
        if text != error:
            yield parts, True
        level = next((at for at, part in enumerate(parts) if part[0] == "error" and len(part) <= 2), None)
        if is_known_as_one and level is not None:
            yield [*filter(None, (*parts[:level], parts[level][1:], *parts[level + 1 :]))], text != error


def file_above(old: Value, original: ParsedText) -> list[str]:
    """The tokens of the name of the file that heads a message, if one does."""
    row = original.rows[(original.rows_within(old.span) or [original.row_of(old)])[0]]
    file = _FILE_NAME(original.rows[row.parent].line[-LONGEST_CONTEXT:]) if row.parent >= 0 else None
    return tokens_of(file[0]) if file else []


def keep_numbers(old: Value, span: Span, original: ParsedText, matches: Matches) -> Findings:
    """A message that kept every part has kept its numbers."""
    return (
        Match(each, "reformatted", span)
        for each in numbers_within(old, original)
        if not is_kept(each, matches)
    )
