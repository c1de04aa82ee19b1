"""GitHub Copilot CLI's log of a session's events. It counts input tokens only for the whole session."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from headroom_probes.records.importers.transcripts.conversation import joined
from headroom_probes.records.importers.transcripts.entries import Entries, Entry, seconds
from headroom_probes.records.importers.transcripts.turns import Turns, said, tool_call, tool_result
from headroom_probes.records.model import Exchange, Message
from headroom_probes.records.protocols.bodies import Object, as_object, as_objects, mapping, string

_NOT_SENT = re.compile(
    r"""abort
    | (hook|permission|subagent|model|mcp|mcp_app|workflow|external_tool|user_input|elicitation|command
       |exit_plan_mode|auto_mode_switch|tool_search|session\.canvas)\..*
    | assistant\.(turn_start|turn_end|intent|reasoning|usage|idle)
    | tool\.(execution_start|user_requested)
    | session\.(start|resume|shutdown|info|warning|error|idle|task_complete|completion_receipt|binary_asset
       |model_change|model_deselected|usage_\w+|schedule_\w+|auto_\w+|\w+_(changed|loaded|updated))""",
    re.VERBOSE,
)
_COMPACTED = (
    "Some of the conversation history has been summarized to free up context.\n\n"
    "You were originally given instructions from a user over one or more turns. "
    "Here were the user messages:\n{}\nHere is a summary of the prior context:\n<summary>\n{}\n</summary>\n"
)
_SKILL = (
    "\n\n<invoked_skills>\n## Most recent skill: {}\nPath: {}\n\n"
    "Continue to follow these instructions:\n\n{}\n</invoked_skills>"
)


def recognises(value: Any) -> bool:
    event = mapping(value)
    return event.get("type") == "session.start" and "copilotVersion" in mapping(event.get("data"))


def read(stream: Iterable[Entry], entries: Entries) -> Iterator[Exchange]:
    entries.client = "copilot-cli"
    session = _Session("", entries)
    for value, line in stream:
        if recognises(value):
            yield from session.finish()
            session = _Session(string(value["data"].get("sessionId")), entries)
            entries.version = string(value["data"]["copilotVersion"])
        with entries.skipping(line):
            yield from session.add(as_object(value, "the event"))
    yield from session.finish()


class _Agent(Turns):
    def __init__(self, session: str) -> None:
        super().__init__(session)
        self.pieces: list[Message] = []
        self.time = 0.0
        self.task = ""
        """A subagent's prompt, which only some versions log as a message."""
        self.skill: Object = {}
        """The skill that was invoked last."""
        self.asked: list[tuple[int, str]] = []
        """The user's messages as typed, each with its place in the history. A compaction repeats them."""
        self.summarised: int | None = None
        """How much of the history the compaction that is under way covers. The agent works on meanwhile."""

    def end_reply(self) -> Iterator[Exchange]:
        if self.pieces:
            if self.task and not any(message.role == "user" for message in self.history):
                self.history.append(Message("user", self.task))
            pieces, self.pieces, self.task = self.pieces, [], ""
            self._order_results()
            yield self.reply(joined(pieces), self.time)

    def finish(self) -> Iterator[Exchange]:
        yield from self.end_reply()
        self._order_results()
        yield from super().finish()

    def _order_results(self) -> None:
        """Results are logged as they finish, but sent in the order of their calls, before all else."""
        replies = (at for at in reversed(range(len(self.history))) if self.history[at].role == "assistant")
        if (last := next(replies, None)) is not None:
            order = {call.id: at for at, call in enumerate(self.history[last].calls)}
            rest = self.history[last + 1 :]
            self.history[last + 1 :] = sorted(
                rest, key=lambda message: order.get(message.call_id, len(order))
            )

    def wrap_skill(self, prefix: str, suffix: str) -> None:
        bare = Message("user", string(self.skill.get("content")))
        if bare not in self.history:
            raise ValueError("it delivers a skill whose text is not in the log")
        self.history[self.history.index(bare)] = Message("user", prefix + bare.text + suffix)

    def compact(self, summary: str) -> None:
        asked = (text for at, text in self.asked if self.summarised is None or at < self.summarised)
        quoted = "".join(f"<user_message>\n{text}\n</user_message>\n" for text in asked)
        skill = _SKILL.format(*map(self.skill.get, ("name", "path", "content"))) if self.skill else ""
        self.restart(_COMPACTED.format(quoted, summary) + skill, self.summarised)
        self.asked = [(0, text) for _, text in self.asked]

    def restart(self, opening: str, kept_from: int | None) -> None:
        kept = [] if kept_from is None else [m for m in self.history[kept_from:] if m.role != "system"]
        system = [message for message in self.history if message.role == "system"]
        self.history = [*system, *([Message("user", opening)] if opening else []), *kept]


class _Session:
    def __init__(self, name: str, entries: Entries) -> None:
        self._name, self._entries = name, entries
        self._agents = {"": _Agent(name)}
        self._prompts: dict[str, str] = {}
        self._users_calls: set[str] = set()

    def add(self, event: Object) -> Iterator[Exchange]:
        kind, data = string(event.get("type")), mapping(event.get("data"))
        if event.get("ephemeral"):
            return
        call_id = string(data.get("toolCallId"))
        key = string(event.get("agentId")) or string(data.get("parentToolCallId"))
        agent = self._agent(key or (call_id if kind == "subagent.started" else ""))
        if model := next(filter(None, map(data.get, ("model", "newModel", "selectedModel"))), None):
            if kind == "session.model_change":
                yield from agent.end_reply()
            if kind.startswith(("session.", "assistant.", "tool.", "subagent.started")):
                agent.model = string(model)
        if kind == "assistant.message":
            self._add_piece(agent, data, seconds(event.get("timestamp")))
        elif kind == "subagent.started":
            agent.task = self._prompts.get(call_id, "")
        elif kind == "tool.user_requested":
            self._users_calls.add(call_id)
        elif kind == "assistant.turn_end":
            yield from agent.end_reply()
        elif not _NOT_SENT.fullmatch(kind):
            yield from agent.end_reply()
            self._change_history(agent, kind, data)

    def finish(self) -> Iterator[Exchange]:
        for agent in self._agents.values():
            yield from agent.finish()

    def _agent(self, key: str) -> _Agent:
        if key not in self._agents:
            self._agents[key] = _Agent(f"{self._name}/{key}")
            self._agents[key].model = self._agents[""].model
        return self._agents[key]

    def _add_piece(self, agent: _Agent, data: Object, time: float) -> None:
        requests = as_objects(data.get("toolRequests") or [], '"toolRequests"')
        calls = [tool_call(*map(call.get, ("toolCallId", "name", "arguments"))) for call in requests]
        for call in requests:
            self._prompts[call["toolCallId"]] = string(mapping(call.get("arguments")).get("prompt"))
        agent.pieces.append(said("assistant", data.get("content"), calls))
        agent.time = time

    def _change_history(self, agent: _Agent, kind: str, data: Object) -> None:
        if kind in ("user.message", "system.notification", "skill.invoked"):
            if kind == "user.message" and data.get("source", "user") == "user":
                agent.asked.append((len(agent.history), string(data.get("content"))))
            agent.history.append(said("user", data.get("transformedContent") or data.get("content")))
            agent.skill = data if kind == "skill.invoked" else agent.skill
        elif kind == "skill.context_delivered_ref":
            agent.wrap_skill(string(data.get("prefix")), string(data.get("suffix")))
        elif kind == "system.message":
            # Each one replaces the one before it.
            rest = agent.history[1:] if agent.history and agent.history[0].role == "system" else agent.history
            agent.history = [said("system", data.get("content")), *rest]
        elif kind == "tool.execution_complete":
            text = mapping(data.get("result")).get("content", mapping(data.get("error")).get("message"))
            result = tool_result(data.get("toolCallId"), text, is_error=data.get("success") is False)
            if result.call_id in self._users_calls:
                result = said("user", text)
            elif result.call_id not in self._prompts:
                raise ValueError("a tool result answers a call that no reply made")
            agent.history.append(result)
        elif kind == "session.compaction_start":
            agent.summarised = len(agent.history)
        elif kind == "session.compaction_complete":
            if data.get("success"):
                agent.compact(string(data.get("summaryContent")))
            agent.summarised = None
        elif kind == "session.context_cleared":
            agent.restart(string(data.get("initialMessage")), None)
            agent.asked.clear()
        else:
            raise self._entries.unknown(kind)
