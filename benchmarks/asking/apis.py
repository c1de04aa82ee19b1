"""A request's body in each of the APIs that a model can be asked through."""

import re
from typing import Any, Literal

from headroom_probes.records.model import Message, Request
from headroom_probes.records.protocols import anthropic, openai_chat
from headroom_probes.records.protocols.reading import definition

type Api = Literal["/v1/chat/completions", "/v1/responses", "/v1/messages"]
type Body = dict[str, Any]

CHAT: Api = "/v1/chat/completions"
RESPONSES: Api = "/v1/responses"
MESSAGES: Api = "/v1/messages"

_NEEDS_RESPONSES = re.compile(r"gpt-(?:[5-9]|[12]\d)(?![\da-z])")
"""From GPT-5 on. Chat completions refuse many of these, or refuse them tools while they reason."""
_REASONING_OFF = ("gpt-6-luna",)
"""The default model. Reasoning would count against a limit on the reply that was set for plain answers."""


def openai_api(model: str) -> Api:
    """The API to try first for a model behind an OpenAI-compatible URL."""
    return RESPONSES if _NEEDS_RESPONSES.match(model) else CHAT


def request_body(api: Api, request: Request, model: str, max_tokens: int, schema: Body | None) -> Body:
    body = {key: value for key, value in to_wire(api, request).items() if value}
    limit = "max_output_tokens" if api == RESPONSES else "max_tokens"
    body |= {"model": model, limit: max_tokens, "temperature": 0}
    if api == RESPONSES:
        # Unlike chat completions, this API keeps what it is sent unless it is told not to.
        body["store"] = False
        if model in _REASONING_OFF:
            body["reasoning"] = {"effort": "none"}
    form = {"name": "answer", "strict": True, "schema": schema}
    if schema and api == CHAT:
        body["response_format"] = {"type": "json_schema", "json_schema": form}
    elif schema and api == RESPONSES:
        body["text"] = {"format": {"type": "json_schema", **form}}
    elif schema:
        body["output_config"] = {"format": {"type": "json_schema", "schema": schema}}
    return body


def to_wire(api: Api, request: Request) -> Body:
    if api != RESPONSES:
        return openai_chat.to_wire(request) if api == CHAT else anthropic.to_wire(request)
    # Here a tool is strict by default, and most schemas would then be refused.
    tools = [{"type": "function", **definition(tool), "strict": False} for tool in request.tools or ()]
    return {"input": [item for message in request.messages for item in _items(message)], "tools": tools}


def _items(message: Message) -> list[Body]:
    if message.role == "tool":
        return [{"type": "function_call_output", "call_id": message.call_id, "output": message.text}]
    said = [{"role": message.role, "content": message.text}] if message.text or not message.calls else []
    calls = [
        {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments}
        for call in message.calls
    ]
    return [*said, *calls]
