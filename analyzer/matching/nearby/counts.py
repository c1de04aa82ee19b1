"""Matches the counts of a summary line, which every compressor puts in words of its own."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from decimal import Decimal

from headroom_probes.analyzer.facts.parsed import ParsedText
from headroom_probes.analyzer.facts.values import Value
from headroom_probes.analyzer.facts.wording import FILLERS, plain_words
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.limits import LONGEST_CONTEXT, MOST_CANDIDATES
from headroom_probes.analyzer.matching.matches import Findings, Match, Matches, both, is_kept
from headroom_probes.analyzer.matching.numbers.inside import numbers_within
from headroom_probes.analyzer.matching.numbers.labels import with_unit
from headroom_probes.analyzer.model.verdicts import Span

_NOUNS = {
    "failed": "failed fail failing ✗ ✘ ✕ ❌",
    "passed": "passed pass passing ok ✓ ✔ ✅",
    "skipped": "skipped skip ignored",
    "error": "error err issue problem violation diagnostic finding",
    "match": "match matche",
    "warning": "warning warn",
    "insertion": "insertion ins addition",
    "deletion": "deletion del",
    "test": "test item total collected count",
    "file": "file",
}
_COUNTED = {word: noun for noun, words in _NOUNS.items() for word in words.split()}
_LETTERS = {"p": ("passed",), "f": ("failed", "file"), "e": ("error",), "w": ("warning",)}
_COUNT = re.compile(r"([-+]?)(\d++)([PFEWpfew]?)").fullmatch
_LABEL_AFTER = re.compile(r" ?((?:[^\W\d]++|[✗✘✕❌✓✔✅])(?![:=]| ?\(\d++\)))(?: ([a-z]++))?").match
_LABEL_BEFORE = re.compile(r"([^\W\d]++|[✗✘✕❌✓✔✅])([:=] *+| ?\(| ?)\Z").search
_ANY_COUNT = re.compile(r"(?<![\w.])\d++(?: [a-z]++){1,2}+")
_IS_A_DURATION = re.compile(r"[\d.]++m?s").fullmatch
_SHARE = re.compile(r"(\d++)/(\d++)").fullmatch
_LIST_LENGTH = re.compile(r"^ *+([a-z]++)\[(\d++)\](?=[{:])", re.MULTILINE)
_OF_A_DURATION = frozenset(("duration", "time", "elapsed", "took"))
_DEALT_WITH = frozenset(("fixed", "resolved", "suppressed"))
"""`fixed 12 issues` does not say that there are 12."""
_OF_THOSE_FIXABLE = re.compile(r"\d++ [a-z]++(?: and \d++ [a-z]++)?(?: [a-z]++)? fixable").match
"""`2 errors potentially fixable` is a part of the errors, and no second count of them."""
_ADDING_UP = (("passed", "failed", "skipped"), ("error", "warning"))
_LIGHT_WORDS = "found ran running collecting changed generated result summary checked finished suite"
_LIGHT = FILLERS | _COUNTED.keys() | frozenset(_LIGHT_WORDS.split())
"""A line with no other words says nothing but its counts."""
_LONGEST_LABEL = 20

type _Counts = dict[str, list[tuple[Value, str]]]
"""By what they count: each number, with its digits."""


def match_counts(alignment: Alignment, matches: Matches) -> Findings:
    """A count keeps its meaning under another word or a sign for the same thing.

    `Found 32 errors.` / `2 files changed, 50 insertions(+)`
    `32 issues` / `2 files +50`

    Several counts of one thing must all be there, and in order, since nothing else tells them apart.
    """
    yield from _match_duration(alignment, matches)
    news = _counts(alignment.compressed, is_short=True)
    lengths = [*_LIST_LENGTH.finditer(text)] if "]" in (text := alignment.expanded.text) else []
    if not news and not lengths:
        return
    counts = _counts(alignment.original, is_short=False)
    for noun, olds in counts.items():
        said = news.get(noun, [])
        if len({digits for _, digits in olds}) == 1:
            same = [each for each in said if each[1] == olds[0][1] and each[0] not in matches]
            said = same[:1] if len(olds) == 1 else same
        if [digits for _, digits in olds] == [digits for _, digits in said]:
            is_named_right = _have_their_names(olds, said)
            for (old, _), (new, _) in zip(olds, said, strict=True):
                if is_named_right and old not in matches and new not in matches:
                    yield from both(old, new, "reformatted")
                elif not is_named_right and old in matches and matches[old].evidence == new.span:
                    yield Match(old, "altered", new.span)
    # In `PASS 5 FAIL 20`, the 5 stands before `FAIL`, and an earlier step may have gone by that.
    for noun, opposite in (("failed", "passed"), ("passed", "failed")):
        others = {new.span for new, _ in news.get(opposite, [])}
        wrong = (old for old, _ in counts.get(noun, []) if old in matches and matches[old].evidence in others)
        yield from (Match(old, "altered", matches[old].evidence) for old in wrong)
    of = "error" if counts.keys() <= {"error", "file"} else "test"
    said = news.get("test", []) + news.get("out of", [])
    if of == "error":
        # `12 tests` and `12/12 passed` count something else.
        said = [each for each in said if (each[0].key or each[0].after).lower() in ("total", "count")]
        said = said if news.keys().isdisjoint(("passed", "failed")) else []
    totals = {digits: new.span for new, digits in said}
    totals |= {each[2]: each.span(2) for each in lengths if _noun(each[1]) == of}
    yield from _match_total(counts, of, totals, matches)


def _have_their_names(olds: list[tuple[Value, str]], news: list[tuple[Value, str]]) -> bool:
    """Whether no count now follows a word that only the line of another had: `api: 3` as `web 3`."""
    if len(olds) == 1:
        return True
    names = [set(_words_before(old)) - _COUNTED.keys() for old, _ in olds]
    times = Counter(word for each in names for word in each)
    for own, (new, _) in zip(names, news, strict=True):
        telling = [word for word in _words_before(new) if 0 < times[word] < len(names)]
        if telling and telling[-1] not in own:
            return False
    return True


def _words_before(number: Value) -> list[str]:
    cell = number.cell
    text = f"{cell.key} {cell.text[max(number.at - LONGEST_CONTEXT, 0) : number.at]}" if cell else ""
    return [word for word in plain_words(text) if not word[0].isdigit()]


def _match_total(counts: _Counts, of: str, totals: dict[str, Span], matches: Matches) -> Findings:
    """The only total needs no noun, and is also given by the counts that it is the sum of.

    `Found 4 errors.` / `3 problems (2 errors, 1 warning)`
    `total: 4` / `2 errors, 1 warning`
    """
    olds = counts.get(of, [])
    if len(olds) != 1 or olds[0][0] in matches:
        return
    old, digits = olds[0]
    if digits in totals:
        yield Match(old, "reformatted", totals[digits])
        return
    for nouns in _ADDING_UP:
        parts = [part for noun in nouns for part, said in counts.get(noun, []) if said != "0"]
        is_said = 0 < len(parts) <= len(nouns) and all(is_kept(part, matches) for part in parts)
        if is_said and sum(Decimal(part.text) for part in parts) == Decimal(digits):
            yield Match(old, "reformatted", matches[parts[0]].evidence)


def _match_duration(alignment: Alignment, matches: Matches) -> Findings:
    """The only time that a run took needs no label: `passed in 0.11s` as `(0.11s)`."""
    news = [new for new in alignment.compressed.all_numbers() if _IS_A_DURATION(with_unit(new)[1])]
    if len(news) == 1 and news[0] not in matches and _OF_A_DURATION.issuperset(with_unit(news[0])[0]):
        olds = [old for old in alignment.original.all_numbers() if _IS_A_DURATION(old.exact)]
        if len(olds) == 1 and olds[0].exact == with_unit(news[0])[1] and _is_a_run_time(olds[0]):
            yield from both(olds[0], news[0], "reformatted")


def _is_a_run_time(old: Value) -> bool:
    return old.before == "in" or old.key.lower() in _OF_A_DURATION


def match_lines_of_counts(olds: Iterable[Value], alignment: Alignment, matches: Matches) -> Findings:
    """A line that only counts things is retained with its counts, and an error with those of what failed.

    `=== 2 failed, 46 passed in 9s ===`
    `46 passed, 2 failed`: the time is a fact of its own.
    """
    original = alignment.original
    for old in olds:
        if old in matches or len(old.text) > LONGEST_CONTEXT or not any(map(str.isdigit, old.text)):
            continue
        rest = _ANY_COUNT.sub("", old.text) if old.kind == "error" else old.text
        if not _LIGHT.issuperset(word for word in plain_words(rest) if not word[0].isdigit()):
            continue
        # That none failed goes without saying.
        counts = [each for each in numbers_within(old, original) if each.text.isdigit() and each.text != "0"]
        if old.kind == "error":
            counts = [each for each in counts if _nouns(each, False) in (("failed",), ("error",))]
        if counts and all(is_kept(each, matches) and _nouns(each, False) for each in counts):
            yield Match(old, "reformatted", matches[counts[0]].evidence)


def _counts(parsed: ParsedText, *, is_short: bool) -> _Counts:
    found: _Counts = {}
    for row, numbers in parsed.numbers.items():
        if len(numbers) > MOST_CANDIDATES or parsed.rows[row].header:
            continue
        if parsed.rows[row].is_data:
            # Only the outermost fields sum up the whole.
            for number in numbers if is_short and parsed.rows[row].parent < 0 else ():
                if number.text.isdigit() and (noun := _noun(number.key)):
                    found.setdefault(noun, []).append((number, number.text))
        else:
            # `PASS 31 FAIL 4` has its labels first, and `31 passed 4 failed` last.
            labels_first = is_short and not _noun_after(numbers[-1]) and bool(_noun_before(numbers[0]))
            for number in numbers:
                if count := _COUNT(number.text):
                    for noun in _nouns(number, labels_first) or (_signed(count) if is_short else ()):
                        is_a_sum = noun == "error" and _is_a_sum(number, numbers)
                        found.setdefault("test" if is_a_sum else noun, []).append((number, count[2]))
                elif is_short and (share := _SHARE(number.text)):
                    # Of `34/34 passed` and `FAIL 2/13 tests`, the first number has the outcome.
                    outcomes = {_noun_after(number), _noun_before(number)} & {"passed", "failed"}
                    if len(outcomes) == 1:
                        found.setdefault(outcomes.pop(), []).append((number, share[1]))
                        found.setdefault("out of", []).append((number, share[2]))
    return found


def _is_a_sum(number: Value, numbers: list[Value]) -> bool:
    """Beside a count of errors, one of `problems` includes the warnings."""
    return not number.after.startswith("err") and any(each.after.startswith("err") for each in numbers)


def _nouns(number: Value, labels_first: bool) -> tuple[str, ...]:
    if not number.text.isdigit() or number.before.lower() in _DEALT_WITH:
        return ()
    if number.cell and _OF_THOSE_FIXABLE(number.cell.text, number.at):
        return ()
    before, after = _noun_before(number), _noun_after(number)
    noun = before if labels_first else after or ("" if number.after.lower() not in ("", *FILLERS) else before)
    return (noun,) if noun else ()


def _signed(count: re.Match[str]) -> Iterator[str]:
    sign, _, letter = count.groups()
    yield from _LETTERS.get(letter.lower(), ()) if not sign else ["insertion" if sign == "+" else "deletion"]


def _noun_after(number: Value) -> str:
    """Of `3 tests failed`, the outcome."""
    label = _LABEL_AFTER(number.cell.text, number.at + len(number.text)) if number.cell else None
    first, second = (_noun(word) for word in label.groups("")) if label else ("", "")
    if label and label[2] in _DEALT_WITH:
        return ""
    return second if first in ("test", "file") and second else first


def _noun_before(number: Value) -> str:
    if not number.cell or not number.at:
        return _noun(number.key)
    label = _LABEL_BEFORE(number.cell.text, max(number.at - _LONGEST_LABEL, 0), number.at)
    return _noun(label[1]) if label else ""


def _noun(word: str) -> str:
    return _COUNTED.get("".join(plain_words(word)), "")
