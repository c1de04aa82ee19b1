"""What the recorder and the importers need from each provider's API."""

import abc
import codecs
import contextlib
import re
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import unquote

import msgspec

from headroom_probes.records.model import Reply, Request
from headroom_probes.records.protocols import streams
from headroom_probes.records.protocols.bodies import Object, as_object, as_objects, parse, string
from headroom_probes.records.protocols.reading import Reading

type Answer = Callable[[str, str], str]
"""From a call's name and the JSON of its arguments to its result."""


class Protocol(abc.ABC):
    name: str
    route: re.Pattern[str]
    """Matches the paths that speak it. A group in it names the model."""
    beside_messages: tuple[str, ...] = ()
    """The fields other than "messages" that `_read` and `model` use. Empty if `History` cannot be used."""

    def match(self, path: str) -> re.Match[str] | None:
        return self.route.search(unquote(path.partition("?")[0]).rstrip("/"))

    def model(self, body: Object, path: str) -> str:
        match = self.match(path)
        named = [name for name in match.groups() if name] if match else []
        return named[0] if named else string(body.get("model"))

    def previous_id(self, body: Object) -> str | None:
        """The id of the stored reply that a request follows.

        Empty if it follows none, but its own reply is stored. None if the provider keeps nothing.
        """
        return None

    def read_request(self, body: Object) -> Request:
        with shallow_enough():
            return self._read(as_object(body, "the body")).request()

    def read_plain(self, body: Object) -> Request:
        """The request to give a compressor: each result has only the plain text that goes to the model."""
        with shallow_enough():
            return self._read(as_object(body, "the body")).plain_request()

    def write_request(self, body: Object, compressed: Request) -> Object:
        """A copy of `body` with the tool results and tools of `compressed`, and all else untouched.

        Only the text that `read_plain` gives is replaced. A result that has none stays as it is.
        """
        with shallow_enough():
            copy = as_object(_copy(body), "the body")
            reading = self._read(copy)
            reading.write_results(compressed)
            if compressed.tools is not None:
                had_tools = bool(reading.request().tools)
                if added := reading.write_tools(compressed.tools):
                    self._add_tools(copy, added)
                elif had_tools and not compressed.tools:
                    self._drop_tools(copy)
        return copy

    def read_reply(self, data: bytes, content_type: str = "", status: int = 200) -> Reply:
        """A reply, whole or streamed. Of a refusal only the status is kept: its text may quote the key."""
        if not 200 <= status < 300:
            return Reply(status=status)
        with shallow_enough():
            reply = self._reply(self.whole_reply(data, content_type))
        return msgspec.structs.replace(reply, status=status)

    def whole_reply(self, data: bytes, content_type: str = "") -> Object:
        """A reply's body as the provider gives it when it is not asked to stream."""
        # The content type alone will not do: some gateways send none, or JSON's for a stream.
        data = data.removeprefix(codecs.BOM_UTF8)
        opening = data[:256].lstrip()[:1]
        if opening == b"{":
            return as_object(parse(data), "the reply")
        if opening == b"[":
            events = as_objects(parse(data), "the reply")
        elif "amazon.eventstream" in content_type or opening == b"\0":
            events = streams.aws_events(data)
        else:
            events = streams.server_sent_events(data)
        if not events:
            raise ValueError("the reply is neither JSON nor a stream of events")
        return self._join(events)

    def answered(self, body: Object, whole: Object, answer: Answer) -> Object:
        """The request after `body`: it has the reply as it came, and a result for each call in that."""
        raise ValueError(f"a request ({self.name}) cannot be continued")

    @abc.abstractmethod
    def _read(self, body: Object) -> Reading: ...

    def _add_tools(self, body: Object, definitions: list[Object]) -> None:
        raise ValueError(f"a tool cannot be added to a request ({self.name})")

    def _drop_tools(self, body: Object) -> None:
        """Remove what a provider refuses in a request that has no tools."""
        for key in ("tools", "tool_choice", "parallel_tool_calls", "functions", "toolConfig"):
            body.pop(key, None)

    @abc.abstractmethod
    def _join(self, events: list[Object]) -> Object:
        """The whole reply that the events of a stream add up to."""

    @abc.abstractmethod
    def _reply(self, whole: Object) -> Reply: ...


@contextlib.contextmanager
def shallow_enough() -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise ValueError("the JSON is nested too deeply") from None


def _copy(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _copy(item) for key, item in value.items()}
    return [_copy(item) for item in value] if isinstance(value, list) else value
