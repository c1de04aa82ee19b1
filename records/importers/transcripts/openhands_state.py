"""`base_state.json`, above an OpenHands conversation's events: its model, and each reply's usage."""

from collections import Counter
from pathlib import PurePath

from headroom_probes.records.importers.transcripts.beside import event_number, plain_name, read_companion
from headroom_probes.records.importers.transcripts.entries import Entries
from headroom_probes.records.importers.transcripts.relatives import find_relative, find_relatives
from headroom_probes.records.model import Usage
from headroom_probes.records.protocols.bodies import Object, count, mapping, objects, string

STATE = "base_state.json"
EVENTS = "*/event-*.json*"
_FIRST_EVENT = "events/event-00000-*.json*"
_COUNTS = ("prompt_tokens", "completion_tokens", "cache_read_tokens", "cache_write_tokens")
_CALLS_AS_TEXT = "in this transcript, OpenHands sent tools, calls and results as text, which is not rebuilt"


class State:
    def __init__(self, entries: Entries) -> None:
        self._entries = entries
        self._may_be_fork = is_in_folder = event_number(entries.location) is not None
        own = self._read(entries.location) if is_in_folder else {}
        llm = mapping(mapping(own.get("agent")).get("llm"))
        if llm.get("native_tool_calling") is False:
            entries.report("notice", _CALLS_AS_TEXT)
        self._model, self._replies = string(llm.get("model")), _replies(own)

    def session(self, id: str) -> str:
        """A conversation is known by its first event, and a subagent's folder is inside its parent's."""
        location = self._entries.location
        is_subagent = PurePath(location).parts[-4:-3] == ("subagents",)
        parent = is_subagent and find_relative(location, f"../../../{_FIRST_EVENT}")
        return f"{_stem(parent).removeprefix('event-00000-')}/{id}" if parent else id

    def of_reply(self, id: str) -> tuple[str, Usage | None]:
        """Its model and its usage."""
        if id and id not in self._replies and self._may_be_fork:
            # A fork copies the events without their usage. With it, a copied turn is known for a repeat.
            self._may_be_fork, location = False, self._entries.location
            for copy in find_relatives(location, "../../*/events/{}.json*", _stem(location)):
                self._replies = _replies(self._read(copy)) | self._replies
        counts = self._replies.get(id, {})
        usage = Usage(*(count(counts.get(key)) for key in _COUNTS))
        return string(counts.get("model")) or self._model, usage if usage.input_tokens else None

    def _read(self, event: str) -> Object:
        files = (file for file in find_relatives(event, f"../{STATE}*") if plain_name(file) == STATE)
        state = read_companion(self._entries, next(files, None), dict)
        if state is None or "agent" in state:
            return mapping(state)
        self._entries.skip(0, f"{STATE} names no agent, so it is not OpenHands' own")
        return {}


def _stem(location: str) -> str:
    return plain_name(location).removesuffix(".json")


def _replies(state: Object) -> dict[str, Object]:
    metrics = mapping(mapping(state.get("stats")).get("usage_to_metrics")).values()
    usages = [usage for each in metrics for usage in objects(mapping(each).get("token_usages"))]
    # Some servers give every reply one id, which then tells nothing.
    times = Counter(ids := [string(usage.get("response_id")) for usage in usages])
    return {id: usage for id, usage in zip(ids, usages, strict=True) if id and times[id] == 1}
