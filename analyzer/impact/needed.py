"""Finds the values that an agent used and could only have had from tool results."""

import functools
import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping, Sequence

from headroom_probes.analyzer.facts.spellings import clue, digits, holds, mention, parts, spells
from headroom_probes.analyzer.matching.judge import find_values
from headroom_probes.analyzer.model.config import Config
from headroom_probes.analyzer.model.inventory import ScannedResult, Use
from headroom_probes.analyzer.model.verdicts import VERDICTS, Dimension, Verdict
from headroom_probes.records.files import parse_json
from headroom_probes.records.model import Message, Reply, Request

# An agent writes 12, 1000, a year or /dev/null without having read it anywhere.
_DISTINCTIVE_DIGITS = 3
_COMMON = re.compile(r"20\d\d|/dev/(?:null|std\w+)|(?:/usr)?/bin/\w+|/tmp/?")
_ID = re.compile(r"\d{4,}|[0-9a-fA-F-]{7,}")
_CONTEXT = 60

type Results = Sequence[tuple[Message, str]]


class UseFinder:
    def __init__(self, config: Config) -> None:
        memo = functools.lru_cache(maxsize=2048)
        self._values = memo(lambda text: find_values(text, config))
        self._lower = memo(str.lower)
        # Only a value's first use counts: after that, the agent can copy it from its own message.
        self._written: dict[str, set[str]] = defaultdict(set)

    def find(
        self, conversation: str, request: Request, reply: Reply, results: Results, turn: int
    ) -> Iterator[Use]:
        """The uses in one reply. `results` are the request's originals, with their ids."""
        written = self._written[conversation]
        for used_by, text in _written_texts(reply):
            pending = deque(self._values(text))
            while pending:
                dimension, value = pending.popleft()
                if value in written or not _is_distinctive(dimension, value):
                    continue
                written.add(value)
                if not (result_ids := self._results_with(value, results)):
                    # The agent may have put it together from an id that it read.
                    pending += _ids_in(value) if dimension == "artifacts" else ()
                elif not self._stands_outside_results(value, dimension, request):
                    yield Use(value, dimension, turn, result_ids, used_by, _around(value, text))

    def _results_with(self, value: str, results: Results) -> list[str]:
        """The ids of the results that show the value, latest first.

        Empty unless one of them has it as a whole value, and not only as a part of a longer one.
        """
        piece = clue(value)
        result_ids, is_source = [], False
        for result, id in reversed(results):
            if piece in self._lower(result.text):
                facts = [f for _, f in self._values(result.text) if piece in f.lower() and holds(f, value)]
                result_ids += [id] if facts else []
                is_source = is_source or any(spells(fact, value) for fact in facts)
        return result_ids if is_source else []

    def _stands_outside_results(self, value: str, dimension: Dimension, request: Request) -> bool:
        texts = [tool.definition for tool in request.tools or ()]
        for message in request.messages:
            if message.role != "tool":
                texts.append(message.text)
                texts += [_unescaped(call.arguments) for call in message.calls]
        piece = clue(value)
        texts = [text for text in texts if piece in self._lower(text)]
        return bool(texts) and any(map(mention(value, is_number=dimension == "numerics").search, texts))


def judge_use(
    use: Use, results: Mapping[str, ScannedResult], verdicts_in: Callable[[str], Mapping[str, Verdict]]
) -> tuple[Verdict, ScannedResult] | None:
    """The best verdict on a used value, and the result that gives it. None if it cannot be told.

    `verdicts_in` takes a changed result's id, and gives the verdict on each used value in it.
    """
    known: list[tuple[Verdict, ScannedResult]] = []
    for result in (results[id] for id in use.result_ids):
        if result.change and (verdict := verdicts_in(result.id).get(use.value)):
            known.append((verdict, result))
        elif not (result.change or result.unmeasured):
            known.append(("retained", result))
    best = min(known, key=lambda pair: VERDICTS.index(pair[0]), default=None)
    # An unmeasured result may still have shown the value, so it cannot be called lost or recoverable.
    return best if best and (best[0] == "retained" or len(known) == len(use.result_ids)) else None


def _written_texts(reply: Reply) -> Iterator[tuple[str, str]]:
    for call in reply.calls:
        yield call.name, call.arguments
    if reply.text:
        yield "answer", reply.text


def _ids_in(path: str) -> list[tuple[Dimension, str]]:
    ids = filter(_ID.fullmatch, parts(path))
    return [("numerics" if id.isdigit() else "artifacts", id) for id in ids]


def _is_distinctive(dimension: Dimension, value: str) -> bool:
    return not _COMMON.fullmatch(value) and (dimension != "numerics" or digits(value) >= _DISTINCTIVE_DIGITS)


@functools.lru_cache(maxsize=2048)
def _unescaped(arguments: str) -> str:
    """A call's JSON arguments, followed by each string in them without its escapes."""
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
