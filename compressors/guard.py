"""Calls a compressor so that raising or hanging leaves results unmeasured, never passed through."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait

import msgspec

from headroom_probes.compressors.protocol import (
    DEFAULT_TIMEOUT,
    Compressed,
    Compressor,
    CompressorError,
    CompressorTimeout,
)
from headroom_probes.compressors.tracebacks import traceback_of
from headroom_probes.records.model import Lookup, Request
from headroom_probes.records.text.printable import one_line
from headroom_probes.records.text.public_names import without_secrets_of
from headroom_probes.records.text.secrets import mask_secrets

_REASON_WIDTH = 300
"""Characters. An exception can quote a whole result, and the reason is shown on one line."""
_STEP_SECONDS = 0.1
"""The longest that Ctrl-C waits to be noticed."""
_FIELD_TYPES = {
    "transforms": list[str],
    "notices": list[str],
    "result_transforms": dict[str, str],
    "failures": dict[str, str],
    "tracebacks": dict[str, str],
}


class SelfTimed:
    """Marks a compressor of ours, which itself checks and cuts off any foreign code that it calls."""


def compress_safely(
    compressor: Compressor, request: Request, *, model: str = "", timeout: float | None = None
) -> Compressed:
    """Never raises: on a failure the request comes back as it was, with each result in `failures`.

    `timeout` bounds the whole call. Without it, a compressor from `load_router` keeps the limit that
    it was loaded with, and any other gets `DEFAULT_TIMEOUT`.
    """
    try:
        answer = _call(compressor, lambda: compressor.compress(request, model=model), timeout)
        if not isinstance(compressor, SelfTimed):
            answer = checked(answer)
    except Exception as error:  # noqa: BLE001 - third-party code; the failure is recorded
        return raised(request, error)
    # A failure that names no result of this request would otherwise be lost.
    if answer.failures and (unknown_ids := answer.failures.keys() - failed(request, "").failures.keys()):
        return failed(request, answer.failures[min(unknown_ids)], timed_out=answer.timed_out)
    return answer


def expand_safely(compressor: Compressor, handle: str, *, timeout: float | None = None) -> Lookup | None:
    """What the compressor's store holds for a handle, or None when it could not be asked."""
    try:
        text = _call(compressor, lambda: compressor.expand(handle), timeout)
    except Exception:  # noqa: BLE001 - third-party code; the marker stays unverified
        return None
    return Lookup(handle, text, time.time()) if isinstance(text, str | None) else None


def checked(answer: object) -> Compressed:
    """A third-party compressor's answer, if it has the right shape."""
    if not isinstance(answer, Compressed) or not isinstance(answer.request, Request):
        raise CompressorError(f"compress() returned {type(answer).__name__}, not Compressed(Request)")
    if not all(isinstance(message.text, str) for message in answer.request.messages):
        raise CompressorError("compress() returned a message whose text is not a str")
    for name, kind in _FIELD_TYPES.items():
        try:
            msgspec.convert(getattr(answer, name), kind)
        except msgspec.ValidationError as error:
            raise CompressorError(f"compress() returned {name} of the wrong type: {error}") from None
    return answer


def failed(request: Request, reason: str, *, timed_out: bool = False) -> Compressed:
    failures = {message.call_id: reason for message in request.messages if message.role == "tool"}
    # A request with no result can fail too, and that must not read as a pass-through.
    return Compressed(request, failures=failures or {"": reason}, timed_out=timed_out)


def raised(request: Request, error: Exception) -> Compressed:
    """The traceback stands under the newest result, since an earlier turn brought the others."""
    answer = failed(request, describe(error), timed_out=isinstance(error, CompressorTimeout))
    text = traceback_of(error)
    return msgspec.structs.replace(answer, tracebacks={list(answer.failures)[-1]: text} if text else {})


def describe(error: BaseException, typed_name: str = "") -> str:
    """An exception as the reason why something is unmeasured, less any secret in the compressor's name."""
    text = str(error) if isinstance(error, CompressorError) else f"{type(error).__name__}: {error}"
    text = without_secrets_of(typed_name, text.removesuffix(": ")[: 10 * _REASON_WIDTH])
    # A client library's error often quotes the key that was refused.
    return one_line(mask_secrets(text), _REASON_WIDTH)


def _call[T](compressor: Compressor, work: Callable[[], T], timeout: float | None) -> T:
    if timeout is None and isinstance(compressor, SelfTimed):
        return work()
    return within(timeout or DEFAULT_TIMEOUT, work)


def within[T](seconds: float, work: Callable[[], T]) -> T:
    """Runs `work` on a thread, which is left behind if it takes too long."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:  # noqa: BLE001 - raised again in the caller
            outcome.set_exception(error)
        except SystemExit as error:
            outcome.set_exception(CompressorError(describe(error), traceback=traceback_of(error)))

    # Not an executor: its threads are joined at exit, so one hang would keep the process alive.
    threading.Thread(target=run, name="compressor", daemon=True).start()
    deadline = time.monotonic() + seconds
    # In short steps: a Ctrl-C that reaches another thread does not wake the one that waits.
    while not wait([outcome], min(deadline - time.monotonic(), _STEP_SECONDS)).done:
        if time.monotonic() >= deadline:
            raise CompressorTimeout(seconds)
    return outcome.result()
