"""Lines up the two texts, line by line and then row by row, before any kind of fact is judged."""

import functools
from bisect import bisect_right
from collections.abc import Iterable
from itertools import chain
from operator import itemgetter

from headroom_probes.analyzer.facts.parsed import ParsedText
from headroom_probes.analyzer.facts.values import FoundFact, Value, path_of
from headroom_probes.analyzer.matching.expanded import ExpandedText
from headroom_probes.analyzer.matching.limits import LONGEST_LINE
from headroom_probes.analyzer.matching.lines import KeptLines
from headroom_probes.analyzer.matching.matches import Match, both
from headroom_probes.analyzer.matching.phrases import Phrases
from headroom_probes.analyzer.matching.rows import RowPairs
from headroom_probes.analyzer.matching.terms import name, words
from headroom_probes.analyzer.matching.vocabulary import Vocabulary
from headroom_probes.analyzer.model.verdicts import Span


class Alignment:
    """Which lines and rows of the two texts belong together. The costly parts are worked out on first use."""

    def __init__(self, original: ParsedText, expanded: ExpandedText, facts: Iterable[FoundFact]) -> None:
        self.original, self.expanded = original, expanded
        self.only_cut = expanded.is_cut_from(original.text)
        """Text was cut out, visibly, and nothing else changed. The two sides of a cut are not one row."""
        lines = KeptLines(original.text, expanded.source, only_cut=self.only_cut)
        if lines.new and not self.only_cut and expanded.write_out_shorthand(original.text):
            lines = KeptLines(original.text, expanded.source)
        self.lines = lines
        values = chain.from_iterable(map(itemgetter(1), facts))
        self.matches = {match.value: match for match in lines.matches(values)}
        """What the lines alone tell. Every kind of fact starts from these."""
        shifted = self._shifted_numbers()
        self.only_deleted = lines.in_order and not lines.new and not shifted
        """Whole lines were deleted and nothing else changed, so there are no rows to compare."""
        self.is_unchanged = bytearray()
        """For each offset of the compressed text, whether it surely says there what the original says."""
        self.edited_numbers: list[tuple[Value, Value]] = []
        """The old and new number of each line in which nothing else changed."""
        if not self.only_deleted:
            self.is_unchanged = self._unchanged_text()
            self._check_kept_numbers(shifted)
            self._match_edited_lines()

    @functools.cached_property
    def compressed(self) -> ParsedText:
        return ParsedText(self.expanded.source)

    @functools.cached_property
    def phrases(self) -> Phrases:
        """Searches the compressed text."""
        return Phrases(self.compressed.document)

    @functools.cached_property
    def vocabulary(self) -> Vocabulary:
        """Searches the original."""
        return Vocabulary(self.original.document)

    @functools.cached_property
    def rows(self) -> RowPairs:
        """Pairs each row that the lines do not account for with the row that it came from."""
        original, compressed, matches = self.original, self.compressed, self.matches
        changed = [
            index
            for index, row in enumerate(compressed.rows)
            if not (
                self.lines.in_order and row.line and row.cells and self.is_unchanged[row.cells[-1].span()[0]]
            )
            or any(new not in matches for new in compressed.numbers.get(index, ()))
        ]
        kept = {index for index, olds in original.numbers.items() if all(old in matches for old in olds)}
        return RowPairs(original, compressed, changed, kept)

    def _unchanged_text(self) -> bytearray:
        lines, is_unchanged = self.lines, bytearray(b"\1") * (len(self.expanded.text) + 2)
        _fill(is_unchanged, map(lines.span, lines.new), 0)
        if not lines.in_order:
            # A line that moved may now stand in another record, or under another heading.
            rows = [row for row in self.compressed.rows if row.is_record or row.layout.needs_its_heading]
            _fill(is_unchanged, (cell.span() for row in rows for cell in row.cells), 0)
            _fill(is_unchanged, map(lines.span, lines.kept.values()), 1)
        return is_unchanged

    def _check_kept_numbers(self, shifted: list[Value]) -> None:
        """Matches the new numbers on kept lines, but not where a new header or parent renames them.

        `min,max` / `1,9`
        `max,min` / `1,9`: the line was kept, and its numbers were not.
        """
        matches, lines = self.matches, self.lines
        kept = {matches[old].evidence: old for old in self.original.all_numbers() if old in matches}
        new_lines = (lines.after.keys[line][:LONGEST_LINE] for line in lines.new)
        new_names = {name(word) for line in new_lines for word in words(line)}
        renamed = set(shifted)
        for new in self.compressed.all_numbers():
            if old := kept.get(new.span):
                was, now = ({name(key) for key in (*path_of(each), each.key) if key} for each in (old, new))
                if old in renamed or (was - now and (now - was) & new_names):
                    renamed.add(old)
                    continue
            if old or (lines.in_order and self.is_unchanged[new.span[0]]):
                matches[new] = Match(new, "verbatim", (old or new).span)
        _fill(self.is_unchanged, [matches.pop(old).evidence for old in renamed if old in matches], 0)

    def _match_edited_lines(self) -> None:
        """Matches by position the numbers of a line in which one changed. With more, it may be another row.

        `took 35 ms on port 80`
        `took 36 ms on port 80`: 80 is retained, and 35 altered.
        """
        lines = self.lines
        if not (edited := lines.changed_digits()):
            return
        olds: dict[int, list[Value]] = {line: [] for line in edited}
        news: dict[int, list[Value]] = {line: [] for line in edited.values()}
        for old in self.original.all_numbers():
            olds.get(lines.before.at(old.span[0]), []).append(old)
        spans = sorted((lines.span(line), line) for line in news)
        for new in self.compressed.all_numbers():
            (start, end), line = spans[max(bisect_right(spans, ((new.span[0] + 1, 0), 0)) - 1, 0)]
            if start <= new.span[0] < end:
                news[line].append(new)
        for line, new_line in edited.items():
            if len(olds[line]) == len(news[new_line]):
                pairs = list(zip(olds[line], news[new_line], strict=True))
                changed = [(old, new) for old, new in pairs if old.text != new.text]
                if len(changed) == 1 and changed[0][0].exact != changed[0][1].exact:
                    self.edited_numbers += changed
                    for old, new in pairs:
                        found = both(old, new, "verbatim" if old.text == new.text else "altered")
                        self.matches[old], self.matches[new] = found

    def _shifted_numbers(self) -> list[Value]:
        """The numbers after an empty cell of a lined-up table, if their line lost the spacing."""
        found, lines = [], self.lines
        for index, numbers in self.original.numbers.items():
            row = self.original.rows[index]
            if row.after_gap and "  " in row.line.strip():
                new_line = lines.kept.get(lines.before.at(numbers[0].span[0]))
                if new_line is not None and "  " not in lines.after.raw[new_line].strip():
                    found += [old for old in numbers if old.cell and old.cell.start >= row.after_gap]
        return found


def _fill(flags: bytearray, spans: Iterable[Span], flag: int) -> None:
    for start, end in spans:
        flags[start:end] = bytes([flag]) * (end - start)
