"""SWE-agent's and mini-SWE-agent's messages, as ordinary chat messages.

Without function calling, both write a command in the reply's text and its output as the user's next message.
"""

import re

from headroom_probes.records.protocols.bodies import Object, objects, string

_FENCED_COMMAND = re.compile(r"```(?:bash|mswea_bash_command)[ \t]*\r?\n(.*?)\r?\n```", re.DOTALL)


def as_chat(message: Object, before: Object, after: Object) -> Object | None:
    """`message` in OpenAI's chat form, given its neighbours. None if the model never saw it."""
    if message.get("role") == "exit":
        return None
    if isinstance(ids := message.get("tool_call_ids"), list) and ids:
        return message | {"tool_call_id": ids[0]}
    if found := _action(message, after):
        thought, command = found
        call = {"function": {"name": "bash", "arguments": {"command": command}}}
        return {"role": "assistant", "content": thought, "tool_calls": [call]}
    if _action(before, message):
        return {"role": "tool", "content": message.get("content")}
    return message


def _action(reply: Object, answer: Object) -> tuple[str, str] | None:
    """The thought and the command in a reply, if `answer` is that command's output."""
    if reply.get("role") != "assistant" or reply.get("tool_calls") or answer.get("role") != "user":
        return None
    if "agent" in reply and string(reply.get("action")):
        return string(reply.get("thought")), reply["action"]
    if _text(answer).startswith("<returncode>") and (fence := _FENCED_COMMAND.search(text := _text(reply))):
        return (text[: fence.start()] + text[fence.end() :]).strip(), fence[1]
    return None


def _text(message: Object) -> str:
    content = message.get("content")
    return string(content) or "\n".join(string(part.get("text")) for part in objects(content))
