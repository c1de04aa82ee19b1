"""Writes other tools' recordings and transcripts as a recording of ours."""

import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import urlsplit

import msgspec

from headroom_probes.records.errors import ProbesError
from headroom_probes.records.files import is_url
from headroom_probes.records.importers.repeats import without_repeats
from headroom_probes.records.importers.sources import Source, read_source
from headroom_probes.records.model import Exchange, Gap, Record
from headroom_probes.records.storage.writer import Writer


class Conversion:
    """One import, and its counts."""

    def __init__(self, sources: list[Source], progress: Callable[[str, int, int], None]) -> None:
        self.requests = self.paired = self.bytes_written = 0
        self.used: set[Source] = set()
        """The files that held a request."""
        self._sources, self._progress = sources, progress
        self._gaps: Counter[Gap] = Counter()

    @property
    def gaps(self) -> list[Gap]:
        """What could not be read, with equal gaps added up."""
        return [msgspec.structs.replace(gap, count=count) for gap, count in self._gaps.items()]

    def write(self, output: Path, redact: Callable[[Record], Record] | None = None) -> None:
        """Leaves `output` empty if there is no request, or the import is stopped."""
        try:
            output.mkdir(mode=0o700, parents=True, exist_ok=True)
            staging = tempfile.TemporaryDirectory(prefix=".importing-", dir=output)
        except OSError as error:
            raise ProbesError(f"Cannot write to {output}: {error.strerror}.") from error
        # Files move into place at the end, so that half an import is never taken for a whole one.
        with staging as folder:
            with Writer(folder) as writer:
                for record in without_repeats(self._read()):
                    if isinstance(record, Exchange):
                        self.requests += 1
                        self.paired += bool(record.original and record.compressed)
                    writer.write(redact(record) if redact else record)
            if self.requests:
                for file in sorted(Path(folder).iterdir()):
                    self.bytes_written += file.rename(output / file.name).stat().st_size

    def _read(self) -> Iterator[Record]:
        for done, source in enumerate(self._sources):
            for record in read_source(source):
                if isinstance(record, Exchange):
                    self.used.add(source)
                    self._progress(
                        f"Importing request {self.requests + 1:,}; files", done, len(self._sources)
                    )
                elif isinstance(record, Gap):
                    record = _without_credentials(record, source.name)
                    self._gaps[msgspec.structs.replace(record, count=1)] += record.count
                yield record


def _without_credentials(gap: Gap, name: str) -> Gap:
    """A gap names its file, and a URL can hold a password or a signed query."""
    if not is_url(name):
        return gap
    url = urlsplit(name)
    bare = f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}"
    return Gap(gap.kind, gap.reason.replace(name, bare), gap.count, gap.where.replace(name, bare))
