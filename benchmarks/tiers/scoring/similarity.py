"""The cosine between two answers' MiniLM embeddings, through ONNX."""

import math

from headroom_probes.records.errors import MissingExtra, ProbesError
from headroom_probes.records.text.printable import one_line, printable

_MODEL = "Xenova/all-MiniLM-L6-v2"
_MOST_TOKENS = 256


class Embeddings:
    def __init__(self) -> None:
        try:
            import onnxruntime
            from huggingface_hub import hf_hub_download
            from tokenizers import Tokenizer
        except ImportError as error:
            raise MissingExtra.named("embeddings", "--similarity") from error
        try:
            vocabulary = hf_hub_download(_MODEL, "tokenizer.json")
            weights = hf_hub_download(_MODEL, "onnx/model_quantized.onnx")
        except OSError as error:
            raise ProbesError(f"Cannot download {_MODEL}: {one_line(str(error), 200)}") from error
        self._tokenizer = Tokenizer.from_file(vocabulary)
        self._tokenizer.enable_truncation(_MOST_TOKENS)
        self._tokenizer.no_padding()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])

    def similarity(self, first: str, second: str) -> float:
        return math.sumprod(self._embed(first), self._embed(second))

    def _embed(self, text: str) -> list[float]:
        ids = self._tokenizer.encode(printable(text)).ids
        inputs = {"input_ids": [ids], "attention_mask": [[1] * len(ids)], "token_type_ids": [[0] * len(ids)]}
        mean = self._session.run(None, inputs)[0][0].mean(axis=0).tolist()
        length = math.hypot(*mean)
        return [value / length for value in mean]
