"""Finds the lines of code and prose that a compressor rewrote."""

import functools
import re
from bisect import bisect_left
from collections import Counter

from headroom_probes.analyzer.facts.values import Value
from headroom_probes.analyzer.facts.wording import NEGATIONS, TOKEN, content_words, is_code, plain_words
from headroom_probes.analyzer.formats.document import Cell
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.matching.limits import LONGEST_LINE, MOST_CANDIDATES, MOST_CELLS
from headroom_probes.analyzer.matching.matches import Findings, Match, Matches, is_kept
from headroom_probes.analyzer.matching.nearby.rewritten import match_rewritten
from headroom_probes.analyzer.matching.rows import SAME, RowPair
from headroom_probes.analyzer.matching.words.edits import altered, changes_meaning
from headroom_probes.analyzer.matching.words.stream import Run, WordStream
from headroom_probes.analyzer.model.verdicts import Span

_BEFORE_THE_CODE = re.compile(r"(?:> {3,}+)?(?:\x00++(?:[:-]| ?\|)? *+)*+")
"""pytest's mark of the line that failed, or a file name and a line number, as in a search hit."""
_AN_ASIDE = re.compile(r"(?<=[A-Za-z]) ++[\[(][\x00 ]++[\])]$")
"""Brackets around an exact fact at the end of a line go with it, as in `PASSED [ 28%]`."""
_NOTHING_MORE = re.compile(r"\s*+\Z").match
_IS_A_RULE = re.compile(r"___++").fullmatch
_DIRECTION = re.compile(r"\b(?:from|to)\b")
_KEY_ALONE = re.compile(r"\[[\w. -]++\]|[\w.-]++:").fullmatch
_COUNTED = frozenset(("line", "time", "match", "matche", "file", "item", "entrie", "row", "x"))
"""What a heading may add to the words that it takes from its lines, as in `(3 matches)`."""
_ENDS_A_LABEL = re.compile(r"(?: ?\(\d++\))?[*_]*+[:=\]]").match
_IS_A_DATE = re.compile(r"Date: ++[A-Z][a-z]{2} [A-Z][a-z]{2} [\d :+-]++").fullmatch
_SHORT_LINE = 3
"""In words: a heading, with a count or a word of the compressor's."""
_FEWEST_AROUND_A_NEGATION = 2
"""With fewer words, finding them without their `not` may be chance."""


class LineSearch:
    def __init__(self, alignment: Alignment, stream: WordStream) -> None:
        self._alignment, self._stream = alignment, stream

    def match(self, olds: list[Value], matches: Matches) -> Findings:
        """Each step is tried on every line before the next, so that a weak match takes no other's place."""
        yield from self._match_moved(olds, matches)
        yield from self._match_nested(olds, matches)
        wanted = {old: _wanted(old) for old in olds if old not in matches}
        for step in (self._match_whole, self._match_words, self._match_in_rows, self._match_in_parts):
            for old, words in wanted.items():
                if old not in matches and words:
                    yield from self._checked(step(old, words), matches)
        prose = [old for old in wanted if old not in matches and not is_code(_code(old))]
        yield from match_rewritten([*wanted], prose, self._alignment, matches)
        yield from self._match_dates(wanted, matches)
        yield from self._match_brackets(olds, matches)
        known = set(map(tuple, wanted.values()))
        for old, words in wanted.items():
            if old not in matches:
                yield from self._match_changed(old, words, known, matches)

    def _checked(self, findings: Findings, matches: Matches) -> Findings:
        """`from` and `to` may be left out, but not put in each other's place."""
        for found in findings:
            if isinstance(found, Match) and (was := _DIRECTION.findall(found.value.text)):
                now = _DIRECTION.findall(self._alignment.expanded.text, *found.evidence)
                if len(now) == len(was) and now != was:
                    yield from altered(found.value, found.evidence, self._alignment, matches)
                    continue
            yield found

    def _match_moved(self, olds: list[Value], matches: Matches) -> Findings:
        """A line is retained wherever it now stands. Code needs a copy for each of its places."""
        lines = self._alignment.lines
        kept = set(lines.kept.values())
        free: dict[str, list[int]] = {}
        for line, key in reversed([*enumerate(lines.after.keys)]):
            if key and line not in kept:
                free.setdefault(key, []).append(line)
        for old in olds:
            line = lines.before.at(old.span[0])
            if old not in matches and line in lines.kept:
                yield Match(old, "reformatted", lines.span(lines.kept[line]))
            elif old not in matches and (places := free.get(lines.before.keys[line])):
                yield Match(old, "verbatim", lines.span(places.pop() if is_code(old.exact) else places[-1]))

    def _match_nested(self, olds: list[Value], matches: Matches) -> Findings:
        """The last line of a quoted text shares its line with whatever is around the quotes.

        `{"out": "start\\n}", "code": 0}`
        `out: "start\\n}"`
        """
        ends: dict[str, list[Span]] = {}
        for page in self._alignment.compressed.document.pages[1:]:
            text = page.source.text.rstrip()
            last = text.rpartition("\n")[2].strip()
            ends.setdefault(last, []).append(page.source.locate(len(text) - len(last), len(text)))
        for old in olds:
            is_last = old.cell and _NOTHING_MORE(old.cell.source.text, old.cell.start + len(old.text))
            if is_last and old not in matches and ends.get(old.text):
                yield Match(old, "verbatim", ends[old.text].pop())

    def _match_whole(self, old: Value, _: list[str]) -> Findings:
        """With the words of its exact facts too, which tell it from lines that differ only in those."""
        if old.exact != old.text:
            yield from self._match_words(old, plain_words(old.text))

    def _match_words(self, old: Value, wanted: list[str]) -> Findings:
        """Its words stand in the same order, however they are wrapped, quoted or marked up.

        `The **cache** is not shared.`
        `cache not shared`
        """
        stream = self._stream
        for run in stream.runs(wanted, self._other_words(old, wanted)):
            is_free = stream.is_free(run) and not self._is_another_line(old, run)
            if is_free and self._is_same_code(old, run) and self._is_no_chance(old, wanted, run):
                stream.take(run)
                yield Match(old, "reformatted", stream.span(run))
                return

    def _is_another_line(self, old: Value, run: Run) -> bool:
        """Whether the words are those of another line of the original, which only moved.

        `3:1 warning no var` / `9:1 warning no var` / `done`
        `done` / `9:1 warning no var`: the first line is lost.
        """
        key = " ".join(self._stream.lines(run).split())
        return key in self._old_lines and " ".join(old.text.split()) not in key

    @functools.cached_property
    def _old_lines(self) -> set[str]:
        return set(self._alignment.lines.before.keys)

    def _other_words(self, old: Value, wanted: list[str]) -> set[str]:
        return {*plain_words(old.text)} if old.exact != old.text or len(wanted) > 1 else set()

    def _is_no_chance(self, old: Value, wanted: list[str], run: Run) -> bool:
        """One word may stand in any sentence. It must be a label, fill its line, or have its old company."""
        if len(wanted) > 2 or is_code(_code(old)):
            return True
        line, own = self._stream.lines(run), set(plain_words(old.text))
        said = plain_words(line)
        if len(wanted) == 2:
            # A short comment has the words of the code that it describes.
            return not (old.text.startswith(("#", "*", "//")) and is_code(line) and old.text[0] not in line)
        is_label = run[0] == run[1] and _ENDS_A_LABEL(
            self._alignment.expanded.text, self._stream.span(run)[1]
        )
        is_short = sum(map(str.isalpha, said)) <= _SHORT_LINE and len(wanted[0]) > 1
        return bool(is_label) or is_short or len(own.intersection(said)) > 1

    def _is_same_code(self, old: Value, run: Run) -> bool:
        return not is_code(_code(old)) or has_tokens(self._stream.lines(run), old)

    def _match_in_rows(self, old: Value, wanted: list[str]) -> Findings:
        """Its words became the cells and keys of a record.

        `host=elm state=up`
        `host,state` / `elm,up`
        """
        compressed = self._alignment.compressed
        pairs = [pair for pair in self._pairs(old) if compressed.rows[pair.row].is_record]
        if not pairs or (
            is_code(_code(old)) and not any(compressed.rows[each.row].is_data for each in pairs)
        ):
            return
        cells = [cell for pair in pairs for cell in pair.cells[:MOST_CELLS]]
        above = [compressed.rows[row].cells for row in compressed.ancestors(pairs[0].row, 2)]
        said = Counter(word for cell in cells for word in _words_of(cell))
        said.update(word for heading in above for cell in heading[:MOST_CELLS] for word in _words_of(cell))
        if not Counter(wanted) - said:
            yield Match(old, "reformatted", _extent(pairs[0]))

    def _match_in_parts(self, old: Value, wanted: list[str]) -> Findings:
        """What many lines share is said once, on an earlier line that says nothing else.

        `INFO worker: job started` / `INFO worker: job done`
        `INFO worker:` / `job started` / `job done`
        """
        stream = self._stream
        if any(word not in stream.places for word in wanted):
            return
        if _KEY_ALONE(old.exact) and not is_code(old.exact):
            place = stream.places[wanted[0]][0]
            yield Match(old, "reformatted", stream.span((place, place)))
            return
        own = set(plain_words(old.text))
        for pair in self._pairs(old):
            text = " ".join(cell.text for cell in pair.cells[:MOST_CELLS])
            rest = plain_words(text[:LONGEST_LINE])
            run = next(stream.runs(rest), None)
            if not run or (is_code(_code(old)) and not has_tokens(text, old)):
                continue
            if not self._is_no_chance(old, wanted, run):
                continue
            missing = Counter(wanted) - Counter(rest)
            is_reordered = not missing and not is_subsequence(wanted, rest) and "=" not in text + old.text
            if not is_reordered and all(self._is_said_once(word, run, own) for word in missing):
                yield Match(old, "reformatted", _extent(pair))
                return

    def _is_said_once(self, word: str, run: Run, own: set[str]) -> bool:
        stream = self._stream
        places = stream.places[word]
        if not (at := bisect_left(places, run[0])):
            return False
        heading = content_words(stream.lines((places[at - 1], places[at - 1])))
        is_a_line_itself = stream.is_taken[places[at - 1]]
        return not is_a_line_itself and all(
            each in own or each in _COUNTED or any(map(str.isdigit, each)) for each in heading
        )

    def _match_dates(self, wanted: dict[Value, list[str]], matches: Matches) -> Findings:
        """A date that joined another line needs no label there.

        `commit 4be19d0` / `Date: Mar 3 10:11:12`
        `4be19d0 Mar 3 10:11:12`
        """
        original, after = self._alignment.original, self._alignment.lines.after
        for old, words in wanted.items():
            if old in matches or words[:1] != ["date"] or not (rows := original.rows_within(old.span)):
                continue
            for time in original.numbers.get(rows[0], [])[:MOST_CELLS]:
                if ":" in time.text and is_kept(time, matches):
                    said = plain_words(after.raw[after.at(matches[time].evidence[0])][:LONGEST_LINE])
                    # The day in figures gives its month and its weekday.
                    numbers = original.numbers[rows[0]][:MOST_CELLS]
                    has_its_day = _IS_A_DATE(old.text) and all(
                        is_kept(each, matches) for each in numbers if each.text[0].isdigit()
                    )
                    is_in_figures = has_its_day and not any(word in said for word in words[1:])
                    if is_in_figures or (said[:1] != words[1:2] and is_subsequence(words[1:], said)):
                        yield Match(old, "reformatted", matches[time].evidence)
                        break

    def _match_brackets(self, olds: list[Value], matches: Matches) -> Findings:
        """A line of brackets alone is retained if it still follows the line before it."""
        text, previous = self._alignment.expanded.text, None
        for old in olds:
            if old not in matches and previous and is_kept(previous, matches) and not plain_words(old.exact):
                end = matches[previous].evidence[1]
                rest = "\n".join(text[end : end + LONGEST_LINE].split("\n", 2)[:2])
                at = rest.find(old.exact[0])
                if (
                    at >= 0
                    and has_tokens(rest, old)
                    and not content_words(rest[:at].rstrip("0123456789:- \t"))
                ):
                    yield Match(old, "reformatted", (end + at, end + at + 1))
            previous = old

    def _match_changed(
        self, old: Value, wanted: list[str], known: set[tuple[str, ...]], matches: Matches
    ) -> Findings:
        """What is left of a line is its altered form. Without its `not` it is false, unless a `known` line.

        `Do not delete the backup.`
        `delete backup`
        """
        alignment, stream = self._alignment, self._stream
        affirmed = [word for word in wanted if word not in NEGATIONS]
        if len(wanted) > len(affirmed) >= _FEWEST_AROUND_A_NEGATION and tuple(affirmed) not in known:
            for run in filter(stream.is_free, stream.runs(affirmed)):
                is_chance = len(affirmed) == _FEWEST_AROUND_A_NEGATION and (
                    len(content_words(stream.lines(run))) > _SHORT_LINE
                )
                if not is_chance and not NEGATIONS & set(stream.words[max(run[0] - 2, 0) : run[1] + 2]):
                    yield from altered(old, stream.span(run), alignment, matches)
                    return
        for pair in self._pairs(old):
            row, span = alignment.compressed.rows[pair.row], _extent(pair)
            if pair.similarity >= SAME and row.line and not row.is_record and span[0] < span[1]:
                if changes_meaning(old.text, row.line, old):
                    yield from altered(old, span, alignment, matches)
                    return
                if _is_what_is_left(row.line, old):
                    yield Match(old, "altered", span)
                    return

    def _pairs(self, old: Value) -> list[RowPair]:
        rows = self._alignment.original.rows_within(old.span)[:MOST_CANDIDATES]
        by_origin = self._alignment.rows.by_origin
        return [pair for row in rows for pair in by_origin.get(row, [])[:MOST_CANDIDATES]]


def is_subsequence(wanted: list[str], tokens: list[str]) -> bool:
    rest = iter(tokens)
    return all(token in rest for token in wanted)


def _is_what_is_left(line: str, old: Value) -> bool:
    """Whether a line adds at most one word to those of the old one, such as a piece of one at a cut."""
    words = plain_words(line[:LONGEST_LINE])
    new = Counter(words) - Counter(plain_words(old.text))
    return new.total() <= 1 < len(words) - new.total() and not any(map(str.isdigit, new))


def _code(old: Value) -> str:
    before = _BEFORE_THE_CODE.match(old.exact)
    code = old.exact[before.end() :] if before else old.exact
    return _AN_ASIDE.sub("", code) if code.endswith(("\0]", "\0)")) else code


def _wanted(old: Value) -> list[str]:
    return plain_words(old.exact) if is_code(_code(old)) else content_words(old.exact)


def has_tokens(text: str, old: Value) -> bool:
    """Whether a text has every token of a line of code, and no more negations. Quotes may change."""
    wanted, tokens = (TOKEN.findall(each.replace("'", '"')) for each in (_code(old), text))
    wanted = [token for token in wanted if not _IS_A_RULE(token)]
    if wanted[-1:] == [";"] and is_subsequence([*wanted[:-1], "}"], tokens):
        wanted.pop()  # A minifier leaves out the last of a block.
    is_negated = len(tokens) == len(wanted) + 1 and tokens.count("!") > wanted.count("!")
    return is_subsequence(wanted, tokens) and not is_negated


def _words_of(cell: Cell) -> list[str]:
    return plain_words(" ".join((*cell.path, cell.key, cell.text[:LONGEST_LINE])))


def _extent(pair: RowPair) -> Span:
    starts, ends = zip(*(cell.span() for cell in pair.cells[:MOST_CELLS]), strict=True)
    return min(starts), max(ends)
