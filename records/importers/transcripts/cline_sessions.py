"""A session of Cline 3: `ID.messages.json`, which holds the whole history, and `ID.compaction.json`."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from headroom_probes.records.importers.transcripts import cline_results
from headroom_probes.records.importers.transcripts.beside import find_beside, plain_name, read_companion
from headroom_probes.records.importers.transcripts.entries import Entries, Entry
from headroom_probes.records.importers.transcripts.text_results import blocks
from headroom_probes.records.importers.transcripts.turns import (
    Turns,
    checked_parts,
    from_milliseconds,
    said,
    tool_call,
)
from headroom_probes.records.markers.summaries import as_summary
from headroom_probes.records.model import Exchange, Message, Usage
from headroom_probes.records.protocols.bodies import Object, as_object, count, mapping, string

MESSAGES, COMPACTION = ".messages.json", ".compaction.json"
_COUNTS = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")
_BLOCKS = ("text", "image", "media", "file", "thinking", "redacted_thinking", "tool_use", "tool_result")
_WRAPPER = re.compile(r"<(?:user_input|user_command)\b[^>]*>|</(?:user_input|user_command)>")
_INTERRUPTED = "Tool execution was interrupted before a result was produced. Tool: {}."
_SHRUNK = 0.9
"""A request with less than this share of the tokens of the one before has lost some of its history."""
_UNKNOWN_LIMIT = "this version of Cline may have cut long reads of files shorter: savings may be too high"
_EARLIER_COMPACTION = "Cline stores only its last compaction, and this turn followed an earlier one"


def recognises(value: Any) -> bool:
    keys = mapping(value).keys()
    is_session, is_compaction = keys >= {"agent", "sessionId"}, "source_message_count" in keys
    return keys >= {"version", "updated_at", "messages"} and (is_session or is_compaction)


def read(stream: Iterable[Entry], entries: Entries) -> Iterator[Exchange]:
    entries.client = "cline"
    for value, line in stream:
        stored = mapping(value)
        entries.version = string(mapping(stored.get("origin")).get("version"))
        if "source_message_count" in stored:
            entries.skip(line, f"a compaction of Cline's, whose {MESSAGES} is not beside it")
        elif stored.get("version") != 1 or not isinstance(stored.get("messages"), list):
            entries.report_unknown(line, f"session of version {stored.get('version')}")
        else:
            yield from _Session(stored, entries, line).replies()


class _Session(Turns):
    def __init__(self, stored: Object, entries: Entries, line: int) -> None:
        origin = mapping(stored.get("origin"))
        parent, agent = string(origin.get("parentThreadId")), string(origin.get("subagent"))
        super().__init__(f"{parent}/{agent}" if parent and agent else string(stored.get("sessionId")))
        self._entries, self._line = entries, line
        self._stored = [m for m in stored["messages"] if not _metadata(m).get("displayOnly")]
        self._prompt = string(stored.get("system_prompt"))
        self._rules = cline_results.rules_of(origin)
        self._reads = cline_results.FileReads(self._rules)
        self._results: dict[str, tuple[int, Object]] = {}
        """By call, the place of its result in the history, and the stored block."""
        self._unanswered: dict[str, str] = {}

    def replies(self) -> Iterator[Exchange]:
        compacted_at, compaction = self._compaction()
        self._start({})
        counted, is_unknown = 0, False
        for at, message in enumerate(self._stored):
            if compaction and at == compacted_at:
                self._start(compaction)
                is_unknown = False
            with self._entries.skipping(self._line, f"message {at + 1}"):
                if mapping(message).get("role") == "assistant":
                    self._answer_interrupted_calls()
                    has_cleared = self._clear_outdated_reads()
                    model = string(mapping(message.get("modelInfo")).get("id"))
                    usage = Usage(*(count(mapping(message.get("metrics")).get(key)) for key in _COUNTS))
                    has_shrunk = 0 < usage.input_tokens < counted * _SHRUNK and model == self.model
                    is_unknown |= at < compacted_at and has_shrunk and not has_cleared
                    self.model, counted = model or self.model, usage.input_tokens or counted
                    if is_unknown:
                        self._entries.report("dropped", _EARLIER_COMPACTION, self._line)
                    else:
                        time = from_milliseconds(message.get("ts"))
                        yield self.turn(_reply(message), time, usage if usage.input_tokens else None)
                self._add(message)
        if not is_unknown:
            self._clear_outdated_reads()
            yield from self.finish()

    def _compaction(self) -> tuple[int, Object]:
        """How many of the stored messages the last compaction replaced, and what it left."""
        location = self._entries.location
        name = plain_name(location).removesuffix(MESSAGES) + COMPACTION
        if (state := read_companion(self._entries, find_beside(location, name), dict)) is None:
            return 0, {}
        kind, _, last = string(state.get("source_last_message_key")).partition(":")
        end = count(state.get("source_message_count"))
        if kind == "id":
            end = next((at for at, m in enumerate(self._stored, 1) if mapping(m).get("id") == last), 0)
        has_messages = isinstance(state.get("messages"), list) and state["messages"]
        if state.get("version") == 1 and has_messages and 0 < end <= len(self._stored):
            return end, state
        self._entries.skip(0, f"{name} does not fit the messages beside it")
        return 0, {}

    def _start(self, compaction: Object) -> None:
        prompt = string(compaction.get("system_prompt")) or self._prompt
        self.history = [Message("system", prompt)] if prompt else []
        self._results, self._unanswered = {}, {}
        self._reads.start_again()
        for message in compaction.get("messages", ()):
            with self._entries.skipping(0, "a message in its compaction"):
                self._add(message)

    def _add(self, value: Any) -> None:
        message = as_object(value, "it")
        if message.get("role") not in ("user", "assistant"):
            raise self._entries.unknown(message.get("role"))
        parts = []
        for block in checked_parts(blocks(message)):
            if block.get("type") not in _BLOCKS:
                self._entries.report_unknown(self._line, block.get("type"))
            elif block["type"] == "tool_result":
                self._add_result(block)
            else:
                parts.append(block)
        if not parts:
            return
        self._answer_interrupted_calls()
        if message["role"] == "assistant":
            self.history.append(reply := _reply(message))
            self._unanswered = {call.id: call.name for call in reply.calls}
        else:
            prompt = said("user", list(map(self._users_part, parts)))
            is_summary = _metadata(message).get("kind") == "compaction_summary"
            self.history.append(as_summary(prompt) if is_summary else prompt)

    def _users_part(self, block: Object) -> Object | str:
        if block["type"] == "file":
            self._reads.add_file(path := string(block.get("path")))
            content = cline_results.cut(string(block.get("content")), cline_results.LONGEST_FILE)
            return f'<file_content path="{path}">\n{content}\n</file_content>'
        return _WRAPPER.sub("", string(block.get("text"))).strip() if block["type"] == "text" else block

    def _add_result(self, block: Object) -> None:
        result = cline_results.as_sent(self._reads.without_outdated(block), self._rules)
        if self._rules.may_be_wrong_for(block):
            self._entries.report("notice", _UNKNOWN_LIMIT, self._line)
        self._reads.add(block)
        self._results[result.call_id] = len(self.history), block
        self._unanswered.pop(result.call_id, None)
        self.history.append(result)

    def _answer_interrupted_calls(self) -> None:
        for id, name in list(self._unanswered.items()):
            content = [{"type": "text", "text": _INTERRUPTED.format(name)}]
            self._add_result({"tool_use_id": id, "content": content, "is_error": True})

    def _clear_outdated_reads(self) -> bool:
        """Whether any result changed."""
        changed = self._reads.update() & self._results.keys()
        for at, block in map(self._results.__getitem__, changed):
            self.history[at] = cline_results.as_sent(self._reads.without_outdated(block), self._rules)
        return bool(changed)


def _metadata(message: Any) -> Object:
    return mapping(mapping(message).get("metadata"))


def _reply(message: Object) -> Message:
    uses = [block for block in checked_parts(blocks(message)) if block.get("type") == "tool_use"]
    calls = [tool_call(use.get("id"), use.get("name"), use.get("input")) for use in uses]
    return said("assistant", blocks(message), calls)
