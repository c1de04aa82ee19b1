"""Keeps secrets out of a report that gets shared."""

import itertools
import re
from collections.abc import Collection, Sequence

from headroom_probes.analyzer.analysis import Analysis, read_again
from headroom_probes.analyzer.model.verdicts import Span
from headroom_probes.records.model import Message, Reply, Request
from headroom_probes.records.text.secrets import mask_secrets

# A shorter secret is not hidden elsewhere: the same few characters occur too often by chance.
_HEAD = 6
# This much of a longer secret is enough to hide it, even where the rest was cut off.
_RECOGNISABLE = 12
_BLANK = "*"


class Mask:
    """Masks what looks like a secret, and whatever looked like one in a text that it has learned from.

    A secret is often known only by the key beside it. A fact, a table cell or a later call repeats the
    value without that key, so each piece of a report cannot be masked alone.
    """

    def __init__(self, *, enabled: bool = True) -> None:
        self.enabled = enabled
        self._by_head: dict[str, set[str]] = {}
        self._heads: re.Pattern[str] | None = None
        self._joined = ""
        self._learned: set[int] = set()

    def learn_conversations(self, analysis: Analysis, sessions: Collection[str]) -> None:
        """Learns from whole conversations: a prompt or an untouched result may be what names a secret."""
        for exchange in read_again(analysis) if self.enabled and sessions else ():
            if exchange.conversation in sessions:
                reply = exchange.reply or Reply()
                answer = Message("assistant", reply.text, reply.calls)
                for said in (*(exchange.original or Request()).messages, answer):
                    self.learn(said.text, *(call.arguments for call in said.calls))

    def learn(self, *texts: str) -> None:
        for text in texts if self.enabled else ():
            if hash(text) in self._learned:
                continue
            self._learned.add(hash(text))
            for secret in _hidden_runs(text, mask_secrets(text)):
                if len(secret) >= _HEAD:
                    self._by_head.setdefault(secret[:_HEAD], set()).add(secret)
                    self._heads = None

    def __call__(self, text: str) -> str:
        """The masked text, which has the same length."""
        if not self.enabled:
            return text
        masked = mask_secrets(text)
        if not self._by_head:
            return masked
        if self._heads is None:
            initials = re.escape("".join({head[0] for head in self._by_head}))
            self._heads = re.compile(f"(?=([{initials}].{{{_HEAD - 1}}}))")
            self._joined = "\n".join(itertools.chain.from_iterable(self._by_head.values()))
        if len(text) >= _RECOGNISABLE and text in self._joined:
            return _BLANK * len(text)
        parts, done = [], 0
        for match in self._heads.finditer(text):
            start = match.start()
            if start >= done and (length := self._known_length(text, start, match[1])):
                parts += [masked[done:start], _BLANK * length]
                done = start + length
        return "".join([*parts, masked[done:]])

    def _known_length(self, text: str, start: int, head: str) -> int:
        longest = 0
        for secret in self._by_head.get(head, ()):
            pairs = zip(secret, text[start : start + len(secret)], strict=False)
            common = sum(1 for _ in itertools.takewhile(lambda pair: pair[0] == pair[1], pairs))
            if common >= min(len(secret), _RECOGNISABLE):
                longest = max(longest, common)
        return longest


class Masked:
    """A text and its masked form. A piece of it, such as a fact, is masked as in the whole text."""

    def __init__(self, text: str, hide: Mask) -> None:
        self.plain, self.text, self._hide = text, hide(text), hide

    def piece(self, piece: str, spans: Sequence[Span] = ()) -> str:
        if not (piece and self._hide.enabled):
            return piece
        start = spans[0][0] if spans and self.plain.startswith(piece, spans[0][0]) else self.plain.find(piece)
        return self.text[start : start + len(piece)] if start >= 0 else self._hide(piece)


def _hidden_runs(text: str, masked: str) -> list[str]:
    if masked == text:
        return []
    return [
        "".join(character for character, _ in run)
        for line, masked_line in zip(text.split("\n"), masked.split("\n"), strict=False)
        if line != masked_line
        for hidden, run in itertools.groupby(zip(line, masked_line, strict=False), lambda at: at[0] != at[1])
        if hidden
    ]
