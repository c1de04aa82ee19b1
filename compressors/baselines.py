"""What a compressor has to beat: doing nothing, cutting the middle out, and clearing old results."""

from headroom_probes.compressors.guard import SelfTimed
from headroom_probes.compressors.per_result import PerResult, Shortened
from headroom_probes.compressors.protocol import Compressed
from headroom_probes.records.model import Request

CLEARED = "[Old tool result content cleared]"


class Passthrough(SelfTimed):
    name = "passthrough"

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


class Mask(Passthrough):
    """Clears all but the last `keep` results. Those that the model has not seen yet always stay."""

    def __init__(self, keep: int = 3, *, name: str = "mask") -> None:
        self.name = name
        self._keep = keep

    def compress(self, request: Request, *, model: str = "") -> Compressed:
        messages = request.messages
        results = [index for index, message in enumerate(messages) if message.role == "tool"]
        seen = max(
            (index for index, message in enumerate(messages) if message.role == "assistant"), default=0
        )
        old = results[: max(len(results) - self._keep, 0)]
        texts = {index: CLEARED for index in old if index < seen and len(messages[index].text) > len(CLEARED)}
        transforms = {messages[index].call_id: "mask" for index in texts}
        return Compressed(request.with_results(texts), ("mask",) if texts else (), transforms)
