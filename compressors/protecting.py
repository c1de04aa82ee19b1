"""Exempts some tools and commands from any compressor."""

import shlex
from collections import defaultdict
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import NamedTuple

from msgspec.structs import replace

from headroom_probes.compressors.guard import SelfTimed, compress_safely, failed
from headroom_probes.compressors.protocol import Compressed, Compressor, Forgetful, runs_in_parallel
from headroom_probes.records.markers.commands import commands, is_command
from headroom_probes.records.model import Exchange, Request, ToolCall
from headroom_probes.records.text.public_names import public_name

KEPT_WHOLE = "protection kept results whole that the compressor would have changed"
"""The notice by which a report knows why nothing was changed."""
_REMOVED = "it removed a protected result from the request, so the request was left as it was"


class Exemptions(NamedTuple):
    """Globs for the tools and the shell commands whose results must stay as they are."""

    tools: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()

    def cover(self, call: ToolCall) -> bool:
        # Tool names ignore case, as in Headroom, so that the same list works there.
        name = call.name.lower()
        return any(name == tool.lower() or fnmatchcase(name, tool.lower()) for tool in self.tools) or any(
            is_command(command, pattern) for pattern in self.commands for command in commands(call)
        )

    def flags(self) -> list[str]:
        pairs = [("--protect", tool) for tool in self.tools]
        pairs += [("--protect-command", command) for command in self.commands]
        return [word for pair in pairs for word in pair]


def protecting(compressor: Compressor, exemptions: Exemptions) -> Compressor:
    """`compressor` must come from `load_router`, which gives it a time limit."""
    return _Protecting(compressor, exemptions) if any(exemptions) else compressor


class _Protecting(SelfTimed):
    """Puts exempt results back afterwards, so that the compressor's own limits see the whole request."""

    def __init__(self, inner: Compressor, exemptions: Exemptions) -> None:
        self._inner, self._exemptions = inner, exemptions
        self.name = f"{inner.name} {public_name(shlex.join(exemptions.flags()))}"
        self.parallel = runs_in_parallel(inner)
        self.retrieval_tool = getattr(inner, "retrieval_tool", None)
        self.has_store = getattr(inner, "has_store", True)
        self.expands_every_handle = getattr(inner, "expands_every_handle", False)

    def compress(self, request: Request, *, model: str = "") -> Compressed:
        answer = compress_safely(self._inner, request, model=model)
        before, after = _results_by_id(request), _results_by_id(answer.request)
        messages, exempt = list(answer.request.messages), self._exempt(request)
        for index in exempt:
            id = request.messages[index].call_id
            if len(before[id]) != len(after[id]):
                return failed(request, _REMOVED)
            messages[after[id][before[id].index(index)]] = request.messages[index]
        whole = {id for id, indexes in before.items() if exempt.issuperset(indexes)}
        return replace(
            answer,
            request=replace(answer.request, messages=tuple(messages)),
            result_transforms={id: name for id, name in answer.result_transforms.items() if id not in whole},
            failures={id: reason for id, reason in answer.failures.items() if id not in whole},
            notices=(*answer.notices, *[KEPT_WHOLE] * (messages != list(answer.request.messages))),
        )

    def expand(self, handle: str) -> str | None:
        return self._inner.expand(handle)

    def forget(self) -> None:
        if isinstance(self._inner, Forgetful):
            self._inner.forget()

    def for_turn(self, source: Exchange) -> Compressor:
        choose = getattr(self._inner, "for_turn", None)
        return _Protecting(choose(source), self._exemptions) if choose else self

    def survey(self, calls: Iterable[ToolCall]) -> list[str]:
        """Names each exemption that matched nothing, since it may be misspelt."""
        calls = list(calls)
        singles = [Exemptions(tools=(tool,)) for tool in self._exemptions.tools]
        singles += [Exemptions(commands=(command,)) for command in self._exemptions.commands]
        unused = [one for one in singles if not any(map(one.cover, calls))]
        inner: list[str] = getattr(self._inner, "survey", lambda _: [])(calls)
        return inner + [f"{public_name(shlex.join(one.flags()))} matched no call" for one in unused]

    def _exempt(self, request: Request) -> set[int]:
        """The indexes of the exempt results. Some clients use an id again, so the latest call counts."""
        calls: dict[str, ToolCall] = {}
        found = set()
        for index, message in enumerate(request.messages):
            calls.update((call.id, call) for call in message.calls)
            call = calls.get(message.call_id) if message.role == "tool" else None
            if call and self._exemptions.cover(call):
                found.add(index)
        return found


def _results_by_id(request: Request) -> dict[str, list[int]]:
    indexes = defaultdict(list)
    for index, message in enumerate(request.messages):
        if message.role == "tool":
            indexes[message.call_id].append(index)
    return indexes
