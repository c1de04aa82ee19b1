"""Lets one quote of a line of source stand for the other quotes of that line."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator

from headroom_probes.analyzer.facts.values import FoundFact, Value
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.matches import Findings, Matches, match_copies
from headroom_probes.records.text.gutters import BAR_ONLY

_SIGNS_OF_A_QUOTE = (" | ", " │ ", '", line ', ": in ", "\n>  ", " ^\n", "  at ", "\tat ")
"""A text with none of these is not searched."""
_FILE = re.compile(r"(?:(?:-->|:::|[┌╭]─\[?|FAIL) ?([^\s:]++)|([^\s:]+\.\w++):\d)").match
_PLACE = re.compile(r"[^\s:]+\.\w++:\d++(?=:)").match
_IS_A_CARET = re.compile(r"[~ ]*+\^[~^ ]*+").fullmatch
_REMOVED = re.compile(r"(\d{1,7}+) - ")
"""A proposed fix quotes the line that it would remove."""
_SPAN_MARK = re.compile(r"^[|/] ")
"""It stands before the lines of a finding that has several."""
_IS_A_FRAME = re.compile(r'(?:E )?File ".+", line \d++(?:, in \S++)?|\S+:\d++: in \S++').fullmatch
_IS_A_CALL = re.compile(r"at (?:[^()]++\()?[^\s()]+[A-Za-z](?::\d++){1,2}\)?").fullmatch
"""A frame with no source under it, as Java, JavaScript and Rust print them."""
_IS_A_FAILURES_TITLE = re.compile(r"_ _ _ [_ ]++|___++ .+ ___++").fullmatch
_ENDS_A_FUNCTION = re.compile(r"(\S+\.py:\d++):(?: [\w.]++)?").fullmatch


def match_quoted_again(facts: list[FoundFact], alignment: Alignment, matches: Matches) -> Findings:
    """A line of source that several diagnostics or tracebacks quote is retained if one of them still does.

    `a.c:4:1: error` / `4 | f(x)` / `a.c:4:3: note` / `4 | f(x)`
    `a.c:4:1: error` / `4 | f(x)` / `a.c:4:3: note`: both quotes are retained.
    """
    if not any(sign in alignment.original.text for sign in _SIGNS_OF_A_QUOTE):
        return
    lines = alignment.lines.before
    quotes = dict(_quotes(lines.keys))
    times = Counter(quotes.values())
    if len(times) == len(quotes):
        return
    copies: dict[Hashable, list[Value]] = {}
    for value in (value for _, places in facts for value in places):
        if times[quote := quotes.get(line := lines.at(value.span[0]))] > 1:
            # From the end of the line, since a `>` or a wider gutter moves its start.
            place = lines.starts[line + 1] - value.span[1]
            copies.setdefault((quote, value.kind, value.kind == "line" or value.exact, place), []).append(
                value
            )
    yield from match_copies(copies.values(), matches)


def _quotes(keys: list[str]) -> Iterator[tuple[int, Hashable]]:
    """Each line that quotes source, with its text and what tells its place in the source."""
    file, title = "", -1
    for line, key in enumerate(keys):
        if gutter := BAR_ONLY.match(key) or _REMOVED.match(key):
            yield line, (file, gutter[1], _SPAN_MARK.sub("", key[gutter.end() :]))
        elif _IS_A_FRAME(key) or _IS_A_CALL(key):
            yield line, key
        elif line and _IS_A_FRAME(keys[line - 1]) and not _IS_A_FAILURES_TITLE(key):
            yield line, (keys[line - 1], key)
        elif line > 1 and _IS_A_CARET(key) and (place := _PLACE(keys[line - 2])):
            yield line - 1, (place[0], keys[line - 1])
        elif _IS_A_FAILURES_TITLE(key):
            title = line
        elif title >= 0 and (end := _ENDS_A_FUNCTION(key)):
            # pytest prints a function down to the line that it marks, and then that line's place.
            marked = max((at for at in range(title, line) if keys[at].startswith("> ")), default=title)
            yield from ((at, (end[1], marked - at, keys[at])) for at in _source_above(keys, title, marked))
            title = -1
        elif named := _FILE(key):
            file = named[1] or named[2]


def _source_above(keys: list[str], title: int, marked: int) -> range:
    """The function starts at its decorator or `def`. The values of its arguments stand above that."""
    starts = (at for at in range(title, marked) if keys[at].startswith(("@", "def ", "async def ")))
    return range(next(starts, marked + 1), marked + 1)
