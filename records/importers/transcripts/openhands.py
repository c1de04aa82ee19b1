"""OpenHands' events before version 1: a saved trajectory, or a conversation's folder of events."""

from collections.abc import Iterable, Iterator
from pathlib import PurePath
from typing import Any

from headroom_probes.records.importers.transcripts.entries import Entries, Entry, seconds
from headroom_probes.records.importers.transcripts.turns import Turns, chat_tools, said, tool_result
from headroom_probes.records.markers.summaries import as_summary
from headroom_probes.records.model import Exchange, Message
from headroom_probes.records.protocols.bodies import Object, as_object, count, mapping, objects, string
from headroom_probes.records.protocols.messages import read_message
from headroom_probes.records.protocols.openai_chat import read_usage

_LONGEST_RESULT = 30_000
"""OpenHands' default `max_message_chars`. It stores a longer result whole, and sends its two ends."""
_NOT_SENT = ("null", "change_agent_state", "agent_state_changed", "condensation_request", "loop_recovery")
_AS_STORED = ("run_ipython", "mcp", "think", "task_tracking", "condense")
_NEVER_CUT = ("read", "browse")


def recognises(value: Any) -> bool:
    event = mapping(value)
    shapes = ({"action", "args"}, {"observation", "extras"})
    return event.keys() >= {"id", "source", "timestamp"} and any(event.keys() >= keys for keys in shapes)


def read(stream: Iterable[Entry], entries: Entries) -> Iterator[Exchange]:
    entries.client = "openhands"
    log = None
    for number, (value, line) in enumerate(stream, 1):
        if log is None or mapping(value).get("id") == 0:
            yield from log.finish() if log else ()
            name = PurePath(entries.location).name.partition(".")[0]
            log = _Log(f"{name}-{string(mapping(value).get('timestamp'))}", entries)
        with entries.skipping(line, f"event {number}"):
            yield from log.add(as_object(value, "it"))
    yield from log.finish() if log else ()


class _Log(Turns):
    """A history whose messages are known by their events' ids, as a condensation names them."""

    def __init__(self, session: str, entries: Entries) -> None:
        super().__init__(session)
        self._entries = entries
        self._events: list[tuple[Any, Message | None]] = []
        self._response: Any = None
        self._delegates: list[_Log] = []

    def add(self, event: Object) -> Iterator[Exchange]:
        kind, arguments = event.get("action") or event.get("observation"), mapping(event.get("args"))
        # A delegate's events stand between the action that starts it and the observation of its answer.
        if self._delegates:
            if event.get("observation") != "delegate" or self._delegates[0]._delegates:
                yield from self._delegates[0].add(event)
                return
            yield from self._delegates.pop().finish()
        if kind in _NOT_SENT or arguments.get("hidden") or mapping(event.get("extras")).get("hidden"):
            return
        if event.get("source") not in ("agent", "user", "environment"):
            raise self._entries.unknown(event.get("source"))
        if kind == "condensation":
            forgotten = arguments.get("forgotten_event_ids")
            if not isinstance(forgotten, list):
                first, last = (count(arguments.get(f"forgotten_events_{end}_id")) for end in ("start", "end"))
                forgotten = range(first, last + 1)
            self._condense(
                forgotten, string(arguments.get("summary")), count(arguments.get("summary_offset"))
            )
        elif "observation" in event:
            self._show(event.get("id"), self._observed(event))
        elif event.get("source") == "agent" and kind not in ("system", "recall"):
            yield from self._add_reply(event, arguments)
        else:
            self._show(event.get("id"), self._told(kind, arguments))
        if event.get("action") == "delegate":
            self._delegates.append(_Log(f"{self.session}/{event.get('id')}", self._entries))

    def _show(self, id: Any, message: Message | None) -> None:
        self._events.append((id, message))
        if message:
            self.history.append(message)

    def _condense(self, forgotten: list[Any] | range, summary: str, offset: int) -> None:
        self._events = [
            (id, message) for id, message in self._events if id != "summary" and id not in forgotten
        ]
        if summary:
            self._events.insert(offset, ("summary", as_summary(Message("user", summary))))
        self.history = [message for _, message in self._events if message]

    def _add_reply(self, event: Object, arguments: Object) -> Iterator[Exchange]:
        response = mapping(mapping(event.get("tool_call_metadata")).get("model_response"))
        if not response and event.get("action") not in ("message", "finish"):
            raise self._entries.unknown(f"{event.get('action')}, with no tool call")
        # Each call of a reply is an action of its own, and holds the whole reply.
        if response and response.get("id") == self._response:
            self._show(event.get("id"), None)
            return
        self._response, self.model = response.get("id"), string(response.get("model")) or self.model
        reply = said("assistant", arguments.get("content", arguments.get("thought")))
        for choice in objects(response.get("choices"))[:1]:
            reply = read_message(as_object(choice.get("message"), "the reply") | {"role": "assistant"})[0]
        yield self.turn(reply, seconds(event.get("timestamp")), read_usage(response.get("usage")))
        # The call that finishes gets no result, so only its text is sent again.
        self._show(
            event.get("id"), Message("assistant", reply.text) if event.get("action") == "finish" else reply
        )

    def _told(self, kind: Any, arguments: Object) -> Message | None:
        if kind == "system":
            self._entries.version = string(arguments.get("openhands_version"))
            self.tools = chat_tools(objects(arguments.get("tools")))
            return said("system", arguments.get("content"))
        if kind == "message":
            urls = arguments.get("image_urls")
            images = [{"type": "image_url", "url": url} for url in (urls if isinstance(urls, list) else [])]
            return said("user", [string(arguments.get("content")), *images])
        if kind == "run":
            return Message("user", f"User executed the command:\n{string(arguments.get('command'))}")
        if kind in ("recall", "finish"):
            return None
        raise self._entries.unknown(kind)

    def _observed(self, event: Object) -> Message | None:
        kind, text, extras = event["observation"], string(event.get("content")), mapping(event.get("extras"))
        if kind == "recall":
            # These go into a template that the events do not hold.
            known = [item.get("content") for item in objects(extras.get("microagent_knowledge"))]
            known += [extras.get(key) for key in ("repo_instructions", "additional_agent_instructions")]
            return said("user", list(filter(None, known))) if any(known) else None
        if kind == "run":
            text = _cut(command_output(text, mapping(extras.get("metadata"))))
        elif kind in ("read", "edit") and extras.get("impl_source") == "oh_aci":
            text = string(extras.get("formatted_output_and_error")) or text
        elif kind == "delegate":
            text = _cut(string(mapping(extras.get("outputs")).get("content")) or text)
        elif kind == "error":
            text = f"{_cut(text)}\n[Error occurred in processing last action]"
        elif kind == "user_rejected":
            text = f"OBSERVATION:\n{_cut(text)}\n[Last action has been rejected by the user]"
        elif kind in _AS_STORED:
            text = _cut(text)
        elif kind not in _NEVER_CUT:
            raise self._entries.unknown(kind)
        if call := mapping(event.get("tool_call_metadata")).get("tool_call_id"):
            return tool_result(call, text, is_error=kind == "error")
        return Message("user", text)


def command_output(output: str, metadata: Object) -> str:
    """A command's output, with the lines that OpenHands adds when it sends it."""
    lines = [string(metadata.get("prefix")) + output + string(metadata.get("suffix"))]
    if metadata.get("working_dir"):
        lines.append(f"[Current working directory: {metadata['working_dir']}]")
    if metadata.get("py_interpreter_path"):
        lines.append(f"[Python interpreter: {metadata['py_interpreter_path']}]")
    if metadata.get("exit_code", -1) != -1:
        lines.append(f"[Command finished with exit code {metadata['exit_code']}]")
    return "\n".join(lines)


def _cut(text: str) -> str:
    if len(text) <= _LONGEST_RESULT:
        return text
    half = _LONGEST_RESULT // 2
    return f"{text[:half]}\n[... Observation truncated due to length ...]\n{text[-half:]}"
