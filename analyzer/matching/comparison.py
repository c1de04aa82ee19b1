"""Compares an original with what a compressed text shows: line by line, then row by row."""

import functools

from headroom_probes.analyzer.formats.source import Source
from headroom_probes.analyzer.matching import errors
from headroom_probes.analyzer.matching.artifacts import match_artifacts
from headroom_probes.analyzer.matching.distortions import Distortions
from headroom_probes.analyzer.matching.labels import path_of
from headroom_probes.analyzer.matching.lines import KeptLines
from headroom_probes.analyzer.matching.numbers import NumberMatcher
from headroom_probes.analyzer.matching.pairing import Pairing
from headroom_probes.analyzer.matching.phrases import Phrases
from headroom_probes.analyzer.matching.side import Side
from headroom_probes.analyzer.matching.success import false_successes
from headroom_probes.analyzer.matching.values import Value
from headroom_probes.analyzer.matching.words import name, words
from headroom_probes.analyzer.verdicts import Distortion, Span


class Comparison:
    """Leaves a reason and evidence on each value of the original that the compressed text shows."""

    def __init__(self, text: str, original: Side, own: list[Value], source: Source) -> None:
        self._text, self.original, self._source = text, original, source
        self.lines = lines = KeptLines(text, source)
        self.distortions: list[Distortion] = []
        self._squeezed = self._squeezed_rows()
        self.only_deleted = lines.in_order and not lines.new and not self._squeezed
        for value in (*original.all_numbers(), *original.artifacts, *original.errors, *own):
            if evidence := lines.evidence(value.span):
                value.reason, value.evidence = "verbatim", evidence
        if not self.only_deleted:
            self._compare_rows()
        errors.match_tails(original.errors)
        self._match_own(own)

    @functools.cached_property
    def compressed(self) -> Side:
        return Side(self._source.colourless())

    @functools.cached_property
    def _phrases(self) -> Phrases:
        return Phrases(self.compressed.document)

    def _compare_rows(self) -> None:
        original, compressed = self.original, self.compressed
        is_known = self._known_text()
        self._settle_kept_numbers(is_known)
        rows = [
            index
            for index, row in enumerate(compressed.rows)
            if any(not new.evidence for new in compressed.numbers.get(index, ()))
            or (
                not row.line
                or not self.lines.in_order
                or not row.cells
                or not is_known[row.cells[-1].span()[0]]
            )
        ]
        taken = {index for index, numbers in original.numbers.items() if all(old.evidence for old in numbers)}
        pairing = Pairing(original, compressed, rows, taken)
        match_artifacts(original, compressed)
        numbers = NumberMatcher(original, compressed, pairing)
        numbers.match()
        judge = Distortions(original, compressed)
        found = [each for old, new in numbers.alterations() for each in judge.of_number(old, new)]
        self._match_moved_lines()
        found += judge.of_artifacts()
        found += judge.of_other_numbers()
        found += judge.of_fields(pairing)
        if any(not error.evidence for error in original.errors):
            kept = [self._line_span(line) for line in self.lines.kept.values()]
            errors.match_messages(original.errors, self._phrases, self._root.text, kept)
            found = [*errors.match_in_rows(original, compressed, pairing), *found]
        found = [*false_successes(original, compressed, pairing), *found]
        self.distortions = [
            each
            for each in found
            if not is_known[each.spans[0][0]] or each.kind == "altered" and self._is_doubted(each.spans[0])
        ]

    @functools.cached_property
    def _root(self) -> Source:
        return self._source.parent or self._source

    def _line_span(self, line: int) -> Span:
        starts = self.lines.after.starts
        return self._source.locate(starts[line], max(starts[line + 1] - 1, starts[line]))

    def _known_text(self) -> bytearray:
        """For each offset of the compressed text, whether the original has its line too."""
        known = bytearray(b"\1") * (len(self._root.text) + 2)
        for line in self.lines.new:
            start, end = self._line_span(line)
            known[start:end] = bytes(end - start)
        return known

    def _is_doubted(self, span: Span) -> bool:
        """Whether a line that the original has may still mislead, by where it now stands."""
        return span in self._doubted

    def _settle_kept_numbers(self, is_known: bytearray) -> None:
        """A number on a kept line is settled, unless a new header or parent gives it another name."""
        self._doubted: set[Span] = set()
        original, compressed = self.original, self.compressed
        if not self.lines.in_order:
            self._doubted = {
                cell.span()
                for row in compressed.rows
                if row.is_record or row.format == "search"
                for cell in row.cells
            } | {
                new.span
                for i, numbers in compressed.numbers.items()
                if compressed.rows[i].is_record or compressed.rows[i].format == "search"
                for new in numbers
            }
            return
        kept = {old.evidence: old for old in original.all_numbers() if old.evidence}
        new_names = {
            name(word) for line in self.lines.new for word in words(self.lines.after.keys[line][:2000])
        }
        for new in compressed.all_numbers():
            old = kept.get(new.span)
            if old is None:
                if is_known[new.span[0]]:
                    new.evidence = new.span
                continue
            was = {name(part) for part in (*path_of(old), old.key)}
            now = {name(part) for part in (*path_of(new), new.key)}
            if (was - now - {""} and (now - was) & new_names) or original.row_of(old) in self._squeezed:
                old.reason, old.evidence = "dropped", None
                self._doubted.add(new.span)
            else:
                new.evidence = old.span
        for index in self._squeezed:
            for old in original.numbers.get(index, ()):
                old.reason, old.evidence = "dropped", None

    def _squeezed_rows(self) -> set[int]:
        """The rows of a lined-up table that lost the spacing which told their empty cells."""
        found, lines = set(), self.lines
        for index, row in enumerate(self.original.rows):
            if row.has_gaps and row.cells:
                twin = lines.kept.get(lines.before.at(row.cells[0].span()[0]))
                if (
                    twin is not None
                    and "  " not in lines.after.raw[twin].strip()
                    and "  " in row.line.strip()
                ):
                    found.add(index)
        return found

    def _match_moved_lines(self) -> None:
        """A whole line that moved keeps its numbers, even if it reads differently in its new place."""
        if self.lines.in_order:
            return
        before, after = self.lines.before, self.lines.after
        places = {key: line for line, key in enumerate(after.keys)}
        altered = sorted(
            old.evidence[0] for old in self.original.all_numbers() if old.reason == "altered" and old.evidence
        )
        changed = (
            {new.text for new in self.compressed.all_numbers() if new.reason == "altered"}
            if altered
            else set()
        )
        counts: dict[str, int] = {}
        for key in before.keys:
            counts[key] = counts.get(key, 0) + 1
        for index, numbers in self.original.numbers.items():
            row = self.original.rows[index]
            for old in numbers:
                if not old.evidence and old.text not in changed and not row.has_gaps:
                    key = before.keys[before.at(old.span[0])]
                    if key in places and (counts[key] == 1 or not row.is_record):
                        old.reason, old.evidence = "verbatim", self._line_span(places[key])

    def _match_own(self, own: list[Value]) -> None:
        """A user's fact is the whole token, wherever it stands."""
        done = {value.exact for value in own if value.evidence}
        for value in own:
            if value.exact not in done:
                done.add(value.exact)
                if spans := self._phrases.find(value.text):
                    start, end = value.evidence = spans[0]
                    value.reason = "verbatim" if self._root.text[start:end] == value.text else "reformatted"
