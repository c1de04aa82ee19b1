"""Finds the values that an agent used and could only have had from tool results."""

import functools
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from headroom_probes.analyzer.config import Config
from headroom_probes.analyzer.judge import find_values
from headroom_probes.analyzer.scanned import Use
from headroom_probes.analyzer.verdicts import Dimension
from headroom_probes.records.files import parse_json
from headroom_probes.records.model import Message, Reply, Request

# An agent writes 12 or 1000 without having read it anywhere.
_DISTINCTIVE_DIGITS = 3
_CONTEXT = 60
_HEX = re.compile("[0-9a-fA-F]{7,}")


def holds(fact: str, value: str) -> bool:
    """Whether a reader of `fact` has `value`: the fact itself, a path's tail or a hash's head."""
    return (
        fact == value
        or (fact.endswith(value) and "/" in value and fact[-len(value) - 1] == "/")
        or (fact.startswith(value) and _HEX.fullmatch(value) is not None and not fact.isdigit())
    )


class UseFinder:
    def __init__(self, config: Config) -> None:
        self._values = functools.lru_cache(maxsize=2048)(lambda text: find_values(text, config))
        # Once the agent has written a value, it has it from its own message.
        self._written: dict[str, set[str]] = defaultdict(set)

    def find(
        self, reader: str, request: Request, reply: Reply, results: Sequence[tuple[Message, str]], turn: int
    ) -> Iterator[Use]:
        """The uses in one reply. `results` are the request's originals, with their ids."""
        written = self._written[reader]
        for used_by, text in _writings(reply):
            for dimension, value in self._values(text):
                if value in written or not _is_distinctive(dimension, value):
                    continue
                written.add(value)
                mentions = [(result, id) for result, id in reversed(results) if value in result.text]
                if not mentions or _stands_outside_results(value, dimension, request):
                    continue
                if holders := [id for result, id in mentions if self._is_fact_of(result, dimension, value)]:
                    yield Use(value, dimension, turn, holders, used_by, _around(value, text))

    def _is_fact_of(self, result: Message, dimension: Dimension, value: str) -> bool:
        return any(kind == dimension and holds(fact, value) for kind, fact in self._values(result.text))


def _writings(reply: Reply) -> Iterator[tuple[str, str]]:
    for call in reply.calls:
        yield call.name, call.arguments
    if reply.text:
        yield "answer", reply.text


def _is_distinctive(dimension: Dimension, value: str) -> bool:
    return dimension != "numerics" or len(re.sub(r"\D", "", value).strip("0")) >= _DISTINCTIVE_DIGITS


def _stands_outside_results(value: str, dimension: Dimension, request: Request) -> bool:
    texts = [tool.definition for tool in request.tools or ()]
    for message in request.messages:
        if message.role != "tool":
            texts.append(message.text)
            texts += [_unescaped(call.arguments) for call in message.calls]
    mentions = [text for text in texts if value in text]
    if dimension != "numerics" or not mentions:
        return bool(mentions)
    alone = re.compile(rf"(?<!\d){re.escape(value)}(?!\d)")
    return any(map(alone.search, mentions))


@functools.lru_cache(maxsize=2048)
def _unescaped(arguments: str) -> str:
    """The arguments, followed by each string in them as it reads."""
    if "\\" not in arguments:
        return arguments
    try:
        pending, strings = [parse_json(arguments)], [arguments]
    except ValueError:
        return arguments
    while pending:
        value = pending.pop()
        if isinstance(value, str):
            strings.append(value)
        elif isinstance(value, dict | list):
            pending += value.values() if isinstance(value, dict) else value
    return "\n".join(strings)


def _around(value: str, text: str) -> str:
    at = max(text.find(value), 0)
    start, end = max(at - _CONTEXT, 0), at + len(value) + _CONTEXT
    return "…" * (start > 0) + text[start:end] + "…" * (end < len(text))
