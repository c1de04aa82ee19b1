"""One side of a conversation: its latest request, and what the provider's cache holds of the earlier ones."""

from collections.abc import Iterator

from headroom_probes.analyzer.impact.cost.rules import CacheRules
from headroom_probes.analyzer.model.inventory import Outline, Piece
from headroom_probes.records.prefixes import shared_start


class Prompt:
    """A place is an index in `pieces`, and stands for the prefix that ends with that piece.

    Place 0 is the tool list, with whatever else the recording lacks at the start of a request.
    """

    def __init__(self) -> None:
        self.pieces: list[Piece] = []
        self.prefixes: list[int] = []
        """By place, a hash of the model and of everything up to there."""
        self.tokens: list[int] = []
        """By place, our count of the tokens up to there."""
        self.kept = 0
        """How many places are those of the turn before."""
        self._model = -1
        self._sent: set[int] = set()
        self._followed_by: dict[int, Piece] = {}
        """By prefix, the piece that last came after it."""
        self._entries: dict[int, tuple[float, float]] = {}
        """By prefix, when it was last used and how long it lasts."""
        self._latest: tuple[float, float] | None = None

    @property
    def end(self) -> int:
        return len(self.pieces) - 1

    def advance(self, outline: Outline, model: int) -> None:
        # The first turn in a file lists every message, though it may go on from another file.
        same = shared_start(self.pieces[outline.kept + 1 :], outline.new)
        kept = outline.kept + 1 + same
        new = outline.new[same:]
        if model != self._model or self.pieces[0] != outline.tools:
            kept, new = 0, [outline.tools, *self.pieces[1:kept], *new]
        self.kept, self._model = kept, model
        del self.pieces[kept:], self.prefixes[kept:], self.tokens[kept:]
        prefix, tokens = (self.prefixes[-1], self.tokens[-1]) if kept else (model, 0)
        for piece in new:
            prefix, tokens = hash((prefix, piece.digest)), tokens + piece.tokens
            self.prefixes.append(prefix)
            self.tokens.append(tokens)
        self.pieces += new

    def holds(self, place: int, prefix: int) -> bool:
        return place <= self.end and self.prefixes[place] == prefix

    def last_sent(self) -> int:
        """The end of the longest prefix that an earlier request had too, or -1."""
        place = self.end
        while place >= 0 and self.prefixes[place] not in self._sent:
            place -= 1
        return place

    def first_difference(self) -> tuple[Piece | None, Piece | None]:
        """The first piece that no earlier request had in its place, after the one that stood there before."""
        place = self.last_sent() + 1
        return self._followed_by.get(self._before(place)), self.pieces[place] if place <= self.end else None

    def cached(self, rules: CacheRules, time: float, at_least: float = 0.0) -> int:
        """The end of the longest prefix in the cache, or -1. No entry expires within `at_least` seconds."""
        for place in self._searched(rules.lookback) if rules.breakpoints else [self.last_sent()]:
            # A prefix that is cached unasked is renewed by every request that begins with it.
            is_renewed = not rules.breakpoints and place < self.kept
            entry = self._latest if is_renewed else self._entries.get(self.prefixes[place])
            if entry and place >= 0:
                used, lifetime = entry
                if not (time and used) or time - used <= max(lifetime, at_least):
                    return place
        return -1

    def send(self, rules: CacheRules, time: float, lifetime: float, read: int) -> None:
        """Writes this request to the cache, and renews the entry at `read`."""
        new = range(min(self.kept, self.last_sent() + 1), self.end + 1)
        self._sent.update(self.prefixes[new.start :])
        self._followed_by.update((self._before(place), self.pieces[place]) for place in new)
        places = [0, self._system_end(), self.end] if rules.breakpoints else new
        self._latest = (time, lifetime)
        for place in (*places, *([read] if read >= 0 else ())):
            self._entries[self.prefixes[place]] = self._latest

    def _searched(self, lookback: int) -> Iterator[int]:
        """Where an entry is looked for: back from the last message, then at the system's breakpoint."""
        blocks = 0
        for place in range(self.end, 0, -1):
            if blocks >= lookback:
                break
            yield place
            blocks += self.pieces[place].blocks
        yield from (self._system_end(), 0)

    def _before(self, place: int) -> int:
        return self.prefixes[place - 1] if place else self._model

    def _system_end(self) -> int:
        place = 0
        while place < self.end and self.pieces[place + 1].role == "system":
            place += 1
        return place
