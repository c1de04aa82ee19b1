"""The demo's compressor, which has the usual faults."""

import re

from headroom_probes.compressors.baselines import Truncate
from headroom_probes.compressors.per_result import Shortened
from headroom_probes.compressors.reference import Reference
from headroom_probes.records.text.kinds import content_kind

_PASSED = re.compile(r"\d+ passed in [\d.]+s")


class DemoCompressor(Reference):
    """Outlines JSON behind a marker, sums up a test run carelessly, and cuts the middle out of other text."""

    def __init__(self) -> None:
        super().__init__(name="demo")
        self._truncate = Truncate(0.5)

    def shorten(self, text: str) -> Shortened:
        if content_kind(text) == "json":
            return super().shorten(text)
        if passed := _PASSED.search(text):
            return Shortened(f"All tests passed ({passed[0]})", "summary")
        return self._truncate.shorten(text)
