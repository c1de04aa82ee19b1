"""Runs the user's agent while it is recorded, and decides who gets the signals meanwhile."""

import contextlib
import os
import shutil
import signal
import subprocess
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from headroom_probes.recorder.providers import agent_command

_ENDING = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


def run_agent(command: Sequence[str], variables: Mapping[str, str]) -> int:
    """The agent's exit status, as a shell gives it. A signal that tells us to end is passed on to it."""
    program, *arguments = agent_command(command, variables)
    # Windows starts only an .exe by its bare name, and npm installs programs as .cmd files.
    process = subprocess.Popen(
        [shutil.which(program) or program, *arguments], env={**os.environ, **variables}
    )
    with _handling(lambda number, _: process.send_signal(number), *_ENDING):
        status = process.wait()
    return 128 - status if status < 0 else status


def ignoring_ctrl_c() -> contextlib.AbstractContextManager[None]:
    """While an agent runs, Ctrl-C is its to handle: many use it to interrupt a turn."""
    return _handling(lambda *_: None, signal.SIGINT)


@contextlib.contextmanager
def until_stopped() -> Iterator[threading.Event]:
    """An event that is set by Ctrl-C, or by a signal to end."""
    stopped = threading.Event()
    with _handling(lambda *_: stopped.set(), signal.SIGINT, *_ENDING):
        yield stopped


@contextlib.contextmanager
def _handling(handler: Callable[[int, Any], None], *numbers: int) -> Iterator[None]:
    # Under nohup, a hang-up stays ignored.
    wanted = [n for n in numbers if n == signal.SIGINT or signal.getsignal(n) != signal.SIG_IGN]
    before = {number: signal.signal(number, handler) for number in wanted}
    try:
        yield
    finally:
        for number, old in before.items():
            signal.signal(number, old)
