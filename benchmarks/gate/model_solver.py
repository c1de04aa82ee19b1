"""A solver that asks a model, and lets it retrieve as an agent would."""

import asyncio

from headroom_probes.benchmarks.asking.client import ModelClient
from headroom_probes.benchmarks.asking.errors import Unmeasured
from headroom_probes.benchmarks.asking.providers import ProviderName
from headroom_probes.benchmarks.gate.cases import Answer, CompressionCase
from headroom_probes.benchmarks.gate.requests import LOOKUP, asked, retrieval_tool_for
from headroom_probes.benchmarks.gate.retrieval import retrieve
from headroom_probes.compressors import Compressor
from headroom_probes.compressors.reference import RETRIEVE_TOOL
from headroom_probes.records.markers.definitions import MarkerSet
from headroom_probes.records.model import Message, Request, ToolCall

_ROUNDS = 5
_INSTRUCTIONS = Message(
    "system",
    "Answer the question from the tool result, briefly, quoting values exactly. If the result was "
    "shortened and lacks the answer, retrieve the rest where a tool lets you. Never guess.",
)


class ModelSolver:
    """Asks `model` through OpenAI's or Anthropic's API, or any server that speaks one of them."""

    def __init__(
        self, router: Compressor, model: str, provider: ProviderName | None = None, *, cache: bool = True
    ) -> None:
        self.name = model
        self._router = router
        self._client = ModelClient(model, provider, cache=cache)

    async def answer(self, case: CompressionCase, content: str, *, handle: str) -> Answer:
        tools = (LOOKUP, retrieval_tool_for(content, handle)) if handle else (LOOKUP,)
        messages = [_INSTRUCTIONS, *asked(case.question, content).messages]
        expanded: list[str] = []
        for _ in range(_ROUNDS):
            reply = await asyncio.to_thread(self._client.ask, Request(tuple(messages), tools))
            if not reply.calls:
                return Answer(reply.text, tuple(expanded))
            messages.append(Message("assistant", reply.text, reply.calls))
            for call in reply.calls:
                text: str | None = content
                if call.name != LOOKUP.name:
                    wanted = _handle_of(call)
                    expanded.append(wanted)
                    text = await retrieve(self._router, wanted) if handle else None
                messages.append(Message("tool", text or "Error: no such handle.", call_id=call.id))
        raise Unmeasured(f"the model was still calling tools after {_ROUNDS} turns")


def _handle_of(call: ToolCall) -> str:
    return MarkerSet.builtin().retrieval(ToolCall(call.id, RETRIEVE_TOOL.name, call.arguments)) or ""
