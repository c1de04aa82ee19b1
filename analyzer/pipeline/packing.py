"""Compact bytes for what crosses between processes or goes into the cache."""

import hashlib
import json
import threading

import msgspec
import zstandard

_MSGPACK, _JSON = b"m", b"j"


class _Zstd(threading.local):
    """These take longer to make than to use on a short value, and two threads cannot share one."""

    def __init__(self) -> None:
        self.compressor = zstandard.ZstdCompressor(level=1, write_checksum=True)
        self.decompressor = zstandard.ZstdDecompressor()


_zstd = _Zstd()


def pack(value: object) -> bytes:
    return _zstd.compressor.compress(_encode(value))


def unpack[T](packed: bytes, kind: type[T]) -> T:
    data = _zstd.decompressor.decompress(packed)
    if data.startswith(_JSON):
        return msgspec.convert(json.loads(data[1:]), kind)
    return msgspec.msgpack.decode(memoryview(data)[1:], type=kind)


def digest(*parts: object) -> str:
    return hashlib.sha256(_encode(parts)).hexdigest()


def _encode(value: object) -> bytes:
    try:
        return _MSGPACK + msgspec.msgpack.encode(value)
    except UnicodeEncodeError:
        # msgspec rejects lone surrogates.
        return _JSON + json.dumps(msgspec.to_builtins(value)).encode()
