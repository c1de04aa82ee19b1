"""LLMLingua-2: a small model drops the words that it rates lowest. It leaves no marker and no way back."""

import copy
from pathlib import Path
from typing import Annotated

import msgspec

from headroom_probes.compressors.offline import offline_worker, refuse_network, require, scratch_environment
from headroom_probes.compressors.per_result import PerResult, Shortened
from headroom_probes.compressors.protocol import CompressorError

DEFAULT_MODEL = "microsoft/llmlingua-2-bert-base-multilingual-cased-meetingbank"
_VOCABULARY = "cl100k_base"


class Options(msgspec.Struct, frozen=True):
    rate: Annotated[float, msgspec.Meta(gt=0, le=1)] = 0.5
    """The share of tokens to keep."""
    model: str = DEFAULT_MODEL
    """A name in the Hugging Face cache, or a folder."""


class LLMLingua(PerResult):
    # Torch already uses every core, and each copy would load the model.
    parallel = False

    def __init__(self, name: str, options: Options, timeout: float) -> None:
        super().__init__(name)
        require("llmlingua", "llmlingua", name)
        self._rate = options.rate
        environment = scratch_environment(self)
        self._worker = offline_worker(name, _Host, options.model, timeout=timeout, environment=environment)

    def with_budget(self, fraction: float) -> "LLMLingua":
        other = copy.copy(self)
        PerResult.__init__(other, self.name)
        other._rate = fraction
        return other

    def shorten(self, text: str) -> Shortened:
        return Shortened(self._worker.call("shorten", text, self._rate), "llmlingua")


class _Host:
    def __init__(self, model: str) -> None:
        refuse_network()
        import llmlingua
        import tiktoken

        try:
            # LLMLingua weighs each word by its tokens in this vocabulary.
            tiktoken.get_encoding(_VOCABULARY)
        except OSError:
            raise CompressorError(
                f"it needs tiktoken's {_VOCABULARY}. Fetch it once with: "
                f"python -c \"import tiktoken; tiktoken.get_encoding('{_VOCABULARY}')\""
            ) from None
        try:
            self._compressor = llmlingua.PromptCompressor(
                model, device_map="cpu", model_config={"trust_remote_code": False}, use_llmlingua2=True
            )
        except OSError:
            if Path(model).is_dir():
                raise
            raise CompressorError(
                f"its model is not in the Hugging Face cache. Fetch it once with: hf download {model}"
            ) from None

    def shorten(self, text: str, rate: float) -> str:
        return str(self._compressor.compress_prompt(text, rate=rate)["compressed_prompt"])
