"""Undoes a Content-Encoding, within a limit. A body that was cut off gives what came before the cut."""

import io
import zlib

import brotli
import zstandard

LARGEST_BODY = 64 * 2**20
"""Bytes, after decoding. A larger request or reply is passed on, but not recorded."""

TOO_LARGE = f"it is larger than {LARGEST_BODY // 2**20} MiB"


def decode(data: bytes, content_encoding: str) -> bytes:
    for coding in reversed(content_encoding.lower().replace(",", " ").split()):
        try:
            data = _undo(coding, data)
        except (zlib.error, brotli.error, zstandard.ZstdError):
            raise ValueError(f"it is not valid {coding}") from None
    if len(data) > LARGEST_BODY:
        raise ValueError(TOO_LARGE)
    return data


def _undo(coding: str, data: bytes) -> bytes:
    most = LARGEST_BODY + 1
    match coding:
        case "identity":
            return data
        case "gzip" | "x-gzip" | "deflate":
            try:
                return zlib.decompressobj(32 + zlib.MAX_WBITS).decompress(data, most)
            except zlib.error:
                if coding != "deflate":
                    raise
                # Some servers leave out the header that "deflate" calls for.
                return zlib.decompressobj(-zlib.MAX_WBITS).decompress(data, most)
        case "br":
            return bytes(brotli.Decompressor().process(data, output_buffer_limit=most))
        case "zstd":
            reader = zstandard.ZstdDecompressor().stream_reader(io.BytesIO(data), read_across_frames=True)
            whole = bytearray()
            while len(whole) < most and (piece := reader.read(2**20)):
                whole += piece
            return bytes(whole)
    raise ValueError("its content encoding is unknown")
