"""A case as the request that an agent would send, and a run as a recording."""

import json
from collections.abc import Mapping

from headroom_probes.compressors.reference import RETRIEVE_TOOL
from headroom_probes.compressors.wire import retrieval_tool
from headroom_probes.records.markers.definitions import MarkerSet
from headroom_probes.records.model import Followup, Message, Reply, Request, Tool, ToolCall

CALL = ToolCall("call_lookup", "lookup")
LOOKUP = Tool(
    CALL.name,
    '{"name":"lookup","description":"Get the data.","parameters":{"type":"object","properties":{}}}',
)


def asked(question: str, content: str) -> Request:
    messages = (
        Message("user", question),
        Message("assistant", calls=(CALL,)),
        Message("tool", content, call_id=CALL.id),
    )
    return Request(messages, (LOOKUP,))


def retrieval_tool_for(content: str, handle: str, markers: MarkerSet | None = None) -> Tool:
    """A tool with the name that the handle's marker tells the model to call."""
    found = (markers or MarkerSet.builtin()).find(content)
    names = [name for marker in found if marker.handle == handle for name in marker.style.tools]
    return retrieval_tool(names[0], "handle") if names else RETRIEVE_TOOL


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
