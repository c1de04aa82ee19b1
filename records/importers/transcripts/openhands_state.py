"""`base_state.json`, above an OpenHands conversation's events: its model, and each reply's usage."""

from collections import Counter
from pathlib import PurePath

from headroom_probes.records.files import UnreadableFile, utf8_blocks
from headroom_probes.records.importers.transcripts.beside import event_number
from headroom_probes.records.importers.transcripts.entries import Entries
from headroom_probes.records.importers.transcripts.relatives import find_relative, find_relatives
from headroom_probes.records.model import Usage
from headroom_probes.records.protocols.bodies import Object, count, mapping, objects, parse, string

STATE = "base_state.json"
FIRST_EVENT = "events/event-00000-*.json"
_COUNTS = ("prompt_tokens", "completion_tokens", "cache_read_tokens", "cache_write_tokens")
_CALLS_AS_TEXT = "in this transcript, OpenHands sent tools, calls and results as text, which is not rebuilt"


class State:
    def __init__(self, entries: Entries) -> None:
        self._entries = entries
        self._may_be_fork = is_in_folder = event_number(entries.location) == 0
        own = self._read(entries.location) if is_in_folder else {}
        llm = mapping(mapping(own.get("agent")).get("llm"))
        if llm.get("native_tool_calling") is False:
            entries.report("notice", _CALLS_AS_TEXT)
        self._model, self._replies = string(llm.get("model")), _replies(own)

    def session(self, id: str) -> str:
        """A conversation is known by its first event, and a subagent's folder is inside its parent's."""
        location = self._entries.location
        is_subagent = PurePath(location).parts[-4:-3] == ("subagents",)
        parent = is_subagent and find_relative(location, f"../../../{FIRST_EVENT}")
        return f"{PurePath(parent).stem.removeprefix('event-00000-')}/{id}" if parent else id

    def of_reply(self, id: str) -> tuple[str, Usage | None]:
        """Its model and its usage."""
        if id not in self._replies and self._may_be_fork:
            # A fork copies the events without their usage. With it, a copied turn is known for a repeat.
            self._may_be_fork, location = False, self._entries.location
            for copy in find_relatives(location, "../../*/events/{}.json", PurePath(location).stem):
                self._replies = _replies(self._read(copy)) | self._replies
        counts = self._replies.get(id, {})
        usage = Usage(*(count(counts.get(key)) for key in _COUNTS))
        return string(counts.get("model")) or self._model, usage if usage.input_tokens else None

    def _read(self, event: str) -> Object:
        try:
            found = find_relative(event, f"../{STATE}")
            return mapping(parse(b"".join(utf8_blocks(found)))) if found else {}
        except (UnreadableFile, ValueError) as error:
            self._entries.skip(0, f"{STATE}: {error}")
            return {}


def _replies(state: Object) -> dict[str, Object]:
    metrics = mapping(mapping(state.get("stats")).get("usage_to_metrics")).values()
    usages = [usage for each in metrics for usage in objects(mapping(each).get("token_usages"))]
    # Some servers give every reply one id, which then tells nothing.
    times = Counter(ids := [string(usage.get("response_id")) for usage in usages])
    return {id: usage for id, usage in zip(ids, usages, strict=True) if id and times[id] == 1}
