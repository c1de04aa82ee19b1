"""A stand-in for Anthropic's context editing, `clear_tool_uses_20250919`, built from its documentation."""

from typing import Annotated

import msgspec
from msgspec.structs import replace

from headroom_probes.compressors.baselines import CLEARED, Passthrough
from headroom_probes.compressors.caches import TextCache
from headroom_probes.compressors.protocol import Compressed
from headroom_probes.records.model import Message, Request
from headroom_probes.records.text.tokens import estimate_tokens

type _Count = Annotated[int, msgspec.Meta(ge=0)]

_DEFAULT_TRIGGER = 100_000
_LABEL = "clear-tool-uses"


class Rule(msgspec.Struct, frozen=True):
    """The names and defaults are Anthropic's. Tool names are joined by `+`."""

    trigger: _Count | None = None
    """Input tokens."""
    trigger_tool_uses: _Count | None = None
    keep: _Count = 3
    clear_at_least: _Count = 0
    exclude_tools: str = ""
    clear_tool_inputs: bool | str = False

    def __post_init__(self) -> None:
        if self.trigger is not None and self.trigger_tool_uses is not None:
            raise ValueError("give trigger or trigger_tool_uses, not both")


class ClearToolUses(Passthrough):
    """In each request that passes the trigger, clears the results of all but the last `keep` tool uses."""

    def __init__(self, name: str, rule: Rule) -> None:
        self.name = name
        self._rule = rule
        self._counts: TextCache[str, int] = TextCache()

    def compress(self, request: Request, *, model: str = "") -> Compressed:
        rule = self._rule
        # The provider ignores what stands before the last summary.
        start = max((at for at, message in enumerate(request.messages) if message.compaction), default=0)
        messages = request.messages[start:]
        uses = sum(len(message.calls) for message in messages)
        if not self._is_triggered(messages, request, uses):
            return Compressed(request)
        cleared = self._cleared(messages, uses - rule.keep)
        if rule.clear_at_least and self._tokens(messages) - self._tokens(cleared) < rule.clear_at_least:
            return Compressed(request)
        pairs = zip(messages, cleared, strict=True)
        labels = {new.call_id: _LABEL for old, new in pairs if old.text != new.text}
        edited = replace(request, messages=request.messages[:start] + cleared)
        return Compressed(edited, (_LABEL,) if labels else (), labels)

    def _is_triggered(self, messages: tuple[Message, ...], request: Request, uses: int) -> bool:
        if self._rule.trigger_tool_uses is not None:
            return uses > self._rule.trigger_tool_uses
        tokens = self._tokens(messages) + sum(self._count(tool.definition) for tool in request.tools or ())
        return tokens > (_DEFAULT_TRIGGER if self._rule.trigger is None else self._rule.trigger)

    def _cleared(self, messages: tuple[Message, ...], oldest: int) -> tuple[Message, ...]:
        """The messages with the `oldest` tool uses cleared, other than those of excluded tools."""
        excluded, inputs = self._rule.exclude_tools.split("+"), self._rule.clear_tool_inputs
        # By id, and set again at each call, since some clients use an id twice.
        is_cleared: dict[str, bool] = {}
        edited = []
        for message in messages:
            calls = []
            for call in message.calls:
                is_cleared[call.id] = oldest > 0 and call.name not in excluded
                oldest -= 1
                input_too = inputs if isinstance(inputs, bool) else call.name in inputs.split("+")
                calls.append(replace(call, arguments="{}") if is_cleared[call.id] and input_too else call)
            if message.role == "tool" and is_cleared.get(message.call_id):
                message = replace(message, text=CLEARED, attachments=())
            elif tuple(calls) != message.calls:
                message = replace(message, calls=tuple(calls))
            edited.append(message)
        return tuple(edited)

    def _tokens(self, messages: tuple[Message, ...]) -> int:
        arguments = sum(self._count(call.arguments) for message in messages for call in message.calls)
        return arguments + sum(self._count(message.text) for message in messages)

    def _count(self, text: str) -> int:
        if (count := self._counts.get(text)) is None:
            count = estimate_tokens(text)
            self._counts.put(text, count, len(text))
        return count
