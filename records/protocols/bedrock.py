"""Amazon Bedrock's Converse and ConverseStream."""

import re
from collections import defaultdict

from headroom_probes.records.model import Reply, Usage
from headroom_probes.records.protocols.anthropic import streamed_arguments
from headroom_probes.records.protocols.bodies import (
    Object,
    as_object,
    as_objects,
    compact,
    count,
    mapping,
    objects,
    string,
)
from headroom_probes.records.protocols.content import read_content
from headroom_probes.records.protocols.messages import as_reply
from headroom_probes.records.protocols.protocol import Answer, Protocol
from headroom_probes.records.protocols.reading import Reading, read_role
from headroom_probes.records.protocols.rewriting import ResultContent
from headroom_probes.records.protocols.streams import join_deltas


class Bedrock(Protocol):
    name = "bedrock"
    route = re.compile(r"/model/(.+)/converse(?:-stream)?$")

    def _read(self, body: Object) -> Reading:
        reading = Reading()
        reading.system(read_content(body.get("system")))
        # A stored prompt needs no messages.
        messages = body.get("messages", [] if "promptVariables" in body else None)
        for position, message in enumerate(as_objects(messages, '"messages"')):
            reading.position = position
            _add_message(reading, message)
        tools = as_objects(mapping(body.get("toolConfig")).get("tools") or [], '"tools"')
        for tool in tools:
            if fields := mapping(tool.get("toolSpec") or tool.get("systemTool")):
                reading.tool(tools, tool, fields, "json", mapping(fields.get("inputSchema")))
        return reading

    def answered(self, body: Object, whole: Object, answer: Answer) -> Object:
        said = objects(mapping(mapping(whole.get("output")).get("message")).get("content"))
        results = []
        for call in objects([block.get("toolUse") for block in said]):
            text = answer(string(call.get("name")), compact(call.get("input")))
            results.append({"toolResult": {"toolUseId": call.get("toolUseId"), "content": [{"text": text}]}})
        added = [{"role": "assistant", "content": said}, {"role": "user", "content": results}]
        return body | {"messages": [*objects(body.get("messages")), *added]}

    def _add_tools(self, body: Object, definitions: list[Object]) -> None:
        config = body["toolConfig"] = mapping(body.get("toolConfig"))
        config["tools"] = [*(config.get("tools") or []), *map(_wire_tool, definitions)]

    def _join(self, events: list[Object]) -> Object:
        starts: dict[int, Object] = {}
        pieces: defaultdict[int, list[str]] = defaultdict(list)
        thoughts: defaultdict[int, list[Object]] = defaultdict(list)
        usage = None
        for event in events:
            if start := mapping(event.get("contentBlockStart")):
                call = mapping(mapping(start.get("start")).get("toolUse"))
                starts[count(start.get("contentBlockIndex"))] = call
            elif change := mapping(event.get("contentBlockDelta")):
                delta = mapping(change.get("delta"))
                piece = string(delta.get("text") or mapping(delta.get("toolUse")).get("input"))
                pieces[count(change.get("contentBlockIndex"))].append(piece)
                if thought := mapping(delta.get("reasoningContent")):
                    thoughts[count(change.get("contentBlockIndex"))].append(thought)
            usage = mapping(event.get("metadata")).get("usage") or usage
        content: list[Object] = []
        for index in sorted(starts.keys() | pieces.keys()):
            text = "".join(pieces[index])
            if starts.get(index):
                content.append({"toolUse": starts[index] | {"input": streamed_arguments(text or "{}")}})
            elif index in thoughts:
                content.append({"reasoningContent": _reasoning(join_deltas(thoughts[index]))})
            elif text:
                content.append({"text": text})
        return {"output": {"message": {"role": "assistant", "content": content}}, "usage": usage}

    def _reply(self, whole: Object) -> Reply:
        reading = Reading()
        message = as_object(mapping(whole.get("output")).get("message"), 'the reply\'s "message"')
        _add_message(reading, message | {"role": "assistant"})
        return as_reply(reading, _usage(mapping(whole.get("usage"))))


def _add_message(reading: Reading, message: Object) -> None:
    role = read_role(message.get("role"))
    blocks = as_objects(message.get("content"), 'a message\'s "content"')
    calls = tuple(
        reading.calls.call(call.get("toolUseId"), call.get("name"), call.get("input"))
        for call in objects([block.get("toolUse") for block in blocks])
    )
    results = [as_object(block["toolResult"], '"toolResult"') for block in blocks if "toolResult" in block]
    said = read_content(blocks)
    if calls or not results:
        reading.say(role, said, calls)
    for result in results:
        content = read_content(result.get("content"), result=True)
        call_id = reading.calls.answer(result.get("toolUseId"))
        failed = result.get("status") == "error"
        # One in the model's own message comes from a tool that the provider ran.
        plain = ResultContent(result, "content", None) if role == "user" else None
        reading.result(call_id, content, plain, is_error=failed)
    if results and not calls and any(said):
        reading.say(role, said)


def _reasoning(fields: Object) -> Object:
    return fields if "redactedContent" in fields else {"reasoningText": {"text": ""} | fields}


def _wire_tool(fields: Object) -> Object:
    spec = {"name": fields["name"], "inputSchema": {"json": fields["parameters"] or {"type": "object"}}}
    return {"toolSpec": spec | {"description": fields["description"]} if fields["description"] else spec}


def _usage(usage: Object) -> Usage | None:
    if not usage:
        return None
    keys = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheWriteInputTokens")
    fresh, output, read, written = (count(usage.get(key)) for key in keys)
    details = objects(usage.get("cacheDetails"))
    for_an_hour = sum(count(detail.get("inputTokens")) for detail in details if detail.get("ttl") == "1h")
    return Usage(fresh + read + written, output, read, written, min(for_an_hour, written))
