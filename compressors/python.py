"""`py:module:attr`, and the compressors that other packages register."""

import asyncio
import inspect
import pkgutil
import sys
from pathlib import Path
from typing import Any

from headroom_probes.compressors.guard import SelfTimed, checked
from headroom_probes.compressors.per_result import PerResult, Shortened
from headroom_probes.compressors.protocol import Budgeted, Compressed, Compressor, CompressorError
from headroom_probes.compressors.worker import Worker
from headroom_probes.records.model import Request


def load_python(name: str, target: str, timeout: float) -> Compressor:
    """`target` names a compressor, a class or function that makes one, or a function from text to text."""
    module, _, attribute = target.partition(":")
    if not module or not attribute:
        raise CompressorError(f"Write {name!r} as py:module:attr, such as py:my_package.shrink:shorten.")
    try:
        worker = Worker(_Host, target, str(Path.cwd()), timeout=timeout)
    except CompressorError as error:
        raise CompressorError(f"Cannot load {name}: {error}") from None
    shapes = {"function": _Function, "compressor": _RequestCompressor, "budgeted": _BudgetedCompressor}
    compressor: Compressor = shapes[worker.call("shape")](name, worker)
    vars(compressor)["parallel"] = worker.call("parallel")
    return compressor


class _Function(PerResult):
    def __init__(self, name: str, worker: Worker) -> None:
        super().__init__(name)
        self._worker = worker

    def shorten(self, text: str) -> Shortened:
        return Shortened(self._worker.call("shorten", text))


class _RequestCompressor(SelfTimed):
    def __init__(self, name: str, worker: Worker, budget: float | None = None) -> None:
        self.name = name
        self._worker = worker
        self._budget = budget

    def compress(self, request: Request, *, model: str = "") -> Compressed:
        answer: Compressed = self._worker.call("compress", request, model, self._budget)
        return answer

    def expand(self, handle: str) -> str | None:
        text: str | None = self._worker.call("expand", handle)
        return text


class _BudgetedCompressor(_RequestCompressor):
    def with_budget(self, fraction: float) -> _RequestCompressor:
        return _RequestCompressor(self.name, self._worker, fraction)


class _Host:
    """The user's object, in the worker's process."""

    def __init__(self, target: str, folder: str) -> None:
        sys.path.insert(0, folder)
        found = pkgutil.resolve_name(target)
        if inspect.isclass(found) or (not hasattr(found, "compress") and _takes_nothing(found)):
            found = found()
        if not (hasattr(found, "compress") or callable(found)):
            raise CompressorError(f"it is a {type(found).__name__}, neither a compressor nor a function.")
        self._found = found

    def shape(self) -> str:
        if not hasattr(self._found, "compress"):
            return "function"
        return "budgeted" if isinstance(self._found, Budgeted) else "compressor"

    def parallel(self) -> bool:
        # An object sees whole requests, and may carry what it learns into the next conversation.
        return bool(getattr(self._found, "parallel", self.shape() == "function"))

    def shorten(self, text: str) -> str:
        answer = _awaited(self._found(text))
        if not isinstance(answer, str):
            raise CompressorError(f"the function returned {type(answer).__name__}, not str")
        return str(answer)

    def compress(self, request: Request, model: str, budget: float | None) -> Compressed:
        compressor = self._found if budget is None else self._found.with_budget(budget)
        return checked(_awaited(compressor.compress(request, model=model)))

    def expand(self, handle: str) -> Any:
        return _awaited(self._found.expand(handle))


def _takes_nothing(function: Any) -> bool:
    try:
        return not inspect.signature(function).parameters
    except (TypeError, ValueError):
        return False


def _awaited(value: Any) -> Any:
    return asyncio.run(value) if inspect.iscoroutine(value) else value
