"""Finds what an agent copied into a reply: values, names, and the lines that an edit quotes."""

import bisect
import functools
import itertools
import re
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from headroom_probes.analyzer.facts.spellings import (
    clues,
    common_piece,
    has_name,
    holds,
    may_hold,
    mentions,
    parts,
    spells,
    word_keys,
)
from headroom_probes.analyzer.impact import written
from headroom_probes.analyzer.impact.quotes import as_read
from headroom_probes.analyzer.impact.text_index import Candidates, TextIndex, whole_text
from headroom_probes.analyzer.matching.judge import find_values
from headroom_probes.analyzer.model.config import Config
from headroom_probes.analyzer.model.inventory import Use
from headroom_probes.analyzer.model.verdicts import Dimension
from headroom_probes.records.model import Message, Reply, Request
from headroom_probes.records.text.escapes import unescape

_ID = re.compile(r"\d{4,}|[0-9a-fA-F-]{7,}")
_SURE_GUTTER = re.compile(
    r"^(?: *\d+→|(?=[ \d]{6}\t) +\d+\t|(?P<file>[\w./-]+\w\.[A-Za-z]\w*)([:-])\d{1,7}\2)", re.MULTILINE
)
"""A line number that is one even on a single line: before an arrow, padded as by `cat -n`, or as by grep."""
_INNER_WORD = re.compile(r"(?<=\W)\w++(?!\Z)")
"""A quote can start and end inside a word."""
_QUOTE_CLUES = 12
"""So many words of a quote narrow the search enough."""
_CONTEXT = 60
_SHORTEST_QUOTE = 6
"""Letters and digits. An agent can write `}` or `else:` into an edit without having read it."""
_CONVERSATIONS = 64
"""Indexes to keep. That of a conversation that comes back after so many others is built again."""
_RECENT_TEXTS = 64
"""The values of one reply are mostly looked for in the same few texts."""

type Results = Sequence[tuple[Message, str]]
type ChangedMessages = Mapping[Message, Sequence[tuple[str, str]]]
"""For each message that the compressor changed, the original text and the id of each changed part."""
type Values = Callable[[str], list[tuple[Dimension, str]]]
type Sought = tuple[Dimension, str]
type Test = Callable[[str], object]


class UseFinder:
    def __init__(self, config: Config) -> None:
        self._values: Values = functools.lru_cache(maxsize=2048)(functools.partial(_values_in, config))
        self._index = functools.lru_cache(maxsize=_CONVERSATIONS)(lambda conversation: TextIndex())
        self._used: set[tuple[str, str]] = set()

    def find(
        self,
        conversation: str,
        request: Request,
        reply: Reply,
        results: Results,
        changed: ChangedMessages,
        turn: int,
    ) -> Iterator[Use]:
        """The uses in one reply. `results` are the request's originals, with their ids."""
        pieces = list(written.pieces(reply))
        sources = _Sources(lambda: self._index(conversation), request, results, changed, self._values)
        quoted = "\n".join(quote for piece in pieces for quote in piece.quotes)
        copied: set[str] = set()
        for piece in pieces:
            for dimension, value, holders in sources.copied_into(piece, quoted):
                # After its first use, the agent can copy a value from its own message, if that is kept.
                is_first = (conversation, value) not in self._used
                if value not in copied and (is_first or holders.any_message):
                    copied.add(value)
                    self._used.add((conversation, value))
                    around = piece.file if dimension == "text" and piece.file else _around(value, piece)
                    yield Use(value, dimension, turn, holders.ids, piece.used_by, around, holders.any_message)


class _Holders(NamedTuple):
    ids: list[str]
    """The results and changed messages that hold a value, latest first."""
    any_message: bool


class _Sources:
    """Where in one request the agent can have read things."""

    def __init__(
        self,
        index: Callable[[], TextIndex],
        request: Request,
        results: Results,
        changed: ChangedMessages,
        values: Values,
    ) -> None:
        self._open, self._request = index, request
        self._results, self._changed, self._values = results, changed, values

    @functools.cached_property
    def _index(self) -> TextIndex:
        """Not brought up to date until a reply has something to look for."""
        index = self._open()
        index.follow(self._request)
        return index

    def copied_into(self, piece: written.Piece, quoted: str) -> Iterator[tuple[Dimension, str, _Holders]]:
        """A value among the `quoted` lines is not listed again by itself."""
        for quote in piece.quotes:
            yield from (("text", run, holders) for run, holders in self._runs(quote))
        if piece.is_old_text:
            return
        pending, covered = deque(self._values(piece.text)), [quoted]
        tried: set[str] = set()
        while pending:
            dimension, value = pending.popleft()
            tried.add(value)
            if written.is_unaided(dimension, value) or value in quoted or written.is_in_a_name(value, piece):
                continue
            if holders := self._of_value(dimension, value, piece):
                covered.append(value)
                yield dimension, value, holders
            elif dimension == "artifacts":
                # The agent may have put it together from an id that it read.
                pending += _ids_in(value)
        listed = "\n".join(covered)
        for name in written.names_in(piece):
            is_new = (
                name not in tried and not written.is_unaided("names", name) and not has_name(listed, name)
            )
            if is_new and (holders := self._of_name(name, piece)):
                yield "names", name, holders

    def _of_value(self, dimension: Dimension, value: str, piece: written.Piece) -> _Holders | None:
        if self._is_still_shown((dimension, value)):
            return None
        is_number = dimension == "numerics"
        clue = common_piece(value)
        # A path, URL or hash is a fact wherever it stands, so it is enough to parse its own lines.
        stands_alone = dimension == "artifacts" and " " not in value

        def says(text: str) -> object:
            if stands_alone and value in text:
                return True
            lines = "\n".join(may_hold(_lines_with(clue, as_read(text)), value))
            return lines and (
                (stands_alone and value in lines) or mentions(lines, value, is_number=is_number)
            )

        def facts(text: str) -> Iterator[str]:
            near = _lines_with(clue, text)
            # Parsing is slow, and most numbers that are found are line numbers, or parts of longer ones.
            if is_number and not says(_SURE_GUTTER.sub(r"\g<file> ", "\n".join(near))):
                return
            parsed = [text]
            if stands_alone and near:
                # A search repeats a path on every line, and the first mostly settles it.
                lines = may_hold(near, value)
                parsed = [*lines[:1], "\n".join(lines)]
            yield from (fact for part in parsed for _, fact in self._values(part) if holds(fact, value))

        def is_source(text: str) -> object:
            if is_number and written.is_position(value, piece):
                # An agent chooses its own offsets and limits, unless a result names the line.
                named = rf"(?:\.\w+[:(]|[Ll]ine ){re.escape(value)}\b"
                return any(re.search(named, line) for line in _lines_with(clue, text))
            # A result is no source if it has the value only as a part of a longer one.
            return any(spells(fact, value) for fact in facts(text))

        found = self._index.candidates(clues(value, is_number=is_number), _longest(clue.split()))
        return self._holders((dimension, value), found, says, lambda text: any(facts(text)), is_source)

    def _of_name(self, name: str, piece: written.Piece) -> _Holders | None:
        if self._is_still_shown(("names", name)):
            return None

        def shows(text: str) -> bool:
            return has_name(text, name) or ("\\" in text and has_name(_unescaped(text), name))

        def is_source(text: str) -> object:
            if name.startswith("--"):
                return re.search("usage:", text, re.IGNORECASE)
            if written.is_identifier(name) or "-" in name or name == piece.text:
                return True
            # A plain word in a command was copied only if a listing has it at the start of a row.
            return re.search(rf"(?m)^(?:[* ] )?{re.escape(name)}(?:/?$|  |\t)", as_read(text))

        lower = name.lower()
        return self._holders(
            ("names", name),
            self._index.candidates(word_keys(name), lower),
            in_message=lambda text: has_name(_in_lower_case(text), lower),
            in_result=shows,
            is_source=is_source,
        )

    def _runs(self, quote: str) -> Iterator[tuple[str, _Holders]]:
        """The longest runs of a quote's lines that were read in one place.

        Mostly that is the whole quote. It falls apart where the agent's earlier edits changed the file.
        """
        lines, start = quote.split("\n"), 0
        while start < len(lines):
            ends = range(start + 1, len(lines) + 1)
            is_unread = functools.partial(self._is_unread, lines, start)
            length = bisect.bisect_left(ends, True, key=is_unread) if is_unread(ends[-1]) else len(ends)
            run = "\n".join(lines[start : start + length]).strip("\n")
            start += max(length, 1)
            if sum(map(str.isalnum, run)) >= _SHORTEST_QUOTE:
                shows = functools.partial(_shows_exactly, run)
                if holders := self._holders(("text", run), self._may_quote(run), shows, shows, shows):
                    yield run, holders

    def _is_unread(self, lines: list[str], start: int, end: int) -> bool:
        run = "\n".join(lines[start:end])
        shown = (_shows_exactly(run, whole_text(each)) for each in itertools.chain(*self._may_quote(run)))
        return any(map(str.isalnum, run)) and not any(shown)

    def _may_quote(self, run: str) -> Candidates:
        inner = " ".join(word[0] for word in itertools.islice(_INNER_WORD.finditer(run), _QUOTE_CLUES))
        return self._index.candidates(word_keys(inner) or word_keys(run), _longest(run.splitlines()))

    def _is_still_shown(self, sought: Sought) -> bool:
        """An agent writes the same few values turn after turn, and one search for each is enough."""
        message = self._index.shown_by.get(sought)
        return message in self._index.places and message not in self._changed

    def _holders(
        self, sought: Sought, found: Candidates, in_message: Test, in_result: Test, is_source: Test
    ) -> _Holders | None:
        """None if nothing is its source, or if a message that was sent unchanged shows it anyway."""
        parts: list[str] = []
        was_told = False
        for message in found.others:
            if in_message(whole_text(message)):
                changed = [id for text, id in self._changed.get(message, ()) if in_message(text)]
                if not changed:
                    self._index.shown_by[sought] = message
                    return None
                parts += changed
                # What only the agent's own messages have, it made up itself.
                was_told |= message.role in ("system", "user")
        results = list(found.results)
        if not was_told and not any(is_source(each.text) and in_result(each.text) for each in results):
            return None
        ids = [self._results[self._index.places[each]][1] for each in results if in_result(each.text)]
        return _Holders([*ids, *parts], bool(parts))


def _values_in(config: Config, text: str) -> list[tuple[Dimension, str]]:
    return [] if written.is_plain(text) and not config.patterns else find_values(text, config)


def _lines_with(clue: str, text: str) -> list[str]:
    """The lines that hold a clue, which is in lower case and has no commas."""
    lines, folded = _folded_lines(text)
    found, number, end = [], 0, 0
    while 0 <= (start := folded.find(clue, end)) < len(folded):
        number += folded.count("\n", end, start)
        found.append(lines[number])
        number, end = number + 1, folded.index("\n", start) + 1
    return found


@functools.lru_cache(maxsize=_RECENT_TEXTS)
def _folded_lines(text: str) -> tuple[list[str], str]:
    return text.split("\n"), text.lower().replace(",", "") + "\n"


@functools.lru_cache(maxsize=_RECENT_TEXTS)
def _in_lower_case(text: str) -> str:
    """For names, which an escape can hide and a line number cannot."""
    return (f"{text}\0{_unescaped(text)}" if "\\" in text else text).lower()


_unescaped = functools.lru_cache(maxsize=_RECENT_TEXTS)(unescape)


def _shows_exactly(run: str, text: str) -> bool:
    return run in text or run in as_read(text)


def _longest(texts: list[str]) -> str:
    return max(texts, key=len, default="")


def _ids_in(path: str) -> list[tuple[Dimension, str]]:
    ids = [part for part in parts(path) if part != path and _ID.fullmatch(part)]
    return [("numerics" if id.isdigit() else "artifacts", id) for id in ids]


def _around(value: str, piece: written.Piece) -> str:
    text = f"{piece.key}: {piece.text}" if piece.key and value == piece.text else piece.text
    at = max(text.find(value), 0)
    start, end = max(at - _CONTEXT, 0), at + len(value) + _CONTEXT
    return "…" * (start > 0) + text[start:end] + "…" * (end < len(text))
