"""Tells, from content alone, which client's request a compressor made a provider's request from."""

import itertools
import re
from collections.abc import Sequence
from functools import cached_property

from headroom_probes.records.markers.definitions import MarkerSet
from headroom_probes.records.model import Request, ToolCall
from headroom_probes.records.protocols.calls import canonical

_WORD = re.compile(r"\w+")
_SAME_WORDS = 0.9


class Likeness:
    """What compression leaves of a request: its calls, their ids, and much of what was said."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self._calls = [call for message in request.messages for call in message.calls]
        self._results = [message for message in request.messages if message.role == "tool"]
        self._asked = [m.text for m in request.messages if m.role == "user" and m.text]
        self._ids = {call.id for call in self._calls} | {result.call_id for result in self._results}

    @cached_property
    def _actions(self) -> set[tuple[str, str]]:
        return set(map(_action, self._calls))

    @cached_property
    def _marks(self) -> set[object]:
        texts = {(message.role, message.text) for message in self.request.messages if message.text}
        return {*self._ids, *self._actions, *texts}

    @cached_property
    def _phrases(self) -> set[object]:
        """Words and pairs of words. A number alone could be a marker's count, and match by chance."""
        found: set[object] = set()
        for message in self.request.messages:
            words = _WORD.findall(message.text)
            found.update(itertools.pairwise(words), (word for word in words if not word.isdigit()))
        return found

    def could_come_from(self, original: "Likeness") -> bool:
        return self._has_last_call_of(original) and self._asks_as(original) and not self._is_after(original)

    def sources(self, originals: Sequence["Likeness"]) -> list[int]:
        """The indexes of the originals that fit best. Several, where nothing tells them apart."""
        scores = {
            index: (len(self._marks & original._marks), -len(original._ids - self._ids))
            for index, original in enumerate(originals)
            if self.could_come_from(original)
        }
        top = max(scores.values(), default=None)
        best = [index for index, score in scores.items() if score == top]
        if all(originals[index].request == originals[best[0]].request for index in best):
            return best
        shared = {index: self._phrases & originals[index]._phrases for index in best}
        everything = set().union(*shared.values())
        return [index for index in best if shared[index] == everything] or best

    def _has(self, call: ToolCall) -> bool:
        # A proxy that translates may give new ids, and one that compresses may shorten the arguments.
        has_id = any((own.id, own.name) == (call.id, call.name) for own in reversed(self._calls))
        return has_id or _action(call) in self._actions

    def _has_last_call_of(self, original: "Likeness") -> bool:
        if original._calls:
            return self._has(original._calls[-1])
        # The calls can be in a response that the provider stored.
        return not original._results or original._results[-1].call_id in self._ids

    def _asks_as(self, original: "Likeness") -> bool:
        if not self._asked or not original._asked:
            return bool(original._ids) or self._asked == original._asked
        if not set(self._asked).isdisjoint(original._asked):
            return True
        # The compressor may have shortened what the user wrote, or added to it.
        ours, theirs = (set(_WORD.findall(" ".join(side._asked))) for side in (self, original))
        return len(ours & theirs) >= _SAME_WORDS * max(min(len(ours), len(theirs)), 1)

    def _is_after(self, original: "Likeness") -> bool:
        """Whether this is a later turn: its last call is one that the client has yet to make."""
        if not self._calls or original._has(last := self._calls[-1]):
            return False
        own = {tool.name for tool in original.request.tools or ()} | {call.name for call in original._calls}
        offered = {tool.name for tool in self.request.tools or ()}
        return not MarkerSet.builtin().retrieval(last) and last.name not in offered - own


def _action(call: ToolCall) -> tuple[str, str]:
    return call.name, canonical(call.arguments)
