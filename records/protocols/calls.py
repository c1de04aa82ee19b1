"""Tool calls, and ids for those that have none."""

import hashlib
import json
from collections import Counter
from typing import Any

from headroom_probes.records.model import ToolCall
from headroom_probes.records.protocols.bodies import compact, parse, string
from headroom_probes.records.storage.schema import to_bytes


class Calls:
    """The calls of one conversation, in order.

    A missing id is made from the call's name and arguments and from how often that call came before.
    So it is the same in every later turn, and on the far side of a compressor that drops other messages.
    """

    def __init__(self) -> None:
        self._repeats: Counter[str] = Counter()
        self._given: set[str] = set()
        self._unanswered: dict[str, str] = {}
        self._answering = False
        self.lacked_an_id = False

    def call(self, id: Any, name: Any, arguments: Any) -> ToolCall:
        if self._answering:
            # A new turn: a call that got no result must not take the result of a later one.
            self._unanswered.clear()
            self._answering = False
        if not isinstance(arguments, str):
            arguments = "{}" if arguments is None else compact(arguments)
        id, name = _as_id(id), string(name)
        if id:
            self._given.add(id)
        else:
            self.lacked_an_id = True
            id = self._new_id(f"{name}\n{canonical(arguments)}")
        self._unanswered[id] = name
        return ToolCall(id, name, arguments or "{}")

    def end_turn(self) -> None:
        self._answering = True

    def answer(self, id: Any, name: Any = "") -> str:
        """The id of the call that a result answers: its own, or else the first open call of that name."""
        self._answering = True
        id = _as_id(id)
        if id not in self._given:
            self.lacked_an_id |= not id
            name = string(name)
            # Some clients give the result an id that the call never had.
            waiting = (
                other
                for other, called in self._unanswered.items()
                if name in ("", called) and not (id and other in self._given)
            )
            id = next(waiting, id) or self._new_id(name)
        self._unanswered.pop(id, None)
        return str(id)

    def _new_id(self, key: str) -> str:
        digest = hashlib.sha256(to_bytes(key)).hexdigest()[:12]
        self._repeats[digest] += 1
        return f"call_{digest}_{self._repeats[digest]}"


def _as_id(value: Any) -> str:
    return value if type(value) is str else str(value) if type(value) is int else ""


def canonical(arguments: str) -> str:
    """The same text for the same arguments, however a proxy spaced or ordered them."""
    try:
        return json.dumps(parse(arguments or "{}"), sort_keys=True)
    except (ValueError, RecursionError):
        return arguments
