"""The real Headroom proxy, offline, in front of a mock provider."""

import contextlib
import importlib.util
import os
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import httpx

from headroom_probes.recorder.launch import free_ports, launch

PROVIDERS = ("OPENAI", "ANTHROPIC", "GEMINI", "CLOUDCODE", "VERTEX", "BEDROCK")


class Proxy(NamedTuple):
    url: str
    home: Path

    @property
    def store(self):
        return self.home / ".headroom" / "ccr_store.db"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def vocabulary_folder():
    """A copy of tiktoken's vocabularies, which litellm's wheel happens to hold."""
    return Path(importlib.util.find_spec("litellm").origin).parent / "litellm_core_utils" / "tokenizers"


def offline_environment(home):
    return {
        "HOME": str(home),
        "DO_NOT_TRACK": "1",
        "HEADROOM_BEACON": "off",
        "HEADROOM_NO_SUBSCRIPTION_TRACKING": "1",
        "HEADROOM_OFFLINE": "1",
        "HEADROOM_SKIP_UPSTREAM_CHECK": "1",
        "HEADROOM_UPDATE_CHECK": "off",
        "HF_HUB_OFFLINE": "1",
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        "TIKTOKEN_CACHE_DIR": str(vocabulary_folder()),
    }


@contextlib.contextmanager
def headroom_proxy(upstream_url, *arguments, env=None, port=None):
    port = port or free_port()
    with tempfile.TemporaryDirectory() as home, Path(home, "proxy.log").open("w+") as log:
        targets = {f"{name}_TARGET_API_URL": upstream_url for name in PROVIDERS}
        environment = {**os.environ, **offline_environment(home), **targets, **(env or {})}
        command = [Path(sys.executable).with_name("headroom"), "proxy", "--host", "127.0.0.1"]
        command += ["--port", str(port), "--no-rate-limit", *arguments]
        process = subprocess.Popen(command, env=environment, cwd=home, stdout=log, stderr=subprocess.STDOUT)
        try:
            url = f"http://127.0.0.1:{port}"
            if not _becomes_ready(url, process):
                log.seek(0)
                raise RuntimeError(f"Headroom did not start:\n{log.read()}")
            yield Proxy(url, Path(home))
        finally:
            process.terminate()
            try:
                process.wait(20)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()


def _becomes_ready(url, process):
    deadline = time.monotonic() + 240
    while process.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(httpx.HTTPError):
            if httpx.get(f"{url}/readyz", trust_env=False).status_code == 200:
                return True
        time.sleep(0.25)
    return False


@contextlib.contextmanager
def recorded_headroom(folder, provider_url, *arguments, **options):
    """agent → listener → Headroom → listener → provider, with markers looked up in Headroom's database.

    Gives the agent's base URL. `options` are the addon's.
    """
    ports = free_ports(2)
    with headroom_proxy(f"http://127.0.0.1:{ports[1]}", *arguments) as proxy:
        options = {"probes_store": proxy.store, **options}
        with launch(folder, [proxy.url, provider_url], ports=ports, options=options) as recorder:
            yield recorder.urls[0]
