"""Finds one text in a request. These functions are copied into each test, so that it needs no inner module.

A place is a part and a key: `result` or `arguments` with a call's id, `definition` with a tool's name, or a
role with a message's index.
"""

from msgspec.structs import replace

from headroom_probes.records import Request


def with_text(request: Request, place: tuple[str, str], text: str) -> Request:
    """The request with this text in that place."""
    part, key = place
    if part == "definition":
        tools = (replace(tool, definition=text) if tool.name == key else tool for tool in request.tools or ())
        return replace(request, tools=tuple(tools))
    messages = list(request.messages)
    if part == "arguments":
        at = max(at for at, each in enumerate(messages) if key in [call.id for call in each.calls])
        calls = (replace(call, arguments=text) if call.id == key else call for call in messages[at].calls)
        messages[at] = replace(messages[at], calls=tuple(calls))
        return replace(request, messages=tuple(messages))
    results = (at for at, each in enumerate(messages) if each.role == "tool" and each.call_id == key)
    return request.with_results({max(results) if part == "result" else int(key): text})


def text_in(answer: Request, place: tuple[str, str], request: Request) -> str:
    """What a compressor's answer to `request` has in that place. Empty if it was removed."""
    part, key = place
    if part == "definition":
        texts = [tool.definition for tool in answer.tools or () if tool.name == key]
    elif part == "arguments":
        texts = [call.arguments for each in answer.messages for call in each.calls if call.id == key]
    elif part == "result":
        texts = [each.text for each in answer.messages if each.role == "tool" and each.call_id == key]
    else:
        before = {at: each.text for at, each in enumerate(request.messages) if each.role == part}
        after = [each.text for each in answer.messages if each.role == part]
        if len(before) == len(after):
            return after[list(before).index(int(key))]
        # Messages have no ids, so it is whatever is not a copy of another one.
        original = before.pop(int(key))
        new = [text for text in after if text not in before.values()]
        return original if original in after else "\n".join(new)
    return texts[-1] if texts else ""
