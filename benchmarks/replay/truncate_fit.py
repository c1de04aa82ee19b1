"""Sets `truncate` to save as much as another compressor did, so that their losses can be compared."""

import bisect
from collections import Counter
from collections.abc import Callable, Iterable

from headroom_probes.compressors.baselines import head_and_tail
from headroom_probes.records.model import Exchange, Record


class TruncateFit:
    """Finds the cap at which `truncate` saves a given number of tokens on some requests."""

    def __init__(self, records: Iterable[Record], count_tokens: Callable[[str], int]) -> None:
        sendings: Counter[str] = Counter()
        for record in records:
            if isinstance(record, Exchange) and record.original:
                sendings.update(m.text for m in record.original.messages if m.role == "tool")
        self._texts = [(text, count_tokens(text), times) for text, times in sendings.items()]
        self._count_tokens = count_tokens

    def cap(self, tokens_saved: int) -> int:
        caps = range(1, max((len(text) for text, _, _ in self._texts), default=1) + 1)
        first_short = bisect.bisect(caps, -tokens_saved, key=lambda cap: -self._saved(cap))
        neighbours = caps[max(first_short - 1, 0) : first_short + 1]
        return min(neighbours, key=lambda cap: abs(self._saved(cap) - tokens_saved))

    def _saved(self, cap: int) -> int:
        return sum(
            times * (tokens - self._count_tokens(head_and_tail(text, cap)))
            for text, tokens, times in self._texts
            if len(text) > cap
        )
