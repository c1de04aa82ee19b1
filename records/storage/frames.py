"""The framing of a record file: checksummed zstd frames, each behind a marker that survives damage."""

import struct
import zlib
from collections.abc import Iterator
from typing import NamedTuple

import zstandard

from headroom_probes.records.errors import ProbesError

FORMAT_VERSION = 2
SUFFIX = ".hrp"

# A zstd skippable frame, so `zstd -dc` still reads the file: magic, size, tag, then the fields below.
_FIELDS = struct.Struct("<HIQ")  # format version, commit number, size of the frame that follows
_CHECK = struct.Struct("<I")
_TAG = b"HRPROBES"
MAGIC = struct.pack("<II", 0x184D2A5A, len(_TAG) + _FIELDS.size + _CHECK.size) + _TAG
_MARKER_SIZE = len(MAGIC) + _FIELDS.size + _CHECK.size


class NewerFormat(ProbesError):
    """The file was written by a later release."""


class Skipped(NamedTuple):
    """Bytes that hold no intact commit."""

    offset: int
    size: int
    torn: bool
    """The file ends inside this commit: its writer was killed, or is still at it."""


def pack(payload: bytes, number: int, compressor: zstandard.ZstdCompressor) -> bytes:
    frame = compressor.compress(payload)
    fields = _FIELDS.pack(FORMAT_VERSION, number, len(frame))
    return MAGIC + fields + _CHECK.pack(zlib.crc32(fields)) + frame


def unpack(data: bytes, name: str) -> Iterator[tuple[int, bytes] | Skipped]:
    """Each intact commit's number and payload, and each stretch that had to be skipped."""
    decompressor = zstandard.ZstdDecompressor()
    offset = 0
    while offset < len(data):
        start = offset + _MARKER_SIZE
        torn = start > len(data) and MAGIC.startswith(data[offset : offset + len(MAGIC)])
        if fields := _marker(data, offset):
            version, number, size = fields
            if version > FORMAT_VERSION:
                raise NewerFormat(
                    f"{name} is in record format {version}, and this release reads up to format "
                    f"{FORMAT_VERSION}. Upgrade headroom-probes."
                )
            torn = start + size > len(data)
            if not torn and (payload := _inflate(decompressor, data[start : start + size])) is not None:
                yield number, payload
                offset = start + size
                continue
        following = data.find(MAGIC, offset + 1)
        end = len(data) if following < 0 else following
        yield Skipped(offset, end - offset, torn and following < 0)
        offset = end


def _marker(data: bytes, offset: int) -> tuple[int, int, int] | None:
    if offset + _MARKER_SIZE > len(data) or not data.startswith(MAGIC, offset):
        return None
    start = offset + len(MAGIC)
    fields = data[start : start + _FIELDS.size]
    (check,) = _CHECK.unpack_from(data, start + _FIELDS.size)
    return _FIELDS.unpack(fields) if check == zlib.crc32(fields) else None


def _inflate(decompressor: zstandard.ZstdDecompressor, frame: bytes) -> bytes | None:
    try:
        # Damage can clear the checksum flag or inflate the stated size, so trust neither.
        if not zstandard.get_frame_parameters(frame).has_checksum:
            return None
        stream = decompressor.decompressobj()
        payload = stream.decompress(frame)
    except zstandard.ZstdError:
        return None
    return payload if stream.eof and not stream.unused_data else None
