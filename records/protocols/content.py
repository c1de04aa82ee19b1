"""A message's content as text and attachments. One reader serves all providers: their parts never clash."""

import base64
import hashlib
from typing import Any, NamedTuple, TypeGuard
from urllib.parse import unquote_to_bytes

from headroom_probes.records.model import Attachment
from headroom_probes.records.protocols.bodies import Object, compact, mapping, string
from headroom_probes.records.storage.schema import to_bytes

_UNKNOWN_TYPE = "application/octet-stream"
_MEDIA_PARTS = {"image", "image_url", "input_image", "computer_screenshot", "audio", "input_audio"}
_MEDIA_PARTS |= {"document", "file", "input_file", "video", "video_url"}
_MEDIA_KEYS = {"inlineData", "inline_data", "fileData", "file_data", "image", "audio", "document", "video"}
_INLINE_KEYS = ("data", "bytes", "file_data", "blob")
_REFERENCE_KEYS = ("url", "image_url", "file_url", "fileUri", "file_uri", "file_id", "s3Location")
_TYPE_KEYS = ("media_type", "mediaType", "mimeType", "mime_type", "format")
_THOUGHTS = {"thinking", "redacted_thinking", "reasoning", "reasoning_text"}


class Content(NamedTuple):
    text: str = ""
    attachments: tuple[Attachment, ...] = ()


def read_content(content: Any, *, result: bool = False) -> Content:
    """The text parts joined by line feeds, and the binary parts noted.

    A part of an unknown kind is left out, except in a tool `result`, where its JSON is its text.
    """
    if isinstance(content, str):
        return Content(content)
    if content is None:
        return Content()
    if result and not is_parts(content):
        return read_json(content)
    texts: list[str] = []
    attachments: list[Attachment] = []
    for part in content if isinstance(content, list) else [content]:
        if (text := _text(part)) is not None:
            texts.append(text)
        elif found := attachment(part):
            attachments.append(found)
        elif result:
            text, inner = read_json(part["json"] if part.keys() == {"json"} else part)
            texts.append(text)
            attachments += inner
    return Content("\n".join(texts), tuple(attachments))


def attachment(part: Any) -> Attachment | None:
    """The image, sound or document in a part. One that is only referred to has size 0."""
    if not isinstance(part, dict):
        return None
    kind = string(part.get("type"))
    if kind not in _MEDIA_PARTS:
        kind = "" if kind else next((key for key in part if key in _MEDIA_KEYS), "")
        if not isinstance(part.get(kind), dict):
            return None
    inner = mapping(part.get(kind))
    fields = part | inner | mapping(part.get("source")) | mapping(inner.get("source"))
    media_type = next((fields[key] for key in _TYPE_KEYS if string(fields.get(key))), _UNKNOWN_TYPE)
    if "/" not in media_type:
        media_type = f"{kind.removeprefix('input_').replace('document', 'application')}/{media_type}"
    for key in (*_INLINE_KEYS, *_REFERENCE_KEYS):
        value = fields.get(key)
        if isinstance(value, str) and value.startswith("data:"):
            return _data_url(value)
        if isinstance(value, str) and key in _INLINE_KEYS:
            return _noted(media_type, _decoded(value))
        if value and key in _REFERENCE_KEYS:
            return Attachment(media_type, 0, hashlib.sha256(to_bytes(compact(value))).hexdigest())
    return None


def is_parts(content: Any) -> TypeGuard[list[Object]]:
    """Whether this is a list of content parts, and not data that a tool gave as it was."""
    return isinstance(content, list) and all(
        isinstance(part, dict) and ("type" in part or len(part) == 1) for part in content
    )


def _text(part: Any) -> str | None:
    if not isinstance(part, dict):
        return part if isinstance(part, str) else None
    kind = string(part.get("type"))
    if kind in _THOUGHTS or part.get("thought"):
        return None
    source = mapping(part.get("source"))
    if kind == "document" and source.get("type") == "text":
        return string(source.get("data"))
    text = part.get("refusal" if kind == "refusal" else "text")
    return text if isinstance(text, str) else None


def read_json(value: Any) -> Content:
    """Structured data as compact JSON, exact but for its binary parts."""
    found: list[Attachment] = []

    def without_binary(item: Any) -> Any:
        if isinstance(item, list):
            return [without_binary(child) for child in item]
        if not isinstance(item, dict):
            return item
        if _holds_bytes(item) and (noted := attachment(item)):
            found.append(noted)
            return {"attachment": noted.media_type}
        # Only the provider can read an encrypted field, and it is often longer than the rest.
        return {key: without_binary(child) for key, child in item.items() if key != "encrypted_content"}

    return Content(compact(without_binary(value)), tuple(found))


def _holds_bytes(item: Object) -> bool:
    """Stricter than `attachment`: in a tool's own data, {"type": "file", "url": ...} is only data."""
    if mapping(item.get("source")).get("type") == "base64" or "inlineData" in item:
        return True
    return item.get("type") in ("image", "audio") and "data" in item and "mimeType" in item


def _data_url(url: str) -> Attachment:
    header, _, payload = url.removeprefix("data:").partition(",")
    data = _decoded(payload) if header.endswith(";base64") else unquote_to_bytes(to_bytes(payload))
    media_type = header.partition(";")[0]
    return _noted(media_type if "/" in media_type else _UNKNOWN_TYPE, data)


def _decoded(text: str) -> bytes:
    try:
        # Google's clients use the URL-safe alphabet, and some leave the padding off.
        return base64.urlsafe_b64decode(text + "==")
    except ValueError:
        return to_bytes(text)


def _noted(media_type: str, data: bytes) -> Attachment:
    return Attachment(media_type[:255], len(data), hashlib.sha256(data).hexdigest())
