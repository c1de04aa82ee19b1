"""distil's library: a digest of each result, with a handle that `distil_expand` takes."""

import msgspec

from headroom_probes.compressors.offline import offline_worker, refuse_network, require, scratch_environment
from headroom_probes.compressors.per_result import PerResult, Shortened
from headroom_probes.compressors.protocol import Compressed
from headroom_probes.compressors.wire import offering, retrieval_tool
from headroom_probes.records.model import Request

_EXPAND_TOOL = retrieval_tool("distil_expand", "handle")
_KEEP_EVERYTHING = {"DISTIL_RESTORE_CAP": "0"}
"""A text is compressed once however often it recurs, so its entry must not be evicted in between."""


class Options(msgspec.Struct, frozen=True):
    verbatim: bool = False
    """Only the changes that distil calls lossless, with no handles."""


class Distil(PerResult):
    def __init__(self, name: str, options: Options, timeout: float) -> None:
        super().__init__(name)
        require("distil", "distil", name)
        self.retrieval_tool = None if options.verbatim else _EXPAND_TOOL
        environment = scratch_environment(self) | _KEEP_EVERYTHING
        self._worker = offline_worker(name, _Host, options, timeout=timeout, environment=environment)

    def compress(self, request: Request, *, model: str = "") -> Compressed:
        answer = super().compress(request)
        if not (self.retrieval_tool and answer.result_transforms):
            return answer
        return msgspec.structs.replace(answer, request=offering(answer.request, self.retrieval_tool))

    def shorten(self, text: str) -> Shortened:
        return Shortened(self._worker.call("shorten", text), "distil")

    def expand(self, handle: str) -> str | None:
        text: str | None = self._worker.call("expand", handle)
        return text


class _Host:
    def __init__(self, options: Options) -> None:
        refuse_network()
        from distil import compress_messages, expand_handle

        self._compress, self.expand = compress_messages, expand_handle
        self._verbatim = options.verbatim

    def shorten(self, text: str) -> str:
        answer = self._compress([{"role": "tool", "content": text}], verbatim=self._verbatim)
        return str(answer.messages[0]["content"])
