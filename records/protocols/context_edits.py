"""What Anthropic says that it did to a conversation: a summary in its place, or old parts cleared."""

import msgspec

from headroom_probes.records.model import ContextEdit, Request
from headroom_probes.records.protocols.bodies import Object, count, mapping, objects, string


def applied_edits(whole: Object) -> tuple[ContextEdit, ...]:
    """The clearings that a reply reports."""
    return tuple(
        ContextEdit(
            _kind(edit),
            tokens=count(edit.get("cleared_input_tokens")),
            count=count(edit.get("cleared_tool_uses") or edit.get("cleared_thinking_turns")),
        )
        for edit in objects(mapping(whole.get("context_management")).get("applied_edits"))
    )


def with_cleared_calls(edit: ContextEdit, body: Object, request: Request) -> ContextEdit:
    """Names the calls that were cleared. A reply only counts them: they are the oldest not excluded."""
    rules = objects(mapping(body.get("context_management")).get("edits"))
    rule = next((rule for rule in rules if _kind(rule) == "clear_tool_uses"), {})
    excluded = rule["exclude_tools"] if isinstance(rule.get("exclude_tools"), list) else []
    # The provider ignores what stands before the last summary.
    start = max((index for index, message in enumerate(request.messages) if message.compaction), default=0)
    calls = [call.id for m in request.messages[start:] for call in m.calls if call.name not in excluded]
    if edit.kind != "clear_tool_uses" or edit.count > len(calls):
        return edit
    return msgspec.structs.replace(edit, call_ids=tuple(calls[: edit.count]))


def _kind(edit: Object) -> str:
    """`clear_thinking` for `clear_thinking_20251015`."""
    return string(edit.get("type")).rstrip("0123456789").removesuffix("_")[:40]
