"""The base of compressors that look at one result at a time."""

import abc
from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from headroom_probes.compressors.caches import TextCache, fingerprint
from headroom_probes.compressors.guard import SelfTimed, describe
from headroom_probes.compressors.protocol import Compressed, CompressorError, CompressorTimeout
from headroom_probes.compressors.tracebacks import traceback_of
from headroom_probes.records.model import Message, Request, ToolCall


class Shortened(NamedTuple):
    text: str
    transform: str = ""
    failure: str = ""
    handle: str = ""
    timed_out: bool = False
    traceback: str = ""


class _Turn(NamedTuple):
    """The messages of one request, and what was made of them."""

    original: tuple[Message, ...]
    compressed: tuple[Message, ...]
    transforms: dict[str, str]
    failures: dict[str, str]


_NO_TURN = _Turn((), (), {}, {})
_UNKNOWN_CALL = ToolCall("", "", "")


class PerResult(SelfTimed, abc.ABC):
    """An agent resends its history every turn, so each text is compressed, or fails, only once."""

    parallel = True

    def __init__(self, name: str) -> None:
        self.name = self._typed_name = name
        self._known: TextCache[Hashable, Shortened] = TextCache()
        self._last = _NO_TURN

    @abc.abstractmethod
    def shorten(self, text: str) -> Shortened: ...

    @property
    def has_store(self) -> bool:
        return type(self).expand is not PerResult.expand

    def expand(self, handle: str) -> str | None:
        raise CompressorError(f"{self.name} has no store to ask")

    def compress(self, request: Request, *, model: str = "") -> Compressed:
        last = self._last
        if request.messages[: len(last.original)] != last.original:
            last = _NO_TURN
        start = len(last.original)
        new, transforms, failures = (
            list(request.messages[start:]),
            last.transforms.copy(),
            last.failures.copy(),
        )
        timed_out = False
        tracebacks = {}
        for index, message in self.results(request, start):
            outcome = self.outcome_at(request.messages, index)
            timed_out |= outcome.timed_out
            if outcome.failure:
                failures[message.call_id] = outcome.failure
                if outcome.traceback:
                    tracebacks[message.call_id] = outcome.traceback
            elif outcome.text != message.text:
                new[index - start] = replace(message, text=outcome.text)
                if outcome.transform:
                    transforms[message.call_id] = outcome.transform
        messages = last.compressed + tuple(new)
        # Replaced whole and never changed, since several threads may be compressing.
        self._last = _Turn(request.messages, messages, transforms, failures)
        labels = tuple(dict.fromkeys(transforms.values()))
        return Compressed(
            replace(request, messages=messages),
            labels,
            transforms,
            failures,
            timed_out=timed_out,
            tracebacks=tracebacks,
        )

    def results(self, request: Request, start: int) -> Iterator[tuple[int, Message]]:
        """The messages to compress from this index on, with their indexes."""
        for index, message in enumerate(request.messages[start:], start):
            if message.role == "tool" and message.text:
                yield index, message

    def outcome_at(self, messages: tuple[Message, ...], index: int) -> Shortened:
        return self.outcome(messages[index].text)

    def outcome(self, text: str) -> Shortened:
        return self._once(text, text, lambda: self.shorten(text))

    def _once(self, key: Hashable, text: str, shorten: Callable[[], Shortened]) -> Shortened:
        outcome = self._known.get(key)
        if outcome is None:
            try:
                outcome = shorten()
            except Exception as error:  # noqa: BLE001 - recorded, and the other results go on
                failure = describe(error, self._typed_name)
                outcome = Shortened(
                    text,
                    failure=failure,
                    timed_out=isinstance(error, CompressorTimeout),
                    traceback=traceback_of(error, self._typed_name),
                )
            self._known.put(key, outcome._replace(timed_out=False), len(text) + len(outcome.text))
        return outcome


class PerCall(PerResult):
    """For a compressor whose answer also depends on the call that gave the result."""

    @abc.abstractmethod
    def shorten_call(self, text: str, call: ToolCall) -> Shortened: ...

    def shorten(self, text: str) -> Shortened:
        return self.shorten_call(text, _UNKNOWN_CALL)

    def outcome_at(self, messages: tuple[Message, ...], index: int) -> Shortened:
        text, call = messages[index].text, call_of(messages, index)
        key = (text, call.name, fingerprint(call.arguments))
        return self._once(key, text, lambda: self.shorten_call(text, call))


def call_of(messages: tuple[Message, ...], index: int) -> ToolCall:
    """The call that the result at this index answers. Its name is empty if the request lacks it."""
    calls = (call for at in reversed(range(index)) for call in messages[at].calls)
    return next((call for call in calls if call.id == messages[index].call_id), _UNKNOWN_CALL)
