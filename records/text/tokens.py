"""Counts tokens: a fast offline estimate of o200k, or exactly through tiktoken."""

import functools
import string
import zlib
from collections.abc import Callable

from headroom_probes.records.errors import MissingExtra, ProbesError

_LOWER, _UPPER, _DIGIT, _SPACE, _BREAK, _SIGN = range(1, 7)
# Beyond ASCII, the first byte of a character says which scripts it can be in.
_NOT_FIRST, _ALPHABET, _SYMBOL, _IDEOGRAPH, _EMOJI = range(7, 12)
_MEMBERS = {
    _LOWER: string.ascii_lowercase.encode(),
    _UPPER: string.ascii_uppercase.encode(),
    _DIGIT: string.digits.encode(),
    _SPACE: b" \t",
    _BREAK: b"\r\n",
    _NOT_FIRST: range(0x80, 0xC0),
    _ALPHABET: range(0xC0, 0xE2),
    _SYMBOL: [0xE2],
    _IDEOGRAPH: range(0xE3, 0xF0),
    _EMOJI: range(0xF0, 0x100),
}
_CLASSES = bytes(next((kind for kind in _MEMBERS if byte in _MEMBERS[kind]), _SIGN) for byte in range(256))

# Hundredths of a token for each byte, each run of one class, and each pair of runs: a least-squares fit.
_PER_BYTE = {_LOWER: 3, _UPPER: 34, _DIGIT: 16, _ALPHABET: 34, _SYMBOL: 93, _IDEOGRAPH: 70, _EMOJI: 245}
_PER_RUN = {_LOWER: 57, _DIGIT: 121, _SPACE: 33, _BREAK: 138, _SIGN: 85}
_PER_PAIR = {(_SPACE, _DIGIT): 107, (_BREAK, _SPACE): 33, (_SIGN, _BREAK): -109, (_SIGN, _LOWER): 10}
_WEIGHTS = bytes(
    _PER_BYTE.get(kind, 0) + _PER_RUN.get(kind, 0) * (kind != last) + _PER_PAIR.get((last, kind), 0)
    for last in range(16)
    for kind in range(16)
)
"""By a byte's class in the low four bits, and that of the byte before it in the high four."""
_SUMMED = 256
"""The low half of an Adler checksum is the sum of the bytes. Of so many, it cannot overflow."""


def estimate_tokens(text: str) -> int:
    """About how many o200k tokens a text is. It needs no vocabulary and no network."""
    if not text:
        return 0
    classes = text.encode("utf-8", "surrogatepass").translate(_CLASSES)
    bits = int.from_bytes(classes)
    weights = (bits | bits >> 4).to_bytes(len(classes)).translate(_WEIGHTS)
    sums = [zlib.adler32(weights[at : at + _SUMMED], 0) & 0xFFFF for at in range(0, len(weights), _SUMMED)]
    return max(1, round(sum(sums) / 100))


@functools.cache
def token_counter(name: str | None) -> Callable[[str], int]:
    """The estimate, or with the name of a tiktoken encoding or model, an exact counter."""
    if name is None:
        return estimate_tokens
    try:
        import tiktoken
    except ImportError as error:
        raise MissingExtra.named("tokenizer", "Counting tokens exactly") from error

    known = tiktoken.list_encoding_names()
    try:
        encoding_name = next(
            (each for each in known if each in (name, f"{name}_base")), None
        ) or tiktoken.encoding_name_for_model(name)
    except KeyError:
        raise ProbesError(
            f"Unknown tokenizer '{name}'. Name an OpenAI model, or one of: {', '.join(known)}."
        ) from None
    try:
        encoding = tiktoken.get_encoding(encoding_name)
    except (OSError, ValueError) as error:
        raise ProbesError(
            f"Cannot load the vocabulary of {encoding_name} ({type(error).__name__}). tiktoken downloads it "
            "on first use; offline, set TIKTOKEN_CACHE_DIR to a folder that holds it."
        ) from error
    return lambda text: len(encoding.encode_ordinary(text))
