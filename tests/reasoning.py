"""What reasoning models add to a reply, and refuse when it does not come back as they want it.

The model's name turns each rule on, as in `tests.chat_refusals`.
No hosted provider was asked: each rule names its source.
"""

import hashlib
import json
from itertools import pairwise

CLAUDE, GEMINI, DEEPSEEK = "claude-fable-5-1", "gemini-3-pro", "deepseek-v4-pro"
GPT = "gpt-reasoning"
THOUGHT = "Hmm, let me think."
_SIGNED = "c2lnbmVk"


def refusal(protocol, model, body):
    """The provider's reason to refuse a request, or None."""
    if model.endswith(CLAUDE):
        return _unbound_thinking(protocol, body)
    if model == GEMINI and protocol == "gemini":
        return _unsigned_call(body["contents"])
    if model == GPT:
        return _lone_reasoning(body["input"])
    if model != DEEPSEEK:
        return None
    said = [message for message in body["messages"] if message.get("tool_calls")]
    # api-docs.deepseek.com/guides/thinking_mode, as quoted in github.com/FellouAI/eko/issues/281
    if not all(message.get("reasoning_content") == THOUGHT for message in said):
        return "The reasoning_content in the thinking mode must be passed back to the API."
    return None


def _unbound_thinking(protocol, body):
    """A thinking block is void if the system prompt, the tools or an earlier message has changed.

    Sources: the SDK's `beta_thinking_block_binding_param.py`, and
    platform.claude.com/docs/build-with-claude/preserved-thinking/prefix-checks. The message is the one in
    github.com/anomalyco/opencode/issues/48637.
    """
    for at, message in enumerate(body["messages"]):
        for index, block in enumerate(message["content"] if isinstance(message["content"], list) else ()):
            signed = block.get("reasoningContent", {}).get("reasoningText", block).get("signature")
            if signed is not None and (index or signed != _binding(body, at)):
                return (
                    f"messages.{at}.content.{index}: Invalid `signature` in `thinking` block. "
                    "The block is bound to a different conversation."
                )
    return None


def _binding(body, end):
    def meaning(value):
        if isinstance(value, dict):
            if isinstance(value.get("content"), str):
                value = value | {"content": [{"type": "text", "text": value["content"]}]}
            return {
                key: meaning(item)
                for key, item in value.items()
                if item is not None and key != "cache_control"
            }
        return list(map(meaning, value)) if isinstance(value, list) else value

    prefix = [body.get("system"), body.get("tools"), body.get("toolConfig"), body["messages"][:end]]
    return hashlib.sha256(json.dumps(meaning(prefix), sort_keys=True).encode()).hexdigest()


def _lone_reasoning(items):
    """Reasoning needs the item that came after it: github.com/continuedev/continue/issues/8933"""
    for item, following in pairwise([*items, {}]):
        if item.get("type") == "reasoning" and item["id"] != f"rs_{following.get('id')}":
            return (
                f"Item '{item['id']}' of type 'reasoning' was provided without its required following item."
            )
    return None


def _unsigned_call(contents):
    """The first call of each step needs its signature: ai.google.dev/gemini-api/docs/thought-signatures"""
    for content in contents:
        calls = [part for part in content["parts"] if "functionCall" in part]
        if calls and calls[0].get("thoughtSignature") != _SIGNED:
            return "Function call is missing a thought_signature in functionCall parts."
    return None


def add_reasoning(protocol, model, body, whole, events):
    """Puts the model's reasoning into both forms of a reply from `tests.wire`."""
    if model.endswith(CLAUDE):
        add = _add_thinking if protocol == "anthropic" else _add_reasoning_content
        add(_binding(body, len(body["messages"])), whole, events)
    elif model == GEMINI and protocol == "gemini":
        for form in (whole, events[-1]):
            calls = [part for part in form["candidates"][0]["content"]["parts"] if "functionCall" in part]
            for call in calls[:1]:
                call["thoughtSignature"] = _SIGNED
    elif model == GEMINI:
        deltas = [choice["delta"] for event in events for choice in event["choices"]]
        for form in (whole["choices"][0]["message"], next((d for d in deltas if "tool_calls" in d), {})):
            for call in form.get("tool_calls", ())[:1]:
                call["extra_content"] = {"google": {"thought_signature": _SIGNED}}
    elif model == GPT:
        _add_reasoning_item(whole, events)
    elif model == DEEPSEEK:
        whole["choices"][0]["message"]["reasoning_content"] = THOUGHT
        deltas = [{"reasoning_content": piece} for piece in (THOUGHT[:4], THOUGHT[4:])]
        events[1:1] = [events[0] | {"choices": [{"index": 0, "delta": delta}]} for delta in deltas]


def _add_reasoning_item(whole, events):
    item = {
        "type": "reasoning",
        "id": f"rs_{whole['output'][0]['id']}",
        "summary": [],
        "encrypted_content": "x",
    }
    whole["output"].insert(0, item)
    for event in events:
        if "output_index" in event:
            event["output_index"] += 1
    events[1:1] = [
        {"type": f"response.output_item.{step}", "output_index": 0, "item": item}
        for step in ("added", "done")
    ]
    for number, event in enumerate(events):
        event["sequence_number"] = number


def _add_thinking(signature, whole, events):
    block = {"type": "thinking", "thinking": THOUGHT, "signature": signature}
    whole["content"].insert(0, block)
    for event in events:
        if "index" in event:
            event["index"] += 1
    deltas = [
        {"type": "thinking_delta", "thinking": THOUGHT},
        {"type": "signature_delta", "signature": signature},
    ]
    events[1:1] = [
        {
            "type": "content_block_start",
            "index": 0,
            "content_block": block | {"thinking": "", "signature": ""},
        },
        *({"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas),
        {"type": "content_block_stop", "index": 0},
    ]


def _add_reasoning_content(signature, whole, events):
    block = {"reasoningContent": {"reasoningText": {"text": THOUGHT, "signature": signature}}}
    whole["output"]["message"]["content"].insert(0, block)
    for fields in (fields for event in events for fields in event.values() if "contentBlockIndex" in fields):
        fields["contentBlockIndex"] += 1
    deltas = [{"reasoningContent": piece} for piece in ({"text": THOUGHT}, {"signature": signature})]
    events[1:1] = [
        *({"contentBlockDelta": {"contentBlockIndex": 0, "delta": delta}} for delta in deltas),
        {"contentBlockStop": {"contentBlockIndex": 0}},
    ]
