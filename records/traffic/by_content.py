"""Finds which client request a provider request was made from, when no header links the two."""

import itertools
import re
from collections.abc import Sequence
from functools import cached_property

from headroom_probes.records.markers.definitions import MarkerSet
from headroom_probes.records.model import Request, ToolCall
from headroom_probes.records.protocols.calls import canonical

_WORD = re.compile(r"\w+")
_SAME_WORDS = 0.9
"""The share of words that two user texts must have in common. High, since tasks often read alike."""


class RequestContent:
    """What usually survives compression of a request: its calls, their ids, and most of its words."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self._calls = [call for message in request.messages for call in message.calls]
        self._results = [message for message in request.messages if message.role == "tool"]
        self._user_texts = [m.text for m in request.messages if m.role == "user" and m.text]
        self._ids = {call.id for call in self._calls} | {result.call_id for result in self._results}

    @cached_property
    def _actions(self) -> set[tuple[str, str]]:
        return set(map(_action, self._calls))

    @cached_property
    def _exact_parts(self) -> set[object]:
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

    def could_come_from(self, original: "RequestContent") -> bool:
        return (
            self._has_last_call_of(original)
            and self._has_user_text_of(original)
            and not self._is_later_than(original)
        )

    def best_originals(self, originals: Sequence["RequestContent"]) -> list[int]:
        """The indexes of the originals that fit best. Several, where nothing tells them apart."""
        scores = {
            index: (len(self._exact_parts & original._exact_parts), -len(original._ids - self._ids))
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
        has_id = any((made.id, made.name) == (call.id, call.name) for made in reversed(self._calls))
        return has_id or _action(call) in self._actions

    def _has_last_call_of(self, original: "RequestContent") -> bool:
        if original._calls:
            return self._has(original._calls[-1])
        # The calls can be in a response that the provider stored.
        return not original._results or original._results[-1].call_id in self._ids

    def _has_user_text_of(self, original: "RequestContent") -> bool:
        if not self._user_texts or not original._user_texts:
            return bool(original._ids) or self._user_texts == original._user_texts
        if not set(self._user_texts).isdisjoint(original._user_texts):
            return True
        # The compressor may have shortened what the user wrote, or added to it.
        ours, theirs = (set(_WORD.findall(" ".join(each._user_texts))) for each in (self, original))
        return len(ours & theirs) >= _SAME_WORDS * max(min(len(ours), len(theirs)), 1)

    def _is_later_than(self, original: "RequestContent") -> bool:
        """Whether this is a later turn: its last call is one that the client has yet to make."""
        if not self._calls or original._has(last := self._calls[-1]):
            return False
        known = {tool.name for tool in original.request.tools or ()} | {call.name for call in original._calls}
        offered = {tool.name for tool in self.request.tools or ()}
        return not MarkerSet.builtin().retrieval(last) and last.name not in offered - known


def _action(call: ToolCall) -> tuple[str, str]:
    return call.name, canonical(call.arguments)
