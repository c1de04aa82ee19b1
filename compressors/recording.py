"""Turns what a compressor did into records, for the recorder, replay, the gate and the tiers."""

from collections.abc import Callable, Iterator

import msgspec

from headroom_probes.compressors.protocol import Compressed, Compressor
from headroom_probes.compressors.wire import offering
from headroom_probes.records.markers.definitions import MarkerSet
from headroom_probes.records.model import Exchange, Lookup, Request, Tool

MOST_FAILED_LOOKUPS = 3
"""In a row, for one text. One may be about its handle, but a store that hangs costs a timeout for each."""


def with_answer(exchange: Exchange, answer: Compressed, compressor: str) -> Exchange:
    """The exchange, with the named compressor's answer as its compressed side."""
    return msgspec.structs.replace(
        exchange,
        compressed=answer.request,
        compressor=compressor,
        transforms=tuple(answer.transforms),
        result_transforms=answer.result_transforms,
        failures=answer.failures,
    )


def with_retrieval_tool(answer: Compressed, compressor: Compressor) -> Compressed:
    """One turn's answer with the compressor's `retrieval_tool` on offer, even if it failed or left no marker.

    A tool that is added later empties the prompt cache, and voids the thinking that a provider has bound to
    the tools. Only a request that is known to have no tools and no results goes without.
    """
    tool, request = getattr(compressor, "retrieval_tool", None), answer.request
    if not isinstance(tool, Tool) or (request.tools == () and not has_anything_to_compress(request)):
        return answer
    return msgspec.structs.replace(answer, request=offering(request, tool))


def has_anything_to_compress(request: Request) -> bool:
    return bool(request.tools) or any(message.role == "tool" for message in request.messages)


def changed_texts(original: Request, compressed: Request) -> list[tuple[str, str]]:
    """Each tool result and tool definition that changed, before and after. A new one was "" before."""
    results = {message.call_id: message.text for message in original.messages if message.role == "tool"}
    definitions = {tool.name: tool.definition for tool in original.tools or ()}
    pairs = [(results.get(m.call_id, ""), m.text) for m in compressed.messages if m.role == "tool"]
    pairs += [(definitions.get(tool.name, ""), tool.definition) for tool in compressed.tools or ()]
    return [(before, after) for before, after in pairs if before != after]


def look_up_markers(
    before: str,
    after: str,
    markers: MarkerSet,
    expand: Callable[[str], Lookup | None],
    *,
    every_handle: bool = False,
) -> Iterator[Lookup]:
    """What the compressor's store holds for each marker that `after` has and `before` has not.

    `expand` gives None when the store cannot be asked.
    With `every_handle`, the store is also asked for those that the agent would give to a shell command.
    """
    handles = (
        sorted(markers.added_handles(before, after)) if every_handle else markers.store_handles(before, after)
    )
    failures = 0
    for handle in dict.fromkeys(handles):
        if lookup := expand(handle):
            failures = 0
            yield lookup
        elif (failures := failures + 1) == MOST_FAILED_LOOKUPS:
            return
