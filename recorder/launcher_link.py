"""A second script for the mitmdump that `launch` starts: it reports to the launcher, and ends with it."""

import asyncio
import contextlib
import gc
import json
import logging
import os
import threading
from concurrent.futures import ThreadPoolExecutor

from mitmproxy import ctx

_REPORT_SECONDS = 0.1
"""Often enough for the launcher's counts to look live."""


class LauncherLink(logging.Handler):
    """Sends JSON lines down the pipe that was standard output."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._pipe = os.dup(1)
        # A launcher that is suspended lets the pipe fill up, and that must not hold up the event loop.
        self._sender = ThreadPoolExecutor(1, "probes-launcher-link")
        # A compressor that prints must not garble the reports.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        logging.getLogger().addHandler(self)
        self._counts: tuple[int, int] | None = None

    def emit(self, record: logging.LogRecord) -> None:
        self._send({"error" if record.levelno >= logging.ERROR else "warning": record.getMessage()})

    def running(self) -> None:
        # Each streamed reply would make a log record that nobody reads.
        logging.getLogger("mitmproxy").setLevel(logging.WARNING)
        # A full collection would otherwise stop traffic to go through every imported module.
        gc.freeze()
        self._recorder = ctx.master.addons.lookup.get("probes")
        threading.Thread(target=_end_with_launcher, daemon=True).start()
        self._task = asyncio.create_task(self._keep_reporting())

    def done(self) -> None:
        self._counts = None
        self._report()
        # What follows is asyncio's noise about connections that were still open.
        logging.getLogger().removeHandler(self)

    async def _keep_reporting(self) -> None:
        while True:
            self._report()
            await asyncio.sleep(_REPORT_SECONDS)

    def _report(self) -> None:
        sink = self._recorder and self._recorder.sink
        if sink and (counts := (sink.counts.recorded, sink.counts.skipped)) != self._counts:
            self._counts = counts
            self._send({"counts": counts, "files": list(map(str, sink.files))})

    def _send(self, report: object) -> None:
        # Raised once the interpreter is exiting.
        with contextlib.suppress(RuntimeError):
            self._sender.submit(os.write, self._pipe, json.dumps(report).encode() + b"\n")


def _end_with_launcher() -> None:
    while os.read(0, 1024):
        pass
    ctx.master.event_loop.call_soon_threadsafe(ctx.master.should_exit.set)


addons = [LauncherLink()] if __name__.startswith("__mitmproxy_script__") else []
