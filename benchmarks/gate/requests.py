"""A gate case as an agent's traffic: its request, its retrievals, and the replies to record."""

import json
from collections.abc import Mapping

from headroom_probes.benchmarks.asking.conversation import with_context
from headroom_probes.compressors import Compressor, expand_safely
from headroom_probes.compressors.reference import RETRIEVE_TOOL
from headroom_probes.compressors.wire import retrieval_tool
from headroom_probes.records.markers.definitions import MarkerSet
from headroom_probes.records.model import Followup, Message, Reply, Request, Tool, ToolCall

CALL = ToolCall("call_lookup", "lookup")
LOOKUP = Tool(
    CALL.name,
    '{"name":"lookup","description":"Get the data.","parameters":{"type":"object","properties":{}}}',
)


def case_request(question: str, content: str, *tools: Tool, system: str = "") -> Request:
    """The question, with `content` as the result of a call to `lookup`. `tools` are offered as well."""
    return with_context(
        question, content, system=system, tool=CALL.name, call_id=CALL.id, tools=(LOOKUP, *tools)
    )


def retrieval_tool_for(content: str, handle: str, markers: MarkerSet | None = None) -> Tool:
    """A tool with the name that the handle's marker tells the model to call."""
    found = (markers or MarkerSet.builtin()).find(content)
    names = [name for marker in found if marker.handle == handle for name in marker.style.tools]
    return retrieval_tool(names[0], "handle") if names else RETRIEVE_TOOL


def retrieve(router: Compressor, handle: str) -> str | None:
    """The text behind a handle. None if the store lacks it, or could not be asked."""
    lookup = expand_safely(router, handle)
    return lookup.text if lookup else None


def replies(
    request: Request, answer: str, retrieved: Mapping[str, str | None], tool: Tool
) -> tuple[Reply, tuple[Followup, ...]]:
    """The answer as a reply, or as a call for each retrieval and the further request that serves them."""
    if not retrieved:
        return Reply(answer), ()
    calls = tuple(
        ToolCall(f"call_retrieve_{number}", tool.name, json.dumps({"handle": handle}))
        for number, handle in enumerate(retrieved)
    )
    results = [
        Message("tool", text or "", call_id=call.id, is_error=text is None)
        for call, text in zip(calls, retrieved.values(), strict=True)
    ]
    further = Request((*request.messages, Message("assistant", calls=calls), *results), request.tools)
    return Reply(calls=calls), (Followup(further, Reply(answer)),)
