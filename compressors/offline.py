"""Keeps another project's program off the network, and away from the user's own files and settings."""

import importlib.util
import os
import shutil
import sys
import tempfile
import weakref
from collections.abc import Container, Mapping
from pathlib import Path
from typing import Any

from headroom_probes.compressors.protocol import CompressorError
from headroom_probes.compressors.worker import Worker
from headroom_probes.records.errors import MissingExtra

LOOPBACK = "127.0.0.1"
_INHERITED = ("PATH", "LANG", "LC_ALL", "LD_LIBRARY_PATH", "PYTHONHOME", "PYTHONPATH", "SYSTEMROOT")
"""What a program needs in order to start. Keys, proxies and providers' addresses are not among them."""
_MODEL_CACHES = ("HF_HOME", "HF_HUB_CACHE")
_QUIET = {
    "DO_NOT_TRACK": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_OFFLINE": "1",
    "PYTHON_DOTENV_DISABLED": "1",
}
_LOOKUPS = ("socket.getaddrinfo", "socket.gethostbyname")
_NETWORK_EVENTS = frozenset((*_LOOKUPS, "socket.connect", "socket.sendto", "socket.sendmsg"))


def require(module: str, extra: str, name: str) -> None:
    if importlib.util.find_spec(module) is None:
        raise MissingExtra.named(extra, f"The compressor '{name.partition(':')[0]}'")


def scratch_environment(owner: object) -> dict[str, str]:
    """An environment whose HOME is an empty folder, which lasts as long as `owner`."""
    home = tempfile.mkdtemp(prefix="headroom-probes-")
    weakref.finalize(owner, shutil.rmtree, home, ignore_errors=True)
    models = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "huggingface")
    kept = {key: os.environ[key] for key in (*_INHERITED, *_MODEL_CACHES) if key in os.environ}
    homes = dict.fromkeys(("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TMPDIR", "TEMP"), home)
    return {"HF_HOME": str(models), "TIKTOKEN_CACHE_DIR": vocabulary_folder()} | kept | homes | _QUIET


def vocabulary_folder() -> str:
    """Where tiktoken can find the vocabularies that it would otherwise download."""
    if chosen := os.environ.get("TIKTOKEN_CACHE_DIR"):
        return chosen
    # LiteLLM, which Headroom needs, ships them.
    if (litellm := importlib.util.find_spec("litellm")) and litellm.origin:
        return str(Path(litellm.origin).parent / "litellm_core_utils" / "tokenizers")
    return str(Path(tempfile.gettempdir(), "data-gym-cache"))


def offline_worker(
    name: str, host: type, *arguments: object, timeout: float, environment: Mapping[str, str]
) -> Worker:
    try:
        return Worker(host, *arguments, timeout=timeout, environment=environment, quiet=True)
    except CompressorError as error:
        raise CompressorError(f"Cannot load {name}: {error}") from None


def refuse_network(*, except_ports: Container[int] = ()) -> None:
    """From now on, Python code in this process reaches only these ports on loopback."""

    def check(event: str, arguments: tuple[Any, ...]) -> None:
        # First, since every call of `id` is an event too.
        if event not in _NETWORK_EVENTS:
            return
        if event in _LOOKUPS:
            allowed = arguments[0] in (LOOPBACK, LOOPBACK.encode())
        else:
            # No address is given on a socket that is already connected.
            to = arguments[1]
            allowed = to is None or (isinstance(to, tuple) and to[0] == LOOPBACK and to[1] in except_ports)
        if not allowed:
            raise OSError("headroom-probes runs compressors offline")

    sys.addaudithook(check)
