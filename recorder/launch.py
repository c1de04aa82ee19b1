"""Runs mitmdump with the addon, on loopback.

with launch(folder, [compressor_url, provider_url]) as recorder:
    agent_url, url_for_the_compressor = recorder.urls
"""

import contextlib
import json
import os
import socket
import subprocess
import sys
import tempfile
import threading
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import IO
from urllib.parse import urlsplit

from headroom_probes.records.errors import ProbesError

HOST = "127.0.0.1"

_MITMDUMP = "from mitmproxy.tools.main import mitmdump; mitmdump()"
_STOP_SECONDS = 120
"""Time for the recorder to finish its backlog and close its file, before it is killed."""
_SETTINGS = {
    # mitmdump would print each URL, and a query can hold a key.
    "flow_detail": 0,
    "termlog_verbosity": "error",
    # A dead upstream then gives the client a 502 that says so, and not a closed connection.
    "connection_strategy": "lazy",
    # A model can think for longer than mitmproxy's ten minutes.
    "tcp_timeout": 86400,
}


class RecorderProcess:
    """A recorder that is running, or has run."""

    def __init__(self, process: "subprocess.Popen[bytes]", urls: list[str]) -> None:
        self.process = process
        self.urls = urls
        """The listeners' base URLs, in the order of their targets, each with its target's path."""
        self.recorded = self.skipped = 0
        self.files: list[Path] = []
        self.warnings: deque[str] = deque(maxlen=100)
        self._errors: list[str] = []
        self._started_or_ended = threading.Event()
        self._ready = False
        self._reader = threading.Thread(target=self._read, args=(process.stdout,), daemon=True)
        self._reader.start()

    def _read(self, pipe: IO[bytes]) -> None:
        for line in pipe:
            try:
                report = json.loads(line)
            except ValueError:
                report = {"error": line.decode(errors="replace").strip()}
            match report:
                case {"counts": [recorded, skipped], "files": names}:
                    self.files = list(map(Path, names))
                    self.recorded, self.skipped, self._ready = recorded, skipped, True
                    self._started_or_ended.set()
                case {"error": str(message)} if not self._ready:
                    self._errors.append(message)
                case {"error": str(message)} | {"warning": str(message)}:
                    self.warnings.append(message)
        self._started_or_ended.set()


@contextlib.contextmanager
def launch(
    folder: str | os.PathLike[str],
    targets: Sequence[str],
    *,
    ports: Sequence[int] = (),
    options: Mapping[str, object] | None = None,
) -> Iterator[RecorderProcess]:
    """One reverse listener for each target URL, on `ports` or else on free ones.

    The first target is the compressing proxy and the others are providers. With one target, or with the
    option `probes_capture` or `probes_compressor`, all are providers. `options` are mitmdump's own.
    On leaving, everything is written and the file is closed.
    """
    addresses = [split_target(target) for target in targets]
    ports = _available([*ports, *[0] * (len(targets) - len(ports))])
    for origin, _ in addresses:
        if urlsplit(origin).hostname in (HOST, "localhost") and urlsplit(origin).port in ports:
            raise ProbesError(
                f"{origin} is the recorder's own address, so requests would go round in a loop."
            )
    command = [sys.executable, "-P", "-c", _MITMDUMP]
    for script in (
        files("headroom_probes.addons") / "record.py",
        Path(__file__).with_name("launcher_link.py"),
    ):
        command += ["-s", str(script)]
    for (origin, _), port in zip(addresses, ports, strict=True):
        command += ["--mode", f"reverse:{origin}@{HOST}:{port}"]
    # An empty configuration folder, since the user's config.yaml could save flows, keys and all.
    with tempfile.TemporaryDirectory() as confdir, Path(confdir, "stderr").open("w+b") as stderr:
        settings = {**_SETTINGS, "confdir": confdir, "probes_dir": os.fspath(folder)}
        if trusted := os.environ.get("SSL_CERT_FILE"):
            settings["ssl_verify_upstream_trusted_ca"] = trusted
        for name, given in {**settings, **(options or {})}.items():
            for value in given if isinstance(given, tuple) else (given,):
                if value is not None:
                    command += ["--set", f"{name}={str(value).lower() if isinstance(value, bool) else value}"]
        # In a session of its own, so that a Ctrl-C meant for the agent does not reach it.
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=stderr, start_new_session=True
        ) as process:
            urls = [f"http://{HOST}:{port}{path}" for (_, path), port in zip(addresses, ports, strict=True)]
            running = RecorderProcess(process, urls)
            try:
                running._started_or_ended.wait()
                if not running._ready:
                    stderr.seek(0)
                    said = running._errors or stderr.read().decode(errors="replace").splitlines()[-1:]
                    raise ProbesError(said[0] if said else "mitmdump ended as it started.")
                yield running
            finally:
                _stop(process, at_once=not running._ready)
                running._reader.join(5)


def split_target(url: str) -> tuple[str, str]:
    """A base URL's origin and its path."""
    with contextlib.suppress(ValueError):
        parts = urlsplit(url)
        if "@" in parts.netloc or parts.query:
            raise ProbesError("A base URL cannot hold a login or a query. Give keys to the agent instead.")
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return f"{parts.scheme}://{parts.netloc}", parts.path.rstrip("/")
    raise ProbesError(f"{url!r} is not a base URL. Write it as https://HOST or http://HOST:PORT.")


def free_ports(count: int) -> list[int]:
    return _available([0] * count)


def _available(ports: Sequence[int]) -> list[int]:
    """The ports, with a free one for each 0."""
    with contextlib.ExitStack() as held:
        found = []
        for port in ports:
            probe = held.enter_context(socket.socket())
            if os.name == "posix":
                probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            try:
                probe.bind((HOST, port))
                probe.listen()
            except (OSError, OverflowError) as error:
                reason = getattr(error, "strerror", None) or "there is no such port"
                raise ProbesError(f"Cannot listen on port {port}: {reason}. Choose another --port.") from None
            found.append(probe.getsockname()[1])
        return found


def _stop(process: "subprocess.Popen[bytes]", *, at_once: bool) -> None:
    if process.stdin:
        process.stdin.close()
    try:
        process.wait(2 if at_once else _STOP_SECONDS)
    except subprocess.TimeoutExpired:
        pass
    finally:
        process.kill()
