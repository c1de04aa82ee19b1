"""`ui_messages.json`: the lines on the screen of Cline or Roo Code, which tell about each request."""

import bisect
import itertools

from headroom_probes.records.protocols.bodies import Object, count

_INDEX = "conversationHistoryIndex"
"""Each of Cline's lines notes the last index that the history had then."""


class Screen:
    def __init__(self, lines: list[Object]) -> None:
        self.lines = lines
        requests = [line for line in lines if line.get("say") == "api_req_started"]
        self._by_time = sorted(requests, key=_time)
        self._by_index = {line[_INDEX]: line for line in requests if isinstance(line.get(_INDEX), int)}
        self._reached = list(itertools.accumulate((count(line.get(_INDEX)) for line in lines), max))

    def request_for(self, at: int, written: int) -> Object:
        """The line for the request that the reply at this index answers. `written` is its time, or 0."""
        if written:
            earlier = bisect.bisect_right(self._by_time, written, key=_time)
            return self._by_time[earlier - 1] if earlier else {}
        # The line is shown before the request's own user message joins the history.
        return self._by_index.get(at - 2, {})

    def dropped_before(self, end: int) -> range:
        """The messages that Cline left out of the request for the reply at index `end`."""
        at = min(bisect.bisect_left(self._reached, end - 1), len(self.lines) - 1)
        match self.lines[at].get("conversationHistoryDeletedRange") if self.lines else None:
            case [int(first), int(last)]:
                return range(first, last + 1)
        return range(0)


def _time(line: Object) -> int:
    return count(line.get("ts"))
