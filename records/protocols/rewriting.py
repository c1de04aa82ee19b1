"""The plain text of a tool result, which is all of it that a compressor may change."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from headroom_probes.records.model import Message, Request
from headroom_probes.records.protocols.bodies import Object, compact, mapping
from headroom_probes.records.protocols.content import is_parts, read_content, read_json

_TEXT_TYPES = (None, "text", "input_text", "output_text")
_CACHE_MARKS = ("cache_control", "prompt_cache_breakpoint")


class PlainText(Protocol):
    """Where a result's plain text stands in a body."""

    def read(self) -> str: ...

    def write(self, text: str) -> None: ...


class ResultContent(NamedTuple):
    """`result[key]`: a string, a tool's own data, or a list of parts."""

    result: Object
    key: str
    text_type: str | None
    """The type of a text part. Bedrock's have none."""

    def read(self) -> str:
        content = self.result.get(self.key)
        if is_parts(content):
            return read_content([part for part in content if _is_plain(part)], result=True).text
        if content is None or isinstance(content, str):
            return content or ""
        return plain_data(content)

    def write(self, text: str) -> None:
        """[text, image, text] becomes [new text, image]."""
        content = self.result.get(self.key)
        if not is_parts(content):
            self.result[self.key] = text if self.text_type else [{"text": text}]
            return
        plain = [index for index, part in enumerate(content) if _is_plain(part)]
        parts = [part for index, part in enumerate(content) if index not in plain]
        # Providers refuse an empty text part.
        if text:
            marks = {key: content[at][key] for at in plain for key in _CACHE_MARKS if key in content[at]}
            label = {"type": self.text_type} if self.text_type else {}
            parts.insert(plain[0], label | {"text": text} | marks)
        self.result[self.key] = parts if parts or not self.text_type else ""


def result_texts(messages: Sequence[Message], compressed: Request) -> dict[int, str]:
    """By index, the text that `compressed` has for each result. One that it lacks has an empty text."""
    # Some providers number their calls afresh in each turn, so an id can stand more than once.
    texts: defaultdict[str, list[str]] = defaultdict(list)
    for message in compressed.messages:
        if message.role == "tool":
            texts[message.call_id].append(message.text)
    return {
        index: texts[message.call_id].pop() if texts[message.call_id] else ""
        for index, message in reversed(list(enumerate(messages)))
        if message.role == "tool"
    }


def plain_data(value: Any) -> str:
    """A tool's own data as text. Empty if a text cannot stand in for it, as when it holds an image."""
    text = compact(value)
    return text if read_json(value).text == text else ""


def is_from_program(call: Object) -> bool:
    """Whether code that the provider runs made this call. That code then gets the result, not the model."""
    return mapping(call.get("caller")).get("type") not in (None, "direct")


def _is_plain(part: Object) -> bool:
    if part.keys() == {"json"}:
        return bool(plain_data(part["json"]))
    # Citations and annotations point into the text.
    has_more = any(value for key, value in part.items() if key not in ("type", "text", *_CACHE_MARKS))
    return part.get("type") in _TEXT_TYPES and isinstance(part.get("text"), str) and not has_more
