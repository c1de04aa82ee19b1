"""Cline's and Roo's text protocol, as Anthropic's tool calls and results.

Without function calling, a call is XML in the reply's text. Its result is a text block of the next user
message, under a heading such as `[read_file for 'a.py'] Result:`. Cline 2 can answer a function call
in that way too, beside a made-up result that we leave out.
"""

import re
from typing import Any

from headroom_probes.records.protocols.bodies import Object, mapping, string

_HEADING = re.compile(r"\[(\w+)(?:\]|(?::| for| in| to| with) .*?\]) Result:(?:\n|\Z)", re.DOTALL)
_TOOLS = {"subagents": "use_subagents", "subagent": "use_subagent_"}
"""By heading, the start of the tool's name where the two differ. `[subagent: x]` answers `use_subagent_x`."""
_TAG = re.compile(r"<(\w+)>")
_PARAMETER = re.compile(r"<(\w+)>(.*?)</\1>", re.DOTALL)


def as_blocks(message: Object, before: Object, after: Object) -> Object:
    """`message` with its calls or its results as blocks of their own, given its neighbours."""
    if message.get("role") == "assistant" and (names := _answered(after)):
        return message | {"content": _with_calls(blocks(message), names)}
    if before.get("role") == "assistant" and _answered(message):
        return message | {"content": _with_results(blocks(message), _function_calls(blocks(before)))}
    return message


def blocks(message: Object) -> list[Any]:
    content = message.get("content")
    return content if isinstance(content, list) else [{"type": "text", "text": content}]


def _heading(block: Any) -> re.Match[str] | None:
    return _HEADING.match(string(mapping(block).get("text")))


def _answered(message: Object) -> list[str]:
    """The names of the tools whose results a message holds as text."""
    headings = map(_heading, blocks(message)) if message.get("role") == "user" else ()
    return [heading[1] for heading in headings if heading]


def _function_calls(content: list[Any]) -> list[Object]:
    return [block for block in map(mapping, content) if block.get("type") == "tool_use"]


def _take(calls: list[Object], heading: str) -> Object:
    """Removes the first call of the tool that a heading names, and gives it."""
    found = (at for at, call in enumerate(calls) if _is_named(string(call.get("name")), heading))
    return next(map(calls.pop, found), {})


def _is_named(tool: str, heading: str) -> bool:
    return tool.startswith(_TOOLS[heading]) if heading in _TOOLS else tool == heading


def _with_calls(content: list[Any], headings: list[str]) -> list[Any]:
    content, calls = list(content), _function_calls(content)
    for heading in headings:
        if _take(calls, heading):
            continue
        tags = (tag for block in content for tag in _TAG.findall(string(mapping(block).get("text"))))
        name = next((tag for tag in tags if _is_named(tag, heading)), heading)
        arguments = {}
        for at, block in enumerate(content):
            before, opened, rest = string(mapping(block).get("text")).partition(f"<{name}>")
            if opened:
                inside, _, after = rest.partition(f"</{name}>")
                arguments = {key: value.strip("\n") for key, value in _PARAMETER.findall(inside)}
                content[at] = block | {"text": (before + after).strip()}
                break
        content.append({"type": "tool_use", "name": name, "input": arguments})
    return content


def _with_results(content: list[Any], calls: list[Object]) -> list[Any]:
    converted: list[Any] = []
    output: list[Any] | None = None
    for block in content:
        if heading := _heading(block):
            # Later versions put the heading and the output in one block.
            text = heading.string[heading.end() :]
            output = [{"type": "text", "text": text}] if heading[0].endswith("\n") else []
            id = _take(calls, heading[1]).get("id")
            converted.append({"type": "tool_result", "content": output} | ({"tool_use_id": id} if id else {}))
        elif output is not None and (not output or mapping(block).get("type") == "image"):
            output.append(block)
        else:
            output = None
            converted.append(block)
    return converted
