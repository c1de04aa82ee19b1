"""The call or answer that used a needed fact, whole. A report keeps only the words around the value."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from headroom_probes.analyzer.analysis import Analysis, read_again
from headroom_probes.analyzer.model.report import NeededFact, Report
from headroom_probes.analyzer.render import sentences
from headroom_probes.analyzer.render.masking import Mask
from headroom_probes.records.model import Reply
from headroom_probes.records.text.printable import printable

LONGEST_CALL = 20_000
"""In characters. A longer one is cut to the part around the value."""


def turn_numbers(report: Report) -> list[int]:
    """For each event, its place in its conversation, from 1."""
    seen: Counter[tuple[str, str]] = Counter()
    numbers = []
    for event in report.events:
        seen[event.session, event.compressor] += 1
        numbers.append(seen[event.session, event.compressor])
    return numbers


class LaterCalls:
    def __init__(self, analysis: Analysis, needed: Iterable[NeededFact], hide: Mask) -> None:
        self._hide, self._turns = hide, turn_numbers(analysis.report)
        wanted = defaultdict(set)
        for fact in needed:
            event = analysis.report.events[fact.event]
            wanted[event.session, event.request_id].add(fact.event)
        self._replies = {
            event: exchange.reply
            for exchange in (read_again(analysis) if wanted else ())
            if exchange.reply
            for event in wanted.get((exchange.conversation, exchange.id), ())
        }

    def title(self, fact: NeededFact) -> str:
        return f"Used at turn {self._turns[fact.event]:,} by {printable(self._hide(sentences.user(fact)))}"

    def text(self, fact: NeededFact, masked: dict[str, str]) -> str:
        """`masked` has the needed values as their result shows them, since only it may name a secret."""
        text = self._said(fact, self._replies.get(fact.event, Reply()))
        start = max(min(text.find(fact.text) - LONGEST_CALL // 2, len(text) - LONGEST_CALL), 0)
        for value, shown in masked.items():
            text = text.replace(value, shown)
        end = start + LONGEST_CALL
        return printable("…" * (start > 0) + text[start:end] + "…" * (end < len(text)))

    def _said(self, fact: NeededFact, reply: Reply) -> str:
        calls = [call for call in reply.calls if call.name == fact.used_by]
        texts = [_plain(self._hide(call.arguments)) for call in calls]
        holding = [text for text in texts if fact.text in text]
        return "\n\n".join(holding or texts) or self._hide(reply.text or fact.used_in)


def _plain(arguments: str) -> str:
    """A call's JSON arguments as one `name: value` a line, with no escapes. A lone one needs no name."""
    try:
        found = list(_leaves("", json.loads(arguments, parse_float=str)))
    except (ValueError, RecursionError):
        return arguments
    return found[0][1] if len(found) == 1 else "\n".join(f"{name}: {value}" for name, value in found)


def _leaves(name: str, value: object) -> Iterator[tuple[str, str]]:
    if value and isinstance(value, dict):
        for key, each in value.items():
            yield from _leaves(f"{name}.{key}" if name else key, each)
    elif value and isinstance(value, list):
        for index, each in enumerate(value):
            yield from _leaves(f"{name}[{index}]", each)
    else:
        yield name, value if isinstance(value, str) else json.dumps(value)
