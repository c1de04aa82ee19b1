"""Counts tokens: a fast offline estimate of o200k, or exactly through tiktoken."""

import functools
import string
from collections.abc import Callable

from headroom_probes.records.errors import MissingExtra, ProbesError

# Each class of byte has its own bit, so one shift of the whole text finds where each run of a class starts.
_LOWER, _UPPER, _DIGIT, _SPACE, _BREAK, _SIGN, _WIDE = (bytes([1 << bit]) for bit in range(7))
_MEMBERS = {
    _LOWER: string.ascii_lowercase,
    _UPPER: string.ascii_uppercase,
    _DIGIT: string.digits,
    _SPACE: " \t",
    _BREAK: "\r\n",
}
_CLASSES = b"".join(
    next((kind for kind, members in _MEMBERS.items() if chr(byte) in members), _SIGN if byte < 128 else _WIDE)
    for byte in range(256)
)
# Beyond ASCII, the first byte of a character says which scripts it can be in.
_ALPHABET, _SYMBOL, _IDEOGRAPH, _EMOJI = b"a", b"s", b"i", b"e"
_SCRIPTS = (_ALPHABET * 0xE2 + _SYMBOL + _IDEOGRAPH * 13).ljust(256, _EMOJI)
_NOT_FIRST = bytes(range(0xC0))

# Tokens for each byte, each run or pair of runs, and each character beyond ASCII: a least-squares fit.
_PER_BYTE = {_LOWER: 0.03, _UPPER: 0.34, _DIGIT: 0.16}
_PER_RUN = {
    _LOWER: 0.57,
    _DIGIT: 1.21,
    _SPACE: 0.33,
    _BREAK: 1.38,
    _SIGN: 0.85,
    _SPACE + _DIGIT: 1.07,
    _BREAK + _SPACE: 0.33,
    _SIGN + _BREAK: -1.09,
    _SIGN + _LOWER: 0.1,
}
_PER_CHARACTER = {_ALPHABET: 0.34, _SYMBOL: 0.93, _IDEOGRAPH: 0.7, _EMOJI: 2.45}


def estimate_tokens(text: str) -> int:
    """About how many o200k tokens a text is. It needs no vocabulary and no network."""
    if not text:
        return 0
    data = text.encode("utf-8", "surrogatepass")
    classes = data.translate(_CLASSES)
    bits = int.from_bytes(classes)
    runs = (bits ^ (bits & (bits >> 8))).to_bytes(len(classes)).translate(None, b"\0")
    tokens = _weigh(classes, _PER_BYTE) + _weigh(runs, _PER_RUN)
    if not text.isascii():
        tokens += _weigh(data.translate(_SCRIPTS, _NOT_FIRST), _PER_CHARACTER)
    return max(1, round(tokens))


def _weigh(sequence: bytes, weights: dict[bytes, float]) -> float:
    return sum(sequence.count(part) * weight for part, weight in weights.items())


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
