"""Runs foreign code in a process of its own, where a hang, a crash or a stray print does no harm.

A thread will not do: one runaway regular expression holds the interpreter's lock for good.
"""

import contextlib
import importlib
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Mapping
from typing import IO, Any

from headroom_probes.compressors.guard import describe, within
from headroom_probes.compressors.protocol import CompressorError, CompressorTimeout
from headroom_probes.compressors.tracebacks import traceback_of

_START_SECONDS = 300.0
"""Loading a model takes longer than using it."""
_PARENT_CHECK_SECONDS = 0.5
_BOOT = "from headroom_probes.compressors.worker import serve; serve()"
_started: weakref.WeakKeyDictionary[subprocess.Popen[bytes], int] = weakref.WeakKeyDictionary()
"""Each with the id of the process that started it, since a fork inherits these."""


class Worker:
    """Calls the methods of one `host(*arguments)`, one call at a time. A cut-off process is replaced.

    `warm_up` names a slow method that each process runs before its first call, outside that call's limit.
    """

    def __init__(
        self,
        host: type,
        *arguments: object,
        timeout: float,
        environment: Mapping[str, str] | None = None,
        quiet: bool = False,
        warm_up: str = "",
    ) -> None:
        self._opening = (sys.path, host.__module__, host.__name__, arguments)
        self._timeout = timeout
        self._environment = environment
        self._quiet = quiet
        self._warm_up, self._is_cold = warm_up, False
        self._lock = threading.Lock()
        self._start()

    def call(self, method: str, *arguments: object) -> Any:
        if not self._lock.acquire(timeout=self._timeout):
            raise CompressorTimeout(self._timeout)
        try:
            if not self._stop.alive:
                self._start()
            if self._is_cold:
                self._ask((self._warm_up, ()), max(self._timeout, _START_SECONDS))
                self._is_cold = False
            return self._ask((method, arguments), self._timeout)
        finally:
            self._lock.release()

    def _start(self) -> None:
        self._process = start(
            # -P: a file in the current folder must not stand in for a module of ours.
            [sys.executable, "-P", "-c", _BOOT],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL if self._quiet else None,
            env=self._environment,
        )
        self._stop = weakref.finalize(self, kill, self._process)
        self._is_cold = bool(self._warm_up)
        try:
            self._ask(self._opening, max(self._timeout, _START_SECONDS))
        except CompressorError:
            self._stop()
            raise

    def _ask(self, question: object, seconds: float) -> Any:
        process = self._process

        def exchange() -> Any:
            assert process.stdin and process.stdout
            _send(process.stdin, question)
            return pickle.load(process.stdout)

        try:
            problem, answer = within(seconds, exchange)
        except (EOFError, OSError, pickle.UnpicklingError):
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(1)
            self._stop()
            raise CompressorError(f"its process ended with status {process.returncode}") from None
        except BaseException:
            # An answer that came late would be taken for that of the next question.
            self._stop()
            raise
        if problem:
            raise CompressorError(problem, traceback=answer)
        return answer


def start(command: str | list[str], **options: Any) -> subprocess.Popen[bytes]:
    """Starts a process in a session of its own, so that `kill` ends all that it starts."""
    process = subprocess.Popen(command, start_new_session=True, **options)
    _started[process] = os.getpid()
    return process


def kill(process: subprocess.Popen[bytes]) -> None:
    _signal_kill(process)
    process.wait()


def kill_all() -> None:
    """For a process that is about to end with no other clean-up."""
    for process, owner in list(_started.items()):
        if owner == os.getpid() and process.returncode is None:
            _signal_kill(process)


def _signal_kill(process: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(OSError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)


def serve() -> None:
    """The worker's side. It ends when its parent does, since the pipe then closes."""
    if sys.platform != "win32":
        threading.Thread(target=_end_without, args=(os.getppid(),), daemon=True).start()
    questions, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    host = None
    with contextlib.suppress(EOFError, BrokenPipeError):
        while True:
            question = pickle.load(questions)
            try:
                if host is None:
                    sys.path[:], module, name, arguments = question
                    host, answer = getattr(importlib.import_module(module), name)(*arguments), None
                else:
                    answer = getattr(host, question[0])(*question[1])
                _send(answers, ("", answer))
            except BaseException as error:  # noqa: BLE001 - sys.exit and Rust panics too; the parent records it
                _send(answers, (describe(error), traceback_of(error)))


def _end_without(parent: int) -> None:
    """A call that hangs never gets back to the pipe, and a killed parent cannot cut it off."""
    while os.getppid() == parent:
        time.sleep(_PARENT_CHECK_SECONDS)
    os.killpg(0, signal.SIGKILL)


def _send(pipe: IO[bytes], value: object) -> None:
    pipe.write(pickle.dumps(value))
    pipe.flush()
