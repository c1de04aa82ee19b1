"""What a compressor has to beat: doing nothing, cutting the middle out, and clearing old results."""

import itertools

from msgspec.structs import replace

from headroom_probes.compressors.guard import SelfTimed
from headroom_probes.compressors.per_result import PerResult, Shortened
from headroom_probes.compressors.protocol import Compressed
from headroom_probes.records.model import Request

CLEARED = "[Old tool result content cleared]"


class Passthrough(SelfTimed):
    name = "passthrough"
    parallel = True

    def compress(self, request: Request, *, model: str = "") -> Compressed:
        return Compressed(request)

    def expand(self, handle: str) -> str | None:
        return None


class Truncate(PerResult):
    """Keeps the head and tail of each result: `keep` characters, or that share of it if below 1."""

    def __init__(self, keep: float = 2000, *, name: str = "truncate") -> None:
        super().__init__(name)
        self._keep = keep

    def with_budget(self, fraction: float) -> "Truncate | Passthrough":
        return Truncate(fraction, name=self.name) if fraction < 1 else Passthrough()

    def shorten(self, text: str) -> Shortened:
        characters = self._keep * len(text) if self._keep < 1 else self._keep
        return Shortened(head_and_tail(text, int(characters)), "truncate")


def head_and_tail(text: str, characters: int) -> str:
    """Cuts between lines, or else between words, so that no value is cut in half and judged as altered."""
    if len(text) <= characters:
        return text
    half = characters // 2
    end = start = -1
    for separator in "\n ,":
        if end < 0:
            end = text.rfind(separator, half // 2, half + 1)
        if start < 0:
            start = text.find(separator, len(text) - half - 1, len(text) - half // 2 - 1)
    end = half if end < 0 else end
    start = len(text) - half if start < 0 else start + 1
    whole_lines = text[end] == text[start - 1] == "\n"
    amount = f"{text.count('\n', end + 1, start)} lines" if whole_lines else f"{start - end} characters"
    shortened = f"{text[:end]}\n... {amount} omitted ...\n{text[start:]}"
    return shortened if len(shortened) < len(text) else text


class _Clear(PerResult):
    def shorten(self, text: str) -> Shortened:
        return Shortened(CLEARED if len(text) > len(CLEARED) else text, "mask")


class Mask(Passthrough):
    """Clears all but the last `keep` results. Those that the model has not seen yet always stay."""

    def __init__(self, keep: int = 3, *, name: str = "mask") -> None:
        self.name = name
        self._keep = keep
        self._clear = _Clear(name)

    def compress(self, request: Request, *, model: str = "") -> Compressed:
        messages = request.messages

        def latest(role: str, count: int) -> int:
            """Where the last `count` messages of this role start, or 0 if there are fewer."""
            indexes = (at for at in reversed(range(len(messages))) if messages[at].role == role)
            return next(itertools.islice(indexes, count - 1, None), 0) if count else len(messages)

        end = min(latest("tool", self._keep), latest("assistant", 1))
        old = self._clear.compress(Request(messages[:end]))
        return replace(old, request=replace(request, messages=old.request.messages + messages[end:]))


class Last(Passthrough):
    """Keeps the system prompt and the last `keep` messages, and the call of any result among those."""

    def __init__(self, keep: int, *, name: str = "last") -> None:
        self.name = name
        self._keep = keep

    def compress(self, request: Request, *, model: str = "") -> Compressed:
        messages = request.messages
        others = [at for at, message in enumerate(messages) if message.role != "system"]
        if len(others) <= self._keep:
            return Compressed(request)
        start = others[-max(self._keep, 1)]
        while start and messages[start].role == "tool":
            start -= 1
        kept = (*(message for message in messages[:start] if message.role == "system"), *messages[start:])
        return Compressed(Request(kept, request.tools), ("last",))
