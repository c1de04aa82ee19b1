"""Anthropic's messages, as sent to Anthropic, to Vertex AI and to Bedrock's InvokeModel."""

import base64
import re
from collections import defaultdict
from typing import Any

from msgspec.structs import replace

from headroom_probes.records.model import Message, Reply, Request, ToolCall, Usage
from headroom_probes.records.protocols.bodies import (
    Object,
    as_objects,
    compact,
    count,
    mapping,
    objects,
    parse,
    string,
)
from headroom_probes.records.protocols.content import read_content
from headroom_probes.records.protocols.context_edits import applied_edits
from headroom_probes.records.protocols.messages import add_message, add_messages, as_reply
from headroom_probes.records.protocols.protocol import Answer, Protocol
from headroom_probes.records.protocols.reading import Reading, definition


class Anthropic(Protocol):
    name = "anthropic"
    route = re.compile(
        r"/v1/messages$"
        r"|/publishers/anthropic/models/(?!count-tokens)([^/]+):(?:streamR|r)awPredict$"
        r"|/model/(?=.*anthropic\.)(.+)/invoke(?:-with-response-stream)?$"
    )
    beside_messages = ("model", "system", "tools", "thread", "anthropic_version")

    def previous_id(self, body: Object) -> str | None:
        thread = mapping(body.get("thread"))
        return string(thread.get("previous_message_id")) if thread else None

    def _read(self, body: Object) -> Reading:
        reading = Reading()
        reading.system(read_content(body.get("system")))
        add_messages(reading, body.get("messages"))
        tools = as_objects(body.get("tools") or [], '"tools"')
        for tool in tools:
            reading.tool(tools, tool, tool, "input_schema")
        # A thread that the provider holds can bring tools of its own.
        reading.tools_known = not self.previous_id(body)
        return reading

    def answered(self, body: Object, whole: Object, answer: Answer) -> Object:
        said = [block for block in objects(whole.get("content")) if block.get("text") != ""]
        results = [
            {
                "type": "tool_result",
                "tool_use_id": block.get("id"),
                "content": answer(string(block.get("name")), compact(block.get("input"))),
            }
            for block in said
            if block.get("type") == "tool_use"
        ]
        added = [{"role": "assistant", "content": said}, {"role": "user", "content": results}]
        return body | {"messages": [*body["messages"], *added]}

    def _add_tools(self, body: Object, definitions: list[Object]) -> None:
        body["tools"] = [*(body.get("tools") or []), *map(_wire_tool, definitions)]

    def _join(self, events: list[Object]) -> Object:
        blocks: dict[int, Object] = {}
        pieces: defaultdict[tuple[int, str], list[str]] = defaultdict(list)
        usage: Object = {}
        whole: Object = {}
        for event in map(_unwrapped, events):
            index = count(event.get("index"))
            if event.get("type") == "content_block_start":
                blocks[index] = mapping(event.get("content_block"))
            elif mapping(event.get("delta")).get("type") == "compaction_delta":
                # It holds the whole summary, and not a piece to add.
                blocks[index] = blocks.get(index, {}) | event["delta"] | {"type": "compaction"}
            elif event.get("type") == "content_block_delta":
                for key, piece in mapping(event.get("delta")).items():
                    if key != "type" and isinstance(piece, str):
                        pieces[index, key].append(piece)
                    elif key == "citation" and index in blocks:
                        blocks[index]["citations"] = [*objects(blocks[index].get("citations")), piece]
            for fields in (mapping(event.get("message")), event):
                whole |= {key: fields[key] for key in ("id", "context_management") if fields.get(key)}
            # Later counts are totals so far, and are null where they have not changed.
            counts = mapping(event.get("usage") or mapping(event.get("message")).get("usage"))
            usage |= {key: value for key, value in counts.items() if value or key not in usage}
        for (index, key), texts in pieces.items():
            block = blocks.setdefault(index, {"type": "text"})
            text = string(block.get(key)) + "".join(texts)
            if key != "partial_json":
                block[key] = text
            elif text:
                block["input"] = streamed_arguments(text)
        return whole | {"role": "assistant", "content": list(blocks.values()), "usage": usage}

    def _reply(self, whole: Object) -> Reply:
        reading = Reading()
        content = as_objects(whole.get("content"), 'the reply\'s "content"')
        add_message(reading, {"role": "assistant", "content": content})
        reply = as_reply(reading, read_usage(whole.get("usage")))
        iterations = objects(mapping(whole.get("usage")).get("iterations"))
        costs = (read_usage(each) for each in iterations if each.get("type") == "compaction")
        summaries = [replace(edit, usage=next(costs, None)) for edit in reply.edits]
        return replace(reply, edits=(*applied_edits(whole), *summaries))


class BedrockProfile(Anthropic):
    """InvokeModel on an ARN, such as an inference profile's, which does not say whose model it is."""

    route = re.compile(r"/model/(arn:.+)/invoke(?:-with-response-stream)?$")

    def _read(self, body: Object) -> Reading:
        # Other makers' bodies have "messages" too, with tool results that would be overlooked.
        if "anthropic_version" not in body:
            raise ValueError("InvokeModel is read only for Anthropic's models")
        return super()._read(body)


def to_wire(request: Request) -> Object:
    """A request's `system`, `messages` and `tools`. Neighbours with one role share a wire message."""
    messages: list[Object] = []
    for message in request.messages:
        if message.role == "system" or not (blocks := _wire_blocks(message)):
            continue
        role = "assistant" if message.role == "assistant" else "user"
        if messages and messages[-1]["role"] == role:
            messages[-1]["content"] += blocks
        else:
            messages.append({"role": role, "content": blocks})
    body: Object = {"messages": messages}
    if system := "\n".join(message.text for message in request.messages if message.role == "system"):
        body["system"] = system
    if request.tools:
        body["tools"] = [_wire_tool(definition(tool)) for tool in request.tools]
    return body


def read_usage(raw: Any) -> Usage | None:
    if not (usage := mapping(raw)):
        return None
    keys = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
    fresh, output, read, written = (count(usage.get(key)) for key in keys)
    for_an_hour = count(mapping(usage.get("cache_creation")).get("ephemeral_1h_input_tokens"))
    return Usage(fresh + read + written, output, read, written, min(for_an_hour, written))


def streamed_arguments(text: str) -> Any:
    """A call's arguments as a whole reply holds them, or as they came if they were cut off."""
    try:
        return parse(text)
    except ValueError:
        return text


def _unwrapped(event: Object) -> Object:
    """Bedrock sends each event in base64."""
    encoded = string(mapping(event.get("chunk")).get("bytes"))
    return mapping(parse(base64.b64decode(encoded))) if encoded else event


def _wire_blocks(message: Message) -> list[Object]:
    if message.role == "tool":
        result: Object = {"type": "tool_result", "tool_use_id": message.call_id, "content": message.text}
        return [result | {"is_error": True} if message.is_error else result]
    text = [{"type": "text", "text": message.text}] if message.text else []
    return [*text, *map(_wire_call, message.calls)]


def _wire_call(call: ToolCall) -> Object:
    arguments = streamed_arguments(call.arguments)
    if not isinstance(arguments, dict):
        arguments = {"input": call.arguments}
    return {"type": "tool_use", "id": call.id, "name": call.name, "input": arguments}


def _wire_tool(fields: Object) -> Object:
    schema = fields["parameters"] or {"type": "object"}
    return {"name": fields["name"], "description": fields["description"], "input_schema": schema}
