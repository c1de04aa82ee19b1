"""Where a compressor's own words replace the content: a result hidden whole, or a notice copied to a file."""

import re
from collections.abc import Iterator

from headroom_probes.analyzer.impact.written import arguments
from headroom_probes.analyzer.matching.expanded import added_markers
from headroom_probes.records.markers.definitions import MarkerSet
from headroom_probes.records.model import ToolCall
from headroom_probes.records.text.escapes import unescape

_LEFT_OUT = r"omitted|truncated|elided|hidden|cleared|removed|skipped|compressed|snipped|more lines"
# Any compressor's notice, known or not: such a word between brackets, or after an ellipsis.
_NOTICE = re.compile(
    rf"[\[<(][^\[\]<>()\n]{{0,80}}\b(?:{_LEFT_OUT})\b[^\[\]<>()\n]{{0,120}}[\]>)]"
    rf"|(?:\.\.\.|…)[\w ,]{{0,40}}\b(?:{_LEFT_OUT})\b[\w ,]{{0,40}}(?:\.\.\.|…)?",
    re.IGNORECASE,
)
_HINT = re.compile(_LEFT_OUT)
_CONTENT_KEY = re.compile(r"content|text|new|replace|patch|body", re.IGNORECASE)
_WORD = re.compile(r"\w{2,}")


def notices_written(call: ToolCall, markers: MarkerSet) -> Iterator[str]:
    """The markers and notices in the content that a call writes."""
    for piece in arguments(call.name, call.arguments):
        text = piece.text
        if not piece.is_old_text and ("\n" in text or _CONTENT_KEY.search(piece.key)):
            known = [text[marker.start : marker.end].strip() for marker in markers.find(text)]
            yield from known or (_NOTICE.findall(text) if _HINT.search(text.lower()) else ())


def is_hidden_whole(original: str, compressed: str, markers: MarkerSet) -> bool:
    """Whether a marker is all that is left of a result. A client's wrapper, with its exit code, may stay."""
    added = added_markers(original, compressed, markers)
    if not any(marker.handle for marker in added):
        return False
    for marker in reversed(added):
        compressed = f"{compressed[: marker.start]} {compressed[marker.end :]}"
    pieces = sorted(arguments("", original), key=lambda piece: len(piece.text))
    others = [f"{piece.key} {piece.text}" for piece in pieces[:-1]]
    is_wrapped = bool(pieces) and len(pieces[-1].text) > sum(map(len, others))
    body, wrapper = (pieces[-1].text, " ".join([pieces[-1].key, *others])) if is_wrapped else (original, "")
    left = set(_WORD.findall(unescape(compressed))) - set(_WORD.findall(wrapper))
    return left.isdisjoint(word[0] for word in _WORD.finditer(body))
