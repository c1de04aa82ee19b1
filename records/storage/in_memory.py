"""Records as the bytes of a record file that is never written, to hold or to send to another process."""

from collections.abc import Iterator

import msgspec
import zstandard

from headroom_probes.records.model import Record
from headroom_probes.records.storage import frames
from headroom_probes.records.storage.encoding import COMMIT_ROWS, Encoder
from headroom_probes.records.storage.reader import read_record_file


class Packer:
    def __init__(self) -> None:
        self._encoder = Encoder()
        self._commits: list[bytes] = []
        self._count = 0

    def add(self, record: Record) -> int:
        """Gives the record's index."""
        if self._encoder.pending_rows >= COMMIT_ROWS:
            self._commit(closed=False)
        self._encoder.add(record)
        self._count += 1
        return self._count - 1

    def finish(self) -> bytes:
        self._commit(closed=True)
        return b"".join(self._commits)

    def _commit(self, *, closed: bool) -> None:
        payload = msgspec.msgpack.encode(self._encoder.take(closed=closed))
        compressor = zstandard.ZstdCompressor(level=1, write_checksum=True)
        self._commits.append(frames.pack(payload, len(self._commits), compressor))


def unpacked(data: bytes) -> Iterator[Record]:
    return read_record_file(data, "memory")
