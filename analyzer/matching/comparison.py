"""Compares an original with what a compressed text shows: line by line, then row by row."""

import functools
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator

from headroom_probes.analyzer.facts.parsed import Side
from headroom_probes.analyzer.facts.values import Value
from headroom_probes.analyzer.matching import errors
from headroom_probes.analyzer.matching.artifacts import match_artifacts
from headroom_probes.analyzer.matching.distortions import Distortions
from headroom_probes.analyzer.matching.labels import path_of
from headroom_probes.analyzer.matching.lines import KeptLines
from headroom_probes.analyzer.matching.notices import Shown
from headroom_probes.analyzer.matching.numbers import NumberMatcher
from headroom_probes.analyzer.matching.phrases import Phrases
from headroom_probes.analyzer.matching.rows import Pairing
from headroom_probes.analyzer.matching.success import false_successes
from headroom_probes.analyzer.matching.terms import name, words
from headroom_probes.analyzer.model.verdicts import Distortion, Span


class Comparison:
    """Leaves a reason and evidence on each value of the original that the compressed text shows."""

    def __init__(self, text: str, original: Side, own: list[Value], shown: Shown) -> None:
        self.original, self._shown = original, shown
        self.lines = lines = KeptLines(text, shown.source)
        self.distortions: list[Distortion] = []
        lines.keep([*original.all_numbers(), *original.artifacts, *original.errors, *own])
        self._shifted = self._shifted_numbers()
        self.only_deleted = lines.in_order and not lines.new and not self._shifted
        if not self.only_deleted:
            self._compare_rows()
        if shown.repeats:
            self._match_repeats()
        errors.match_tails(original.errors)
        self._match_own(own)

    @functools.cached_property
    def compressed(self) -> Side:
        return Side(self._shown.source.colourless())

    @functools.cached_property
    def _phrases(self) -> Phrases:
        return Phrases(self.compressed.document)

    def _compare_rows(self) -> None:
        original, compressed, lines = self.original, self.compressed, self.lines
        is_settled = self._settled_text()
        distortions = Distortions(original, compressed, self._shown)
        found = [each for old, new in self._changed_in_place() for each in distortions.of_number(old, new)]
        rows = [
            index
            for index, row in enumerate(compressed.rows)
            if not (lines.in_order and row.line and row.cells and is_settled[row.cells[-1].span()[0]])
            or any(not new.evidence for new in compressed.numbers.get(index, ()))
        ]
        taken = {index for index, numbers in original.numbers.items() if all(old.evidence for old in numbers)}
        pairing = Pairing(original, compressed, rows, taken)
        match_artifacts(original, compressed)
        numbers = NumberMatcher(original, compressed, pairing)
        numbers.match()
        found += [each for old, new in numbers.alterations() for each in distortions.of_number(old, new)]
        if not lines.in_order:
            self._match_moved_lines()
        found += distortions.of_artifacts()
        found += distortions.of_other_numbers()
        found += distortions.of_fields(pairing)
        found += distortions.of_errors()
        if any(not error.evidence for error in original.errors):
            kept = [lines.span(line) for line in lines.kept.values()]
            errors.match_messages(original.errors, self._phrases, self._shown.text, kept)
            found = [*errors.match_in_rows(original, compressed, pairing), *found]
        found = [*false_successes(original, compressed, pairing), *found]
        self.distortions = [
            each
            for each in found
            if not (is_settled[each.spans[0][0]] or distortions.is_cut_off(each.spans[0]))
        ]

    def _settled_text(self) -> bytearray:
        """For each offset of the compressed text, whether it surely says there what the original says."""
        is_settled = bytearray(b"\1") * (len(self._shown.text) + 2)
        _unsettle(is_settled, map(self.lines.span, self.lines.new))
        if not self.lines.in_order:
            # A line that moved may now stand in another record, or under another heading.
            rows = [row for row in self.compressed.rows if row.is_record or row.layout.needs_its_heading]
            _unsettle(is_settled, (cell.span() for row in rows for cell in row.cells))
            for start, end in map(self.lines.span, self.lines.kept.values()):
                is_settled[start:end] = b"\1" * (end - start)
        _unsettle(is_settled, self._settle_kept_numbers(is_settled))
        return is_settled

    def _settle_kept_numbers(self, is_kept: bytearray) -> list[Span]:
        """Settles the numbers on kept lines. Returns those that a new header or parent gives another name."""
        kept = {old.evidence: old for old in self.original.all_numbers() if old.evidence}
        keys = self.lines.after.keys
        new_names = {name(word) for line in self.lines.new for word in words(keys[line][:2000])}
        renamed = dict.fromkeys(self._shifted)
        for new in self.compressed.all_numbers():
            if old := kept.get(new.span):
                was, now = (
                    {name(part) for part in (*path_of(each), each.key) if part} for each in (old, new)
                )
                if old in renamed or (was - now and (now - was) & new_names):
                    renamed[old] = None
                    continue
            if old or (self.lines.in_order and is_kept[new.span[0]]):
                new.evidence = old.span if old else new.span
        spans = [old.evidence for old in renamed if old.evidence]
        for old in renamed:
            old.reason, old.evidence = "dropped", None
        return spans

    def _changed_in_place(self) -> Iterator[tuple[Value, Value]]:
        """Matches by position the numbers of lines in which only digits changed, and gives those that did."""
        lines = self.lines
        twins = lines.changed_digits()
        olds: dict[int, list[Value]] = {line: [] for line in twins}
        news: dict[int, list[Value]] = {line: [] for line in twins.values()}
        for old in self.original.all_numbers() if twins else ():
            olds.get(lines.before.at(old.span[0]), []).append(old)
        spans = sorted((lines.span(line), line) for line in news)
        for new in self.compressed.all_numbers() if twins else ():
            (_, end), line = spans[max(bisect_right(spans, ((new.span[0] + 1, 0), 0)) - 1, 0)]
            if lines.span(line)[0] <= new.span[0] < end:
                news[line].append(new)
        for line, twin in twins.items():
            # With one number changed it is the same row. With more, it may be another.
            if len(olds[line]) == len(news[twin]):
                both = list(zip(olds[line], news[twin], strict=True))
                changed = [(old, new) for old, new in both if old.text != new.text]
                if len(changed) == 1 and changed[0][0].exact != changed[0][1].exact:
                    for old, new in both:
                        old.found(new, "verbatim" if old.text == new.text else "altered")
                    yield changed[0]

    def _shifted_numbers(self) -> list[Value]:
        """The numbers after an empty cell of a lined-up table, if their line lost the spacing."""
        found, lines = [], self.lines
        for index, numbers in self.original.numbers.items():
            row = self.original.rows[index]
            if row.after_gap and "  " in row.line.strip():
                twin = lines.kept.get(lines.before.at(numbers[0].span[0]))
                if twin is not None and "  " not in lines.after.raw[twin].strip():
                    found += [old for old in numbers if old.cell and old.cell.start >= row.after_gap]
        return found

    def _match_moved_lines(self) -> None:
        """A whole line that moved keeps its numbers, even if it reads differently in its new place."""
        before, after = self.lines.before, self.lines.after
        places = {key: line for line, key in enumerate(after.keys)}
        changed = {new.text for new in self.compressed.all_numbers() if new.reason == "altered"}
        counts = Counter(before.keys)
        for index, numbers in self.original.numbers.items():
            row = self.original.rows[index]
            for old in numbers:
                if not old.evidence and old.text not in changed and not row.after_gap:
                    key = before.keys[before.at(old.span[0])]
                    if key in places and counts[key] == 1 and not before.is_in_a_stamp(old.span[0]):
                        old.reason, old.evidence = "verbatim", self.lines.span(places[key])

    def _match_repeats(self) -> None:
        """Under a notice that lines repeat, a kept line stands for its neighbours that are the same."""
        lines = self.lines.before
        runs = [0] * len(lines.keys)
        for line in range(1, len(runs)):
            runs[line] = runs[line - 1] if lines.keys[line] == lines.keys[line - 1] else line
        places: dict[tuple[int, int, str], list[Value]] = {}
        for value in (*self.original.all_numbers(), *self.original.errors):
            line = lines.at(value.span[0])
            places.setdefault((runs[line], value.span[0] - lines.starts[line], value.exact), []).append(value)
        for values in places.values():
            kept = next((value.evidence for value in values if value.is_kept), None)
            for value in values:
                if kept and not value.evidence:
                    value.reason, value.evidence = "reformatted", kept

    def _match_own(self, own: list[Value]) -> None:
        """A user's fact is the whole token, wherever it stands."""
        done = {(value.kind, value.exact) for value in own if value.evidence}
        for value in own:
            if (value.kind, value.exact) not in done:
                done.add((value.kind, value.exact))
                if spans := self._phrases.find(value.text):
                    start, end = value.evidence = spans[0]
                    value.reason = "verbatim" if self._shown.text[start:end] == value.text else "reformatted"


def _unsettle(is_settled: bytearray, spans: Iterable[Span]) -> None:
    for start, end in spans:
        is_settled[start:end] = bytes(end - start)
