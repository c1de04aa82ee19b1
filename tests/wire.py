"""A reply as each provider sends it, whole and streamed. Written apart from the readers that it tests."""

import base64
import json
import struct
import zlib


def _pieces(text):
    return [text[start : start + 7] for start in range(0, len(text), 7)]


def _fresh(usage):
    return usage.input_tokens - usage.cache_read_tokens - usage.cache_write_tokens


def chat(reply, model="model"):
    """The whole body, and the events of the stream."""
    head = {"id": "chatcmpl-1", "created": 1, "model": model}
    finish = "tool_calls" if reply.calls else "stop"
    usage = {
        "prompt_tokens": reply.usage.input_tokens,
        "completion_tokens": reply.usage.output_tokens,
        "total_tokens": reply.usage.input_tokens + reply.usage.output_tokens,
        "prompt_tokens_details": {
            "cached_tokens": reply.usage.cache_read_tokens,
            "cache_write_tokens": reply.usage.cache_write_tokens,
        },
    }
    message = {"role": "assistant", "content": reply.text or None}
    deltas = [{"role": "assistant", "content": ""}, *({"content": piece} for piece in _pieces(reply.text))]
    for index, call in enumerate(reply.calls):
        whole = {"id": call.id, "type": "function", "function": {"name": call.name}}
        message.setdefault("tool_calls", []).append(
            whole | {"function": {"name": call.name, "arguments": call.arguments}}
        )
        parts = [whole, *({"function": {"arguments": piece}} for piece in _pieces(call.arguments))]
        deltas += [{"tool_calls": [{"index": index, **part}]} for part in parts]
    choices = [[{"index": 0, "delta": delta, "finish_reason": None}] for delta in deltas]
    choices.append([{"index": 0, "delta": {}, "finish_reason": finish}])
    events = [head | {"object": "chat.completion.chunk", "choices": choice} for choice in choices]
    events.append(head | {"object": "chat.completion.chunk", "choices": [], "usage": usage})
    choice = {"index": 0, "message": message, "finish_reason": finish}
    return head | {"object": "chat.completion", "choices": [choice], "usage": usage}, events


def responses(reply, model="model", id="resp_1"):
    head = {"id": id, "object": "response", "created_at": 1, "model": model, "tools": []}
    head |= {"tool_choice": "auto", "parallel_tool_calls": True}
    events = [{"type": "response.created", "response": head | {"status": "in_progress", "output": []}}]
    output = []

    def add(item, empty, inner):
        place = {"output_index": len(output)}
        events.append({"type": "response.output_item.added", "item": item | empty, **place})
        events.extend(event | place | {"item_id": item["id"]} for event in inner)
        events.append({"type": "response.output_item.done", "item": item, **place})
        output.append(item)

    if reply.text:
        part = {"type": "output_text", "text": reply.text, "annotations": []}
        inner = [{"type": "response.content_part.added", "content_index": 0, "part": part | {"text": ""}}]
        delta = {"type": "response.output_text.delta", "content_index": 0, "logprobs": []}
        inner += [delta | {"delta": piece} for piece in _pieces(reply.text)]
        item = {
            "type": "message",
            "id": id.replace("resp", "msg"),
            "role": "assistant",
            "status": "completed",
        }
        add(item | {"content": [part]}, {"content": []}, inner)
    for call in reply.calls:
        item = {"type": "function_call", "id": f"fc_{call.id}", "call_id": call.id, "name": call.name}
        delta = {"type": "response.function_call_arguments.delta"}
        inner = [delta | {"delta": piece} for piece in _pieces(call.arguments)]
        add(item | {"arguments": call.arguments}, {"arguments": ""}, inner)
    usage = {
        "input_tokens": reply.usage.input_tokens,
        "output_tokens": reply.usage.output_tokens,
        "total_tokens": reply.usage.input_tokens + reply.usage.output_tokens,
        "input_tokens_details": {
            "cached_tokens": reply.usage.cache_read_tokens,
            "cache_write_tokens": reply.usage.cache_write_tokens,
        },
        "output_tokens_details": {"reasoning_tokens": 0},
    }
    whole = head | {"status": "completed", "output": output, "usage": usage}
    events.append({"type": "response.completed", "response": whole})
    return whole, [event | {"sequence_number": number} for number, event in enumerate(events)]


def anthropic(reply, model="model"):
    head = {"id": "msg_1", "type": "message", "role": "assistant", "model": model, "stop_sequence": None}
    stop = {"stop_reason": "tool_use" if reply.calls else "end_turn"}
    usage = {
        "input_tokens": _fresh(reply.usage),
        "output_tokens": reply.usage.output_tokens,
        "cache_read_input_tokens": reply.usage.cache_read_tokens,
        "cache_creation_input_tokens": reply.usage.cache_write_tokens,
    }
    opening = head | {"content": [], "stop_reason": None, "usage": usage | {"output_tokens": 1}}
    events = [{"type": "message_start", "message": opening}, {"type": "ping"}]
    content = []

    def add(block, empty, deltas):
        place = {"index": len(content)}
        events.append({"type": "content_block_start", "content_block": block | empty, **place})
        events.extend({"type": "content_block_delta", "delta": delta, **place} for delta in deltas)
        events.append({"type": "content_block_stop", **place})
        content.append(block)

    if reply.text:
        deltas = [{"type": "text_delta", "text": piece} for piece in _pieces(reply.text)]
        add({"type": "text", "text": reply.text}, {"text": ""}, deltas)
    for call in reply.calls:
        block = {"type": "tool_use", "id": call.id, "name": call.name, "input": json.loads(call.arguments)}
        deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in _pieces(call.arguments)]
        add(block, {"input": {}}, deltas)
    counts = {"output_tokens": reply.usage.output_tokens}
    events += [{"type": "message_delta", "delta": stop, "usage": counts}, {"type": "message_stop"}]
    return head | stop | {"content": content, "usage": usage}, events


def interactions(reply, model="model"):
    head = {"id": "int_1", "model": model, "status": "requires_action" if reply.calls else "completed"}
    head["usage"] = {
        "total_input_tokens": reply.usage.input_tokens,
        "total_output_tokens": reply.usage.output_tokens,
        "total_cached_tokens": reply.usage.cache_read_tokens,
    }
    events = [{"event_type": "interaction.created", "interaction": {"id": "int_1", "status": "in_progress"}}]
    steps = []

    def add(step, empty, deltas):
        place = {"index": len(steps)}
        events.append({"event_type": "step.start", "step": step | empty, **place})
        events.extend({"event_type": "step.delta", "delta": delta, **place} for delta in deltas)
        events.append({"event_type": "step.stop", **place})
        steps.append(step)

    if reply.text:
        deltas = [{"type": "text", "text": piece} for piece in _pieces(reply.text)]
        add(
            {"type": "model_output", "content": [{"type": "text", "text": reply.text}]},
            {"content": []},
            deltas,
        )
    for call in reply.calls:
        step = {"type": "function_call", "id": call.id, "name": call.name}
        deltas = [{"type": "arguments_delta", "arguments": piece} for piece in _pieces(call.arguments)]
        add(step | {"arguments": json.loads(call.arguments)}, {"arguments": {}}, deltas)
    return head | {"steps": steps}, [*events, {"event_type": "interaction.completed", "interaction": head}]


def gemini(reply, model="model"):
    usage = {
        "promptTokenCount": reply.usage.input_tokens,
        "candidatesTokenCount": reply.usage.output_tokens,
        "cachedContentTokenCount": reply.usage.cache_read_tokens,
    }

    def body(parts, **fields):
        candidate = {"content": {"role": "model", "parts": parts}, "index": 0, **fields}
        return {"candidates": [candidate], "modelVersion": model}

    calls = [
        {"functionCall": {"name": call.name, "args": json.loads(call.arguments), "id": call.id or None}}
        for call in reply.calls
    ]
    events = [body([{"text": piece}]) for piece in _pieces(reply.text)]
    events.append(body(calls or [{"text": ""}], finishReason="STOP") | {"usageMetadata": usage})
    text = [{"text": reply.text}] if reply.text else []
    return body(text + calls, finishReason="STOP") | {"usageMetadata": usage}, events


def bedrock(reply, model="model"):
    stop = {"stopReason": "tool_use" if reply.calls else "end_turn"}
    usage = {
        "inputTokens": _fresh(reply.usage),
        "outputTokens": reply.usage.output_tokens,
        "totalTokens": reply.usage.input_tokens + reply.usage.output_tokens,
        "cacheReadInputTokens": reply.usage.cache_read_tokens,
        "cacheWriteInputTokens": reply.usage.cache_write_tokens,
    }
    metadata = {"usage": usage, "metrics": {"latencyMs": 1}}
    events = [{"messageStart": {"role": "assistant"}}]
    content = []

    def add(block, start, deltas):
        place = {"contentBlockIndex": len(content)}
        if start:
            events.append({"contentBlockStart": {"start": start, **place}})
        events.extend({"contentBlockDelta": {"delta": delta, **place}} for delta in deltas)
        events.append({"contentBlockStop": place})
        content.append(block)

    if reply.text:
        add({"text": reply.text}, None, [{"text": piece} for piece in _pieces(reply.text)])
    for call in reply.calls:
        named = {"toolUseId": call.id, "name": call.name}
        deltas = [{"toolUse": {"input": piece}} for piece in _pieces(call.arguments)]
        add({"toolUse": named | {"input": json.loads(call.arguments)}}, {"toolUse": named}, deltas)
    events += [{"messageStop": stop}, {"metadata": metadata}]
    return {"output": {"message": {"role": "assistant", "content": content}}} | stop | metadata, events


def server_sent(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n".encode()


def aws_message(event):
    """One message of an AWS event stream. An event of Anthropic's goes in a chunk, as Bedrock sends it."""
    if "type" in event:
        event = {"chunk": {"bytes": base64.b64encode(json.dumps(event).encode()).decode()}}
    [(kind, payload)] = event.items()
    fields = {":event-type": kind, ":content-type": "application/json", ":message-type": "event"}
    headers = b"".join(
        bytes([len(name)]) + name.encode() + struct.pack(">BH", 7, len(value)) + value.encode()
        for name, value in fields.items()
    )
    data = json.dumps(payload).encode()
    prelude = struct.pack(">II", 16 + len(headers) + len(data), len(headers))
    message = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + data
    return message + struct.pack(">I", zlib.crc32(message))
