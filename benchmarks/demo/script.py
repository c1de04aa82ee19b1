"""The demo's agent and its model. They follow a script, but speak OpenAI's chat protocol over HTTP."""

import json
from collections.abc import Callable

import httpx

from headroom_probes.benchmarks.demo import tools
from headroom_probes.records.protocols.bodies import Object

TASK = "Checkout has been slow since this morning's deploy, and its tests fail. Find out why."

MODEL = "gpt-5"
"""No model is called. The name gives the requests a price."""

_ANSWER = "The last checkout deploy misnames its pool size setting, so the default applies."
# In order: the tool, its argument, and what it gives back.
_STEPS: tuple[tuple[str, str, Callable[[], str]], ...] = (
    ("list_deployments", "production", tools.deployments),
    ("run_tests", "tests/", tools.failing_tests),
    ("read_log", tools.commit("checkout", 11), tools.service_log),
    ("search_code", "pool_size", tools.search_hits),
    ("read_file", "deploy/production/checkout.yaml", tools.settings),
)
_SCHEMA = {"type": "object", "properties": {"target": {"type": "string"}}, "required": ["target"]}


def run_agent(client: httpx.Client, base_url: str) -> None:
    """Ask, run the tools that the model calls, and ask again, until it answers."""
    outputs = {name: output for name, _, output in _STEPS}
    offered = [{"type": "function", "function": {"name": name, "parameters": _SCHEMA}} for name in outputs]
    messages: list[Object] = [{"role": "user", "content": TASK}]
    while True:
        body = {"model": MODEL, "messages": messages, "tools": offered}
        response = client.post(f"{base_url}/v1/chat/completions", json=body).raise_for_status()
        messages.append(message := response.json()["choices"][0]["message"])
        if not message.get("tool_calls"):
            return
        for call in message["tool_calls"]:
            name = call["function"]["name"]
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": outputs[name]()})


def model_reply(body: Object) -> Object:
    step = sum(message["role"] == "tool" for message in body["messages"])
    if step < len(_STEPS):
        name, target, _ = _STEPS[step]
        message = _call(f"call_{step + 1}", name, {"target": target})
    else:
        message = {"role": "assistant", "content": _ANSWER}
    return {
        "object": "chat.completion",
        "model": body["model"],
        "choices": [{"index": 0, "message": message}],
    }


def _call(id: str, name: str, arguments: Object) -> Object:
    call = {"id": id, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
    return {"role": "assistant", "content": None, "tool_calls": [call]}
