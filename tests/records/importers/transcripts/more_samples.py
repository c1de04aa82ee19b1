"""The two turns of `samples.py` as the other clients write them, and pieces to build more from."""

import json

from tests.records.importers.transcripts.samples import LOG

ANSWER = "See /srv/out/part-30.csv"
WHEN, SECONDS = "2026-03-04T09:00:00.000Z", 1772614800
"""Each sample's first reply is at this time, and counts 100 tokens of input, 60 of them cached."""


def text(words):
    return {"type": "text", "text": words}


def opencode_user(id, *parts):
    return {"info": {"id": id, "role": "user"}, "parts": list(parts)}


def opencode_reply(id, *parts, at=0, **info):
    tokens = {"input": 40, "output": 5, "reasoning": 2, "cache": {"read": 60, "write": 0}}
    fields = {
        "role": "assistant",
        "modelID": "m",
        "time": {"created": (SECONDS + at) * 1000},
        "tokens": tokens,
    }
    return {"info": {"id": id, **fields, **info}, "parts": [{"type": "step-start"}, *parts]}


def opencode_tool(id, output, **state):
    state = {"status": "completed", "input": {}, "output": output} | state
    return {"type": "tool", "tool": "bash", "callID": id, "state": state}


def opencode(output=LOG, *more):
    messages = [
        opencode_user("1", text("go")),
        opencode_reply("2", opencode_tool("a", output)),
        opencode_reply("3", text(ANSWER), at=1),
    ]
    return {"info": {"id": "ses_1", "version": "1.2.3"}, "messages": [*messages, *more]}


def pi_entry(id, parent, kind="message", **fields):
    return {"type": kind, "id": id, "parentId": parent, "timestamp": WHEN, **fields}


def pi_says(id, parent, role, words, **fields):
    return pi_entry(id, parent, message={"role": role, "content": [text(words)], **fields})


def pi(output=LOG):
    call = {"type": "toolCall", "id": "a", "name": "bash", "arguments": {}}
    usage = {"input": 40, "output": 7, "cacheRead": 60, "cacheWrite": 0}
    return [
        {"type": "session", "version": 3, "id": "s", "cwd": "/srv"},
        pi_says("1", None, "user", "go"),
        pi_entry("2", "1", message={"role": "assistant", "content": [call], "model": "m", "usage": usage}),
        pi_says("3", "2", "toolResult", output, toolCallId="a"),
        pi_says("4", "3", "assistant", ANSWER),
    ]


def copilot_event(kind, agent=None, **data):
    return {"type": kind, "data": data, "timestamp": WHEN} | ({"agentId": agent} if agent else {})


def copilot(output=LOG):
    call = {"toolCallId": "a", "name": "bash", "arguments": {"prompt": "look"}}
    return [
        copilot_event("session.start", sessionId="s", copilotVersion="1.2.3", selectedModel="m"),
        copilot_event("user.message", content="as typed", transformedContent="go"),
        copilot_event("assistant.message", content="", toolRequests=[call]),
        copilot_event(
            "tool.execution_complete", toolCallId="a", result={"content": output, "detailedContent": "x"}
        ),
        copilot_event("assistant.message", content=ANSWER),
        copilot_event("assistant.turn_end"),
    ]


def atif(output=LOG, *more):
    reply = {
        "source": "agent",
        "timestamp": WHEN,
        "message": "",
        "tool_calls": [{"tool_call_id": "a", "function_name": "bash", "arguments": {}}],
        "observation": {"results": [{"source_call_id": "a", "content": output}]},
        "metrics": {"prompt_tokens": 100, "completion_tokens": 7, "cached_tokens": 60},
    }
    return {
        "schema_version": "ATIF-v1.7",
        "session_id": "s",
        "agent": {"name": "terminus", "version": "1.2.3", "model_name": "m"},
        "steps": [{"source": "user", "message": "go"}, reply, {"source": "agent", "message": ANSWER}, *more],
    }


def openhands_action(id, kind, source="agent", calls=(), **arguments):
    event = {"id": id, "timestamp": WHEN, "source": source, "action": kind, "args": arguments}
    if not calls:
        return event
    listed = [{"id": call, "function": {"name": "bash", "arguments": "{}"}} for call in calls]
    usage = {"prompt_tokens": 100, "completion_tokens": 7, "prompt_tokens_details": {"cached_tokens": 60}}
    response = {
        "id": calls[0],
        "model": "m",
        "choices": [{"message": {"tool_calls": listed}}],
        "usage": usage,
    }
    return event | {"tool_call_metadata": {"model_response": response}}


def openhands_observation(id, kind, call, content, **extras):
    event = {"id": id, "timestamp": WHEN, "source": "agent", "observation": kind, "content": content}
    return event | {"extras": extras, "tool_call_metadata": {"tool_call_id": call}}


def openhands(output=LOG):
    return [
        openhands_action(0, "message", "user", content="go"),
        openhands_action(1, "run", calls=["a"]),
        openhands_observation(2, "run", "a", output),
        openhands_action(3, "message", content=ANSWER),
    ]


def sdk_event(id, kind, **fields):
    return {"kind": kind, "id": id, "source": "agent", "timestamp": WHEN, **fields}


def sdk_says(id, role, words, **fields):
    return sdk_event(id, "MessageEvent", llm_message={"role": role, "content": [text(words)]}, **fields)


def sdk_action(id, call, response):
    fields = {"id": call, "name": "terminal", "arguments": "{}"}
    return sdk_event(id, "ActionEvent", tool_call_id=call, tool_call=fields, llm_response_id=response)


def sdk_observation(id, call, output, **fields):
    observation = {"kind": "TerminalObservation", "content": [text(output)], **fields}
    return sdk_event(id, "ObservationEvent", tool_call_id=call, observation=observation)


def openhands_sdk(output=LOG):
    return [
        sdk_says("1", "user", "go"),
        sdk_action("2", "a", "r1"),
        sdk_observation("3", "a", output),
        sdk_says("4", "assistant", ANSWER),
    ]


def genai_spans(output=LOG):
    """Each span's attributes, in the conventions' present form."""
    messages = [
        {"role": "user", "parts": [{"type": "text", "content": "go"}]},
        {"role": "assistant", "parts": [{"type": "tool_call", "id": "a", "name": "bash", "arguments": {}}]},
        {"role": "tool", "parts": [{"type": "tool_call_response", "id": "a", "response": output}]},
        {"role": "assistant", "parts": [{"type": "text", "content": ANSWER}]},
    ]
    return [
        {
            "gen_ai.operation.name": "chat",
            "gen_ai.request.model": "m",
            "gen_ai.input.messages": json.dumps(messages[:end], ensure_ascii=False),
            "gen_ai.output.messages": json.dumps([messages[end]]),
            "gen_ai.usage.input_tokens": 100,
            "gen_ai.usage.output_tokens": 7,
            "gen_ai.usage.cache_read.input_tokens": 60,
        }
        for end in (1, 3)
    ]


def otlp_attributes(fields):
    kinds = {int: "intValue", str: "stringValue"}
    return [{"key": key, "value": {kinds[type(value)]: str(value)}} for key, value in fields.items()]


def otlp(spans, parents=None, events=()):
    listed = [
        {
            "traceId": "t",
            "spanId": str(at),
            "parentSpanId": (parents or {}).get(at, ""),
            "startTimeUnixNano": str((SECONDS + at) * 10**9),
            "attributes": otlp_attributes(fields),
            "events": [{"name": name, "attributes": otlp_attributes(body)} for name, body in events],
        }
        for at, fields in enumerate(spans)
    ]
    resource = {"attributes": otlp_attributes({"service.name": "shop"})}
    return {"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": listed[::-1]}]}]}


def jaeger(output=LOG):
    """With the attributes that OpenLLMetry numbers."""
    first = {"prompt.0.role": "user", "prompt.0.content": "go", "request.model": "m"}
    first |= {"usage.prompt_tokens": 100, "usage.completion_tokens": 7, "usage.cache_read_input_tokens": 60}
    call = {"role": "assistant", "tool_calls.0.id": "a", "tool_calls.0.name": "bash"}
    second = first | {f"prompt.1.{key}": value for key, value in call.items()}
    second |= {"prompt.2.role": "tool", "prompt.2.tool_call_id": "a", "prompt.2.content": output}
    second |= {"completion.0.content": ANSWER}
    first |= {f"completion.0.{key}": value for key, value in call.items()}
    spans = [
        {
            "spanID": str(at),
            "processID": "p",
            "startTime": (SECONDS + at) * 10**6,
            "tags": [{"key": f"gen_ai.{key}", "value": value} for key, value in fields.items()],
        }
        for at, fields in enumerate((first, second))
    ]
    return {"data": [{"traceID": "t", "spans": spans, "processes": {"p": {"serviceName": "shop"}}}]}


def cline(output=LOG, environment="<environment_details>x</environment_details>"):
    command = "<execute_command>\n<command>ls</command>\n</execute_command>"
    return [
        {"role": "user", "content": [text("go"), text(environment)]},
        {"role": "assistant", "content": [text(f"Looking.\n\n{command}")]},
        {
            "role": "user",
            "content": [text("[execute_command for 'ls'] Result:"), text(output), text(environment)],
        },
        {"role": "assistant", "content": [text(ANSWER)]},
    ]


def cline_says(role, *content, **fields):
    return {"role": role, "content": [text(c) if isinstance(c, str) else c for c in content], **fields}


def cline_call(id, content, name="run_commands", **fields):
    use = {"type": "tool_use", "id": id, "name": name, "input": {}}
    result = {"type": "tool_result", "tool_use_id": id, "name": name, "content": content}
    return [cline_says("assistant", use, **fields), cline_says("user", result, id=f"result-{id}")]


def cline_session(*messages, version="3.0.76"):
    head = {"version": 1, "updated_at": WHEN, "agent": "lead", "sessionId": "s"}
    prompt = cline_says("user", '<user_input mode="act">go</user_input>')
    return head | {"origin": {"source": "cli", "version": version}, "messages": [prompt, *messages]}


MORE_FORMATS = {
    "cline-3": lambda output=LOG: cline_session(*cline_call("a", output), cline_says("assistant", ANSWER)),
    "opencode": opencode,
    "pi": pi,
    "copilot-cli": copilot,
    "atif": atif,
    "openhands": openhands,
    "openhands-sdk": openhands_sdk,
    "otlp": lambda output=LOG: otlp(genai_spans(output)),
    "jaeger": jaeger,
}
