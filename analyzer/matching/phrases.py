"""Finds a run of words and symbols in a text, however it is quoted, escaped or wrapped."""

import re
from bisect import bisect_right
from itertools import chain

from headroom_probes.analyzer.formats.document import Document
from headroom_probes.analyzer.matching.limits import TooMuchWork
from headroom_probes.analyzer.model.verdicts import Span
from headroom_probes.records.text.source import Source

_TOKEN = re.compile(r"""\w++(?:[./-]\w++)*+|[^\w\s"'`\\]""")
_MOST_FOUND = 200
"""Callers need one place that nothing else has claimed."""
_MOST_TRIES = 50_000_000
"""For all searches of one text together: some seconds."""


def tokens(text: str) -> list[str]:
    return _TOKEN.findall(text)


class Phrases:
    def __init__(self, document: Document) -> None:
        self._tokens: list[str] = []
        self._spans: list[Span] = []
        self._sources: list[Source] = []
        self._firsts: list[int] = []
        self._places: dict[str, list[int]] = {}
        self._tries = 0
        pages = [page.source for page in document.pages]
        decoded = (cell.source for row in document.rows for cell in row.cells)
        for source in dict.fromkeys(chain(reversed(pages), decoded)):
            self._sources.append(source)
            self._firsts.append(len(self._tokens))
            for token in _TOKEN.finditer(source.text):
                self._places.setdefault(token[0], []).append(len(self._tokens))
                self._tokens.append(token[0])
                self._spans.append(token.span())
            self._tokens.append("")
            self._spans.append((0, 0))

    def find(self, text: str) -> list[Span]:
        """Some places where the text stands, on token boundaries."""
        wanted = tokens(text)
        if not wanted or any(token not in self._places for token in wanted):
            return []
        rarest = min(range(len(wanted)), key=lambda at: len(self._places[wanted[at]]))
        found = []
        for place in self._places[wanted[rarest]]:
            self._tries += 1
            first, last = place - rarest, place - rarest + len(wanted) - 1
            ends_alike = first >= 0 and self._tokens[last : last + 1] == wanted[-1:]
            if ends_alike and self._tokens[first : last + 1] == wanted:
                source = self._sources[bisect_right(self._firsts, first) - 1]
                found.append(source.locate(self._spans[first][0], self._spans[last][1]))
                if len(found) == _MOST_FOUND:
                    break
        if self._tries > _MOST_TRIES:
            raise TooMuchWork("it has too many messages that are made of the same few words")
        return found
