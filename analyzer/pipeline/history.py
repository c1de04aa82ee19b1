"""A conversation as it stood at its last turn, so that a scan works only on what the next turn changes."""

import bisect
from collections.abc import Callable, Container, Iterable, Sequence

from headroom_probes.analyzer.model.inventory import ScannedResult
from headroom_probes.analyzer.pipeline.counterparts import ResultPair, pair_results
from headroom_probes.analyzer.pipeline.messages import ChangedMessages
from headroom_probes.records.model import Message, Request
from headroom_probes.records.prefixes import RunningTotal, shared_start


class Side:
    """The original or the compressed request of the latest turn."""

    def __init__(self, count_tokens: Callable[[Message], int]) -> None:
        self.request = Request()
        self.kept = 0
        """How many leading messages are those of the turn before."""
        self.tokens = 0
        """Of the messages, without the tool definitions."""
        self.results: list[Message] = []
        self.call_ids: list[str] = []
        self.kept_results = 0
        self._result_indexes: list[int] = []
        self._tokens = RunningTotal(count_tokens)

    def advance(self, request: Request) -> None:
        last, self.request = self.request, request
        self.kept = shared_start(last.messages, request.messages)
        if last.positions or request.positions:
            # A pointer names a position, so it may mean another message once those have moved.
            self.kept = min(self.kept, shared_start(last.positions, request.positions))
        self.tokens = self._tokens.update(request.messages, self.kept)
        kept = self.kept_results = bisect.bisect_left(self._result_indexes, self.kept)
        del self.results[kept:], self.call_ids[kept:], self._result_indexes[kept:]
        for index, message in enumerate(self.new_messages, self.kept):
            if message.role == "tool":
                self.results.append(message)
                self.call_ids.append(message.call_id)
                self._result_indexes.append(index)

    @property
    def new_messages(self) -> Sequence[Message]:
        return self.request.messages[self.kept :]


class History:
    """At each turn, advance both sides, call `retrieval_calls` and `changed_pairs`, and `add` each result.

    Call `close` at the end: a result's `times_sent` is added up only when it leaves the history.
    """

    def __init__(self, count_tokens: Callable[[Message], int]) -> None:
        self.original, self.compressed = Side(count_tokens), Side(count_tokens)
        self.results: list[tuple[Message, str]] = []
        """Each original result of the latest turn, with its id."""
        self.messages = ChangedMessages()
        self._turns = 0
        self._sent_since: list[tuple[ScannedResult, int]] = []
        self._failures: dict[str, str] = {}
        self._was_in_order = False
        self._retrievals: list[tuple[int, tuple[str, str]]] = []

    def retrieval_calls(self, find: Callable[[Message], Iterable[tuple[str, str]]]) -> dict[str, str]:
        """By call id, the handle that each retrieval asked for. `find` gives those of one message."""
        side = self.compressed
        while self._retrievals and self._retrievals[-1][0] >= side.kept:
            self._retrievals.pop()
        for index, message in enumerate(side.new_messages, side.kept):
            self._retrievals += [(index, call) for call in find(message)]
        return dict(call for _, call in self._retrievals)

    def changed_pairs(self, failures: dict[str, str], extra_calls: Container[str]) -> list[ResultPair]:
        """The pairs from the first that may differ from the last turn's. Those before it stay in `results`.

        `extra_calls` are the ids of the results that the compressor added.
        """
        before, after = self.original, self.compressed
        in_order = before.call_ids == after.call_ids
        kept = min(before.kept_results, after.kept_results) if in_order and self._was_in_order else 0
        if failures != self._failures:
            changed = {call_id for call_id, _ in failures.items() ^ self._failures.items()}
            kept = min([kept, *(before.call_ids.index(id) for id in changed if id in before.call_ids)])
        self._failures, self._was_in_order = failures, in_order
        self._keep(kept)
        self._turns += 1
        if in_order:
            return list(map(ResultPair, before.results[kept:], after.results[kept:]))
        return pair_results(before.request, after.request, lambda result: result.call_id in extra_calls)

    def add(self, original: Message, result: ScannedResult) -> None:
        self.results.append((original, result.id))
        self._sent_since.append((result, self._turns - 1))

    def close(self) -> None:
        self._keep(0)
        self.messages.close()

    def _keep(self, count: int) -> None:
        for result, first_turn in self._sent_since[count:]:
            result.times_sent += self._turns - first_turn
        del self.results[count:], self._sent_since[count:]
