"""An agent's request, sent with the providers' own clients. Conversations are OpenAI chat messages."""

import json

ROUTES = [("openai", False), ("openai", True), ("anthropic", False), ("anthropic", True)]
"""Each client, whole and streaming."""

API_KEY = "key-that-must-not-be-stored"
MODELS = {"openai": "gpt-4.1", "responses": "gpt-4.1", "anthropic": "claude-sonnet-4-5"}
_SCHEMA = {"type": "object", "properties": {}}


def conversation(*results, task="Find out what went wrong."):
    """One turn in which the model made a call for each result. The calls are `call_0` and so on."""
    function = {"name": "query", "arguments": "{}"}
    calls = [{"id": f"call_{n}", "type": "function", "function": function} for n in range(len(results))]
    return [
        {"role": "user", "content": task},
        {"role": "assistant", "content": None, "tool_calls": calls},
        *({"role": "tool", "tool_call_id": f"call_{n}", "content": text} for n, text in enumerate(results)),
    ]


def ask(client, url, messages, *, session, stream=False, tools=("query",)):
    """The text of the model's answer."""
    options = {"api_key": API_KEY, "max_retries": 0, "default_headers": {"x-headroom-session-id": session}}
    send = {"openai": _chat, "responses": _responses, "anthropic": _messages}[client]
    return send(url, options, {"model": MODELS[client]}, messages, tools, stream)


def _chat(url, options, body, messages, tools, stream):
    import openai

    body["tools"] = [{"type": "function", "function": {"name": n, "parameters": _SCHEMA}} for n in tools]
    with openai.OpenAI(base_url=f"{url}/v1", **options) as client:
        answer = client.chat.completions.create(messages=messages, stream=stream, **body)
        if stream:
            return "".join(choice.delta.content or "" for chunk in answer for choice in chunk.choices)
        return answer.choices[0].message.content or ""


def _responses(url, options, body, messages, tools, stream):
    import openai

    items = []
    for message in messages:
        if message["role"] == "tool":
            output = {"call_id": message["tool_call_id"], "output": message["content"]}
            items.append({"type": "function_call_output", **output})
        elif message["content"]:
            items.append({"role": message["role"], "content": message["content"]})
        for call in message.get("tool_calls") or ():
            items.append({"type": "function_call", "call_id": call["id"], **call["function"]})
    body["tools"] = [{"type": "function", "name": name, "parameters": _SCHEMA} for name in tools]
    with openai.OpenAI(base_url=f"{url}/v1", **options) as client:
        answer = client.responses.create(input=items, stream=stream, **body)
        if stream:
            return "".join(event.delta for event in answer if event.type == "response.output_text.delta")
        return answer.output_text


def _messages(url, options, body, messages, tools, stream):
    import anthropic

    turns = []
    for message in messages:
        role = "assistant" if message["role"] == "assistant" else "user"
        if message["role"] == "system":
            body["system"] = message["content"]
        elif turns and turns[-1]["role"] == role:
            turns[-1]["content"] += _blocks(message)
        else:
            turns.append({"role": role, "content": _blocks(message)})
    body |= {"messages": turns, "max_tokens": 1024}
    body["tools"] = [{"name": name, "input_schema": _SCHEMA} for name in tools]
    with anthropic.Anthropic(base_url=url, **options) as client:
        if stream:
            with client.messages.stream(**body) as events:
                return "".join(events.text_stream)
        return "".join(block.text for block in client.messages.create(**body).content if block.type == "text")


def _blocks(message):
    if message["role"] == "tool":
        return [
            {"type": "tool_result", "tool_use_id": message["tool_call_id"], "content": message["content"]}
        ]
    blocks = [{"type": "text", "text": message["content"]}] if message.get("content") else []
    for call in message.get("tool_calls") or ():
        name, arguments = call["function"]["name"], json.loads(call["function"]["arguments"] or "{}")
        blocks.append({"type": "tool_use", "id": call["id"], "name": name, "input": arguments})
    return blocks
