"""The words of a compressed text in reading order, whatever its layout."""

import functools
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator
from itertools import chain

from headroom_probes.analyzer.facts.wording import FILLERS, WORD, plain_words
from headroom_probes.analyzer.matching.alignment import Alignment
from headroom_probes.analyzer.model.verdicts import Span
from headroom_probes.records.text.source import Source
from headroom_probes.records.text.spans import line_end

_PLACES_TRIED = 40
"""The places of a line's rarest word that are tried. Order is mostly kept, so the right one comes early."""
_LONGEST_GAP = 60
"""The most words that are skipped between two that are looked for: enough for a long URL."""
_LONGEST_LINE = 400
"""The characters on each side of a word that count as its line."""
_words_for = functools.lru_cache(65536)(plain_words)
"""A contraction stands for two."""

type Run = tuple[int, int]
"""The positions of a first and a last word."""


class WordStream:
    """It leaves out the kept lines, which are accounted for."""

    def __init__(self, alignment: Alignment) -> None:
        self.words: list[str] = []
        self.places: dict[str, list[int]] = {}
        self._spans: list[Span] = []
        self._sources: list[Source] = []
        self._firsts: list[int] = []
        self._cursor = 0
        document, lines = alignment.compressed.document, alignment.lines
        # For each offset, whether its word is on a kept line or was read from a text nested there.
        is_read = bytearray(len(alignment.expanded.text) + 1)
        text, is_nested = alignment.expanded.text, len(document.pages) > 1
        for start, end in map(lines.span, sorted(lines.kept.values())):
            # What follows `"\n"` in a changed line of code is still part of that line.
            if is_nested or not text.endswith("\\n", 0, start) or is_read[max(start - 2, 0)]:
                is_read[start:end] = b"\1" * (end - start)
        pages = [page.source for page in document.pages]
        strings = (cell.source for row in document.rows if row.is_data for cell in row.cells)
        for source in reversed(dict.fromkeys(chain(pages, strings))):
            self._read(source, is_read)
        self.is_taken = bytearray(len(self.words))
        """For each word, whether a line of the original was found there."""

    def _read(self, source: Source, is_read: bytearray) -> None:
        self._sources.append(source)
        self._firsts.append(len(self.words))
        read: list[Span] = []
        for found in WORD.finditer(source.text):
            start, end = span = source.locate(*found.span())
            for word in () if is_read[end - 1] else _words_for(found[0]):
                self.places.setdefault(word, []).append(len(self.words))
                self.words.append(word)
                self._spans.append(found.span())
                read.append(span)
        for start, end in read:
            is_read[start:end] = b"\1" * (end - start)
        self.words.append("")
        self._spans.append((0, 0))

    def runs(self, wanted: list[str], between: Collection[str] = ()) -> Iterator[Run]:
        """Where these words stand in order, with only fillers, numbers and those `between` among them."""
        if not wanted or any(word not in self.places for word in wanted):
            return
        rarest = min(range(len(wanted)), key=lambda at: len(self.places[wanted[at]]))
        earlier, later = wanted[:rarest][::-1], wanted[rarest + 1 :]
        places = self.places[wanted[rarest]]
        at = bisect_left(places, self._cursor)
        for place in chain(places[at : at + _PLACES_TRIED], places[max(at - _PLACES_TRIED, 0) : at]):
            last = self._follow(place, 1, later, between)
            if last >= 0 and (first := self._follow(place, -1, earlier, between)) >= 0:
                yield first, last

    def _follow(self, at: int, step: int, wanted: list[str], between: Collection[str]) -> int:
        words = self.words
        for word in wanted:
            for _ in range(_LONGEST_GAP):
                at += step
                if (here := words[at]) == word:
                    break
                if not (here in FILLERS or here in between or here[:1].isdigit()):
                    return -1
            else:
                return -1
        return at

    def is_free(self, run: Run) -> bool:
        return self.is_taken.find(1, run[0], run[1] + 1) < 0

    def take(self, run: Run) -> None:
        first, last = run
        self.is_taken[first : last + 1] = b"\1" * (last + 1 - first)
        self._cursor = last + 1

    def span(self, run: Run) -> Span:
        return self._source(run[0]).locate(self._spans[run[0]][0], self._spans[run[1]][1])

    def lines(self, run: Run) -> str:
        """The whole lines that a run stands on."""
        text, start, end = self._source(run[0]).text, self._spans[run[0]][0], self._spans[run[1]][1]
        before = text[max(start - _LONGEST_LINE, 0) : start].rpartition("\n")[2]
        after = text[end : end + _LONGEST_LINE]
        return before + text[start:end] + after[: line_end(after, 0)]

    def _source(self, at: int) -> Source:
        return self._sources[bisect_right(self._firsts, at) - 1]
