"""TOON: JSON results in a more compact notation. It means to lose nothing, so it has no markers."""

import json

from headroom_probes.compressors.offline import offline_worker, refuse_network, require, scratch_environment
from headroom_probes.compressors.per_result import PerResult, Shortened


class Toon(PerResult):
    def __init__(self, name: str, timeout: float) -> None:
        super().__init__(name)
        require("toon_format", "toon", name)
        self._worker = offline_worker(name, _Host, timeout=timeout, environment=scratch_environment(self))

    def shorten(self, text: str) -> Shortened:
        if not text.lstrip().startswith(("{", "[")):
            return Shortened(text)
        return Shortened(self._worker.call("encode", text), "toon")


class _Host:
    def __init__(self) -> None:
        refuse_network()
        import toon_format

        self._encode = toon_format.encode

    def encode(self, text: str) -> str:
        try:
            value = json.loads(text)
        except json.JSONDecodeError:
            return text
        return str(self._encode(value)) if value else text
