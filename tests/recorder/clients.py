"""One turn with each provider's own client. Each sends a tool result, and gives the text that came back."""

import pytest

KEY = "sk-key-that-must-never-be-stored"
TASK = "Fix it."
SCHEMA = {"type": "object", "properties": {}}


def chat(url, result, stream, **options):
    import openai

    call = {"id": "call_1", "type": "function", "function": {"name": "run", "arguments": "{}"}}
    with openai.OpenAI(base_url=f"{url}/v1", api_key=KEY, max_retries=0, **options) as client:
        seen = client.chat.completions.create(
            model="model-1",
            stream=stream,
            tools=[{"type": "function", "function": {"name": "run", "parameters": SCHEMA}}],
            messages=[
                {"role": "user", "content": TASK},
                {"role": "assistant", "tool_calls": [call]},
                {"role": "tool", "tool_call_id": "call_1", "content": result},
            ],
        )
        if stream:
            return "".join(choice.delta.content or "" for chunk in seen for choice in chunk.choices)
        return seen.choices[0].message.content


def responses_options(result):
    return {
        "model": "model-1",
        "tools": [{"type": "function", "name": "run", "parameters": SCHEMA}],
        "input": [
            {"role": "user", "content": TASK},
            {"type": "function_call", "call_id": "call_1", "name": "run", "arguments": "{}"},
            {"type": "function_call_output", "call_id": "call_1", "output": result},
        ],
    }


def responses(url, result, stream):
    import openai

    with openai.OpenAI(base_url=f"{url}/v1", api_key=KEY, max_retries=0) as client:
        if not stream:
            return client.responses.create(**responses_options(result)).output_text
        with client.responses.stream(**responses_options(result)) as events:
            return events.get_final_response().output_text


def messages(url, result, stream):
    import anthropic

    options = {
        "model": "model-1",
        "max_tokens": 100,
        "tools": [{"name": "run", "input_schema": SCHEMA}],
        "messages": [
            {"role": "user", "content": TASK},
            {
                "role": "assistant",
                "content": [{"type": "tool_use", "id": "call_1", "name": "run", "input": {}}],
            },
            {
                "role": "user",
                "content": [{"type": "tool_result", "tool_use_id": "call_1", "content": result}],
            },
        ],
    }
    with anthropic.Anthropic(base_url=url, api_key=KEY, max_retries=0) as client:
        if not stream:
            return client.messages.create(**options).content[0].text
        with client.messages.stream(**options) as events:
            return events.get_final_text()


def gemini(url, result, stream):
    from google import genai
    from google.genai import types

    # As Gemini's own calls are, this one has no id.
    contents = [
        types.UserContent(TASK),
        types.ModelContent([types.Part.from_function_call(name="run", args={})]),
        types.UserContent([types.Part.from_function_response(name="run", response={"output": result})]),
    ]
    declared = types.FunctionDeclaration(name="run", parameters_json_schema=SCHEMA)
    config = {"tools": [types.Tool(function_declarations=[declared])]}
    with genai.Client(api_key=KEY, http_options={"base_url": url}) as client:
        generate = client.models.generate_content_stream if stream else client.models.generate_content
        seen = generate(model="model-1", contents=contents, config=config)
        return "".join(chunk.text or "" for chunk in (seen if stream else [seen]))


def bedrock(url, result, stream, signed=False):
    import boto3
    import botocore.config

    options = {
        "modelId": "model-1",
        "toolConfig": {"tools": [{"toolSpec": {"name": "run", "inputSchema": {"json": SCHEMA}}}]},
        "messages": [
            {"role": "user", "content": [{"text": TASK}]},
            {
                "role": "assistant",
                "content": [{"toolUse": {"toolUseId": "call_1", "name": "run", "input": {}}}],
            },
            {
                "role": "user",
                "content": [{"toolResult": {"toolUseId": "call_1", "content": [{"text": result}]}}],
            },
        ],
    }
    keys = {"aws_access_key_id": KEY, "aws_secret_access_key": "secret", "region_name": "us-east-1"}
    config = botocore.config.Config(signature_version="v4" if signed else botocore.UNSIGNED)
    client = boto3.client("bedrock-runtime", endpoint_url=url, config=config, **keys)
    if not stream:
        return client.converse(**options)["output"]["message"]["content"][0]["text"]
    events = client.converse_stream(**options)["stream"]
    return "".join(event.get("contentBlockDelta", {}).get("delta", {}).get("text", "") for event in events)


every_client = pytest.mark.parametrize(
    ("ask", "protocol"),
    [
        (chat, "openai"),
        (responses, "openai-responses"),
        (messages, "anthropic"),
        pytest.param(gemini, "gemini", marks=pytest.mark.slow),
        pytest.param(bedrock, "bedrock", marks=pytest.mark.slow),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
streaming = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])


def results(request):
    return [message.text for message in request.messages if message.role == "tool"]
