"""Checks the counts that a compressor states against the original's own, or against what can be counted."""

import contextlib
import functools
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from operator import itemgetter

from headroom_probes.analyzer.facts.blanks import BLANK, blanked
from headroom_probes.analyzer.facts.parsed import ParsedText
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.distortions.scope import (
    is_followed_by_a_fix,
    may_count_a_part,
    may_count_fixes,
    may_count_some_entries,
    qualifiers,
)
from headroom_probes.analyzer.matching.distortions.stated import (
    COUNT_AT_LINE_START,
    LONGEST_COUNT,
    is_a_claim,
    stated_count,
)
from headroom_probes.analyzer.matching.limits import LONGEST_CONTEXT, LONGEST_LINE, MOST_NUMBERS
from headroom_probes.analyzer.matching.matches import Matches, is_kept
from headroom_probes.analyzer.model.figures import count
from headroom_probes.analyzer.model.verdicts import Distortion, Span
from headroom_probes.records.files import parse_json
from headroom_probes.records.text.spans import line_end, line_start

_LISTED = ("files", "items", "commits")
_MENTIONS = {
    "errors": r"err|fail|fatal|exception|panic|crit|severe|traceback|denied|cannot|not found"
    r"|[✗✖✘❌]|[a-z]:\d+:",
    "warnings": r"warn|deprecat|[a-z]:\d+:|^W\d",
    "passed": r"pass|\bok\b|succe|[✓✔✅√]|\.(?=[.FEsx]*+(?:\s|$))",
    "skipped": r"skip|ignor|pending|todo|(?<=[.sFE])s",
}
"""Whatever might be counted as one. A count above that of these is false on any reading."""
_MENTIONS["failed"] = _MENTIONS["errors"] + r"|not ok|(?<=[.F])F"
_LABELS = {"errors": "error|fatal|err|critical", "warnings": "warning|warn"}
_LABEL = (
    r"(?m)^.*?(?:\b(?:{upper})\b"
    r"|(?i:(?<![\w.:])(?:{words})(?: ?[\w\[\]-]{{1,12}})?(?::\s|\])|level\W{{1,4}}(?:{words})))"
)
"""A line that is labelled as one: `ERROR`, `error[E1]:`, `level=error`."""
MAY_HAVE_FAILED = (
    r"\.[a-z]{1,5}[:(]\d+[:,]\d+"
    r"|\b(?:Exception|Error\b|Traceback|panic|FAIL|[Ff]ailed|ERR(?:OR)?\b|[Ee]rror: )|[✗✖✘❌]"
)
"""A diagnostic's place, or a strong word. The rules for errors miss some, and that must accuse nobody."""
_TESTS_RUN = re.compile(
    r"(?i)\b(\d{1,9}) (?:tests?|examples?|specs?|runs?|checks?|items?|total)\b"
    r"|\b(?:tests?|run|total)\W{1,4}(\d{1,9})\b"
)
_WORD = re.compile(r"[a-z][a-z\d]++")
_COMMIT = re.compile(r"(?m)^commit [0-9a-f]{40}\b|^(?:[*|\\/ ]*\* [|\\/ ]*+)?[0-9a-f]{7,12} ")


def false_counts(alignment: Alignment, matches: Matches, accused: set[Span]) -> Iterator[Distortion]:
    """A new count that the original contradicts. One that is `accused` as an altered number is left.

    `24 files changed, 808 insertions(+)`
    `24 files, 1 insertion`
    """
    compressed = alignment.compressed
    claims, counts = defaultdict(list), _Counts(alignment.original)
    for new in compressed.all_numbers():
        if new.span in accused and new in matches:
            continue
        is_matched = is_kept(new, matches)
        if (is_matched and alignment.is_unchanged[new.span[0]]) or not (stated := stated_count(new)):
            continue
        if (not is_matched or counts.counts_others(matches[new].evidence, stated[0])) and is_a_claim(new):
            claims[stated[0]].append((new, stated[1]))
    for things, found in claims.items():
        for new, span in found:
            assert new.cell
            is_of_a_part = len(found) > 1 or may_count_a_part(new, compressed)
            is_of_a_part |= bool(qualifiers(new, alignment) - counts.names_of_the_whole(things))
            is_of_a_part |= things in _LISTED and may_count_some_entries(new, compressed)
            number = int(new.exact.removesuffix("F"))
            if (things, number) in counts.fixable.values() and may_count_fixes(new, compressed):
                continue
            others = [each.exact.rstrip("FD") for each in compressed.numbers[new.cell.row][:MOST_NUMBERS]]
            parts = [int(each) for each in others if each.isdecimal() and len(each) <= LONGEST_COUNT]
            if not number and things == "errors" and not counts.states("errors"):
                # Test runners tell errors from failures, so all that went wrong may be counted as failed.
                is_of_a_part = is_of_a_part or _counts_failures(compressed)
            if things == "commits":
                # It may head those that are shown.
                is_of_a_part |= number == sum(each.kind == "hash" for each in compressed.artifacts)
            truth = counts.contradiction(things, number, parts, is_of_a_part=is_of_a_part)
            if truth is not None:
                text = alignment.expanded.text[slice(*span)]
                yield Distortion("altered" if truth else "invented", text, (span,), truth)


def _counts_failures(text: ParsedText) -> bool:
    stated = (stated_count(each) for each in text.all_numbers() if each.exact != "0")
    return any(each and each[0] == "failed" for each in stated)


class _Counts:
    """What the original says of each sort of thing, and how many it can be seen to have."""

    def __init__(self, original: ParsedText) -> None:
        self._original = original
        self.names_of_the_whole = functools.cache(self._names_of_the_whole)
        self._matches = functools.cache(lambda pattern: len(re.findall(pattern, self._other_lines)))

    def states(self, things: str) -> bool:
        return things in self._stated

    def counts_others(self, number: Span, things: str) -> bool:
        """A number may be matched by its value alone, as `1 error` with `1 warning`."""
        at = bisect_right(self._spans, number[0], key=itemgetter(0)) - 1
        if at < 0 or (span := self._spans[at])[1] < number[1]:
            return False
        return span in self.fixable or self._statements[span][0] != things

    @functools.cached_property
    def _spans(self) -> list[Span]:
        return sorted(self._statements)

    @functools.cached_property
    def fixable(self) -> dict[Span, tuple[str, int]]:
        """These count a part, so `0 errors potentially fixable` is no ground for `0 errors`."""
        text = self._original.text
        found = self._statements.items() if "fixable" in text else ()
        return {span: said for span, said in found if is_followed_by_a_fix(text, span[1])}

    def _names_of_the_whole(self, things: str) -> set[str]:
        """The words beside the original's only count, as a project's name, that no path or error has."""
        spans = [span for span, said in self._statements.items() if said[0] == things]
        if len(spans) != 1:
            return set()
        text, (start, end) = self._original.text, spans[0]
        line = text[line_start(text, start) : line_end(text, end)].lower()
        others = [each.text for each in self._original.errors if not each.span[0] <= start < each.span[1]]
        others += [each.text for each in self._original.artifacts]
        words = set(_WORD.findall(line)) if len(line) <= LONGEST_CONTEXT else set()
        return words.difference(_WORD.findall(" ".join(others).lower()))

    def contradiction(self, things: str, number: int, beside: list[int], *, is_of_a_part: bool) -> str | None:
        """What the original has instead, or "" if it has none of them. None if the count may be right."""
        if things in _LISTED:
            return None if is_of_a_part else self._other_length(things, number, beside)
        own = self._stated.get(things, {})
        stated = [each for each, phrases in own.items() for _ in phrases]
        fair = {*stated, sum(stated), sum(own)} if own else set()
        if things in ("errors", "failed"):
            # One tool's errors are another's failures.
            other = self._stated.get("failed" if things == "errors" else "errors", {})
            fair |= {one + each for one in (*own, 0) for each in other if each}
        least, most = self._countable(things)
        if number in fair or (number == least and (least or not own)):
            return None
        # With more in plain sight than it counts, the original's counts are of parts of it.
        if any(own) and least <= sum(stated):
            is_within = is_of_a_part and number <= max(*fair, least)
            return None if is_within else own[max(own)][-1]
        if number > most + sum(stated) or (number < min(least, 1) and not is_of_a_part):
            return (
                count(least, things.removesuffix("s"))
                if least
                else next((each[0] for each in own.values()), "")
            )
        is_exact = things in ("insertions", "deletions") and least == most
        return f"{least} {things}" if is_exact and not is_of_a_part else None

    def _countable(self, things: str) -> tuple[int, int]:
        """How many the original plainly has, and how many on the most generous reading."""
        if things in ("insertions", "deletions"):
            sides = [row.side for row in self._original.rows if row.side]
            lines = sides.count("+" if things == "insertions" else "-")
            return (lines, lines) if sides else (0, 10**LONGEST_COUNT)
        words = _LABELS.get(things)
        least = self._matches(_LABEL.format(words=words, upper=words.upper())) if words else 0
        most = self._matches(f"(?im){_MENTIONS[things]}")
        if things == "passed":
            # `Ran 12 tests` gives a total, of which any number may have passed.
            totals = _TESTS_RUN.findall(self._original.text.replace(",", ""))
            most = max(most, sum(int(before or after) for before, after in totals))
        if things in ("errors", "failed"):
            errors = len(self._original.errors)
            least = least if errors else 0  # `ERROR` may head a column, or be a constant in code.
            # Where nothing failed, the word is only mentioned, as in a commit message or a file's name.
            return least, max(most, errors) if errors or self._matches(MAY_HAVE_FAILED) else 0
        return least, most

    def _other_length(self, things: str, number: int, beside: list[int]) -> str | None:
        """Only a plain list has one length: a JSON array, a path on each line, or a log of commits."""
        if things != "commits" and (own := self._stated.get(things)):
            is_fair = number in own or len(own) > 1 or len(own[max(own)]) > 1
            return None if is_fair or things == "items" else own[max(own)][0]
        lengths = self._lengths.get(things)
        if not lengths or any(number + other in lengths for other in (0, *beside)):
            return None
        return f"{lengths[0]} {things}"

    @functools.cached_property
    def _lengths(self) -> dict[str, list[int]]:
        text = self._original.text.strip()
        if text.startswith("["):
            with contextlib.suppress(ValueError, RecursionError):
                return {"items": [len(parse_json(text))]}
        if _COMMIT.match(text):
            # In the output of `git blame`, one commit has many lines.
            commits = _COMMIT.findall(text)
            return {"commits": [len(commits)]} if len(set(commits)) == len(commits) else {}
        lines = text.split("\n")
        paths = [
            re.match(r"([^\s:]*(?:\.\w{1,8}|/[A-Z]\w++))(?::\d+:|$)", line[:LONGEST_LINE]) for line in lines
        ]
        files = {path[1] for path in paths if path}
        return {"items": [len(lines), len(files)], "files": [len(files)]} if all(paths) else {}

    @functools.cached_property
    def _stated(self) -> dict[str, dict[int, list[str]]]:
        """By what is counted and then by count, the phrases of the original that state it."""
        found: dict[str, dict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
        for span, (things, number) in sorted(self._statements.items()):
            if span not in self.fixable:
                phrase = self._original.text[slice(*span)]
                found[things][number].append(f"{phrase} {things}" if phrase.isdecimal() else phrase)
        return found

    @functools.cached_property
    def _statements(self) -> dict[Span, tuple[str, int]]:
        """Read from its values, for keys and columns, and from its text, where one may pass for a gutter."""
        found = {
            match.span(): (match.lastgroup or "", int(match["count"]))
            for match in COUNT_AT_LINE_START.finditer(self._original.text)
        }
        for old in self._original.all_numbers():
            if old.exact.isdecimal() and (stated := stated_count(old)):
                found[stated[1]] = stated[0], int(old.exact)
        return found

    @functools.cached_property
    def _other_lines(self) -> str:
        """The original, without the lines that give its own counts: `error: 9 errors` is not a tenth."""
        lines = blanked(self._original.text, self._statements).replace("\\n", "\n")
        return "\n".join(line for line in lines.split("\n") if BLANK not in line or len(line) > LONGEST_LINE)
