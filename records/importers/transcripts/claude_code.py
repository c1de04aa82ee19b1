"""Claude Code's session files, and its `--output-format stream-json`.

A file is a tree: each entry names its parent, so a rewind is a branch and a subagent or a compaction a new
root. One reply is spread over several entries, and the results of parallel calls can hang off any of them.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from headroom_probes.records.files import UnreadableFile
from headroom_probes.records.importers.transcripts.claude_history import (
    History,
    ModelTurn,
    Node,
    chain,
    exchanges,
)
from headroom_probes.records.importers.transcripts.conversation import joined
from headroom_probes.records.importers.transcripts.entries import Entries, Entry, could_matter, seconds
from headroom_probes.records.importers.transcripts.relatives import find_relative, missing_parent
from headroom_probes.records.markers.summaries import as_summary
from headroom_probes.records.model import Exchange, Message, Request
from headroom_probes.records.protocols import read_message
from headroom_probes.records.protocols.anthropic import Anthropic, read_usage
from headroom_probes.records.protocols.bodies import Object, as_object, mapping, objects, string
from headroom_probes.records.protocols.content import read_content

# By entry type, a key that no other client's entry of that type has.
_BOOKKEEPING = {"summary": "leafUuid", "file-history-snapshot": "snapshot", "queue-operation": "operation"}
# Entries that look as if they held a message or changed the history, and do neither.
_NOT_SENT = {
    *_BOOKKEEPING,
    *("api-request", "api-request-blob", "api-request-shape", "attribution-snapshot", "call-started"),
    *("cost-state", "file-history-delta", "last-prompt", "task-summary", "tools-used", "worktree-state"),
    # Those of stream-json.
    *("auth_status", "control_request", "control_response", "prompt_suggestion", "rate_limit_event"),
    *("result", "stream_event", "tool_progress", "tool_use_summary"),
}
# System entries are notes for the screen, except those that mark a change of the history.
_HISTORY_KEY = re.compile(r"[mM]etadata$|Uuids$|^message$")
_CLEARED = "[Old tool result content cleared]"


def recognises(value: Any) -> bool:
    entry = mapping(value)
    kind = string(entry.get("type"))
    if kind in ("user", "assistant"):
        has_message = isinstance(entry.get("message"), dict)
        return has_message and not entry.keys().isdisjoint(("parentUuid", "sessionId", "session_id"))
    return kind in _BOOKKEEPING and _BOOKKEEPING[kind] in entry


def read(stream: Iterable[Entry], entries: Entries) -> Iterator[Exchange]:
    tree = _Tree(entries)
    for value, line in stream:
        with entries.skipping(line):
            tree.add(as_object(value, "the entry"), line)
    yield from exchanges(list(tree.turns.values()), tree.count + 1, tree.compacted)


class _Tree:
    def __init__(self, entries: Entries, descendants: tuple[str, ...] = ()) -> None:
        entries.client = "claude-code"
        self.count = 0
        self.turns: dict[str, ModelTurn] = {}
        self.compacted: list[tuple[Node, int]] = []
        """For each compaction, the last node of the history that it replaced, and its own order."""
        self._previous: Node | None = None
        self._entries = entries
        self._files = (*descendants, entries.location)
        self._nodes: dict[str, Node] = {}
        self._latest: dict[str, Node] = {}
        self._callers: dict[str, ModelTurn] = {}
        self._preserved: dict[str, Object] = {}
        self._setups: dict[str, Request] = {}
        self._lacking_tools: dict[str, Node] = {}
        self._has_own_file: dict[str, bool] = {}
        self._fork_base: Node | None = None
        """The history that a forked subagent inherits, until its first prompt has been read."""

    def add(self, entry: Object, line: int) -> None:
        kind, uuid = string(entry.get("type")), string(entry.get("uuid"))
        # Resuming and compacting can write earlier entries again.
        if uuid in self._nodes:
            return
        version = string(entry.get("version") or entry.get("claude_code_version"))
        self._entries.version = version or self._entries.version
        if not (uuid or kind in ("user", "assistant", "system")):
            self._add_note(kind, entry, line)
            return
        if kind in ("user", "assistant") and not self.turns:
            _refuse_look_alike(entry, self._entries.location)
        node = self._place(entry)
        if uuid:
            self._nodes[uuid] = node
        if kind == "assistant":
            self._add_reply(node, entry)
        elif kind == "user":
            self._fork_base = None
            message = as_object(entry.get("message"), '"message"')
            node.messages = self._claim_results(node, read_message(message | {"role": "user"}))
            if entry.get("isCompactSummary"):
                node.messages = tuple(map(as_summary, node.messages))
        elif kind == "attachment":
            self._add_attachment(node, entry)
        elif kind == "system":
            self._add_system(node, entry, line)
        elif kind == "progress":
            self._add_progress(entry, line)
        else:
            self._add_note(kind, entry, line)
        if uuid in self._preserved:
            self._restore(node, self._preserved.pop(uuid))

    def _place(self, entry: Object) -> Node:
        agent = string(entry.get("agentId")) or string(entry.get("parent_tool_use_id"))
        is_subagent = bool(entry.get("isSidechain") or entry.get("parent_tool_use_id"))
        thread = f"side:{agent}" if is_subagent else ""
        parent = self._fork_base
        if entry.get("parentUuid", True):
            # The parent's line may be damaged, and a stream names no parents.
            parent = self._nodes.get(string(entry.get("parentUuid"))) or self._latest.get(thread) or parent
        session = string(entry.get("sessionId")) or string(entry.get("session_id"))
        if is_subagent and not agent and parent:
            session = parent.session
        elif is_subagent:
            session = f"{session}/{agent or string(entry.get('uuid'))[:8]}"
        self.count += 1
        self._previous = self._latest.get(thread)
        node = Node(parent, self.count, session, seconds(entry.get("timestamp")), self._entries.version)
        self._latest[thread] = node
        return node

    def _add_note(self, kind: str, entry: Object, line: int) -> None:
        """An entry that is no message."""
        if kind == "fork-context-ref":
            self._fork_base = self._inherited(entry, line)
        elif kind == "content-replacement":
            agent = string(entry.get("agentId"))
            if node := self._latest.get(f"side:{agent}" if agent else ""):
                changes = objects(entry.get("replacements"))
                texts = {string(new.get("toolUseId")): string(new.get("replacement")) for new in changes}
                node.rewritten = {**(node.rewritten or {}), **texts}
        elif kind not in _NOT_SENT and could_matter(entry):
            self._entries.report_unknown(line, kind)

    def _add_reply(self, node: Node, entry: Object) -> None:
        message = as_object(entry.get("message"), '"message"')
        # Claude Code's own notices, such as an API error, are written as replies.
        if entry.get("isApiErrorMessage") or message.get("model") == "<synthetic>":
            return
        parts = read_message(message | {"role": "assistant"})
        id = string(message.get("id")) or string(entry.get("uuid")) or f"{node.session}:{node.order}"
        turn = self.turns.get(id)
        if turn is None:
            is_copy = self._fork_base is not None
            turn = self.turns[id] = ModelTurn(id, string(message.get("model")), node, is_copy=is_copy)
        node.turn = turn
        turn.said = joined([turn.said, *(part for part in parts if part.role == "assistant")])
        turn.usage = read_usage(message.get("usage")) or turn.usage
        self._callers.update((call.id, turn) for call in turn.said.calls)
        self._claim_results(node, parts)

    def _claim_results(self, node: Node, messages: Iterable[Message]) -> tuple[Message, ...]:
        """Hand each result to the turn that called for it, and give the other messages."""
        others = []
        for message in messages:
            if message.role == "tool" and (turn := self._callers.get(message.call_id)):
                turn.results.append((node, message))
            else:
                others.append(message)
        return tuple(others)

    def _add_attachment(self, node: Node, entry: Object) -> None:
        attachment = mapping(entry.get("attachment"))
        if attachment.get("type") == "prompt_snapshot":
            self._add_setup(node, _setup(attachment.get("systemPrompt"), attachment.get("tools")))
        elif attachment.get("type") == "deferred_tools_record":
            node.loaded = _setup(None, attachment.get("entries")).tools or ()
        else:
            node.messages = _attached(entry)

    def _add_setup(self, node: Node, setup: Request) -> None:
        """The tools of a first request, and of the first after a compaction, are written after its reply."""
        if setup.tools:
            node.setup = self._setups[node.session] = setup
            if (earlier := self._lacking_tools.pop(node.session, None)) and earlier.setup:
                earlier.setup = Request(earlier.setup.messages, setup.tools)
        else:
            node.setup = Request(setup.messages, self._setups.get(node.session, Request()).tools)
            self._lacking_tools[node.session] = node

    def _add_system(self, node: Node, entry: Object, line: int) -> None:
        subtype = string(entry.get("subtype"))
        if subtype == "compact_boundary":
            if last := self._nodes.get(string(entry.get("logicalParentUuid"))) or self._previous:
                self.compacted.append((last, node.order))
            node.parent = None
            segment = mapping(mapping(entry.get("compactMetadata")).get("preservedSegment"))
            self._preserved[string(segment.get("anchorUuid"))] = segment
        elif isinstance(ids := mapping(entry.get("microcompactMetadata")).get("compactedToolIds"), list):
            node.rewritten = dict.fromkeys(map(string, ids), _CLEARED)
        elif subtype.endswith("boundary") or any(map(_HISTORY_KEY.search, entry)):
            self._entries.report_unknown(line, f"system/{subtype}")

    def _add_progress(self, entry: Object, line: int) -> None:
        """Some versions copy a subagent's calls and results into its parent's file."""
        data = mapping(entry.get("data"))
        inner = mapping(data.get("message"))
        if "message" not in inner:
            return
        session = string(entry.get("sessionId"))
        agent = string(data.get("agentId")) or string(entry.get("parentToolUseID"))
        if agent not in self._has_own_file:
            own = find_relative(self._entries.location, "{}/subagents/agent-{}.jsonl*", session, agent)
            self._has_own_file[agent] = own is not None
        if self._has_own_file[agent]:
            return
        place = {"isSidechain": True, "agentId": agent, "sessionId": session}
        if f"side:{agent}" not in self._latest and inner.get("type") != "user" and data.get("prompt"):
            self.add(place | {"type": "user", "message": {"content": data["prompt"]}}, line)
        self.add({"timestamp": entry.get("timestamp")} | inner | place, line)

    def _restore(self, anchor: Node, segment: Object) -> None:
        """Put the recent messages that a compaction kept behind its summary."""
        tail = string(segment.get("tailUuid"))
        head, nodes = self._nodes.get(string(segment.get("headUuid"))), chain(self._nodes.get(tail))
        if head in nodes:
            anchor.messages += tuple(History().extend(nodes[nodes.index(head) :], anchor.order).messages)
            self._nodes[tail] = anchor

    def _inherited(self, reference: Object, line: int) -> Node:
        """A root that holds the history which a forked subagent took from its parent's file."""
        session, last = string(reference.get("parentSessionId")), string(reference.get("parentLastUuid"))
        for pattern in ("../../{}.jsonl*", "{}.jsonl*"):
            location = find_relative(self._entries.location, pattern, session)
            if location and location not in self._files and (root := self._history_in(location, last)):
                return root
        self._entries.report("dropped", missing_parent(session), line)
        return Node(None, 0)

    def _history_in(self, location: str, last: str) -> Node | None:
        # What is wrong in that file is reported when it is read for its own turns.
        entries = Entries(location)
        parent = _Tree(entries, self._files)
        for value, line in entries:
            with entries.skipping(line):
                parent.add(as_object(value, "the entry"), line)
            if last in parent._nodes and not parent._lacking_tools:
                break
        if not (tip := parent._nodes.get(last)):
            return None
        history = History().extend(chain(tip), tip.order + 1)
        return Node(None, 0, messages=tuple(history.messages), setup=history.setup)


def _refuse_look_alike(entry: Object, location: str) -> None:
    """Other clients borrow these keys, but link their entries or write their messages otherwise."""
    if string(entry.get("sessionId")).startswith("session-") and entry.get("version") == "1.0.0":
        client = "iFlow"
    elif "parts" in mapping(entry.get("message")):
        client = "another client, such as Qwen Code,"
    else:
        return
    raise UnreadableFile(
        f"{location} looks like a Claude Code session, but {client} wrote it, and that format is not read. "
        "Record the agent with `headroom-probes record`, or export its messages as a list."
    )


def _setup(system: Any, tools: Any) -> Request:
    schemas = [mapping(tool.get("schema")) or tool for tool in objects(tools)]
    return Anthropic().read_request({"system": system, "messages": [], "tools": schemas})


def _attached(entry: Object) -> tuple[Message, ...]:
    """A prompt typed while the agent worked, a mentioned file or a reminder: the model read these too."""
    if rendered := objects(entry.get("rendered")):
        role = "system" if entry.get("renderedRole") == "system" else "user"
        return tuple(message for part in rendered for message in read_message(part | {"role": role}))
    # Earlier versions keep only the data that they render from.
    attachment = mapping(entry.get("attachment"))
    content = mapping(attachment.get("content"))
    shown = attachment.get("prompt") or attachment.get("snippet") or content.get("content")
    text, binary = read_content(shown or mapping(content.get("file")).get("content"))
    if not text and not binary:
        return ()
    name = string(attachment.get("filename")) or string(attachment.get("path"))
    return (Message("user", f"{name}\n{text}" if name else text, attachments=binary),)
