"""A recorded turn as its client would have sent it, and as its provider would have answered."""

import json
from typing import NamedTuple
from urllib.parse import quote

from headroom_probes.records.model import Message, Request
from headroom_probes.records.protocols import anthropic, openai_chat
from headroom_probes.records.protocols.bodies import Object
from headroom_probes.records.protocols.reading import definition

_MAX_TOKENS = 8192
"""Anthropic requires a limit. Any will do."""
_NEAREST = {"bedrock": "anthropic", "gemini-interactions": "gemini"}


class Turn(NamedTuple):
    path: str
    body: Object
    reply: Object | list[Object]
    """A list is a stream of events."""


def protocol_for(provider: str, model: str) -> str:
    """The name of the protocol in which to send a turn. Where none was recorded, the model suggests one."""
    provider = _NEAREST.get(provider, provider)
    if provider in ("anthropic", "gemini", "openai", "openai-responses"):
        return provider
    return "anthropic" if "claude" in model.lower() else "openai"


def client_turn(protocol: str, request: Request, model: str, said: Message, *, streams: bool) -> Turn:
    """`said` is the model's answer. Only chat is ever streamed, as only there does that change the proxy."""
    if protocol == "anthropic":
        return _anthropic(request, model, said)
    if protocol == "openai-responses":
        return _responses(request, model, said)
    return _gemini(request, model, said) if protocol == "gemini" else _chat(request, model, said, streams)


def _anthropic(request: Request, model: str, said: Message) -> Turn:
    content = [block for each in anthropic.to_wire(Request((said,)))["messages"] for block in each["content"]]
    reply = {"id": "msg_0", "type": "message", "role": "assistant", "model": model, "content": content}
    reply |= {"stop_reason": "tool_use" if said.calls else "end_turn"}
    body = anthropic.to_wire(request) | {"model": model, "max_tokens": _MAX_TOKENS}
    return Turn("/v1/messages", body, reply | {"usage": {"input_tokens": 0, "output_tokens": 0}})


def _chat(request: Request, model: str, said: Message, streams: bool) -> Turn:
    [message] = openai_chat.to_wire(Request((said,)))["messages"]
    choice = {"index": 0, "finish_reason": "tool_calls" if said.calls else "stop"}
    reply = {"id": "chatcmpl-0", "object": "chat.completion", "model": model}
    path, body = "/v1/chat/completions", openai_chat.to_wire(request) | {"model": model, "stream": streams}
    if not streams:
        return Turn(path, body, reply | {"choices": [choice | {"message": message}]})
    calls = [call | {"index": index} for index, call in enumerate(message.get("tool_calls", ()))]
    choices = [choice | {"delta": message | {"tool_calls": calls}}]
    return Turn(path, body, [reply | {"object": "chat.completion.chunk", "choices": choices}])


def _responses(request: Request, model: str, said: Message) -> Turn:
    body: Object = {"model": model, "store": False}
    body["input"] = [item for message in request.messages for item in _items(message)]
    if request.tools:
        body["tools"] = [{"type": "function", **definition(tool)} for tool in request.tools]
    reply = {"id": "resp_0", "object": "response", "status": "completed", "model": model}
    return Turn("/v1/responses", body, reply | {"output": _items(said)})


def _items(message: Message) -> list[Object]:
    if message.role == "tool":
        return [{"type": "function_call_output", "call_id": message.call_id, "output": message.text}]
    part = {"type": "output_text" if message.role == "assistant" else "input_text", "text": message.text}
    items: list[Object] = (
        [{"type": "message", "role": message.role, "content": [part]}] if message.text else []
    )
    return items + [
        {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments}
        for call in message.calls
    ]


def _gemini(request: Request, model: str, said: Message) -> Turn:
    names = {call.id: call.name for message in request.messages for call in message.calls}
    body: Object = {"contents": [_content(each, names) for each in request.messages if each.role != "system"]}
    if system := [{"text": message.text} for message in request.messages if message.role == "system"]:
        body["systemInstruction"] = {"parts": system}
    if request.tools:
        body["tools"] = [{"functionDeclarations": [definition(tool) for tool in request.tools]}]
    reply = {"candidates": [{"content": _content(said, names), "finishReason": "STOP"}]}
    return Turn(f"/v1beta/models/{quote(model.rpartition('/')[2], safe='')}:generateContent", body, reply)


def _content(message: Message, names: dict[str, str]) -> Object:
    if message.role == "tool":
        named = {"id": message.call_id, "name": names.get(message.call_id, "")}
        return {
            "role": "user",
            "parts": [{"functionResponse": named | {"response": {"output": message.text}}}],
        }
    parts: list[Object] = [{"text": message.text}] if message.text or not message.calls else []
    for call in message.calls:
        arguments = anthropic.streamed_arguments(call.arguments)
        arguments = arguments if isinstance(arguments, dict) else {"input": call.arguments}
        parts.append({"functionCall": {"id": call.id, "name": call.name, "args": arguments}})
    return {"role": "model" if message.role == "assistant" else "user", "parts": parts}


def encoded(reply: Object | list[Object]) -> tuple[str, bytes]:
    """A reply's content type and bytes."""
    if isinstance(reply, dict):
        return "application/json", json.dumps(reply).encode()
    events = [*map(json.dumps, reply), "[DONE]"]
    return "text/event-stream", "".join(f"data: {event}\n\n" for event in events).encode()
