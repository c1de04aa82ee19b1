"""Claude Code's session files, and its `--output-format stream-json`.

A file is a tree: each entry names its parent, so a rewind is a branch and a subagent or a compaction a new
root. One reply is spread over several entries, and the results of parallel calls can hang off any of them.
"""

import dataclasses
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from headroom_probes.records.importers.transcripts.conversation import joined
from headroom_probes.records.importers.transcripts.entries import Entries, Entry, seconds
from headroom_probes.records.model import Exchange, Message, Reply, Request, Usage
from headroom_probes.records.protocols import read_message
from headroom_probes.records.protocols.anthropic import Anthropic, read_usage
from headroom_probes.records.protocols.bodies import Object, as_object, mapping, objects, string
from headroom_probes.records.protocols.content import read_content

# By entry type, a key that no other client's entry of that type has.
_BOOKKEEPING = {"summary": "leafUuid", "file-history-snapshot": "snapshot", "queue-operation": "operation"}
_CLEARED = "[Old tool result content cleared]"


@dataclasses.dataclass(slots=True, eq=False)
class _Node:
    parent: "_Node | None"
    order: int
    session: str
    time: float
    messages: tuple[Message, ...] = ()
    turn: "_ModelTurn | None" = None
    setup: Request | None = None
    """The system prompt and the tools from here on, which later versions write down."""
    cleared: tuple[str, ...] = ()
    """The calls whose results Claude Code itself emptied at this point."""


@dataclasses.dataclass(slots=True, eq=False)
class _ModelTurn:
    id: str
    model: str
    start: _Node
    said: Message = dataclasses.field(default_factory=lambda: Message("assistant"))
    usage: Usage | None = None
    results: list[tuple[_Node, Message]] = dataclasses.field(default_factory=list)


def recognises(value: Any) -> bool:
    entry = mapping(value)
    kind = string(entry.get("type"))
    if kind in ("user", "assistant"):
        has_message = isinstance(entry.get("message"), dict)
        return has_message and not entry.keys().isdisjoint(("parentUuid", "sessionId", "session_id"))
    return kind in _BOOKKEEPING and _BOOKKEEPING[kind] in entry


def read(stream: Iterable[Entry], entries: Entries) -> Iterator[Exchange]:
    tree = _Tree()
    for value, line in stream:
        with entries.skipping(line):
            tree.add(as_object(value, "the entry"))
    return tree.exchanges()


class _Tree:
    def __init__(self) -> None:
        self._count = 0
        self._nodes: dict[str, _Node] = {}
        self._latest: dict[str, _Node] = {}
        self._turns: dict[str, _ModelTurn] = {}
        self._callers: dict[str, _ModelTurn] = {}
        self._preserved: dict[str, Object] = {}

    def add(self, entry: Object) -> None:
        kind, uuid = string(entry.get("type")), string(entry.get("uuid"))
        # Resuming and compacting can write earlier entries again.
        if uuid in self._nodes or not (uuid or kind in ("user", "assistant", "system")):
            return
        node = self._place(entry)
        if uuid:
            self._nodes[uuid] = node
        if kind == "assistant":
            self._add_reply(node, entry)
        elif kind == "user":
            message = as_object(entry.get("message"), '"message"')
            node.messages = self._claim_results(node, read_message(message | {"role": "user"}))
        elif mapping(entry.get("attachment")).get("type") == "prompt_snapshot":
            node.setup = _setup(entry["attachment"])
        elif kind == "attachment":
            node.messages = _attached(entry)
        elif "role" in mapping(entry.get("message")):
            raise ValueError(f"a message is in an entry of the unknown type {kind[:40]!r}")
        elif entry.get("subtype") == "compact_boundary":
            node.parent = None
            segment = mapping(mapping(entry.get("compactMetadata")).get("preservedSegment"))
            self._preserved[string(segment.get("anchorUuid"))] = segment
        elif isinstance(ids := mapping(entry.get("microcompactMetadata")).get("compactedToolIds"), list):
            node.cleared = tuple(map(string, ids))
        if uuid in self._preserved:
            self._restore(node, self._preserved.pop(uuid))

    def exchanges(self) -> Iterator[Exchange]:
        answered: set[_ModelTurn] = set()
        for turn in self._turns.values():
            chain = _chain(turn.start.parent)
            answered.update(node.turn for node in chain if node.turn)
            reply = Reply(turn.said.text, turn.said.calls, turn.usage)
            yield _exchange(turn.id, turn.model, turn.start, _request(chain, turn.start.order), reply)
        # A session or a branch that ends on results: the next request would have held them.
        for turn in self._turns.values():
            if turn.results and turn not in answered:
                request = _request(_chain(turn.start), self._count + 1)
                yield _exchange(f"{turn.id}:next", turn.model, turn.results[-1][0], request, None)

    def _place(self, entry: Object) -> _Node:
        agent = string(entry.get("agentId")) or string(entry.get("parent_tool_use_id"))
        is_subagent = bool(entry.get("isSidechain") or entry.get("parent_tool_use_id"))
        thread = f"side:{agent}" if is_subagent else ""
        parent = None
        if entry.get("parentUuid", True):
            # The parent's line may be damaged, and a stream names no parents.
            parent = self._nodes.get(string(entry.get("parentUuid"))) or self._latest.get(thread)
        session = string(entry.get("sessionId")) or string(entry.get("session_id"))
        if is_subagent and not agent and parent:
            session = parent.session
        elif is_subagent:
            session = f"{session}/{agent or string(entry.get('uuid'))[:8]}"
        self._count += 1
        node = self._latest[thread] = _Node(parent, self._count, session, seconds(entry.get("timestamp")))
        return node

    def _add_reply(self, node: _Node, entry: Object) -> None:
        message = as_object(entry.get("message"), '"message"')
        # Claude Code's own notices, such as an API error, are written as replies.
        if entry.get("isApiErrorMessage") or message.get("model") == "<synthetic>":
            return
        parts = read_message(message | {"role": "assistant"})
        id = string(message.get("id")) or string(entry.get("uuid")) or f"{node.session}:{node.order}"
        turn = self._turns.get(id)
        if turn is None:
            turn = self._turns[id] = _ModelTurn(id, string(message.get("model")), node)
        node.turn = turn
        turn.said = joined([turn.said, *(part for part in parts if part.role == "assistant")])
        turn.usage = read_usage(message.get("usage")) or turn.usage
        self._callers.update((call.id, turn) for call in turn.said.calls)
        self._claim_results(node, parts)

    def _claim_results(self, node: _Node, messages: Iterable[Message]) -> tuple[Message, ...]:
        """Hand each result to the turn that called for it, and give the other messages."""
        others = []
        for message in messages:
            if message.role == "tool" and (turn := self._callers.get(message.call_id)):
                turn.results.append((node, message))
            else:
                others.append(message)
        return tuple(others)

    def _restore(self, anchor: _Node, segment: Object) -> None:
        """Put the recent messages that a compaction kept behind its summary."""
        tail = string(segment.get("tailUuid"))
        head, chain = self._nodes.get(string(segment.get("headUuid"))), _chain(self._nodes.get(tail))
        if head in chain:
            anchor.messages += _history(chain[chain.index(head) :], anchor.order)
            self._nodes[tail] = anchor


def _chain(node: _Node | None) -> list[_Node]:
    """From the root down to `node`."""
    chain = []
    while node:
        chain.append(node)
        node = node.parent
    return chain[::-1]


def _request(chain: list[_Node], before: int) -> Request:
    setups = [node.setup for node in reversed(chain) if node.setup]
    system = setups[0].messages if setups else ()
    return Request(system + _history(chain, before), next((s.tools for s in setups if s.tools), None))


def _history(chain: list[_Node], before: int) -> tuple[Message, ...]:
    messages: list[Message] = []
    added: set[_ModelTurn] = set()
    for node in chain:
        if (turn := node.turn) and turn not in added and (turn.said.text or turn.said.calls):
            added.add(turn)
            messages.append(turn.said)
            messages += {result.call_id: result for at, result in turn.results if at.order < before}.values()
        messages += node.messages
    if cleared := {call_id for node in chain for call_id in node.cleared if call_id}:
        return tuple(
            msgspec.structs.replace(message, text=_CLEARED, attachments=())
            if message.call_id in cleared
            else message
            for message in messages
        )
    return tuple(messages)


def _setup(snapshot: Object) -> Request:
    tools = [mapping(tool.get("schema")) or tool for tool in objects(snapshot.get("tools"))]
    return Anthropic().read_request({"system": snapshot.get("systemPrompt"), "messages": [], "tools": tools})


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


def _exchange(id: str, model: str, at: _Node, request: Request, reply: Reply | None) -> Exchange:
    return Exchange(
        id=id,
        original=request,
        compressed=None,
        time=at.time,
        mode="capture",
        provider="anthropic",
        model=model,
        session=at.session,
        reply=reply,
    )
