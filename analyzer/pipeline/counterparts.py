"""Matches each result in an original request with what the provider got in its place."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from headroom_probes.analyzer.model.report import Part
from headroom_probes.records.model import Message, Request, ToolCall

DEFINITION = "definition:"
"""Starts the call id under which a changed tool definition is judged."""


class ResultPair(NamedTuple):
    """One result, as the client sent it and as the provider got it."""

    before: Message
    after: Message | None
    """None when the compressor removed the result."""
    doubt: str = ""
    """Why it is unknown what the provider got for this result."""
    part: Part = "result"
    call: ToolCall | None = None
    """The call whose arguments these are."""


def pair_results(
    original: Request, compressed: Request, is_extra: Callable[[Message], bool]
) -> list[ResultPair]:
    """The results in the original's order. `is_extra` is true of results that the compressor added."""
    before = [message for message in original.messages if message.role == "tool"]
    after = [message for message in compressed.messages if message.role == "tool"]
    if [message.call_id for message in before] == [message.call_id for message in after]:
        return list(map(ResultPair, before, after))

    before_by_id: dict[str, list[int]] = defaultdict(list)
    after_by_id: dict[str, list[Message]] = defaultdict(list)
    for index, message in enumerate(before):
        before_by_id[message.call_id].append(index)
    for message in after:
        after_by_id[message.call_id].append(message)
    # A proxy that translates to another provider's format may give the calls new ids.
    renamed = [message for message in after if message.call_id not in before_by_id and not is_extra(message)]
    unmatched = [index for index, message in enumerate(before) if message.call_id not in after_by_id]
    paired: dict[int, ResultPair] = {}

    def align(indexes: list[int], candidates: list[Message], *, by_order: bool) -> None:
        results = [before[index] for index in indexes]
        in_order = by_order and len(results) == len(candidates)
        pairs = map(ResultPair, results, candidates) if in_order else _align_by_text(results, candidates)
        paired.update(zip(indexes, pairs, strict=True))

    for call_id in before_by_id.keys() & after_by_id.keys():
        align(before_by_id[call_id], after_by_id[call_id], by_order=True)
    align(unmatched, renamed, by_order=len(unmatched) == len(before))
    return [paired[index] for index in range(len(before))]


def pair_definitions(original: Request, compressed: Request) -> Iterator[ResultPair]:
    """Each tool definition that was changed or removed, as if it were a result."""
    if original.tools is None or compressed.tools is None or original.tools == compressed.tools:
        return
    kept = {tool.name: tool for tool in compressed.tools}
    name_unknown = any(tool.damaged for tool in compressed.tools)
    for tool in original.tools:
        after = kept.get(tool.name)
        if after and (after == tool or same_json(tool.definition, after.definition)):
            continue
        call_id = DEFINITION + tool.name
        damaged = tool.damaged or (after.damaged if after else name_unknown)
        yield ResultPair(
            Message("tool", tool.definition, call_id=call_id, damaged=damaged),
            Message("tool", after.definition, call_id=call_id) if after else None,
        )


def _align_by_text(before: list[Message], after: list[Message]) -> list[ResultPair]:
    """Pair results that their ids cannot tell apart."""
    unclaimed: dict[str, list[Message]] = defaultdict(list)
    for message in after:
        unclaimed[message.text].append(message)
    same = [unclaimed[message.text].pop() if unclaimed[message.text] else None for message in before]
    doubt = "its id does not tell which result the provider got for it" if any(unclaimed.values()) else ""
    return [ResultPair(old, new, "" if new else doubt) for old, new in zip(before, same, strict=True)]


def same_json(first: str, second: str) -> bool:
    try:
        return json.dumps(json.loads(first), sort_keys=True) == json.dumps(json.loads(second), sort_keys=True)
    except (ValueError, RecursionError):
        return False
