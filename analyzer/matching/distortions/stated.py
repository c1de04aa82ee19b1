"""Reads what a number counts from the words beside it."""

import re

from headroom_probes.analyzer.facts.values import Value
from headroom_probes.analyzer.matching.distortions.scope import is_rough
from headroom_probes.analyzer.model.verdicts import Span

OUTCOMES = ("errors", "warnings", "failed", "passed", "skipped")
_THINGS = r"""(?P<errors> errors? | errs? ) | (?P<warnings> warn(?:ing)?s? )
    | (?P<failed> fail(?:ed|ures?|ing|s)? ) | (?P<passed> pass(?:ed|ing|es)? ) | (?P<skipped> skipped )
    | (?P<insertions> insertions? | additions? ) | (?P<deletions> deletions? )
    | (?P<commits> commits )
    | (?P<files> files? ) | (?P<items> items? | rows? | records? | results? | entries | matches )"""
_AFTER = re.compile(
    r"(?ix) (?: \ (?:out\ )? of \ \d{1,9} (?=\ (?:\w+\ )?(?:pass|fail)) )?"
    r"\ (?: (?:total|tests?|specs?|checks?|previous|lint|type|compiler?)\ )?"
    rf"(?:{_THINGS}) (?![\w=/-]|\.\w)"
)
COUNT_AT_LINE_START = re.compile(
    r"(?m)^(?P<count>\d{1,9})" + _AFTER.pattern.removeprefix("(?ix)"), re.IGNORECASE | re.VERBOSE
)
_BEFORE = re.compile(
    rf"""(?ix) (?<![a-z]) (?<!not[ _-]) (?<!with[ _-])
    (?:{_THINGS}) (?:_?count)? ["']? (?: \ ?[:=]\ *["']? | \ ?\( ) \Z"""
)
_GOES_ON = re.compile(r" [^\W\d]\w*+(?! ?[:=(])").match
_OF_SOMETHING_ELSE = re.compile(
    r"(?i) (?!(?:in|and|out|of|at|across|with|on|were|was|found|detected|reported|total|changed|tests?|specs?"
    r"|checks?|cases?|occurred|encountered|generated|emitted|remain(?:s|ing)?|during|while)\b)"
    r"[a-z]++(?![\w./-]| ?[:=(])| (?:test|spec|check) (?!cases|passes|fails)[a-z]+s\b"
).match
_AND_OTHERS = re.compile(r" (?:and|or|[&+]) [a-z]+s\b").match
_IS_A_TOTAL = re.compile(r"\d (?:out )?of \Z").search
"""The 44 of `37 of 44 tests passed` does not count the passes."""
_MAY_LEAD = re.compile(r"(?i)pass|fail|err|warn|skip|test").match
_WORDS_LEAD = re.compile(r"(?i)(?<!\d )\b(?P<earlier>[a-z]++ \d++ )*+(?P<word>[a-z]++) \Z").search
"""In `FAIL 0 PASS 33`, each word comes before its number."""
_NUMBER_FOLLOWS = re.compile(r" \d").match
_ASSIGNED = re.compile(r"\w[:=] ?\Z").search
_HAS_A_VALUE = re.compile(r": ?\d").match
_REACH = 40
"""The words that say what a number counts stand within this many characters of it."""
LONGEST_COUNT = 9


def stated_count(number: Value) -> tuple[str, Span] | None:
    """What a whole number counts, and the phrase that says so: `3 failed`, `errors: 3`, `79F`."""
    cell, start, end = number.cell, number.at, number.at + len(number.text)
    if not cell or len(number.exact) > LONGEST_COUNT or not number.exact.removesuffix("F").isdecimal():
        return None
    if number.exact.endswith("F"):
        return "files", number.span
    text, near = cell.text, max(start - _REACH, 0)
    before, after = _BEFORE.search(text, near, start), _AFTER.match(text, end)
    if after and _IS_A_TOTAL(text, near, start):
        return None
    lead = _WORDS_LEAD(text, near, start) if _MAY_LEAD(number.before) else None
    follows_a_pair = lead and lead["earlier"] and (not after or _MAY_LEAD(lead["earlier"]))
    if lead and (follows_a_pair or (after and _NUMBER_FOLLOWS(text, after.end()))):
        span = cell.source.locate(cell.start + lead.start("word"), cell.start + end)
        return (named.lastgroup or "", span) if (named := _BEFORE.search(f"{lead['word']}:")) else None
    if after and text[after.end() : after.end() + 2].strip()[:1] in (":", "("):
        # In `exit:0 pass:33` and `pass(3) fail(0)`, the word belongs to the next number.
        is_a_key = _ASSIGNED(text, near, start) and _HAS_A_VALUE(text, after.end())
        after = None if before or is_a_key else after
    if after:
        found, end = after, after.end()
    elif before and not _GOES_ON(cell.text, end):
        found, start = before, before.start()
    elif not start and (keyed := _BEFORE.search(f"{cell.key[-_REACH:]}:")) and end == len(cell.text):
        found = keyed
    else:
        return None
    if (
        found is not after
        and found[0].lower().startswith(("error:", "error(", "error="))
        and len(number.exact) > 2
    ):
        return None  # `error: 404` is a code.
    return found.lastgroup or "", cell.source.locate(cell.start + start, cell.start + end)


def is_a_claim(new: Value) -> bool:
    """Whether it counts the original's errors or files. These do not:

    `54 error GetoptError` (a line number), `3 error lines`, `9 passing test lines` and
    `0 errors dropped` (other things), `45 errors and warnings` (two things), `about 50 errors`.
    """
    assert new.cell
    if is_rough(new):
        return False
    if not (after := _AFTER.match(new.cell.text, new.at + len(new.text))):
        return True
    word = after[0].split()[-1].lower()
    rest = new.cell.text[after.end() : after.end() + _REACH]
    is_singular = word in ("error", "warning", "failure", "file") and not rest.startswith("(s)")
    if is_singular and new.exact not in ("0", "1"):
        return False
    return not (_OF_SOMETHING_ELSE(rest) or _AND_OTHERS(rest))
