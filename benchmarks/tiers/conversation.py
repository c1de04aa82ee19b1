"""One arm of one case: asks the model, serves its retrievals, and counts the tokens sent."""

from collections.abc import Callable

from headroom_probes.benchmarks.asking.conversation import Round, converse
from headroom_probes.records.files import parse_json
from headroom_probes.records.markers.definitions import MarkerSet
from headroom_probes.records.model import Message, Reply, Request, ToolCall
from headroom_probes.records.text.tokens import estimate_tokens

_NO_ENTRY = "Error: no such entry."
_NO_TOOL = "Error: that tool cannot be called. Answer from the results above."


def request_tokens(request: Request) -> int:
    """An estimate for all that is sent: markers and the retrieval tool count too."""
    texts = [tool.definition for tool in request.tools or ()]
    for message in request.messages:
        texts += [message.text, *(part for call in message.calls for part in (call.name, call.arguments))]
    return sum(map(estimate_tokens, texts))


def ask_arm(
    original: Request,
    sent: Request,
    ask: Callable[[Request], Reply],
    retrieve: Callable[[str], str | None],
    rounds: list[Round],
) -> int:
    """Returns the number of retrievals. Rounds are appended to `rounds`, so a failure does not lose them.

    Calling a tool of the original request is an answer. Calling one that the compressor added is a retrieval.
    """
    task_tools = {tool.name for tool in original.tools or ()}
    retrieval_tools = {tool.name for tool in sent.tools or ()} - task_tools

    def serve(call: ToolCall) -> Message:
        if call.name not in retrieval_tools:
            return Message("tool", _NO_TOOL, call_id=call.id, is_error=True)
        text = retrieve(_handle(call))
        return Message("tool", text or _NO_ENTRY, call_id=call.id, is_error=not text)

    for latest in converse(sent, ask, serve):
        rounds.append(latest)
        if task_tools and not any(call.name in retrieval_tools for call in latest.reply.calls):
            break
    return sum(call.name in retrieval_tools for served in rounds[:-1] for call in served.reply.calls)


def _handle(call: ToolCall) -> str:
    if handle := MarkerSet.builtin().retrieval(call):
        return handle
    try:
        arguments = parse_json(call.arguments)
    except ValueError:
        return call.arguments
    return str(next(iter(arguments.values()), "") if isinstance(arguments, dict) else arguments)
