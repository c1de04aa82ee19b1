"""A solver that asks a model, and lets it retrieve as an agent would."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future

from headroom_probes.benchmarks.asking.client import ModelClient
from headroom_probes.benchmarks.asking.conversation import MAX_ROUNDS, converse
from headroom_probes.benchmarks.asking.errors import Unmeasured
from headroom_probes.benchmarks.asking.providers import ProviderName
from headroom_probes.benchmarks.gate.cases import Answer, CompressionCase
from headroom_probes.benchmarks.gate.requests import LOOKUP, case_request, retrieval_tool_for, retrieve
from headroom_probes.compressors import Compressor
from headroom_probes.compressors.reference import RETRIEVE_TOOL
from headroom_probes.records.markers.definitions import MarkerSet
from headroom_probes.records.model import Message, ToolCall

_INSTRUCTIONS = (
    "Answer the question from the tool result, briefly, quoting values exactly. If the result was "
    "shortened and lacks the answer, retrieve the rest where a tool lets you. Never guess."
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
        tools = [retrieval_tool_for(content, handle)] if handle else []
        request = case_request(case.question, content, *tools, system=_INSTRUCTIONS)
        expanded: list[str] = []

        def serve(call: ToolCall) -> Message:
            text: str | None = content
            if call.name != LOOKUP.name:
                expanded.append(_handle_of(call))
                text = retrieve(self._router, expanded[-1]) if handle else None
            return Message("tool", text or "Error: no such handle.", call_id=call.id)

        rounds = converse(request, self._client.ask, serve)
        # One round to a thread at a time, so that cancelling stops the paid requests.
        while latest := await _in_daemon_thread(lambda: next(rounds, None)):
            if not latest.reply.calls:
                return Answer(latest.reply.text, tuple(expanded))
        raise Unmeasured(f"the model was still calling tools after {MAX_ROUNDS} turns")


def _in_daemon_thread[T](work: Callable[[], T]) -> asyncio.Future[T]:
    """Unlike with `asyncio.to_thread`, a request that was given up on does not keep the program running."""
    future: Future[T] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except Exception as error:  # noqa: BLE001 - raised again where the future is awaited
                future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return asyncio.wrap_future(future)


def _handle_of(call: ToolCall) -> str:
    return MarkerSet.builtin().retrieval(ToolCall(call.id, RETRIEVE_TOOL.name, call.arguments)) or ""
