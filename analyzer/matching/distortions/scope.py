"""Tells an exact count of the whole original from a rough one, or from a count of some part of it."""

import re

from headroom_probes.analyzer.facts.parsed import ParsedText
from headroom_probes.analyzer.facts.values import Value
from headroom_probes.analyzer.facts.wording import FILLERS
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.limits import LONGEST_LINE

_ROUGHLY = re.compile(
    r"(?i)(?:\b(?:about|around|approx\w*\.?|roughly|nearly|almost|over|under|than|least|most|up to) "
    r"|[~≈<>≤≥] ?)\Z"
)
_PATH = re.compile(r"\w/[^\W\d]|[^\W\d]/|\w\.[a-z]{1,4}\b")
_NAME_OF_A_PART = re.compile(r"[A-Za-z](?:[-_][a-z]++|\d++)\W{1,3}\Z")
_ONLY_SOME = re.compile(
    r"(?i)\b(?:more|other|first|last|top|show\w*|kept|omitted|hidden|remaining|unique|distinct|similar"
    r"|of(?! \d++ (?:\w++ )?(?:pass|fail)))\b"
)
_OF_A_SUBLIST = re.compile(r"(?:[\[(<…]|\.\.\.|\bwith) ?\Z")
"""`[37 items]` may count those that were left out, and `lib, with 37 files` those of one folder."""
_CLAUSE_START = re.compile(r"[,;|{\"]|[.!] |\d(?=\W)")
_CLAUSE_END = re.compile(r"[,;|}\":]|[.!] |(?<=\W)\d")
_COUNTING_WORDS = """across all and branch build changed check checked checks commit commits compile contains
    count entries error errors fail failed failing failure failures file files found from got has have in
    items lint listed main master matched matches on output overall pass passed passing records
    result results returned rows scanned skipped summary test tests there total type warning warnings with"""
_TOOLS = "cargo clippy eslint gcc git go gradle grep jest make maven mypy npm pytest ruff tsc unittest vitest"
_OF_THE_WHOLE = FILLERS | frozenset(f"{_COUNTING_WORDS} {_TOOLS}".split())
"""Words that say what was counted or by which tool, and not which of them."""
_REACH = 40
"""The words that say which are counted stand within this many characters of the number."""
_HEADINGS = 2
_FIX_FOLLOWS = re.compile(r"(?i)[a-z ]*?(?:(?:,| and) \d++ [a-z]++)?[a-z (-]*?fix").match


def is_rough(number: Value) -> bool:
    """`about 50 errors`, `over 1000 rows`."""
    return _ROUGHLY.search(_before(number) + number.text[:1].strip("0123456789")) is not None


def names_a_part(count: Value) -> bool:
    """It stands by a path, follows a code or a name, or is added: `no-undef: 12 errors`, `+2 errors`."""
    text = count.cell.text if count.cell else ""
    before = _before(count) or f"{count.key[-_REACH:]}: "
    if count.text.startswith("+") or before.endswith("+") or (count.after and _NAME_OF_A_PART.search(before)):
        return True
    around = text[max(count.at - LONGEST_LINE, 0) : count.at + _REACH]
    return _PATH.search(f"{count.key} {around}") is not None


def is_followed_by_a_fix(text: str, end: int) -> bool:
    """Of the count that ends here: `0 errors and 3 warnings potentially fixable`."""
    return _FIX_FOLLOWS(text, end, end + 2 * _REACH) is not None


def may_count_fixes(count: Value, compressed: ParsedText) -> bool:
    """`fixable: 0 errors`, `0 errors can be fixed`."""
    assert count.cell
    lead = (*count.cell.path, count.cell.key, _before(count), *_headings(count, compressed))
    return "fix" in " ".join(lead).lower() or is_followed_by_a_fix(
        count.cell.text, count.at + len(count.text)
    )


def may_count_a_part(count: Value, compressed: ParsedText) -> bool:
    """`src/app.py (2 errors)`, `first 3 errors`, or `errors: 2` under the heading of a file."""
    assert count.cell
    around = count.cell.text[max(count.at - _REACH, 0) : count.at + _REACH]
    if names_a_part(count) or _ONLY_SOME.search(re.sub(r"\(\d+ \w+\)", "", around)):
        return True
    row = compressed.rows[count.cell.row]
    lines = (row.line, row.cells[0].text, *_headings(count, compressed))
    return any(_PATH.search(line, 0, LONGEST_LINE) for line in lines)


def may_count_some_entries(count: Value, compressed: ParsedText) -> bool:
    """Entries of a list may be picked in any way, so any word in the clause but a label may say which.

    `23 files with small changes` and `Kim made 8 commits` count some, and `find: 23 files` counts all.
    """
    assert count.cell
    if _OF_A_SUBLIST.search(_before(count)):
        return True
    if count.cell.key and not compressed.rows[count.cell.row].is_record:
        return True  # `"tags": ["a", "27 items"]` counts that list.
    return bool(_own_words(_clause(count).rpartition(": ")[2]))


def qualifiers(count: Value, alignment: Alignment) -> set[str]:
    """The original's words in its clause, label or headings, which may pick some: `1 error in netrc`."""
    assert count.cell
    label, colon, _ = count.cell.text[: min(count.at, _REACH)].partition(": ")
    near = (count.cell.key, label if colon else "", _clause(count), *_headings(count, alignment.compressed))
    said = _own_words(" ".join(near))
    return {word for word in said if word in alignment.vocabulary.words}


def _before(number: Value) -> str:
    return number.cell.text[max(number.at - _REACH, 0) : number.at] if number.cell else ""


def _clause(count: Value) -> str:
    end = count.at + len(count.text)
    after = count.cell.text[end : end + _REACH] if count.cell else ""
    return f"{_CLAUSE_START.split(_before(count))[-1]} {_CLAUSE_END.split(after)[0]}"


def _headings(count: Value, compressed: ParsedText) -> list[str]:
    """The lines that it is indented under, and a title right above it."""
    assert count.cell
    row = count.cell.row
    found = [compressed.rows[each].line for each in compressed.ancestors(row, _HEADINGS)]
    above = compressed.rows[row - 1].line.strip() if row else ""
    found += [above] if above.startswith(("#", "==")) or above.endswith(":") or " " not in above else []
    return [line[:LONGEST_LINE] for line in found]


def _own_words(text: str) -> set[str]:
    return set(re.findall(r"[a-z][a-z\d]++", text.lower())) - _OF_THE_WHOLE
