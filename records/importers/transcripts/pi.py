"""pi's session files: a tree of entries, in which a reply's request is the path that leads to it."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from headroom_probes.records.importers.transcripts.entries import Entries, Entry, seconds
from headroom_probes.records.importers.transcripts.turns import (
    Turns,
    said,
    tool_call,
    tool_result,
    usage_apart,
)
from headroom_probes.records.markers.summaries import as_summary
from headroom_probes.records.model import Exchange, Message
from headroom_probes.records.protocols.bodies import Object, as_object, mapping, objects, string

_NOT_SENT = ("model_change", "thinking_level_change", "custom", "label", "session_info")
_COMPACTED = (
    "The conversation history before this point was compacted into the following summary:\n\n"
    "<summary>\n{}\n</summary>"
)
_LEFT_BRANCH = (
    "The following is a summary of a branch that this conversation came back from:\n\n<summary>\n{}</summary>"
)


class _Node(NamedTuple):
    id: str
    parent: "_Node | None"
    message: Message | None
    first_kept: str | None = None
    """For a compaction, the first entry that stays beside its summary."""


def recognises(value: Any) -> bool:
    header = mapping(value)
    return header.get("type") == "session" and header.keys() >= {"id", "cwd"}


def read(stream: Iterable[Entry], entries: Entries) -> Iterator[Exchange]:
    entries.client = "pi"
    turns, nodes, last, index = Turns(""), dict[str, _Node](), None, 0
    for value, line in stream:
        if recognises(value):
            yield from turns.finish()
            turns, nodes, last, index = Turns(string(value["id"])), {}, None, 0
            entries.version = f"format {value.get('version', 1)}"
            continue
        # The first format has no ids: an entry follows the one before it, and is named by its index.
        index += 1
        entry = mapping(value)
        parent = nodes.get(string(entry["parentId"])) if "parentId" in entry else last
        if parent is None and entry.get("parentId"):
            entries.skip(line, "the entry before this one is missing")
            parent = last
        if parent is not last:
            turns.history = _history(parent)
        last = _Node(string(entry.get("id")) or str(index), parent, None)
        with entries.skipping(line):
            message = _message(as_object(value, "the entry"), entries)
            last = last._replace(message=message)
            if entry["type"] == "compaction":
                kept = entry.get("firstKeptEntryId", entry.get("firstKeptEntryIndex"))
                last = last._replace(first_kept=str(kept))
                turns.history = _history(last)
            elif message and message.role == "assistant":
                yield _turn(turns, message, entry)
            elif message:
                turns.history.append(message)
        nodes[last.id] = last
    yield from turns.finish()


def _turn(turns: Turns, reply: Message, entry: Object) -> Exchange:
    turns.model, counts = string(entry["message"].get("model")), mapping(entry["message"].get("usage"))
    usage = usage_apart(*map(counts.get, ("input", "output", "cacheRead", "cacheWrite")))
    return turns.reply(reply, seconds(entry.get("timestamp")), usage)


def _history(node: _Node | None) -> list[Message]:
    path = []
    while node:
        path.append(node)
        node = node.parent
    path.reverse()
    if compactions := [at for at, step in enumerate(path) if step.first_kept is not None]:
        end = compactions[-1]
        start = next((at for at in range(end) if path[at].id == path[end].first_kept), end)
        path = [path[end], *(step for step in path[start:] if step.first_kept is None)]
    messages = (step.message for step in path if step.message)
    return [message for message in messages if message.role != "assistant" or message.text or message.calls]


def _message(entry: Object, entries: Entries) -> Message | None:
    """What the model is sent for an entry."""
    kind = entry.get("type")
    if kind in _NOT_SENT:
        return None
    if kind in ("compaction", "branch_summary"):
        form = _COMPACTED if kind == "compaction" else _LEFT_BRANCH
        summary = Message("user", form.format(string(entry.get("summary"))))
        return as_summary(summary) if kind == "compaction" else summary
    if kind == "custom_message":
        return said("user", entry.get("content"))
    if kind != "message":
        raise entries.unknown(kind)
    message = as_object(entry.get("message"), "its message")
    role, content = message.get("role"), message.get("content")
    if role in ("user", "custom", "hookMessage"):
        return said("user", content)
    if role == "toolResult":
        return tool_result(message.get("toolCallId"), content, is_error=message.get("isError") is True)
    if role == "bashExecution":
        return None if message.get("excludeFromContext") else Message("user", _users_command(message))
    if role != "assistant":
        raise entries.unknown(role)
    if message.get("stopReason") in ("error", "aborted"):
        return None
    calls = (part for part in objects(content) if part.get("type") == "toolCall")
    return said("assistant", content, (tool_call(*map(c.get, ("id", "name", "arguments"))) for c in calls))


def _users_command(run: Object) -> str:
    output = f"```\n{run['output']}\n```" if run.get("output") else "(no output)"
    text = f"Ran `{string(run.get('command'))}`\n{output}"
    if run.get("cancelled"):
        text += "\n\n(command cancelled)"
    elif run.get("exitCode"):
        text += f"\n\nCommand exited with code {run['exitCode']}"
    if run.get("truncated") and run.get("fullOutputPath"):
        text += f"\n\n[Output truncated. Full output: {run['fullOutputPath']}]"
    return text
