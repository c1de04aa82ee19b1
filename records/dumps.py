"""mitmproxy flow dumps and HAR files."""

from collections.abc import Iterator

from headroom_probes.records.files import Location
from headroom_probes.records.model import Record


def read_dump(location: Location) -> Iterator[Record] | None:
    return None
