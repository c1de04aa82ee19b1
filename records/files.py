"""Opens files as people really have them: local or at a URL, compressed or not, in any Unicode encoding."""

import bz2
import codecs
import contextlib
import gzip
import io
import json
import lzma
import os
import re
import zlib
from collections.abc import Buffer, Callable, Iterator
from pathlib import Path
from typing import IO, Any

import orjson
import zstandard

from headroom_probes.records.errors import MissingExtra, ProbesError

type Location = str | os.PathLike[str]

_ZSTD = b"\x28\xb5\x2f\xfd"
_OPENERS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\0": lzma.open,
    **{b"BZh%d1AY&SY" % level: bz2.open for level in range(1, 10)},
}
# UTF-32 first: its little-endian mark starts with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_BLOCK = 2**20
"""Bytes read at a time: few system calls, and little memory."""
_BUFFER = 2**16
"""Smaller, since a file is opened several times for only its first bytes."""
_ZSTD_STEP = 256
"""Compressed bytes inflated at a time. Four can stand for 128 KiB, so these give 8 MiB at most."""


class UnreadableFile(ProbesError):
    """A file cannot be opened, or ends in the middle of its compressed data."""


@contextlib.contextmanager
def naming_lack_of_memory(name: Location) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise ProbesError(f"Ran out of memory on {name}. Give it more memory, or less input.") from None


def cache_path(name: str) -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "headroom-probes", name)


def is_url(location: Location) -> bool:
    return isinstance(location, str) and "://" in location


def filesystem(url: str) -> tuple[Any, str]:
    """The fsspec filesystem of a URL, and the path within it."""
    import fsspec

    try:
        found: tuple[Any, str] = fsspec.core.url_to_fs(url)
    except (ImportError, ValueError) as error:
        if isinstance(error, ImportError) and url.startswith("s3"):
            raise MissingExtra.named("s3", f"Reading {url}") from error
        raise UnreadableFile(f"Cannot read {url}: {error}") from error
    return found


@contextlib.contextmanager
def reading(location: Location) -> Iterator[None]:
    """Turns a failure to read `location` into an error that names it."""
    try:
        yield
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zstandard.ZstdError) as error:
        reason = getattr(error, "strerror", None) or str(error) or type(error).__name__
        raise UnreadableFile(f"Cannot read {location}: {reason}.") from error
    except Exception as error:
        # Each remote filesystem has exceptions of its own for a refused or failed request.
        if not is_url(location) or isinstance(error, ProbesError):
            raise
        raise UnreadableFile(f"Cannot read {location}: {error}") from error


@contextlib.contextmanager
def open_raw(location: Location) -> Iterator[IO[bytes]]:
    with reading(location):
        if is_url(location):
            fs, path = filesystem(str(location))
            with fs.open(path, "rb") as remote:
                yield remote
        else:
            with Path(location).open("rb", buffering=_BUFFER) as local:
                yield local


def is_packed(head: bytes) -> bool:
    return head.startswith((*_OPENERS, _ZSTD))


def is_plain(head: bytes) -> bool:
    """Whether a file that starts like this is uncompressed UTF-8, which can be read from any line."""
    return not is_packed(head) and _encoding(head) is None


def utf8_blocks(location: Location) -> Iterator[bytes]:
    """The file's content as UTF-8 with no byte-order mark, whatever it was saved as."""
    with open_raw(location) as raw:
        blocks = _decompressed(raw)
        first = next(blocks, b"")
        encoding = _encoding(first)
        if encoding is None:
            yield first
            yield from blocks
            return
        errors = "surrogateescape" if encoding == "utf-8-sig" else "replace"
        decoder = codecs.getincrementaldecoder(encoding)(errors)
        yield decoder.decode(first).encode("utf-8", "surrogateescape")
        for block in blocks:
            yield decoder.decode(block).encode("utf-8", "surrogateescape")
        yield decoder.decode(b"", final=True).encode("utf-8", "surrogateescape")


def read_lines(location: Location) -> Iterator[bytes]:
    """Each line as UTF-8, without its line feed."""
    parts: list[bytes] = []
    for block in utf8_blocks(location):
        # Not `split`: it is slower on long lines, and many callers want only the first few.
        start = 0
        while (end := block.find(b"\n", start)) >= 0:
            line = b"".join([*parts, block[start:end]])
            parts, start = [], end + 1
            yield line
        parts.append(block[start:])
    if last := b"".join(parts):
        yield last


def search_head(location: Location, pattern: re.Pattern[bytes], size: int) -> bool | None:
    """Whether a short pattern is in about the first `size` bytes. None if not, and the file goes on."""
    last = b""
    for block in utf8_blocks(location):
        if pattern.search(last + block):
            return True
        last, size = block[-256:], size - len(block)
        if size < 0:
            return None
    return False


def read_text(location: Location, *, errors: str = "strict", longest: int | None = None) -> str:
    """The whole file as text. Line ends are left as they are. Reading stops past `longest` characters."""
    data, length = bytearray(), 0
    counter = codecs.getincrementaldecoder("utf-8")("surrogateescape")
    try:
        with naming_lack_of_memory(location):
            for block in utf8_blocks(location):
                if longest is not None and (length := length + len(counter.decode(block))) > longest:
                    raise UnreadableFile(f"{location} is longer than the limit of {longest:,} characters.")
                data += block
            return data.decode("utf-8", errors)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UnreadableFile(f"{location}, line {line}, is not UTF-8. Save the file as UTF-8.") from error


def parse_json(data: bytes | str) -> Any:
    """JSON as others write it, lone surrogates and NaN included. Raises ValueError on anything else.

    Integers past 64 bits may become floats, so this is not for reading facts.
    """
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        try:
            return json.loads(data)
        except RecursionError:
            raise ValueError("the JSON is nested too deeply") from None


def _encoding(head: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    # With no mark, two ASCII characters still give UTF-16 away.
    zeros = [index for index, byte in enumerate(head[:4]) if byte == 0]
    return "utf-16-le" if zeros == [1, 3] else "utf-16-be" if zeros == [0, 2] else None


class _Rewound(io.RawIOBase):
    """A stream with its first bytes put back, since a pipe cannot seek."""

    def __init__(self, head: bytes, rest: IO[bytes]) -> None:
        self._head, self._rest = io.BytesIO(head), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Buffer, /) -> int:
        view = memoryview(buffer)
        data = self._head.read(len(view)) or self._rest.read(len(view))
        view[: len(data)] = data
        return len(data)


def _decompressed(raw: IO[bytes]) -> Iterator[bytes]:
    head = raw.read(max(map(len, _OPENERS)))
    if head.startswith(_ZSTD):
        yield from _unzstd(head, raw)
    elif opener := next((opener for magic, opener in _OPENERS.items() if head.startswith(magic)), None):
        with opener(io.BufferedReader(_Rewound(head, raw))) as inflated:
            yield from iter(lambda: inflated.read1(_BLOCK), b"")
    else:
        yield head + raw.read(_BLOCK)
        yield from iter(lambda: raw.read(_BLOCK), b"")


def _unzstd(data: bytes, raw: IO[bytes]) -> Iterator[bytes]:
    # zstandard's own stream reader takes a cut-off frame for a whole one.
    stream = zstandard.ZstdDecompressor().decompressobj()
    while data:
        if stream.eof:
            stream = zstandard.ZstdDecompressor().decompressobj()
        if block := stream.decompress(data):
            yield block
        data = stream.unused_data or raw.read(_ZSTD_STEP)
    if not stream.eof:
        raise EOFError("the compressed data is cut off")
