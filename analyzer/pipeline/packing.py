"""Compact bytes for what crosses between processes or goes into the cache."""

import hashlib
import json

import msgspec
import zstandard

_MSGPACK, _JSON = b"m", b"j"


def pack(value: object) -> bytes:
    return zstandard.ZstdCompressor(level=1, write_checksum=True).compress(_encode(value))


def unpack[T](packed: bytes, kind: type[T]) -> T:
    data = zstandard.decompress(packed)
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
