"""The Agent Trajectory Interchange Format (ATIF), version 1, as the Harbor project specifies it."""

from collections.abc import Iterable, Iterator
from pathlib import PurePath
from typing import Any

import msgspec

from headroom_probes.records.files import UnreadableFile
from headroom_probes.records.importers.transcripts.entries import Entries, Entry, seconds
from headroom_probes.records.importers.transcripts.turns import (
    Turns,
    chat_tools,
    said,
    tool_call,
    tool_result,
)
from headroom_probes.records.markers.summaries import as_summary
from headroom_probes.records.model import Exchange, Message, ToolCall, Usage
from headroom_probes.records.protocols.bodies import (
    Object,
    as_object,
    as_objects,
    count,
    mapping,
    objects,
    string,
)


def recognises(value: Any) -> bool:
    return mapping(value).keys() >= {"schema_version", "agent", "steps"}


def read(stream: Iterable[Entry], entries: Entries) -> Iterator[Exchange]:
    for value, line in stream:
        # Look-alikes keep calls and results under other keys and in another order.
        if recognises(value) and not string(value["schema_version"]).startswith("ATIF-v1."):
            raise UnreadableFile(
                f"{entries.location} looks like an ATIF trajectory, but its schema_version is "
                f"{str(value['schema_version'])[:40]!r}. Only ATIF-v1.x is read."
            )
        with entries.skipping(line):
            yield from _trajectory(as_object(value, "the trajectory"), "", entries, line)


def _trajectory(trajectory: Object, parent: str, entries: Entries, line: int) -> Iterator[Exchange]:
    agent = mapping(trajectory.get("agent"))
    entries.client, entries.version = string(agent.get("name")) or "atif", string(agent.get("version"))
    name = string(trajectory.get("trajectory_id")) or string(trajectory.get("session_id"))
    turns = Turns(parent + (name or "/".join(PurePath(entries.location).parts[-3:])))
    with entries.skipping(line, "the tools"):
        turns.tools = chat_tools(agent.get("tool_definitions") or [])
    for number, step in enumerate(as_objects(trajectory.get("steps"), '"steps"'), 1):
        turns.model = string(step.get("model_name")) or turns.model or string(agent.get("model_name"))
        with entries.skipping(line, f"step {number}"):
            if step.get("source") == "agent":
                yield from _add_reply(turns, step, number)
            else:
                _add_message(turns, step, entries)
    yield from turns.finish()
    for subagent in objects(trajectory.get("subagent_trajectories")):
        yield from _trajectory(subagent, f"{turns.session}/", entries, line)


def _add_reply(turns: Turns, step: Object, number: int) -> Iterator[Exchange]:
    listed = as_objects(step.get("tool_calls") or [], '"tool_calls"')
    calls = [tool_call(*map(call.get, ("tool_call_id", "function_name", "arguments"))) for call in listed]
    observed = _observed(step)
    unanswered = [call.id for call in calls if all(call.id != r.get("source_call_id") for r in observed)]
    results = []
    for at, result in enumerate(observed):
        # An agent that writes its commands in its text has results that name no call.
        if not (id := result.get("source_call_id")):
            id = unanswered.pop(0) if unanswered else f"step-{number}-{at + 1}"
            if all(call.id != id for call in calls):
                calls.append(ToolCall(id, "action"))
        results.append(tool_result(id, result["content"]))
    reply = said("assistant", step.get("message"), calls)
    if step.get("is_copied_context") or step.get("llm_call_count") == 0:
        turns.history.append(reply)
    else:
        yield turns.reply(reply, seconds(step.get("timestamp")), _usage(step))
    turns.history += results


def _add_message(turns: Turns, step: Object, entries: Entries) -> None:
    if step.get("source") not in ("user", "system"):
        raise entries.unknown(step.get("source"))
    observed = [_observed_message(result) for result in _observed(step)]
    if change := mapping(mapping(step.get("extra")).get("context_management")):
        if change.get("boundary") != "replace":
            raise entries.unknown(f"context_management: {change.get('boundary')}")
        # The step's own message only describes the change. What it observed is the new history.
        turns.history = [message for message in turns.history[:1] if message.role == "system"]
        observed[-1:] = map(as_summary, observed[-1:])
    else:
        turns.history.append(said(step["source"], step.get("message")))
    turns.history += observed


def _observed_message(result: Object) -> Message:
    message = tool_result(result.get("source_call_id") or "none", result["content"])
    return (
        message if result.get("source_call_id") else msgspec.structs.replace(message, role="user", call_id="")
    )


def _observed(step: Object) -> list[Object]:
    if not step.get("observation"):
        return []
    results = as_objects(mapping(step["observation"]).get("results"), "its observation's results")
    return [result for result in results if result.get("content") is not None]


def _usage(step: Object) -> Usage | None:
    metrics = mapping(step.get("metrics"))
    # The sum over several requests is the size of none of them.
    if not count(metrics.get("prompt_tokens")) or count(step.get("llm_call_count")) > 1:
        return None
    written = mapping(metrics.get("extra")).get("cache_creation_input_tokens")
    counts = map(metrics.get, ("prompt_tokens", "completion_tokens", "cached_tokens"))
    return Usage(*map(count, (*counts, written)))
