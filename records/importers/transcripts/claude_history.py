"""The tree of a Claude Code session, and the request that each of its turns was the reply to."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping

import msgspec

from headroom_probes.records.model import Exchange, Message, Reply, Request, Tool, Usage


@dataclasses.dataclass(slots=True, eq=False)
class Node:
    parent: "Node | None"
    order: int
    session: str = ""
    time: float = 0.0
    version: str = ""
    messages: tuple[Message, ...] = ()
    turn: "ModelTurn | None" = None
    setup: Request | None = None
    """The system prompt and the tools from here on, which later versions write down."""
    loaded: tuple[Tool, ...] = ()
    """Deferred tools that are sent from here on."""
    rewritten: Mapping[str, str] | None = None
    """By call id, the texts that Claude Code itself put in the place of results at this point."""


@dataclasses.dataclass(slots=True, eq=False)
class ModelTurn:
    id: str
    model: str
    start: Node
    said: Message = dataclasses.field(default_factory=lambda: Message("assistant"))
    usage: Usage | None = None
    results: list[tuple[Node, Message]] = dataclasses.field(default_factory=list)
    is_copy: bool = False
    """It is the parent's turn that started a fork, and counts in the parent's file."""


class History:
    """What the model sees at the end of a chain of nodes."""

    def __init__(self) -> None:
        self.messages: list[Message] = []
        self.turns: set[ModelTurn] = set()
        self.lacks_later_results = False
        self.setup = Request()
        self._loaded: dict[str, Tool] = {}

    def extend(self, nodes: Iterable[Node], before: int) -> "History":
        """Adds the nodes, with those results of their turns whose order is less than `before`."""
        for node in nodes:
            if (turn := node.turn) and turn not in self.turns:
                self.turns.add(turn)
                if turn.said.text or turn.said.calls:
                    self.messages.append(turn.said)
                results = [result for at, result in turn.results if at.order < before]
                self.lacks_later_results |= len(results) < len(turn.results)
                self.messages += {result.call_id: result for result in results}.values()
            self.messages += node.messages
            if node.rewritten:
                self.messages = [_rewritten(message, node.rewritten) for message in self.messages]
            if node.setup or node.loaded:
                self._loaded.update((tool.name, tool) for tool in node.loaded)
                setup = node.setup or self.setup
                tools = {tool.name: tool for tool in setup.tools or self.setup.tools or ()}
                self.setup = Request(
                    setup.messages, tuple((tools | self._loaded).values()) if tools else None
                )
        return self

    def request(self) -> Request:
        return Request((*self.setup.messages, *self.messages), self.setup.tools)


def chain(node: Node | None, known: Mapping[Node, History] | None = None) -> list[Node]:
    """Down to `node`, from the root or from just below one of the `known` nodes."""
    nodes = []
    while node and not (known and node in known):
        nodes.append(node)
        node = node.parent
    return nodes[::-1]


def exchanges(turns: list[ModelTurn], end: int, compacted: list[tuple[Node, int]]) -> Iterator[Exchange]:
    """An exchange for each turn. `end` is an order after that of every node.

    `compacted` has the last node before each compaction, with the compaction's order.
    """
    # The history at the tip of each branch, so that a turn costs only the nodes that are new in it.
    tips: dict[Node, History] = {}
    answered: set[ModelTurn | None] = set()

    def request_at(tip: Node | None, before: int) -> Request:
        nodes = chain(tip, tips)
        known = nodes[0].parent if nodes else tip
        history = (tips.pop(known) if known else History()).extend(nodes, before)
        answered.update(node.turn for node in nodes)
        if tip and not history.lacks_later_results:
            tips[tip] = history
        return history.request()

    pending = compacted[::-1]
    for turn in turns:
        while pending and pending[-1][1] < turn.start.order:
            # The request for the summary held the results and the prompt that no turn had answered yet.
            tip, order = pending.pop()
            request = request_at(tip, order)
            last = next((node.turn for node in reversed(chain(tip)) if node.turn), None)
            if last and request.messages and request.messages[-1].role != "assistant":
                yield _exchange(f"{last.id}:next", last.model, tip, request, None)
        if not turn.is_copy:
            reply = Reply(turn.said.text, turn.said.calls, turn.usage)
            yield _exchange(
                turn.id, turn.model, turn.start, request_at(turn.start.parent, turn.start.order), reply
            )
    # A session or a branch that ends on results: the next request would have held them.
    for turn in [turn for turn in turns if turn.results and turn not in answered]:
        yield _exchange(f"{turn.id}:next", turn.model, turn.results[-1][0], request_at(turn.start, end), None)


def _rewritten(message: Message, texts: Mapping[str, str]) -> Message:
    if message.role != "tool" or message.call_id not in texts:
        return message
    return msgspec.structs.replace(message, text=texts[message.call_id], attachments=())


def _exchange(id: str, model: str, at: Node, request: Request, reply: Reply | None) -> Exchange:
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
        client="claude-code",
        client_version=at.version,
    )
