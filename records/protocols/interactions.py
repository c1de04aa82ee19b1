"""Gemini's Interactions API, in which a conversation is a list of steps."""

import itertools
import re
from collections import defaultdict
from typing import Any

from headroom_probes.records.model import Reply, Usage
from headroom_probes.records.protocols.anthropic import streamed_arguments
from headroom_probes.records.protocols.bodies import (
    Object,
    as_objects,
    count,
    mapping,
    objects,
    string,
)
from headroom_probes.records.protocols.content import Content, read_content, read_json
from headroom_probes.records.protocols.messages import as_reply
from headroom_probes.records.protocols.protocol import Protocol
from headroom_probes.records.protocols.reading import Reading, read_role
from headroom_probes.records.protocols.rewriting import ResultContent

_SPEAKERS = {"user_input": "user", "model_output": "assistant", "system_input": "system"}
_CONTENT = ("text", "image", "audio", "video", "document", "file")
"""Parts that may stand in the input by themselves, as the user's."""
_STORED = ("previous_interaction_id", "continuation_token", "cached_content", "agent")
"""With any of these, the provider holds a part of the request."""


class Interactions(Protocol):
    name = "gemini-interactions"
    route = re.compile(r"/v1(?:alpha|beta)?\d?(?:/projects/[^/]+/locations/[^/]+)?/interactions$")

    def model(self, body: Object, path: str) -> str:
        return string(body.get("model") or body.get("agent")).removeprefix("models/")

    def previous_id(self, body: Object) -> str | None:
        return string(body.get("previous_interaction_id")) or (None if body.get("store") is False else "")

    def _read(self, body: Object) -> Reading:
        reading = Reading()
        reading.system(read_content(body.get("system_instruction")))
        steps = _steps(body)
        for position, step in enumerate(steps):
            reading.position = position
            _add_step(reading, step)
        for listed in (body.get("tools"), *(step.get("added_tools") for step in steps)):
            tools = as_objects(listed or [], '"tools"')
            for tool in tools:
                reading.tool(tools, tool, tool, "parameters")
        reading.tools_known = not any(body.get(key) for key in _STORED)
        return reading

    def _join(self, events: list[Object]) -> Object:
        whole: Object = {}
        steps: dict[int, Object] = {}
        deltas: defaultdict[int, list[Object]] = defaultdict(list)
        for event in events:
            whole |= mapping(event.get("interaction"))
            if event.get("event_type") == "step.start":
                steps[count(event.get("index"))] = mapping(event.get("step"))
            elif event.get("event_type") == "step.delta":
                deltas[count(event.get("index"))].append(mapping(event.get("delta")))
        joined = [_join_step(step, deltas[index]) for index, step in steps.items()]
        return whole | {"steps": whole.get("steps") or joined}

    def _reply(self, whole: Object) -> Reply:
        as_objects(whole.get("steps", [] if "status" in whole else None), 'the reply\'s "steps"')
        reading = Reading()
        for step in _said(whole):
            _add_step(reading, step)
        return as_reply(reading, _usage(mapping(whole.get("usage"))))


def _steps(body: Object) -> list[Object]:
    """The input as steps. It may also be a text, one part, or a list of parts."""
    given = body.get("input", [] if any(body.get(key) for key in _STORED) else None)
    if isinstance(given, str):
        given = {"type": "text", "text": given}
    items = as_objects([given] if isinstance(given, dict) else given, '"input"')
    steps: list[Object] = []
    for is_content, run in itertools.groupby(items, lambda item: item.get("type") in _CONTENT):
        found = list(run)
        steps += [{"type": "user_input", "content": found}] if is_content else found
    return steps


def _said(whole: Object) -> list[Object]:
    """A reply's steps after any input that it repeats."""
    steps = objects(whole.get("steps"))
    inputs = [n for n, step in enumerate(steps, 1) if step.get("type") in ("user_input", "function_result")]
    return steps[max(inputs, default=0) :]


def _add_step(reading: Reading, step: Object) -> None:
    kind = string(step.get("type"))
    if kind in _SPEAKERS:
        reading.say(read_role(_SPEAKERS[kind]), read_content(step.get("content")))
    elif kind.endswith("_call"):
        name = step.get("name") or kind.removesuffix("_call")
        reading.call(reading.calls.call(step.get("id"), name, step.get("arguments")))
    elif kind.endswith("_result"):
        call_id = reading.calls.answer(step.get("call_id"), step.get("name"))
        # Every other kind of result comes from a tool that the provider ran, and must go back as it came.
        plain = ResultContent(step, "result", "text") if kind == "function_result" else None
        reading.result(call_id, _result(step.get("result")), plain, is_error=step.get("is_error") is True)
    elif kind != "thought":
        raise ValueError(f"a step has the unknown type {kind[:40]!r}")


def _result(result: Any) -> Content:
    return read_json(result) if isinstance(result, dict) else read_content(result, result=True)


def _join_step(step: Object, deltas: list[Object]) -> Object:
    step = dict(step)
    for kind, run in itertools.groupby(deltas, lambda delta: delta.get("type")):
        pieces = list(run)
        if kind == "text":
            pieces = [{"type": "text", "text": "".join(string(piece.get("text")) for piece in pieces)}]
        if kind in _CONTENT:
            step["content"] = [*objects(step.get("content")), *pieces]
        elif kind == "thought_summary":
            step["summary"] = [*objects(step.get("summary")), *objects([p.get("content") for p in pieces])]
        elif kind == "thought_signature" or kind == step.get("type"):
            step |= {key: value for piece in pieces for key, value in piece.items() if key != "type"}
    if text := "".join(string(d.get("arguments")) for d in deltas if d.get("type") == "arguments_delta"):
        step["arguments"] = streamed_arguments(text)
    return step


def _usage(usage: Object) -> Usage | None:
    if not usage:
        return None
    output = count(usage.get("total_output_tokens")) + count(usage.get("total_thought_tokens"))
    return Usage(count(usage.get("total_input_tokens")), output, count(usage.get("total_cached_tokens")))
