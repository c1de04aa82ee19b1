"""A stand-in replaces a secret and keeps its shape, so a redacted hash or URL is still a hash or URL."""

import hashlib
import json
import re
import string
from collections import defaultdict
from collections.abc import Iterable, Iterator

from headroom_probes.records.text.spans import Span

_UNIT = re.compile(r"\\+u([0-9a-fA-F]{4})|\\+.?|%[0-9A-Fa-f]{2}|.", re.DOTALL)
# While a secret could still be a hash or a UUID, its stand-in stays one.
_HEX_CLASSES = (string.digits, "abcdef", "ABCDEF", string.ascii_lowercase[6:], string.ascii_uppercase[6:])
_CLASSES = (string.digits, string.ascii_lowercase, string.ascii_uppercase)
_OPENING_CLASSES = ("0", "123456789", *_HEX_CLASSES[1:])

_ANCHOR = 4
"""Secrets are indexed by this many of their first and last characters. Shorter ones match by chance."""
_IDENTIFYING = 12
"""This many characters of a secret identify it. Before "...", half as many do."""
_FEW_ANCHORS = 100
"""Up to this many, a search for each anchor is faster than one pass over every position."""


def stand_in(secret: str, key: bytes) -> str:
    """The secret with its letters and digits replaced, and its punctuation kept.

    Each depends on the key and on those before it, so different secrets have different stand-ins, and a
    secret that was cut short has the start of the whole one's.
    """
    state = hashlib.blake2b(key=key, digest_size=8)
    classes: tuple[str, ...] = _OPENING_CLASSES
    parts = ["0x" if secret.startswith("0x") else ""]
    for unit in _UNIT.finditer(secret, len(parts[0])):
        character = chr(int(unit[1], 16)) if unit[1] else unit[0]
        shift = int.from_bytes(state.digest())
        if not character.isascii():
            # Not a hexadecimal letter, and the same whether it was escaped or not.
            parts.append(string.ascii_lowercase[6 + (shift + ord(character[-1])) % 20])
        elif character.isalnum() and not unit[1]:
            alphabet = next(letters for letters in classes if character in letters)
            parts.append(alphabet[(alphabet.index(character) + shift) % len(alphabet)])
        else:
            parts.append(unit[0])
            continue
        state.update(character.encode("utf-8", "surrogatepass"))
        classes = _HEX_CLASSES if classes is not _CLASSES and character in string.hexdigits else _CLASSES
    return "".join(parts)


class KnownSecrets:
    """Finds secrets again where nothing marks them: in a table's cell, in a call, or cut at either end."""

    def __init__(self, secrets: Iterable[str]) -> None:
        self._by_head: dict[str, set[str]] = defaultdict(set)
        self._by_tail: dict[str, set[str]] = defaultdict(set)
        for secret in secrets:
            for form in _forms(secret):
                self._by_head[form[:_ANCHOR]].add(form)
                if len(form) > _IDENTIFYING and "\\" not in form and "%" not in form:
                    self._by_tail[form[-_ANCHOR:]].add(form)

    def find(self, text: str) -> Iterator[tuple[Span, str]]:
        """Each place, and the secret up to the place's end: longer than the place if its start was cut."""
        for start, head in _places(text, self._by_head):
            for secret in self._by_head[head]:
                end = start + _common(secret, text[start : start + len(secret)])
                if _is_secret(text, start, end, is_whole=end - start == len(secret)):
                    yield (start, end), text[start:end]
        for at, tail in _places(text, self._by_tail):
            end = at + _ANCHOR
            for secret in self._by_tail[tail]:
                length = _common(secret[::-1], text[max(0, end - len(secret)) : end][::-1])
                if _IDENTIFYING <= length < len(secret):
                    yield (end - length, end), secret


def _forms(secret: str) -> set[str]:
    """A secret as a compressor may write it, with more escapes or fewer."""
    plain = secret
    if "\\" in secret:
        for _ in range(2):
            try:
                plain = json.loads(f'"{plain}"')
            except ValueError:
                break
    escaped = json.dumps(plain, ensure_ascii=False)[1:-1]
    forms = {secret, plain, escaped, json.dumps(plain)[1:-1], plain.replace('"', '""')}
    return {form for form in forms if len(form) >= _ANCHOR}


def _places(text: str, anchors: dict[str, set[str]]) -> Iterator[tuple[int, str]]:
    if len(anchors) > _FEW_ANCHORS:
        yield from ((at, piece) for at in range(len(text)) if (piece := text[at : at + _ANCHOR]) in anchors)
        return
    for anchor in anchors:
        at = -1
        while (at := text.find(anchor, at + 1)) >= 0:
            yield at, anchor


def _common(first: str, second: str) -> int:
    if first == second:
        return len(first)
    pairs = enumerate(zip(first, second, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(first), len(second)))


def _is_secret(text: str, start: int, end: int, *, is_whole: bool) -> bool:
    """Whether a match is the secret or a cut-off part of it, and not a coincidence."""
    if is_whole and end - start >= _IDENTIFYING:
        return True
    if text[end : end + 1].isalnum():
        return False
    before = text[max(0, start - 2) : start]
    starts_word = not before[-1:].isalnum() or (before.startswith("\\") and len(before) == 2)
    is_cut = text.startswith(("...", "…"), end) and end - start >= _IDENTIFYING // 2
    return end - start >= _IDENTIFYING or (starts_word and (is_whole or is_cut))
