"""Codex's rollout files: the items of the Responses API, among entries that only its screen uses."""

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from headroom_probes.records.importers.transcripts import codex_truncation as truncation
from headroom_probes.records.importers.transcripts.conversation import Conversation
from headroom_probes.records.importers.transcripts.entries import Entries, Entry, could_matter, seconds
from headroom_probes.records.importers.transcripts.relatives import find_relative, missing_parent
from headroom_probes.records.markers.summaries import as_summary
from headroom_probes.records.model import Exchange, Message, Usage
from headroom_probes.records.protocols.bodies import (
    Object,
    as_object,
    as_objects,
    count,
    mapping,
    objects,
    string,
)
from headroom_probes.records.protocols.openai_responses import add_item, item_tools
from headroom_probes.records.protocols.reading import Reading

# Codex sends its environment and project notes in the user's name.
_INJECTED = re.compile(r"\s*(?:<[a-z_]+>|# AGENTS\.md)")
_NOT_SENT = ("event_msg", "world_state", "retained_context", "security_risk_score")
# Items with no text that we can read: reasoning and a remote compaction's summary are encrypted.
_OPAQUE_ITEMS = ("reasoning", "compaction", "compaction_summary", "context_compaction", "ghost_snapshot")
_READ_ITEMS = re.compile(r"(?:agent_)?message|additional_tools|.*_call|.*_output")
_CLIENT_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_CLIENT_OUTPUTS = ("function_call_output", "custom_tool_call_output")
_USAGE_KEYS = ("input_tokens", "output_tokens", "cached_input_tokens", "cache_write_input_tokens")
_NO_LIMIT = "the limit that Codex cut long results at is not stored: read whole, they may overstate savings"
_NEW_LIMIT = "Codex's limit for results changed: if that was on a resume, it cut the earlier ones otherwise"
_DATED_FOLDER = re.compile(r"[/\\]\d{4}[/\\]\d\d[/\\]\d\d[/\\][^/\\]+$")


def recognises(value: Any) -> bool:
    entry = mapping(value)
    is_wrapped = entry.get("type") in ("session_meta", "response_item", "turn_context") and "payload" in entry
    return is_wrapped or _is_early_header(entry)


def read(stream: Iterable[Entry], entries: Entries) -> Iterator[Exchange]:
    entries.client = "codex"
    thread = _Thread(entries)
    for value, line in stream:
        with entries.skipping(line):
            thread.follow(as_object(value, "the entry"), line)
        yield from thread.turns.take()
    thread.finish()
    yield from thread.turns.take()


def _is_early_header(entry: Object) -> bool:
    """Early versions wrote this line, and then bare items."""
    return entry.keys() >= {"id", "timestamp", "instructions"} and entry.keys().isdisjoint(("type", "input"))


class _Turns:
    """Gives each turn its usage, which early versions write before the reply, and later ones after it."""

    def __init__(self) -> None:
        self.waiting: list[Exchange] = []
        self.uncut: dict[str, str] = {}
        """Replaced and never changed, because the turns that were given out share it."""
        self._ready: list[Exchange] = []
        self._is_own = True
        self._takes_usage = False
        self._usage: Usage | None = None
        self._upcoming: Usage | None = None
        self._last_seen: Usage | None = None

    def add_usage(self, counts: Any) -> None:
        usage = Usage(*(count(mapping(counts).get(key)) for key in _USAGE_KEYS))
        # One reply's counts are written several times.
        if not usage.input_tokens or usage == self._last_seen:
            return
        self._last_seen = usage
        if self._takes_usage:
            self._usage, self._takes_usage = usage, False
        else:
            self._upcoming = usage

    def start_request(self) -> None:
        self._takes_usage, self._upcoming = False, None

    def start_reply(self, *, is_own: bool) -> None:
        self.release()
        self._usage, self._upcoming = self._upcoming, None
        self._is_own, self._takes_usage = is_own, True

    def release(self) -> None:
        for exchange in self.waiting if self._is_own else ():
            reply = exchange.reply and msgspec.structs.replace(exchange.reply, usage=self._usage)
            self._ready.append(msgspec.structs.replace(exchange, reply=reply, uncut=self.uncut))
        self.waiting = []

    def take(self) -> list[Exchange]:
        ready, self._ready = self._ready, []
        return ready


class _Thread:
    def __init__(self, entries: Entries) -> None:
        self.turns = _Turns()
        self._entries = entries
        self._conversation = Conversation("openai-responses")
        self._instructions: list[Message] = []
        """The system prompt, unless it stands among the items."""
        self._first_own = 0
        """The ordinal at which the thread's own entries start. Those before it were inherited."""
        self._parent_items: Iterator[Any] = iter(())
        """What an older version's fork may still have copied. Its own first item uses these up."""
        self._limit: truncation.Limit | None = None
        self._longest = 0
        """The bytes of the longest output in the history that has no limit of its own."""
        self._is_replying = False
        self._unanswered: dict[str, None] = {}

    def follow(self, entry: Object, line: int) -> None:
        kind = "session_meta" if _is_early_header(entry) else entry.get("type")
        payload = as_object(entry.get("payload", entry), '"payload"')
        event = payload.get("type") if kind == "event_msg" else None
        if kind == "session_meta":
            if not self._conversation.session:
                self._open(payload, line)
        elif kind == "turn_context":
            self._start_request(payload, line)
        elif kind == "response_item" or "payload" not in entry:
            self._add(entry, payload, line)
        elif kind == "token_usage_record":
            self.turns.add_usage(payload.get("usage"))
        elif event == "token_count":
            self.turns.add_usage(mapping(payload.get("info")).get("last_token_usage"))
        elif kind == "compacted":
            self._compact(payload, line)
        elif event == "thread_rolled_back":
            self._roll_back(count(payload.get("num_turns")))
        elif kind not in _NOT_SENT and could_matter(payload):
            self._entries.report_unknown(line, kind)

    def finish(self) -> None:
        self._end_turn()
        self.turns.release()

    def _open(self, meta: Object, line: int) -> None:
        self._conversation.session = string(meta.get("id"))
        self._entries.version = string(meta.get("cli_version"))
        if text := string(mapping(meta.get("base_instructions")).get("text") or meta.get("instructions")):
            self._instructions = [Message("system", text)]
            self._conversation.history += self._instructions
        base = mapping(meta.get("history_base"))
        starts = meta.get("subagent_history_start_ordinal"), base.get("end_ordinal_exclusive")
        self._first_own = max(map(count, starts))
        if not self._first_own:
            self._parent_items = _items_of(self._entries.location, string(meta.get("forked_from_id")))
        for entry in _inherited(self._entries, base, line):
            with self._entries.skipping(line, "in the history that it was forked from"):
                self.follow(entry, line)

    def _start_request(self, context: Object, line: int) -> None:
        if self._is_replying:
            self._end_turn()
        self.turns.start_request()
        self._conversation.model = string(context.get("model"))
        old, new = self._limit, truncation.turn_limit(context)
        if old and new and old != new and self._longest > min(old.room, new.room):
            self._notice(_NEW_LIMIT, line)
        self._limit = new

    def _add(self, entry: Object, item: Object, line: int) -> None:
        metadata = mapping(entry.get("metadata"))
        is_copy = item in self._parent_items
        # The reply to a request for a summary, which is not in the file.
        if metadata.get("compaction_output"):
            return
        self._read_item(item, metadata, line)
        if messages := self._conversation.reading.messages:
            if messages[0].role == "assistant" and not self._is_replying:
                self._abort_unanswered_calls()
                is_inherited = count(entry.get("ordinal", self._first_own)) < self._first_own
                self.turns.start_reply(is_own=not (is_copy or is_inherited))
            self._is_replying = messages[-1].role == "assistant"
            if item.get("type") in _CLIENT_CALLS:
                self._unanswered[messages[-1].calls[-1].id] = None
            self._unanswered.pop(messages[-1].call_id, None)
            if self._repeats_instructions(messages[0]):
                del self._conversation.history[0]
                self._instructions = []
        self.turns.waiting += self._conversation.advance(seconds(entry.get("timestamp")))

    def _read_item(self, item: Object, metadata: Object, line: int) -> None:
        conversation, kind = self._conversation, string(item.get("type"))
        output = item.get("output")
        if kind in _CLIENT_OUTPUTS and (cut := self._as_sent(output, metadata, line)) != output:
            add_item(whole := Reading(), item)
            self.turns.uncut = self.turns.uncut | {each.call_id: each.text for each in whole.messages}
            item = item | {"output": cut}
        # Tools that a search loaded are not the whole list, so alone they make none.
        if kind == "additional_tools" or (conversation.tools and "tools" in item):
            tools = (*(conversation.tools or ()), *item_tools({"input": [item]}))
            conversation.tools = tuple(dict.fromkeys(tools))
        if kind and not _READ_ITEMS.fullmatch(kind) and kind not in _OPAQUE_ITEMS and could_matter(item):
            self._entries.report_unknown(line, kind)
        add_item(conversation.reading, item)

    def _as_sent(self, output: Any, metadata: Object, line: int) -> Any:
        if own := truncation.own_limit(metadata):
            return truncation.as_sent(output, own)
        if self._limit:
            self._longest = max(self._longest, truncation.size(output))
            return truncation.as_sent(output, self._limit)
        if truncation.may_have_been_cut(output, self._entries.version):
            self._notice(_NO_LIMIT, line)
        return output

    def _notice(self, text: str, line: int) -> None:
        self._entries.report("notice", f"in this transcript, {text}", line)

    def _repeats_instructions(self, message: Message) -> bool:
        is_opening = not self._conversation.turns and message.role in ("system", "user")
        return is_opening and any(first.text in message.text for first in self._instructions)

    def _abort_unanswered_calls(self) -> None:
        """Codex makes up a result for a call that was interrupted."""
        history = self._conversation.history
        for at in reversed(range(len(history))):
            if not self._unanswered:
                break
            for call in reversed(history[at].calls):
                if call.id in self._unanswered:
                    del self._unanswered[call.id]
                    history.insert(at + 1, Message("tool", "aborted", call_id=call.id))
        self._unanswered.clear()

    def _end_turn(self) -> None:
        self.turns.waiting += self._conversation.finish()
        self._is_replying = False

    def _compact(self, payload: Object, line: int) -> None:
        conversation = self._conversation
        self._end_turn()
        self.turns.start_request()
        self._longest = 0
        if payload.get("replacement_history") is None:
            kept = [message for message in conversation.history if message.role in ("system", "user")]
            conversation.history = [*kept, as_summary(Message("user", string(payload.get("message"))))]
            return
        items = as_objects(payload["replacement_history"], '"replacement_history"')
        if any(item.get("type") == "additional_tools" for item in items):
            conversation.tools = None
        metadata = itertools.chain(objects(payload.get("replacement_history_metadata")), itertools.repeat({}))
        for item, details in zip(items, metadata, strict=False):
            self._read_item(item, details, line)
        replacement = conversation.take()
        self._instructions = [first for first in self._instructions if first not in replacement]
        conversation.history = self._instructions + replacement

    def _roll_back(self, turns: int) -> None:
        self._end_turn()
        history = self._conversation.history
        prompts = [at for at, message in enumerate(history) if _is_prompt(message)]
        if undone := min(turns, len(prompts)):
            del history[prompts[-undone] :]


def _is_prompt(message: Message) -> bool:
    return message.role == "user" and not _INJECTED.match(message.text)


def _inherited(entries: Entries, base: Object, line: int) -> Iterator[Object]:
    """The entries that a fork starts from, which stand in its ancestors' files."""
    ancestors: dict[str, int] = {}
    location: str | None = entries.location
    while base and location:
        id = string(base.get("thread_id"))
        location = _find_thread(location, id)
        if location is None or location in ancestors:
            entries.report("dropped", missing_parent(id), line)
            break
        ancestors[location] = count(base.get("end_ordinal_exclusive"))
        header = next((value for value, _ in Entries(location)), None)
        base = mapping(mapping(mapping(header).get("payload")).get("history_base"))
    for location, end in reversed(ancestors.items()):
        for value, _ in Entries(location):
            if count(mapping(value).get("ordinal")) >= end:
                break
            yield mapping(value)


def _items_of(location: str, id: str) -> Iterator[Any]:
    """Another thread's items. A copy of one has a new time, so only its content tells."""
    if found := _find_thread(location, id):
        entries = (mapping(value) for value, _ in Entries(found))
        yield from (entry.get("payload") for entry in entries if entry.get("type") == "response_item")


def _find_thread(location: str, id: str) -> str | None:
    """Threads are in `sessions/YEAR/MONTH/DAY`, or in `archived_sessions` beside `sessions`."""
    if _DATED_FOLDER.search(location):
        folders = [".", "../../../*/*/*", "../../../../archived_sessions"]
    else:
        folders = [".", "../sessions/*/*/*"]
    return next(filter(None, (find_relative(location, f + "/rollout-*{}.jsonl*", id) for f in folders)), None)
