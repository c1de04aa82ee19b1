"""A request's conversation as the list that stands on the wire, so that turns can be put in or taken out."""

import re
from collections.abc import Callable

from headroom_probes.records.protocols.bodies import Object, mapping, objects, string
from headroom_probes.records.protocols.protocol import Protocol

_LIST_KEYS = {
    "openai": "messages",
    "openai-responses": "input",
    "anthropic": "messages",
    "gemini": "contents",
    "bedrock": "messages",
}
_VOID_THINKING = re.compile(
    r"(?:messages\.(\d{1,9})\.content\.\d+: )?(?:Invalid `\w+` in `\w*thinking`|`thinking` or `red.*modified)"
)
_LONE_REASONING = re.compile(r"Item '([^']+)' of type 'reasoning' was provided without")


def can_be_edited(protocol: Protocol) -> bool:
    return protocol.name in _LIST_KEYS


def entries(protocol: Protocol, body: Object) -> list[Object]:
    found = (mapping(body.get("request")) or body).get(_LIST_KEYS[protocol.name])
    if isinstance(found, str):
        return [{"role": "user", "content": found}]
    return [found] if isinstance(found, dict) else objects(found)


def with_entries(protocol: Protocol, body: Object, new: list[Object]) -> Object:
    # Code Assist wraps Gemini's request.
    if inner := mapping(body.get("request")):
        return body | {"request": with_entries(protocol, inner, new)}
    return body | {_LIST_KEYS[protocol.name]: new}


def is_from_model(entry: Object) -> bool:
    if "role" in entry:
        return entry["role"] in ("assistant", "model")
    kind = string(entry.get("type"))
    # A tool that the provider runs can have an output item too.
    from_client = kind.endswith(("_output", "_response")) and entry.get("execution") != "server"
    return bool(kind) and (kind == "program_output" or not from_client)


def with_reply(protocol: Protocol, body: Object, whole: Object) -> list[Object]:
    """The body's entries, and then the reply as a later request holds it."""
    extended = entries(protocol, protocol.answered(body, whole, lambda name, arguments: ""))
    while extended and not is_from_model(extended[-1]):
        extended.pop()
    return extended


def without_thinking(entry: Object, is_unwanted: Callable[[str], bool]) -> Object | None:
    """The entry without the thinking blocks whose signature `is_unwanted`. None if it held nothing else."""
    if (signed := _signature(entry)) and is_unwanted(signed):
        return None
    blocks = objects(entry.get("content"))
    kept = [block for block in blocks if not ((signed := _signature(block)) and is_unwanted(signed))]
    if len(kept) == len(blocks):
        return entry
    return entry | {"content": kept} if kept else None


def signatures(entries: list[Object]) -> list[str]:
    blocks = (block for entry in entries for block in (entry, *objects(entry.get("content"))))
    return [signed for block in blocks if (signed := _signature(block))]


def refused_thinking(entries: list[Object], error: str, *, is_repeat: bool) -> list[str]:
    """The signatures of the thinking that has to go, if that is why the provider refused these entries."""
    if lone := _LONE_REASONING.search(error):
        return [signed for signed in signatures(entries) if signed == lone[1]]
    if void := _VOID_THINKING.search(error):
        # Thinking before the block that is named should still be valid.
        return signatures(entries[0 if is_repeat else int(void[1] or 0) :]) or signatures(entries)
    return []


def _signature(block: Object) -> str:
    """What ties a block of thinking to its place in the conversation. Empty for any other block."""
    if block.get("type") == "reasoning":
        return string(block.get("id"))
    if block.get("type") in ("thinking", "redacted_thinking"):
        return string(block.get("signature") or block.get("data"))
    reasoning = mapping(block.get("reasoningContent"))
    return string(
        mapping(reasoning.get("reasoningText")).get("signature") or reasoning.get("redactedContent")
    )
