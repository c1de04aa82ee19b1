"""Finds the calls that follow a marker by reading its file, or by searching what it stands for."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from headroom_probes.analyzer.model.inventory import Retrieval
from headroom_probes.analyzer.pipeline.packing import pack
from headroom_probes.records.markers import retrievals
from headroom_probes.records.markers.commands import commands
from headroom_probes.records.markers.definitions import MarkerSet
from headroom_probes.records.model import Message, ToolCall

_READERS = ("cat", "grep", "rg", "head", "tail", "sed", "awk", "jq", "less", "rtk")


class Following:
    """Only a marker's own handle tells such a call from the agent's other reads."""

    def __init__(self, markers: MarkerSet) -> None:
        self._tools = {tool for style in markers.styles for tool in style.tools}
        self._handles: dict[str, set[str]] = defaultdict(set)
        self._asked: dict[str, dict[str, tuple[str, bool]]] = defaultdict(dict)

    def add_markers(self, session: str, handles: Iterable[str]) -> None:
        self._handles[session].update(handles)

    def calls(self, session: str, new_messages: Sequence[Message]) -> dict[str, str]:
        """By call id, the handle that each such call of the conversation named, up to these messages."""
        handles, asked = self._handles[session], self._asked[session]
        for call in (call for message in new_messages for call in message.calls) if handles else ():
            if call.id not in asked and self._reads(call):
                # In JSON, the backslashes of a Windows path are doubled.
                likely = (each for each in handles if each.rpartition("\\")[2] in call.arguments)
                if handle := min((h for h in likely if retrievals.names_handle(call, h)), default=None):
                    asked[call.id] = handle, retrievals.reads_whole_file(call, handle)
        return {call_id: handle for call_id, (handle, _) in asked.items()}

    def retrieval(self, session: str, handle: str, result: Message, *, asked_whole: bool) -> Retrieval:
        """What a call brought. `asked_whole`: it asked the marker's own tool for all of the text."""
        text = retrievals.retrieved_text(result)
        if asked_whole:
            lacks_tool = retrievals.lacks_tool(result)
            return Retrieval(session, result.call_id, handle, _packed(text), lacks_tool=lacks_tool)
        # A search may find the words of a refusal in the file itself.
        if retrievals.lacks_file(result) and (result.is_error or handle in result.text):
            return Retrieval(session, result.call_id, handle, None)
        is_whole = self._asked[session][result.call_id][1] and (text is not None or not result.text.strip())
        return Retrieval(session, result.call_id, handle, _packed(text), is_whole)

    def _reads(self, call: ToolCall) -> bool:
        if retrievals.is_shell(call.name):
            return any(each.split()[0] in _READERS for each in commands(call))
        return retrievals.reads_files(call.name) or any(
            retrievals.is_named(call.name, t) for t in self._tools
        )


def _packed(text: str | None) -> bytes | None:
    return None if text is None else pack(text)
