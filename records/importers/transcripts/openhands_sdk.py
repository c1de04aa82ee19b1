"""OpenHands' events from version 1 on, which its agent SDK writes. They hold no usage and no model."""

from collections.abc import Iterable, Iterator
from typing import Any

from headroom_probes.records.importers.transcripts.conversation import joined
from headroom_probes.records.importers.transcripts.entries import Entries, Entry, seconds
from headroom_probes.records.importers.transcripts.openhands import View, command_output
from headroom_probes.records.importers.transcripts.turns import chat_tools, said, tool_call, tool_result
from headroom_probes.records.model import Exchange, Message
from headroom_probes.records.protocols.bodies import Object, as_object, count, mapping, objects, string

_NOT_SENT = (
    *("CondensationRequest", "ConversationErrorEvent", "ConversationStateUpdateEvent", "HookExecutionEvent"),
    *("InterruptEvent", "LLMCompletionLogEvent", "PauseEvent", "SecurityAnalysisEvent", "TokenEvent"),
)
_TERMINALS = ("TerminalObservation", "ExecuteBashObservation")
_LONGEST_OUTPUT, _LONGEST_TEXT = 30_000, 50_000
"""The SDK stores a command's output, and any other result, whole. It sends this many characters."""
_CLIPPED = (
    "<response clipped><NOTE>Due to the max output limit, only part of the full response has been shown "
    "to you.</NOTE>"
)


def recognises(value: Any) -> bool:
    return is_event(value) and value["kind"] in ("SystemPromptEvent", "MessageEvent")


def is_event(value: Any) -> bool:
    return mapping(value).keys() >= {"kind", "id", "source", "timestamp"}


def read(stream: Iterable[Entry], entries: Entries) -> Iterator[Exchange]:
    entries.client = "openhands"
    view = View("")
    parents: dict[str, str] = {}
    read_so_far: dict[str, tuple[Object, Message | None]] = {}
    last = ""
    for group, line in _by_reply(stream):
        event, id = mapping(group[0]), string(mapping(group[0]).get("id"))
        view.session = view.session or id
        parent = string(event.get("parent_id")) or last
        if parent != last:
            _go_back(view, parent, parents, read_so_far)
        messages: list[Message | None] = [None] * len(group)
        with entries.skipping(line, f"event {id}"):
            pieces = [_message(as_object(item, "it"), entries) for item in group]
            messages[0] = joined(filter(None, pieces)) if len(pieces) > 1 else pieces[0]
            if event["kind"] == "SystemPromptEvent":
                view.tools = chat_tools([_tool(tool) for tool in objects(event.get("tools"))])
        if messages[0] and messages[0].role == "assistant":
            yield view.turn(messages[0], seconds(event.get("timestamp")))
        for item, message in zip(map(mapping, group), messages, strict=True):
            last = string(item.get("id"))
            parents[last], read_so_far[last], parent = parent, (item, message), last
            _apply(view, item, message)
    yield from view.finish()


def _by_reply(stream: Iterable[Entry]) -> Iterator[tuple[list[Any], int]]:
    """Each event alone, except that the calls of one reply come together."""
    group: list[Any] = []
    start = 0
    for value, line in stream:
        response = mapping(value).get("llm_response_id")
        if group and not (response and response == mapping(group[-1]).get("llm_response_id")):
            yield group, start
            group = []
        start = start if group else line
        group.append(value)
    if group:
        yield group, start


def _go_back(
    view: View, id: str, parents: dict[str, str], events: dict[str, tuple[Object, Message | None]]
) -> None:
    """A branch starts at an earlier event, and has only the events that lead to it."""
    path: dict[str, None] = {}
    while id in events and id not in path:
        path[id], id = None, parents[id]
    view.events, view.history = [], []
    for step in reversed(path):
        _apply(view, *events[step])


def _apply(view: View, event: Object, message: Message | None) -> None:
    if event.get("kind") == "Condensation":
        forgotten = event.get("forgotten_event_ids")
        summary, offset = string(event.get("summary")), count(event.get("summary_offset"))
        view.condense(forgotten if isinstance(forgotten, list) else [], summary, offset)
    elif event.get("kind") not in _NOT_SENT:
        view.show(event.get("id"), message)


def _message(event: Object, entries: Entries) -> Message | None:
    kind, call_id = event.get("kind"), event.get("tool_call_id")
    extended = objects(event.get("extended_content"))
    if kind in (*_NOT_SENT, "Condensation"):
        return None
    if kind == "SystemPromptEvent":
        return said("system", [event.get("system_prompt"), event.get("dynamic_context")])
    if kind == "MessageEvent":
        message = as_object(event.get("llm_message"), "its message")
        content = [*objects(message.get("content")), *extended]
        return said("assistant" if message.get("role") == "assistant" else "user", _with_images(content))
    if kind == "ActionEvent":
        call = as_object(event.get("tool_call"), "its call")
        fields = mapping(call.get("function")) or call
        return said(
            "assistant", event.get("thought"), [tool_call(call_id, *map(fields.get, ("name", "arguments")))]
        )
    if kind == "AgentErrorEvent":
        return tool_result(call_id, event.get("error"), is_error=True)
    if kind == "UserRejectObservation":
        return tool_result(call_id, f"Action rejected: {string(event.get('rejection_reason'))}")
    if kind != "ObservationEvent":
        raise entries.unknown(kind)
    observation = as_object(event.get("observation"), "its observation")
    if not isinstance(observation.get("content"), list):
        raise entries.unknown(observation.get("kind"))
    content, failed = objects(observation["content"]), observation.get("is_error") is True
    if observation.get("kind") in _TERMINALS:
        output = "".join(string(part.get("text")) for part in content)
        text = command_output(output, mapping(observation.get("metadata")))
        content = [{"type": "text", "text": _clipped(text, _LONGEST_OUTPUT)}]
    if failed:
        content.insert(0, {"type": "text", "text": "[An error occurred during execution.]\n"})
    content = [
        part | {"text": _clipped(part["text"], _LONGEST_TEXT)} if string(part.get("text")) else part
        for part in (*content, *extended)
    ]
    return tool_result(call_id, _with_images(content), is_error=failed)


def _with_images(content: list[Object]) -> list[Object]:
    parts: list[Object] = []
    for part in content:
        urls = part.get("image_urls")
        parts += [{"type": "image_url", "url": url} for url in urls] if isinstance(urls, list) else [part]
    return parts


def _tool(tool: Object) -> Object:
    """The events name a tool by its title, and leave out its schema."""
    return tool if "function" in tool else {"name": tool.get("title"), "description": tool.get("description")}


def _clipped(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    tail = (limit - len(_CLIPPED)) // 2
    return text[: limit - len(_CLIPPED) - tail] + _CLIPPED + text[-tail:]
