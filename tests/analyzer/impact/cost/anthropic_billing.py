"""A provider that bills by Anthropic's documented cache rules. It shares no code with the model of the bill.

The prompt is tools, then system, then messages, as blocks. A request writes an entry only at a block with
`cache_control`, and from each such block looks for an entry in at most 20 blocks. A prefix under the
model's minimum is not cached. Its tokenizer is not ours: a token for three bytes of a block's JSON.
"""

import hashlib
import json

MODEL = "claude-sonnet-4-5"
_MINIMUM, _LOOKBACK, _MOST_BREAKPOINTS = 1024, 20, 4
_DOLLARS_A_MILLION = {
    "input_tokens": 3,
    "cache_creation_input_tokens": 3.75,
    "cache_read_input_tokens": 0.3,
    "output_tokens": 15,
}


class BillingProvider:
    def __init__(self, write_reply):
        self.billed = 0.0
        self._write_reply, self._entries = write_reply, set()

    def __call__(self, body):
        content = self._write_reply(body)
        usage = self._input_usage(body) | {"output_tokens": len(json.dumps(content)) // 3}
        self.billed += sum(usage[key] * price for key, price in _DOLLARS_A_MILLION.items()) / 1e6
        return {"type": "message", "role": "assistant", "model": MODEL, "content": content, "usage": usage}

    def _input_usage(self, body):
        blocks = [*body["tools"], *body["system"]]
        blocks += [block | {"role": each["role"]} for each in body["messages"] for block in each["content"]]
        breakpoints = [index for index, block in enumerate(blocks) if "cache_control" in block]
        assert len(breakpoints) <= _MOST_BREAKPOINTS
        running, total, prefixes = hashlib.sha256(), 0, []
        for block in blocks:
            text = json.dumps({key: block[key] for key in sorted(block) if key != "cache_control"})
            running.update(text.encode())
            total += len(text) // 3
            prefixes.append((running.hexdigest(), total))
        searched = [each for at in breakpoints for each in prefixes[max(0, at + 1 - _LOOKBACK) : at + 1]]
        read = max((size for key, size in searched if key in self._entries), default=0)
        stored = [prefixes[at] for at in breakpoints if prefixes[at][1] >= _MINIMUM]
        self._entries.update(key for key, _ in stored)
        cached = max((size for _, size in stored), default=0)
        return {
            "input_tokens": total - cached,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": cached - read,
        }
