"""An agent on each provider's own client. It keeps each reply as the client gave it, and sends it back."""

import json

from tests.recorder.clients import KEY, SCHEMA


class Agent:
    def __init__(self, url, model, stream, task, timeout=30):
        self.url, self.model, self.stream, self.timeout = url, model, stream, timeout
        self.history = [self.user(task)]

    def user(self, text):
        return {"role": "user", "content": text}

    def run(self, *results):
        """Answers one call with each result, and gives the text of every reply."""
        return [self.turn(result) for result in results]

    def turn(self, result):
        text, calls = self.ask()
        assert [name for _, name in calls] == ([] if result is None else ["run"])
        self.history += [self.result(id, result) for id, _ in calls] or [self.user("Go on.")]
        return text


class Chat(Agent):
    def ask(self):
        import openai

        tools = [{"type": "function", "function": {"name": "run", "parameters": SCHEMA}}]
        options = {"model": self.model, "tools": tools, "messages": self.history}
        with openai.OpenAI(
            base_url=f"{self.url}/v1", api_key=KEY, max_retries=0, timeout=self.timeout
        ) as client:
            if self.stream:
                with client.chat.completions.stream(**options) as events:
                    message = events.get_final_completion().choices[0].message
            else:
                message = client.chat.completions.create(**options).choices[0].message
        assert message.role == "assistant"
        self.history.append(message.model_dump(exclude_none=True))
        return message.content or "", [(call.id, call.function.name) for call in message.tool_calls or ()]

    def result(self, id, text):
        return {"role": "tool", "tool_call_id": id, "content": text}


class Responses(Agent):
    def ask(self):
        import openai

        tools = [{"type": "function", "name": "run", "parameters": SCHEMA}]
        options = {"model": self.model, "tools": tools, "input": self.history}
        with openai.OpenAI(
            base_url=f"{self.url}/v1", api_key=KEY, max_retries=0, timeout=self.timeout
        ) as client:
            if self.stream:
                with client.responses.stream(**options) as events:
                    numbers = [event.sequence_number for event in events]
                    assert numbers == list(range(len(numbers)))
                    response = events.get_final_response()
            else:
                response = client.responses.create(**options)
        self.history += [item.model_dump(exclude_none=True) for item in response.output]
        calls = [(item.call_id, item.name) for item in response.output if item.type == "function_call"]
        return response.output_text, calls

    def result(self, id, text):
        return {"type": "function_call_output", "call_id": id, "output": text}


class Messages(Agent):
    def client(self):
        import anthropic

        return anthropic.Anthropic(base_url=self.url, api_key=KEY, max_retries=0, timeout=self.timeout)

    def ask(self):
        tools = [{"name": "run", "input_schema": SCHEMA}]
        options = {"model": self.model, "max_tokens": 100, "tools": tools, "messages": self.history}
        with self.client() as client:
            if self.stream:
                with client.messages.stream(**options) as events:
                    blocks = events.get_final_message().content
            else:
                blocks = client.messages.create(**options).content
        self.history.append({"role": "assistant", "content": blocks})
        text = "".join(block.text for block in blocks if block.type == "text")
        return text, [(block.id, block.name) for block in blocks if block.type == "tool_use"]

    def result(self, id, text):
        return {"role": "user", "content": [{"type": "tool_result", "tool_use_id": id, "content": text}]}


class MessagesOnBedrock(Messages):
    def client(self):
        import anthropic

        options = {"api_key": KEY, "aws_region": "us-east-1", "max_retries": 0, "timeout": self.timeout}
        return anthropic.AnthropicBedrock(base_url=self.url, **options)


class Gemini(Agent):
    def user(self, text):
        return {"role": "user", "parts": [{"text": text}]}

    def ask(self):
        from google import genai

        config = {"tools": [{"function_declarations": [{"name": "run", "parameters_json_schema": SCHEMA}]}]}
        http = {"base_url": self.url, "timeout": int(self.timeout * 1000)}
        with genai.Client(api_key=KEY, http_options=http) as client:
            generate = (
                client.models.generate_content_stream if self.stream else client.models.generate_content
            )
            seen = generate(model=self.model, contents=self.history, config=config)
            # As the client's own chat does, this keeps each piece of a stream as a content of its own.
            said = [chunk.candidates[0].content for chunk in (seen if self.stream else [seen])]
        self.history += said
        parts = [part for content in said for part in content.parts]
        calls = [(part.function_call.id, part.function_call.name) for part in parts if part.function_call]
        return "".join(part.text or "" for part in parts), calls

    def result(self, id, text):
        response = {"id": id, "name": "run", "response": {"output": text}}
        return {"role": "user", "parts": [{"function_response": response}]}


class Converse(Agent):
    def user(self, text):
        return {"role": "user", "content": [{"text": text}]}

    def ask(self):
        import boto3
        import botocore.config

        tools = {"tools": [{"toolSpec": {"name": "run", "inputSchema": {"json": SCHEMA}}}]}
        options = {"modelId": self.model, "toolConfig": tools, "messages": self.history}
        config = botocore.config.Config(
            signature_version=botocore.UNSIGNED, read_timeout=self.timeout, retries={"total_max_attempts": 1}
        )
        client = boto3.client(
            "bedrock-runtime", endpoint_url=self.url, config=config, region_name="us-east-1"
        )
        if self.stream:
            blocks = _converse_blocks(client.converse_stream(**options)["stream"])
        else:
            blocks = client.converse(**options)["output"]["message"]["content"]
        self.history.append({"role": "assistant", "content": blocks})
        calls = [block["toolUse"] for block in blocks if "toolUse" in block]
        return "".join(block.get("text", "") for block in blocks), [
            (c["toolUseId"], c["name"]) for c in calls
        ]

    def result(self, id, text):
        return {"role": "user", "content": [{"toolResult": {"toolUseId": id, "content": [{"text": text}]}}]}


def _converse_blocks(events):
    """boto3 has no helper that adds a stream up."""
    blocks = {}
    for event in events:
        if start := event.get("contentBlockStart"):
            blocks[start["contentBlockIndex"]] = {"toolUse": start["start"]["toolUse"] | {"input": ""}}
        elif change := event.get("contentBlockDelta"):
            block, delta = blocks.setdefault(change["contentBlockIndex"], {}), change["delta"]
            if "toolUse" in delta:
                block["toolUse"]["input"] += delta["toolUse"]["input"]
            elif "text" in delta:
                block["text"] = block.get("text", "") + delta["text"]
            else:
                block.setdefault("reasoningContent", {"reasoningText": {}})["reasoningText"] |= delta[
                    "reasoningContent"
                ]
    for call in (block["toolUse"] for block in blocks.values() if "toolUse" in block):
        call["input"] = json.loads(call["input"])
    return list(blocks.values())
