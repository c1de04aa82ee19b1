"""Counts a POST that asks a model through an API which no protocol reads."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from headroom_probes.records.model import Gap
from headroom_probes.records.protocols.bodies import Object, mapping, objects, parse_body
from headroom_probes.records.protocols.codings import decode

_ASKS_NO_MODEL = re.compile(
    r"(?i)token(?:s|ize)$|embed|moderations$|rerank$|/compress$|/(?:images|audio|videos)/|/cachedContents$"
)
"""These take a conversation or a prompt, and give no model's answer to it."""
_ASKS_A_MODEL = re.compile(r"(?i)(?:/completions|/invoke[a-z-]*|:\w*(?:generate|predict)\w*|/api/chat)$")
"""Decides for a body that cannot be parsed, or that holds only a prompt."""
_LAST_WORD = re.compile(r"[/:][A-Za-z_-]{1,30}$")
"""The rest of a path may hold a key."""


def unknown_request(path: str, body: bytes | None, encoding: str = "") -> Iterator[Gap]:
    """A gap if this POST, whose path no protocol matches, looks like a request to a model."""
    path = unquote(path.partition("?")[0]).rstrip("/")
    if _ASKS_NO_MODEL.search(path):
        return
    is_model_path = bool(_ASKS_A_MODEL.search(path))
    try:
        fields = parse_body(decode(body or b"", encoding))
        asks = any(map(_has_prompt, _requests_in(fields))) or (is_model_path and "prompt" in fields)
    except ValueError:
        asks = is_model_path
    if asks:
        ending = f" (…{found[0]})" if (found := _LAST_WORD.search(path)) else ""
        yield Gap("unreadable", f"a POST{ending} looks like a request to a model, in an API that is not read")


def _requests_in(body: Object) -> list[Object]:
    """The body, and the requests that it wraps, as a batch does."""
    outer = [body, *objects(body.get("requests"))]
    return [*outer, *(mapping(each.get(key)) for each in outer for key in ("params", "request", "input"))]


def _has_prompt(fields: Object) -> bool:
    if any(_is_conversation(fields.get(key)) for key in ("messages", "contents", "input")):
        return True
    return "model" in fields and any(key in fields for key in ("messages", "prompt", "input", "message"))


def _is_conversation(value: Any) -> bool:
    return any("role" in item or "parts" in item for item in objects(value))
